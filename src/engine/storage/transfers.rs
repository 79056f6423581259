//! Transfers that belong to no task: checkpoints, evictions to disk, and copies that replace lost ones.

use std::collections::BTreeMap;

use super::{Target, Write};
use crate::{
    cluster::Legs,
    engine::{Cluster, Env, Owner},
    sim::TransferId,
    trace::{EventKind, Flow, Purpose},
    units::EventId,
};

/// By the event that started each.
#[derive(Debug, Default)]
pub struct Transfers(pub BTreeMap<EventId, Transfer>);

#[derive(Debug)]
pub struct Transfer {
    pub id: TransferId,
    pub purpose: Purpose,
    pub source: Target,
    pub write: Write,
}

impl Transfers {
    pub fn start(
        &mut self,
        env: &mut Env,
        cluster: &mut Cluster,
        purpose: Purpose,
        (source, write): (Target, Write),
        mut legs: Legs,
        cause: EventId,
    ) {
        let flows: Vec<Flow> = write.flows(source.at.place()).collect();
        legs.extend(cluster.legs(&flows));
        let started = env.record(cause, EventKind::TransferStarted { purpose, flows });
        let id = cluster.links.start(env.now, &mut legs, Owner::Background(started));
        self.0.insert(started, Transfer { id, purpose, source, write });
    }
}
