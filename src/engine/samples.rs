//! The few real records that the trace keeps, so that it opens anywhere without running code.

use super::{Engine, holdings::weighted, outline::Outline, planner::Goal, task::Task};
use crate::{
    rdd::{SAMPLE_BUCKETS, Sink},
    trace::{BlockId, BucketInfo, Bucketing, EventKind, StepInfo},
    units::{Bytes, EventId, TaskId},
};

/// Only the end of a very long chain is sampled.
const SAMPLED_STEPS: usize = 256;
/// Past this many partitions, an RDD's largest is not looked for.
const SEARCHED_PARTITIONS: u32 = 1_024;
/// These come first in every RDD, and are always sampled.
pub(super) const SHOWN_PARTITIONS: u32 = 8;

impl Engine {
    pub(super) fn choose_samples(&self, outline: &mut Outline) {
        for (step, supply) in outline.plan.steps.iter_mut().zip(&outline.supplies).rev().take(SAMPLED_STEPS) {
            let (rdd, partition) = (step.rdd, step.partition);
            let searched = partition < SHOWN_PARTITIONS || self.partitions(rdd) <= SEARCHED_PARTITIONS;
            step.sample = supply.is_computed()
                && match self.computed_by(rdd, partition) {
                    None => searched,
                    Some(_) => partition >= SHOWN_PARTITIONS && self.was_lost(BlockId::Rdd { rdd, partition }),
                };
        }
    }

    /// Keeps the sample of a first partition once, of a later one when it is computed again, and of the largest so far.
    pub(super) fn record_sample(&mut self, id: TaskId, index: usize, step: &StepInfo, again: bool, planned: EventId) {
        let StepInfo { rdd, partition, records, .. } = *step;
        let largest = &mut self.rdd_mut(rdd).largest;
        let shown = records > *largest || if partition < SHOWN_PARTITIONS { !again } else { again };
        *largest = records.max(*largest);
        let output = self.task_mut(id).work.as_mut().and_then(|work| work.output.steps.get_mut(index));
        let records = output.map(|output| std::mem::take(&mut output.sample)).unwrap_or_default();
        if shown && !records.is_empty() {
            self.record(planned, EventKind::Sampled { rdd, partition, records });
        }
    }

    pub(super) fn record_buckets(&mut self, task: &Task, cause: EventId) {
        let Some(work) = &task.work else { return };
        let (Goal::Shuffle(shuffle), Sink::Shuffle { sample: true, .. }, Some(product), Some(last)) =
            (self.stage(task.stage).goal, &work.outline.plan.sink, &work.measure.product, work.measure.steps.last())
        else {
            return;
        };
        let buckets = work.output.buckets.iter().take(SAMPLE_BUCKETS).map(|bucket| BucketInfo {
            reducer: bucket.reducer,
            records: weighted(bucket.chunk.records, product.weight),
            bytes: Bytes(bucket.chunk.bytes) * product.weight,
            sample: bucket.sample.clone(),
        });
        let heavy_keys =
            work.output.heavy_keys.iter().map(|(key, count)| (key.clone(), weighted(*count, last.output.weight)));
        let bucketing = Bucketing {
            shuffle,
            map: task.context.partition,
            records_in: weighted(last.output.real, last.output.weight),
            records_out: product.records,
            buckets: buckets.collect(),
            heavy_keys: heavy_keys.collect(),
        };
        self.record(cause, EventKind::Bucketed(Box::new(bucketing)));
    }
}
