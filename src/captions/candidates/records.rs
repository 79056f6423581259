//! Real records for a caption to name, where the trace shows enough of them to be sure.

use crate::{
    captions::{Crossing, Merge},
    index::{At, Replica, Stage, Task, TraceIndex},
    trace::{BlockId, Origin, Part, RecordId, StageKind, StepInfo},
    units::{RddId, ShuffleId},
};

/// The tasks, partitions or records that are looked at for an example.
const SEARCHED: usize = 8;

fn part(step: &StepInfo) -> Part {
    Part::Partition { rdd: step.rdd, partition: step.partition }
}

fn shown(index: &TraceIndex, part: Part, at: At) -> impl Iterator<Item = RecordId> {
    // The samples of a format 1 trace have no total, and no links.
    let known = index.records.part(part, at).filter(|it| it.total.is_some());
    known.into_iter().flat_map(|it| &it.records).map(move |record| part.record(record.position))
}

fn buckets(index: &TraceIndex, shuffle: ShuffleId, map: u32) -> impl Iterator<Item = Part> {
    let child = index.shuffle(shuffle).and_then(|shuffle| index.rdd(shuffle.child?));
    let reducers = 0..child.map_or(0, |child| child.info.partitions);
    reducers.take(SEARCHED * SEARCHED).map(move |reducer| Part::Bucket { shuffle, map, reducer })
}

/// Every record of a block or a shuffle file, or `None` if some are not shown.
pub(super) fn held_by(index: &TraceIndex, copy: &Replica, at: At) -> Option<Vec<RecordId>> {
    let parts = match copy.data {
        BlockId::Rdd { rdd, partition } => vec![Part::Partition { rdd, partition }],
        BlockId::MapOutput { shuffle, map } => buckets(index, shuffle, map).collect(),
        _ => return Some(Vec::new()),
    };
    let records = Vec::from_iter(parts.into_iter().flat_map(|part| shown(index, part, at)));
    (records.len() as u64 == copy.records).then_some(records)
}

/// A record of the task's input that is not dropped on the way, and what the task's last RDD makes of it.
pub(super) fn first_input(index: &TraceIndex, task: &Task, at: At) -> Option<(RecordId, Vec<RecordId>)> {
    let steps = index.steps(task);
    let (source, last) = (steps.first()?, steps.iter().rfind(|step| !index.rdds[&step.rdd].info.internal)?);
    if source.rdd == last.rdd || index.records.part(part(source), at)?.hidden() != Some(0) {
        return None;
    }
    shown(index, part(source), at).take(SEARCHED).find_map(|record| {
        let reached = index.records.reached(record, at);
        let made = Vec::from_iter(reached.records.into_iter().filter(|made| made.part == part(last)));
        let is_exact =
            reached.widened.iter().all(|whole| steps.iter().all(|step| step.rdd >= last.rdd || part(step) != *whole));
        let is_whole = index.records.part(part(last), at)?.hidden() == Some(0);
        (is_exact && is_whole && !made.is_empty()).then_some((record, made))
    })
}

/// A few records that the stage made into one: after its shuffle, or else in its combiner.
pub(super) fn merge(index: &TraceIndex, stage: &Stage, tasks: &[&Task], at: At) -> Option<Merge> {
    let of_few = |merge: &Merge| (2..=3).contains(&merge.from.len());
    let tasks = || tasks.iter().rev().take(SEARCHED);
    let reduced = tasks().find_map(|task| {
        let steps = index.steps(task);
        let is_reducer = |step: &&StepInfo| {
            step.origin == Origin::Computed && index.shuffles.values().any(|shuffle| shuffle.child == Some(step.rdd))
        };
        let child = steps.iter().find(is_reducer)?.rdd;
        let own = steps.iter().find(|step| step.rdd >= child && !index.rdds[&step.rdd].info.internal)?;
        shown(index, part(own), at).take(SEARCHED).find_map(|into| {
            let origins = Some(index.records.origins(into, at)).filter(|it| !it.incomplete && it.widened.is_empty())?;
            let is_fetched = |id: &RecordId| {
                matches!(id.part, Part::Bucket { shuffle, .. } if index.shuffles[&shuffle].child == Some(child))
            };
            Some(Merge { from: origins.records.into_iter().filter(is_fetched).collect(), into }).filter(of_few)
        })
    });
    reduced.or_else(|| {
        let StageKind::Map { shuffle } = stage.info.kind else { return None };
        let parts = tasks().flat_map(|task| buckets(index, shuffle, task.info.partition));
        parts.flat_map(|part| shown(index, part, at)).find_map(|into| {
            let record = index.records.get(into, at).filter(|record| !record.more)?;
            Some(Merge { from: record.from.clone(), into }).filter(of_few)
        })
    })
}

/// Of the task that fetched last, if one of its records came from another node.
pub(super) fn crossing(
    index: &TraceIndex,
    shuffle: ShuffleId,
    child: RddId,
    tasks: &[&Task],
    at: At,
) -> Option<Crossing> {
    tasks.iter().rev().take(SEARCHED).find_map(|task| {
        let (reducer, to) = (index.steps(task).iter().find(|step| step.rdd == child)?.partition, task.info.node);
        (0..SEARCHED as u32).find_map(|map| {
            let [copy] = Vec::from_iter(index.copies_of(BlockId::MapOutput { shuffle, map }))[..] else { return None };
            let bucket = Part::Bucket { shuffle, map, reducer };
            let is_whole = index.records.part(bucket, at)?.hidden() == Some(0) && index.steps(task)[0].weight <= 1.0;
            let record = shown(index, bucket, at).next().filter(|_| is_whole && copy.node != to)?;
            Some(Crossing { record, from: copy.node, to })
        })
    })
}
