//! Where everything in the graph is. It follows from the whole trace, so nothing moves as time passes.
//!
//! Each stage and loop is laid out by itself, innermost first, and is then one box among its neighbours. A link that
//! crosses their borders is a wire in each.

use std::sync::Arc;

use petgraph::unionfind::UnionFind;

use super::{
    fit::{Options, fitting},
    label::{Height, Label, ROW, partitions},
    layers::{Bend, Layers, Wire, arrange},
    lines::arrival,
    model::Model,
    steps::{Dependency, Thing},
};
use crate::{
    index::TraceIndex,
    scene::{Face, Font, Point, Rect, Size, point, rect, theme::SMALL},
    units::words,
};

/// A graph with more items than this is laid out once, and not searched for the best fit.
pub(super) const LARGE: usize = 300;
/// In a large graph, a link that passes more items than this is named at its ends instead of being drawn.
const FAR: usize = 64;
/// The line of a group's title, in the middle of which its outline runs.
pub(super) const TITLE: f32 = 20.0;
/// Between a group's outline and what it holds.
const INSET: f32 = 8.0;
const BETWEEN_PARTS: f32 = 24.0;
/// Around the whole drawing.
const BORDER: f32 = 4.0;

/// The choices that make one layout of a model.
#[derive(Clone)]
pub(super) struct Manner {
    pub width: f32,
    pub wraps: bool,
    pub height: Height,
    /// How many times wider than they need be the gaps are.
    pub stretch: f32,
    /// The groups whose branches are in the other order.
    pub flipped: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub model: Model,
    pub size: Size,
    /// How often links cross that run forwards.
    pub crossings: usize,
    pub labels: Vec<Label>,
    /// For each item: all that it takes, with its words.
    pub items: Vec<Rect>,
    /// For each group: its outline.
    pub groups: Vec<Rect>,
    /// For each link, unless it is too long to draw.
    pub(super) routes: Vec<Option<Route>>,
}

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub bends: Vec<Bend>,
    pub bounds: Rect,
    /// Where it meets the outline of a stage, if that is its target.
    pub end: Point,
    /// Whether it is one line, and not one for each partition.
    pub is_single: bool,
    /// How far below their middles it meets its two items, where other long links meet them too.
    pub ports: [f32; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Child {
    Item(usize),
    Group(usize),
}

/// The inside of a group, or of a part of the graph that no link joins to the rest.
#[derive(Default)]
struct Level {
    children: Vec<Child>,
    /// Each link that runs in it, with the children at which it starts and ends.
    links: Vec<(usize, [Option<Child>; 2])>,
    layers: Layers,
    /// With its outline and title.
    size: Size,
    /// Of its contents: from its own corner, and at last from the graph's.
    origin: Point,
}

impl Layout {
    /// The layout that a page shows.
    pub fn of(index: &TraceIndex, options: Options) -> Arc<Self> {
        let variant = (options.room.height as u32) << 1 | u32::from(options.unfolded);
        index.memo.get(variant, || fitting(index, None, options))
    }

    pub(super) fn new(index: &TraceIndex, model: Model, manner: &Manner) -> Self {
        // The first time shows in which order links meet each item, and the second makes room for them side by side.
        let first = Self::with_ports(index, model, manner, &[]);
        let ports = Vec::from_iter(first.routes.iter().map(|route| route.as_ref().map_or([0.0; 2], |it| it.ports)));
        if ports.iter().all(|ports| *ports == [0.0; 2]) {
            first
        } else {
            Self::with_ports(index, first.model, manner, &ports)
        }
    }

    fn with_ports(index: &TraceIndex, model: Model, manner: &Manner, shifts: &[[f32; 2]]) -> Self {
        let &Manner { width, wraps, height, .. } = manner;
        let large = model.items.len() > LARGE;
        let drawn = Vec::from_iter(model.links.iter().map(|link| !large || link.from.abs_diff(link.to) <= FAR));
        let labels = labels(index, &model, &drawn, height);
        let (items, groups) = (vec![Rect::default(); labels.len()], vec![Rect::default(); model.groups.len()]);
        let routes = vec![None; model.links.len()];
        let mut layout = Self { model, size: Size::default(), crossings: 0, labels, items, groups, routes };
        let mut levels = layout.levels(&drawn);
        let groups = layout.groups.len();
        // Loops come before stages among the groups, so this is innermost first.
        let upwards = Vec::from_iter((0..groups).rev().chain(groups..levels.len()));
        let mut slots = [vec![0; layout.items.len()], vec![0; groups]];
        for (slot, child) in levels.iter().flat_map(|level| level.children.iter().enumerate()) {
            match *child {
                Child::Item(item) => slots[0][item] = slot,
                Child::Group(group) => slots[1][group] = slot,
            }
        }
        let ports = Vec::from_iter(layout.model.links.iter().enumerate().map(|(id, link)| {
            let (downs, shifts) = ([0.5, arrival(index, &layout.model, id)], shifts.get(id).unwrap_or(&[0.0; 2]));
            [0, 1].map(|side| layout.labels[[link.from, link.to][side]].body.at(0.0, downs[side]).y + shifts[side])
        }));
        for &id in &upwards {
            let wrap = Some(width - 2.0 * BORDER).filter(|_| wraps && id >= groups);
            let (boxes, wires) = layout.wires(&levels, id, &slots, &ports, manner);
            let layers = arrange(&boxes, &wires, wrap, manner.flipped.contains(&id));
            layout.crossings += layers.crossings;
            let Size { width, height } = layers.size;
            (levels[id].size, levels[id].origin) = match layout.model.groups.get(id) {
                Some(group) => {
                    let title = match group.rounds.map(|rounds| words::number(rounds.into())) {
                        Some(rounds) => format!("loop: iteration {rounds} to {rounds} of {rounds}"),
                        None if layout.model.continues(id) => "end of stage 00".into(),
                        None => "stage 00".into(),
                    };
                    let least = Font { face: Face::Bold, size: SMALL }.width(&title) + 2.0 * INSET;
                    let outer = (width + 2.0 * INSET).max(least);
                    let (top, foot) =
                        if group.rounds.is_some() { (TITLE + 2.0, TITLE) } else { (TITLE + 2.0, INSET - 2.0) };
                    (Size::new(outer, top + height + foot), point((outer - width) / 2.0, top))
                }
                None => (layers.size, Point::default()),
            };
            levels[id].layers = layers;
        }
        layout.size = pack(&mut levels[groups..], width - 2.0 * BORDER);
        upwards.iter().rev().for_each(|&id| layout.place_children(&mut levels, id));
        layout.route(&levels, &drawn);
        layout.spread_ports(index);
        layout
    }

    /// What a link starts or ends at, and then the groups around that.
    fn nesting(&self, link: usize, side: usize) -> Vec<Child> {
        let link = &self.model.links[link];
        let item = [link.from, link.to][side];
        let mut nesting = vec![Child::Item(item)];
        nesting.extend(self.model.groups_around(item).map(Child::Group));
        let staged = self.model.items[item].group != self.model.items[item].in_loop;
        nesting.drain(..usize::from(side == 1 && link.kind == Dependency::ValueInStage && staged));
        nesting
    }

    /// A level for each group, and then one for each part of the graph.
    fn levels(&self, drawn: &[bool]) -> Vec<Level> {
        let model = &self.model;
        let mut parts = UnionFind::new(model.items.len());
        for (link, _) in model.links.iter().zip(drawn).filter(|(_, drawn)| **drawn) {
            parts.union(link.from, link.to);
        }
        model.groups.iter().flat_map(|group| group.items.windows(2)).for_each(|two| _ = parts.union(two[0], two[1]));
        let (mut levels, mut numbers) = (Vec::new(), indexmap::IndexSet::new());
        let tops = (0..model.items.len()).map(|item| model.groups.len() + numbers.insert_full(parts.find_mut(item)).0);
        let tops = Vec::from_iter(tops);
        levels.resize_with(model.groups.len() + numbers.len(), Level::default);
        for (id, item) in model.items.iter().enumerate() {
            levels[item.group.unwrap_or(tops[id])].children.push(Child::Item(id));
            for group in model.groups_around(id).filter(|&group| model.groups[group].items[0] == id) {
                levels[model.groups[group].parent.unwrap_or(tops[id])].children.push(Child::Group(group));
            }
        }
        for link in (0..drawn.len()).filter(|&link| drawn[link]) {
            for (level, ends) in self.passage(link) {
                levels[level.unwrap_or(tops[model.links[link].to])].links.push((link, ends));
            }
        }
        levels
    }

    /// The groups that a link runs in, from its start to its end. `None` is the top.
    fn passage(&self, link: usize) -> Vec<(Option<usize>, [Option<Child>; 2])> {
        let [mut from, mut to] = [0, 1].map(|side| self.nesting(link, side));
        let group = |child: Child| if let Child::Group(group) = child { Some(group) } else { None };
        let mut shared = None;
        while from.len() > 1 && to.len() > 1 && from.last() == to.last() {
            shared = from.pop().and(to.pop()).and_then(group);
        }
        let out = from.windows(2).map(|two| (group(two[1]), [Some(two[0]), None]));
        let into = to.windows(2).rev().map(|two| (group(two[1]), [None, Some(two[0])]));
        out.chain([(shared, [from.last().copied(), to.last().copied()])]).chain(into).collect()
    }

    /// The boxes and the wires of a level whose groups are laid out.
    fn wires(
        &self,
        levels: &[Level],
        id: usize,
        slots: &[Vec<usize>; 2],
        ports: &[[f32; 2]],
        &Manner { height, stretch, .. }: &Manner,
    ) -> (Vec<Size>, Vec<Wire>) {
        let size = |child: &Child| match *child {
            Child::Item(item) => self.labels[item].size,
            Child::Group(group) => levels[group].size,
        };
        let port = |link: usize, child: Child, side: usize| match child {
            Child::Item(item) => (slots[0][item], ports[link][side]),
            Child::Group(group) => {
                let inner = &levels[group];
                let course = inner.course(link, 1 - side).map(|nth| inner.layers.courses[nth].ends[1 - side]);
                (slots[1][group], inner.origin.y + course.unwrap_or(ROW / 2.0))
            }
        };
        let wire = |&(id, [from, to]): &(usize, [Option<Child>; 2])| {
            let link = &self.model.links[id];
            let beside = matches!(self.model.items[link.to].members[0].thing, Thing::Files(_))
                && to == Some(Child::Item(link.to));
            let (lane, gap, weight) = match link.kind {
                Dependency::Wide if height == Height::Low => (20.0, 36.0, 3.0),
                Dependency::Wide => {
                    // Inside its target's stage, a tall lane lets the lines go straight past the RDDs that come first.
                    let lane = self.labels[link.from].body.h.min(80.0) + if from.is_none() { 44.0 } else { 0.0 };
                    (lane, if height == Height::Tall { 62.0 } else { 44.0 }, 3.0)
                }
                Dependency::Narrow => (8.0, if beside { 8.0 } else { 20.0 }, 1.0),
                Dependency::Value | Dependency::ValueInStage => (6.0, 24.0, 0.25),
            };
            let returns = self.model.returns(link);
            let gap = if beside || returns || from.is_none() { gap } else { gap * stretch };
            Wire { from: from.map(|it| port(id, it, 0)), to: to.map(|it| port(id, it, 1)), returns, lane, gap, weight }
        };
        let level = &levels[id];
        (level.children.iter().map(size).collect(), level.links.iter().map(wire).collect())
    }

    fn place_children(&mut self, levels: &mut [Level], id: usize) {
        for nth in 0..levels[id].children.len() {
            let Point { x, y } = levels[id].layers.corners[nth].moved(levels[id].origin.x, levels[id].origin.y);
            match levels[id].children[nth] {
                Child::Item(item) => {
                    self.items[item] = rect(x, y, self.labels[item].size.width, self.labels[item].size.height);
                }
                Child::Group(group) => {
                    let Level { size, origin, .. } = &mut levels[group];
                    *origin = origin.moved(x, y);
                    // A loop has words on its foot too.
                    let borders = if self.model.groups[group].rounds.is_some() { TITLE } else { TITLE / 2.0 };
                    self.groups[group] = rect(x, y + TITLE / 2.0, size.width, size.height - borders);
                }
            }
        }
    }

    /// Joins the wires of each link.
    fn route(&mut self, levels: &[Level], drawn: &[bool]) {
        let mut tops = vec![0; drawn.len()];
        for (id, level) in levels.iter().enumerate().skip(self.groups.len()) {
            level.links.iter().for_each(|(link, _)| tops[*link] = id);
        }
        for id in (0..drawn.len()).filter(|&link| drawn[link]) {
            let (mut bends, mut end) = (Vec::new(), Point::default());
            for (level, ends) in self.passage(id) {
                let level = &levels[level.unwrap_or(tops[id])];
                let first = level.links.partition_point(|(link, _)| *link < id);
                let Some(nth) = (first..level.links.len()).find(|&nth| level.links[nth].1 == ends) else { continue };
                bends.extend(level.layers.courses[nth].bends.iter().map(|bend| bend.moved(level.origin)));
                let left = match ends[1] {
                    Some(Child::Group(group)) => self.groups[group].x,
                    _ => self.body(self.model.links[id].to).x,
                };
                end = point(left, level.origin.y + level.layers.courses[nth].ends[1]);
            }
            let link = &self.model.links[id];
            if link.kind == Dependency::Wide && self.items.len() <= LARGE && self.sees(link.from, link.to, &bends) {
                let (from, to) = (self.items[link.from].right(), self.items[link.to].x);
                let [from_y, to_y] = [link.from, link.to].map(|item| self.body(item).center().y);
                bends = vec![Bend { from: point(from, from_y), to: point(to, to_y), detour: None }];
            }
            let corners = bends.iter().flat_map(|bend| {
                let detour = bend.detour.map(|(out, track, back)| [point(out, track), point(back, track)]);
                detour.into_iter().flatten().chain([bend.from, bend.to])
            });
            let ends = self.items[link.from].union(self.items[link.to]);
            let bounds = corners.fold(ends, |bounds, corner| bounds.union(Rect::around(corner, 32.0, 32.0)));
            self.routes[id] = Some(Route { bends, bounds, end, is_single: false, ports: [0.0; 2] });
        }
    }

    /// A line for each partition would bury a long link, so that is one line, with a place of its own at each end.
    fn spread_ports(&mut self, index: &TraceIndex) {
        let mut ends = Vec::new();
        for (id, (link, route)) in self.model.links.iter().zip(&mut self.routes).enumerate() {
            let Some(route) = route.as_mut() else { continue };
            let [from, to] = [link.from, link.to].map(|item| self.model.items[item].members[0].thing);
            let crowded = matches!(to, Thing::Action(_)) && partitions(index, from) > 6;
            if let [first, ..] = route.bends[..]
                && (route.bends.len() > 1
                    || crowded
                    || matches!(link.kind, Dependency::Value | Dependency::ValueInStage))
            {
                // A link that goes round turns off first, so it is the lowest.
                let goes_round = |nth: usize| route.bends.get(nth).and_then(|bend| bend.detour).map(|it| it.1);
                let (last, count) = (route.bends[route.bends.len() - 1], route.bends.len());
                ends.push((link.from, 0, goes_round(1).unwrap_or(first.to.y) + last.to.y / 1000.0, id));
                ends.push((
                    link.to,
                    1,
                    goes_round(count.wrapping_sub(2)).unwrap_or(last.from.y) + first.from.y / 1000.0,
                    id,
                ));
                route.is_single = link.kind != Dependency::Wide;
            }
        }
        ends.sort_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2)));
        for side in ends.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let pitch = ((self.labels[side[0].0].body.h - 6.0) / side.len() as f32).min(14.0);
            for (nth, &(_, end, _, id)) in side.iter().enumerate() {
                if let Some(route) = &mut self.routes[id] {
                    route.ports[end] = (nth as f32 - (side.len() - 1) as f32 / 2.0) * pitch;
                }
            }
        }
    }

    /// Whether straight lines between all partitions of two items would meet nothing else.
    fn sees(&self, from: usize, to: usize, bends: &[Bend]) -> bool {
        let (left, right) = (self.items[from].right(), self.items[to].x);
        let (start, end) = (self.body(from), self.body(to));
        let around = Vec::from_iter(self.model.groups_around(from).chain(self.model.groups_around(to)));
        let groups = self.groups.iter().enumerate().map(|(id, outline)| {
            let title = rect(outline.x, outline.y - TITLE / 2.0, outline.w.min(150.0), TITLE);
            if around.contains(&id) { title } else { title.union(*outline) }
        });
        let others = self.items.iter().enumerate().filter(|(id, _)| ![from, to].contains(id)).map(|(_, it)| *it);
        let in_the_way = |other: Rect| {
            let shares = [other.x, other.right()].map(|x| ((x - left) / (right - left)).clamp(0.0, 1.0));
            let [tops, bottoms] =
                [0.0, 1.0].map(|down| shares.map(|it| start.at(1.0, down).towards(end.at(0.0, down), it).y));
            shares[0] < shares[1] && other.y < bottoms[0].max(bottoms[1]) && tops[0].min(tops[1]) < other.bottom()
        };
        left < right && bends.iter().all(|bend| bend.detour.is_none()) && !groups.chain(others).any(in_the_way)
    }

    /// How many shuffles must narrow on their way, to pass something.
    pub(super) fn pinched(&self) -> usize {
        let wide = self.model.links.iter().zip(&self.routes).filter(|(link, _)| link.kind == Dependency::Wide);
        wide.filter(|(_, route)| route.as_ref().is_some_and(|route| route.bends.len() > 1)).count()
    }

    /// An item without its words: the box of an RDD's partitions.
    pub fn body(&self, item: usize) -> Rect {
        self.labels[item].body.moved(self.items[item].x, self.items[item].y)
    }
}

