//! The software on one node: its task slots, its memory, and what the driver thinks of it.

use foldhash::HashMap;

use super::{Engine, faults::Afflictions, holdings::Shelved, memory::MemoryStore};
use crate::{
    trace::{BlockId, Health, NodeInfo},
    units::{Bytes, EventId, NodeId, SimTime, TaskId},
};

/// Hadoop's slots are typed. Spark's cores are all of the first kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SlotKind {
    Map,
    Reduce,
}

#[derive(Debug)]
pub(super) struct Executor {
    /// The driver believes that it is alive.
    pub registered: bool,
    /// The fault that the driver has yet to notice, and when it will.
    pub unnoticed: Option<(EventId, SimTime)>,
    pub memory: MemoryStore,
    /// The blocks that a task is computing.
    pub locked: HashMap<BlockId, TaskId>,
    pub ram_disk: Bytes,
    /// The files that the operating system still has in spare memory.
    pub page_cache: MemoryStore,
    /// Goes up when the executor loses what it holds, so that a write begun before can tell.
    pub life: u32,
    /// The same for the machine's share of the file system.
    pub disk_life: u32,
    /// Files that a crashed machine will still have when it returns.
    pub shelved: Vec<Shelved>,
    pub afflictions: Afflictions,
    pub heartbeat_due: bool,
    /// Hadoop's finished tasks and the numbers of their phases, until the next heartbeat.
    pub reporting: Vec<(TaskId, u32)>,
    /// Descending, for each kind.
    free: [Vec<u32>; 2],
    slots: [u32; 2],
}

impl Executor {
    pub fn slots(&self, kind: SlotKind) -> u32 {
        self.slots[kind as usize]
    }

    pub fn busy(&self, kind: SlotKind) -> u32 {
        self.slots(kind) - self.free[kind as usize].len() as u32
    }

    pub fn has_room(&self, kind: SlotKind) -> bool {
        self.registered && !self.free[kind as usize].is_empty()
    }

    pub fn take_slot(&mut self, kind: SlotKind) -> u32 {
        self.free[kind as usize].pop().expect("tasks are offered only to executors with room")
    }

    pub fn free_slot(&mut self, slot: u32) {
        let free = &mut self.free[usize::from(slot >= self.slots[0])];
        free.insert(free.partition_point(|&other| other > slot), slot);
    }
}

impl Engine {
    /// Starts an executor on the newest machine that has none.
    pub(super) fn add_executor(&mut self) -> NodeInfo {
        let machine = &self.cluster[NodeId::from_index(self.executors.len())];
        let settings = &self.config.settings;
        let or_cores = |slots: u32| if slots == 0 { machine.cores } else { slots };
        let slots = match self.is_hadoop() {
            true => [or_cores(settings.hadoop.map_slots), or_cores(settings.hadoop.reduce_slots)],
            false => [machine.cores, 0],
        };
        let (pool, cache) = self.pool_of(machine.id);
        let off_heap = settings.cluster.off_heap;
        self.executors.push(Executor {
            registered: true,
            unnoticed: None,
            memory: MemoryStore::new(pool, cache, off_heap),
            locked: HashMap::default(),
            ram_disk: Bytes::ZERO,
            page_cache: MemoryStore::default(),
            life: 0,
            disk_life: 0,
            shelved: Vec::new(),
            afflictions: Afflictions::default(),
            heartbeat_due: false,
            reporting: Vec::new(),
            free: [(0..slots[0]).rev().collect(), (slots[0]..slots[0] + slots[1]).rev().collect()],
            slots,
        });
        self.counts.registered += 1;
        NodeInfo {
            node: machine.id,
            host: machine.host,
            rack: machine.rack,
            cores: machine.cores,
            slots: slots[0] + slots[1],
            pool,
            cache,
            off_heap,
            disk: machine.disk,
            network: machine.network,
            speed: machine.speed,
        }
    }

    /// A node's whole pool, and the most of it that blocks may take.
    pub(super) fn pool_of(&self, node: NodeId) -> (Bytes, Bytes) {
        let (settings, heap) = (&self.config.settings, self.cluster[node].memory);
        let pool = (heap - settings.spark.reserved_memory.min(Bytes(heap.0 / 3))) * settings.spark.memory_fraction;
        (pool, settings.cluster.cache.map_or(pool, |cache| cache.min(pool)))
    }

    pub(super) fn executor(&self, node: NodeId) -> &Executor {
        &self.executors[node.index()]
    }

    pub(super) fn executor_mut(&mut self, node: NodeId) -> &mut Executor {
        &mut self.executors[node.index()]
    }

    /// How many times as long work takes on this node now as on a core of speed 1.
    pub(super) fn time_factor(&self, node: NodeId) -> f64 {
        self.executor(node).afflictions.slowness() / self.cluster[node].speed
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.executors.len()).map(NodeId::from_index)
    }

    pub fn is_up(&self, node: NodeId) -> bool {
        self.cluster[node].health == Health::Up
    }

    pub(super) fn is_unreachable(&self, node: NodeId) -> bool {
        self.cluster[node].health == Health::Unreachable
    }
}
