//! The reports of earlier runs, by everything that decides a run.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::{locked, outline::Outline};
use crate::replay::report::Report;

const MAX_REMEMBERED: usize = 256;

pub(super) struct Summary {
    pub report: Report,
    /// Empty unless the run had no faults.
    pub outline: Outline,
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
        slots.insert(key, slot.clone());
        if slots.len() > MAX_REMEMBERED {
            slots.shift_remove_index(0);
        }
        slot
    }

    pub fn clear(&self) {
        locked(&self.0).clear();
    }
}
