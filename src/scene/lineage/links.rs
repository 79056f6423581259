//! Dependencies: a line for each pair of partitions where they are few, and else one arrow or one band.

use super::{
    boxes::draw_strip,
    diagram::{Diagram, STAGE_PADDING, Spot},
    graph::{Link, Passage},
    walk::{Set, Walk},
};
use crate::{
    captions::CaptionKind,
    index::{Shuffle, Status, Subject},
    scene::{
        Curve, Point, Rect, Stroke,
        canvas::{Canvas, rounded},
        marks::Grid,
        numbers::counted,
        point, rect,
        run::Run,
        theme::*,
    },
    trace::{BlockId, Phase},
    units::ShuffleId,
};

/// A shuffle with more edges than this is a band.
const MOST_EDGES: u32 = 16;

pub(super) fn draw(canvas: &mut Canvas, run: &Run, diagram: &Diagram, walk: &Walk) {
    let fetched = fetched_folds(run);
    for (link, &walked) in diagram.graph.links.iter().zip(&walk.links) {
        let (Some(from), Some(to)) = (diagram.spot(link.from), diagram.spot(link.to)) else { continue };
        let child = &diagram.graph.items[link.to];
        if link.returns && child.rounds < 2 {
            continue;
        }
        let drawing = Drawing { run, diagram, link, from, to, walked, cut: child.rdd.is_cut(run.at) };
        if drawing.cut && drawing.is_direct() {
            let gap = rect(from.body.right(), to.body.center().y - LINE / 2.0, to.body.x - from.body.right(), LINE);
            canvas.chip(&["lineage cut", "cut"], gap, canvas.ink(SMALL).bold().centered(), canvas.palette.page);
        }
        match link.passage {
            Passage::Narrow(_) => drawing.narrow(canvas),
            Passage::Wide(shuffle, first) => {
                let fold = run.index.rdd(shuffle.parent).map(|rdd| rdd.fold);
                drawing.wide(
                    canvas,
                    shuffle,
                    first,
                    fetched.iter().any(|&(of, it)| match run.page.framing.unfolded {
                        true => it == shuffle.id,
                        false => Some(of) == fold,
                    }),
                );
            }
        }
    }
    draw_loop_counter(canvas, diagram);
}

/// The shuffles that are being fetched, or that the caption tells of, each with the fold that writes it.
fn fetched_folds(run: &Run) -> Vec<(usize, ShuffleId)> {
    let (index, (tasks, _)) = (run.index, run.running());
    let fetches =
        tasks.iter().filter_map(|task| task.phase_at(run.at)).filter(|(phase, _)| phase.phase == Phase::Fetch);
    let ends = fetches.map(|(phase, _)| index.flows(phase.start)).flat_map(|flows| [flows.first(), flows.last()]);
    let mut shuffles: Vec<_> =
        ends.flatten().filter_map(|flow| if let BlockId::Buckets(id) = flow.data { Some(id) } else { None }).collect();
    shuffles.extend(run.captioned.as_ref().and_then(|it| it.shuffle).filter(|_| run.tells(CaptionKind::Shuffle)));
    shuffles.sort();
    shuffles.dedup();
    shuffles.into_iter().filter_map(|id| Some((index.rdd(index.shuffle(id)?.parent)?.fold, id))).collect()
}

struct Drawing<'d> {
    run: &'d Run<'d>,
    diagram: &'d Diagram<'d>,
    link: &'d Link<'d>,
    from: Spot,
    to: Spot,
    walked: Set,
    /// The child has forgotten this parent.
    cut: bool,
}

