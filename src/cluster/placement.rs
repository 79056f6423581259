//! Where the replicated file system puts a block's copies.
//!
//! As in HDFS, the second goes to another rack, the third beside the second, and no two to one host.
//! HDFS draws the nodes at random. Here they are a fixed distance away for each `turn`, which spreads a wave of
//! writers evenly even on a cluster of four.

use smallvec::SmallVec;

use super::{Cluster, Machine};
use crate::units::NodeId;

pub type Replicas = SmallVec<[NodeId; 3]>;

impl<T> Cluster<T> {
    /// Adds usable nodes to a list that holds at least one, until it holds `count` or none is left.
    pub fn add_replicas(&self, replicas: &mut Replicas, count: usize, turn: usize, usable: impl Fn(&Machine) -> bool) {
        let machines = self.machines();
        let rack_size = if self.spec.racks > 1 { machines.len().div_ceil(self.spec.racks as usize) } else { 1 };
        while let Some(&last) = replicas.last().filter(|_| replicas.len() < count) {
            let leaves_rack = replicas.len() == 1;
            let spread = (machines.len() + 1).saturating_sub(2 * rack_size).max(1);
            let start = last.index() + if leaves_rack { rack_size + turn % spread } else { 1 };
            let free = (start..start + machines.len())
                .map(|index| &machines[index % machines.len()])
                .filter(|machine| usable(machine) && replicas.iter().all(|&node| self[node].host != machine.host));
            let fits = |machine: &&Machine| self.spec.racks == 1 || (machine.rack != self[last].rack) == leaves_rack;
            let Some(chosen) = free.clone().find(fits).or_else(|| free.clone().next()) else { return };
            replicas.push(chosen.id);
        }
    }
}
