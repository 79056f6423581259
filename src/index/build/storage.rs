//! Indexes copies of data as they come and go.

use crate::{
    index::{
        Incident, IncidentKind, Life, Partitions, Replica, Stamp, StorageKind, StorageUse, TraceIndex, history::step,
    },
    trace::{BlockId, DropReason, Medium},
    units::{Bytes, EventId, NodeId},
};

impl TraceIndex {
    pub(super) fn store(
        &mut self,
        now: Stamp,
        node: NodeId,
        data: BlockId,
        medium: Medium,
        bytes: Bytes,
        records: u64,
    ) -> Option<()> {
        let index = self.copies.len();
        let holder = self.nodes.get_mut(&node)?;
        if medium != Medium::Disk {
            holder.resident.push(index);
        }
        let life = Life::from(now);
        self.copies.push(Replica { node, data, medium, bytes, records, life, dropped: None, reads: Vec::new() });
        self.by_data.entry(data).or_default().push(index);
        self.count_copy(now.event, index, true);
        let (pieces, piece) = self.pieces_of(data)?;
        pieces.change(piece, now.event, |piece| piece.store(medium));
        Some(())
    }

    pub(super) fn drop_copy(
        &mut self,
        now: Stamp,
        node: NodeId,
        data: BlockId,
        medium: Medium,
        reason: DropReason,
    ) -> Option<()> {
        let index = self.live_copy(node, data, medium)?;
        let copy = &mut self.copies[index];
        (copy.life.end, copy.dropped) = (Some(now), Some(reason));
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
        let index = self.live_copy(node, data, medium)?;
        self.copies[index].reads.push(now.event);
        Some(())
    }

    pub(super) fn incident(&mut self, stamp: Stamp, node: NodeId, kind: IncidentKind, data: BlockId) -> Option<()> {
        self.nodes.get_mut(&node)?.incidents.push(Incident { stamp, kind, data });
        self.change_storage(stamp.event, node, |storage| step(&mut storage.incidents[kind as usize], true));
        Some(())
    }

    fn live_copy(&self, node: NodeId, data: BlockId, medium: Medium) -> Option<usize> {
        self.by_data.get(&data)?.iter().copied().rfind(|&index| {
            let copy = &self.copies[index];
            copy.node == node && copy.medium == medium && copy.life.end.is_none()
        })
    }

    fn count_copy(&mut self, event: EventId, index: usize, up: bool) {
        let Replica { node, data, medium, bytes, .. } = self.copies[index];
        let moved = |total: Bytes| if up { total + bytes } else { total - bytes };
        let kind = StorageKind::of(data, medium) as usize;
        self.change_storage(event, node, |storage| {
            step(&mut storage.copies[kind], up);
            storage.bytes[kind] = moved(storage.bytes[kind]);
        });
        let live = || self.copies_of(data).rev().filter(|copy| copy.life.end.is_none());
        let only_copy = matches!(data, BlockId::Rdd { .. }) && live().take(2).count() == usize::from(up);
        if let BlockId::Rdd { rdd, .. } = data
            && let Some(rdd) = self.rdds.get_mut(&rdd)
        {
            let place = usize::from(medium == Medium::Disk);
            rdd.stored.update(event, |stored| stored[place] = moved(stored[place]));
            if only_copy {
                rdd.cached.update(event, |cached| step(cached, up));
            }
        }
    }

    fn change_storage(&mut self, event: EventId, node: NodeId, change: impl Fn(&mut StorageUse)) {
        if let Some(node) = self.nodes.get_mut(&node) {
            node.storage.update(event, &change);
            self.storage.update(event, &change);
        }
    }

    fn pieces_of(&mut self, data: BlockId) -> Option<(&mut Partitions, u32)> {
        match data {
            BlockId::Rdd { rdd, partition } | BlockId::Input { rdd, partition } | BlockId::Saved { rdd, partition } => {
                Some((&mut self.rdds.get_mut(&rdd)?.partitions, partition))
            }
            BlockId::MapOutput { shuffle, map } => Some((&mut self.shuffles.get_mut(&shuffle)?.outputs, map)),
            _ => None,
        }
    }
}
