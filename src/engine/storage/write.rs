//! A block on its way to being stored, and the choice of nodes for its copies.

use super::{BlockData, BlockStore, Replica, is_file, memory_of, table::coordinates};
use crate::{
    cluster::{Machine, Replicas},
    engine::{Cluster, Env},
    trace::{BlockId, Flow, Health, Medium, Place},
    units::NodeId,
};

#[derive(Clone, Debug)]
pub struct Write {
    pub block: BlockId,
    pub data: BlockData,
    /// One copy goes to the writer's own disk.
    local: bool,
    pub targets: Vec<Target>,
}

/// A place, as it was when a write to it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub at: Replica,
    /// It depends on the machine's disk, and not on its executor.
    is_file: bool,
    epoch: u32,
}

impl Target {
    pub fn new(store: &BlockStore, at: Replica, is_file: bool) -> Self {
        let node = &store.nodes[at.node.index()];
        Self { at, is_file, epoch: if is_file { node.disk_epoch } else { node.epoch } }
    }

    pub fn is_intact(&self, store: &BlockStore) -> bool {
        *self == Self::new(store, self.at, self.is_file)
    }
}

impl Write {
    pub fn new(block: BlockId, data: BlockData, local: bool) -> Self {
        Self { block, data, local, targets: Vec::new() }
    }

    /// A pipeline: each node passes the bytes on as it stores them.
    pub fn flows(&self, mut from: Place) -> impl Iterator<Item = Flow> + '_ {
        self.targets.iter().map(move |target| Flow {
            from: std::mem::replace(&mut from, Place::Memory(target.at.node)),
            to: target.at.place(),
            data: self.block,
            bytes: self.data.bytes,
        })
    }

    pub fn choose_replicas(&mut self, env: &Env, cluster: &Cluster, store: &BlockStore, writer: NodeId) {
        let mut nodes = Replicas::from_slice(&[writer]);
        add_holders(cluster, self.block, &mut nodes, wanted_copies(env, self.block));
        let target = |&node: &NodeId| match self.block {
            BlockId::Rdd { .. } if node == writer => Target::new(store, Replica::disk(node), false),
            _ => self.target_on(env, cluster, store, node),
        };
        self.targets = nodes.iter().skip(usize::from(!self.local)).map(target).collect();
    }

    pub fn target_on(&self, env: &Env, cluster: &Cluster, store: &BlockStore, node: NodeId) -> Target {
        let has_room = || store.nodes[node.index()].ram_disk + self.data.bytes <= cluster[node].memory;
        let medium = match self.block {
            BlockId::Rdd { rdd, .. } => env.rdds.level(rdd).and_then(memory_of).unwrap_or(Medium::Disk),
            BlockId::Saved { rdd, .. } if env.rdds[rdd].in_ram_disk && has_room() => Medium::RamDisk,
            _ => Medium::Disk,
        };
        Target::new(store, Replica { node, medium }, is_file(self.block))
    }
}

pub fn wanted_copies(env: &Env, block: BlockId) -> usize {
    match block {
        BlockId::Rdd { rdd, .. } => env.rdds.level(rdd).map_or(0, |level| env.copies(level)),
        BlockId::MapOutput { .. } => env.min_copies,
        _ if is_file(block) => env.settings.dfs.replicas as usize,
        _ => 0,
    }
}

/// Adds nodes that could take another copy, until there are `count`.
pub fn add_holders(cluster: &Cluster, block: BlockId, nodes: &mut Replicas, count: usize) {
    let usable = |machine: &Machine| if is_file(block) { machine.serves_files() } else { machine.health == Health::Up };
    let (owner, partition) = coordinates(block);
    cluster.add_replicas(nodes, count, owner as usize + partition as usize / cluster.machines().len(), usable);
    // Spark would rather have a second executor on the same host than none.
    for machine in cluster.machines() {
        if is_file(block) || nodes.len() >= count {
            break;
        } else if usable(machine) && !nodes.contains(&machine.id) {
            nodes.push(machine.id);
        }
    }
}