impl Level {
    /// Which of its wires is this link's, as it enters (side 0) or leaves (side 1).
    fn course(&self, link: usize, side: usize) -> Option<usize> {
        let first = self.links.partition_point(|(other, _)| *other < link);
        (first..self.links.len())
            .take_while(|&nth| self.links[nth].0 == link)
            .find(|&nth| self.links[nth].1[side].is_none())
    }
}

fn labels(index: &TraceIndex, model: &Model, drawn: &[bool], height: Height) -> Vec<Label> {
    // For each item: the links that are not drawn into it and out of it, and the start of the last.
    let mut far = vec![(0, 0, 0); model.items.len()];
    for (link, _) in model.links.iter().zip(drawn).filter(|(_, drawn)| !**drawn) {
        far[link.to] = (far[link.to].0 + 1, far[link.to].1, link.from);
        far[link.from].1 += 1;
    }
    let mut sources = vec![Vec::new(); model.items.len()];
    for link in model.links.iter().filter(|link| link.kind == Dependency::Narrow) {
        // Shuffle files that are alone in their stage's box say whose records they hold.
        let alone = model.items[link.to].group.is_some_and(|group| model.groups[group].items.len() == 1);
        if let (true, Thing::Rdd(rdd)) = (alone, model.items[link.from].members[0].thing) {
            sources[link.to].extend(index.rdd(rdd).map(|rdd| rdd.name()));
        }
    }
    let label = |((item, sources), (into, out, last)): ((_, Vec<_>), (u32, u32, usize))| {
        let source = match model.items[last].members[0].thing {
            Thing::Rdd(rdd) if into == 1 => index.rdd(rdd).map(|rdd| format!("reads {}", rdd.name())),
            _ => (into > 0).then(|| format!("reads {} more", words::number(into.into()))),
        };
        let readers = (out > 0).then(|| format!("feeds {} more", words::number(out.into())));
        Label::new(
            index,
            item,
            &words::distinct(sources),
            source.into_iter().chain(readers).reduce(|both, last| format!("{both}, {last}")),
            height,
        )
    };
    model.items.iter().zip(sources).zip(far).map(label).collect()
}

/// Sets the parts of a graph in rows, as words are, and returns the size of them all.
fn pack(parts: &mut [Level], width: f32) -> Size {
    let (mut size, mut next) = (Size::default(), Point::default());
    for part in parts {
        if next.x > 0.0 && next.x + part.size.width > width {
            next = point(0.0, size.height + BETWEEN_PARTS / 2.0);
        }
        part.origin = next.moved(BORDER, BORDER);
        size = Size::new(size.width.max(next.x + part.size.width), size.height.max(next.y + part.size.height));
        next.x += part.size.width + BETWEEN_PARTS;
    }
    Size::new(size.width + 2.0 * BORDER, size.height + 2.0 * BORDER)
}
