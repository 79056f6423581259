//! What the `checkpoint` and `auto-checkpoint` strategies save, and when.
//!
//! As a stage starts, they may choose the RDDs at which its pipeline begins. Once those are in the file system,
//! no recovery of this stage or a later one reaches behind them. The lineage is kept, in case the files are lost too.

use std::collections::BTreeMap;

use super::{
    Engine,
    planner::{Goal, Need},
    task::{Task, Workings},
    task_set::TaskSet,
};
use crate::{
    trace::{BlockId, Strategy},
    units::{Bytes, EventId, RddId, SimSpan, SimTime, StageId},
};

/// A checkpoint runs in the background, so it delays tasks only while they want the same disks. On the iterative
/// workloads, that comes to about this share of its own time.
const INTERFERENCE: f64 = 0.25;
/// A checkpoint that costs less than this share of the work that it protects is taken whatever the failure rate.
/// The rate is a guess until failures have been seen, and the first would otherwise undo the whole run.
const PREMIUM: f64 = 0.07;

#[derive(Debug, Default)]
pub(super) struct Policy {
    /// What has been computed since the last checkpoint.
    recent: Stake,
    /// Persisted RDDs from outside the loop, such as links or points. Each is saved once, or never.
    lasting: BTreeMap<RddId, Stake>,
    pub failures: u32,
}

/// Work that a failure would undo.
#[derive(Clone, Copy, Debug, Default)]
struct Stake {
    since: SimTime,
    /// How long it would take to redo one node's share of it.
    redo: SimSpan,
}

impl Stake {
    fn starting(since: SimTime) -> Self {
        Self { since, redo: SimSpan::ZERO }
    }
}

impl Engine {
    pub(super) fn consider_checkpoint(&mut self, stage: StageId) {
        let chosen = match self.config.strategy {
            Strategy::Checkpoint if !self.is_mending(stage) => self.choose_by_interval(stage),
            Strategy::AutoCheckpoint if !self.is_mending(stage) => self.choose_by_risk(stage),
            _ => return,
        };
        chosen.into_iter().for_each(|rdd| self.rdd_mut(rdd).to_save = true);
    }

    /// A stage that only replaces lost output never has the other partitions in hand.
    fn is_mending(&self, stage: StageId) -> bool {
        self.missing_tasks(stage).count() < self.stage(stage).tasks
    }

    fn choose_by_interval(&mut self, stage: StageId) -> Vec<RddId> {
        let due = self.now - self.policy.recent.since >= self.config.settings.recovery.checkpoint_interval;
        let chosen = if due { self.frontier(stage, |_| true) } else { Vec::new() };
        if !chosen.is_empty() {
            self.policy.recent = Stake::starting(self.now);
        }
        chosen
    }

    fn choose_by_risk(&mut self, stage: StageId) -> Vec<RddId> {
        let frontier = self.frontier(stage, |rdd| self.known_size(rdd).is_some());
        let (mut chosen, fresh): (Vec<_>, Vec<_>) =
            frontier.iter().partition(|rdd| self.policy.lasting.contains_key(rdd));
        chosen.retain(|rdd| self.is_worth_saving(&[*rdd], self.policy.lasting[rdd], 1.0));
        // Nothing says that an action's input will be used again, unless its stage reads or leaves cached data.
        let is_reused = self.stage(stage).goal != Goal::Result
            || !self.stage(stage).persisted.iter().all(|rdd| self.policy.lasting.contains_key(rdd));
        // The recent stake grew from nothing, so on average it was half of what it is now.
        if is_reused && self.is_worth_saving(&fresh, self.policy.recent, 0.5) {
            self.policy.recent = Stake::starting(self.now);
            chosen.extend(fresh);
        }
        chosen
    }

    /// The persisted or shuffled RDDs nearest to the stage's end that are `eligible` and not saved yet.
    fn frontier(&self, id: StageId, eligible: impl Fn(RddId) -> bool) -> Vec<RddId> {
        let is_start = |rdd| (self.level(rdd).is_some() || self.shuffles_into(rdd).next().is_some()) && eligible(rdd);
        let is_saved = |rdd| self.rdd(rdd).to_save || self.rdd(rdd).checkpoint.cut;
        let stage = self.stage(id);
        let pipeline = self.pipeline(stage.goal, stage.rdd, |rdd| is_start(rdd) || is_saved(rdd));
        pipeline.rdds.into_iter().filter(|&rdd| is_start(rdd) && !is_saved(rdd)).collect()
    }

