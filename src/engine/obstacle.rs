//! What a task does when its input is not to be had: it waits, or reports a failed fetch, or fails.

use super::Engine;
use crate::{
    trace::{BlockId, Limit, TaskFailure},
    units::{NodeId, ShuffleId, SimTime, TaskId},
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    /// The driver says that this node has the block, and it does not answer.
    Silent(NodeId),
    MapOutput(ShuffleId, BlockId),
    /// A file with no replica in reach, or a locally checkpointed block.
    Gone(BlockId),
    TooLong,
}

impl Engine {
    pub(super) fn meet(&mut self, id: TaskId, obstacle: Obstacle) {
        let (waited, started) = (self.task(id).waited, self.task(id).started);
        let fate = |data| self.fate(data).map(|fate| fate.1);
        match obstacle {
            Obstacle::Silent(node) => self.wait_for(id, node),
            Obstacle::MapOutput(shuffle, data) => {
                let from = self.holdings.believed(data).next();
                match from.filter(|&node| !waited && self.executor(node).unnoticed.is_some()) {
                    Some(node) => self.wait_for(id, node),
                    None => self.fetch_failed(id, shuffle, from, fate(data).unwrap_or(started)),
                }
            }
            Obstacle::Gone(data) => {
                let cause = fate(data).unwrap_or(started);
                let rdd = match data {
                    BlockId::Rdd { rdd, .. } | BlockId::Input { rdd, .. } | BlockId::Saved { rdd, .. } => {
                        self.lineage.describe(rdd)
                    }
                    _ => String::new(),
                };
                self.task_mut(id).failure = Some((TaskFailure::InputLost { rdd, block: data }, cause));
                match data {
                    BlockId::Rdd { .. } => self.fail(id),
                    // The file system's client tries again for a while, and a node may come back meanwhile.
                    _ => self.wait(id, self.now + self.config.settings.spark.fetch_timeout, cause),
                }
            }
            Obstacle::TooLong => self.end_run(Limit::Steps {
                rdd: self.lineage.describe(self.stage(self.task(id).stage).rdd),
                limit: self.config.limits.steps,
            }),
        }
    }

    fn wait_for(&mut self, id: TaskId, node: NodeId) {
        let (cause, noticed) = self.executor(node).unnoticed.unwrap_or((self.task(id).started, self.now));
        self.task_mut(id).waited = true;
        self.wait(id, self.patience(noticed), cause);
    }

    /// When a task gives up on a silent node, which the driver will notice at `noticed`.
    pub(super) fn patience(&self, noticed: SimTime) -> SimTime {
        let settings = &self.config.settings;
        if settings.recovery.real_timeouts { noticed.min(self.now + settings.spark.fetch_timeout) } else { noticed }
    }
}
