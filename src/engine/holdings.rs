//! Every copy of every piece of data: blocks, map output, files and broadcasts.
//!
//! Records live here and nowhere else, and go when their last copy does.
//!
//! `replicas` and `reachable` are the truth. `believed` is the driver's view, which also counts ghosts: copies that a
//! node has lost without the driver knowing yet.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Engine, table::Table};
use crate::{
    rdd::Chunk,
    trace::{BlockId, DropReason, EventKind, Limit, Medium, Repeat},
    units::{Bytes, EventId, NodeId},
};

#[derive(Clone, Debug)]
pub(super) struct Content {
    pub payload: Payload,
    pub weight: f64,
    /// Serialized and weighted, like `records`.
    pub bytes: Bytes,
    pub records: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Payload {
    Records(Chunk),
    /// Ascending by reducer.
    Buckets(Arc<[(u32, Chunk)]>),
    /// The front end has it: an input file, a part file or a broadcast value.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Replica {
    pub node: NodeId,
    pub medium: Medium,
}

/// A file on the disk of a machine that is down.
pub(super) type Shelved = (BlockId, Content);

#[derive(Debug, Default)]
pub(super) struct Holding {
    pub content: Option<Content>,
    pub replicas: SmallVec<[Replica; 2]>,
    /// Nodes that lost their copy without the driver knowing.
    pub ghosts: SmallVec<[NodeId; 2]>,
    /// Why it was last dropped or turned away. This explains the task that makes it again.
    pub fate: Option<(Repeat, EventId)>,
}

#[derive(Debug, Default)]
pub(super) struct Holdings {
    by_data: Table<Holding>,
    /// What each node was given. Only a fault asks, so that is when what has gone since is struck off.
    by_node: HashMap<NodeId, Vec<(BlockId, Medium)>>,
    ghosts: HashMap<NodeId, Vec<BlockId>>,
    real_bytes: Bytes,
}

impl Content {
    pub fn of_chunk(chunk: Chunk, weight: f64) -> Self {
        let (bytes, records) = (Bytes(chunk.bytes) * weight, weighted(chunk.records, weight));
        Self { payload: Payload::Records(chunk), weight, bytes, records }
    }

    pub fn outside(bytes: Bytes, records: u64) -> Self {
        Self { payload: Payload::Outside, weight: 1.0, bytes, records }
    }

    pub fn chunk(&self) -> Option<&Chunk> {
        if let Payload::Records(chunk) = &self.payload { Some(chunk) } else { None }
    }

    pub fn bucket(&self, reducer: u32) -> Option<&Chunk> {
        let Payload::Buckets(buckets) = &self.payload else { return None };
        buckets.binary_search_by_key(&reducer, |bucket| bucket.0).ok().map(|index| &buckets[index].1)
    }

    fn real_bytes(&self) -> Bytes {
        match &self.payload {
            Payload::Records(chunk) => Bytes(chunk.bytes),
            Payload::Buckets(buckets) => buckets.iter().map(|bucket| Bytes(bucket.1.bytes)).sum(),
            Payload::Outside => Bytes::ZERO,
        }
    }
}

pub(super) fn weighted(records: u64, weight: f64) -> u64 {
    (records as f64 * weight).round() as u64
}

pub(super) fn is_file(data: BlockId) -> bool {
    matches!(data, BlockId::Input { .. } | BlockId::Saved { .. } | BlockId::Output { .. })
}

impl Holdings {
    pub fn get(&self, data: BlockId) -> Option<&Holding> {
        self.by_data.get(data)
    }

    pub fn content(&self, data: BlockId) -> Option<&Content> {
        self.get(data)?.content.as_ref()
    }

    pub fn replicas(&self, data: BlockId) -> &[Replica] {
        self.get(data).map_or(&[], |holding| &holding.replicas)
    }

    pub fn holds(&self, node: NodeId, data: BlockId) -> bool {
        self.replicas(data).iter().any(|replica| replica.node == node)
    }

    /// The nodes that the driver believes hold it.
    pub fn believed(&self, data: BlockId) -> impl Iterator<Item = NodeId> + '_ {
        let holding = self.get(data).into_iter();
        holding.flat_map(|holding| {
            holding.replicas.iter().map(|replica| replica.node).chain(holding.ghosts.iter().copied())
        })
    }

    pub fn is_believed(&self, data: BlockId) -> bool {
        self.believed(data).next().is_some()
    }

    pub fn on_node(&mut self, node: NodeId) -> Vec<(BlockId, Medium)> {
        let mut held = self.by_node.remove(&node).unwrap_or_default();
        held.retain(|&(data, medium)| self.replicas(data).contains(&Replica { node, medium }));
        held.sort_unstable();
        held.dedup();
        self.by_node.insert(node, held.clone());
        held
    }

    pub fn set_fate(&mut self, data: BlockId, fate: Option<(Repeat, EventId)>) {
        self.by_data.get_or_default(data).fate = fate;
    }

