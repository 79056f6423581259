//! One attempt at a stage: its tasks that are yet to launch, where each would like to run, and how long they have
//! waited. Delay scheduling has one timer and one allowed level for the whole set.

use std::collections::VecDeque;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{
    cluster::Machine,
    rdd::{TaskOutput, TaskPlan},
    trace::Locality,
    units::{EventId, SimSpan, SimTime},
};

pub(super) const LEVELS: [Locality; 5] =
    [Locality::ProcessLocal, Locality::NodeLocal, Locality::NoPreference, Locality::RackLocal, Locality::Any];

/// A level, and the node, host or rack that it is about.
type Spot = (Locality, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    /// Its output existed when the attempt began.
    #[default]
    Absent,
    Pending,
    Launched,
    Done,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub status: Status,
    pub attempts: u32,
    pub failures: u32,
    /// Its real work is done, or in hand.
    pub prepared: bool,
    /// A bit for each level at which it is queued.
    levels: u8,
}

#[derive(Debug)]
pub(super) struct TaskSet {
    pub attempt: u32,
    pub submitted: EventId,
    /// No task launches before this.
    pub ready: SimTime,
    pub entries: Vec<Entry>,
    pub unfinished: usize,
    pub durations: Vec<SimSpan>,
    /// Of the tasks that have succeeded.
    pub records: u64,
    pub stragglers: Vec<usize>,
    /// Tasks and their attempts, in the order in which to compute them ahead.
    pub unprepared: VecDeque<(usize, u32)>,
    pub ahead: HashMap<usize, (TaskPlan, TaskOutput)>,
    /// Stacks, from which a launched task is removed only when it comes to the top.
    queues: HashMap<Spot, Vec<u32>>,
    pending: [usize; LEVELS.len()],
    allowed: usize,
    allowed_since: SimTime,
    refused_since_reset: bool,
}

fn spot(level: Locality, machine: &Machine) -> Spot {
    match level {
        Locality::ProcessLocal => (level, machine.id.0),
        Locality::NodeLocal => (level, machine.host),
        Locality::RackLocal => (level, machine.rack),
        Locality::NoPreference | Locality::Any => (level, 0),
    }
}

/// The machines that a task prefers, best first, and the levels at which it prefers them.
pub(super) type Wishes<'a> = (SmallVec<[&'a Machine; 3]>, &'a [Locality]);

impl TaskSet {
    pub fn new(attempt: u32, submitted: EventId, ready: SimTime, size: usize, missing: &[usize]) -> Self {
        Self {
            attempt,
            submitted,
            ready,
            entries: vec![Entry::default(); size],
            unfinished: missing.len(),
            durations: Vec::new(),
            records: 0,
            stragglers: Vec::new(),
            unprepared: VecDeque::new(),
            ahead: HashMap::default(),
            queues: HashMap::default(),
            pending: [0; LEVELS.len()],
            allowed: 0,
            allowed_since: ready,
            refused_since_reset: false,
        }
    }

    pub fn pending_at(&self, level: Locality) -> usize {
        self.pending[level as usize]
    }

    pub fn wants_cores(&self) -> bool {
        self.pending_at(Locality::Any) > 0 || !self.stragglers.is_empty()
    }

    /// Puts tasks at the front, in order. A machine is offered first those for which it is the first choice.
    pub fn queue(&mut self, tasks: &[(usize, Wishes<'_>)]) {
        for (index, _) in tasks {
            let entry = &mut self.entries[*index];
            if entry.status != Status::Pending {
                entry.prepared = false;
                self.unprepared.push_back((*index, entry.attempts));
            }
            self.set_status(*index, Status::Pending);
        }
        let choices = tasks.iter().map(|task| task.1.0.len()).max().unwrap_or(0);
        for choice in (0..choices).rev() {
            for (index, (machines, levels)) in tasks.iter().rev() {
                for (machine, &level) in machines.get(choice).into_iter().cycle().zip(*levels) {
                    self.push(spot(level, machine), *index);
                }
            }
        }
        for (index, (machines, _)) in tasks.iter().rev() {
            if machines.is_empty() {
                self.push((Locality::NoPreference, 0), *index);
            }
            self.push((Locality::Any, 0), *index);
        }
    }

    /// Empties the queues, and returns the tasks that were in them.
    pub fn unqueue_all(&mut self) -> Vec<usize> {
        self.queues.clear();
        (0..self.entries.len()).filter(|&index| self.entries[index].status == Status::Pending).collect()
    }

    fn push(&mut self, spot: Spot, index: usize) {
        self.queues.entry(spot).or_default().push(index as u32);
        let (levels, bit) = (&mut self.entries[index].levels, 1 << spot.0 as u8);
        self.pending[spot.0 as usize] += usize::from(*levels & bit == 0);
        *levels |= bit;
    }

    pub fn set_status(&mut self, index: usize, status: Status) {
        let entry = &mut self.entries[index];
        let levels = std::mem::take(&mut entry.levels);
        for (level, pending) in self.pending.iter_mut().enumerate() {
            *pending -= usize::from(levels >> level & 1);
        }
        let old = std::mem::replace(&mut entry.status, status);
        self.unfinished = self.unfinished + usize::from(old == Status::Done) - usize::from(status == Status::Done);
        self.stragglers.retain(|&straggler| straggler != index);
    }

    /// The pending task that suits a machine best, of those no worse than `worst`.
    pub fn take(&mut self, machine: &Machine, worst: Locality) -> Option<(usize, Locality)> {
        for level in LEVELS.into_iter().filter(|&level| level <= worst) {
            let Some(queue) = self.queues.get_mut(&spot(level, machine)) else { continue };
            while let Some(index) = queue.pop().map(|index| index as usize) {
                if self.entries[index].status == Status::Pending {
                    self.set_status(index, Status::Launched);
                    return Some((index, level));
                }
            }
        }
        None
    }

    /// The level drops by one after each wait, and at once if no task could use it.
    pub fn allowed_level(&mut self, now: SimTime, wait: SimSpan) -> Locality {
        while let Some(&level) = LEVELS.get(self.allowed).filter(|&&level| level != Locality::Any) {
            let wait = if level == Locality::NoPreference { SimSpan::ZERO } else { wait };
            if self.pending_at(level) == 0 {
                self.allowed_since = now;
            } else if now - self.allowed_since >= wait {
                self.allowed_since += wait;
            } else {
                break;
            }
            self.allowed += 1;
        }
        LEVELS[self.allowed]
    }

    /// The wait starts again only after a round that launched something and left no core idle for locality's sake.
    pub fn end_round(&mut self, now: SimTime, best: Option<Locality>, refused: bool, every_core: bool) {
        if refused {
            self.refused_since_reset = true;
        } else if let Some(best) = best.filter(|_| every_core || !self.refused_since_reset) {
            (self.allowed, self.allowed_since, self.refused_since_reset) = (best as usize, now, false);
        }
    }
}