impl Drawing<'_> {
    fn stroke(&self, canvas: &Canvas, walked: bool) -> Stroke {
        match () {
            _ if self.cut => Stroke::new(HAIRLINE, canvas.palette.line.with_opacity(0.5)),
            _ if walked => Stroke::new(RING, canvas.palette.ink),
            _ => Stroke::new(OUTLINE, canvas.palette.line),
        }
    }

    fn counts(&self) -> [u32; 2] {
        [self.link.from, self.link.to].map(|item| self.diagram.graph.items[item].rdd.info.partitions)
    }

    fn is_direct(&self) -> bool {
        self.to.place.column == self.from.place.column + 1
    }

    fn narrow(&self, canvas: &mut Canvas) {
        let (Passage::Narrow(Some(narrow)), Some(parents), Some(children), true) =
            (self.link.passage, self.from.stack(), self.to.stack(), self.is_direct())
        else {
            return canvas.arrow(self.route(self.from.body.at(1.0, 0.5)), self.stroke(canvas, self.walked.any()));
        };
        let [sources, count] = self.counts();
        for child in 0..count {
            for parent in narrow.parents_of(child).take(64).filter(|&parent| parent < sources) {
                let from = point(self.from.body.right(), parents.cell(parent as usize).center().y);
                let to = point(self.to.body.x, children.cell(child as usize).center().y);
                canvas.curve(Curve::level(from, to), self.stroke(canvas, self.walked.has(child)));
            }
        }
    }

    fn wide(&self, canvas: &mut Canvas, shuffle: &Shuffle, first: Option<u32>, fetched: bool) {
        let (body, index, at) = (self.from.body, self.run.index, self.run.at);
        let files = rect(body.right() + 5.0, body.y + 2.0, self.diagram.measures.files, body.h - 4.0);
        let [maps, reducers] = self.counts();
        let color = if fetched { NETWORK } else { self.stroke(canvas, false).color };
        let (left, right) = (files.right() + 1.0, self.to.body.x - 1.0);
        let mut routes = Vec::new();
        if !self.is_direct() {
            let route = self.route(point(left, body.center().y));
            canvas.line(
                &route[..route.len() - 1],
                Stroke::new(7.0, NETWORK.with_opacity(if fetched { 1.0 } else { 0.3 })),
            );
            canvas.arrow(route.clone(), self.stroke(canvas, self.walked.any()));
            routes.push(route);
        } else {
            let few = maps.saturating_mul(reducers) <= MOST_EDGES;
            let ends = |spot: Spot, count: u32, x: f32| -> Vec<Point> {
                match spot.stack().filter(|_| few) {
                    Some(grid) => (0..count).map(|nth| point(x, grid.cell(nth as usize).center().y)).collect(),
                    None => [0.1, 0.5, 0.9].map(|down| point(x, spot.inside().at(0.0, down).y)).to_vec(),
                }
            };
            if !self.cut {
                let (a, b) = (self.from.inside(), self.to.inside());
                let band = [point(left, a.y), point(right, b.y), point(right, b.bottom()), point(left, a.bottom())];
                canvas.polygon(band, NETWORK.with_opacity(if fetched { 0.3 } else { 0.14 }));
            }
            // A parent that is partitioned alike fills one bucket a map, and would look like no shuffle at all.
            let placed = self.diagram.graph.items[self.link.from].rdd.info.partitioner.is_some();
            let first = first.filter(|_| !placed && few && self.from.stack().is_some() && self.to.stack().is_some());
            for (map, from) in (0..).zip(ends(self.from, maps, left)) {
                let dealt = first.and_then(|first| index.bucketing(shuffle.id, first.saturating_add(map), at));
                let ends = ends(self.to, reducers, right).into_iter().enumerate();
                for (reducer, to) in ends.filter(|(nth, _)| !dealt.is_some_and(|it| sends_nothing(it, *nth as u32))) {
                    let walked = few && self.walked.has(reducer as u32);
                    let width = if walked {
                        HATCH_WIDTH
                    } else if fetched {
                        OUTLINE
                    } else {
                        HAIRLINE
                    };
                    canvas.line([from, to], Stroke::new(width, if walked { canvas.palette.ink } else { color }));
                    routes.push(vec![from, to]);
                }
            }
        }
        self.draw_files(canvas, shuffle, first, files);
        for (nth, route) in routes.iter().enumerate().step_by(routes.len().div_ceil(4).max(1)).filter(|_| fetched) {
            canvas.traveller(along(route, self.run.travel(nth)), NETWORK);
        }
        let reach = if self.is_direct() { Rect { w: right - files.x, ..files } } else { files };
        let tally = shuffle.outputs.tally.at(self.run.at);
        let (name, stored) = (self.run.rdd_name(shuffle.parent), counted(tally.of(Status::Disk), "file"));
        self.run.target(canvas, reach, Subject::Shuffle(shuffle.id), format!("Shuffle of {name}: {stored} on disk"));
        self.run.ring(canvas, reach, 2.0, |it| it.shuffle == Some(shuffle.id));
    }

    fn draw_files(&self, canvas: &mut Canvas, shuffle: &Shuffle, first: Option<u32>, area: Rect) {
        let (run, [drawn, _]) = (self.run, self.counts());
        let all = run.index.rdd(shuffle.parent).map_or(0, |rdd| rdd.info.partitions);
        let (first, maps) = first.map_or((0, all), |first| (first, drawn.min(all.saturating_sub(first))));
        let tally = shuffle.outputs.tally.at(run.at);
        if tally.of(Status::Disk) + tally.of(Status::Lost) == 0 {
            return;
        }
        let own =
            (area.h >= maps as f32 * 14.0).then_some(Grid { area, columns: 1, rows: maps.max(1) as usize, gap: 2.0 });
        let Some(grid) = self.from.stack().filter(|_| maps == drawn).or(own) else {
            return draw_strip(canvas, run, &shuffle.outputs, all, area);
        };
        for map in 0..maps {
            let (state, cell) = (shuffle.outputs.state(first + map, run.at), grid.cell(map as usize));
            if matches!(state.status, Status::Disk | Status::Lost) || state.rebuilt {
                canvas.sheet(
                    Rect::around(point(area.center().x, cell.center().y), area.w, cell.h.min(SMALL)),
                    state,
                    false,
                );
            }
        }
    }

    /// From `start` to the child's box, through no other box.
    fn route(&self, start: Point) -> Vec<Point> {
        let (from, to) = (self.from, self.to);
        let end = to.body.at(0.0, 0.5);
        let clear = |row: usize| {
            let between = from.place.column + 1..to.place.column;
            let mut places = self.diagram.spots.iter().flatten().map(|spot| spot.place);
            to.place.column > from.place.column && !places.any(|at| at.row == row && between.contains(&at.column))
        };
        let (out, back) = (start.x.max(from.whole.right()) + STAGE_PADDING + 4.0, to.whole.x - STAGE_PADDING - 5.0);
        if self.is_direct() {
            Curve::level(start, end).points()
        } else if clear(from.place.row) {
            rounded(&[start, point(back, start.y), point(back, end.y), end])
        } else if clear(to.place.row) {
            rounded(&[start, point(out, start.y), point(out, end.y), end])
        } else {
            // Leaving and arriving low keeps it clear of the links that run level.
            let low = |spot: Spot| spot.body.bottom() - (spot.body.h / 4.0).min(GAP);
            let y = from.channel.max(to.channel) - if self.link.returns { 0.0 } else { 7.0 };
            let corners =
                [(start.x, low(from)), (out, low(from)), (out, y), (back, y), (back, low(to)), (end.x, low(to))];
            rounded(&corners.map(|(x, y)| point(x, y)))
        }
    }
}

