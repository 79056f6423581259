//! The reports of earlier runs, by everything that decides a run.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::locked;
use crate::{index::RunIndex, report::Report};

const MAX_RUNS: usize = 256;
/// Of all summaries together, each entry of which is about 200 bytes.
const MAX_ENTRIES: usize = 2_500_000;

pub(super) struct Summary {
    pub report: Report,
    /// Empty unless the run had no faults.
    pub index: RunIndex,
}

impl Summary {
    fn entries(&self) -> usize {
        self.index.tasks.len() + self.index.copies.len() + self.report.jobs.len() + self.report.faults.len()
    }
}

/// Whoever finds it empty fills it, and holds its lock meanwhile so that nobody does the same run beside them.
pub(super) type Slot = Arc<Mutex<Option<Arc<Summary>>>>;

/// The most recently used comes last.
#[derive(Default)]
pub(super) struct Memory(Mutex<IndexMap<u128, Slot>>);

impl Memory {
    pub fn slot(&self, key: u128) -> Slot {
        let mut slots = locked(&self.0);
        let slot = slots.shift_remove(&key).unwrap_or_default();
        let size = |slot: &Slot| slot.try_lock().ok().and_then(|slot| Some(slot.as_ref()?.entries())).unwrap_or(0);
        let mut entries: usize = slots.values().map(size).sum();
        while slots.len() >= MAX_RUNS || entries > MAX_ENTRIES {
            let Some((_, oldest)) = slots.shift_remove_index(0) else { break };
            entries = entries.saturating_sub(size(&oldest));
        }
        slots.insert(key, slot.clone());
        slot
    }

    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}
