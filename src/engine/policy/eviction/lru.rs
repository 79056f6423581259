//! The least recently used block goes first, as in today's Spark. The paper's section 5.3 does the same by RDD.

use super::{CachedBlock, EvictionPolicy, Rank};

#[derive(Default)]
pub struct Lru;

impl EvictionPolicy for Lru {
    fn rank(&self, block: &CachedBlock) -> Rank {
        (0, block.last_used)
    }
}
