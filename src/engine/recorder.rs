//! The trace as it grows, and whoever is watching it.

use super::{Engine, Observer};
use crate::{
    trace::{Event, EventKind, Limit},
    units::EventId,
};

/// An observer hears of a long job after this many events.
const BATCH: usize = 8_192;

#[derive(Default)]
pub(super) struct Recorder {
    pub events: Vec<Event>,
    pub observer: Option<Observer>,
    shown: usize,
}

impl Recorder {
    pub fn show(&mut self) {
        if let Some(observer) = self.observer.as_mut().filter(|_| self.shown < self.events.len()) {
            observer(&self.events[self.shown..]);
            self.shown = self.events.len();
        }
    }
}

impl Engine {
    pub(super) fn record(&mut self, cause: EventId, kind: EventKind) -> EventId {
        let id = EventId::from_index(self.recorder.events.len());
        self.recorder.events.push(Event { time: self.now, cause: Some(cause), kind });
        if id.index().is_multiple_of(BATCH) {
            self.recorder.show();
        }
        if id.index() == self.config.limits.events {
            self.end_run(Limit::Events(id.index()));
        }
        id
    }
}
