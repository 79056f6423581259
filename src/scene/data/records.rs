//! The records themselves: in their cells, along their links, and on their way.

use foldhash::HashSet;

use super::{
    Picture,
    across::{PADDING, STAGE_MARGIN},
    diagram::{Cell, Data, Rank},
    layout::{NOTE, Placed},
    links::Link,
    state::{Look, State, progress},
    words::{self, Label},
};
use crate::{
    index::Subject,
    scene::{
        Color, Curve, Point, Rect, Stroke,
        canvas::{Canvas, Style},
        point, rect,
        theme::*,
    },
    trace::{Medium, Phase},
};

const CORNER: f32 = 5.0;
/// More records than this on their way at once would only be a heap, so they go as dots.
const MOST_TRAVELLERS: usize = 12;

/// A cell in sight, as it is now.
struct Drawn<'a> {
    cell: &'a Cell,
    placed: &'a Placed,
    state: State<'a>,
    area: Rect,
    shown: Vec<usize>,
    ground: Color,
}

/// A record on a link.
struct Traveller<'a> {
    center: Point,
    width: f32,
    text: Option<&'a str>,
    tint: Option<Color>,
}

struct Painter<'a> {
    picture: &'a Picture<'a>,
    palette: Palette,
    cells: Vec<Option<Drawn<'a>>>,
}

pub(super) fn draw(canvas: &mut Canvas, picture: &Picture) {
    let cells = (0..picture.diagram.cells.len()).map(|cell| Drawn::new(canvas, picture, cell)).collect();
    let painter = Painter { picture, palette: canvas.palette, cells };
    (0..picture.diagram.lanes.len()).for_each(|lane| painter.draw_lane(canvas, lane));
    let travellers = painter.draw_links(canvas);
    let cells = || painter.cells.iter().flatten().filter(|drawn| drawn.state.look != Look::Unseen);
    cells().for_each(|drawn| painter.draw_cell(canvas, drawn));
    cells().for_each(|drawn| painter.draw_label(canvas, drawn));
    painter.draw_travellers(canvas, &travellers);
}

impl<'a> Drawn<'a> {
    fn new(canvas: &Canvas, picture: &'a Picture, position: usize) -> Option<Self> {
        let (run, diagram) = (picture.run, picture.diagram);
        let (cell, placed) = (&diagram.cells[position], picture.layout.cells[position].as_ref()?);
        let (left, width) = picture.window.get(cell.column)?;
        // The records of a trail take the places of others, so that nothing else moves.
        let mut shown = placed.shown.clone();
        if let Some(trail) = &picture.trail {
            let mut lit = Vec::from_iter((0..cell.records.len()).filter(|&it| trail.has(cell.records[it].id)));
            lit.sort_by_key(|&it| (cell.records[it].id != trail.record, !placed.shown.contains(&it)));
            lit.truncate(shown.len());
            let places = shown.iter_mut().rev().filter(|it| !lit.contains(it));
            places.zip(lit.iter().filter(|it| !placed.shown.contains(it))).for_each(|(place, lit)| *place = *lit);
        }
        let mut state = State::new(run.index, diagram, cell, run.at);
        if state.look == Look::Planned && !picture.is_planned && !picture.is_first_moment() {
            state.look = Look::Unseen;
        }
        // A step that tells of one record shows it go through its task while the clock stands still.
        if let Some(Subject::Record(told)) = run.captioned.as_ref().map(|it| it.subject)
            && let Some(share) = diagram.share_until_next(cell.lane, told)
        {
            state.done = state.done.max(share * run.page.cue.progress as f32);
        }
        let area = rect(left, (picture.body.y + placed.span.top).round(), width, placed.span.height);
        let ground = picture.ground(canvas, diagram.lanes[cell.lane].node.and_then(|node| run.index.node(node)));
        Some(Self { cell, placed, state, area, shown, ground })
    }
}

impl<'a> Painter<'a> {
    fn tint(&self, reducer: Option<u32>) -> Option<Color> {
        reducer.map(|reducer| self.palette.reducers[reducer as usize % self.palette.reducers.len()])
    }

    fn slot(&self, drawn: &Drawn, slot: usize) -> Rect {
        let metrics = self.picture.layout.metrics;
        Rect { y: drawn.area.y + metrics.pitch * slot as f32, h: metrics.record, ..drawn.area }
    }

