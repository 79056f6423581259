//! Lineage to stages.
//!
//! Spark cuts at every shuffle. Hadoop also writes each shuffled or cogrouped RDD to the file system, so its plan
//! is a chain of MapReduce jobs: a setup task, map stages, a stage that reduces and saves, and a cleanup task.

use foldhash::{HashSet, HashSetExt};

use super::{Engine, stages::Stage};
use crate::{
    rdd::{Home, Narrow},
    trace::{Edge, EventKind, StageInfo, StageKind, Strategy},
    units::{RddId, ShuffleId, StageId},
};

/// What a stage's tasks are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    Shuffle(ShuffleId),
    Save,
    /// Only to have the partitions cached, for a local checkpoint.
    Cache,
    Result,
    Setup,
    Cleanup,
}

/// Something that a stage reads and another makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Need {
    Shuffle(ShuffleId),
    Saved(RddId),
}

/// How one parent's records reach an RDD.
#[derive(Clone, Copy, Debug)]
pub(super) enum Feed<'a> {
    Narrow(RddId, &'a Narrow),
    Shuffle(ShuffleId),
    Forward(ShuffleId),
}

/// The RDDs that a stage's tasks pass through, and what lies behind them.
#[derive(Debug, Default)]
pub(super) struct Pipeline {
    pub rdds: Vec<RddId>,
    pub needs: Vec<Need>,
}

impl Goal {
    pub fn is_chore(self) -> bool {
        matches!(self, Self::Setup | Self::Cleanup)
    }
}

