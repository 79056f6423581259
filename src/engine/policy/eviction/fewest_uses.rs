//! The RDD that the fewest unfinished stages need goes first, and of it the least recently used block.

use super::{CachedBlock, EvictionPolicy, Rank};

#[derive(Default)]
pub struct FewestUses;

impl EvictionPolicy for FewestUses {
    fn rank(&self, block: &CachedBlock) -> Rank {
        (block.pending_uses, block.last_used)
    }
}
