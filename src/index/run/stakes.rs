//! When a node holds work that the program still needs, so that a crash there would cost something.

use std::ops::Range;

use foldhash::HashMap;

use super::RunIndex;
use crate::{
    index::Replica,
    trace::{BlockId, Flow},
    units::{Bytes, NodeId, ShuffleId, SimSpan, SimTime},
};

/// The share of a run near which a crash is aimed. By then there is much to lose, and some of the run is left to watch.
const USUAL_SHARE: f64 = 2.0 / 3.0;
/// To strike where most is held, a crash moves by at most this share of the run.
const DETOUR: f64 = 0.25;

/// When each cached block and each node's map output was last asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct LastReads {
    /// By position in [`RunIndex::copies`].
    pub blocks: HashMap<usize, SimTime>,
    /// A fetch from many nodes names none.
    shuffles: HashMap<(ShuffleId, Option<NodeId>), SimTime>,
}

impl LastReads {
    pub fn fetched(&mut self, flows: &[Flow], time: SimTime) {
        for flow in flows {
            if let BlockId::Buckets(shuffle) = flow.data {
                let last = self.shuffles.entry((shuffle, flow.from.node())).or_default();
                *last = time.max(*last);
            }
        }
    }

    fn of(&self, position: usize, copy: &Replica) -> Option<SimTime> {
        match copy.data {
            BlockId::MapOutput { shuffle, .. } => {
                [Some(copy.node), None].iter().filter_map(|&from| self.shuffles.get(&(shuffle, from))).max().copied()
            }
            _ => self.blocks.get(&position).copied(),
        }
    }
}

/// A stretch of time in which a node holds the same number of things that are still needed.
#[derive(Clone, Debug, PartialEq)]
pub struct Stake {
    pub node: NodeId,
    pub times: Range<SimTime>,
    pub held: u32,
}

impl Stake {
    /// A time that is short to write, well inside the stretch, and as near to `wanted` as that allows.
    pub fn time_near(&self, wanted: SimTime) -> SimTime {
        let (start, end) = (self.times.start.nanos(), self.times.end.nanos());
        let margin = (end - start) / 8;
        let time = wanted.nanos().clamp(start + 2 * margin, end - 2 * margin);
        let steps = (0..time.max(1).ilog10().saturating_sub(1)).rev().map(|digits| 10_u64.pow(digits));
        let mut rounded = steps.map(|step| time.saturating_add(step / 2) / step * step);
        SimTime::from_nanos(rounded.find(|it| (start + margin..end - margin).contains(it)).unwrap_or(time))
    }
}

impl RunIndex {
    /// Of cached blocks and map output that a later task reads. In a run that has none, of tasks about to finish.
    pub fn stakes(&self) -> Vec<Stake> {
        let mut ends = HashMap::<NodeId, Vec<SimTime>>::default();
        let finished = || self.tasks.values().filter(|task| task.succeeded() && task.computes);
        finished().for_each(|task| ends.entry(task.info.node).or_default().push(task.life.until(self.latest)));
        ends.values_mut().for_each(|ends| ends.sort_unstable());
        // To lose an empty partition shows nothing.
        let filled = self.copies.iter().enumerate().filter(|(_, copy)| copy.records > 0 || copy.bytes > Bytes::ZERO);
        let kept = filled.filter_map(|(position, copy)| {
            // A copy counts once the task that made it has reported.
            let ends = ends.get(&copy.node)?;
            let from = *ends.get(ends.partition_point(|end| *end < copy.life.start.time))?;
            Some((copy.node, from..self.last_reads.of(position, copy)?.min(copy.life.until(self.latest))))
        });
        let running = finished().map(|task| {
            let (start, end) = (task.life.start.time, task.life.until(self.latest));
            (task.info.node, start + (end - start) * 0.9..end)
        });
        Some(count_overlaps(kept)).filter(|stakes| !stakes.is_empty()).unwrap_or_else(|| count_overlaps(running))
    }

    /// The one of `nodes` that holds the most needed work at `time`, if any holds some.
    pub fn most_at_stake(&self, time: SimTime, nodes: &[NodeId]) -> Option<NodeId> {
        let stakes = self.stakes().into_iter().filter(|it| it.times.contains(&time) && nodes.contains(&it.node));
        stakes.rev().max_by_key(|stake| stake.held).map(|stake| stake.node)
    }

    /// One of `nodes`, and a time at which its crash destroys needed work. It lies near a share of the run, if one is given.
    pub fn costly_crash(&self, nodes: &[NodeId], near: Option<f64>) -> Option<(NodeId, SimTime)> {
        let (stakes, length) = (self.stakes(), self.end() - SimTime::ZERO);
        let most = f64::from(stakes.iter().map(|stake| stake.held).max()?);
        let wanted = SimTime::ZERO + length * near.unwrap_or(USUAL_SHARE);
        let worth = |stake: &Stake| {
            let away: SimSpan = (stake.times.start - wanted).max(wanted - stake.times.end);
            DETOUR * f64::from(stake.held) / most - away.seconds() / length.seconds()
        };
        let nodes = foldhash::HashSet::from_iter(nodes);
        let allowed = stakes.iter().rev().filter(|stake| nodes.contains(&stake.node));
        allowed.max_by(|a, b| worth(a).total_cmp(&worth(b))).map(|stake| (stake.node, stake.time_near(wanted)))
    }
}

/// In the order of nodes, and then of time.
fn count_overlaps(spans: impl Iterator<Item = (NodeId, Range<SimTime>)>) -> Vec<Stake> {
    let spans = spans.filter(|(_, times)| !times.is_empty());
    let mut edges = Vec::from_iter(spans.flat_map(|(node, times)| [(node, times.start, 1), (node, times.end, -1)]));
    edges.sort_unstable();
    let mut held = 0_u32;
    let stakes = edges.windows(2).filter_map(|pair| {
        let (node, start, change) = pair[0];
        held = held.saturating_add_signed(change);
        (held > 0 && start < pair[1].1).then(|| Stake { node, times: start..pair[1].1, held })
    });
    stakes.collect()
}
