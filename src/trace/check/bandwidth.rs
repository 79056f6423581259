//! No disk or port moves more bytes than its rate allows, however it is shared.
//!
//! Each device has an odometer: the bytes that it could have moved so far, flat out. A flow must fit between the
//! readings at its start and its arrival. Serving the earliest arrival first fits them all if any order does, so the
//! bound is exact for each device and assumes nothing about fairness.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use super::{Guard, Verdict, World};
use crate::{trace::*, units::*};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Disk,
    Outbound,
    Inbound,
}

#[derive(Default)]
pub struct Bandwidth {
    devices: BTreeMap<(NodeId, Part), Device>,
    slowdowns: BTreeMap<NodeId, f64>,
}

#[derive(Default)]
struct Device {
    /// When the rate changed, the odometer's reading then, and the new rate.
    rates: Vec<(SimTime, f64, f64)>,
    demands: Vec<Demand>,
}

struct Demand {
    began: EventId,
    arrived: EventId,
    opens: f64,
    closes: f64,
    bytes: f64,
}

/// Times are whole nanoseconds and sizes whole bytes, so each flow is forgiven this much rounding.
const ROUNDING_SECONDS: f64 = 2e-9;
const ROUNDING_SHARE: f64 = 1e-12;

impl Device {
    fn reading(&self, time: SimTime) -> f64 {
        let changes = &self.rates[..self.rates.partition_point(|(since, ..)| *since <= time)];
        changes.last().map_or(0.0, |&(since, reading, rate)| reading + (time - since).seconds() * rate)
    }

    fn set_rate(&mut self, time: SimTime, rate: f64) {
        self.rates.push((time, self.reading(time), rate));
    }

    /// The first demand that cannot be met, and by how many bytes.
    fn shortfall(&mut self) -> Option<(EventId, f64)> {
        self.demands.sort_by_key(|demand| demand.began);
        let mut waiting = BinaryHeap::new();
        let (mut next, mut reading) = (0, 0.0_f64);
        loop {
            let horizon = self.demands.get(next).map_or(f64::INFINITY, |demand| demand.opens);
            while let Some(&Reverse((arrived, index))) = waiting.peek() {
                let demand: &mut Demand = &mut self.demands[index];
                if reading + demand.bytes > demand.closes {
                    return Some((arrived, reading + demand.bytes - demand.closes));
                }
                if reading + demand.bytes > horizon {
                    demand.bytes -= horizon - reading;
                    break;
                }
                reading += demand.bytes;
                waiting.pop();
            }
            waiting.push(Reverse((self.demands.get(next)?.arrived, next)));
            (next, reading) = (next + 1, horizon);
        }
    }
}

impl<'t> Guard<'t> for Bandwidth {
    fn see(&mut self, world: &World<'t>, id: EventId, kind: &'t EventKind) -> Verdict {
        let now = world.time(id);
        match *kind {
            EventKind::RunStarted(ref run) => run.nodes.iter().for_each(|node| self.tune(node, Health::Up, now)),
            EventKind::NodeJoined(ref node) => self.tune(node, Health::Up, now),
            EventKind::NodeChanged { node, health } => self.tune(world.nodes[node.index()].info, health, now),
            EventKind::NodeSlowed { node, factor } => {
                self.slowdowns.insert(node, factor);
                self.tune(world.nodes[node.index()].info, world.health(node), now);
            }
            _ => {}
        }
        let Some((began, flows)) = world.arrivals(id) else { return Ok(()) };
        for flow in flows {
            let disk = |place| if let Place::Disk(node) = place { Some((node, Part::Disk)) } else { None };
            let port = |place: Place, part| place.node().filter(|_| flow.crosses_network()).map(|node| (node, part));
            let path = [disk(flow.from), port(flow.from, Part::Outbound), port(flow.to, Part::Inbound), disk(flow.to)];
            for (node, part) in path.into_iter().flatten() {
                let info = world.nodes[node.index()].info;
                let device = self.devices.entry((node, part)).or_default();
                let (opens, closes) = (device.reading(world.time(began)), device.reading(now));
                let rate = if part == Part::Disk { info.disk } else { info.network };
                let bytes = flow.bytes.as_f64() - 1.0 - rate.0 * ROUNDING_SECONDS - closes * ROUNDING_SHARE;
                if bytes > 0.0 {
                    device.demands.push(Demand { began, arrived: id, opens, closes, bytes });
                }
            }
        }
        Ok(())
    }
}

impl Bandwidth {
    fn tune(&mut self, info: &NodeInfo, health: Health, now: SimTime) {
        let slowdown = self.slowdowns.get(&info.node).unwrap_or(&1.0);
        let disk = if health == Health::Down { 0.0 } else { info.disk.0 / slowdown };
        let port = if matches!(health, Health::Down | Health::Unreachable) { 0.0 } else { info.network.0 };
        for (part, rate) in [(Part::Disk, disk), (Part::Outbound, port), (Part::Inbound, port)] {
            self.devices.entry((info.node, part)).or_default().set_rate(now, rate);
        }
    }

    /// For each device, the first arrival that comes too soon.
    pub fn overloads(self) -> impl Iterator<Item = (EventId, String)> {
        self.devices.into_iter().filter_map(|((node, part), mut device)| {
            let (event, excess) = device.shortfall()?;
            let did = match part {
                Part::Disk => "disk has moved",
                Part::Outbound => "network port has sent",
                Part::Inbound => "network port has received",
            };
            Some((event, format!("node {node}'s {did} {} more than it could by now", Bytes(excess.ceil() as u64))))
        })
    }
}
