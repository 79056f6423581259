//! Work is done again only if its result is not at hand, and then cites what became of that result.

use foldhash::HashMap;

use super::{Guard, Verdict, World, require, world::computed};
use crate::{trace::*, units::*};

type Partition = (RddId, u32);

#[derive(Default)]
pub struct Repeats {
    /// The last task to compute each partition and succeed.
    done: HashMap<Partition, TaskId>,
    /// What each cited plan computed, sorted, since many tasks may cite one long plan.
    cited: HashMap<EventId, Vec<Partition>>,
}

impl<'t> Guard<'t> for Repeats {
    fn see(&mut self, world: &World<'t>, id: EventId, kind: &'t EventKind) -> Verdict {
        match *kind {
            EventKind::TaskEnded { task, outcome: Outcome::Succeeded } => {
                self.done.extend(computed(world.task(task).steps).map(|partition| (partition, task)));
                Ok(())
            }
            EventKind::TaskPlanned { task, ref steps, repeats } => {
                let cited = match repeats {
                    Some(repeat) => self.cites_truly(world, task, steps, repeat, world.cause(id)),
                    None => self.is_new(world, task, steps),
                };
                is_needed(world, task, steps).and(cited)
            }
            _ => Ok(()),
        }
    }
}

impl Repeats {
    fn is_new(&self, world: &World, task: TaskId, steps: &[StepInfo]) -> Verdict {
        for (rdd, partition) in computed(steps) {
            let earlier = self.done.get(&(rdd, partition)).copied().unwrap_or(task);
            require!(
                earlier == task,
                Recomputation,
                "task {task} computes {} as task {earlier} did, and gives no reason",
                world.partition_name(rdd, partition)
            );
        }
        if let Some(data) = world.product(task) {
            let lost = world.history(data).filter(|history| history.holders.is_empty()).and_then(|it| it.last_dropped);
            require!(
                lost.is_none_or(|(_, reason)| reason == DropReason::Discarded),
                Recomputation,
                "task {task} makes {} again, and gives no reason",
                world.name(data)
            );
        }
        Ok(())
    }

    fn cites_truly(&mut self, world: &World, task: TaskId, steps: &[StepInfo], why: Repeat, cause: EventId) -> Verdict {
        use {DropReason as Reason, EventKind::*};
        let makes = |data| match data {
            _ if world.product(task) == Some(data) => true,
            // A Hadoop job keeps no map output, so a file that it wrote takes its maps again.
            BlockId::Saved { rdd, .. } if world.feeds(task, rdd) => true,
            BlockId::Rdd { rdd, partition } | BlockId::Saved { rdd, partition } => {
                computed(steps).any(|step| step == (rdd, partition))
            }
            _ => false,
        };
        let still_missing = |data| world.history(data).is_none_or(|history| history.last_stored < Some(cause));
        let same_work = |other: TaskId| {
            let work = |task| (world.stage_of(task).rdd, world.stage_of(task).kind, world.task(task).info.partition);
            other != task && work(other) == work(task)
        };
        let concerns_it = match (why, world.kind(cause)) {
            (Repeat::Lost, &Dropped { data, reason: Reason::Lost, .. })
            | (Repeat::RolledBack, &Dropped { data, reason: Reason::RolledBack, .. })
            | (Repeat::Evicted, &Dropped { data, reason: Reason::Evicted | Reason::EvictedForExecution, .. })
            | (Repeat::NotAdmitted, &NotAdmitted { data, .. }) => makes(data) && still_missing(data),
            (Repeat::RolledBack, Restarted) => true,
            (Repeat::Interrupted | Repeat::Retry, TaskEnded { task: other, outcome }) => {
                *outcome != Outcome::Succeeded && same_work(*other)
            }
            (Repeat::Speculation, TaskStarted(other)) => world.task(task).info.speculative && same_work(other.task),
            (Repeat::Uncached, TaskPlanned { task: other, steps: theirs, .. }) => {
                let theirs = self.cited.entry(cause).or_insert_with(|| {
                    let mut partitions: Vec<_> = computed(theirs).collect();
                    partitions.sort_unstable();
                    partitions
                });
                *other != task && computed(steps).any(|step| theirs.binary_search(&step).is_ok())
            }
            _ => {
                let message =
                    format!("task {task} repeats work because {}, but event {cause} is no such thing", claim(why));
                return Err((super::Rule::Recomputation, message));
            }
        };
        require!(
            concerns_it,
            Recomputation,
            "task {task} repeats work because {}, but event {cause} does not concern that work",
            claim(why)
        );
        Ok(())
    }
}

fn claim(why: Repeat) -> &'static str {
    match why {
        Repeat::Lost => "data was lost",
        Repeat::RolledBack => "data was thrown away",
        Repeat::Interrupted => "an attempt was cut short",
        Repeat::Evicted => "a block was evicted",
        Repeat::NotAdmitted => "a block found no room",
        Repeat::Retry => "an attempt failed",
        Repeat::Speculation => "an attempt is slow",
        Repeat::Uncached => "nothing kept an earlier task's work",
    }
}

/// Nothing that the task computes was at hand on a healthy node when it started.
fn is_needed(world: &World, task: TaskId, steps: &[StepInfo]) -> Verdict {
    let state = world.task(task);
    let kept = computed(steps)
        .flat_map(|(rdd, partition)| [BlockId::Rdd { rdd, partition }, BlockId::Saved { rdd, partition }]);
    let output = world.product(task).filter(|data| matches!(data, BlockId::MapOutput { .. }));
    for data in kept.chain(output).filter(|_| world.health(state.info.node) == Health::Up) {
        let usable = |stored| stored < state.started && !is_draft(world, data, stored);
        let Some(history) = world.history(data).filter(|history| history.last_stored.is_some_and(usable)) else {
            continue;
        };
        if let Some(node) = history.holders.iter().find(|&&node| world.health(node) == Health::Up) {
            let message = format!("task {task} makes {} again, though node {node} holds it", world.name(data));
            return Err((super::Rule::Recomputation, message));
        }
    }
    Ok(())
}

/// Spark reads nothing of a checkpoint job's files until the job has succeeded and cut the lineage.
fn is_draft(world: &World, data: BlockId, stored: EventId) -> bool {
    let spark = matches!(world.kind(EventId(0)), EventKind::RunStarted(run) if !run.strategy.is_hadoop());
    let in_background = matches!(
        world.kind(world.cause(world.cause(stored))),
        EventKind::TransferStarted { purpose: Purpose::Checkpoint, .. }
    );
    matches!(data, BlockId::Saved { .. }) && spark && !in_background
}
