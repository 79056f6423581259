//! The few real records that the trace keeps, so that it opens anywhere without running code.

use foldhash::HashMap;

use super::{Nodes, ResolvedTask, TaskWork};
use crate::{
    engine::{Env, scheduler::StageSpec, storage::weighted},
    rdd::{SAMPLE_BUCKETS, Sink},
    trace::{BlockId, BucketInfo, Bucketing, EventKind, Repeat},
    units::{EventId, RddId},
};

/// Only the end of a very long chain is sampled.
const SAMPLED_STEPS: usize = 256;
/// Past this many partitions, an RDD's largest is not looked for.
const SEARCHED_PARTITIONS: u32 = 1_024;
/// These come first in every RDD, and are always sampled.
const SHOWN_PARTITIONS: u32 = 8;

#[derive(Debug, Default)]
pub struct Samples {
    /// The most records in a sampled partition.
    largest: HashMap<RddId, u64>,
}

pub fn choose(env: &Env, nodes: &Nodes, task: &mut ResolvedTask) {
    if let Sink::Shuffle { sample, .. } = &mut task.plan.sink {
        *sample = task.plan.context.partition < SHOWN_PARTITIONS;
    }
    for (step, source) in task.plan.steps.iter_mut().zip(&task.sources).rev().take(SAMPLED_STEPS) {
        let (rdd, partition) = (step.rdd, step.partition);
        let was_lost =
            || matches!(nodes.blocks.store.drop_reason(BlockId::Rdd { rdd, partition }), Some((Repeat::Lost, _)));
        step.sample = source.is_computed()
            && match nodes.history.computed_by(rdd, partition) {
                None => partition < SHOWN_PARTITIONS || env.rdds.partitions(rdd) <= SEARCHED_PARTITIONS,
                Some(_) => partition >= SHOWN_PARTITIONS && was_lost(),
            };
    }
}

/// Keeps the sample of a first partition once, of a later one when it is computed again, and of the largest so far.
pub fn record(env: &mut Env, nodes: &mut Nodes, work: &mut TaskWork, planned: EventId) {
    let mut seen = foldhash::HashSet::default();
    for (index, (step, _)) in work.resolved.steps().enumerate().filter(|step| step.1.1.is_computed()) {
        let (rdd, partition, count) =
            (step.rdd, step.partition, work.size.steps[index].output.records().round() as u64);
        let again = !seen.insert((rdd, partition)) || nodes.history.computed_by(rdd, partition).is_some();
        let largest = nodes.samples.largest.entry(rdd).or_default();
        let shown = count > *largest || if partition < SHOWN_PARTITIONS { !again } else { again };
        *largest = count.max(*largest);
        let records =
            work.output.steps.get_mut(index).map(|output| std::mem::take(&mut output.sample)).unwrap_or_default();
        if shown && !records.is_empty() {
            env.record(planned, EventKind::Sampled { rdd, partition, records });
        }
    }
}

pub fn record_buckets(env: &mut Env, stage: &StageSpec, work: &TaskWork, cause: EventId) {
    let (Some(shuffle), Sink::Shuffle { sample: true, .. }, Some(output), Some(last)) =
        (stage.shuffle(), &work.resolved.plan.sink, &work.size.output, work.size.steps.last())
    else {
        return;
    };
    let buckets = work.output.buckets.iter().take(SAMPLE_BUCKETS).map(|bucket| BucketInfo {
        reducer: bucket.reducer,
        records: weighted(bucket.chunk.records, output.weight),
        bytes: output.bucket_bytes(&bucket.chunk),
        sample: bucket.sample.clone(),
    });
    let heavy_keys =
        work.output.heavy_keys.iter().map(|(key, count)| (key.clone(), weighted(*count, last.output.weight)));
    let bucketing = Bucketing {
        shuffle,
        map: work.resolved.plan.context.partition,
        records_in: weighted(last.output.real, last.output.weight),
        records_out: output.records,
        buckets: buckets.collect(),
        heavy_keys: heavy_keys.collect(),
    };
    env.record(cause, EventKind::Bucketed(Box::new(bucketing)));
}