    /// The height at which a link meets a record, or else the count that stands for it. Says whether it is shown.
    fn anchor(&self, drawn: &Drawn, record: Option<usize>) -> (f32, bool) {
        match drawn.shown.iter().position(|&it| Some(it) == record) {
            Some(slot) => (self.slot(drawn, slot).center().y, true),
            None if drawn.placed.has_more => (drawn.area.bottom() - NOTE / 2.0, false),
            None => (drawn.area.center().y, false),
        }
    }

    /// Work that is done again after a fault is hatched, and other lanes are parted by a rule.
    fn draw_lane(&self, canvas: &mut Canvas, position: usize) {
        let (picture, lane) = (self.picture, &self.picture.diagram.lanes[position]);
        let cells = || self.cells[lane.cells.clone()].iter().flatten();
        let (Some(span), Some(first), Some(_)) = (picture.layout.lanes[position], cells().next(), lane.node) else {
            return;
        };
        let across = cells().map(|drawn| drawn.area).fold(first.area, Rect::union);
        let margin = (picture.layout.metrics.gap / 2.0 - 1.0).min(6.0);
        let frame = Rect { y: picture.body.y + span.top, h: span.height, ..across }.inset(-STAGE_MARGIN + 4.0, -margin);
        let Some(task) = first.state.task else { return };
        if task.recomputed() && lane.rank != Rank::Stopped {
            let color = self.palette.again;
            canvas.fill(frame, RADIUS, first.ground.towards(color, 0.05));
            canvas.hatch(frame.inset(2.0, 2.0), first.ground.towards(color, 0.16));
            canvas.frame(frame, RADIUS, Stroke::new(2.0, color));
        }
        if picture.run.selected.iter().chain(&picture.run.hovered).any(|it| it.subject == Subject::Task(task.info.task))
        {
            canvas.frame(frame, RADIUS, Stroke::new(RING, self.palette.ink));
        }
    }

