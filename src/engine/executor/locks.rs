//! Of the tasks on one executor that need a persisted partition, the first computes it and the others wait.
//!
//! A task takes all its locks as it plans, and holds none while it waits, so no two wait for each other.

use foldhash::HashMap;

use crate::{
    engine::{Env, Timer},
    trace::BlockId,
    units::{EventId, NodeId, SimSpan, SimTime, TaskId},
};

#[derive(Debug, Default)]
pub struct BlockLocks {
    locked: HashMap<(NodeId, BlockId), TaskId>,
    holders: HashMap<TaskId, Holder>,
}

#[derive(Debug)]
struct Holder {
    node: NodeId,
    blocks: Vec<BlockId>,
    planned: EventId,
    /// Each with the epoch of the phase in which it waits.
    waiters: Vec<(TaskId, u32)>,
    /// The start and epoch of its `Compute` phase, and the core's seconds until its last block is whole.
    computing: Option<(SimTime, u32, f64)>,
}

impl BlockLocks {
    /// A task that has locked one of these, and its plan.
    pub fn holder(&self, node: NodeId, blocks: &[BlockId]) -> Option<(TaskId, EventId)> {
        let holder = blocks.iter().rev().find_map(|&block| self.locked.get(&(node, block)))?;
        Some((*holder, self.holders[holder].planned))
    }

    pub fn acquire(&mut self, task: TaskId, node: NodeId, blocks: Vec<BlockId>, planned: EventId) {
        if !blocks.is_empty() {
            self.locked.extend(blocks.iter().map(|&block| ((node, block), task)));
            self.holders.insert(task, Holder { node, blocks, planned, waiters: Vec::new(), computing: None });
        }
    }

    pub fn wait_for(&mut self, env: &mut Env, holder: TaskId, waiter: (TaskId, u32), time_factor: f64) {
        self.update(env, holder, time_factor, |holder| holder.waiters.push(waiter));
    }

    pub fn computing(&mut self, env: &mut Env, (task, epoch): (TaskId, u32), seconds: f64, time_factor: f64) {
        let now = env.now;
        self.update(env, task, time_factor, |holder| holder.computing = Some((now, epoch, seconds)));
    }

    /// A holder that computes while others wait caches its blocks as soon as they are whole.
    fn update(&mut self, env: &mut Env, task: TaskId, time_factor: f64, change: impl FnOnce(&mut Holder)) {
        let Some(holder) = self.holders.get_mut(&task) else { return };
        change(holder);
        if let Some((since, epoch, seconds)) = holder.computing.filter(|_| !holder.waiters.is_empty()) {
            env.at(since + SimSpan::from_seconds(seconds * time_factor), Timer::CacheEarly(task, epoch));
        }
    }

    /// The waiters plan again. If a block found no room, the first of them computes it once more.
    pub fn release(&mut self, env: &mut Env, task: TaskId) {
        let Some(Holder { node, blocks, waiters, .. }) = self.holders.remove(&task) else { return };
        blocks.into_iter().for_each(|block| _ = self.locked.remove(&(node, block)));
        waiters.into_iter().for_each(|(waiter, epoch)| env.after(SimSpan::ZERO, Timer::Task(waiter, epoch)));
    }
}
