//! Where the driver believes that blocks and files are.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::{BlockData, MapOutputTracker, Replica, table::Table};
use crate::{
    engine::rdds::Rdds,
    trace::BlockId,
    units::{Bytes, NodeId, RddId},
};

/// All that the scheduler knows of the data on the cluster.
#[derive(Debug, Default)]
pub struct Locations {
    pub blocks: BlockManagerMaster,
    pub map_outputs: MapOutputTracker,
}

/// It also answers for the file system's NameNode, whose account of files is never stale.
#[derive(Debug, Default)]
pub struct BlockManagerMaster {
    blocks: Table<(Bytes, SmallVec<[Replica; 2]>)>,
    /// The NameNode sends no reader to these.
    pub unreachable: HashSet<NodeId>,
}

impl BlockManagerMaster {
    pub fn replicas(&self, block: BlockId) -> &[Replica] {
        self.blocks.get(block).map_or(&[], |status| &status.1)
    }

    pub fn size(&self, block: BlockId) -> Option<Bytes> {
        self.blocks.get(block).filter(|status| !status.1.is_empty()).map(|status| status.0)
    }
}

impl Locations {
    pub fn add(&mut self, block: BlockId, at: Replica, data: &BlockData) {
        if let BlockId::MapOutput { shuffle, map } = block {
            let sizes = data.buckets().iter().map(|(reducer, bucket)| (*reducer, data.bucket_bytes(bucket)));
            return self.map_outputs.register(shuffle, map, at, sizes);
        }
        let (size, replicas) = self.blocks.blocks.get_or_default(block);
        replicas.retain(|known| *known != at);
        if replicas.is_empty() {
            *size = data.bytes;
        }
        replicas.push(at);
    }

    pub fn remove(&mut self, block: BlockId, gone: impl Fn(Replica) -> bool) {
        if let BlockId::MapOutput { shuffle, map } = block {
            self.map_outputs.unregister(shuffle, map, gone);
        } else if let Some((_, replicas)) = self.blocks.blocks.get_mut(block) {
            replicas.retain(|at| !gone(*at));
        }
    }

    pub fn replicas(&self, block: BlockId) -> &[Replica] {
        match block {
            BlockId::MapOutput { shuffle, map } => self.map_outputs.replicas(shuffle, map),
            _ => self.blocks.replicas(block),
        }
    }

    /// Whether the driver would plan on reading it.
    pub fn is_available(&self, block: BlockId) -> bool {
        let is_saved = matches!(block, BlockId::Saved { .. });
        self.replicas(block).iter().any(|at| !is_saved || !self.blocks.unreachable.contains(&at.node))
    }

    /// The file from which a partition could be read: its checkpoint, or else its split of the input.
    pub fn file_of(&self, rdds: &Rdds, rdd: RddId, partition: u32) -> Option<BlockId> {
        let saved =
            Some(BlockId::Saved { rdd, partition }).filter(|&file| rdds.is_saved(rdd) && self.is_available(file));
        saved.or_else(|| rdds.input_split(rdd, partition))
    }

    /// Whether every partition is cached or saved, so that nothing behind it is needed.
    pub fn has_all(&self, rdds: &Rdds, rdd: RddId) -> bool {
        let has = |partition| {
            self.is_available(BlockId::Rdd { rdd, partition }) || self.is_available(BlockId::Saved { rdd, partition })
        };
        (rdds.level(rdd).is_some() || rdds[rdd].to_save) && (0..rdds.partitions(rdd)).all(has)
    }
}
