//! The real work, done ahead and in parallel.
//!
//! A task's duration depends on its result, so the first task of a stage to need one computes those of its
//! siblings too. Such a result is used once, and only if the task turns out to have the very same inputs.

use std::sync::Arc;

use super::{Engine, task_set::Status};
use crate::{
    rdd::{FrontEnd, Input, Sink, Step, StepWork, TaskContext, TaskOutput, TaskPlan},
    trace::RunFailure,
    units::{NodeId, StageId, TaskId},
};

/// Between batches the run can be watched and cancelled.
const BATCH_TASKS: usize = 2_048;
const BATCH_STEPS: usize = 500_000;

impl Engine {
    pub(super) fn context(&self, id: StageId, stage_attempt: u32, index: usize, attempt: u32) -> TaskContext {
        let (rdd, partition) = (self.stage(id).rdd, self.stage(id).partition(index));
        // Stage numbers differ between strategies, so they stay out of the key.
        let draw = self.key("task").with(self.job.id.0).with(rdd.0).with(partition).with(stage_attempt).with(attempt);
        TaskContext { stage: id, stage_attempt, partition, attempt, draw: draw.number() }
    }

    pub(super) fn real_output(
        &mut self,
        task: TaskId,
        plan: &TaskPlan,
        front: &mut dyn FrontEnd,
    ) -> Result<TaskOutput, RunFailure> {
        let (stage, index, node) = (self.task(task).stage, self.task(task).index, self.task(task).node);
        if let Some(set) = self.stage_mut(stage).set_mut().filter(|set| set.attempt == plan.context.stage_attempt) {
            set.entries[index].prepared = true;
            if let Some((_, output)) = set.ahead.remove(&index).filter(|ahead| same_work(&ahead.0, plan)) {
                return Ok(output);
            }
        }
        let (siblings, mut plans) = self.sibling_plans(stage, node);
        plans.insert(0, plan.clone());
        self.recorder.show();
        let outputs = front.run(&plans)?;
        if outputs.len() != plans.len() || !plans.iter().zip(&outputs).all(|(plan, output)| answers(plan, output)) {
            return Err(RunFailure::front_end("the front end did not return what its tasks were asked for"));
        }
        let mut done = plans.into_iter().zip(outputs);
        let own = done.next().map(|own| own.1).unwrap_or_default();
        if let Some(set) = self.stage_mut(stage).set_mut() {
            set.ahead.extend(siblings.into_iter().zip(done));
        }
        Ok(own)
    }

    fn sibling_plans(&mut self, stage: StageId, node: NodeId) -> (Vec<usize>, Vec<TaskPlan>) {
        let (mut siblings, mut plans, mut steps) = (Vec::new(), Vec::new(), 0);
        while plans.len() < BATCH_TASKS
            && steps < BATCH_STEPS
            && let Some(set) = self.stage_mut(stage).set_mut()
            && let Some((index, attempt)) = set.unprepared.pop_front()
        {
            let entry = &mut set.entries[index];
            if entry.status == Status::Done || std::mem::replace(&mut entry.prepared, true) {
                continue;
            }
            let stage_attempt = set.attempt;
            if let Ok(outline) = self.outline(self.context(stage, stage_attempt, index, attempt), node, true) {
                steps += outline.plan.steps.len();
                siblings.push(index);
                plans.push(outline.plan);
            }
        }
        (siblings, plans)
    }
}

fn same_work(a: &TaskPlan, b: &TaskPlan) -> bool {
    a.context == b.context && pairwise(&a.steps, &b.steps, same_step)
}

fn same_step(a: &Step, b: &Step) -> bool {
    let same_input = |a: &Input, b: &Input| match (a, b) {
        (Input::Step(a), Input::Step(b)) => a == b,
        (Input::Shuffle(a), Input::Shuffle(b)) => Arc::ptr_eq(a, b) || pairwise(a, b, |a, b| a.is(b)),
        _ => false,
    };
    (a.rdd, a.partition, a.keep) == (b.rdd, b.partition, b.keep)
        && match (&a.work, &b.work) {
            (StepWork::Stored(a), StepWork::Stored(b)) => a.is(b),
            (StepWork::Compute { inputs: a, .. }, StepWork::Compute { inputs: b, .. }) => pairwise(a, b, same_input),
            _ => false,
        }
}

fn pairwise<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
}

fn answers(plan: &TaskPlan, output: &TaskOutput) -> bool {
    let sunk = match plan.sink {
        Sink::Shuffle { reducers, .. } => {
            output.buckets.is_sorted_by(|a, b| a.reducer < b.reducer)
                && output.buckets.last().is_none_or(|bucket| bucket.reducer < reducers)
        }
        Sink::Action(_) => output.result.is_some(),
        Sink::Keep => true,
    };
    let kept = plan
        .steps
        .iter()
        .zip(&output.steps)
        .next_back()
        .is_none_or(|(step, output)| !step.keep || output.kept.is_some());
    output.error.is_some() || (sunk && kept && output.steps.len() == plan.steps.len())
}
