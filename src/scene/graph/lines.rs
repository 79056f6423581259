//! The lines of a link: one from each partition to each that reads it.

use super::{
    label::{MOST_CELLS, PADDING, partitions},
    layers::Bend,
    layout::Layout,
    model::{Link, Model, Pair},
    steps::{Dependency, Thing},
};
use crate::{
    index::TraceIndex,
    scene::{Curve, Point, Rect, canvas::rounded, point},
    trace::Narrow,
};

/// The places at which lines meet a strip of many partitions.
const STRIP_SLOTS: u32 = 6;
/// How many of a large RDD's partitions are followed back.
const SAMPLED: u32 = 48;

#[derive(Clone, Debug)]
pub struct Line {
    /// The partitions that it joins, unless it stands for all. In a strip, they are shares of the whole.
    pub slots: Option<[u32; 2]>,
    pub points: Vec<Point>,
}

/// How many places an item of so many partitions has for lines.
pub(super) fn slots(partitions: u32) -> u32 {
    if partitions > MOST_CELLS { STRIP_SLOTS } else { partitions.max(1) }
}

/// The place of one partition among `count` in a body.
pub(super) fn cell(body: Rect, slot: u32, count: u32) -> Rect {
    let inside = body.inset(0.0, PADDING);
    inside.row(slot as usize, count as usize, (inside.h / count as f32 / 6.0).min(3.0))
}

impl Link {
    /// The pair that ends at this member, or else the one nearest before it.
    pub(super) fn pair_near(&self, to: usize) -> &Pair {
        &self.pairs[self.pairs.partition_point(|pair| pair.to <= to).saturating_sub(1)]
    }
}

impl Layout {
    /// The lines of a link while its ends show these members. There are none if it is too long to draw.
    pub fn lines(&self, index: &TraceIndex, id: usize, members: [usize; 2]) -> Vec<Line> {
        let (link, Some(route)) = (&self.model.links[id], &self.routes[id]) else { return Vec::new() };
        if !route.is_single {
            return self.partition_lines(index, id, members);
        }
        let [out, into] = route.ports;
        let (from, to) = (self.body(link.from), self.body(link.to));
        let end = match self.model.items[link.to].members[members[1]].thing {
            _ if link.kind == Dependency::ValueInStage => route.end,
            // Shuffle files that several RDDs write: the line goes to the middle of this one's.
            Thing::Files(_) if link.kind == Dependency::Narrow => {
                let lines = self.partition_lines(index, id, members);
                let ends = lines.iter().filter_map(|line| line.points.last());
                point(to.x, ends.map(|end| end.y).sum::<f32>() / lines.len() as f32 + into / 4.0)
            }
            _ => to.at(0.0, 0.5).moved(0.0, into),
        };
        vec![Line { slots: None, points: follow(&route.bends, [from.at(1.0, 0.5).moved(0.0, out), end], 0.0, false) }]
    }

    /// A line from each partition to each that reads it, even for a link that is usually one line.
    pub(super) fn partition_lines(&self, index: &TraceIndex, id: usize, members: [usize; 2]) -> Vec<Line> {
        let (link, Some(route)) = (&self.model.links[id], &self.routes[id]) else { return Vec::new() };
        let thing = |side: usize, member: usize| self.model.items[[link.from, link.to][side]].members[member].thing;
        let counts = [0, 1].map(|side| slots(partitions(index, thing(side, members[side]))));
        let (from, to) = (self.body(link.from), self.body(link.to));
        let joined = match link.kind {
            Dependency::Wide => (0..counts[0]).flat_map(|from| (0..counts[1]).map(move |to| [from, to])).collect(),
            Dependency::Narrow => {
                let pair = link.pair_near(members[1]);
                narrow(index, pair, [thing(0, pair.from), thing(1, pair.to)], counts)
            }
            Dependency::Value | Dependency::ValueInStage => Vec::new(),
        };
        let share = |slot: u32, count: u32| (slot as f32 + 0.5) / count as f32 - 0.5;
        let ribbon = if route.is_single { 0.0 } else { (counts[0] as f32 * 4.0).min(self.ribbon(id)) };
        let line = |slots: [u32; 2]| {
            let start = cell(from, slots[0], counts[0]).at(1.0, 0.5);
            let end = match thing(1, members[1]) {
                Thing::Action(_) => to.at(0.0, 0.5).moved(0.0, share(slots[1], counts[1]) * 10.0),
                _ => cell(to, slots[1], counts[1]).at(0.0, 0.5),
            };
            let aside = share(slots[0], counts[0]) * ribbon;
            Line {
                slots: Some(slots),
                points: follow(&route.bends, [start, end], aside, link.kind == Dependency::Wide),
            }
        };
        joined.into_iter().map(line).collect()
    }

