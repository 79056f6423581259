//! Checkpoint every `recovery.checkpoint_interval`, so that no recovery reaches further back than that.

use super::{DriverView, RecoveryPolicy};
use crate::units::{RddId, SimTime};

pub const SUMMARY: &str = "lineage, with a checkpoint in the background at a fixed interval";

#[derive(Default)]
pub struct Checkpoint {
    last: SimTime,
}

impl RecoveryPolicy for Checkpoint {
    fn on_stage_start(&mut self, view: &DriverView) -> Vec<RddId> {
        let due = view.now - self.last >= view.settings.recovery.checkpoint_interval;
        let chosen = if due { view.frontier(|_| true) } else { Vec::new() };
        if !chosen.is_empty() {
            self.last = view.now;
        }
        chosen
    }
}
