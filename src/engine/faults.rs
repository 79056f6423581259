//! When each fault fires, and what it does to the machines.

use std::collections::VecDeque;

use super::{Engine, PROGRAM, clock::Timer, holdings::Replica, loss::Outage};
use crate::{
    trace::{BlockId, DropReason, EventKind, Fault, FaultKind, Health, Limit, Moment, RunFailure},
    units::{Diagnostic, EventId, NodeId, SimSpan, SimTime},
};

const MAX_RANDOM_CRASHES: u32 = 100_000;

#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// Those of the run, and then those injected.
    faults: Vec<Fault>,
    unfired: std::collections::BTreeSet<u32>,
    /// Those that wait for something in the program rather than for a time.
    watching: Vec<u32>,
    pub due: VecDeque<(u32, EventId)>,
    pub last_fired: Option<EventId>,
    /// Over all nodes.
    pub fetch_errors: u64,
}

/// What a fault has left to do.
#[derive(Clone, Copy, Debug)]
pub(super) enum Aftermath {
    Return(NodeId),
    Relief(NodeId),
    RandomCrash { fault: u32, count: u32 },
}

/// The faults that a node is living with, each under the event that fired it.
#[derive(Debug, Default)]
pub(super) struct Afflictions {
    /// The latest to take it down, and when that ends.
    pub outage: EventId,
    pub until: SimTime,
    pub squeezes: Vec<(EventId, f64)>,
    slowdowns: Vec<(EventId, f64)>,
    task_errors: (EventId, u32),
    fetch_errors: (EventId, u32),
}

impl Afflictions {
    pub fn slowness(&self) -> f64 {
        self.slowdowns.iter().map(|slowdown| slowdown.1).fold(1.0, f64::max)
    }
}

fn take_one((fault, left): &mut (EventId, u32)) -> Option<EventId> {
    *left = left.checked_sub(1)?;
    Some(*fault)
}

impl Engine {
    pub(super) fn schedule_faults(&mut self) {
        self.config.faults.clone().into_iter().for_each(|fault| self.await_fault(fault));
    }

    fn await_fault(&mut self, fault: Fault) {
        let index = self.faults.faults.len() as u32;
        match fault.at {
            Moment::Time(time) => self.at(time, Timer::Fault(index)),
            _ => self.faults.watching.push(index),
        }
        self.faults.unfired.insert(index);
        self.faults.faults.push(fault);
    }

    /// Fires a fault now.
    pub fn inject(&mut self, kind: FaultKind, node: NodeId) -> Result<(), Diagnostic> {
        let nodes = self.executors.len();
        if kind.targets_a_node() && node.index() >= nodes {
            return Err(
                Diagnostic::new(format!("there is no node {node}")).help(format!("choose one from 0 to {}", nodes - 1))
            );
        }
        self.schedule(Fault { kind, node, at: Moment::Time(self.now) })
    }

    /// Adds to the faults that the run was asked for. If its moment is now, it fires before this returns.
    pub fn schedule(&mut self, fault: Fault) -> Result<(), Diagnostic> {
        let (has_passed, present) = match fault.at {
            Moment::Time(time) => (time < self.now, format!("the clock reads {}", self.now)),
            Moment::Job(job) => (job.0 < self.counts.jobs, format!("the next job is {}", self.counts.jobs)),
            Moment::Stage(stage, _) => {
                (stage.0 < self.counts.stages, format!("the next stage is {}", self.counts.stages))
            }
            Moment::Iteration(round) => (round <= self.counts.iteration, format!("iteration {round} has begun")),
        };
        if has_passed {
            return Err(Diagnostic::new(format!("that moment has passed, for {present}"))
                .help("name a later one, or none for now"));
        }
        if let Some(reason) = &self.fatal {
            return Err(reason.clone().into());
        }
        if let EventKind::RunStarted(run) = &mut self.recorder.events[0].kind {
            run.faults.push(fault.clone());
        }
        self.await_fault(fault);
        self.advance(SimSpan::ZERO);
        Ok(())
    }

