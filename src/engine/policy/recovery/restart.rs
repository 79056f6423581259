//! Pay nothing in advance, and start the program again after any loss.

use super::{AfterLoss, RecoveryPolicy};

pub const SUMMARY: &str = "start the program again after any loss";

#[derive(Default)]
pub struct Restart;

impl RecoveryPolicy for Restart {
    fn after_loss(&self) -> AfterLoss {
        AfterLoss::Restart
    }
}
