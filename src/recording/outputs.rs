//! What tasks gave, taken apart by step, so that it can be put together for a task of another shape.
//!
//! A task's shape depends on the run: one reads a cached partition where another computes it, and Hadoop saves
//! partitions that Spark passes straight on. What a step makes of its whole input does not.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    rdd::{Input, Step, StepOutput, StepWork, TaskOutput, TaskPlan},
    units::BroadcastId,
};

/// What stands for each of a plan's steps, and for its sink if it has one.
pub(super) struct Keys {
    pub steps: Vec<u64>,
    pub sink: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outputs {
    #[serde(serialize_with = "sorted")]
    steps: HashMap<u64, StepOutput>,
    #[serde(serialize_with = "sorted")]
    sinks: HashMap<u64, SinkOutput>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SinkOutput {
    /// It keeps its steps only if they are its own, as when a `take` cuts them short.
    output: TaskOutput,
    /// Of those steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shape: Vec<(u64, Role)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Stored,
    Streamed,
    Kept,
}

/// What is known of a task's output.
pub(super) struct Found {
    pub steps: Vec<Option<StepOutput>>,
    /// Without steps.
    pub sink: Option<TaskOutput>,
    /// False if the task stops early, and has never done so in this shape.
    pub fits: bool,
}

impl Role {
    pub fn of(step: &Step) -> Self {
        match step.work {
            StepWork::Stored(_) => Self::Stored,
            _ if step.keep => Self::Kept,
            _ => Self::Streamed,
        }
    }
}

impl Outputs {
    pub fn insert(&mut self, keys: &Keys, plan: &TaskPlan, mut output: TaskOutput) {
        let whole = whole_steps(plan, &output);
        let mut are_usual = output.error.is_none();
        for (((step, given), &key), whole) in plan.steps.iter().zip(&output.steps).zip(&keys.steps).zip(whole) {
            are_usual &= whole && (Role::of(step) == Role::Stored || self.insert_step(key, given));
        }
        let Some(key) = keys.sink else { return };
        let shape = if are_usual { Vec::new() } else { shape(keys, plan).collect() };
        if are_usual {
            output.steps = Vec::new();
        }
        // A function may throw on one attempt and not on the next.
        if self.sinks.get(&key).is_none_or(|old| old.output.error.is_some() && output.error.is_none()) {
            self.sinks.insert(key, SinkOutput { output, shape });
        }
    }

    /// Says whether it agrees with what is known. It may not, if its reader stopped before the end.
    fn insert_step(&mut self, key: u64, new: &StepOutput) -> bool {
        let known = self.steps.entry(key).or_insert_with(|| new.clone());
        if known.kept.is_none() && new.kept.is_some() {
            known.kept.clone_from(&new.kept);
        }
        if known.watched.is_none() {
            known.watched.clone_from(&new.watched);
        }
        (known.records, known.work, known.largest_group) == (new.records, new.work, new.largest_group)
    }

    pub fn find(&self, keys: &Keys, plan: &TaskPlan) -> Found {
        let sink = keys.sink.and_then(|key| self.sinks.get(&key));
        let mut output = sink.map(|sink| sink.output.clone()).or(keys.sink.is_none().then(TaskOutput::default));
        let own = output.as_mut().map(|output| std::mem::take(&mut output.steps)).unwrap_or_default();
        let own_shape = sink.map_or(&[][..], |sink| &sink.shape);
        if shape(keys, plan).eq(own_shape.iter().copied()) {
            return Found { steps: own.into_iter().map(Some).collect(), sink: output, fits: true };
        }
        let own: HashMap<_, _> = own_shape.iter().copied().zip(own).collect();
        let (stops_early, mut fits) = (output.as_ref().is_some_and(|it| it.stops_early || it.error.is_some()), true);
        let steps = plan.steps.iter().zip(shape(keys, plan)).zip(feeds_a_kept_step(plan)).map(|((step, id), whole)| {
            if let Some(own) = own.get(&id).filter(|_| !whole || id.1 == Role::Kept) {
                return Some(own.clone());
            }
            fits &= whole || !stops_early;
            match &step.work {
                StepWork::Stored(chunk) => Some(StepOutput { records: chunk.records, ..StepOutput::default() }),
                _ => self
                    .steps
                    .get(&id.0)
                    .map(|known| StepOutput { kept: known.kept.clone().filter(|_| step.keep), ..known.clone() }),
            }
        });
        let steps: Vec<_> = steps.collect();
        if let Some(output) = &mut output {
            let used = steps.iter().flatten().flat_map(|step| &step.broadcasts).chain(&output.sink_broadcasts);
            output.broadcasts = Vec::from_iter(used.copied().collect::<std::collections::BTreeSet<BroadcastId>>());
        }
        Found { steps, sink: output, fits }
    }

    pub fn step(&self, key: u64) -> Option<&StepOutput> {
        self.steps.get(&key)
    }

    pub fn sink(&self, key: u64) -> Option<&TaskOutput> {
        self.sinks.get(&key).map(|sink| &sink.output)
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &StepOutput> {
        self.steps.values().chain(self.all_sinks().flat_map(|sink| &sink.steps))
    }

    pub fn all_sinks(&self) -> impl Iterator<Item = &TaskOutput> {
        self.sinks.values().map(|sink| &sink.output)
    }

    pub fn all_sinks_mut(&mut self) -> impl Iterator<Item = &mut TaskOutput> {
        self.sinks.values_mut().map(|sink| &mut sink.output)
    }

    pub fn entries(&self) -> usize {
        self.steps.len() + self.all_sinks().map(|sink| 2 + sink.steps.len() + sink.buckets.len() / 4).sum::<usize>()
    }

    pub fn records(&self) -> u64 {
        self.steps.values().fold(0, |sum, step| sum.saturating_add(step.records))
    }
}

impl Found {
    /// Whether all of the output is known.
    pub fn is_complete(&self, plan: &TaskPlan) -> bool {
        let has = |(step, found): (&Step, &Option<StepOutput>)| {
            found.as_ref().is_some_and(|found| !step.keep || found.kept.is_some())
        };
        let threw = self.sink.as_ref().is_some_and(|sink| sink.error.is_some());
        self.fits && self.sink.is_some() && (threw || plan.steps.iter().zip(&self.steps).all(has))
    }

    pub fn into_output(self) -> TaskOutput {
        TaskOutput { steps: self.steps.into_iter().map_while(|step| step).collect(), ..self.sink.unwrap_or_default() }
    }
}

pub(super) fn shape<'a>(keys: &'a Keys, plan: &'a TaskPlan) -> impl Iterator<Item = (u64, Role)> + 'a {
    keys.steps.iter().copied().zip(plan.steps.iter().map(Role::of))
}

/// The earlier steps that a step reads.
pub(super) fn parents(step: &Step) -> impl Iterator<Item = usize> + '_ {
    let inputs = if let StepWork::Compute { inputs, .. } = &step.work { &inputs[..] } else { &[] };
    inputs.iter().filter_map(|input| if let Input::Step(index) = input { Some(*index) } else { None })
}

/// Such a step runs to its end, whatever the sink does.
fn feeds_a_kept_step(plan: &TaskPlan) -> Vec<bool> {
    let mut feeds: Vec<_> = plan.steps.iter().map(|step| step.keep).collect();
    for (index, step) in plan.steps.iter().enumerate().rev() {
        if feeds[index] {
            parents(step).for_each(|parent| feeds[parent] = true);
        }
    }
    feeds
}

/// Which steps gave all that they have.
fn whole_steps(plan: &TaskPlan, output: &TaskOutput) -> Vec<bool> {
    let unasked = |(step, given): (&Step, &StepOutput)| step.keep && given.kept.is_none();
    let is_sound = output.error.is_none() && !plan.steps.iter().zip(&output.steps).any(unasked);
    let ran_out = !output.stops_early && output.steps.iter().all(|step| step.unread == 0.0);
    let steps = feeds_a_kept_step(plan).into_iter().zip(&output.steps);
    steps.map(|(feeds, given)| is_sound && given.unread == 0.0 && (ran_out || feeds)).collect()
}

/// The same recording always gives the same file.
fn sorted<S: Serializer>(map: &HashMap<u64, impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(map).serialize(serializer)
}
