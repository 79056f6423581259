//! A block's contents, and a place that holds it.

use std::sync::Arc;

use crate::{
    rdd::Chunk,
    trace::{BlockId, Medium, Place, StorageLevel},
    units::{Bytes, NodeId},
};

#[derive(Clone, Debug)]
pub struct BlockData {
    pub payload: Payload,
    pub weight: f64,
    /// Serialized and weighted, like `records`.
    pub bytes: Bytes,
    pub records: u64,
}

#[derive(Clone, Debug)]
pub enum Payload {
    Records(Chunk),
    /// Ascending by reducer.
    Buckets(Arc<[(u32, Chunk)]>),
    /// The front end has it: an input file, a part file or a broadcast value.
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replica {
    pub node: NodeId,
    pub medium: Medium,
}

impl BlockData {
    pub fn of_chunk(chunk: Chunk, weight: f64) -> Self {
        let (bytes, records) = (Bytes(chunk.bytes) * weight, weighted(chunk.records, weight));
        Self { payload: Payload::Records(chunk), weight, bytes, records }
    }

    pub fn external(bytes: Bytes, records: u64) -> Self {
        Self { payload: Payload::External, weight: 1.0, bytes, records }
    }

    pub fn chunk(&self) -> Option<&Chunk> {
        if let Payload::Records(chunk) = &self.payload { Some(chunk) } else { None }
    }

    pub fn buckets(&self) -> &[(u32, Chunk)] {
        if let Payload::Buckets(buckets) = &self.payload { buckets } else { &[] }
    }

    pub fn bucket_bytes(&self, bucket: &Chunk) -> Bytes {
        Bytes(bucket.bytes) * self.weight
    }

    pub fn real_bytes(&self) -> Bytes {
        self.buckets().iter().map(|bucket| &bucket.1).chain(self.chunk()).map(|chunk| Bytes(chunk.bytes)).sum()
    }
}

impl Replica {
    pub fn memory(node: NodeId) -> Self {
        Self { node, medium: Medium::Memory }
    }

    pub fn disk(node: NodeId) -> Self {
        Self { node, medium: Medium::Disk }
    }

    pub fn place(self) -> Place {
        if self.medium == Medium::Disk { Place::Disk(self.node) } else { Place::Memory(self.node) }
    }
}

pub fn weighted(records: u64, weight: f64) -> u64 {
    (records as f64 * weight).round() as u64
}

/// Whether it belongs to the replicated file system, and not to an executor.
pub fn is_file(block: BlockId) -> bool {
    matches!(block, BlockId::Input { .. } | BlockId::Saved { .. } | BlockId::Output { .. })
}

pub fn memory_of(level: StorageLevel) -> Option<Medium> {
    if level.off_heap { Some(Medium::OffHeap) } else { level.memory.then_some(Medium::Memory) }
}
