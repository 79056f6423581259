//! Who gets memory, and who is evicted for it.
//!
//! A block never evicts one of its own RDD, or a loop would drop each just before using it.

use super::{
    Engine, Eviction,
    holdings::{Content, Replica},
};
use crate::{
    trace::{BlockId, DropReason, EventKind, Medium, Refusal, StorageLevel},
    units::{Bytes, EventId, NodeId, RddId},
};

/// How a block comes to ask for room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    /// Record by record. Its size is unknown until the end, so it evicts as it grows, even in vain.
    Unrolled,
    /// Whole. It evicts only if that makes enough room.
    Sized,
}

pub(super) fn memory_of(level: StorageLevel) -> Option<Medium> {
    if level.off_heap { Some(Medium::OffHeap) } else { level.memory.then_some(Medium::Memory) }
}

impl Engine {
    pub(super) fn admit(
        &mut self,
        data: BlockId,
        replica: Replica,
        content: &Content,
        arrival: Arrival,
        cause: EventId,
    ) -> Result<(), Refusal> {
        if self.holdings.replicas(data).contains(&replica) {
            return Ok(());
        }
        let own = if let BlockId::Rdd { rdd, .. } = data { Some(rdd) } else { None };
        let (memory, medium) = (&self.executor(replica.node).memory, replica.medium);
        let bytes = self.footprint(data, medium, content);
        let priority = self.eviction_rank(own).0;
        let rank =
            |rdd| Some(self.eviction_rank(rdd)).filter(|rank| (own.is_none() || rdd != own) && rank.0 <= priority);
        let (victims, enough) = memory.victims(medium, memory.shortfall(medium, bytes), true, rank);
        let verdict = if enough {
            Ok(())
        } else if bytes > memory.size(medium) {
            Err(Refusal::TooLarge)
        } else if own.is_some_and(|rdd| memory.used_by(rdd, medium)) {
            Err(Refusal::SameRdd)
        } else {
            Err(Refusal::Busy)
        };
        if enough || arrival == Arrival::Unrolled {
            self.evict(victims, replica, DropReason::Evicted, cause);
        }
        verdict.map(|()| self.store(data, replica, content, cause))
    }

    /// Takes memory for a task's sorting or aggregating. Returns how much it got.
    pub(super) fn borrow_memory(&mut self, node: NodeId, wanted: Bytes, cause: EventId) -> Bytes {
        let executor = self.executor(node);
        let memory = &executor.memory;
        let used = memory.used(Medium::Memory);
        let open = memory.pool - used.min(memory.pool * self.config.settings.spark.storage_fraction);
        let fair = Bytes(open.0 / u64::from(executor.busy(super::executor::SlotKind::Map).max(1)));
        let asked = wanted.min(fair).min(open - memory.execution);
        let needed = used + memory.execution + asked - memory.pool;
        let (victims, _) = memory.victims(Medium::Memory, needed, true, |rdd| Some(self.eviction_rank(rdd)));
        self.evict(victims, Replica { node, medium: Medium::Memory }, DropReason::EvictedForExecution, cause);
        let memory = &self.executor(node).memory;
        let granted = asked.min(memory.pool - memory.used(Medium::Memory) - memory.execution);
        self.set_execution_memory(node, memory.execution + granted, cause);
        granted
    }

    pub(super) fn set_execution_memory(&mut self, node: NodeId, bytes: Bytes, cause: EventId) {
        if std::mem::replace(&mut self.executor_mut(node).memory.execution, bytes) != bytes {
            self.record(cause, EventKind::ExecutionMemory { node, bytes });
        }
    }

    /// Brings a node's pool to the size that it should now have. What no longer fits goes, even if it is in use.
    pub(super) fn resize_memory(&mut self, node: NodeId, cause: EventId) {
        let (executor, (pool, cache)) = (self.executor(node), self.pool_of(node));
        let keep = executor.afflictions.squeezes.iter().map(|squeeze| squeeze.1).fold(1.0, f64::min);
        let (pool, cache) = (pool * keep, cache * keep);
        if (pool, cache) == (executor.memory.pool, executor.memory.cache) {
            return;
        }
        if self.executor(node).memory.execution > pool {
            self.tasks.values_mut().filter(|task| task.node == node).for_each(|task| task.borrowed = Bytes::ZERO);
            self.set_execution_memory(node, Bytes::ZERO, cause);
        }
        let memory = &mut self.executor_mut(node).memory;
        (memory.pool, memory.cache) = (pool, cache);
        let memory = &self.executor(node).memory;
        let excess = memory.shortfall(Medium::Memory, Bytes::ZERO);
        let (victims, _) = memory.victims(Medium::Memory, excess, false, |rdd| Some(self.eviction_rank(rdd)));
        self.evict(victims, Replica { node, medium: Medium::Memory }, DropReason::Evicted, cause);
        self.record(cause, EventKind::MemoryResized { node, pool, cache });
        self.clock.shaken.get_or_insert(cause);
    }

    /// The lowest goes first: by priority, and then by the stages of this job that still need it, if that counts.
    fn eviction_rank(&self, rdd: Option<RddId>) -> (i32, u32) {
        let by_uses = self.config.settings.spark.eviction == Eviction::FewestUses;
        let uses = rdd.filter(|_| by_uses).and_then(|rdd| self.job.uses.get(&rdd).copied());
        (rdd.map_or(0, |rdd| self.rdd(rdd).priority), uses.unwrap_or(0))
    }

    fn evict(&mut self, victims: Vec<BlockId>, from: Replica, reason: DropReason, cause: EventId) {
        for data in victims {
            let Some((dropped, content)) = self.drop_copy(data, from, reason, cause) else { continue };
            let has_disk = match data {
                BlockId::Rdd { rdd, .. } => self.level(rdd).is_some_and(|level| level.disk),
                _ => true,
            };
            if has_disk && !self.holdings.holds(from.node, data) {
                self.move_to_disk(data, from.node, &content, dropped);
            }
        }
    }
}
