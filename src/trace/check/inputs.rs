//! A task computes only from what it has read, and reads only what is there.
//!
//! The driver may believe in data that is gone, so a task may set out to read it. The violation is to arrive.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::{Guard, Verdict, World, require};
use crate::{trace::*, units::*};

#[derive(Default)]
pub struct Inputs<'t> {
    shuffles: HashMap<ShuffleId, Shuffle<'t>>,
    /// How many map outputs of a shuffle a node holds.
    outputs: HashMap<(ShuffleId, NodeId), u32>,
    /// Phases and transfers that set out to read what was not there, and the flow that does.
    doomed: HashMap<EventId, &'t Flow>,
    /// Files that have been read from each node's disk.
    paged: HashSet<(BlockId, NodeId)>,
    /// What has reached each running task.
    received: HashMap<TaskId, HashMap<BlockId, Bytes>>,
}

#[derive(Default)]
struct Shuffle<'t> {
    ever_written: u32,
    /// Map outputs with no copy left, each with the event that took the last.
    gone: BTreeSet<(EventId, u32)>,
    sizes: &'t [Bytes],
}

impl<'t> Guard<'t> for Inputs<'t> {
    fn see(&mut self, world: &World<'t>, id: EventId, kind: &'t EventKind) -> Verdict {
        let arrived = self.arrive(world, id, kind);
        arrived.and(self.follow(world, id, kind))
    }
}

impl<'t> Inputs<'t> {
    fn arrive(&mut self, world: &World<'t>, id: EventId, kind: &EventKind) -> Verdict {
        let Some((began, flows)) = world.arrivals(id) else { return Ok(()) };
        if let EventKind::PhaseStarted { task, .. }
        | EventKind::TaskPlanned { task, .. }
        | EventKind::TaskEnded { task, .. } = kind
        {
            let here = Place::Memory(world.task(*task).info.node);
            for flow in flows.iter().filter(|flow| flow.to == here && flow.data != BlockId::Message) {
                *self.received.entry(*task).or_default().entry(flow.data).or_default() += flow.bytes;
                if let (BlockId::Input { .. } | BlockId::Saved { .. }, Place::Disk(node)) = (flow.data, flow.from) {
                    self.paged.insert((flow.data, node));
                }
            }
        }
        let Some(flow) = self.doomed.remove(&began) else { return Ok(()) };
        let from = flow.from.node().map_or("the cluster".into(), |node| format!("node {node}"));
        let name = world.name(flow.data);
        Err((super::Rule::LostData, format!("{name} arrives from {from}, which did not have it at event {began}")))
    }

    fn follow(&mut self, world: &World<'t>, id: EventId, kind: &'t EventKind) -> Verdict {
        use EventKind::*;
        match *kind {
            Stored { node, data: data @ BlockId::MapOutput { shuffle, map }, medium, .. }
                if world.copy(data, node, medium).is_none() =>
            {
                *self.outputs.entry((shuffle, node)).or_default() += 1;
                let state = self.shuffles.entry(shuffle).or_default();
                match world.history(data) {
                    None => state.ever_written += 1,
                    Some(history) => drop(history.last_dropped.map(|(when, _)| state.gone.remove(&(when, map)))),
                }
            }
            Dropped { node, data: data @ BlockId::MapOutput { shuffle, map }, medium, .. }
                if world.copy(data, node, medium).is_some() =>
            {
                *self.outputs.entry((shuffle, node)).or_default() -= 1;
                if world.holders(data).len() == 1 {
                    self.shuffles.entry(shuffle).or_default().gone.insert((id, map));
                }
            }
            ShuffleSized { shuffle, ref reducers } => self.shuffles.entry(shuffle).or_default().sizes = reducers,
            TransferStarted { purpose, ref flows } => self.start_transfer(world, id, purpose, flows)?,
            TaskPlanned { task, ref steps, .. } => follows_lineage(world, task, steps)?,
            PhaseStarted { task, phase, ref flows, .. } => {
                if phase != Phase::Write {
                    self.set_out(world, id, flows);
                }
                if phase == Phase::Compute {
                    self.has_inputs(world, task)?;
                }
            }
            TaskEnded { task, ref outcome } => {
                let verdict = if *outcome == Outcome::Succeeded { self.has_inputs(world, task) } else { Ok(()) };
                self.received.remove(&task);
                verdict?;
            }
            _ => {}
        }
        Ok(())
    }

