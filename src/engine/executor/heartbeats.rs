//! Nodes that report to the driver only at a heartbeat. One that could bring nothing is not simulated.

use foldhash::{HashMap, HashSet};

use crate::{
    engine::{Env, Timer},
    units::{NodeId, SimSpan, TaskId},
};

#[derive(Debug, Default)]
pub struct Heartbeats {
    pub due: HashSet<NodeId>,
    /// Each node's finished tasks, and the epochs of their last phases.
    pub commits: HashMap<NodeId, Vec<(TaskId, u32)>>,
}

impl Heartbeats {
    /// The nodes take turns, spread evenly over the period.
    pub fn request(&mut self, env: &mut Env, node: NodeId) {
        if let Some(period) = env.framework.heartbeat.filter(|_| self.due.insert(node)) {
            let nodes = env.settings.cluster.nodes;
            let time = env.tick(SimSpan::ZERO, period, period * (f64::from(node.0 % nodes) / f64::from(nodes)));
            env.at(time, Timer::Heartbeat(node));
        }
    }
}
