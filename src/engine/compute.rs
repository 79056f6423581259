//! A task's `Compute` phase: it borrows memory, works, caches what is persisted, and spills what did not fit.

use super::{
    Engine,
    blocks::{Arrival, memory_of},
    holdings::Replica,
    outline::Supply,
    writes::Write,
};
use crate::{
    cluster::Legs,
    trace::{BlockId, EventKind, Flow, Medium, Overflow, Phase, Place, Repeat, TaskFailure},
    units::{Bytes, TaskId},
};

/// What a sort or an aggregation may hold without asking.
const FREE_BUFFER: Bytes = Bytes(5 * Bytes::MIB.0);

impl Engine {
    pub(super) fn compute(&mut self, id: TaskId) {
        let task = self.task(id);
        let (node, cause, work) = (task.node, task.cause(), task.work());
        let (mut seconds, buffered) = (self.core_seconds(task, work), self.buffered_bytes(task, work));
        let mut failure = work.output.error.clone().or_else(|| self.oversized_group(id)).map(|error| (error, cause));
        if let Some(fault) = self.take_task_error(node) {
            failure = Some((TaskFailure::Injected { node }, fault));
            seconds /= 2.0;
        }
        let settings = &self.config.settings;
        let (object_size, sort_buffer) = (settings.costs.object_size, settings.hadoop.sort_buffer);
        let wanted = buffered * object_size;
        let (borrowed, spilled) = if self.is_hadoop() {
            let memory = &self.executor(node).memory;
            let buffer = buffered.min(sort_buffer).min(memory.pool - memory.execution);
            self.set_execution_memory(node, memory.execution + buffer, cause);
            (buffer, if buffered > sort_buffer { buffered } else { Bytes::ZERO })
        } else if wanted > FREE_BUFFER {
            let granted = self.borrow_memory(node, wanted, cause);
            (granted, (wanted - granted) * (1.0 / object_size))
        } else {
            (Bytes::ZERO, Bytes::ZERO)
        };
        let task = self.task_mut(id);
        (task.failure, task.borrowed, task.spilled) = (failure, borrowed, spilled);
        self.begin_routed_phase(
            id,
            Phase::Compute,
            Vec::new(),
            Legs::from_slice(&[self.cluster[node].compute(seconds)]),
        );
        self.began_computing(id);
    }

    /// Spark can spill between keys, but not within one. Hadoop streams a key's values from disk.
    fn oversized_group(&self, id: TaskId) -> Option<TaskFailure> {
        let task = self.task(id);
        let (work, heap) = (task.work(), self.cluster[task.node].memory);
        let steps = work.outline.plan.steps.iter().zip(&work.output.steps).zip(&work.measure.steps);
        steps.filter(|_| !self.is_hadoop()).find_map(|((step, output), measure)| {
            let real = Bytes(output.largest_group) * self.config.settings.costs.object_size;
            let size = Some(real * measure.group_weight).filter(|&size| size > heap)?;
            let size = Overflow { needed: size, real, limit: heap };
            Some(TaskFailure::OutOfMemory { rdd: self.lineage.describe(step.rdd), node: task.node, size })
        })
    }

    pub(super) fn computed(&mut self, id: TaskId) {
        let mut writes = self.task_mut(id).locks.cached.take().unwrap_or_else(|| self.cache_blocks(id));
        writes.extend(self.outputs_of(id));
        self.release_blocks(id);
        self.return_memory(id);
        let task = self.task_mut(id);
        task.writes = Some(writes);
        let (memory, disk, bytes) = (Place::Memory(task.node), Place::Disk(task.node), task.spilled);
        if bytes == Bytes::ZERO {
            return self.write(id);
        }
        let flows = [(memory, disk), (disk, memory)].map(|(from, to)| Flow { from, to, data: BlockId::Spill, bytes });
        self.begin_phase(id, Phase::Spill, flows.into());
    }

    pub(super) fn return_memory(&mut self, id: TaskId) {
        let task = self.task_mut(id);
        let (node, cause, borrowed) = (task.node, task.cause(), std::mem::take(&mut task.borrowed));
        self.set_execution_memory(node, self.executor(node).memory.execution - borrowed, cause);
    }

    /// Puts the task's persisted partitions in memory. Returns what is left to write: disk copies and replicas.
    pub(super) fn cache_blocks(&mut self, id: TaskId) -> Vec<Write> {
        let task = self.task(id);
        let (node, cause, work) = (task.node, task.cause(), task.work());
        let blocks = work.steps().filter_map(|(step, supply, measure)| {
            let is_new = match supply {
                // A block on the local disk tries to get back into memory. A remote read leaves no copy.
                Supply::Held(BlockId::Rdd { .. }, at, _) => {
                    (*at == Replica { node, medium: Medium::Disk }).then_some(false)?
                }
                _ => true,
            };
            let data = BlockId::Rdd { rdd: step.rdd, partition: step.partition };
            Some((data, self.level(step.rdd)?, measure.content.clone()?, is_new))
        });
        let mut writes = Vec::new();
        for (data, level, content, is_new) in blocks.collect::<Vec<_>>() {
            if is_new && self.holdings.holds(node, data) {
                continue;
            }
            let memory = memory_of(level);
            let admitted =
                memory.map(|medium| self.admit(data, Replica { node, medium }, &content, Arrival::Unrolled, cause));
            if let Some((medium, Err(reason))) = memory.zip(admitted).filter(|_| is_new) {
                let bytes = self.footprint(data, medium, &content);
                let refused = self.record(cause, EventKind::NotAdmitted { node, data, bytes, reason });
                self.holdings.set_fate(data, Some((Repeat::NotAdmitted, refused)));
            }
            let in_memory = admitted == Some(Ok(()));
            let copies = self.block_copies(level);
            if is_new && if in_memory { copies > 1 } else { level.disk } {
                writes.push(Write::new(data, content, !in_memory));
            }
        }
        writes
    }
}