    /// Young's rule: save once the loss to be expected from failures has added up to the cost of saving.
    /// `mean` is the stake's average size over its life, as a share of its present size.
    fn is_worth_saving(&self, rdds: &[RddId], stake: Stake, mean: f64) -> bool {
        let Some(partitions) = rdds.iter().map(|&rdd| self.partitions(rdd)).max() else { return false };
        let (settings, nodes) = (&self.config.settings, f64::from(self.counts.registered.max(1)));
        let bytes: Bytes = rdds.iter().filter_map(|&rdd| self.known_size(rdd)).sum();
        let on_one_disk = (bytes * (1.0 / nodes) / settings.cluster.disk).seconds();
        let cost = on_one_disk * f64::from(settings.dfs.replicas).min(nodes) * INTERFERENCE;
        // A lost node's partitions are read back side by side.
        let spared = stake.redo.seconds() - on_one_disk / (f64::from(partitions) / nodes).clamp(1.0, nodes);
        let expected_failures = (self.now - stake.since).seconds() / self.estimated_mtbf();
        spared > 0.0 && cost <= spared * (mean * expected_failures).max(PREMIUM)
    }

    /// From the failures seen so far. Until there is one, from what the settings expect.
    fn estimated_mtbf(&self) -> f64 {
        match self.policy.failures {
            0 => self.config.settings.recovery.expected_mtbf.seconds().max(self.now.seconds()),
            failures => self.now.seconds() / f64::from(failures),
        }
    }

    /// From its cached blocks, or from the map output that it is made of.
    fn known_size(&self, rdd: RddId) -> Option<Bytes> {
        let size = |data| self.holdings.content(data).map(|content| content.bytes);
        let blocks = (0..self.partitions(rdd)).filter_map(|partition| size(BlockId::Rdd { rdd, partition }));
        let (count, cached) = blocks.fold((0, Bytes::ZERO), |sum, bytes| (sum.0 + 1, sum.1 + bytes));
        if count > 0 {
            return Some(cached * (f64::from(self.partitions(rdd)) / f64::from(count)));
        }
        let shuffles: Vec<_> = self.shuffles_into(rdd).filter(|&shuffle| self.is_met(Need::Shuffle(shuffle))).collect();
        (!shuffles.is_empty()).then(|| shuffles.into_iter().flat_map(|s| self.map_outputs(s)).filter_map(size).sum())
    }

    pub(super) fn note_work_at_risk(&mut self, stage: StageId, set: &TaskSet) {
        if self.config.strategy != Strategy::AutoCheckpoint || set.attempt > 0 || set.durations.is_empty() {
            return;
        }
        let made_here = |&rdd: &RddId| self.computed_by(rdd, 0).is_some_and(|plan| plan > set.submitted);
        let cached: Vec<_> = self.stage(stage).persisted.iter().copied().filter(made_here).collect();
        // A result is safe in the driver, unless the stage also cached something.
        let lost_with_node = self.stage(stage).output(0).is_some() || !cached.is_empty();
        if !lost_with_node || set.durations.len() < self.stage(stage).tasks {
            return;
        }
        let (tasks, nodes) = (set.durations.len() as u32, self.counts.registered.max(1));
        let waves = tasks.div_ceil(nodes).div_ceil(nodes * self.config.settings.cluster.cores);
        self.policy.recent.redo +=
            set.durations.iter().copied().sum::<SimSpan>() * (f64::from(waves) / f64::from(tasks));
        for rdd in cached {
            if self.lineage.spec(rdd).site.iteration.is_none() {
                self.policy.lasting.entry(rdd).or_insert(Stake { since: self.now, redo: self.policy.recent.redo });
            }
        }
    }

    /// A task that had a chosen partition in hand sends it on its way.
    pub(super) fn save_chosen(&mut self, task: &Task, cause: EventId) {
        for (step, _, measure) in task.work.iter().flat_map(Workings::steps) {
            if let Some(content) = measure.content.as_ref().filter(|_| self.rdd(step.rdd).to_save) {
                self.save_in_background(
                    BlockId::Saved { rdd: step.rdd, partition: step.partition },
                    task.node,
                    content,
                    cause,
                );
            }
        }
    }
}
