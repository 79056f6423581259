//! The one thing that a short program's run has to teach, for its last caption.

use super::{
    teller::Teller,
    words::{agree, distinct, fit, list, many, times},
};
use crate::{
    replay::{IncidentKind, Rdd},
    trace::{Edge, SkipReason},
};

/// A program with more RDDs or jobs than this is not about one thing.
const SHORT: usize = 32;

impl Teller<'_> {
    /// The rarer the finding, the earlier it is looked for.
    pub fn finding(&self) -> Option<String> {
        let replay = self.replay;
        let short = replay.iterations.is_empty() || replay.rdds.len() < 4;
        if !short || replay.rdds.len().max(replay.jobs.len()) > SHORT || replay.is_logged() {
            return None;
        }
        let finders = [
            Self::checkpointed,
            Self::eager,
            Self::too_big,
            Self::only_marked,
            Self::scanned,
            Self::skipped_stage,
            Self::repeated_work,
            Self::dropped_partitioner,
        ];
        finders.iter().filter(|_| !self.strategy().is_hadoop()).find_map(|find| find(self)).map(|words| fit([words]))
    }

    fn written(&self) -> impl DoubleEndedIterator<Item = &Rdd> {
        self.replay.rdds.values().filter(|rdd| !rdd.info.internal)
    }

    /// The RDDs that are marked to be kept and not wholly stored, each with how many partitions are.
    fn partly_stored(&self) -> impl Iterator<Item = (&Rdd, u32)> {
        let marked = self.written().filter(|rdd| rdd.level.last().flatten().is_some());
        let stored = marked.map(|rdd| (rdd, rdd.cached.last().unwrap_or(0)));
        stored.filter(|(rdd, stored)| *stored < rdd.info.partitions && self.replay.faults.is_empty())
    }

    fn checkpointed(&self) -> Option<String> {
        let rdd = self.written().find(|rdd| matches!(rdd.cut, Some((_, true))))?;
        Some(format!("Unlike persist(), checkpoint() ran a job and cut the lineage of {}.", self.name(rdd.info.rdd)))
    }

    fn eager(&self) -> Option<String> {
        let jobs = self.replay.jobs.values().filter(|job| self.hidden_purpose(&job.info).is_some());
        let calls = Vec::from_iter(jobs.map(|job| job.info.action.as_str()).filter(|call| *call != "checkpoint"));
        let (names, jobs) = (distinct(calls.iter().copied()), many(calls.len(), "job"));
        let (is, it) =
            (agree(names.len(), "is a transformation", "are transformations"), agree(names.len(), "it", "they"));
        (!calls.is_empty()).then(|| format!("{} {is}, yet {it} ran {jobs}.", list(&names, 2)))
    }

    fn too_big(&self) -> Option<String> {
        let refused = self.replay.holdings.last()?.incidents(IncidentKind::Refused) > 0;
        let (rdd, stored) = self.partly_stored().filter(|(_, stored)| refused && *stored > 0).last()?;
        let (name, all) = (self.name(rdd.info.rdd), many(rdd.info.partitions, "partition"));
        Some(format!("Of {all} of {name}, {stored} stayed cached. The rest found no room."))
    }

    fn only_marked(&self) -> Option<String> {
        let computed =
            |rdd: &Rdd| (0..rdd.info.partitions).filter(|index| rdd.partitions.get(*index).is_some()).count();
        let (rdd, stored) = self.partly_stored().find(|(rdd, stored)| computed(rdd) == *stored as usize)?;
        let (name, all) = (self.name(rdd.info.rdd), rdd.info.partitions);
        Some(format!("cache() only marks {name}. No action needed {} of its {}.", all - stored, many(all, "partition")))
    }

    fn scanned(&self) -> Option<String> {
        let last = &self.replay.jobs.last()?.1.info;
        let jobs = self.replay.jobs.values().map(|job| &job.info).filter(|job| job.site == last.site);
        let sizes = Vec::from_iter(jobs.map(|job| job.partitions.len()));
        let (tried, all) = (sizes.iter().sum::<usize>(), self.rdd(last.rdd).partitions);
        let (action, jobs) = (&last.action, sizes.len());
        (jobs > 1 && tried <= all as usize && sizes[0] < sizes[1])
            .then(|| format!("{action} ran {jobs} jobs to find enough, and scanned {tried} of {all} partitions."))
    }

    fn skipped_stage(&self) -> Option<String> {
        let reused = |reason| matches!(reason, Some((_, SkipReason::OutputExists)));
        let stage = self.replay.stages.values().find(|stage| reused(stage.skipped) && stage.attempts.is_empty())?;
        Some(format!("Job {} skipped a stage, whose shuffle files were still on disk.", stage.info.job))
    }

    fn repeated_work(&self) -> Option<String> {
        let computed = |rdd: &Rdd| rdd.partitions.state(0, self.replay.latest()).computed;
        // What a front end says of an RDD, such as a frozen value, matters more.
        let plain = self.written().all(|rdd| rdd.info.parents.is_empty() || rdd.info.notes.is_empty());
        let rdd = self.written().rfind(|rdd| plain && computed(rdd) > 1 && !rdd.info.parents.is_empty())?;
        let (name, times) = (self.name(rdd.info.rdd), times(computed(rdd)));
        rdd.level
            .last()
            .is_none()
            .then(|| format!("{name} was computed {times}, as no cache() or shuffle file kept it."))
    }

    fn dropped_partitioner(&self) -> Option<String> {
        let rdd = &self.written().next_back()?.info;
        let parent = rdd.parents.first().filter(|parent| matches!(parent.edge, Edge::Narrow(_)))?;
        let dropped = rdd.partitioner.is_none() && self.rdd(parent.rdd).partitioner.is_some();
        let step = self.on_line(&rdd.operator, &rdd.site);
        dropped.then(|| format!("{step} dropped the partitioner: Spark cannot tell if it changes keys."))
    }
}
