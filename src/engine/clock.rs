//! The event loop. Nothing happens on the cluster except while it runs.

use std::{collections::VecDeque, sync::atomic::Ordering};

use super::{Engine, faults::Aftermath};
use crate::{
    rdd::FrontEnd,
    sim::Queue,
    trace::{BlockId, RunFailure},
    units::{EventId, JobId, NodeId, SimSpan, SimTime, TaskId},
};

/// Times saturate, so what is due at the last instant is never due.
const BEFORE_NEVER: SimTime = SimTime::from_nanos(u64::MAX - 1);

#[derive(Debug)]
pub(super) enum Timer {
    /// Stale unless the task is still in the phase with this number.
    Task(TaskId, u32),
    /// The task has computed its persisted partitions, if it is still in that phase.
    Blocks(TaskId, u32),
    Detect(NodeId),
    Resubmit(JobId, EventId),
    Speculate(JobId),
    Repair,
    WriteOff(Vec<BlockId>, EventId),
    Aftermath(Aftermath, EventId),
    Fault(u32),
    Heartbeat(NodeId),
    Revive,
    Offer,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    Task(TaskId),
    Background(EventId),
}

#[derive(Debug, Default)]
pub(super) struct Clock {
    pub timers: Queue<Timer>,
    /// Tasks that need their real work done before they can go on.
    pub to_plan: VecDeque<TaskId>,
    /// Something went missing, and running tasks have yet to be looked over.
    pub shaken: Option<EventId>,
    pub offer_due: bool,
    pub revive_due: bool,
}

impl Timer {
    /// At one instant, work ends, then faults fire, and then free cores are filled.
    fn class(&self) -> u8 {
        match self {
            Self::Fault(_) => 1,
            Self::Heartbeat(_) | Self::Revive => 2,
            Self::Offer => 3,
            _ => 0,
        }
    }
}

impl Engine {
    pub(super) fn at(&mut self, time: SimTime, timer: Timer) {
        self.clock.timers.push(time.max(self.now), timer.class(), timer);
    }

    pub(super) fn after(&mut self, span: SimSpan, timer: Timer) {
        self.at(self.now + span, timer);
    }

    /// The first time from `earliest` on that is `offset` past a multiple of `period`.
    pub(super) fn tick_from(earliest: SimTime, period: SimSpan, offset: SimSpan) -> SimTime {
        let ticks = earliest.nanos().saturating_sub(offset.nanos()).div_ceil(period.nanos());
        SimTime::from_nanos(ticks.saturating_mul(period.nanos())) + offset
    }

    /// Runs until the job has an outcome, or must start again.
    pub(super) fn run_until_job_ends(&mut self, front: &mut dyn FrontEnd) {
        while self.settle() && !self.job.is_over() && self.history.restart_due.is_none() {
            if let Some(task) = self.clock.to_plan.pop_front() {
                self.plan_task(task, front);
            } else if !self.step(BEFORE_NEVER) {
                self.end_run(RunFailure::Stalled);
            }
        }
    }

    pub(super) fn run_until(&mut self, end: SimTime) {
        while self.settle() && self.step(end) {}
        if self.fatal.is_none() {
            self.now = end;
        }
    }

    /// Deals with what is due at once. Returns false if the run is over.
    pub(super) fn settle(&mut self) -> bool {
        if self.config.cancel.load(Ordering::Relaxed) {
            self.end_run(RunFailure::Cancelled);
        }
        while self.fatal.is_none() {
            if let Some(cause) = self.clock.shaken.take() {
                self.interrupt_stranded(cause);
            } else if let Some((fault, cause)) = self.faults.due.pop_front() {
                self.fire(fault, cause);
            } else {
                return true;
            }
        }
        false
    }

    /// Moves on to the next thing that happens, unless that is after `end`.
    fn step(&mut self, end: SimTime) -> bool {
        let next_timer = self.clock.timers.next_time().filter(|&time| time <= end);
        if let Some((time, owner)) = self.cluster.links.pop(self.now, next_timer.unwrap_or(end)) {
            self.now = time;
            match owner {
                Owner::Task(task) => self.transfer_ended(task),
                Owner::Background(started) => self.background_ended(started),
            }
        } else if let Some(time) = next_timer
            && let Some(timer) = self.clock.timers.pop()
        {
            self.now = time;
            self.ring(timer);
        } else {
            return false;
        }
        true
    }

    fn ring(&mut self, timer: Timer) {
        match timer {
            Timer::Task(task, number) => self.timer_ended(task, number),
            Timer::Blocks(task, number) => self.cache_early(task, number),
            Timer::Detect(node) => self.detect_if_due(node),
            Timer::Resubmit(job, cause) if job == self.job.id => self.resubmit_failed(cause),
            Timer::Speculate(job) if job == self.job.id => self.speculate(),
            Timer::Resubmit(..) | Timer::Speculate(_) => {}
            Timer::Repair => self.repair_round(),
            Timer::WriteOff(files, cause) => self.request_repairs(files, cause),
            Timer::Aftermath(aftermath, cause) => self.follow_up(aftermath, cause),
            Timer::Fault(fault) => self.fire(fault, super::PROGRAM),
            Timer::Heartbeat(node) => self.heartbeat(node),
            Timer::Revive => {
                self.clock.revive_due = false;
                self.offer_everywhere();
            }
            Timer::Offer => self.offer_round(),
        }
    }
}
