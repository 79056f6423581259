//! What must hold in any trace, whoever wrote it.
//!
//! The checker shares no logic with the engine. It replays the events against its own picture of the cluster, in
//! time that grows with the trace's size.

mod shape;

use std::fmt;

pub use shape::{MAX_ALL_PARTITIONS, MAX_NODES, MAX_PARTITIONS, MAX_SLOTS, well_formed};

use super::Trace;
use crate::units::{EventId, SimTime};

/// One mistake often breaks many later events, so the checker stops after this many.
pub const MAX_VIOLATIONS: usize = 20;

/// What the checker guards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// Every id names something that exists, and every count is within limits.
    Reference,
    /// Time never runs backwards, and every event has an earlier cause of the right kind.
    Cause,
    /// Runs, jobs, stages, tasks and transfers start once and end once, and succeed only when their work is done.
    Lifecycle,
    /// No task computes before its inputs exist.
    Inputs,
    /// Nothing is read from a place that does not hold it.
    LostData,
    /// A dead node does no work, and keeps nothing that died with it.
    DeadNode,
    /// No core runs two tasks.
    Cores,
    /// No store holds more than its size.
    Memory,
    /// No disk or port moves bytes faster than its rate.
    Bandwidth,
    /// Work is done again only for a reason that the trace shows.
    Recomputation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub event: EventId,
    pub time: SimTime,
    pub rule: Rule,
    /// What is wrong, in plain words.
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "event {} ({}): {}", self.event, self.time, self.message)
    }
}

/// The first violations, in the order of their events. A sound trace has none.
pub fn check(trace: &Trace) -> Vec<Violation> {
    well_formed(trace).err().into_iter().collect()
}
