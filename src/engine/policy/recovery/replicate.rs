//! Keep every cached block and map output on two nodes, so that one crash loses nothing.

use super::RecoveryPolicy;

pub const SUMMARY: &str = "copy every kept partition and map output to a second node";

#[derive(Default)]
pub struct Replicate;

impl RecoveryPolicy for Replicate {
    fn copies(&self) -> usize {
        2
    }
}
