//! The questions that the rules of advice ask of a run's index.

use foldhash::HashMap;

use super::{FEW_RECORDS, FEW_SECONDS};
use crate::{
    index::{Job, Rdd, RunIndex, Task},
    trace::{Bucketing, Edge, EventKind, Origin, RunInfo, StepInfo, Trace},
    units::{Bytes, RddId, ShuffleId, SimSpan},
};

pub(super) struct Facts<'t> {
    pub trace: &'t Trace,
    pub index: &'t RunIndex,
    pub run: &'t RunInfo,
    /// Those that succeeded, in the order in which they ended.
    pub tasks: Vec<&'t Task>,
    uses: HashMap<RddId, Use>,
}

/// What tasks did with one RDD.
#[derive(Default)]
pub(super) struct Use {
    /// Of each partition that a task took up.
    pub records: HashMap<u32, u64>,
    /// Over all its partitions.
    pub times_computed: u64,
}

impl<'t> Facts<'t> {
    pub fn of(trace: &'t Trace, index: &'t RunIndex, run: &'t RunInfo) -> Self {
        let mut tasks = Vec::from_iter(index.tasks.values().filter(|task| task.succeeded()));
        tasks.sort_by_key(|task| task.life.end);
        let mut uses = HashMap::<_, Use>::default();
        for step in index.tasks.values().flat_map(|task| task.steps_in(trace)) {
            let used = uses.entry(step.rdd).or_default();
            used.times_computed += u64::from(step.origin == Origin::Computed);
            used.records.insert(step.partition, step.records);
        }
        Self { trace, index, run, tasks, uses }
    }

    pub fn rdd(&self, id: RddId) -> Option<&'t Rdd> {
        self.index.rdds.get(&id)
    }

    /// `None` if no task took it up.
    pub fn used(&self, rdd: &Rdd) -> Option<&Use> {
        self.uses.get(&rdd.info.rdd)
    }

    pub fn records(&self, rdd: &Rdd) -> u64 {
        self.used(rdd).iter().flat_map(|used| used.records.values()).fold(0, |sum, it| sum.saturating_add(*it))
    }

    pub fn steps(&self, task: &Task) -> &'t [StepInfo] {
        task.steps_in(self.trace)
    }

    pub fn length(&self, task: &Task) -> SimSpan {
        task.life.elapsed(self.index.latest())
    }

    /// Whether it did more than the fixed costs of fetching and partitioning a few records.
    pub fn is_substantial(&self, task: &Task) -> bool {
        task.working.seconds() >= FEW_SECONDS || self.steps(task).iter().any(|step| step.records >= FEW_RECORDS)
    }

    pub fn job_of(&self, task: &Task) -> Option<&'t Job> {
        self.index.jobs.get(&self.index.stages.get(&task.info.stage)?.info.job)
    }

    pub fn shuffled(&self, shuffle: ShuffleId) -> Bytes {
        let sized = self.index.shuffles.get(&shuffle).and_then(|shuffle| self.trace.get(shuffle.sized.last()?));
        match sized.map(|event| &event.kind) {
            Some(EventKind::ShuffleSized { reducers, .. }) => reducers.iter().copied().sum(),
            _ => Bytes::ZERO,
        }
    }

    /// How the first few map tasks split their records among the reducers.
    pub fn bucketings(&self, shuffle: ShuffleId) -> impl Iterator<Item = &'t Bucketing> {
        let events = self.index.shuffles.get(&shuffle).into_iter().flat_map(|shuffle| &shuffle.bucketings);
        events.filter_map(|event| match &self.trace.get(*event)?.kind {
            EventKind::Bucketed(bucketing) => Some(&**bucketing),
            _ => None,
        })
    }

    /// Such as "12 s, 40% of the run".
    pub fn share_of_run(&self, seconds: f64) -> String {
        let share = (100.0 * seconds / self.index.end().seconds()).min(100.0);
        format!("{}, {share:.0}% of the run", SimSpan::from_seconds(seconds))
    }
}

/// Such as "`links`", or else "the result of map".
pub(super) fn called(rdd: &Rdd) -> String {
    rdd.info.name.as_ref().map_or_else(|| format!("the result of {}", rdd.info.operator), |name| format!("`{name}`"))
}

/// The shuffles that it reads, each with its parent and whether it combines.
pub(super) fn wide_parents(rdd: &Rdd) -> impl Iterator<Item = (ShuffleId, RddId, bool)> {
    rdd.info.parents.iter().filter_map(|parent| match parent.edge {
        Edge::Wide { shuffle, combines } => Some((shuffle, parent.rdd, combines)),
        Edge::Narrow(_) => None,
    })
}