    /// The width of a link's lines together, between its ends.
    pub(super) fn ribbon(&self, link: usize) -> f32 {
        let direct = self.routes[link].iter().flat_map(|route| &route.bends).all(|bend| bend.detour.is_none());
        if direct { 18.0 } else { 11.0 }
    }
}

/// How far down its target a link arrives, from 0 to 1. Each input of a union fills a stretch of its own.
pub(super) fn arrival(index: &TraceIndex, model: &Model, link: usize) -> f32 {
    let link = &model.links[link];
    let pair = &link.pairs[0];
    if link.kind != Dependency::Narrow || pair.paths.iter().all(Vec::is_empty) {
        return 0.5;
    }
    let things = [model.items[link.from].members[pair.from].thing, model.items[link.to].members[pair.to].thing];
    let counts = things.map(|thing| slots(partitions(index, thing)));
    let joined = narrow(index, pair, things, counts);
    joined.iter().map(|slots| slots[1] as f32 + 0.5).sum::<f32>() / joined.len() as f32 / counts[1] as f32
}

/// The slots that a narrow dependency joins.
fn narrow(index: &TraceIndex, pair: &Pair, things: [Thing; 2], slots: [u32; 2]) -> Vec<[u32; 2]> {
    let counts = things.map(|thing| partitions(index, thing));
    let asked = if let Thing::Action(job) = things[1] { index.job(job).map(|it| &it.info.partitions) } else { None };
    let readers = asked.map_or(counts[1], |asked| asked.len() as u32);
    let sampled = (0..readers).step_by(readers.div_ceil(SAMPLED).max(1) as usize);
    let slot = |side: usize, partition: u32| {
        let slot = u64::from(partition) * u64::from(slots[side]) / u64::from(counts[side].max(1));
        slot.min(u64::from(slots[side]) - 1) as u32
    };
    let mut joined = Vec::new();
    for reader in sampled.map(|nth| asked.map_or(nth, |asked| asked[nth as usize])) {
        for path in &pair.paths {
            let back = |found: Vec<u32>, narrow: &Narrow| {
                found.iter().flat_map(|&partition| narrow.parents_of(partition)).take(SAMPLED as usize).collect()
            };
            joined
                .extend(path.iter().fold(vec![reader], back).into_iter().map(|read| [slot(0, read), slot(1, reader)]));
        }
    }
    joined.sort_unstable();
    joined.dedup();
    // The sample missed it, or the trace does not say which partitions are read.
    joined.extend(joined.is_empty().then(|| slots.map(|count| count / 2)));
    joined
}

/// A line from one end to the other, so far to the right of the route's middle. Between bends it is level.
pub(super) fn follow(bends: &[Bend], [start, end]: [Point; 2], aside: f32, straight_ends: bool) -> Vec<Point> {
    let mut points = vec![start];
    for (nth, bend) in bends.iter().enumerate() {
        let (first, last) = (nth == 0, nth + 1 == bends.len());
        let from = point(bend.from.x, if first { start.y } else { bend.from.y + aside });
        let to = point(bend.to.x, if last { end.y } else { bend.to.y + aside });
        match bend.detour {
            Some((out, track, back)) => {
                let (out, back) = (out - aside, if bend.to.y < track { back + aside } else { back - aside });
                let corners =
                    [point(out, from.y), point(out, track - aside), point(back, track - aside), point(back, to.y)];
                points.extend(rounded(&[&[from][..], &corners, &[to]].concat()));
            }
            None if (from.y - to.y).abs() < 0.5 || (straight_ends && (first || last)) => points.extend([from, to]),
            None => points.extend(Curve::level(from, to).points()),
        }
    }
    points.push(end);
    points.dedup_by(|next, before| next.distance(*before) < 0.01);
    points
}
