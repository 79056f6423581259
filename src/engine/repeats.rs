//! What the trace says of a task's plan: its steps, and why it repeats work if it does.

use smallvec::SmallVec;

use super::{Engine, outline::Supply, task::Task};
use crate::{
    trace::{BlockId, EventKind, Origin, Repeat, StepInfo},
    units::{EventId, RddId, TaskId},
};

/// The plans of the last task to set about computing a partition, and of the last to succeed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plans {
    begun: Option<EventId>,
    succeeded: Option<EventId>,
}

impl Engine {
    pub(super) fn computed_by(&self, rdd: RddId, partition: u32) -> Option<EventId> {
        self.rdd(rdd).computed_by.get(partition as usize)?.begun
    }

    pub(super) fn note_finished_steps(&mut self, task: &Task) {
        for outline in task.work.iter().map(|work| &work.outline) {
            for (step, _) in outline.steps().filter(|step| step.1.is_computed()) {
                self.rdd_mut(step.rdd).computed_by[step.partition as usize].succeeded = task.planned;
            }
        }
    }

    pub(super) fn was_lost(&self, data: BlockId) -> bool {
        self.fate(data).is_some_and(|fate| fate.0 == Repeat::Lost)
    }

    pub(super) fn fate(&self, data: BlockId) -> Option<(Repeat, EventId)> {
        self.holdings.get(data)?.fate
    }

    pub(super) fn record_plan(&mut self, id: TaskId) -> EventId {
        let task = self.task(id);
        let (work, repeats) = (task.work(), self.why_repeated(task));
        let steps: Vec<_> = work
            .steps()
            .map(|(step, supply, measure)| StepInfo {
                rdd: step.rdd,
                partition: step.partition,
                origin: match supply {
                    Supply::Computed(_) | Supply::Split(_) => Origin::Computed,
                    Supply::Held(BlockId::Rdd { .. }, at, _) => Origin::Cached { node: at.node, medium: at.medium },
                    Supply::Held(_, at, _) => Origin::Saved { node: at.node },
                    Supply::Forwarded(fetch) => Origin::Forwarded { shuffle: fetch.shuffle },
                },
                records: measure.output.records().round() as u64,
                weight: measure.output.weight,
            })
            .collect();
        let computed = steps.iter().enumerate().filter(|(_, step)| step.origin == Origin::Computed);
        let computed: SmallVec<[_; 8]> = computed.map(|(index, step)| (index, step.clone())).collect();
        let cause = repeats.map_or(task.started, |repeats| repeats.1);
        let planned = self.record(cause, EventKind::TaskPlanned { task: id, steps, repeats: repeats.map(|r| r.0) });
        let task = self.task_mut(id);
        (task.planned, task.repeats) = (Some(planned), repeats);

        for (index, step) in computed {
            let partitions = self.partitions(step.rdd) as usize;
            let plans = &mut self.rdd_mut(step.rdd).computed_by;
            plans.resize(partitions, Plans::default());
            let again = plans[step.partition as usize].begun.replace(planned).is_some();
            self.record_sample(id, index, &step, again, planned);
        }
        planned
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
        let steps = outline.steps().rev().filter(|(_, supply)| supply.is_computed());
        let by_step = steps.flat_map(|(step, _)| {
            let (rdd, partition) = (step.rdd, step.partition);
            let plans = self.rdd(rdd).computed_by.get(partition as usize);
            let plan = plans.and_then(|plans| if is_alone { plans.begun } else { plans.succeeded });
            let earlier = plan.map(|plan| match self.history.restarted {
                Some(restarted) if plan < restarted => (Repeat::RolledBack, restarted),
                _ => (Repeat::Uncached, plan),
            });
            self.level(rdd).and_then(|_| self.fate(BlockId::Rdd { rdd, partition })).into_iter().chain(earlier)
        });
        let own = stage.output(task.index).and_then(|output| self.fate(output).or_else(|| self.fate_of_reduce(output)));
        own.into_iter().chain(part.setback).chain(by_step).min_by_key(|reason| reason.0)
    }

    /// Hadoop discards a finished job's map output, so the job's maps run again if a file that it wrote is lost.
    fn fate_of_reduce(&self, output: BlockId) -> Option<(Repeat, EventId)> {
        let BlockId::MapOutput { shuffle, .. } = output else { return None };
        self.holdings.get(output).filter(|_| self.is_hadoop())?;
        let missing =
            self.saved_partitions(self.lineage.shuffle(shuffle).child).filter(|&file| !self.is_available(file));
        missing.filter_map(|file| self.fate(file)).next()
    }
}
