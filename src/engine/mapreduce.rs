//! The same lineage as Hadoop would run it.
//!
//! Hadoop writes each shuffled or cogrouped RDD to the file system, so its plan is a chain of MapReduce jobs:
//! a setup task, map stages, a stage that reduces and saves, and a cleanup task.

use std::collections::BTreeSet;

use super::{
    Engine,
    planner::{Goal, Need, Pipeline, StageDraft},
    stages::Stage,
};
use crate::{
    rdd::{Narrow, SourceKind},
    trace::{DropReason, Edge, KillReason, ParentInfo},
    units::{EventId, RddId, ShuffleId, StageId},
};

impl Engine {
    /// A job takes map stages up to and including the next stage of another kind.
    pub(super) fn add_mapreduce_jobs(&mut self, drafts: Vec<StageDraft>) {
        let mut maps = Vec::new();
        for draft in drafts {
            match draft.goal {
                Goal::Shuffle(_) => maps.push(draft),
                _ => self.add_mapreduce_job(std::mem::take(&mut maps), draft),
            }
        }
    }

    fn add_mapreduce_job(&mut self, maps: Vec<StageDraft>, last: StageDraft) {
        let rdd = last.rdd;
        let chore = |goal, needs, iteration| StageDraft {
            goal,
            rdd,
            makes: None,
            pipeline: Pipeline { rdds: Vec::new(), needs },
            iteration,
        };
        let needs = maps.iter().chain([&last]).flat_map(|draft| &draft.pipeline.needs);
        let files = needs.copied().filter(|need| matches!(need, Need::Saved(_))).collect();
        let setup = self.add_stage(chore(Goal::Setup, files, last.iteration), None);
        for draft in maps {
            self.add_stage(draft, Some(setup));
        }
        let last = self.add_stage(last, Some(setup));
        let cleanup = self.add_stage(chore(Goal::Cleanup, Vec::new(), None), Some(last));
        self.stage_mut(last).cleanup = Some(cleanup);
    }

    /// Hadoop can bring records together only in a reducer, even if they are already partitioned alike.
    pub(super) fn add_forwards(&mut self, rdd: RddId) -> Vec<Option<ShuffleId>> {
        if !self.is_hadoop() || !self.lineage.spec(rdd).cogroup {
            return Vec::new();
        }
        let forward = |engine: &mut Self, parent: ParentInfo| {
            let alike = parent.edge == Edge::Narrow(Narrow::OneToOne)
                && engine.partitions(parent.rdd) == engine.partitions(rdd);
            alike.then(|| engine.lineage.add_shuffle(parent.rdd, rdd, None))
        };
        self.lineage.parents(rdd).to_vec().into_iter().map(|parent| forward(self, parent)).collect()
    }

    /// Whether it is the output of a MapReduce job of its own.
    pub(super) fn is_job_output(&self, rdd: RddId) -> bool {
        self.is_hadoop() && (self.rdd(rdd).converted || self.shuffles_into(rdd).next().is_some())
    }

    /// A competent programmer puts the last maps inside the last reducer, and saves a job.
    pub(super) fn reduce_to_fuse(&self) -> Option<RddId> {
        let spec = self.job.spec();
        let mut rdd = spec.rdd;
        while self.is_hadoop() && self.partitions(rdd) as usize == spec.partitions.len() && !self.rdd(rdd).converted {
            if self.is_job_output(rdd) {
                return self.saved_partitions(rdd).all(|file| self.holdings.content(file).is_none()).then_some(rdd);
            }
            let [parent] = self.lineage.parents(rdd) else { break };
            if parent.edge != Edge::Narrow(Narrow::OneToOne) {
                break;
            }
            rdd = parent.rdd;
        }
        None
    }

    /// Picks, for each new input file, its first persisted narrow descendant, or else the file itself.
    pub(super) fn choose_conversions(&mut self) {
        for source in (self.counts.considered..self.lineage.len()).map(RddId::from_index) {
            if self.lineage.spec(source).source.as_ref().is_none_or(|source| source.kind == SourceKind::Driver) {
                continue;
            }
            let (mut chosen, mut next) = (source, BTreeSet::from([source]));
            while let Some(rdd) = next.pop_first() {
                if self.rdd(rdd).level.is_some() {
                    chosen = rdd;
                    break;
                }
                next.extend(self.lineage.children(rdd).filter(|&child| self.shuffles_into(child).next().is_none()));
            }
            self.rdd_mut(chosen).converted = true;
        }
        self.counts.considered = self.lineage.len();
    }

    /// Hadoop's reducers, waiting for maps that have lost their input, would hold the slots that could remake it.
    pub(super) fn hadoop_withdraw_reducers(&mut self, maps: StageId, cause: EventId) -> Vec<StageId> {
        let (Goal::Shuffle(shuffle), true) = (self.stage(maps).goal, self.is_hadoop()) else { return Vec::new() };
        let running = self.job.running.iter().copied();
        let reducers: Vec<_> = running.filter(|&id| self.stage(id).reduces.contains(&shuffle)).collect();
        reducers.iter().for_each(|&id| self.withdraw(id, &KillReason::MapInputLost, cause));
        reducers
    }

    /// Hadoop's slow start: reducers begin to copy once a few maps are done.
    pub(super) fn hadoop_may_start_beside(&self, id: StageId, parent: StageId) -> bool {
        let parent = self.stage(parent);
        matches!(parent.goal, Goal::Shuffle(shuffle) if self.stage(id).reduces.contains(&shuffle))
            && parent.set().is_some_and(|set| parent.tasks - set.unfinished >= self.slow_start(parent))
    }

    pub(super) fn slow_start(&self, maps: &Stage) -> usize {
        ((maps.tasks as f64 * self.config.settings.hadoop.slow_start).ceil() as usize).max(1)
    }

    /// Map output does not outlive the reducers that copied it.
    pub(super) fn hadoop_discard_map_output(&mut self, reducers: StageId, cause: EventId) {
        for shuffle in self.stage(reducers).reduces.clone() {
            if let Some(&maps) = self.job.providers.get(&Need::Shuffle(shuffle)) {
                self.withdraw(maps, &KillReason::ReducersFinished, cause);
            }
            self.drop_shuffle(shuffle, DropReason::Discarded, cause);
        }
    }
}
