//! What small updates would cost in a store that can change one row in place.
//!
//! These are formulas over the profile's rates. Nothing here is simulated, and no fault reaches them.

use crate::{
    engine::Settings,
    units::{Bytes, Rate, SimSpan},
};

/// Rounds of updates to a table that is spread evenly over the nodes' memory.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub table: Bytes,
    /// The size of one.
    pub update: Bytes,
    /// In each round.
    pub updates: u64,
    pub rounds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// To apply every update.
    pub updating: SimSpan,
    /// To the log, or for one checkpoint, with all replicas.
    pub written: Bytes,
    /// To get over the loss of a node.
    pub recovery: SimSpan,
}

/// As RAMCloud: an update counts once its owner has logged it on every backup.
///
/// Each core is a client that waits for two round trips, to the owner and on to the backups. After a crash, the
/// survivors each read and replay a share of the lost node's log.
pub fn logging(load: &Load, settings: &Settings) -> Cost {
    let (cluster, replicas) = (&settings.cluster, f64::from(settings.dfs.replicas));
    let one = cluster.latency * 4.0 + load.update * (1.0 + replicas) / cluster.network + applying(settings);
    let lost = load.table * (1.0 / f64::from(cluster.nodes));
    Cost {
        updating: one * (load.updates.div_ceil(u64::from(cluster.nodes * cluster.cores)) * load.rounds) as f64,
        written: load.update * ((load.updates * load.rounds) as f64 * replicas),
        recovery: settings.recovery.detection + reloading(lost, settings),
    }
}

/// As Piccolo: updates are sent in bulk without waiting, and the whole table is checkpointed at an interval.
///
/// A round ends at a barrier, which is one round trip. After a crash every node loads the last checkpoint, and the
/// work since then is redone: half an interval on average, or half the run if that is shorter.
pub fn checkpointing(load: &Load, settings: &Settings) -> Cost {
    let cluster = &settings.cluster;
    let each = load.updates.div_ceil(cluster.nodes.into()) as f64;
    let round = cluster.latency * 2.0 + load.update * each / cluster.network + applying(settings) * each;
    let updating = round * load.rounds as f64;
    let redone = updating.min(settings.recovery.checkpoint_interval) * 0.5;
    Cost {
        updating,
        written: load.table * f64::from(settings.dfs.replicas),
        recovery: settings.recovery.detection + reloading(load.table, settings) + redone,
    }
}

fn applying(settings: &Settings) -> SimSpan {
    SimSpan::from_seconds(settings.costs.record)
}

/// The survivors share it: from their disks, over the network, and into objects on all their cores.
fn reloading(bytes: Bytes, settings: &Settings) -> SimSpan {
    let cluster = &settings.cluster;
    let share = bytes * (1.0 / f64::from(cluster.nodes.max(2) - 1));
    share / Rate(cluster.disk.0.min(cluster.network.0))
        + share * (1.0 / f64::from(cluster.cores)) / settings.costs.deserialize
}

pub(super) fn comparison(load: &Load, settings: &Settings) -> String {
    let (log, piccolo) = (logging(load, settings), checkpointing(load, settings));
    let updates = load.updates * load.rounds;
    format!(
        "{updates} updates ({}) made RDDs rewrite a table of up to {}, {} times.\n\
         By formula, not simulated:\n  \
         logging each update (RAMCloud): {} to update, {} logged, {} to recover from a crash\n  \
         checkpoint and roll back (Piccolo): {} to update, {} a checkpoint, {} to recover from a crash",
        load.update * updates as f64,
        load.table,
        load.rounds,
        log.updating,
        log.written,
        log.recovery,
        piccolo.updating,
        piccolo.written,
        piccolo.recovery,
    )
}
