//! What a task costs its core and its memory. Everything is counted, and nothing is timed.

use super::{
    Engine,
    outline::Supply,
    planner::Goal,
    task::{Task, Workings},
};
use crate::{
    rdd::{SourceKind, Work},
    trace::BlockId,
    units::{Bytes, Rate, SimSpan, StageId},
};

/// With no combiner and no more reducers than this, Spark writes each bucket straight out.
const BYPASS_REDUCERS: u32 = 200;
const PAGE: Bytes = Bytes(4_096);

fn seconds(bytes: Bytes, rate: Rate) -> f64 {
    bytes.as_f64() / rate.0
}

impl Engine {
    /// Seconds on a core of speed 1.
    pub(super) fn core_seconds(&self, task: &Task, work: &Workings) -> f64 {
        (0..work.measure.steps.len()).map(|step| self.step_seconds(task, work, step)).sum::<f64>()
            + self.sink_seconds(task, work)
    }

    /// The part of them that passes before the last persisted partition is whole.
    pub(super) fn seconds_to_last_block(&self, task: &Task) -> f64 {
        let work = task.work();
        let steps = work.outline.plan.steps.iter().rposition(|step| step.keep).map_or(0, |last| last + 1);
        (0..steps).map(|step| self.step_seconds(task, work, step)).sum()
    }

    fn step_seconds(&self, task: &Task, work: &Workings, index: usize) -> f64 {
        let costs = &self.config.settings.costs;
        let (rdd, measure) = (work.outline.plan.steps[index].rdd, &work.measure.steps[index]);
        let (spec, supply) = (self.lineage.spec(rdd), &work.outline.supplies[index]);
        let whole = measure.content.as_ref().map_or(Bytes::ZERO, |content| content.bytes);
        let read = whole * measure.share_read;
        let reading = match supply {
            Supply::Held(data, at, _) if at.node == task.node && self.is_objects(*data, at.medium) => 0.0,
            Supply::Held(BlockId::Rdd { .. }, ..) => seconds(read, costs.deserialize),
            Supply::Held(..) => seconds(read, costs.deserialize) + seconds(read, costs.dfs_stack),
            Supply::Split(_) => {
                let text = spec.source.as_ref().is_some_and(|source| source.kind == SourceKind::TextFile);
                let decode = if text { costs.parse_text } else { costs.deserialize };
                seconds(measure.bytes_in, decode) + seconds(measure.bytes_in, costs.dfs_stack)
            }
            Supply::Computed(_) | Supply::Forwarded(_) => {
                let sorted = !supply.fetches().is_empty() && (spec.buffers || self.is_hadoop());
                let maps = supply.fetches().iter().map(|fetch| self.lineage.shuffle(fetch.shuffle).parent);
                seconds(measure.bytes_in, costs.deserialize)
                    + if sorted { seconds(measure.bytes_in, costs.sort) } else { 0.0 }
                    + self.bucket_seconds(maps.map(|maps| self.partitions(maps)).sum(), measure.bytes_in)
            }
        };
        if !supply.is_computed() {
            return reading;
        }
        let own = work.output.steps.get(index).map(|step| step.work).unwrap_or_default();
        let records = measure.input.records().max(measure.output.records());
        let as_bytes = self.level(rdd).is_some_and(|level| level.serialized || self.block_copies(level) > 1);
        reading
            + records * costs.record
            + self.work_seconds(own) * measure.input.weight
            + if as_bytes { seconds(whole, costs.serialize) } else { 0.0 }
    }

    fn sink_seconds(&self, task: &Task, work: &Workings) -> f64 {
        let (costs, stage) = (&self.config.settings.costs, self.stage(task.stage));
        let Some(last) = work.measure.steps.last().map(|step| step.output) else { return 0.0 };
        let product = work.measure.product.as_ref().map_or(Bytes::ZERO, |product| product.bytes);
        let sending = match stage.goal {
            Goal::Shuffle(shuffle) => {
                let sorted = self.sorted_by_map(task, work);
                seconds(sorted.unwrap_or(product), costs.serialize)
                    + seconds(sorted.unwrap_or_default(), costs.sort)
                    + self.bucket_seconds(self.partitions(self.lineage.shuffle(shuffle).child), product)
            }
            Goal::Result => seconds(product, costs.serialize),
            _ => 0.0,
        };
        let files = self.files_of(task, work).iter().map(|file| file.1.bytes).sum();
        last.records() * costs.record
            + self.work_seconds(work.output.sink_work) * last.weight
            + sending
            + self.saving_seconds(files)
    }

    /// A map opens a bucket for each reducer, and a reducer one for each map. Those that share a page share its seek.
    fn bucket_seconds(&self, buckets: u32, bytes: Bytes) -> f64 {
        let seeks = if self.is_hadoop() { 0.0 } else { f64::from(buckets).min(bytes.as_f64() / PAGE.as_f64()) };
        seeks * self.config.settings.costs.spark_bucket.seconds()
    }

    /// From a MapReduce job's submission until its setup task can start. The job's other stages follow that one.
    pub(super) fn hadoop_job_start(&self, setup: StageId) -> SimSpan {
        let costs = &self.config.settings.costs;
        let later = (setup.0 + 1..self.counts.stages).map(|id| self.stage(StageId(id)));
        let maps = later.take_while(|stage| stage.after == Some(setup)).filter(|stage| stage.reduces.is_empty());
        costs.hadoop_job + costs.hadoop_dispatch * maps.map(|stage| stage.tasks).sum::<usize>() as f64
    }

    fn work_seconds(&self, work: Work) -> f64 {
        let costs = &self.config.settings.costs;
        work.operations * costs.operation + work.python_lines * costs.python_line
    }

    /// The bytes that a map task sorts, if it sorts.
    fn sorted_by_map(&self, task: &Task, work: &Workings) -> Option<Bytes> {
        let Goal::Shuffle(shuffle) = self.stage(task.stage).goal else { return None };
        let (shuffle, product) = (self.lineage.shuffle(shuffle), work.measure.product.as_ref()?);
        if self.is_hadoop() {
            // Hadoop's combiner sees a record only after it has been serialized and sorted.
            let before = work.measure.steps.last()?.output.records();
            return Some(product.bytes * (before / product.records.max(1) as f64).max(1.0));
        }
        let combines = shuffle.spec.as_ref().is_some_and(|spec| spec.combines);
        (combines || self.partitions(shuffle.child) > BYPASS_REDUCERS).then_some(product.bytes)
    }

    /// The serialized size of what a task would like to hold while it sorts or aggregates.
    pub(super) fn buffered_bytes(&self, task: &Task, work: &Workings) -> Bytes {
        let steps = work.outline.plan.steps.iter().zip(&work.measure.steps);
        let buffering = steps.filter(|(step, _)| self.lineage.spec(step.rdd).buffers || self.is_hadoop());
        let held = buffering.filter(|(step, _)| self.lineage.spec(step.rdd).source.is_none()).map(|(step, measure)| {
            let left = (measure.output.records() / measure.input.records().max(1.0)).min(1.0);
            measure.bytes_in * if self.combines(step.rdd) && !self.is_hadoop() { left } else { 1.0 }
        });
        let output = self.sorted_by_map(task, work).and(work.measure.product.as_ref());
        held.chain(output.map(|product| product.bytes)).sum()
    }

    /// Seconds that a core spends on writing to the file system.
    pub(super) fn saving_seconds(&self, bytes: Bytes) -> f64 {
        let costs = &self.config.settings.costs;
        seconds(bytes, costs.serialize) + seconds(bytes, costs.dfs_stack)
    }
}