    pub fn add_ghost(&mut self, node: NodeId, data: BlockId) {
        self.by_data.get_or_default(data).ghosts.push(node);
        self.ghosts.entry(node).or_default().push(data);
    }

    /// The driver learns what the node lost. Returns those pieces.
    pub fn clear_ghosts(&mut self, node: NodeId) -> Vec<BlockId> {
        let ghosts = self.ghosts.remove(&node).unwrap_or_default();
        for data in &ghosts {
            self.by_data.get_or_default(*data).ghosts.retain(|ghost| *ghost != node);
        }
        ghosts
    }
}

impl Engine {
    /// Puts a copy in a place that has room for it, unless one is there.
    pub(super) fn store(&mut self, data: BlockId, replica: Replica, content: &Content, cause: EventId) {
        let holding = self.holdings.by_data.get_or_default(data);
        if holding.replicas.contains(&replica) {
            return;
        }
        holding.replicas.push(replica);
        holding.fate = None;
        if holding.content.is_none() {
            holding.content = Some(content.clone());
            self.holdings.real_bytes += content.real_bytes();
        }
        let Replica { node, medium } = replica;
        let bytes = self.footprint(data, medium, content);
        self.holdings.by_node.entry(node).or_default().push((data, medium));
        match medium {
            Medium::Memory | Medium::OffHeap => self.executor_mut(node).memory.insert(data, medium, bytes),
            Medium::RamDisk => self.executor_mut(node).ram_disk += bytes,
            Medium::Disk => {}
        }
        self.record(cause, EventKind::Stored { node, data, medium, bytes, records: content.records });
        let limit = self.config.limits.real_bytes;
        if self.holdings.real_bytes > limit {
            self.end_run(Limit::RealMemory(limit));
        }
    }

    /// Takes a copy away. Returns the event and what the copy held.
    pub(super) fn drop_copy(
        &mut self,
        data: BlockId,
        replica: Replica,
        reason: DropReason,
        cause: EventId,
    ) -> Option<(EventId, Content)> {
        let holding = self.holdings.by_data.get_mut(data)?;
        holding.replicas.remove(holding.replicas.iter().position(|held| *held == replica)?);
        let content = holding.content.clone()?;
        if holding.replicas.is_empty() {
            holding.content = None;
            self.holdings.real_bytes -= content.real_bytes();
        }
        let Replica { node, medium } = replica;
        match medium {
            Medium::Memory | Medium::OffHeap => self.executor_mut(node).memory.remove(data, medium),
            Medium::RamDisk => self.executor_mut(node).ram_disk -= content.bytes,
            Medium::Disk => {}
        }
        let dropped = self.record(cause, EventKind::Dropped { node, data, medium, reason });
        let repeat = match reason {
            DropReason::Lost => Some(Repeat::Lost),
            DropReason::RolledBack => Some(Repeat::RolledBack),
            DropReason::Evicted | DropReason::EvictedForExecution => Some(Repeat::Evicted),
            DropReason::Unpersisted | DropReason::Discarded => None,
        };
        self.holdings.set_fate(data, repeat.map(|repeat| (repeat, dropped)));
        if let BlockId::MapOutput { shuffle, .. } = data {
            self.shuffles[shuffle.index()].invalidate();
        }
        // Ordinary eviction spares the blocks that tasks are reading.
        if repeat != Some(Repeat::Evicted) {
            self.clock.shaken.get_or_insert(cause);
        }
        Some((dropped, content))
    }

    pub(super) fn drop_everywhere(&mut self, data: BlockId, reason: DropReason, cause: EventId) {
        for replica in self.holdings.replicas(data).to_vec() {
            self.drop_copy(data, replica, reason, cause);
        }
        if let Some(holding) = self.holdings.by_data.get_mut(data) {
            holding.ghosts.clear();
            if reason == DropReason::Unpersisted {
                holding.fate = None;
            }
        }
    }

    /// The copies that can be read.
    pub(super) fn reachable(&self, data: BlockId) -> impl Iterator<Item = Replica> + '_ {
        self.holdings.replicas(data).iter().copied().filter(|replica| !self.is_unreachable(replica.node))
    }

    /// The nearest copy, and of equals one in memory. Readers of equally distant copies spread over them.
    pub(super) fn nearest(&self, data: BlockId, reader: NodeId) -> Option<Replica> {
        let onward = |node: NodeId| node.0.wrapping_sub(reader.0);
        self.reachable(data).min_by_key(|at| (self.cluster.distance(at.node, reader), at.medium, onward(at.node)))
    }

    /// The room that a copy takes: objects are larger than their bytes.
    pub(super) fn footprint(&self, data: BlockId, medium: Medium, content: &Content) -> Bytes {
        match self.is_objects(data, medium) {
            true => content.bytes * self.config.settings.costs.object_size,
            false => content.bytes,
        }
    }

    pub(super) fn is_objects(&self, data: BlockId, medium: Medium) -> bool {
        let BlockId::Rdd { rdd, .. } = data else { return false };
        medium == Medium::Memory && self.level(rdd).is_some_and(|level| !level.serialized)
    }
}
