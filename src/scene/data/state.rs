//! What has become of a cell and its records at one moment.

use super::{
    diagram::{Cell, Data, Diagram, Rank, computes, is_lost},
    links::Link,
};
use crate::{
    index::{At, Life, Replica, Task, TraceIndex},
    trace::{BlockId, Medium, Outcome, Phase},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Look {
    /// Nothing says yet that it will be there.
    Unseen,
    Planned,
    /// A file that is there to be read, a task's work in hand, or the driver's.
    Present,
    /// It went through a task, and nothing holds it now.
    Passed,
    Kept(Medium),
    Lost,
}

#[derive(Clone, Copy)]
pub(super) struct State<'a> {
    pub look: Look,
    /// The lane's latest attempt.
    pub task: Option<&'a Task>,
    /// The share of its task's computing that is done.
    pub done: f32,
    /// All its records are there, whatever the task has done.
    pub whole: bool,
    /// Its task is the one that its links from other lanes belong to.
    pub is_last: bool,
}

/// From 0 before it starts to 1 once it has ended.
pub(super) fn progress(life: Life, at: At) -> f32 {
    match (life.started(at), life.end.is_some_and(|end| end.time <= at.time)) {
        (false, _) => 0.0,
        (_, true) => 1.0,
        _ => life.progress(at).clamp(0.0, 0.999),
    }
}

/// How far something is that takes this stretch of a whole.
pub(super) fn within(done: f32, [from, to]: [f32; 2]) -> f32 {
    if done >= to { 1.0 } else { ((done - from) / (to - from)).clamp(0.0, 1.0) }
}

impl<'a> State<'a> {
    pub fn new(index: &'a TraceIndex, diagram: &Diagram, cell: &Cell, at: At) -> Self {
        let lane = &diagram.lanes[cell.lane];
        let mut tasks = lane.tasks.iter().filter_map(|id| index.task(*id));
        let (first, task) = (tasks.clone().next(), tasks.rfind(|task| task.life.started(at)));
        let is_last = task.map(|task| task.info.task) == lane.tasks.last().copied();
        let done = task.map_or(0.0, |task| computed(task, at));
        let (running, ended) = (task.is_some_and(|it| it.life.holds(at)), task.is_some_and(|it| it.life.ended(at)));
        let held = cell.copies.iter().rfind(|copy| copy.life.holds(at));
        let gone = cell.copies.iter().rfind(|copy| copy.life.ended(at));
        // The input is there from the first instant, before the program names it.
        let is_input = |copy: &Replica| matches!(copy.data, BlockId::Input { .. }) && copy.life.start.time <= at.time;
        let is_there = |copy: &Replica| (is_input(copy) || copy.life.started(at)) && !copy.life.ended(at);
        let is_file = matches!(cell.data, Data::Partition { rdd, partition } if {
            let files = [BlockId::Input { rdd, partition }, BlockId::Saved { rdd, partition }];
            let mut copies = files.into_iter().flat_map(|file| index.copies_of(file));
            cell.read_from.is_some() && copies.any(|copy| Some(copy.node) == lane.node && is_there(copy))
        });
        let foreseen = first.is_some() && lane.appears.is_none();
        let (look, whole) = match (held, gone) {
            _ if lane.node.is_none() => (if ended { Look::Present } else { Look::Planned }, ended),
            (Some(copy), _) => (Look::Kept(copy.medium), true),
            (_, Some(copy)) if is_lost(copy) => (Look::Lost, true),
            (_, Some(_)) if !running => (Look::Passed, true),
            _ if task.is_none() && !foreseen => (Look::Unseen, false),
            _ if ended && lane.replaced.is_some_and(|event| at.has_seen(event)) => (Look::Unseen, false),
            _ if lane.rank == Rank::Stopped => (Look::Planned, false),
            _ if is_file && !ended => (Look::Present, true),
            _ if running => (Look::Present, false),
            // Shuffle files are there only if their task succeeds.
            _ if !ended || done == 0.0 || matches!(cell.data, Data::Files { .. }) => (Look::Planned, false),
            _ => (Look::Passed, true),
        };
        Self { look, task, done, whole, is_last }
    }

    /// Whether any of its records can be seen.
    pub fn is_filled(&self) -> bool {
        !matches!(self.look, Look::Unseen | Look::Planned)
    }

    /// How far along a link is. Those that one phase carries take turns, and each overlaps the next.
    pub fn along(&self, cell: &Cell, link: &Link, at: At) -> f32 {
        match link.carried {
            Some(_) if !self.is_last || (self.look == Look::Unseen && self.task.is_some()) => 0.0,
            Some(life) => within(progress(life, at), link.turn),
            None if !self.is_filled() => 0.0,
            None => within(self.done, link.to.map_or([0.0, 1.0], |record| cell.records[record].turn)),
        }
    }

    /// Whether a record is there. With `None`, whether the cell's count is.
    pub fn has(&self, cell: &Cell, record: Option<usize>, at: At) -> bool {
        let mut links = cell.links.iter().filter(|link| record.is_none() || link.to == record).peekable();
        let fetched = links.peek().is_some() && links.all(|it| it.carried.is_some() && self.along(cell, it, at) >= 1.0);
        let turn = record.map_or(0.0, |record| cell.records[record].turn[usize::from(!cell.begins())]);
        match self.look {
            Look::Unseen => false,
            Look::Planned => matches!(cell.data, Data::Result { .. }) && fetched,
            _ => self.whole || fetched || (self.done > 0.0 && self.done >= turn),
        }
    }

    pub fn has_failed(&self, at: At) -> bool {
        self.task.is_some_and(|task| task.life.ended(at) && matches!(task.outcome, Some(Outcome::Failed { .. })))
    }
}

/// From the start of a task's computing until it reports.
fn computed(task: &Task, at: At) -> f32 {
    let start = task.phases.iter().find(|phase| phase.phase == Phase::Compute).map(|phase| phase.start);
    let report = task.phases.iter().rfind(|phase| phase.phase == Phase::Report).map(|phase| phase.start);
    match start {
        Some(start) => progress(Life { start, end: report.or(task.life.end) }, at),
        None => f32::from(computes(task) && task.life.ended(at)),
    }
}
