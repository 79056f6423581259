//! The real work, done ahead and in parallel.
//!
//! A task's duration depends on its result, so the first task of a stage to need one computes those of its
//! siblings too. Such a result is used once, and only if the task turns out to have the very same inputs.

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use super::{Nodes, iterator::get_or_compute};
use crate::{
    engine::{
        Env,
        scheduler::{StageSpec, TaskDescription},
    },
    rdd::{FrontEnd, Input, Sink, Step, StepWork, TaskContext, TaskOutput, TaskPlan},
    trace::RunFailure,
    units::StageId,
};

/// Between batches the run can be watched and cancelled.
const BATCH_TASKS: usize = 2_048;
const BATCH_STEPS: usize = 500_000;

/// For each stage that is running.
#[derive(Debug, Default)]
pub struct Prefetcher(HashMap<StageId, Ahead>);

#[derive(Debug, Default)]
struct Ahead {
    stage_attempt: u32,
    /// Tasks and their attempts, in the order in which to compute them.
    queue: VecDeque<(usize, u32)>,
    /// For each task, whether its real work is done or in hand.
    prepared: Vec<bool>,
    outputs: HashMap<usize, (TaskPlan, TaskOutput)>,
}

pub fn task_context(env: &Env, stage: &StageSpec, index: usize, (stage_attempt, attempt): (u32, u32)) -> TaskContext {
    let partition = stage.partition(index);
    // Stage numbers differ between strategies, so they stay out of the key.
    let draw = env.key("task").with(stage.job.0).with(stage.rdd.0).with(partition).with(stage_attempt).with(attempt);
    TaskContext { stage: stage.id, stage_attempt, partition, attempt, draw: draw.number() }
}

impl Prefetcher {
    pub fn expect(&mut self, stage: &StageSpec, stage_attempt: u32, tasks: Vec<(usize, u32)>) {
        let new = || Ahead { stage_attempt, prepared: vec![false; stage.tasks], ..Ahead::default() };
        let ahead = self.0.entry(stage.id).or_insert_with(new);
        tasks.iter().for_each(|task| ahead.prepared[task.0] = false);
        ahead.queue.extend(tasks);
    }

    pub fn forget_stage(&mut self, stage: StageId) {
        self.0.remove(&stage);
    }

    /// Nothing more is to be prepared for the task. Returns what has been.
    pub fn take(&mut self, task: &TaskDescription) -> Option<(TaskPlan, TaskOutput)> {
        let ahead = self.0.get_mut(&task.stage.id)?;
        ahead.prepared[task.index] = true;
        ahead.outputs.remove(&task.index)
    }

    pub fn output(
        &mut self,
        env: &mut Env,
        nodes: &mut Nodes,
        task: &TaskDescription,
        plan: &TaskPlan,
        front: &mut dyn FrontEnd,
    ) -> Result<TaskOutput, RunFailure> {
        if self.0.get(&task.stage.id).is_some_and(|ahead| ahead.stage_attempt == task.stage_attempt)
            && let Some((_, output)) = self.take(task).filter(|prepared| same_work(&prepared.0, plan))
        {
            return Ok(output);
        }
        let (mut siblings, mut plans, mut steps) = (Vec::new(), vec![plan.clone()], 0);
        let mut ahead = self.0.get_mut(&task.stage.id);
        while siblings.len() < BATCH_TASKS
            && steps < BATCH_STEPS
            && let Some(ahead) = &mut ahead
            && let Some((index, attempt)) = ahead.queue.pop_front()
        {
            if !std::mem::replace(&mut ahead.prepared[index], true)
                && let context = task_context(env, &task.stage, index, (ahead.stage_attempt, attempt))
                && let Ok(sibling) = get_or_compute(env, nodes, &task.stage, context, task.node, true)
            {
                steps += sibling.plan.steps.len();
                siblings.push(index);
                plans.push(sibling.plan);
            }
        }
        env.notify_observer();
        let outputs = front.run(&plans)?;
        if !(1..=plans.len()).contains(&outputs.len())
            || !plans.iter().zip(&outputs).all(|(plan, output)| answers(plan, output))
        {
            return Err(RunFailure::front_end("the front end did not return what its tasks were asked for"));
        }
        let mut done = plans.into_iter().zip(outputs);
        let own = done.next().map(|own| own.1).unwrap_or_default();
        if let Some(ahead) = ahead {
            ahead.outputs.extend(siblings.into_iter().zip(done));
        }
        Ok(own)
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