    fn draw_links(&self, canvas: &mut Canvas) -> Vec<Traveller<'a>> {
        let (picture, at) = (self.picture, self.picture.run.at);
        let (mut travellers, mut lit, mut drawn) = (Vec::new(), Vec::new(), HashSet::default());
        for (position, to) in self.cells.iter().enumerate().filter_map(|(position, it)| Some((position, it.as_ref()?)))
        {
            self.draw_fetches_from_rests(canvas, to);
            for link in &to.cell.links {
                let Some(from) = self.cells[link.cell].as_ref().filter(|from| from.state.is_filled()) else { continue };
                let along = match to.state.along(to.cell, link, at) {
                    along if picture.run.page.framing.reduced_motion => along.ceil(),
                    along => along,
                };
                let (route, exact) = self.route(from, to, link);
                let ids = link.from.map(|it| from.cell.records[it].id).zip(link.to.map(|it| to.cell.records[it].id));
                let is_lit = picture.trail.as_ref().is_some_and(|trail| match ids {
                    Some((from, to)) => trail.joins(from, to),
                    None if link.from.is_none() && link.carried.is_none() => self.is_lit(from) && self.is_lit(to),
                    None => link.from.is_none() && link.reducer.is_none() && self.is_lit(from) && self.is_lit(to),
                });
                let ends = [route[0], route[route.len() - 1]].map(|end| end.y.to_bits());
                if along <= 0.0 || !drawn.insert((position, link.cell, ends, is_lit)) {
                    continue;
                }
                let record = link.from.map(|record| &from.cell.records[record]);
                let tint = self.tint(link.reducer.or(record.and_then(|record| record.reducer)));
                let stroke = self.stroke(link, to, tint, exact);
                let points = if along < 1.0 { part_of(&route, ease(along)) } else { route.clone() };
                if along < 1.0 {
                    let text = record.filter(|_| link.carried.is_some() && exact[0]).map(|record| record.text.as_str());
                    let center = match (text, route.first(), route.last()) {
                        (Some(_), Some(start), Some(end)) => {
                            let ends = [start.moved(-from.area.w / 2.0, 0.0), end.moved(to.area.w / 2.0, 0.0)];
                            part_of(&[&ends[..1], &route, &ends[1..]].concat(), ease(along)).last().copied()
                        }
                        _ => points.last().copied(),
                    };
                    travellers.extend(center.map(|center| Traveller { center, width: from.area.w, text, tint }));
                }
                if is_lit {
                    lit.push(points)
                } else {
                    canvas.line(points, stroke)
                }
                if along >= 1.0
                    && link.from.is_some()
                    && link.to.is_none()
                    && !to.placed.has_more
                    && !to.shown.is_empty()
                {
                    let end = route[route.len() - 1];
                    canvas.circle(end, 3.0, Some(to.ground), Some(Stroke::new(OUTLINE, stroke.color)));
                    canvas.hint(Rect::around(end, 14.0, 14.0), "These records arrive, and nothing is made of them");
                }
            }
        }
        lit.into_iter().for_each(|points| canvas.line(points, Stroke::new(2.5, self.palette.ink)));
        travellers
    }

    fn is_lit(&self, drawn: &Drawn) -> bool {
        self.picture.trail.as_ref().is_some_and(|trail| drawn.cell.records.iter().any(|record| trail.has(record.id)))
    }

    fn stroke(&self, link: &Link, to: &Drawn, tint: Option<Color>, exact: [bool; 2]) -> Stroke {
        let (color, width) = match tint.filter(|_| link.reducer.is_some()) {
            Some(tint) => (tint, 1.75),
            None if link.carried.is_some() => (self.palette.line.towards(to.ground, 0.3), 1.25),
            None => {
                (self.palette.line.towards(to.ground, if to.state.look == Look::Present { 0.0 } else { 0.35 }), 1.25)
            }
        };
        let stands_in = !exact[0] && link.from.is_some();
        let faded = if self.picture.trail.is_some() { 0.45 } else { 0.0 } + if stands_in { 0.35 } else { 0.0 };
        Stroke::new(if stands_in { HAIRLINE } else { width }, color.with_opacity(1.0 - faded))
    }

    /// Level along its own row, with one bend in the gap before a column. Says which of its ends are at a record.
    fn route(&self, from: &Drawn, to: &Drawn, link: &Link) -> (Vec<Point>, [bool; 2]) {
        let window = &self.picture.window;
        let ((start, shown), (end, reached)) = (self.anchor(from, link.from), self.anchor(to, link.to));
        let (start, mut end) = (point(from.area.right(), start), point(to.area.x, end));
        if link.from.is_some() && link.to.is_none() && !to.placed.has_more && !to.shown.is_empty() {
            end = point(to.area.x - 5.0, to.area.bottom() + 1.0);
        }
        let before = window.get(to.cell.column.saturating_sub(1)).map_or(start.x, |(left, width)| left + width);
        let mut points = vec![start];
        let mut bend = point(before.max(start.x), start.y);
        if link.carried.is_some() && to.cell.column > from.cell.column + 1 {
            let port = to.placed.port.map_or(end.y, |port| {
                self.picture.body.y + port + ((end.y - to.area.center().y) / to.area.h.max(1.0) * 12.0).clamp(-6.0, 6.0)
            });
            let next = window.get(from.cell.column + 1).map_or(before, |(left, _)| left);
            points.extend(curve(start, point(next, port)).skip(1));
            bend.y = port;
        }
        points.extend(curve(bend, end));
        points.dedup();
        (points, [shown, reached])
    }

    /// What a task fetches from lanes that are only counted comes from their count.
    fn draw_fetches_from_rests(&self, canvas: &mut Canvas, to: &Drawn) {
        let (picture, columns) = (self.picture, &self.picture.diagram.columns);
        let level = columns.columns[to.cell.column].level;
        let fetch = to
            .state
            .task
            .filter(|_| to.state.is_last)
            .and_then(|task| task.spans().find(|it| it.0.phase == Phase::Fetch));
        let files = columns.levels[level].columns.start.checked_sub(1).and_then(|column| picture.window.get(column));
        let first = picture.window.get(columns.levels[level].columns.start);
        let (Some((_, life)), Some((left, width)), Some((entry, _))) = (fetch, files, first) else { return };
        let along =
            if picture.run.page.framing.reduced_motion { f32::ceil } else { ease }(progress(life, picture.run.at));
        let tint = self.tint(to.cell.fetches.first().map(|fetch| fetch.reducer)).unwrap_or(self.palette.line);
        let rests = to.cell.fetched_rows.iter().filter_map(|&row| picture.layout.rests.get(&(level - 1, row)));
        for rest in rests.filter(|rest| !rest.all_empty && along > 0.0) {
            let end = point(entry, to.placed.port.map_or(self.anchor(to, None).0, |port| picture.body.y + port));
            let route = Vec::from_iter(curve(point(left + width + 4.0, picture.body.y + rest.middle), end));
            canvas.line(part_of(&route, along), Stroke::new(HAIRLINE, tint.with_opacity(0.5)));
        }
    }

    fn draw_cell(&self, canvas: &mut Canvas, drawn: &Drawn) {
        let (run, Drawn { cell, state, area, .. }) = (self.picture.run, drawn);
        let node = self.picture.diagram.lanes[cell.lane].node;
        let place = node.map_or(String::new(), |node| format!(", on Node {node}"));
        let what = format!("{}{place}", words::describe(run.index, cell.data));
        let subject = match (cell.data, cell.data.block().zip(node)) {
            (Data::Partition { rdd, partition }, _) => Subject::Partition { rdd, partition },
            (_, Some((data, node))) if !cell.copies.is_empty() => Subject::Copy { node, data },
            _ => state.task.map_or(Subject::Driver, |task| Subject::Task(task.info.task)),
        };
        let tray = area.inset(-3.5, -3.5);
        if let Look::Kept(medium) = state.look {
            let color = if medium == Medium::Disk { DISK } else { MEMORY };
            canvas.shape(
                tray,
                CORNER + 3.0,
                Some(drawn.ground.towards(color, 0.25)),
                Some(Stroke::new(OUTLINE, color)),
            );
        }
        if run.selected.iter().chain(&run.hovered).any(|it| it.subject == subject) {
            canvas.frame(tray, CORNER + 3.0, Stroke::new(2.0, self.palette.ink));
        }
        run.target(canvas, tray, subject, format!("{}: {what}", words::summary(cell)));

        if drawn.shown.is_empty() {
            let tint = self.tint(cell.fetches.first().map(|fetch| fetch.reducer));
            let style = canvas.ink(SMALL).centered();
            return match state.has(cell, None, run.at) {
                true if cell.total == Some(0) && !matches!(cell.data, Data::Replica(_)) => {
                    canvas.text("empty", *area, style.colored(self.palette.quiet));
                }
                true => self.draw_box(canvas, drawn, *area, (&words::summary(cell), style), tint, self.is_lit(drawn)),
                false => self.draw_outline(canvas, drawn, *area),
            };
        }
        let style = Style { font: self.picture.layout.font(), ..canvas.ink(SMALL).centered() };
        for (slot, &position) in drawn.shown.iter().enumerate() {
            let (record, area) = (&cell.records[position], self.slot(drawn, slot));
            if !state.has(cell, Some(position), run.at) {
                self.draw_outline(canvas, drawn, area);
                continue;
            }
            let lit = self.picture.trail.as_ref().is_some_and(|trail| trail.has(record.id));
            self.draw_box(canvas, drawn, area, (&record.text, style), self.tint(record.reducer), lit);
            if record.failed && state.has_failed(run.at) {
                canvas.frame(area, CORNER, Stroke::new(RING, self.palette.alarm));
                canvas.lost(Rect::around(area.at(1.0, 0.5).moved(9.0, 0.0), SMALL, SMALL));
            } else if run.hovered.as_ref().is_some_and(|it| it.subject == Subject::Record(record.id)) {
                canvas.frame(area, CORNER, Stroke::new(2.0, self.palette.ink));
            }
            let text = run.index.records.get(record.id, run.at).map_or(&record.text, |it| &it.text);
            let lost = if state.look == Look::Lost { ", lost" } else { "" };
            run.target(canvas, area, Subject::Record(record.id), format!("{text}\nin {what}{lost}"));
        }
        if drawn.placed.has_more && state.has(cell, None, run.at) {
            let (line, more) =
                (Rect { y: area.bottom() - NOTE, h: NOTE, ..*area }, words::more(cell, drawn.shown.len()));
            let color = if state.look == Look::Lost { self.palette.alarm } else { self.palette.quiet };
            let short = more.trim_end_matches(" more");
            canvas.text(
                if style.width(&more) <= line.w { &more } else { short },
                line,
                canvas.quiet(SMALL).centered().colored(color),
            );
        }
    }

    fn draw_outline(&self, canvas: &mut Canvas, drawn: &Drawn, area: Rect) {
        canvas.frame(area, CORNER, Stroke::new(HAIRLINE, self.palette.line.towards(drawn.ground, 0.65)));
    }

    fn draw_box(
        &self,
        canvas: &mut Canvas,
        drawn: &Drawn,
        area: Rect,
        text: (&str, Style),
        tint: Option<Color>,
        lit: bool,
    ) {
        let (palette, look) = (self.palette, drawn.state.look);
        let (fill, edge) = self.colors(tint);
        let (fill, edge, ink) = match look {
            Look::Lost => (palette.page, Stroke::new(if lit { 2.5 } else { OUTLINE }, palette.alarm), palette.alarm),
            _ if lit => (SELECTED, Stroke::new(2.0, palette.ink), SELECTED.ink()),
            Look::Passed => {
                let edge = Stroke::new(HAIRLINE, edge.color.towards(drawn.ground, 0.75));
                (fill.towards(drawn.ground, 0.5), edge, palette.quiet)
            }
            _ => (fill, edge, palette.ink),
        };
        canvas.shape(area, CORNER, Some(fill), Some(edge));
        let width = canvas.text(text.0, area.inset(PADDING - 1.0, 0.0), text.1.colored(ink));
        if look == Look::Lost {
            let line = Rect::around(area.center(), (width + 8.0).min(area.w), 0.0);
            canvas.line([line.at(0.0, 0.5), line.at(1.0, 0.5)], Stroke::new(OUTLINE, palette.alarm.with_opacity(0.55)));
        }
    }

    fn colors(&self, tint: Option<Color>) -> (Color, Stroke) {
        let page = self.palette.page;
        tint.map_or((page, Stroke::new(HAIRLINE, self.palette.line)), |it| {
            (page.towards(it, 0.2), Stroke::new(1.25, it))
        })
    }

    fn draw_label(&self, canvas: &mut Canvas, drawn: &Drawn) {
        let run = self.picture.run;
        let label = Label::new(run.index, self.picture.diagram, drawn.cell, run.at);
        let again = drawn.state.task.is_some_and(|task| task.recomputed()) && label.note.is_some();
        let style = match (label.is_bad, again) {
            (true, _) => canvas.ink(SMALL).bold().colored(self.palette.alarm),
            (_, true) => canvas.ink(SMALL).bold().colored(self.palette.again),
            _ if label.needs_name => canvas.ink(SMALL).bold(),
            _ => canvas.quiet(SMALL),
        };
        if drawn.placed.has_label {
            let area = Rect { y: drawn.area.y - NOTE - 3.0, h: NOTE, ..drawn.area };
            let area = Rect { w: area.w + self.free_beside(drawn, area), ..area };
            let wordings = label.wordings();
            if canvas.label(&wordings, area, style).is_none() {
                wordings.last().map(|words| canvas.text(words, area, style));
            }
        }
    }

    /// How far a label may run on over the columns after its cell.
    fn free_beside(&self, drawn: &Drawn, label: Rect) -> f32 {
        let lane = self.picture.diagram.lanes[drawn.cell.lane].cells.clone();
        let later = self.cells[lane].iter().flatten().filter(|other| other.area.x > drawn.area.x);
        let end = later.clone().map(|other| other.area.right()).fold(label.right() + 8.0, f32::max);
        let top = |other: &Drawn| other.area.y - if other.placed.has_label { NOTE + 3.0 } else { 0.0 };
        let blocked = later.filter(|other| top(other) < label.bottom()).map(|other| other.area.x - 16.0);
        blocked.fold(end, f32::min) - label.right()
    }

    fn draw_travellers(&self, canvas: &mut Canvas, travellers: &[Traveller]) {
        let (layout, few) =
            (self.picture.layout, travellers.iter().filter(|it| it.text.is_some()).count() <= MOST_TRAVELLERS);
        let style = Style { font: layout.font(), ..canvas.ink(SMALL).centered() };
        for traveller in travellers {
            let (fill, edge) = self.colors(traveller.tint);
            let Some(text) = traveller.text.filter(|_| few) else {
                canvas.circle(traveller.center, 4.5, Some(edge.color), Some(Stroke::new(HAIRLINE, self.palette.page)));
                continue;
            };
            let width = (style.width(text) + 2.0 * PADDING).min(traveller.width);
            let area = Rect::around(traveller.center, width, layout.metrics.record);
            canvas.cover(area.inset(0.0, 1.0));
            canvas.shape(area, CORNER, Some(fill), Some(Stroke::new(2.0, edge.color)));
            canvas.text(text, area.inset(PADDING - 1.0, 0.0), style);
        }
    }
}

fn ease(share: f32) -> f32 {
    share * share * (3.0 - 2.0 * share)
}

/// Leaves and arrives level, with more points the further it rises.
fn curve(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let (curve, steps) = (Curve::level(from, to), (((to.y - from.y).abs().sqrt() * 2.0) as usize).clamp(1, 32));
    (0..=steps).map(move |step| curve.at(step as f32 / steps as f32))
}

/// The start of a path, up to a share of its length.
fn part_of(points: &[Point], share: f32) -> Vec<Point> {
    let mut left = share * points.windows(2).map(|ends| ends[0].distance(ends[1])).sum::<f32>();
    let mut part = Vec::from_iter(points.first().copied());
    for ends in points.windows(2) {
        let length = ends[0].distance(ends[1]);
        if left < length {
            part.push(ends[0].towards(ends[1], left / length));
            break;
        }
        part.push(ends[1]);
        left -= length;
    }
    part
}
