//! Makes copies in the background: of a partition chosen for a checkpoint, and of a block that has too few left.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{
    BlockData, BlockManager, BlockStore, Replica, Target, Write, is_file,
    transfers::Transfer,
    write::{add_holders, wanted_copies},
};
use crate::{
    cluster::{Legs, Replicas},
    engine::{Cluster, Env, Timer, cost},
    trace::{BlockId, EventKind, Purpose},
    units::{EventId, NodeId, SimSpan},
};

#[derive(Debug, Default)]
pub struct Replicator {
    under_way: HashSet<BlockId>,
    repairs: VecDeque<(BlockId, EventId)>,
    /// Repairs that each node is the source of.
    streams: HashMap<NodeId, u32>,
    round_due: bool,
}

impl Replicator {
    pub fn save(
        &mut self,
        env: &mut Env,
        cluster: &mut Cluster,
        blocks: &mut BlockManager,
        (file, data): (BlockId, &BlockData),
        node: NodeId,
        cause: EventId,
    ) {
        if !blocks.store.locations.is_available(file) && self.under_way.insert(file) {
            let mut write = Write::new(file, data.clone(), true);
            write.choose_replicas(env, cluster, &blocks.store, node);
            let source = Target::new(&blocks.store, Replica::memory(node), false);
            let legs = Legs::from_slice(&[cluster[node].compute(cost::saving_seconds(env, data.bytes))]);
            blocks.transfers.start(env, cluster, Purpose::Checkpoint, (source, write), legs, cause);
        }
    }

    /// Stops the transfers that have an end for which `gone` holds.
    pub fn abandon(
        &mut self,
        env: &mut Env,
        cluster: &mut Cluster,
        blocks: &mut BlockManager,
        gone: impl Fn(&Target, &BlockStore) -> bool,
    ) {
        let is_broken = |transfer: &Transfer| {
            transfer.write.targets.iter().chain([&transfer.source]).any(|end| gone(end, &blocks.store))
        };
        let broken = blocks.transfers.0.iter().filter(|(_, transfer)| is_broken(transfer));
        for (started, id) in broken.map(|(started, transfer)| (*started, transfer.id)).collect::<Vec<_>>() {
            cluster.links.cancel(env.now, id);
            self.transfer_ended(env, cluster, blocks, started, false);
        }
    }

    pub fn transfer_ended(
        &mut self,
        env: &mut Env,
        cluster: &mut Cluster,
        blocks: &mut BlockManager,
        started: EventId,
        arrived: bool,
    ) {
        let Some(Transfer { purpose, source, write, .. }) = blocks.transfers.0.remove(&started) else { return };
        let (block, source) = (write.block, source.at.node);
        let completed = arrived && (purpose != Purpose::Rereplication || blocks.store.holds(source, block));
        let ended = env.record(started, EventKind::TransferEnded { completed });
        if purpose == Purpose::Eviction {
            return;
        }
        self.under_way.remove(&block);
        if completed {
            blocks.commit(env, cluster, &write, ended);
        }
        if purpose == Purpose::Rereplication {
            *self.streams.entry(source).or_insert(1) -= 1;
            self.plan_round(env, env.settings.dfs.repair_interval);
            // A copy that found no room would find none the next time either.
            if !completed || write.targets.iter().all(|target| blocks.store.holds(target.at.node, block)) {
                self.request_repairs(env, &blocks.store, &[block], ended);
            }
        }
    }

    pub fn request_repairs(&mut self, env: &mut Env, store: &BlockStore, blocks: &[BlockId], cause: EventId) {
        let refills = env.settings.spark.refill_replicas || env.min_copies > 1;
        let is_short =
            |&&block: &&BlockId| (refills || is_file(block)) && holders_if_short(env, store, block).is_some();
        self.repairs.extend(blocks.iter().filter(is_short).map(|&block| (block, cause)));
        self.plan_round(env, SimSpan::ZERO);
    }

    fn plan_round(&mut self, env: &mut Env, delay: SimSpan) {
        if !self.repairs.is_empty() && !std::mem::replace(&mut self.round_due, true) {
            env.after(delay, Timer::Repair);
        }
    }

    /// What is left over waits for a busy source, and the end of a repair plans its next round.
    pub fn repair(
        &mut self,
        env: &mut Env,
        cluster: &mut Cluster,
        BlockManager { store, transfers }: &mut BlockManager,
    ) {
        self.round_due = false;
        let limit = env.settings.dfs.repair_streams;
        for (block, cause) in std::mem::take(&mut self.repairs) {
            let short = holders_if_short(env, store, block).filter(|_| !self.under_way.contains(&block));
            let Some((mut holders, data)) = short.zip(store.data(block).cloned()) else { continue };
            let streams = |at: &Replica| self.streams.get(&at.node).copied().unwrap_or(0);
            // Only the file system paces its repairs.
            let open = store.reachable(block).min_by_key(streams).filter(|at| !is_file(block) || streams(at) < limit);
            let Some(source) = open else {
                self.repairs.push_back((block, cause));
                continue;
            };
            let held = holders.len();
            add_holders(cluster, block, &mut holders, held + 1);
            let Some(&node) = holders.get(held) else { continue };
            let mut write = Write::new(block, data, false);
            write.targets.push(write.target_on(env, cluster, store, node));
            self.under_way.insert(block);
            *self.streams.entry(source.node).or_default() += 1;
            let source = Target::new(store, source, is_file(block));
            transfers.start(env, cluster, Purpose::Rereplication, (source, write), Legs::new(), cause);
        }
    }
}

/// The nodes that hold it, if there are some but too few.
fn holders_if_short(env: &Env, store: &BlockStore, block: BlockId) -> Option<Replicas> {
    let mut holders = Replicas::new();
    for at in store.reachable(block) {
        if !holders.contains(&at.node) {
            holders.push(at.node);
        }
    }
    (1..wanted_copies(env, block)).contains(&holders.len()).then_some(holders)
}
