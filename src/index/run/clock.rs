//! Shares out a run's time among what its tasks were doing.

use serde::{Deserialize, Serialize};

use crate::{trace::Phase, units::SimTime};

const WAIT: usize = 5;

/// Where the run's time went. Each instant is shared equally among the tasks then running, so these sum to `seconds`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SecondsSpent {
    /// Starting jobs and tasks, reporting back, and any time with no task running.
    pub overhead: f64,
    pub read: f64,
    pub fetch: f64,
    pub compute: f64,
    /// Spills too.
    pub write: f64,
    /// With every running task waiting.
    pub wait: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    now: SimTime,
    /// In the order of the fields of [`SecondsSpent`].
    running: [u32; 6],
    spent: [f64; 6],
    pub core_seconds: f64,
}

impl Clock {
    pub fn advance(&mut self, to: SimTime) {
        if to <= self.now {
            return;
        }
        let seconds = (to - std::mem::replace(&mut self.now, to)).seconds();
        let working: u32 = self.running[..WAIT].iter().sum();
        self.core_seconds += seconds * f64::from(working + self.running[WAIT]);
        if working == 0 {
            self.spent[if self.running[WAIT] > 0 { WAIT } else { 0 }] += seconds;
            return;
        }
        for (spent, running) in self.spent.iter_mut().zip(&self.running[..WAIT]) {
            *spent += seconds * f64::from(*running) / f64::from(working);
        }
    }

    pub fn enter(&mut self, phase: Phase) {
        self.running[position(phase)] += 1;
    }

    pub fn leave(&mut self, phase: Phase) {
        self.running[position(phase)] -= 1;
    }

    pub fn spent(&self) -> SecondsSpent {
        let [overhead, read, fetch, compute, write, wait] = self.spent;
        SecondsSpent { overhead, read, fetch, compute, write, wait }
    }
}

fn position(phase: Phase) -> usize {
    match phase {
        Phase::Launch | Phase::Report => 0,
        Phase::Read => 1,
        Phase::Fetch => 2,
        Phase::Compute => 3,
        Phase::Spill | Phase::Write => 4,
        Phase::Wait | Phase::Lock => WAIT,
    }
}
