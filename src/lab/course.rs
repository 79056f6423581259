//! Enough of a run to aim a fault at it: when things happened, and what each node held.

use foldhash::HashMap;

use crate::{
    trace::{BlockId, Event, EventKind, Medium, Moment, Outcome},
    units::{Bytes, JobId, NodeId, SimTime, StageId},
};

#[derive(Default)]
pub(super) struct Course {
    iterations: HashMap<u32, SimTime>,
    jobs: HashMap<JobId, SimTime>,
    /// When each stage was first submitted, and then when each of its tasks succeeded.
    stages: HashMap<StageId, Vec<SimTime>>,
    /// Each change to what a node stands to lose.
    changes: Vec<(SimTime, NodeId, Stake)>,
    /// The most that any one node cached in memory.
    pub fullest_cache: Bytes,
}

/// Ordered by the bytes of blocks and map output, then by running tasks.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Stake {
    bytes: i128,
    tasks: i32,
}

impl Course {
    pub fn new(events: &[Event]) -> Self {
        let mut course = Self::default();
        let (mut tasks, mut copies) = (HashMap::default(), HashMap::default());
        let mut cached = HashMap::<NodeId, Bytes>::default();
        for event in events {
            let mut change = |node, bytes, tasks| course.changes.push((event.time, node, Stake { bytes, tasks }));
            match event.kind {
                EventKind::IterationStarted { iteration } => {
                    _ = course.iterations.entry(iteration).or_insert(event.time)
                }
                EventKind::JobStarted(ref job) => _ = course.jobs.insert(job.job, event.time),
                EventKind::StageSubmitted { stage, .. } => _ = course.stages.entry(stage).or_insert(vec![event.time]),
                EventKind::TaskStarted(ref task) => {
                    tasks.insert(task.task, (task.stage, task.node));
                    change(task.node, 0, 1);
                }
                EventKind::TaskEnded { task, ref outcome } => {
                    let Some((stage, node)) = tasks.remove(&task) else { continue };
                    change(node, 0, -1);
                    if *outcome == Outcome::Succeeded {
                        course.stages.entry(stage).or_default().push(event.time);
                    }
                }
                EventKind::Stored {
                    node,
                    data: data @ (BlockId::Rdd { .. } | BlockId::MapOutput { .. }),
                    medium,
                    bytes,
                    ..
                } => {
                    copies.insert((node, data, medium), bytes);
                    change(node, bytes.0.into(), 0);
                    if is_cached(data, medium) {
                        let held = cached.entry(node).or_default();
                        *held += bytes;
                        course.fullest_cache = course.fullest_cache.max(*held);
                    }
                }
                EventKind::Dropped { node, data, medium, .. } => {
                    let Some(bytes) = copies.remove(&(node, data, medium)) else { continue };
                    change(node, -i128::from(bytes.0), 0);
                    if is_cached(data, medium) {
                        *cached.entry(node).or_default() -= bytes;
                    }
                }
                _ => {}
            }
        }
        course
    }

    pub fn entries(&self) -> usize {
        self.changes.len()
    }

    /// The end of time, for a moment that never came.
    pub fn time_of(&self, moment: Moment) -> SimTime {
        let time = match moment {
            Moment::Time(time) => Some(time),
            Moment::Iteration(iteration) => self.iterations.get(&iteration).copied(),
            Moment::Job(job) => self.jobs.get(&job).copied(),
            Moment::Stage(stage, share) => self
                .stages
                .get(&stage)
                .and_then(|times| times.get((share * times.len().saturating_sub(1) as f64).ceil() as usize).copied()),
        };
        time.unwrap_or(SimTime::MAX)
    }

    /// The first of `nodes` that stands to lose most at `time`.
    pub fn busiest(&self, time: SimTime, nodes: &[NodeId]) -> Option<NodeId> {
        let mut stakes = HashMap::<NodeId, Stake>::default();
        for (_, node, change) in self.changes.iter().take_while(|(when, ..)| *when <= time) {
            let stake = stakes.entry(*node).or_default();
            stake.bytes += change.bytes;
            stake.tasks += change.tasks;
        }
        nodes.iter().rev().max_by_key(|node| stakes.get(node).copied().unwrap_or_default()).copied()
    }
}

fn is_cached(data: BlockId, medium: Medium) -> bool {
    matches!(data, BlockId::Rdd { .. }) && medium == Medium::Memory
}
