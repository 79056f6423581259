//! Indexes copies of data as they come and go, the room that they take, and the bytes that move.

use serde::{Deserialize, Serialize};

use super::RunIndex;
use crate::{
    index::{Replica, Stamp},
    trace::{BlockId, DropReason, Flow, Medium, Place},
    units::{Bytes, EventId, NodeId},
};

/// The most that was ever in memory at once, off the heap too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peaks {
    /// Blocks, in-memory files and what running tasks hold, over the whole cluster.
    pub memory: Bytes,
    /// Persisted partitions alone.
    pub cached: Bytes,
    /// The same on any one node.
    pub cached_on_a_node: Bytes,
    memory_now: Bytes,
    cached_now: Bytes,
}

impl RunIndex {
    pub(super) fn store(&mut self, copy: Replica) -> Option<()> {
        self.nodes.get(&copy.node)?;
        let (position, key) = (self.copies.len(), (copy.node, copy.data, copy.medium));
        self.copies.push(copy);
        if let Some(replaced) = self.live.insert(key, position) {
            self.count_room(replaced, false);
        }
        self.count_room(position, true);
        Some(())
    }

    pub(super) fn drop_copy(
        &mut self,
        now: Stamp,
        key: (NodeId, BlockId, Medium),
        reason: DropReason,
        cause: Option<EventId>,
    ) -> Option<()> {
        let position = self.live.remove(&key)?;
        let copy = &mut self.copies[position];
        (copy.life.end, copy.dropped) = (Some(now), Some(reason));
        let evicted = copy.is_cached() && matches!(reason, DropReason::Evicted | DropReason::EvictedForExecution);
        self.totals.evictions += u32::from(evicted);
        self.count_room(position, false);
        if let Some(damage) = self.culprit(cause) {
            damage.evicted += u32::from(evicted);
            damage.lost.extend((reason == DropReason::Lost).then_some(position));
        }
        Some(())
    }

    pub(super) fn set_execution(&mut self, node: NodeId, bytes: Bytes) -> Option<()> {
        let (peaks, before) = (&mut self.peaks, std::mem::replace(&mut self.nodes.get_mut(&node)?.execution, bytes));
        peaks.memory_now = peaks.memory_now - before + bytes;
        peaks.memory = peaks.memory.max(peaks.memory_now);
        Some(())
    }

    fn count_room(&mut self, position: usize, up: bool) {
        let (copy, peaks) = (&self.copies[position], &mut self.peaks);
        let count = |now: &mut Bytes, peak: &mut Bytes| {
            *now = if up { *now + copy.bytes } else { *now - copy.bytes };
            *peak = (*peak).max(*now);
        };
        if copy.medium != Medium::Disk {
            count(&mut peaks.memory_now, &mut peaks.memory);
        }
        if copy.is_cached() {
            count(&mut peaks.cached_now, &mut peaks.cached);
            count(&mut self.nodes[&copy.node].cached, &mut peaks.cached_on_a_node);
        }
    }
}

/// Bytes moved. One byte can count under several heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// Fetched by reducers.
    pub shuffled: Bytes,
    pub network: Bytes,
    pub disk_read: Bytes,
    pub disk_written: Bytes,
    /// Sent to another node to make a second or third copy.
    pub replicated: Bytes,
    pub spilled: Bytes,
    /// Sent to the driver as the results of tasks.
    pub collected: Bytes,
}

impl Traffic {
    /// When `writing`, whatever goes to another node is a replica.
    pub(super) fn add(&mut self, flows: &[Flow], writing: bool) {
        for flow in flows {
            let to_disk = matches!(flow.to, Place::Disk(_));
            let heads = [
                (&mut self.shuffled, matches!(flow.data, BlockId::Buckets(_)) && !to_disk),
                (&mut self.network, flow.crosses_network()),
                (&mut self.disk_read, matches!(flow.from, Place::Disk(_) | Place::Many)),
                (&mut self.disk_written, to_disk),
                (&mut self.replicated, writing && flow.crosses_network() && flow.data != BlockId::Message),
                (&mut self.spilled, flow.data == BlockId::Spill && to_disk),
                (&mut self.collected, flow.data == BlockId::Message && flow.to == Place::Driver),
            ];
            heads.into_iter().filter(|(_, counts)| *counts).for_each(|(head, _)| *head += flow.bytes);
        }
    }
}
