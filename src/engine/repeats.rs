//! What the trace says of a task's plan: its steps, some of its records, and why it repeats work if it does.

use smallvec::SmallVec;

use super::{
    Engine,
    holdings::weighted,
    outline::{SHOWN_PARTITIONS, Supply},
    planner::Goal,
    task::Task,
};
use crate::{
    rdd::Sink,
    trace::{BucketInfo, Bucketing, Data, EventKind, Origin, Repeat, StepInfo},
    units::{Bytes, EventId, RddId, TaskId},
};

/// Of one map task.
const SHOWN_BUCKETS: usize = 16;

impl Engine {
    pub(super) fn computed_by(&self, rdd: RddId, partition: u32) -> Option<EventId> {
        self.rdd(rdd).computed_by.get(partition as usize)?[0]
    }

    pub(super) fn note_finished_steps(&mut self, task: &Task) {
        for outline in task.work.iter().map(|work| &work.outline) {
            for (step, _) in outline.plan.steps.iter().zip(&outline.supplies).filter(|step| step.1.is_computed()) {
                self.rdd_mut(step.rdd).computed_by[step.partition as usize][1] = task.planned;
            }
        }
    }

    pub(super) fn was_lost(&self, data: Data) -> bool {
        self.fate(data).is_some_and(|fate| fate.0 == Repeat::Lost)
    }

    pub(super) fn fate(&self, data: Data) -> Option<(Repeat, EventId)> {
        self.holdings.get(data)?.fate
    }

    pub(super) fn record_plan(&mut self, id: TaskId) {
        let task = self.task(id);
        let (work, repeats) = (task.work(), self.why_repeated(task));
        let steps = work.outline.plan.steps.iter().zip(&work.outline.supplies).zip(&work.measure.steps);
        let steps: Vec<_> = steps
            .map(|((step, supply), measure)| StepInfo {
                rdd: step.rdd,
                partition: step.partition,
                origin: match supply {
                    Supply::Computed(_) | Supply::Split(_) => Origin::Computed,
                    Supply::Held(Data::Block { .. }, at, _) => Origin::Cached { node: at.node, medium: at.medium },
                    Supply::Held(_, at, _) => Origin::Saved { node: at.node },
                    Supply::Forwarded(fetch) => Origin::Forwarded { shuffle: fetch.shuffle },
                },
                records: measure.output.records().round() as u64,
                weight: measure.output.weight,
            })
            .collect();
        let computed = steps.iter().enumerate().filter(|(_, step)| step.origin == Origin::Computed);
        let computed: SmallVec<[_; 8]> =
            computed.map(|(index, step)| (index, step.rdd, step.partition, step.records)).collect();
        let cause = repeats.map_or(task.started, |repeats| repeats.1);
        let planned = self.record(cause, EventKind::TaskPlanned { task: id, steps, repeats: repeats.map(|r| r.0) });
        let task = self.task_mut(id);
        (task.planned, task.repeats) = (Some(planned), repeats);
        if repeats.is_some_and(|(repeat, loss)| repeat == Repeat::Lost && Some(loss) > self.history.restarted) {
            self.demand_restart(planned);
        }

        for (index, rdd, partition, records) in computed {
            let partitions = self.partitions(rdd) as usize;
            let state = self.rdd_mut(rdd);
            state.computed_by.resize(partitions, [None; 2]);
            let again = state.computed_by[partition as usize][0].replace(planned).is_some();
            let shown = (partition < SHOWN_PARTITIONS) != again || records > state.largest;
            state.largest = state.largest.max(records);
            let output = self.task_mut(id).work.as_mut().and_then(|work| work.output.steps.get_mut(index));
            let records = output.map(|output| std::mem::take(&mut output.sample)).unwrap_or_default();
            if shown && !records.is_empty() {
                self.record(planned, EventKind::Sampled { rdd, partition, records });
            }
        }
    }

    /// The reasons are tried in their order in [`Repeat`], so that a fault is named before its side effects.
    fn why_repeated(&self, task: &Task) -> Option<(Repeat, EventId)> {
        if let Some((Repeat::Speculation, _)) = task.repeats {
            return task.repeats;
        }
        let (stage, outline) = (self.stage(task.stage), &task.work().outline);
        let part = &stage.parts[task.index];
        // Its own earlier plan, or a twin's, is nothing that a cache would have saved.
        let is_alone = task.planned.is_none() && part.running.len() == 1 && part.setback.is_none();
        let steps = outline.plan.steps.iter().zip(&outline.supplies).rev().filter(|(_, supply)| supply.is_computed());
        let by_step = steps.flat_map(|(step, _)| {
            let (rdd, partition) = (step.rdd, step.partition);
            let plan =
                self.rdd(rdd).computed_by.get(partition as usize).and_then(|plans| plans[usize::from(!is_alone)]);
            let earlier = plan.map(|plan| match self.history.restarted {
                Some(restarted) if plan < restarted => (Repeat::RolledBack, restarted),
                _ => (Repeat::Uncached, plan),
            });
            self.level(rdd).and_then(|_| self.fate(Data::Block { rdd, partition })).into_iter().chain(earlier)
        });
        let own = stage.output(task.index).and_then(|output| self.fate(output).or_else(|| self.fate_of_reduce(output)));
        own.into_iter().chain(part.setback).chain(by_step).min_by_key(|reason| reason.0)
    }

    /// Hadoop discards a finished job's map output, so the job's maps run again if a file that it wrote is lost.
    fn fate_of_reduce(&self, output: Data) -> Option<(Repeat, EventId)> {
        let Data::MapOutput { shuffle, .. } = output else { return None };
        self.holdings.get(output).filter(|_| self.is_hadoop())?;
        let missing =
            self.saved_partitions(self.lineage.shuffle(shuffle).child).filter(|&file| !self.is_available(file));
        missing.filter_map(|file| self.fate(file)).next()
    }

    pub(super) fn record_buckets(&mut self, task: &Task, cause: EventId) {
        let Some(work) = &task.work else { return };
        let (Goal::Shuffle(shuffle), Sink::Shuffle { sample: true, .. }, Some(product), Some(last)) =
            (self.stage(task.stage).goal, &work.outline.plan.sink, &work.measure.product, work.measure.steps.last())
        else {
            return;
        };
        let buckets = work.output.buckets.iter().take(SHOWN_BUCKETS).map(|bucket| BucketInfo {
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
