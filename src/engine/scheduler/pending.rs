//! A stage's tasks that are yet to launch, by where each would like to run.

use foldhash::{HashMap, HashSet};

use super::Preference;
use crate::{trace::Locality, units::NodeId};

/// Best first.
pub const LEVELS: [Locality; 5] =
    [Locality::ProcessLocal, Locality::NodeLocal, Locality::NoPreference, Locality::RackLocal, Locality::Any];

#[derive(Clone, Copy, Debug)]
pub struct ExecutorInfo {
    pub node: NodeId,
    pub host: u32,
    pub rack: u32,
}

/// A pending task, and how near to its data it would run. Only [`PendingTasks`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its number in its stage.
    pub index: usize,
    pub locality: Locality,
}

/// A level, and the node, host or rack that it is about.
type TaskLocation = (Locality, u32);

#[derive(Debug, Default)]
pub struct PendingTasks {
    /// Stacks, from which a launched task is removed only when it comes to the top.
    queues: HashMap<TaskLocation, Vec<u32>>,
    /// For each task, a bit for each level at which it is queued.
    levels: Vec<u8>,
    counts: [usize; LEVELS.len()],
}

fn location(level: Locality, executor: ExecutorInfo) -> TaskLocation {
    match level {
        Locality::ProcessLocal => (level, executor.node.0),
        Locality::NodeLocal => (level, executor.host),
        Locality::RackLocal => (level, executor.rack),
        Locality::NoPreference | Locality::Any => (level, 0),
    }
}

impl PendingTasks {
    pub fn new(tasks: usize) -> Self {
        Self { levels: vec![0; tasks], ..Self::default() }
    }

    /// How many could run at this level. Every task can at `Any`.
    pub fn count(&self, level: Locality) -> usize {
        self.counts[level as usize]
    }

    pub fn contains(&self, index: usize) -> bool {
        self.levels[index] != 0
    }

    /// The task that suits an executor best, of those no worse than `worst`.
    pub fn best_for(&mut self, executor: ExecutorInfo, worst: Locality) -> Option<Candidate> {
        for locality in LEVELS.into_iter().filter(|&level| level <= worst) {
            let Some(queue) = self.queues.get_mut(&location(locality, executor)) else { continue };
            while queue.pop_if(|index| self.levels[*index as usize] == 0).is_some() {}
            if let Some(&index) = queue.last() {
                return Some(Candidate { index: index as usize, locality });
            }
        }
        None
    }

    /// Every pending task, those that suit an executor best first.
    pub fn all_for(&self, executor: ExecutorInfo) -> impl Iterator<Item = Candidate> {
        let mut seen = HashSet::default();
        let queued = LEVELS.into_iter().flat_map(move |locality| {
            let queue = self.queues.get(&location(locality, executor)).into_iter().flatten();
            queue.rev().map(move |&index| Candidate { index: index as usize, locality })
        });
        queued.filter(move |task| self.contains(task.index) && seen.insert(task.index))
    }

    /// Puts tasks at the front, in order. An executor is offered first those for which it is the first choice.
    pub fn add(&mut self, tasks: &[(usize, Preference)], executors: impl Fn(NodeId) -> ExecutorInfo, many_racks: bool) {
        let levels = &[Locality::ProcessLocal, Locality::NodeLocal, Locality::RackLocal][..2 + usize::from(many_racks)];
        tasks.iter().for_each(|task| self.remove(task.0));
        for choice in (0..tasks.iter().map(|task| task.1.nodes.len()).max().unwrap_or(0)).rev() {
            for (index, Preference { nodes, cached }) in tasks.iter().rev() {
                for (&node, &level) in nodes.get(choice).into_iter().cycle().zip(&levels[usize::from(!cached)..]) {
                    self.push(location(level, executors(node)), *index);
                }
            }
        }
        for (index, preference) in tasks.iter().rev() {
            if preference.nodes.is_empty() {
                self.push((Locality::NoPreference, 0), *index);
            }
            self.push((Locality::Any, 0), *index);
        }
    }

    fn push(&mut self, location: TaskLocation, index: usize) {
        self.queues.entry(location).or_default().push(index as u32);
        let (levels, bit) = (&mut self.levels[index], 1 << location.0 as u8);
        self.counts[location.0 as usize] += usize::from(*levels & bit == 0);
        *levels |= bit;
    }

    /// The task launches on that executor.
    pub fn take(&mut self, task: Candidate, executor: ExecutorInfo) {
        let queue = self.queues.get_mut(&location(task.locality, executor));
        queue.and_then(|queue| queue.pop_if(|index| *index as usize == task.index));
        self.remove(task.index);
    }

    pub fn remove(&mut self, index: usize) {
        let levels = std::mem::take(&mut self.levels[index]);
        for (level, count) in self.counts.iter_mut().enumerate() {
            *count -= usize::from(levels >> level & 1);
        }
    }

    /// Empties the queues, and returns the tasks that were in them, to be added again.
    pub fn drain(&mut self) -> Vec<usize> {
        self.queues.clear();
        (0..self.levels.len()).filter(|&index| self.contains(index)).collect()
    }
}
