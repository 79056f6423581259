//! Where a task would like to run: beside its cached partition, its file, or most of its shuffle input.

use foldhash::{HashSet, HashSetExt};

use super::{Engine, planner::Feed, task_set::Wishes};
use crate::{
    cluster::Replicas,
    trace::{BlockId, Locality},
    units::{NodeId, RddId, StageId},
};

/// A reducer prefers a node that holds this share of its input.
const REDUCER_SHARE: f64 = 0.2;
/// With this many maps or reducers Spark does not look.
const REDUCER_LIMIT: u32 = 1_000;

impl Engine {
    pub(super) fn queue_tasks(&mut self, id: StageId, tasks: &[usize]) {
        let stage = self.stage(id);
        let (rdd, placeless) = (stage.rdd, stage.goal.is_chore() || !stage.reduces.is_empty());
        let mut preferences = Vec::with_capacity(tasks.len());
        for &index in tasks {
            let partition = self.stage(id).partition(index);
            preferences.push(if placeless { Default::default() } else { self.preferred_nodes(rdd, partition) });
        }
        let levels = [Locality::ProcessLocal, Locality::NodeLocal, Locality::RackLocal];
        let levels = &levels[..if self.config.settings.cluster.racks > 1 { 3 } else { 2 }];
        let wishes = |(nodes, cached): &(Replicas, bool)| -> Wishes<'_> {
            (nodes.iter().map(|&node| &self.cluster[node]).collect(), &levels[usize::from(!cached)..])
        };
        let tasks: Vec<_> = tasks.iter().copied().zip(preferences.iter().map(wishes)).collect();
        let Some(set) = self.job.stage_mut(id).set_mut() else { return };
        set.queue(&tasks);
        let ready = set.ready;
        drop(tasks);
        self.offer_everywhere_at(ready);
    }

    /// The nodes, and whether it is their executors' cache that draws the task.
    fn preferred_nodes(&mut self, rdd: RddId, partition: u32) -> (Replicas, bool) {
        let (mut seen, mut stack) = (HashSet::new(), vec![(rdd, partition)]);
        while let Some((rdd, partition)) = stack.pop() {
            let holders = |data| -> Replicas {
                self.holdings.believed(data).filter(|&node| self.executor(node).registered).collect()
            };
            let cached = self.level(rdd).map(|_| holders(BlockId::Rdd { rdd, partition })).unwrap_or_default();
            if !cached.is_empty() {
                return (cached, true);
            }
            let mut nodes = self.file_of(rdd, partition).map(holders).unwrap_or_default();
            if nodes.is_empty() {
                nodes = self.holders_of_most_input(rdd, partition);
            }
            if !nodes.is_empty() {
                return (nodes, false);
            }
            // Only a fork can lead to one partition twice.
            let first = stack.len();
            for feed in self.feeds(rdd).rev() {
                if let Feed::Narrow(parent, narrow) = feed {
                    stack.extend(narrow.parents_of(partition).rev().map(|partition| (parent, partition)));
                }
            }
            if stack.len() > first + 1 && !seen.insert((rdd, partition)) {
                stack.truncate(first);
            }
        }
        Default::default()
    }

    fn holders_of_most_input(&mut self, rdd: RddId, reducer: u32) -> Replicas {
        let Some(Feed::Shuffle(shuffle)) = self.feeds(rdd).next() else { return Replicas::new() };
        let widest = self.partitions(rdd).max(self.partitions(self.lineage.shuffle(shuffle).parent));
        if self.is_hadoop() || self.lineage.spec(rdd).cogroup || widest >= REDUCER_LIMIT {
            return Replicas::new();
        }
        let Ok(index) = self.shuffle_index(shuffle) else { return Replicas::new() };
        let enough = index.shares[reducer as usize].bytes.as_f64() * REDUCER_SHARE;
        let draws = |node: NodeId, bytes: f64| bytes >= enough && self.executor(node).registered;
        let sources = index.sources(reducer, |_| true);
        sources.into_iter().filter(|&(node, bytes)| draws(node, bytes.as_f64())).map(|source| source.0).collect()
    }
}
