//! Which cached block goes when a node's memory is full.

use crate::{trace::BlockId, units::Bytes};

built_in! {
    /// The values of `spark.eviction`: each name in lower case, with hyphens.
    Eviction: EvictionPolicy {
        lru::Lru,
        fifo::Fifo,
        fewest_uses::FewestUses,
    }
}

/// Compared by its first number, and then by its second. Of equals, the block stored first goes first.
pub type Rank = (i64, i64);

pub trait EvictionPolicy: Send {
    /// The block of lowest rank goes first, of those that `MemoryStore` allows to go.
    fn rank(&self, block: &CachedBlock) -> Rank;
}

#[derive(Clone, Copy, Debug)]
pub struct CachedBlock {
    pub id: BlockId,
    pub bytes: Bytes,
    /// Ticks of the node's own counter, so no two blocks tie.
    pub stored: i64,
    pub last_used: i64,
    /// How often it has been read since it was stored.
    pub uses: i64,
    /// The unfinished stages that need its RDD. It ranks RDDs against each other, and not the blocks of one.
    pub pending_uses: i64,
}