/// The point at the share `t` of a path's length.
fn along(route: &[Point], t: f32) -> Point {
    let pieces = || route.windows(2).map(|ends| (ends[0], ends[1], ends[0].distance(ends[1])));
    let mut left = t * pieces().map(|(.., length)| length).sum::<f32>();
    for (from, to, length) in pieces() {
        if left < length {
            return from.towards(to, left / length);
        }
        left -= length;
    }
    route.last().copied().unwrap_or_default()
}

fn draw_loop_counter(canvas: &mut Canvas, diagram: &Diagram) {
    let looping: Vec<_> = diagram.drawn().filter(|(_, item, _)| item.loops && item.rounds > 1).collect();
    let Some(area) = looping.iter().map(|(.., spot)| spot.whole).reduce(Rect::union) else { return };
    let y = looping.iter().map(|(.., spot)| spot.channel).fold(0.0, f32::max);
    let rounds = looping.iter().map(|(_, item, _)| item.rounds).max().unwrap_or(0);
    let wordings = [format!("loop × {rounds}"), format!("× {rounds}")];
    let (middle, room) = (area.center().x, diagram.area);
    let line = Rect::around(point(middle, y), 2.0 * ((middle - room.x).min(room.right() - middle) + SMALL), LINE);
    canvas.chip(&wordings, line, canvas.ink(SMALL).centered(), canvas.palette.page);
}

/// A trace lists only a map's first buckets, so a later one may hold records unseen.
fn sends_nothing(map: &crate::trace::Bucketing, reducer: u32) -> bool {
    let listed = map.buckets.iter().fold(0u64, |sum, bucket| sum.saturating_add(bucket.records));
    let known = listed >= map.records_out || map.buckets.last().is_some_and(|last| last.reducer > reducer);
    known && map.buckets.iter().all(|bucket| bucket.reducer != reducer)
}