impl Engine {
    pub(super) fn feeds(&self, rdd: RddId) -> impl DoubleEndedIterator<Item = Feed<'_>> {
        self.lineage.parents(rdd).iter().enumerate().map(move |(index, parent)| {
            match (&parent.edge, self.rdd(rdd).forwards.get(index).copied().flatten()) {
                (Edge::Wide { shuffle, .. }, _) => Feed::Shuffle(*shuffle),
                (Edge::Narrow(_), Some(shuffle)) => Feed::Forward(shuffle),
                (Edge::Narrow(narrow), None) => Feed::Narrow(parent.rdd, narrow),
            }
        })
    }

    pub(super) fn shuffles_into(&self, rdd: RddId) -> impl Iterator<Item = ShuffleId> + '_ {
        self.feeds(rdd).filter_map(|feed| match feed {
            Feed::Shuffle(shuffle) | Feed::Forward(shuffle) => Some(shuffle),
            Feed::Narrow(..) => None,
        })
    }

    /// Hadoop can bring records together only in a reducer, even if they are already partitioned alike.
    pub(super) fn add_forwards(&mut self, rdd: RddId) -> Vec<Option<ShuffleId>> {
        if !self.is_hadoop() || !self.lineage.spec(rdd).cogroup {
            return Vec::new();
        }
        let forward = |engine: &mut Self, parent: crate::trace::ParentInfo| {
            let alike = parent.edge == Edge::Narrow(Narrow::OneToOne)
                && engine.partitions(parent.rdd) == engine.partitions(rdd);
            alike.then(|| engine.lineage.add_shuffle(parent.rdd, rdd, None))
        };
        self.lineage.parents(rdd).to_vec().into_iter().map(|parent| forward(self, parent)).collect()
    }

    /// Whether it is the output of a MapReduce job of its own.
    fn is_job_output(&self, rdd: RddId) -> bool {
        self.is_hadoop() && (self.rdd(rdd).converted || self.shuffles_into(rdd).next().is_some())
    }

    /// Walks back from a stage's last RDD, but not behind those for which `stop` holds.
    pub(super) fn pipeline(&self, goal: Goal, last: RddId, stop: impl Fn(RddId) -> bool) -> Pipeline {
        let made_here = match goal {
            Goal::Save => Some(last),
            Goal::Result => self.job.fused,
            _ => None,
        };
        let (mut pipeline, mut seen, mut stack) = (Pipeline::default(), HashSet::new(), vec![last]);
        while let Some(rdd) = stack.pop() {
            if !seen.insert(rdd) {
                continue;
            }
            pipeline.rdds.push(rdd);
            if Some(rdd) != made_here && self.is_job_output(rdd) {
                pipeline.needs.push(Need::Saved(rdd));
            } else if !stop(rdd) {
                for feed in self.feeds(rdd) {
                    match feed {
                        Feed::Narrow(parent, _) => stack.push(parent),
                        Feed::Shuffle(shuffle) | Feed::Forward(shuffle) => pipeline.needs.push(Need::Shuffle(shuffle)),
                    }
                }
            }
        }
        pipeline.rdds.sort_unstable();
        pipeline.needs.sort_unstable_by_key(|&need| self.planning_order(need));
        pipeline
    }

    /// Parents first, and a reduce straight after its maps.
    fn planning_order(&self, need: Need) -> (RddId, u32) {
        match need {
            Need::Shuffle(shuffle) => (self.lineage.shuffle(shuffle).child, shuffle.0),
            Need::Saved(rdd) => (rdd, u32::MAX),
        }
    }

    /// Returns the stage that ends the job.
    pub(super) fn plan_job(&mut self, goal: Goal) -> StageId {
        let rdd = self.job.spec().rdd;
        if self.config.strategy == Strategy::HadoopBinmem {
            self.choose_conversions();
        }
        self.job.fused = self.reduce_to_fuse();
        self.plan(goal, rdd, None);
        StageId(self.counts.stages - 1)
    }

    /// The stage that makes `need`. Hadoop plans nothing behind a file until that file is lost.
    pub(super) fn provider(&mut self, need: Need) -> StageId {
        if !self.job.providers.contains_key(&need) {
            let (goal, rdd) = self.making(need);
            self.plan(goal, rdd, Some(need));
        }
        self.job.providers[&need]
    }

    fn making(&self, need: Need) -> (Goal, RddId) {
        match need {
            Need::Shuffle(shuffle) => (Goal::Shuffle(shuffle), self.lineage.shuffle(shuffle).parent),
            Need::Saved(rdd) => (Goal::Save, rdd),
        }
    }

    fn plan(&mut self, goal: Goal, rdd: RddId, makes: Option<Need>) {
        let mut drafts = vec![(makes, goal, rdd, self.pipeline(goal, rdd, |_| false))];
        let mut seen = HashSet::new();
        for next in 0.. {
            let Some(needs) = drafts.get(next).map(|draft| draft.3.needs.clone()) else { break };
            for need in needs {
                let on_file = matches!(need, Need::Saved(_)) && self.is_met(need);
                if !on_file && !self.job.providers.contains_key(&need) && seen.insert(need) {
                    let (goal, rdd) = self.making(need);
                    drafts.push((Some(need), goal, rdd, self.pipeline(goal, rdd, |_| false)));
                }
            }
        }
        drafts.sort_by_key(|draft| draft.0.map_or((RddId(u32::MAX), 0), |need| self.planning_order(need)));
        let mut group = Vec::new();
        for draft in drafts {
            let ends_group = !self.is_hadoop() || !matches!(draft.1, Goal::Shuffle(_));
            group.push(draft);
            if ends_group {
                self.add_group(std::mem::take(&mut group));
            }
        }
    }

    /// Adds one Spark stage, or the stages of one MapReduce job.
    fn add_group(&mut self, group: Vec<(Option<Need>, Goal, RddId, Pipeline)>) {
        let Some(&(_, goal, rdd, _)) = group.last() else { return };
        let iteration = self.iteration_of(goal, rdd);
        let setup = self.is_hadoop().then(|| {
            let files = group.iter().flat_map(|draft| &draft.3.needs).filter(|need| matches!(need, Need::Saved(_)));
            let needs = files.copied().collect();
            self.add_stage(Goal::Setup, rdd, Pipeline { rdds: Vec::new(), needs }, None, iteration)
        });
        let mut last = None;
        for (makes, goal, rdd, pipeline) in group {
            let stage = self.add_stage(goal, rdd, pipeline, setup, self.iteration_of(goal, rdd));
            self.job.providers.extend(makes.map(|need| (need, stage)));
            last = Some(stage);
        }
        if let Some(last) = last.filter(|_| setup.is_some()) {
            let cleanup = self.add_stage(Goal::Cleanup, rdd, Pipeline::default(), Some(last), None);
            self.stage_mut(last).cleanup = Some(cleanup);
        }
    }

    fn iteration_of(&self, goal: Goal, rdd: RddId) -> Option<u32> {
        // The iteration that first asks for an input pays for converting it, as it pays for caching it on Spark.
        let action = self.job.spec().site.iteration.filter(|_| goal == Goal::Result || self.rdd(rdd).converted);
        action.or(self.lineage.spec(rdd).site.iteration)
    }

    fn add_stage(
        &mut self,
        goal: Goal,
        rdd: RddId,
        pipeline: Pipeline,
        after: Option<StageId>,
        iteration: Option<u32>,
    ) -> StageId {
        let id = StageId(self.counts.stages);
        self.counts.stages += 1;
        let (kind, partitions) = match goal {
            Goal::Shuffle(shuffle) => (StageKind::Map { shuffle }, (0..self.partitions(rdd)).collect()),
            Goal::Save => (StageKind::Save, (0..self.partitions(rdd)).collect()),
            Goal::Cache | Goal::Result => (StageKind::Result, self.job.spec().partitions.clone()),
            Goal::Setup => (StageKind::Setup, vec![0]),
            Goal::Cleanup => (StageKind::Cleanup, vec![0]),
        };
        let providers = pipeline.needs.iter().filter_map(|need| self.job.providers.get(need).copied());
        let mut parents: Vec<_> =
            providers.map(|stage| self.stage(stage).cleanup.unwrap_or(stage)).chain(after).collect();
        parents.sort_unstable();
        parents.dedup();

        let mut stage = Stage::new(goal, rdd, partitions, after, iteration);
        stage.persisted = pipeline.rdds.iter().copied().filter(|&rdd| self.level(rdd).is_some()).collect();
        for need in pipeline.needs {
            match need {
                Need::Shuffle(shuffle) if self.is_hadoop() => stage.reduces.push(shuffle),
                Need::Saved(_) if goal == Goal::Setup => stage.files.push(need),
                _ => {}
            }
        }
        let tasks = stage.partitions.len() as u32;
        self.job.stages.push(stage);
        let info = StageInfo { stage: id, job: self.job.id, kind, rdd, rdds: pipeline.rdds, parents, tasks };
        self.record(self.job.started, EventKind::StagePlanned(Box::new(info)));
        id
    }

    /// A competent programmer puts the last maps inside the last reducer, and saves a job.
    fn reduce_to_fuse(&self) -> Option<RddId> {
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
    fn choose_conversions(&mut self) {
        for source in (self.counts.considered..self.lineage.len()).map(RddId::from_index) {
            if self.lineage.spec(source).source.as_ref().is_none_or(|source| source.home == Home::Driver) {
                continue;
            }
            let (mut chosen, mut next) = (source, std::collections::BTreeSet::from([source]));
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
}
