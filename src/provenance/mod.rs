//! Where each record came from.
//!
//! A front end reports how each step's records follow from its inputs'. An ordinary run watches only the first few,
//! and some of those enter the trace. A run that follows one record watches them all.

mod follow;
mod lists;
mod shown;

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
pub use follow::{Ancestry, Graph, InputRecord, Target};
pub use lists::Destination;

use crate::{
    rdd::{MOST_SHOWN, StepWork, TaskOutput, TaskPlan, Watch},
    trace::{Part, ShownPart, TaskRecords},
    units::{RddId, TaskId},
};

/// Only the end of a very long chain is shown.
const SHOWN_STEPS: usize = 256;
/// These come first in every RDD, and are always shown.
pub const SHOWN_PARTITIONS: u32 = 8;
/// Once a run has watched this many records, it shows only the first partitions, and only small ones whole.
const PLENTY: usize = 40_000;
/// From here on it shows only [`LEAST_SHOWN`] of each.
const TOO_MANY: usize = 120_000;
const LEAST_SHOWN: u32 = 4;

/// What a run finds out about its records.
#[derive(Clone, Debug, Default)]
pub enum Tracking {
    /// Enough to draw them.
    #[default]
    Shown,
    Nothing,
    /// Nothing. The trace shows these parts of an earlier run, each when it is first made.
    Recorded(Arc<HashMap<Part, Arc<ShownPart>>>),
    /// Every link, which goes to this graph and not to the trace.
    Follow(Arc<Mutex<Graph>>),
}

#[derive(Debug, Default)]
pub struct Tracker {
    tracking: Tracking,
    shown: shown::Shown,
    /// Of the recorded parts.
    repeated: HashSet<Part>,
    watched: usize,
}

impl Tracker {
    pub fn new(tracking: Tracking) -> Self {
        Self { tracking, ..Self::default() }
    }

    /// Says what to watch in each step. A task that `recovers` from a fault is watched whatever its partition.
    pub fn watch(&self, plan: &mut TaskPlan, recovers: bool, partitions: impl Fn(RddId) -> u32) {
        match &self.tracking {
            Tracking::Shown => {
                for step in plan.steps.iter_mut().rev().take(SHOWN_STEPS) {
                    step.watch = self.share(step.partition, partitions(step.rdd), recovers);
                }
            }
            Tracking::Follow(graph) => {
                let watch = Watch::All(graph.lock().unwrap_or_else(PoisonError::into_inner).wanted.clone());
                plan.steps.iter_mut().for_each(|step| step.watch = watch.clone());
            }
            Tracking::Nothing | Tracking::Recorded(_) => {}
        }
    }

    fn share(&self, partition: u32, partitions: u32, recovers: bool) -> Watch {
        let is_among_few = self.watched < PLENTY && partitions <= MOST_SHOWN || self.watched < TOO_MANY && recovers;
        match self.watched {
            _ if partition >= SHOWN_PARTITIONS && !is_among_few => Watch::Nothing,
            ..PLENTY => Watch::First((MOST_SHOWN * SHOWN_PARTITIONS / partitions.max(1)).clamp(8, MOST_SHOWN)),
            PLENTY..TOO_MANY => Watch::First(MOST_SHOWN / SHOWN_PARTITIONS),
            _ => Watch::First(LEAST_SHOWN),
        }
    }

    /// Takes what the front end watched out of a task's output, and returns what is new to the trace.
    pub fn take(
        &mut self,
        task: TaskId,
        plan: &TaskPlan,
        output: &mut TaskOutput,
        to: Destination,
    ) -> Option<TaskRecords> {
        let (parts, failed) = match &self.tracking {
            Tracking::Nothing => return None,
            Tracking::Shown => {
                let lists = lists::of_task(plan, output, to);
                self.watched += lists.iter().map(|list| list.texts().len() + 1).sum::<usize>();
                self.shown.add(&lists)
            }
            Tracking::Follow(graph) => {
                graph.lock().unwrap_or_else(PoisonError::into_inner).add(lists::of_task(plan, output, to), to.job);
                return None;
            }
            Tracking::Recorded(recorded) => {
                let computed = plan.steps.iter().filter(|step| matches!(step.work, StepWork::Compute { .. }));
                let steps = computed.map(|step| Part::Partition { rdd: step.rdd, partition: step.partition });
                let made = steps.chain(to.parts(plan, output).map(|(part, _)| part));
                let shown = made.filter_map(|part| recorded.get(&part));
                (shown.filter(|shown| self.repeated.insert(shown.part)).cloned().collect(), None)
            }
        };
        (!parts.is_empty() || failed.is_some()).then_some(TaskRecords { task, parts, failed })
    }
}