    fn set_out(&mut self, world: &World, id: EventId, flows: &'t [Flow]) {
        if let Some(flow) = flows.iter().find(|flow| !self.is_there(world, flow)) {
            self.doomed.insert(id, flow);
        }
    }

    fn start_transfer(&mut self, world: &World, id: EventId, purpose: Purpose, flows: &'t [Flow]) -> Verdict {
        let pipeline = flows.windows(2).all(|hop| hop[0].data == hop[1].data && hop[0].to.node() == hop[1].from.node());
        require!(pipeline, LostData, "a transfer passes on data from a node that it has not reached");
        let Some(first) = flows.first() else { return Ok(()) };
        let in_hand = match (purpose, world.kind(world.cause(id)), first.data) {
            (Purpose::Eviction, &EventKind::Dropped { node, data, .. }, _) => {
                data == first.data && first.from.node() == Some(node)
            }
            (Purpose::Checkpoint, EventKind::TaskEnded { task, .. }, BlockId::Saved { rdd, partition }) => {
                first.from.node() == Some(world.task(*task).info.node) && world.in_hand(rdd, partition)
            }
            _ => false,
        };
        if !in_hand {
            self.set_out(world, id, &flows[..1]);
        }
        Ok(())
    }

    fn is_there(&self, world: &World, flow: &Flow) -> bool {
        let (node, media): (_, &[Medium]) = match flow.from {
            Place::Memory(node) => (node, &[Medium::Memory, Medium::OffHeap, Medium::RamDisk]),
            Place::Disk(node) => (node, &[Medium::Disk]),
            Place::Unknown => return false,
            Place::Driver => return matches!(flow.data, BlockId::Message | BlockId::Broadcast(_)),
            Place::Many => return matches!(flow.data, BlockId::Buckets(_) | BlockId::Broadcast(_)),
        };
        let holds = |data| media.iter().any(|&medium| world.copy(data, node, medium).is_some());
        world.health(node) != Health::Down
            && match flow.data {
                BlockId::Message | BlockId::Spill => true,
                BlockId::Buckets(shuffle) => self.outputs.get(&(shuffle, node)).is_some_and(|&count| count > 0),
                // The operating system may still have a file that was read from its disk.
                data if self.paged.contains(&(data, node)) => {
                    holds(data) || world.copy(data, node, Medium::Disk).is_some()
                }
                data => holds(data),
            }
    }

    fn has_inputs(&self, world: &World, task: TaskId) -> Verdict {
        let steps = world.task(task).steps;
        let sets_up = matches!(world.stage_of(task).kind, StageKind::Setup | StageKind::Cleanup);
        require!(sets_up || !steps.is_empty(), Inputs, "task {task} does its work without a plan");
        let mut reducers = BTreeMap::<ShuffleId, BTreeSet<u32>>::new();
        for &StepInfo { rdd, partition, origin, .. } in steps {
            let mut reduce = |shuffle| reducers.entry(shuffle).or_default().insert(partition);
            let needed = match origin {
                Origin::Cached { .. } => Some(BlockId::Rdd { rdd, partition }),
                Origin::Saved { .. } => Some(BlockId::Saved { rdd, partition }),
                Origin::Forwarded { shuffle } => {
                    reduce(shuffle);
                    None
                }
                Origin::Computed => {
                    for parent in world.parents(rdd, partition) {
                        if let Edge::Wide { shuffle, .. } = parent.edge {
                            reduce(shuffle);
                        }
                    }
                    world.rdds[rdd.index()].input.map(|_| BlockId::Input { rdd, partition })
                }
            };
            if let Some(data) = needed {
                let read = self.amount(task, data).is_some();
                require!(read, Inputs, "task {task} computes before it has read {}", world.name(data));
            }
        }
        reducers.into_iter().try_for_each(|(shuffle, reducers)| self.has_fetched(world, task, shuffle, &reducers))
    }

