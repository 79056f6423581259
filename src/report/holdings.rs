//! The room that data takes as a trace goes by.

use foldhash::{HashMap, HashSet};

use crate::{
    trace::{BlockId, Medium},
    units::{Bytes, NodeId},
};

#[derive(Default)]
pub(super) struct Holdings {
    copies: HashMap<(NodeId, BlockId, Medium), Bytes>,
    execution: HashMap<NodeId, Bytes>,
    memory: Bytes,
    cached: Bytes,
    ever_stored: HashSet<BlockId>,
    /// Each dataset under the name of its partition 0.
    datasets: HashMap<BlockId, Bytes>,
    pub peak_memory: Bytes,
    pub peak_cached: Bytes,
}

impl Holdings {
    pub fn store(&mut self, node: NodeId, data: BlockId, medium: Medium, bytes: Bytes) {
        self.remove(node, data, medium);
        self.copies.insert((node, data, medium), bytes);
        self.adjust(data, medium, |total| total + bytes);
        if self.ever_stored.insert(data) {
            *self.datasets.entry(dataset(data)).or_default() += bytes;
        }
    }

    /// Returns the room that the copy took.
    pub fn remove(&mut self, node: NodeId, data: BlockId, medium: Medium) -> Bytes {
        let bytes = self.copies.remove(&(node, data, medium)).unwrap_or_default();
        self.adjust(data, medium, |total| total - bytes);
        bytes
    }

    pub fn set_execution(&mut self, node: NodeId, bytes: Bytes) {
        let before = self.execution.insert(node, bytes).unwrap_or_default();
        self.memory = self.memory - before + bytes;
        self.peak_memory = self.peak_memory.max(self.memory);
    }

    pub fn largest_dataset(&self) -> Bytes {
        self.datasets.values().copied().max().unwrap_or_default()
    }

    fn adjust(&mut self, data: BlockId, medium: Medium, change: impl Fn(Bytes) -> Bytes) {
        if medium == Medium::Disk {
            return;
        }
        self.memory = change(self.memory);
        self.peak_memory = self.peak_memory.max(self.memory);
        if matches!(data, BlockId::Rdd { .. }) {
            self.cached = change(self.cached);
            self.peak_cached = self.peak_cached.max(self.cached);
        }
    }
}

fn dataset(mut data: BlockId) -> BlockId {
    if let BlockId::Rdd { partition, .. }
    | BlockId::Input { partition, .. }
    | BlockId::Saved { partition, .. }
    | BlockId::Output { partition, .. }
    | BlockId::MapOutput { map: partition, .. } = &mut data
    {
        *partition = 0;
    }
    data
}
