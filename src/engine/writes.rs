//! A task's `Write` phase: map output, blocks on disk, second copies, and files.
//!
//! What a task writes counts only once it has succeeded.

use super::{
    Engine,
    blocks::{Arrival, memory_of},
    holdings::{Content, Replica, is_file},
    planner::Goal,
    reads::place_of,
    table::coordinates,
    task::{Task, Workings},
};
use crate::{
    cluster::{Machine, Replicas},
    trace::{BlockId, EventKind, Flow, Health, Medium, Phase, Place, StorageLevel},
    units::{EventId, NodeId, TaskId},
};

#[derive(Clone, Debug)]
pub(super) struct Write {
    pub data: BlockId,
    pub content: Content,
    /// One copy goes to the writer's own disk.
    local: bool,
    pub targets: Vec<Target>,
}

/// A place, as it was when a write to it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub at: Replica,
    is_file: bool,
    life: u32,
}

impl Write {
    pub fn new(data: BlockId, content: Content, local: bool) -> Self {
        Self { data, content, local, targets: Vec::new() }
    }

    /// A pipeline: each node passes the bytes on as it stores them.
    pub fn flows(&self, mut from: Place) -> impl Iterator<Item = Flow> + '_ {
        self.targets.iter().map(move |target| Flow {
            from: std::mem::replace(&mut from, Place::Memory(target.at.node)),
            to: place_of(target.at),
            data: self.data,
            bytes: self.content.bytes,
        })
    }
}

impl Engine {
    pub(super) fn block_copies(&self, level: StorageLevel) -> usize {
        usize::from(level.replicas).max(self.least_copies())
    }

    fn least_copies(&self) -> usize {
        if self.config.strategy.replicates() { 2 } else { 1 }
    }

    pub(super) fn wanted_copies(&self, data: BlockId) -> usize {
        match data {
            BlockId::Rdd { rdd, .. } => self.level(rdd).map_or(0, |level| self.block_copies(level)),
            BlockId::MapOutput { .. } => self.least_copies(),
            _ if is_file(data) => self.config.settings.dfs.replicas as usize,
            _ => 0,
        }
    }

    /// What a task must have in the file system before it is done.
    pub(super) fn files_of(&self, task: &Task, work: &Workings) -> Vec<(BlockId, Content)> {
        let (stage, partition) = (self.stage(task.stage), task.context.partition);
        let saved = match stage.goal {
            Goal::Save => Some(stage.rdd),
            Goal::Result => self.job.fused,
            _ => None,
        };
        let saved = saved.and_then(|rdd| {
            let step = work.outline.plan.steps.iter().rposition(|step| step.rdd == rdd)?;
            Some((BlockId::Saved { rdd, partition }, work.measure.steps[step].content.clone()?))
        });
        let part = work.measure.written.zip(work.measure.steps.last()).map(|(bytes, last)| {
            (
                BlockId::Output { job: self.job.replays.unwrap_or(self.job.id), partition },
                Content::outside(bytes, last.output.records() as u64),
            )
        });
        saved.into_iter().chain(part).collect()
    }

    pub(super) fn outputs_of(&self, id: TaskId) -> Vec<Write> {
        let task = self.task(id);
        let output = self.stage(task.stage).output(task.index).filter(|data| !is_file(*data));
        let outputs =
            output.zip(task.work().measure.product.clone()).into_iter().chain(self.files_of(task, task.work()));
        outputs.map(|(data, content)| Write::new(data, content, true)).collect()
    }

    pub(super) fn write(&mut self, id: TaskId) {
        let node = self.task(id).node;
        let mut writes = self.task_mut(id).writes.take().unwrap_or_default();
        writes.iter_mut().for_each(|write| self.aim(write, node));
        let flows: Vec<_> = writes.iter().flat_map(|write| write.flows(Place::Memory(node))).collect();
        self.task_mut(id).writes = Some(writes);
        // A task that cannot be heard from goes through an empty phase, and stands still at its end.
        if flows.is_empty() && self.is_up(node) { self.report(id) } else { self.begin_phase(id, Phase::Write, flows) }
    }

    pub(super) fn aim(&self, write: &mut Write, writer: NodeId) {
        let mut nodes = Replicas::from_slice(&[writer]);
        self.add_holders(write.data, &mut nodes, self.wanted_copies(write.data));
        let target = |&node: &NodeId| match write.data {
            BlockId::Rdd { .. } if node == writer => self.target(write.data, Replica { node, medium: Medium::Disk }),
            _ => self.target_on(node, write.data, &write.content),
        };
        write.targets = nodes.iter().skip(usize::from(!write.local)).map(target).collect();
    }

    /// Adds nodes that could take another copy, until there are `count`.
    pub(super) fn add_holders(&self, data: BlockId, nodes: &mut Replicas, count: usize) {
        let usable =
            |machine: &Machine| if is_file(data) { machine.serves_files() } else { machine.health == Health::Up };
        let (owner, partition) = coordinates(data);
        self.cluster.add_replicas(nodes, count, owner as usize + partition as usize / self.executors.len(), usable);
        // Spark would rather have a second executor on the same host than none.
        for machine in
            self.cluster.machines().iter().take(if is_file(data) || nodes.len() >= count { 0 } else { usize::MAX })
        {
            if nodes.len() < count && usable(machine) && !nodes.contains(&machine.id) {
                nodes.push(machine.id);
            }
        }
    }

    pub(super) fn target_on(&self, node: NodeId, data: BlockId, content: &Content) -> Target {
        let has_room = || self.executor(node).ram_disk + content.bytes <= self.cluster[node].memory;
        let medium = match data {
            BlockId::Rdd { rdd, .. } => self.level(rdd).and_then(memory_of).unwrap_or(Medium::Disk),
            BlockId::Saved { rdd, .. } if self.rdd(rdd).converted && has_room() => Medium::RamDisk,
            _ => Medium::Disk,
        };
        self.target(data, Replica { node, medium })
    }

    pub(super) fn target(&self, data: BlockId, at: Replica) -> Target {
        self.as_it_is(at, is_file(data))
    }

    pub(super) fn executor_target(&self, at: Replica) -> Target {
        self.as_it_is(at, false)
    }

    pub(super) fn is_intact(&self, target: &Target) -> bool {
        *target == self.as_it_is(target.at, target.is_file)
    }

    fn as_it_is(&self, at: Replica, is_file: bool) -> Target {
        let executor = self.executor(at.node);
        Target { at, is_file, life: if is_file { executor.disk_life } else { executor.life } }
    }

    pub(super) fn commit(&mut self, write: &Write, cause: EventId) {
        let (data, content) = (write.data, &write.content);
        for &Target { at, .. } in &write.targets {
            let BlockId::Rdd { rdd, .. } = data else {
                if !self.holdings.holds(at.node, data) {
                    self.store(data, at, content, cause);
                }
                continue;
            };
            let Some(level) = self.level(rdd).filter(|_| !self.holdings.holds(at.node, data)) else { continue };
            if at.medium != Medium::Disk {
                let Err(reason) = self.admit(data, at, content, Arrival::Sized, cause) else { continue };
                let bytes = self.footprint(data, at.medium, content);
                self.record(cause, EventKind::NotAdmitted { node: at.node, data, bytes, reason });
            }
            if level.disk {
                self.store(data, Replica { medium: Medium::Disk, ..at }, content, cause);
            }
        }
    }
}
