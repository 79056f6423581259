//! The mapping between screen time and simulated time.

use super::Beat;

/// The beats of some runs on one clock. There is always at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    pub beats: Vec<Beat>,
}
