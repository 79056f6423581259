//! Frees the real records and functions of an RDD that nothing can need again, so that a long loop's memory stays flat.
//!
//! Unlike Spark's `ContextCleaner`, it changes nothing on the simulated cluster. A garbage collector says when the
//! program lets go of an RDD, and that moment must not reach the trace.

use super::Simulation;
use crate::{trace::BlockId, units::RddId};

/// Each of `rdds` has one holder fewer.
pub fn release(sim: &mut Simulation, mut rdds: Vec<RddId>) {
    let (all, store) = (&mut sim.env.rdds, &mut sim.executors.nodes.blocks.store);
    while let Some(rdd) = rdds.pop() {
        all[rdd].holders -= 1;
        if all[rdd].holders == 0 {
            let cached = (0..all.partitions(rdd)).map(|partition| BlockId::Rdd { rdd, partition });
            let map_outputs = all.shuffles_into(rdd).flat_map(|shuffle| all.map_outputs(shuffle));
            cached.chain(all.files(rdd)).chain(map_outputs).for_each(|block| store.free_records(block));
            all.lineage.free_code(rdd);
            rdds.extend(all.parents(rdd).iter().map(|parent| parent.rdd));
        }
    }
}
