//! What the `checkpoint` and `auto-checkpoint` strategies save, and when.
//!
//! As a stage starts, they may choose the RDDs at which its pipeline begins. Once those are in the file system,
//! no recovery of this stage or a later one reaches behind them. The lineage is kept, in case the files are lost too.

use super::{Engine, planner::Need, task::Task, task_set::TaskSet};
use crate::{
    trace::{Data, Strategy},
    units::{Bytes, EventId, RddId, SimSpan, SimTime, StageId},
};

#[derive(Debug, Default)]
pub(super) struct Policy {
    last: SimTime,
    /// How long it would take to redo one node's share of the stages since then.
    at_risk: SimSpan,
    pub failures: u32,
}

impl Engine {
    pub(super) fn consider_checkpoint(&mut self, stage: StageId) {
        let since = self.now - self.policy.last;
        let chosen = match self.config.strategy {
            Strategy::Checkpoint if since >= self.config.settings.recovery.checkpoint_interval => self.frontier(stage),
            Strategy::AutoCheckpoint => self.worth_saving(self.frontier(stage), since),
            _ => return,
        };
        if !chosen.is_empty() {
            (self.policy.last, self.policy.at_risk) = (self.now, SimSpan::ZERO);
            chosen.into_iter().for_each(|rdd| self.rdd_mut(rdd).chosen = true);
        }
    }

    /// The persisted or shuffled RDDs nearest to the stage's end that are not saved yet.
    fn frontier(&self, id: StageId) -> Vec<RddId> {
        let is_start = |rdd| self.level(rdd).is_some() || self.shuffles_into(rdd).next().is_some();
        let is_saved = |rdd| self.rdd(rdd).chosen || self.rdd(rdd).checkpoint.cut;
        let stage = self.stage(id);
        let pipeline = self.pipeline(stage.goal, stage.rdd, |rdd| is_start(rdd) || is_saved(rdd));
        pipeline.rdds.into_iter().filter(|&rdd| is_start(rdd) && !is_saved(rdd)).collect()
    }

    /// Young's rule, which balances the cost of a checkpoint against the work that failures are expected to undo.
    /// It has `since` twice where this has `since` and the work at risk, because lineage redoes only a share.
    fn worth_saving(&self, frontier: Vec<RddId>, since: SimSpan) -> Vec<RddId> {
        let known: Vec<_> = frontier.into_iter().filter_map(|rdd| Some((rdd, self.known_size(rdd)?))).collect();
        let bytes: Bytes = known.iter().map(|known| known.1).sum();
        let (cluster, nodes) = (&self.config.settings.cluster, f64::from(self.counts.registered.max(1)));
        let copies = f64::from(self.config.settings.dfs.replicas).min(nodes);
        let cost = (bytes * (copies / nodes) / cluster.disk).seconds();
        let reading_back = (bytes * (1.0 / nodes / nodes) / cluster.disk).seconds();
        let saving = self.policy.at_risk.seconds() - reading_back;
        let due = saving > 0.0 && saving * since.seconds() >= 2.0 * cost * self.estimated_mtbf();
        known.into_iter().filter(|_| due).map(|known| known.0).collect()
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
        let blocks = (0..self.partitions(rdd)).filter_map(|partition| size(Data::Block { rdd, partition }));
        let (count, cached) = blocks.fold((0, Bytes::ZERO), |sum, bytes| (sum.0 + 1, sum.1 + bytes));
        if count > 0 {
            return Some(cached * (f64::from(self.partitions(rdd)) / f64::from(count)));
        }
        let shuffles: Vec<_> = self.shuffles_into(rdd).filter(|&shuffle| self.is_met(Need::Shuffle(shuffle))).collect();
        (!shuffles.is_empty()).then(|| shuffles.into_iter().flat_map(|s| self.map_outputs(s)).filter_map(size).sum())
    }

    pub(super) fn note_work_at_risk(&mut self, stage: StageId, set: &TaskSet) {
        // A result is safe in the driver, unless the stage also cached something.
        let leaves_data = self.stage(stage).output(0).is_some()
            || self
                .stage(stage)
                .persisted
                .iter()
                .any(|&rdd| self.computed_by(rdd, 0).is_some_and(|plan| plan > set.submitted));
        if set.attempt == 0 && !set.durations.is_empty() && leaves_data {
            let (tasks, nodes) = (set.durations.len() as u32, self.counts.registered.max(1));
            let waves = tasks.div_ceil(nodes).div_ceil(nodes * self.config.settings.cluster.cores);
            self.policy.at_risk +=
                set.durations.iter().copied().sum::<SimSpan>() * (f64::from(waves) / f64::from(tasks));
        }
    }

    /// A task that had a chosen partition in hand sends it on its way.
    pub(super) fn save_chosen(&mut self, task: &Task, cause: EventId) {
        for (step, measure) in task.work.iter().flat_map(|work| work.outline.plan.steps.iter().zip(&work.measure.steps))
        {
            if let Some(content) = measure.content.as_ref().filter(|_| self.rdd(step.rdd).chosen) {
                self.save_in_background(
                    Data::Saved { rdd: step.rdd, partition: step.partition },
                    task.node,
                    content,
                    cause,
                );
            }
        }
    }
}