    pub(super) fn trigger_faults(&mut self, cause: EventId, has_come: impl Fn(Moment) -> bool) {
        let Schedule { faults, watching, due, .. } = &mut self.faults;
        due.extend(watching.extract_if(.., |index| has_come(faults[*index as usize].at)).map(|index| (index, cause)));
    }

    pub(super) fn record_missed_faults(&mut self) {
        for fault in std::mem::take(&mut self.faults.unfired) {
            self.record(PROGRAM, EventKind::FaultMissed { fault });
        }
    }

    pub(super) fn fire(&mut self, index: u32, cause: EventId) {
        self.faults.unfired.remove(&index);
        let Fault { kind, node, .. } = self.faults.faults[index as usize].clone();
        match kind {
            FaultKind::RandomCrashes { mtbf, .. } => self.plan_random_crash(index, 0, mtbf, cause),
            kind => self.strike(index, kind, node, cause),
        }
    }

    fn strike(&mut self, fault: u32, kind: FaultKind, node: NodeId, cause: EventId) {
        // A node that has yet to join has nothing to lose.
        let target = Some(node).filter(|node| kind.targets_a_node() && node.index() < self.executors.len());
        let fired = self.record(cause, EventKind::FaultFired { fault, kind: kind.clone(), node: target });
        self.faults.last_fired = Some(fired);
        match kind {
            FaultKind::DriverCrash => self.end_run(RunFailure::DriverCrashed),
            FaultKind::Join => {
                self.cluster.add_machine();
                let info = self.add_executor();
                self.record(fired, EventKind::NodeJoined(Box::new(info)));
                self.offer_everywhere();
            }
            _ if target.is_none() => {}
            FaultKind::Crash { lasts } => self.take_down_host(node, Outage::Crash, lasts, fired),
            FaultKind::NetworkPartition { lasts } => self.take_down_host(node, Outage::Partition, lasts, fired),
            FaultKind::ExecutorCrash { lasts } => self.take_down(node, Outage::Executor, lasts, fired),
            FaultKind::RackCrash { lasts } => {
                let rack = self.cluster[node].rack;
                for node in self.cluster.select(|machine| machine.rack == rack) {
                    self.take_down(node, Outage::Crash, lasts, fired);
                }
            }
            FaultKind::DiskLoss => self.lose_disk(node, fired),
            FaultKind::DropBlock { rdd: name, partition: wanted } => self.drop_newest(node, fired, |engine, data| {
                let BlockId::Rdd { rdd, partition } = data else { return false };
                let is_named = |name: &String| engine.lineage.spec(rdd).name.as_ref() == Some(name);
                name.as_ref().is_none_or(is_named) && wanted.is_none_or(|wanted| wanted == partition)
            }),
            FaultKind::DropMapOutput { shuffle: number, partition } => self.drop_newest(node, fired, |_, data| {
                let BlockId::MapOutput { shuffle, map } = data else { return false };
                number.is_none_or(|number| number == shuffle.0) && partition.is_none_or(|partition| partition == map)
            }),
            FaultKind::Slow { factor, lasts } => {
                self.executor_mut(node).afflictions.slowdowns.push((fired, factor));
                self.afflict(node, lasts, fired);
            }
            FaultKind::MemorySqueeze { keep, lasts } => {
                self.executor_mut(node).afflictions.squeezes.push((fired, keep));
                self.afflict(node, lasts, fired);
            }
            FaultKind::TaskError { times } => {
                let errors = &mut self.executor_mut(node).afflictions.task_errors;
                *errors = (fired, errors.1.saturating_add(times));
            }
            FaultKind::FetchError { times } => {
                let errors = &mut self.executor_mut(node).afflictions.fetch_errors;
                *errors = (fired, errors.1.saturating_add(times));
                self.faults.fetch_errors += u64::from(times);
            }
            FaultKind::RandomCrashes { .. } => {}
        }
    }

    fn take_down_host(&mut self, node: NodeId, outage: Outage, lasts: Option<SimSpan>, cause: EventId) {
        let host = self.cluster[node].host;
        for node in self.cluster.select(|machine| machine.host == host) {
            self.take_down(node, outage, lasts, cause);
        }
    }

