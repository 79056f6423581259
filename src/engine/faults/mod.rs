//! When each fault fires, what it does to the nodes, and when the driver notices.

mod inject;
mod outage;
mod schedule;

pub use inject::{fire, timer_ended};
pub use outage::end_if_no_node_is_left;
pub use schedule::FaultSchedule;

use crate::units::{EventId, NodeId, SimTime};

#[derive(Clone, Copy, Debug)]
pub enum FaultTimer {
    Fire(u32),
    /// The driver notices that the node is down.
    Detect(NodeId),
    /// The outage that this event began is over.
    Return(NodeId, EventId),
    /// The same for a slowdown or a squeeze.
    End(NodeId, EventId),
    RandomCrash {
        fault: u32,
        count: u32,
        cause: EventId,
    },
}

/// The faults that one node is living with, each under the event that fired it.
#[derive(Debug, Default)]
pub struct ActiveFaults {
    /// The latest to take it down.
    pub outage: EventId,
    /// When that ends, if it will.
    returns: Option<SimTime>,
    /// The fault that the driver has yet to notice, and when it will.
    pub unnoticed: Option<(EventId, SimTime)>,
    squeezes: Vec<(EventId, f64)>,
    slowdowns: Vec<(EventId, f64)>,
    pub task_errors: Errors,
    pub fetch_errors: Errors,
}

/// Errors that faults have ordered, and that are yet to be thrown.
#[derive(Debug, Default)]
pub struct Errors {
    fault: EventId,
    left: u32,
}

impl ActiveFaults {
    pub fn slowness(&self) -> f64 {
        self.slowdowns.iter().map(|slowdown| slowdown.1).fold(1.0, f64::max)
    }

    pub fn memory_share(&self) -> f64 {
        self.squeezes.iter().map(|squeeze| squeeze.1).fold(1.0, f64::min)
    }
}

impl Errors {
    fn add(&mut self, fault: EventId, times: u32) {
        *self = Self { fault, left: self.left.saturating_add(times) };
    }

    pub fn take(&mut self) -> Option<EventId> {
        self.left = self.left.checked_sub(1)?;
        Some(self.fault)
    }
}
