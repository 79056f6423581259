//! A task's `Read` phase: splits, cached blocks, saved partitions, broadcasts and slices from the driver.

use super::{
    Engine, Eviction,
    blocks::Arrival,
    holdings::{Content, Replica, is_file},
    outline::Supply,
    task::Task,
};
use crate::{
    trace::{BlockId, Flow, Medium, Phase, Place},
    units::{Bytes, NodeId, TaskId},
};

pub(super) fn place_of(replica: Replica) -> Place {
    if replica.medium == Medium::Disk { Place::Disk(replica.node) } else { Place::Memory(replica.node) }
}

impl Task {
    /// The copies that its plan reads, and their sizes.
    pub fn sources(&self) -> impl Iterator<Item = (BlockId, Replica, Bytes)> + '_ {
        self.work().steps().filter_map(|(step, supply, measure)| match supply {
            Supply::Split(at) => {
                Some((BlockId::Input { rdd: step.rdd, partition: step.partition }, *at, measure.bytes_in))
            }
            Supply::Held(data, at, content) => Some((*data, *at, content.bytes)),
            Supply::Computed(_) | Supply::Forwarded(_) => None,
        })
    }
}

impl Engine {
    pub(super) fn read(&mut self, id: TaskId) {
        let task = self.task(id);
        let (node, cause, work) = (task.node, task.cause(), task.work());
        let to = Place::Memory(node);
        let mut flows: Vec<_> =
            task.sources().map(|(data, at, bytes)| Flow { from: self.read_from(data, at), to, data, bytes }).collect();
        let steps = work.outline.supplies.iter().zip(&work.measure.steps);
        let slices = steps.filter(|(supply, _)| supply.fetches().is_empty() && matches!(supply, Supply::Computed(_)));
        let bytes = slices.map(|(_, measure)| measure.bytes_in).sum();
        if bytes > Bytes::ZERO {
            flows.push(Flow { from: Place::Driver, to, data: BlockId::Message, bytes });
        }

        let in_memory = task.sources().filter(|source| matches!(source.1.medium, Medium::Memory | Medium::OffHeap));
        let reading: Vec<_> = in_memory.map(|(data, at, _)| (data, at)).collect();
        let broadcasts = work.output.broadcasts.clone();
        let renew = self.config.settings.spark.eviction != Eviction::Fifo;
        reading.iter().for_each(|(data, at)| self.executor_mut(at.node).memory.hold(*data, at.medium, renew));
        self.task_mut(id).reading = reading;
        self.task_mut(id).peers.clear();

        let mut legs = self.cluster.legs(&flows);
        for broadcast in broadcasts {
            let (data, size) = (BlockId::Broadcast(broadcast), self.broadcasts.get(broadcast.index()).copied());
            let Some(bytes) = size.filter(|_| !self.holdings.holds(node, data)) else { continue };
            // Executors pass the pieces on, so the driver sends each only once.
            let peer = self.reachable(data).last().map(|at| at.node);
            self.task_mut(id).peers.extend(peer);
            self.cluster.route(&Flow { from: peer.map_or(Place::Driver, Place::Memory), to, data, bytes }, &mut legs);
            flows.push(Flow { from: Place::Driver, to, data, bytes });
            let (content, [memory, disk]) = (Content::outside(bytes, 1), [Medium::Memory, Medium::Disk]);
            if self.is_hadoop()
                || self.admit(data, Replica { node, medium: memory }, &content, Arrival::Sized, cause).is_err()
            {
                self.store(data, Replica { node, medium: disk }, &content, cause);
            }
        }
        if flows.is_empty() { self.fetch(id) } else { self.begin_routed_phase(id, Phase::Read, flows, legs) }
    }

    fn read_from(&self, data: BlockId, at: Replica) -> Place {
        let paged = is_file(data) && self.executor(at.node).page_cache.last_use(data, Medium::Memory).is_some();
        if paged { Place::Memory(at.node) } else { place_of(at) }
    }

    pub(super) fn read_done(&mut self, id: TaskId) {
        let settings = &self.config.settings;
        if settings.cluster.page_cache > 0.0 && (settings.hadoop.page_cache || !self.is_hadoop()) {
            let files = self.task(id).sources().filter(|source| is_file(source.0) && source.1.medium == Medium::Disk);
            for (data, at, bytes) in files.collect::<Vec<_>>() {
                self.page_in(at.node, data, bytes);
            }
        }
        self.fetch(id);
    }

    /// The operating system keeps a file that it has read, in memory that nothing else is using.
    fn page_in(&mut self, node: NodeId, data: BlockId, bytes: Bytes) {
        let (memory, share) = (self.cluster[node].memory, self.config.settings.cluster.page_cache);
        let executor = self.executor_mut(node);
        let room = (memory - executor.memory.used(Medium::Memory) - executor.ram_disk) * share;
        let pages = &mut executor.page_cache;
        pages.remove(data, Medium::Memory);
        pages.insert(data, Medium::Memory, bytes);
        for old in pages.victims(Medium::Memory, pages.used(Medium::Memory) - room, false, |_| Some(())).0 {
            pages.remove(old, Medium::Memory);
        }
    }

    pub(super) fn release_blocks(&mut self, id: TaskId) {
        self.unlock(id);
        for (data, at) in std::mem::take(&mut self.task_mut(id).reading) {
            self.executor_mut(at.node).memory.release(data, at.medium);
        }
    }
}
