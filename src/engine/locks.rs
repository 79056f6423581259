//! Of the tasks on one executor that need a persisted partition, the first computes it and the others wait.
//!
//! A task takes all its locks as it plans, and holds none while it waits, so no two wait for each other.

use super::{Engine, clock::Timer, outline::Outline, writes::Write};
use crate::{
    trace::{BlockId, Phase},
    units::{SimSpan, SimTime, TaskId},
};

#[derive(Debug, Default)]
pub(super) struct Locks {
    held: Vec<BlockId>,
    /// Each with the number of the phase in which it waits.
    waiters: Vec<(TaskId, u32)>,
    computing_since: SimTime,
    /// What is left to write of blocks that were cached early, for the waiters' sake.
    pub cached: Option<Vec<Write>>,
}

impl Engine {
    /// Locks the blocks that the outline computes. If another task has one of them, this one waits for it instead.
    pub(super) fn lock_or_wait(&mut self, id: TaskId, outline: &Outline) -> bool {
        let steps = outline.steps();
        let new = steps.filter(|(step, supply)| step.keep && supply.is_computed() && self.level(step.rdd).is_some());
        let blocks: Vec<_> = new.map(|(step, _)| BlockId::Rdd { rdd: step.rdd, partition: step.partition }).collect();
        let locked = &mut self.executor_mut(self.task(id).node).locked;
        let Some(&holder) = blocks.iter().rev().find_map(|block| locked.get(block)) else {
            locked.extend(blocks.iter().map(|&block| (block, id)));
            self.task_mut(id).locks.held = blocks;
            return true;
        };
        self.enter_phase(id, Phase::Lock, Vec::new(), self.task(holder).cause());
        let waiter = (id, self.task(id).phases);
        self.task_mut(holder).locks.waiters.push(waiter);
        self.plan_early_caching(holder);
        false
    }

    pub(super) fn began_computing(&mut self, id: TaskId) {
        self.task_mut(id).locks.computing_since = self.now;
        self.plan_early_caching(id);
    }

    /// Blocks are cached as the `Compute` phase ends. A waiter need not sit through the steps that come after them.
    fn plan_early_caching(&mut self, id: TaskId) {
        let task = self.task(id);
        if task.locks.waiters.is_empty() || task.phase != Phase::Compute || task.failure.is_some() {
            return;
        }
        let span = SimSpan::from_seconds(self.seconds_to_last_block(task) * self.time_factor(task.node));
        self.at(task.locks.computing_since + span, Timer::Blocks(id, task.phases));
    }

    pub(super) fn cache_early(&mut self, id: TaskId, phases: u32) {
        if self.tasks.get(&id).is_some_and(|task| task.phases == phases && task.locks.cached.is_none()) {
            self.task_mut(id).locks.cached = Some(self.cache_blocks(id));
            self.unlock(id);
        }
    }

    /// The waiters plan again. If a block found no room, the first of them computes it once more.
    pub(super) fn unlock(&mut self, id: TaskId) {
        let task = self.task_mut(id);
        let (node, held, waiters) =
            (task.node, std::mem::take(&mut task.locks.held), std::mem::take(&mut task.locks.waiters));
        held.iter().for_each(|block| _ = self.executor_mut(node).locked.remove(block));
        waiters.into_iter().for_each(|(waiter, phases)| self.at(self.now, Timer::Task(waiter, phases)));
    }
}
