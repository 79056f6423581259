//! What nodes and RDDs hold at each moment.

use crate::{
    index::{Incident, IncidentKind, Partitions, Replica, Stamp, StorageKind, StorageUse, TraceIndex, history::step},
    trace::{BlockId, DropReason, Medium},
    units::{Bytes, EventId, NodeId},
};

impl TraceIndex {
    /// Of the copy that was added last.
    pub(super) fn store(&mut self, event: EventId) -> Option<()> {
        let index = self.base.copies.len() - 1;
        let Replica { node, data, medium, .. } = self.base.copies[index];
        self.base.nodes.get_mut(&node)?.resident.extend((medium != Medium::Disk).then_some(index));
        self.by_data.entry(data).or_default().push(index);
        self.count_copy(event, index, true);
        let (pieces, piece) = self.pieces_of(data)?;
        pieces.change(piece, event, |piece| piece.store(medium));
        Some(())
    }

    pub(super) fn drop_copy(&mut self, now: Stamp, index: usize, reason: DropReason) -> Option<()> {
        let Replica { node, data, medium, .. } = self.base.copies[index];
        self.count_copy(now.event, index, false);
        if matches!(reason, DropReason::Evicted | DropReason::EvictedForExecution) {
            self.incident(now, node, IncidentKind::Evicted, data);
        }
        let (pieces, piece) = self.pieces_of(data)?;
        pieces.change(piece, now.event, |piece| piece.drop_copy(medium, reason));
        Some(())
    }

    pub(super) fn read_block(&mut self, now: Stamp, node: NodeId, data: BlockId, medium: Medium) -> Option<()> {
        self.incident(now, node, if medium == Medium::Disk { IncidentKind::DiskRead } else { IncidentKind::Hit }, data);
        let index = *self.live.get(&(node, data, medium))?;
        self.base.copies[index].reads.push(now.event);
        Some(())
    }

    pub(super) fn incident(&mut self, stamp: Stamp, node: NodeId, kind: IncidentKind, data: BlockId) -> Option<()> {
        self.base.nodes.get_mut(&node)?.incidents.push(Incident { stamp, kind, data });
        self.change_storage(stamp.event, node, |storage| step(&mut storage.incidents[kind as usize], true));
        Some(())
    }

    fn count_copy(&mut self, event: EventId, index: usize, up: bool) {
        let Replica { node, data, medium, bytes, .. } = self.base.copies[index];
        let moved = |total: Bytes| if up { total + bytes } else { total - bytes };
        let kind = StorageKind::of(data, medium) as usize;
        self.change_storage(event, node, |storage| {
            step(&mut storage.copies[kind], up);
            storage.bytes[kind] = moved(storage.bytes[kind]);
        });
        let live = || self.copies_of(data).rev().filter(|copy| copy.life.end.is_none());
        let only_copy = matches!(data, BlockId::Rdd { .. }) && live().take(2).count() == usize::from(up);
        if let BlockId::Rdd { rdd, .. } = data
            && let Some(rdd) = self.base.rdds.get_mut(&rdd)
        {
            let place = usize::from(medium == Medium::Disk);
            rdd.stored.update(event, |stored| stored[place] = moved(stored[place]));
            if only_copy {
                rdd.cached.update(event, |cached| step(cached, up));
            }
        }
    }

    fn change_storage(&mut self, event: EventId, node: NodeId, change: impl Fn(&mut StorageUse)) {
        if let Some(node) = self.base.nodes.get_mut(&node) {
            node.storage.update(event, &change);
            self.storage.update(event, &change);
        }
    }

    fn pieces_of(&mut self, data: BlockId) -> Option<(&mut Partitions, u32)> {
        match data {
            BlockId::Rdd { rdd, partition } | BlockId::Input { rdd, partition } | BlockId::Saved { rdd, partition } => {
                Some((&mut self.base.rdds.get_mut(&rdd)?.partitions, partition))
            }
            BlockId::MapOutput { shuffle, map } => Some((&mut self.base.shuffles.get_mut(&shuffle)?.outputs, map)),
            _ => None,
        }
    }
}
