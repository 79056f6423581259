//! One executor's memory: a pool that blocks and running tasks share, and room off the heap.
//!
//! Eviction is LRU, in [`MemoryStore::victims`]. The paper's section 5.3 evicts from the least recently used RDD. This
//! evicts the least recently used block, as today's Spark does.
//!
//! Invariant: blocks take at most `cache`, and with the tasks' share at most `pool`.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::{
    trace::{BlockId, Medium},
    units::{Bytes, RddId},
};

#[derive(Debug, Default)]
pub(super) struct MemoryStore {
    pub pool: Bytes,
    pub cache: Bytes,
    pub execution: Bytes,
    off_heap_size: Bytes,
    regions: [Region; 2],
    ticks: u64,
}

#[derive(Debug, Default)]
struct Region {
    used: Bytes,
    entries: HashMap<BlockId, Entry>,
    /// Oldest first within each RDD, so that passing over an RDD costs one step.
    queues: BTreeMap<Option<RddId>, BTreeMap<u64, BlockId>>,
}

#[derive(Debug)]
struct Entry {
    bytes: Bytes,
    tick: u64,
    readers: u32,
}

fn rdd_of(data: BlockId) -> Option<RddId> {
    if let BlockId::Rdd { rdd, .. } = data { Some(rdd) } else { None }
}

fn region_of(medium: Medium) -> usize {
    usize::from(medium == Medium::OffHeap)
}

impl MemoryStore {
    pub fn new(pool: Bytes, cache: Bytes, off_heap_size: Bytes) -> Self {
        Self { pool, cache, execution: Bytes::ZERO, off_heap_size, regions: Default::default(), ticks: 0 }
    }

    pub fn used(&self, medium: Medium) -> Bytes {
        self.regions[region_of(medium)].used
    }

    /// Later is larger. Nothing, if the data is not here.
    pub fn last_use(&self, data: BlockId, medium: Medium) -> Option<u64> {
        self.regions[region_of(medium)].entries.get(&data).map(|entry| entry.tick)
    }

    pub fn used_by(&self, rdd: RddId, medium: Medium) -> bool {
        self.regions[region_of(medium)].queues.contains_key(&Some(rdd))
    }

    /// The room for blocks when no task runs.
    pub fn size(&self, medium: Medium) -> Bytes {
        if medium == Medium::OffHeap { self.off_heap_size } else { self.cache }
    }

    /// How much must be evicted before `bytes` more fit.
    pub fn shortfall(&self, medium: Medium, bytes: Bytes) -> Bytes {
        let beside_tasks = if medium == Medium::OffHeap { self.off_heap_size } else { self.pool - self.execution };
        self.used(medium) + bytes - self.size(medium).min(beside_tasks)
    }

    pub fn insert(&mut self, data: BlockId, medium: Medium, bytes: Bytes) {
        self.ticks += 1;
        let region = &mut self.regions[region_of(medium)];
        region.used += bytes;
        region.entries.insert(data, Entry { bytes, tick: self.ticks, readers: 0 });
        region.queues.entry(rdd_of(data)).or_default().insert(self.ticks, data);
    }

    pub fn remove(&mut self, data: BlockId, medium: Medium) {
        let region = &mut self.regions[region_of(medium)];
        let Some((entry, queue)) = region.entries.remove(&data).zip(region.queues.get_mut(&rdd_of(data))) else {
            return;
        };
        region.used -= entry.bytes;
        queue.remove(&entry.tick);
        if queue.is_empty() {
            region.queues.remove(&rdd_of(data));
        }
    }

    /// Shields a block from eviction until [`Self::release`]. With `renew` it becomes the newest.
    pub fn hold(&mut self, data: BlockId, medium: Medium, renew: bool) {
        let region = &mut self.regions[region_of(medium)];
        let Some((entry, queue)) = region.entries.get_mut(&data).zip(region.queues.get_mut(&rdd_of(data))) else {
            return;
        };
        entry.readers += 1;
        if renew {
            self.ticks += 1;
            queue.remove(&std::mem::replace(&mut entry.tick, self.ticks));
            queue.insert(self.ticks, data);
        }
    }

    pub fn release(&mut self, data: BlockId, medium: Medium) {
        if let Some(entry) = self.regions[region_of(medium)].entries.get_mut(&data) {
            entry.readers = entry.readers.saturating_sub(1);
        }
    }

    /// The blocks to evict to free `needed`, and whether they are enough.
    ///
    /// The RDD of lowest rank goes first, and within a rank the oldest block. An RDD with no rank is passed over.
    pub fn victims<R: Ord + Copy>(
        &self,
        medium: Medium,
        needed: Bytes,
        spare_readers: bool,
        rank: impl Fn(Option<RddId>) -> Option<R>,
    ) -> (Vec<BlockId>, bool) {
        let (mut victims, mut freed) = (Vec::new(), Bytes::ZERO);
        if needed == Bytes::ZERO {
            return (victims, true);
        }
        let region = &self.regions[region_of(medium)];
        let idle = |(_, data): &(&u64, &BlockId)| !spare_readers || region.entries[*data].readers == 0;
        let ranked = region.queues.iter().filter_map(|(rdd, queue)| Some((rank(*rdd)?, queue.iter().filter(idle))));
        let mut heads = BTreeMap::new();
        for (rank, mut queue) in ranked {
            heads.extend(queue.next().map(|(&tick, &data)| ((rank, tick), (data, queue))));
        }
        while freed < needed
            && let Some(((rank, _), (data, mut queue))) = heads.pop_first()
        {
            freed += region.entries[&data].bytes;
            victims.push(data);
            heads.extend(queue.next().map(|(&tick, &data)| ((rank, tick), (data, queue))));
        }
        (victims, freed >= needed)
    }
}