    /// Drops the most recently used of the node's data that fits, and tells the driver.
    fn drop_newest(&mut self, node: NodeId, cause: EventId, fits: impl Fn(&Self, BlockId) -> bool) {
        let held = self.holdings.on_node(node).into_iter().filter(|held| fits(self, held.0));
        let held: Vec<_> = held.collect();
        let memory = &self.executor(node).memory;
        let Some(&(data, _)) = held.iter().max_by_key(|(data, medium)| memory.last_use(*data, *medium)) else { return };
        for &(_, medium) in held.iter().filter(|held| held.0 == data) {
            self.drop_copy(data, Replica { node, medium }, DropReason::Lost, cause);
        }
        self.react_to_losses(vec![data], cause);
    }

    fn afflict(&mut self, node: NodeId, lasts: Option<SimSpan>, fired: EventId) {
        self.apply_afflictions(node, fired);
        if let Some(lasts) = lasts {
            self.after(lasts, Timer::Aftermath(Aftermath::Relief(node), fired));
        }
    }

    fn apply_afflictions(&mut self, node: NodeId, cause: EventId) {
        let factor = self.executor(node).afflictions.slowness();
        if self.cluster.set_slowness(self.now, node, factor) {
            self.record(cause, EventKind::NodeSlowed { node, factor });
        }
        self.resize_memory(node, cause);
    }

    /// The gaps and victims depend on the seed alone, so that compared runs meet the same crashes.
    fn plan_random_crash(&mut self, fault: u32, count: u32, mtbf: SimSpan, cause: EventId) {
        let gap = mtbf * -libm::log(self.key("time to crash").with(fault).with(count).fraction());
        self.after(gap, Timer::Aftermath(Aftermath::RandomCrash { fault, count }, cause));
    }

    pub(super) fn follow_up(&mut self, aftermath: Aftermath, cause: EventId) {
        match aftermath {
            Aftermath::Return(node) if self.executor(node).afflictions.outage == cause => self.bring_back(node, cause),
            Aftermath::Return(_) => {}
            Aftermath::Relief(node) => {
                let afflictions = &mut self.executor_mut(node).afflictions;
                afflictions.slowdowns.retain(|slowdown| slowdown.0 != cause);
                afflictions.squeezes.retain(|squeeze| squeeze.0 != cause);
                self.apply_afflictions(node, cause);
            }
            Aftermath::RandomCrash { fault, count } => {
                let FaultKind::RandomCrashes { mtbf, lasts } = self.faults.faults[fault as usize].kind else { return };
                let victim = self.key("victim").with(fault).with(count).number() % self.executors.len() as u64;
                let victim = NodeId(victim as u32);
                // A machine that is down cannot fail by chance, or frequent failures would keep it down for ever.
                if self.cluster[victim].health != Health::Down {
                    self.strike(fault, FaultKind::Crash { lasts }, victim, cause);
                }
                if count == MAX_RANDOM_CRASHES {
                    self.end_run(Limit::RandomCrashes(count));
                }
                self.plan_random_crash(fault, count + 1, mtbf, cause);
            }
        }
    }

    pub(super) fn may_get_a_node(&self) -> bool {
        self.clock.timers.unsorted().any(|timer| match timer {
            Timer::Aftermath(Aftermath::Return(node), cause) => self.executor(*node).afflictions.outage == *cause,
            Timer::Fault(fault) => self.faults.faults[*fault as usize].kind == FaultKind::Join,
            _ => false,
        })
    }

    pub(super) fn take_task_error(&mut self, node: NodeId) -> Option<EventId> {
        take_one(&mut self.executor_mut(node).afflictions.task_errors)
    }

    pub(super) fn take_fetch_error(&mut self, node: NodeId) -> Option<EventId> {
        take_one(&mut self.executor_mut(node).afflictions.fetch_errors).inspect(|_| self.faults.fetch_errors -= 1)
    }
}
