//! The oldest block goes first, however lately it was read.

use super::{CachedBlock, EvictionPolicy, Rank};

#[derive(Default)]
pub struct Fifo;

impl EvictionPolicy for Fifo {
    fn rank(&self, block: &CachedBlock) -> Rank {
        (0, block.stored)
    }
}
