//! Pay nothing in advance, and start the program again after any loss.

use super::{AfterLoss, RecoveryPolicy};

#[derive(Default)]
pub struct Restart;

impl RecoveryPolicy for Restart {
    fn after_loss(&self) -> AfterLoss {
        AfterLoss::Restart
    }
}
