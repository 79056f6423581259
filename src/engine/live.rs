//! What a program can do to the run itself, since in a notebook one run goes on from cell to cell.

use super::{Engine, PROGRAM, RunConfig, clock::Timer};
use crate::{
    trace::{Event, EventKind, RunFailure, Trace},
    units::EventId,
};

impl Engine {
    /// Becomes a new run, which keeps what the driver printed and broadcast, and has the same observer.
    pub fn start_over(&mut self, config: RunConfig) {
        let old = std::mem::replace(self, Self::new(config)).recorder;
        for event in old.events {
            match event.kind {
                EventKind::BroadcastMade { bytes, site, .. } => _ = self.broadcast(bytes, site),
                EventKind::Printed { text, task: None } => self.print(&text),
                _ => {}
            }
        }
        // The observer has heard of all that.
        self.observe(Box::new(|_| {}));
        self.recorder.show();
        self.recorder.observer = old.observer;
    }

    /// Goes on after a cancel, which then has cost only the job that it stopped. Clear the flag first.
    pub fn resume(&mut self) {
        self.fatal.take_if(|reason| *reason == RunFailure::Cancelled);
    }

    /// Lets the usual delay pass, if a node has died and the driver has yet to learn of it.
    pub fn notice_losses(&mut self) {
        if self.clock.timers.unsorted().any(|timer| matches!(timer, Timer::Detect(_))) {
            self.advance(self.config.settings.recovery.detection);
        }
    }

    /// The trace of a run that ended now, between two jobs.
    pub fn trace_so_far(&self) -> Trace {
        let mut events = self.events().to_vec();
        let mut under_way = std::collections::BTreeSet::new();
        for (index, event) in events.iter().enumerate() {
            match event.kind {
                EventKind::TransferStarted { .. } => _ = under_way.insert(Some(EventId::from_index(index))),
                EventKind::TransferEnded { .. } => _ = under_way.remove(&event.cause),
                _ => {}
            }
        }
        let cut_short = under_way.into_iter().map(|started| (started, EventKind::TransferEnded { completed: false }));
        let end = (Some(PROGRAM), EventKind::RunEnded { error: self.fatal.clone().map(Box::new) });
        events.extend(cut_short.chain([end]).map(|(cause, kind)| Event { time: self.now, cause, kind }));
        Trace { events }
    }
}
