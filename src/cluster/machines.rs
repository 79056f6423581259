//! The hardware of a running cluster, and the links that each flow of bytes has to share.

use std::ops::Index;

use smallvec::SmallVec;

use super::ClusterSpec;
use crate::{
    sim::{Leg, LinkId, Links},
    trace::{Flow, Health, Place},
    units::{Bytes, NodeId, Rate, SimTime},
};

pub type Legs = SmallVec<[Leg; 8]>;

#[derive(Debug)]
pub struct Machine {
    pub id: NodeId,
    pub host: u32,
    pub rack: u32,
    pub cores: u32,
    pub speed: f64,
    pub memory: Bytes,
    pub disk: Rate,
    pub network: Rate,
    pub health: Health,
    slowness: f64,
    cores_link: LinkId,
    disk_link: LinkId,
    port: Port,
}

#[derive(Clone, Copy, Debug)]
struct Port {
    inward: LinkId,
    outward: LinkId,
}

/// `T` names the owner of a transfer.
#[derive(Debug)]
pub struct Cluster<T> {
    pub links: Links<T>,
    pub(super) spec: ClusterSpec,
    machines: Vec<Machine>,
    driver: Port,
    /// Empty if the racks' switches are no bottleneck.
    uplinks: Vec<Port>,
}

impl Machine {
    pub fn serves_files(&self) -> bool {
        matches!(self.health, Health::Up | Health::ExecutorDown)
    }

    pub fn compute(&self, seconds: f64) -> Leg {
        (self.cores_link, seconds)
    }

    /// A message that gets through only when the machine can be reached.
    pub fn message(&self) -> Leg {
        (self.port.outward, 1.0)
    }
}

impl Port {
    fn new<T>(links: &mut Links<T>, rate: Rate) -> Self {
        Self { inward: links.add(rate.0, rate.0), outward: links.add(rate.0, rate.0) }
    }
}

impl<T> Cluster<T> {
    pub fn new(spec: &ClusterSpec) -> Self {
        let mut links = Links::default();
        let driver = Port::new(&mut links, spec.network);
        let uplinks = (0..spec.racks).filter_map(|_| Some(Port::new(&mut links, spec.rack_uplink?))).collect();
        let mut cluster = Self { links, spec: spec.clone(), machines: Vec::new(), driver, uplinks };
        for _ in 0..spec.nodes {
            cluster.add_machine();
        }
        cluster
    }

    pub fn add_machine(&mut self) -> NodeId {
        let (spec, id) = (&self.spec, NodeId::from_index(self.machines.len()));
        let own = spec.node.iter().rfind(|node| node.id == id).cloned().unwrap_or_default();
        let hosts = spec.nodes.div_ceil(spec.nodes_per_host);
        let host = id.0.checked_sub(spec.nodes).map_or(id.0 / spec.nodes_per_host, |joined| hosts + joined);
        let (cores, speed) = (own.cores.unwrap_or(spec.cores), own.speed.unwrap_or(spec.speed));
        let (disk, network) = (own.disk.unwrap_or(spec.disk), own.network.unwrap_or(spec.network));
        self.machines.push(Machine {
            id,
            host,
            rack: own.rack.unwrap_or(host % hosts * spec.racks.min(hosts) / hosts),
            cores,
            speed,
            memory: own.memory.unwrap_or(spec.memory),
            disk,
            network,
            health: Health::Up,
            slowness: 1.0,
            cores_link: self.links.add(f64::from(cores) * speed, speed),
            disk_link: self.links.add(disk.0, disk.0),
            port: Port::new(&mut self.links, network),
        });
        id
    }

    pub fn machines(&self) -> &[Machine] {
        &self.machines
    }

    pub fn select(&self, wanted: impl Fn(&Machine) -> bool) -> Vec<NodeId> {
        self.machines.iter().filter(|machine| wanted(machine)).map(|machine| machine.id).collect()
    }

    pub fn set_health(&mut self, now: SimTime, node: NodeId, health: Health) {
        let machine = &mut self.machines[node.index()];
        machine.health = health;
        let rate = if health == Health::Unreachable { 0.0 } else { machine.network.0 };
        self.links.resize(now, machine.port.inward, rate, rate);
        self.links.resize(now, machine.port.outward, rate, rate);
    }

    pub fn set_memory(&mut self, memory: Bytes) {
        self.spec.memory = memory;
        self.machines.iter_mut().for_each(|machine| machine.memory = memory);
    }

    /// Returns whether that is a change.
    pub fn set_slowness(&mut self, now: SimTime, node: NodeId, factor: f64) -> bool {
        let machine = &mut self.machines[node.index()];
        let (speed, disk) = (machine.speed / factor, machine.disk.0 / factor);
        self.links.resize(now, machine.cores_link, f64::from(machine.cores) * speed, speed);
        self.links.resize(now, machine.disk_link, disk, disk);
        std::mem::replace(&mut machine.slowness, factor) != factor
    }

    /// 0 on the same node, 1 on the same host, 2 in the same rack, and otherwise 3.
    pub fn distance(&self, a: NodeId, b: NodeId) -> u8 {
        let (a, b) = (&self[a], &self[b]);
        u8::from(a.id != b.id) + u8::from(a.host != b.host) + u8::from(a.rack != b.rack)
    }

    pub fn legs(&self, flows: &[Flow]) -> Legs {
        let mut legs = Legs::new();
        flows.iter().for_each(|flow| self.route(flow, &mut legs));
        legs
    }

    /// Adds the links that a flow uses. [`Place::Many`] has none, so its owner routes stand-ins instead.
    pub fn route(&self, flow: &Flow, legs: &mut Legs) {
        let mut uses = |link| legs.push((link, flow.bytes.as_f64()));
        for place in [flow.from, flow.to] {
            if let Place::Disk(node) = place {
                uses(self[node].disk_link);
            }
        }
        if !flow.crosses_network() || flow.from == Place::Many {
            return;
        }
        let [from, to] = [flow.from, flow.to].map(|place| place.node().map(|node| &self[node]));
        uses(from.map_or(self.driver, |machine| machine.port).outward);
        uses(to.map_or(self.driver, |machine| machine.port).inward);
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| from.rack != to.rack && !self.uplinks.is_empty()) {
            uses(self.uplinks[from.rack as usize].outward);
            uses(self.uplinks[to.rack as usize].inward);
        }
    }
}

impl<T> Index<NodeId> for Cluster<T> {
    type Output = Machine;
    fn index(&self, node: NodeId) -> &Machine {
        &self.machines[node.index()]
    }
}
