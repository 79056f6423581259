//! The `restart` strategy: after any loss, drop everything and run the jobs so far again.
//!
//! The program itself is never re-entered. The driver keeps what it was told, and plays it back.

use super::{
    Engine,
    holdings::{Replica, is_file},
    planner::Goal,
};
use crate::{
    rdd::{FrontEnd, JobSpec, StorageLevel},
    trace::{DropReason, EventKind, JobFailure, Repeat, RunFailure},
    units::{EventId, JobId, RddId, TaskId},
};

type End = (Result<(), JobFailure>, EventId);

#[derive(Debug, Default)]
pub(super) struct History {
    commands: Vec<Command>,
    /// The loss that calls for a restart.
    pub restart_due: Option<EventId>,
    pub restarted: Option<EventId>,
    restarts: u32,
}

#[derive(Debug)]
enum Command {
    Level(RddId, Option<StorageLevel>),
    Job(JobId, JobSpec),
}

impl Engine {
    pub(super) fn remember_level(&mut self, rdd: RddId, level: Option<StorageLevel>) {
        if self.config.strategy.restarts() {
            self.history.commands.push(Command::Level(rdd, level));
        }
    }

    pub(super) fn demand_restart(&mut self, loss: EventId) {
        if self.config.strategy.restarts() {
            self.history.restart_due.get_or_insert(loss);
        }
    }

    /// A task that sets out to rebuild a lost partition is how the driver may first hear of the loss.
    pub(super) fn restart_if_rebuilding(&mut self, id: TaskId, planned: EventId) {
        if matches!(self.task(id).repeats, Some((Repeat::Lost, loss)) if Some(loss) > self.history.restarted) {
            self.demand_restart(planned);
        }
    }

    pub(super) fn run_with_restarts(&mut self, spec: &JobSpec, goal: Goal, front: &mut dyn FrontEnd) -> End {
        let mut cause = self.job.started;
        loop {
            if let Some(loss) = self.history.restart_due.take() {
                cause = self.drop_everything(loss);
                if let Some(failed) = self.play_back(cause, front) {
                    return failed;
                }
            } else if let Some(end) = self.run_stages(spec, goal, None, cause, front) {
                if self.config.strategy.restarts() && goal == Goal::Result && end.0.is_ok() {
                    self.history.commands.push(Command::Job(self.job.id, spec.clone()));
                }
                return end;
            }
        }
    }

    fn drop_everything(&mut self, loss: EventId) -> EventId {
        let limit = self.config.settings.recovery.restarts;
        self.history.restarts += 1;
        if self.history.restarts > limit {
            self.end_run(RunFailure::TooManyRestarts { restarts: limit });
            return loss;
        }
        let restarted = self.record(loss, EventKind::Restarted);
        self.history.restarted = Some(restarted);
        for node in self.nodes() {
            self.holdings.clear_ghosts(node);
            for (data, medium) in self.holdings.on_node(node).into_iter().filter(|held| !is_file(held.0)) {
                self.drop_copy(data, Replica { node, medium }, DropReason::RolledBack, restarted);
            }
        }
        restarted
    }

    /// Returns the end of a job that failed this time.
    fn play_back(&mut self, cause: EventId, front: &mut dyn FrontEnd) -> Option<End> {
        let commands = std::mem::take(&mut self.history.commands);
        for command in &commands {
            if let Command::Level(rdd, _) = command {
                self.set_level(*rdd, None);
            }
        }
        let mut failed = None;
        for command in &commands {
            match command {
                Command::Level(rdd, level) => self.set_level(*rdd, *level),
                Command::Job(job, spec) if failed.is_none() && self.history.restart_due.is_none() => {
                    failed = self.run_stages(spec, Goal::Result, Some(*job), cause, front).filter(|end| end.0.is_err());
                }
                Command::Job(..) => {}
            }
        }
        self.history.commands = commands;
        failed
    }
}
