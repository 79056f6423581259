//! Moments, lifetimes and values that change, all ordered by event, since many events share a time.

use crate::units::{EventId, SimSpan, SimTime};

/// A moment of one run: the clock, and how many of its events have happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct At {
    pub time: SimTime,
    pub seen: usize,
}

impl At {
    pub fn has_seen(self, event: EventId) -> bool {
        event.index() < self.seen
    }
}

/// An event and its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub event: EventId,
    pub time: SimTime,
}

impl Stamp {
    /// The moment just after the event.
    pub fn after(self) -> At {
        At { time: self.time, seen: self.event.index() + 1 }
    }

    /// The moment just before the event.
    pub fn before(self) -> At {
        At { time: self.time, seen: self.event.index() }
    }
}

/// From one event to another, which the trace may not hold yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Life {
    pub start: Stamp,
    pub end: Option<Stamp>,
}

impl Life {
    pub(super) fn from(start: Stamp) -> Self {
        Self { start, end: None }
    }

    pub fn started(&self, at: At) -> bool {
        at.has_seen(self.start.event)
    }

    pub fn ended(&self, at: At) -> bool {
        self.end.is_some_and(|end| at.has_seen(end.event))
    }

    pub fn holds(&self, at: At) -> bool {
        self.started(at) && !self.ended(at)
    }

    /// Its end, or the clock if that comes first.
    pub fn until(&self, at: At) -> SimTime {
        self.end.map_or(at.time, |end| end.time.min(at.time))
    }

    pub fn elapsed(&self, at: At) -> SimSpan {
        self.until(at) - self.start.time
    }

    /// How much of it has passed, from 0 to 1.
    pub fn progress(&self, at: At) -> f32 {
        match self.end {
            Some(end) if end.time > self.start.time => {
                (self.elapsed(at).seconds() / (end.time - self.start.time).seconds()) as f32
            }
            _ => 0.5,
        }
    }
}

/// A value at every moment, found by binary search.
#[derive(Clone, Debug)]
pub struct History<T> {
    changes: Vec<(EventId, T)>,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { changes: Vec::new() }
    }
}

impl<T: Copy> History<T> {
    pub(super) fn set(&mut self, event: EventId, value: T) {
        match self.changes.last_mut() {
            Some(last) if last.0 == event => last.1 = value,
            _ => self.changes.push((event, value)),
        }
    }

    /// The changes so far, oldest first.
    pub fn until(&self, at: At) -> &[(EventId, T)] {
        &self.changes[..self.changes.partition_point(|(event, _)| at.has_seen(*event))]
    }

    pub fn get(&self, at: At) -> Option<T> {
        self.until(at).last().map(|(_, value)| *value)
    }

    pub fn last(&self) -> Option<T> {
        self.changes.last().map(|(_, value)| *value)
    }
}

impl<T: Copy + Default> History<T> {
    pub fn at(&self, at: At) -> T {
        self.get(at).unwrap_or_default()
    }

    pub(super) fn update(&mut self, event: EventId, change: impl FnOnce(&mut T)) {
        let mut value = self.last().unwrap_or_default();
        change(&mut value);
        self.set(event, value);
    }
}

/// The start of a list in trace order that has happened.
pub fn seen<T>(items: &[T], at: At, event: impl Fn(&T) -> EventId) -> &[T] {
    &items[..items.partition_point(|item| at.has_seen(event(item)))]
}

/// Counts one more or one fewer.
pub(super) fn step(count: &mut u32, up: bool) {
    *count = if up { count.saturating_add(1) } else { count.saturating_sub(1) };
}
