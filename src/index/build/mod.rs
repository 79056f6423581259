//! Adds to the tables of a [`super::RunIndex`] what each event changes in a picture.

mod storage;
mod tasks;

use super::{IncidentKind, Stamp, TraceIndex};
use crate::{
    trace::{Event, EventKind, Outcome},
    units::EventId,
};

impl TraceIndex {
    pub(super) fn index_new_events(&mut self) {
        let events = std::mem::take(&mut self.trace.events);
        for (position, event) in events.iter().enumerate().skip(self.latest().seen) {
            let now = Stamp { event: EventId::from_index(position), time: self.end().max(event.time) };
            self.index(now, event, &events);
            if self.counts.last().unwrap_or_default() != self.totals {
                self.counts.set(now.event, self.base.totals);
            }
        }
        self.trace.events = events;
    }

    fn index(&mut self, now: Stamp, event: &Event, events: &[Event]) -> Option<()> {
        let id = now.event;
        self.records.add(id, &event.kind);
        // What the event is about to replace.
        let mut dropped = None;
        match event.kind {
            EventKind::TaskPlanned { task, .. } | EventKind::TaskEnded { task, .. } => {
                let succeeded = matches!(event.kind, EventKind::TaskEnded { outcome: Outcome::Succeeded, .. });
                if self.count_core(now, task, false).is_some() {
                    self.change_outputs(id, task, events, |partition| partition.end(succeeded));
                }
            }
            EventKind::PhaseStarted { task, .. } => _ = self.count_core(now, task, false),
            EventKind::Dropped { node, data, medium, .. } => dropped = self.live.get(&(node, data, medium)).copied(),
            _ => {}
        }
        self.base.add_next(events)?;
        match &event.kind {
            &EventKind::ExecutionMemory { node, bytes } => {
                self.base.nodes.get_mut(&node)?.storage.update(id, |storage| storage.execution = bytes);
            }
            EventKind::Noted { about, .. } => self.notes_by_subject.entry(*about).or_default().push(id),
            EventKind::TaskStarted(info) => self.start_task(now, info)?,
            EventKind::TaskPlanned { task, steps, repeats } => self.plan_task(now, *task, steps, *repeats, events)?,
            EventKind::PhaseStarted { task, phase, flows, .. } => self.start_phase(now, *task, *phase, flows)?,
            EventKind::TaskEnded { task, .. } => self.end_task(id, *task)?,
            EventKind::Stored { .. } => self.store(id)?,
            EventKind::Dropped { reason, .. } => self.drop_copy(now, dropped?, *reason)?,
            &EventKind::NotAdmitted { node, data, .. } => self.incident(now, node, IncidentKind::Refused, data)?,
            _ => {}
        }
        Some(())
    }
}