    fn amount(&self, task: TaskId, data: BlockId) -> Option<Bytes> {
        self.received.get(&task)?.get(&data).copied()
    }

    fn has_fetched(&self, world: &World, task: TaskId, shuffle: ShuffleId, reducers: &BTreeSet<u32>) -> Verdict {
        let maps = world.mapped.get(&shuffle).map(|rdd| world.rdds[rdd.index()].partitions);
        let state = self.shuffles.get(&shuffle);
        require!(
            maps == Some(state.map_or(0, |state| state.ever_written)),
            Inputs,
            "task {task} computes before every map task of shuffle {shuffle} has finished"
        );
        let Some(state) = state else { return Ok(()) };
        if let Some(&(when, map)) = state.gone.first() {
            require!(
                when > world.task(task).started,
                LostData,
                "task {task} computes from map output {map} of shuffle {shuffle}, which has been gone since event {when}"
            );
        }
        let due: Bytes = reducers.iter().filter_map(|&reducer| state.sizes.get(reducer as usize)).copied().sum();
        let fetched = self.amount(task, BlockId::Buckets(shuffle)).unwrap_or_default();
        // Each map output's share is rounded to whole bytes.
        require!(
            fetched + Bytes(state.ever_written.into()) >= due,
            Inputs,
            "task {task} computes when it has fetched only {fetched} of its {due} from shuffle {shuffle}"
        );
        Ok(())
    }
}

/// The parent's partitions that one reads. The engine has its own account of this, which is what is being checked.
fn read_by(narrow: &Narrow, partition: u32) -> Vec<u32> {
    match *narrow {
        Narrow::OneToOne => vec![partition],
        Narrow::Range { start, count } if (start..start.saturating_add(count)).contains(&partition) => {
            vec![partition - start]
        }
        Narrow::Grid { stride: stride @ 1.., count: count @ 1.. } => {
            let row = u64::from(stride) * u64::from(count);
            vec![(u64::from(partition) % row / u64::from(stride)) as u32]
        }
        Narrow::Groups(ref groups) => groups.get(partition as usize).cloned().unwrap_or_default(),
        Narrow::Range { .. } | Narrow::Grid { .. } => Vec::new(),
    }
}

/// The plan ends in the task's own partition, and each computed step comes after those that it reads.
fn follows_lineage(world: &World, task: TaskId, steps: &[StepInfo]) -> Verdict {
    let mut ready = HashSet::default();
    for &StepInfo { rdd, partition, origin, .. } in steps {
        if origin == Origin::Computed {
            let name = || world.partition_name(rdd, partition);
            require!(!world.cut.contains(&rdd), Inputs, "task {task} computes {}, whose lineage has been cut", name());
            for parent in world.parents(rdd, partition) {
                let Edge::Narrow(narrow) = &parent.edge else { continue };
                for source in read_by(narrow, partition) {
                    require!(
                        ready.contains(&(parent.rdd, source)),
                        Inputs,
                        "task {task} computes {} without {}",
                        name(),
                        world.partition_name(parent.rdd, source)
                    );
                }
            }
        }
        ready.insert((rdd, partition));
    }
    let (rdd, partition) = (world.stage_of(task).rdd, world.task(task).info.partition);
    require!(
        steps.last().is_none_or(|last| (last.rdd, last.partition) == (rdd, partition)),
        Inputs,
        "task {task}'s plan does not end in {}",
        world.partition_name(rdd, partition)
    );
    Ok(())
}
