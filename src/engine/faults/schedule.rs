//! The faults of a run, each waiting for its moment.

use std::collections::{BTreeSet, VecDeque};

use super::FaultTimer;
use crate::{
    engine::{Env, PROGRAM, Timer},
    trace::{EventKind, Fault, FaultKind, Moment},
    units::EventId,
};

#[derive(Debug, Default)]
pub struct FaultSchedule {
    /// Those of the run, and then those injected.
    pub faults: Vec<Fault>,
    pub unfired: BTreeSet<u32>,
    pub last_fired: Option<EventId>,
    /// Those that wait for something in the program rather than for a time.
    watching: Vec<u32>,
    due: VecDeque<(u32, EventId)>,
}

impl FaultSchedule {
    pub fn add(&mut self, env: &mut Env, fault: Fault) {
        let index = self.faults.len() as u32;
        match fault.at {
            Moment::Time(time) => env.at(time, Timer::Fault(FaultTimer::Fire(index))),
            _ => self.watching.push(index),
        }
        self.unfired.insert(index);
        self.faults.push(fault);
    }

    /// A fault whose point in the program has been reached, and the event that reached it.
    pub fn next_due(&mut self, env: &mut Env) -> Option<(u32, EventId)> {
        while let Some((reached, cause)) = env.reached.pop_front() {
            let has_come = |index: &mut u32| match (self.faults[*index as usize].at, reached) {
                (Moment::Stage(wanted, least), Moment::Stage(stage, share)) => wanted == stage && share >= least,
                (wanted, _) => wanted == reached,
            };
            self.due.extend(self.watching.extract_if(.., has_come).map(|index| (index, cause)));
        }
        self.due.pop_front()
    }

    pub fn awaits_a_new_node(&self) -> bool {
        let mut faults = self.unfired.iter().map(|&index| &self.faults[index as usize]);
        faults.any(|fault| fault.kind == FaultKind::Join && matches!(fault.at, Moment::Time(_)))
    }

    pub fn record_missed(&mut self, env: &mut Env) {
        for fault in std::mem::take(&mut self.unfired) {
            env.record(PROGRAM, EventKind::FaultMissed { fault });
        }
    }
}
