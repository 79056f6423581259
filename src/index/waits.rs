//! The stretches of a run in which no core does any of the program's work, and why.

use std::sync::Arc;

use super::{Activity, TraceIndex};
use crate::{
    trace::{Phase, StageKind},
    units::{NodeId, SimTime},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub from: SimTime,
    pub to: SimTime,
    pub reason: WaitReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitReason {
    /// The node has failed, and the driver does not know yet.
    Unnoticed(NodeId),
    NoJob,
    /// A job has started, and none of its tasks has.
    Planning,
    /// Around the tasks that open and close a Hadoop job.
    JobSetup,
    Launch,
    TasksWait,
    Scheduling,
}

impl TraceIndex {
    /// In order. Neighbours differ in their reason.
    pub fn waits(&self) -> Arc<Vec<Wait>> {
        self.memo.get(0, || {
            let jobs = self.jobs.values().flat_map(|job| [Some(job.life.start), job.life.end]);
            let faults = self.damage.iter().flat_map(|damage| [Some(damage.fired), damage.detected]);
            let stamps = jobs.chain(faults).flatten().map(|stamp| stamp.time);
            let mut bounds =
                Vec::from_iter(stamps.chain(self.usage.times().iter().copied()).chain([SimTime::ZERO, self.end()]));
            bounds.sort_unstable();
            bounds.dedup();
            let mut waits = Vec::<Wait>::new();
            for pair in bounds.windows(2).filter(|pair| !self.usage.at(pair[0]).is_working()) {
                let wait = Wait { from: pair[0], to: pair[1], reason: self.reason_to_wait(pair[0]) };
                match waits.last_mut() {
                    Some(last) if (last.to, last.reason) == (wait.from, wait.reason) => last.to = wait.to,
                    _ => waits.push(wait),
                }
            }
            waits
        })
    }

    fn reason_to_wait(&self, time: SimTime) -> WaitReason {
        let at = self.at(time);
        let recent = self.damage[..self.faults.partition_point(|fault| fault.time <= time)].iter().rev().take(16);
        if let Some(node) = recent.filter(|it| it.detected.is_some_and(|it| it.time > time)).find_map(|it| it.node) {
            return WaitReason::Unnoticed(node);
        }
        let Some(job) = self.jobs_so_far(at).values().rev().take(16).find(|job| job.life.holds(at)) else {
            return WaitReason::NoJob;
        };
        let started = &self.tasks[..self.tasks.partition_point(|_, task| task.life.started(at))];
        let latest = started.last().map(|(_, task)| task).filter(|task| task.life.start > job.life.start);
        let has_setup = job.stages.iter().take(2).any(|stage| self.stages[stage].info.kind == StageKind::Setup);
        let is_launching = |task: &super::Task| task.phase_at(at).is_some_and(|(it, _)| it.phase == Phase::Launch);
        match latest {
            None if has_setup => WaitReason::JobSetup,
            None => WaitReason::Planning,
            Some(task) if !task.computes => WaitReason::JobSetup,
            _ if started.values().rev().take(64).any(is_launching) => WaitReason::Launch,
            _ if self.usage.at(time).of(Activity::Overhead) > 0 => WaitReason::TasksWait,
            _ => WaitReason::Scheduling,
        }
    }
}
