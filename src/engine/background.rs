//! Transfers that belong to no task: checkpoints, evictions to disk, and making up for lost copies.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};

use super::{
    Engine,
    clock::{Owner, Timer},
    holdings::{Content, Replica, is_file},
    reads::place_of,
    writes::{Target, Write},
};
use crate::{
    cluster::{Legs, Replicas},
    sim::TransferId,
    trace::{BlockId, EventKind, Flow, Medium, Place, Purpose},
    units::{EventId, NodeId, SimSpan},
};

#[derive(Debug, Default)]
pub(super) struct Background {
    /// By the event that started each.
    transfers: BTreeMap<EventId, Transfer>,
    /// What a checkpoint or a repair is carrying now.
    under_way: HashSet<BlockId>,
    repairs: VecDeque<(BlockId, EventId)>,
    /// Repairs that each node is the source of.
    streams: HashMap<NodeId, u32>,
    round_due: bool,
}

#[derive(Debug)]
struct Transfer {
    id: TransferId,
    purpose: Purpose,
    write: Write,
    /// The source, and then the targets.
    ends: Vec<Target>,
}

impl Engine {
    /// The block counts as on disk at once. Only the disk's time is spent in the background.
    pub(super) fn move_to_disk(&mut self, data: BlockId, node: NodeId, content: &Content, cause: EventId) {
        let disk = Replica { node, medium: Medium::Disk };
        self.store(data, disk, content, cause);
        let mut write = Write::new(data, Content::outside(content.bytes, content.records), true);
        write.targets.push(self.target(data, disk));
        let source = self.target(data, Replica { node, medium: Medium::Memory });
        self.start_background(Purpose::Eviction, source, write, Legs::new(), cause);
    }

    pub(super) fn save_in_background(&mut self, data: BlockId, node: NodeId, content: &Content, cause: EventId) {
        if !self.is_available(data) && self.background.under_way.insert(data) {
            let mut write = Write::new(data, content.clone(), true);
            self.aim(&mut write, node);
            let source = self.executor_target(Replica { node, medium: Medium::Memory });
            let legs = Legs::from_slice(&[self.cluster[node].compute(self.saving_seconds(content.bytes))]);
            self.start_background(Purpose::Checkpoint, source, write, legs, cause);
        }
    }

    fn start_background(&mut self, purpose: Purpose, source: Target, write: Write, mut legs: Legs, cause: EventId) {
        let from: Place = place_of(source.at);
        let flows: Vec<Flow> = write.flows(from).collect();
        legs.extend(self.cluster.legs(&flows));
        let started = self.record(cause, EventKind::TransferStarted { purpose, flows });
        let id = self.cluster.links.start(self.now, &mut legs, Owner::Background(started));
        let ends = std::iter::once(source).chain(write.targets.iter().copied()).collect();
        self.background.transfers.insert(started, Transfer { id, purpose, write, ends });
    }

    pub(super) fn background_ended(&mut self, started: EventId) {
        self.close_background(started, true);
    }

    pub(super) fn abandon_background(&mut self, wanted: impl Fn(&Self, &[Target]) -> bool) {
        let doomed = self.background.transfers.iter().filter(|(_, transfer)| wanted(self, &transfer.ends));
        for (started, id) in doomed.map(|(started, transfer)| (*started, transfer.id)).collect::<Vec<_>>() {
            self.cluster.links.cancel(self.now, id);
            self.close_background(started, false);
        }
    }

    fn close_background(&mut self, started: EventId, arrived: bool) {
        let Some(Transfer { purpose, write, ends, .. }) = self.background.transfers.remove(&started) else { return };
        let (data, source) = (write.data, ends[0].at.node);
        let completed = arrived && (purpose != Purpose::Rereplication || self.holdings.holds(source, data));
        let ended = self.record(started, EventKind::TransferEnded { completed });
        if purpose == Purpose::Eviction {
            return;
        }
        self.background.under_way.remove(&data);
        if completed {
            self.commit(&write, ended);
        }
        if purpose == Purpose::Rereplication {
            *self.background.streams.entry(source).or_insert(1) -= 1;
            self.plan_repair_round(self.config.settings.dfs.repair_interval);
            // A copy that found no room would find none the next time either.
            if !completed || write.targets.iter().all(|target| self.holdings.holds(target.at.node, data)) {
                self.request_repairs(vec![data], ended);
            }
        }
    }

    pub(super) fn request_repairs(&mut self, pieces: Vec<BlockId>, cause: EventId) {
        let refills = self.config.settings.spark.refill_replicas || self.config.strategy.replicates();
        let short =
            pieces.into_iter().filter(|&data| (refills || is_file(data)) && self.holders_if_short(data).is_some());
        self.background.repairs.extend(short.map(|data| (data, cause)).collect::<Vec<_>>());
        self.plan_repair_round(SimSpan::ZERO);
    }

    fn plan_repair_round(&mut self, delay: SimSpan) {
        if !self.background.repairs.is_empty() && !std::mem::replace(&mut self.background.round_due, true) {
            self.after(delay, Timer::Repair);
        }
    }

    /// The nodes that hold it, if there are some but too few.
    fn holders_if_short(&self, data: BlockId) -> Option<Replicas> {
        let mut holders = Replicas::new();
        for copy in self.reachable(data) {
            if !holders.contains(&copy.node) {
                holders.push(copy.node);
            }
        }
        (1..self.wanted_copies(data)).contains(&holders.len()).then_some(holders)
    }

    /// What is left over waits for a busy source, and the end of a repair plans its next round.
    pub(super) fn repair_round(&mut self) {
        self.background.round_due = false;
        let limit = self.config.settings.dfs.repair_streams;
        for (data, cause) in std::mem::take(&mut self.background.repairs) {
            let short = self.holders_if_short(data).filter(|_| !self.background.under_way.contains(&data));
            let Some((mut holders, content)) = short.zip(self.holdings.content(data).cloned()) else { continue };
            let streams = |copy: &Replica| self.background.streams.get(&copy.node).copied().unwrap_or(0);
            // Only the file system paces its repairs.
            let open = self.reachable(data).min_by_key(streams).filter(|copy| !is_file(data) || streams(copy) < limit);
            let Some(source) = open else {
                self.background.repairs.push_back((data, cause));
                continue;
            };
            let held = holders.len();
            self.add_holders(data, &mut holders, held + 1);
            let Some(&node) = holders.get(held) else { continue };
            let mut write = Write::new(data, content, false);
            write.targets.push(self.target_on(node, data, &write.content));
            self.background.under_way.insert(data);
            *self.background.streams.entry(source.node).or_default() += 1;
            self.start_background(Purpose::Rereplication, self.target(data, source), write, Legs::new(), cause);
        }
    }
}
