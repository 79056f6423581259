//! A task's present phase as the trace shows it, and the timer or transfer that will end it.

use crate::{
    cluster::Legs,
    engine::{Cluster, Env, Owner, Timer},
    sim::TransferId,
    trace::{EventKind, Flow, Phase},
    units::{EventId, SimTime, TaskId},
};

#[derive(Debug)]
pub struct PhaseClock {
    task: TaskId,
    pub phase: Phase,
    /// Goes up with each change, so that a timer from before it is stale.
    pub epoch: u32,
    pub transfer: Option<TransferId>,
}

impl PhaseClock {
    pub fn new(task: TaskId) -> Self {
        Self { task, phase: Phase::Launch, epoch: 0, transfer: None }
    }

    pub fn enter(&mut self, env: &mut Env, cluster: &mut Cluster, phase: Phase, mut flows: Vec<Flow>, cause: EventId) {
        // The trace keeps them.
        flows.shrink_to_fit();
        let (task, interrupted) = (self.task, self.transfer.is_some());
        self.halt(env, cluster);
        self.phase = phase;
        env.record(cause, EventKind::PhaseStarted { task, phase, flows, interrupted });
    }

    /// The phase ends when these have.
    pub fn end_with(&mut self, env: &Env, cluster: &mut Cluster, mut legs: Legs) {
        self.transfer = Some(cluster.links.start(env.now, &mut legs, Owner::Task(self.task)));
    }

    pub fn end_at(&self, env: &mut Env, time: SimTime) {
        env.at(time, Timer::Task(self.task, self.epoch));
    }

    /// Calls off whatever would end the phase.
    pub fn halt(&mut self, env: &Env, cluster: &mut Cluster) {
        self.epoch += 1;
        if let Some(transfer) = self.transfer.take() {
            cluster.links.cancel(env.now, transfer);
        }
    }
}
