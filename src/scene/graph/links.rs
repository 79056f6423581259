//! Draws the links, and in heavy lines the way back from what is lost or selected to what is kept.

use foldhash::HashMap;

use super::{
    label::{MOST_CELLS, PADDING, ROW, partitions},
    lines::{Line, follow},
    moment::Moment,
    steps::{Dependency, Thing},
};
use crate::{
    index::{Status, Subject},
    scene::{Point, Rect, Stroke, canvas::Canvas, point, rect, theme::*},
};

/// A link in sight.
struct Drawn {
    id: usize,
    members: [usize; 2],
    things: [Thing; 2],
    lines: Vec<Line>,
    /// It joins the very members that are shown.
    exact: bool,
    /// It feeds the member that is shown at its end, though perhaps from an earlier round, and no checkpoint has cut it.
    feeds: bool,
}

/// Returns whether any shuffle, and any value from the driver, is in sight.
pub(super) fn draw(canvas: &mut Canvas, moment: &Moment, sight: Rect) -> [bool; 2] {
    let (layout, palette) = (moment.layout, canvas.palette);
    let visible =
        (0..layout.routes.len()).filter(|&id| layout.routes[id].as_ref().is_some_and(|it| it.bounds.overlaps(sight)));
    let drawn = Vec::from_iter(visible.filter_map(|id| at_moment(moment, id)));
    let of_kind = |kind| drawn.iter().filter(move |it| layout.model.links[it.id].kind == kind);
    of_kind(Dependency::Wide).for_each(|link| draw_band(canvas, moment, link));
    for link in &drawn {
        let kind = layout.model.links[link.id].kind;
        let stroke = match kind {
            Dependency::Wide => Stroke::new(HAIRLINE, NETWORK.towards(palette.ink, 0.3)),
            Dependency::Narrow if link.lines.iter().any(|line| line.slots.is_none()) => {
                Stroke::new(1.75, palette.quiet)
            }
            Dependency::Narrow => Stroke::new(1.25, palette.line),
            Dependency::Value | Dependency::ValueInStage => Stroke::new(HATCH_WIDTH, palette.series[0]),
        };
        let stroke = Stroke { color: stroke.color.towards(palette.page, if link.feeds { 0.0 } else { 0.4 }), ..stroke };
        let to_rdd = matches!(link.things[1], Thing::Rdd(_)) && link.lines.len() <= 6 && kind != Dependency::Wide;
        for line in &link.lines {
            let pointed = to_rdd || line.slots.is_none();
            canvas.line(line.points.clone(), stroke);
            if let (true, Some(&tip)) = (pointed, line.points.last()) {
                draw_tip(canvas, tip, 3.0 + 1.5 * stroke.width, stroke);
            }
        }
        draw_words(canvas, moment, link, &drawn);
    }
    walk_back(moment, &drawn).into_iter().for_each(|points| canvas.line(points, Stroke::new(2.25, palette.ink)));
    let values = of_kind(Dependency::Value).chain(of_kind(Dependency::ValueInStage)).next().is_some();
    [of_kind(Dependency::Wide).next().is_some(), values]
}

fn at_moment(moment: &Moment, id: usize) -> Option<Drawn> {
    let (model, link) = (&moment.layout.model, &moment.layout.model.links[id]);
    let (from, to) = (moment.shown(link.from)?, moment.shown(link.to)?);
    let first = &model.items[link.to].members[link.pairs[0].to];
    let planned = link.kind != Dependency::ValueInStage || first.stage.and_then(|it| moment.stage(it)).is_some();
    let pair = link.pair_near(to.nth);
    let reader = if let Thing::Rdd(rdd) = to.member.thing { moment.run.index.rdd(rdd) } else { None };
    let is_cut = reader.is_some_and(|rdd| rdd.is_cut(moment.run.at)) && to.member.merged.is_empty();
    (moment.run.at.has_seen(first.since) && planned).then(|| Drawn {
        id,
        members: [from.nth, to.nth],
        things: [from.member.thing, to.member.thing],
        lines: moment.layout.lines(moment.run.index, id, [from.nth, to.nth]),
        exact: !is_cut && (pair.from, pair.to) == (from.nth, to.nth),
        feeds: !is_cut && (pair.to == to.nth || link.from >= link.to || matches!(to.member.thing, Thing::Action(_))),
    })
}

/// An arrowhead that points right, or left if its length is negative.
fn draw_tip(canvas: &mut Canvas, tip: Point, length: f32, stroke: Stroke) {
    canvas.polygon([tip, tip.moved(-length, length * 0.6), tip.moved(-length, -length * 0.6)], stroke.color);
}

/// What lies behind the lines of a shuffle, so that it looks wide even between single partitions.
fn draw_band(canvas: &mut Canvas, moment: &Moment, drawn: &Drawn) {
    let (layout, link) = (moment.layout, &moment.layout.model.links[drawn.id]);
    let Some(bends @ [first, ..]) = layout.routes[drawn.id].as_ref().map(|route| &route.bends[..]) else { return };
    let (color, last, ribbon) = (NETWORK.with_opacity(0.24), bends[bends.len() - 1], layout.ribbon(drawn.id));
    let [from, to] = [link.from, link.to].map(|item| layout.body(item).inset(0.0, PADDING));
    let mut funnel = |sections: &[(Point, f32)]| {
        for two in sections.windows(2).filter(|two| two[0].0.x < two[1].0.x) {
            let edge = |(middle, height): (Point, f32), side: f32| middle.moved(0.0, side * height / 2.0);
            canvas.polygon([edge(two[0], -1.0), edge(two[1], -1.0), edge(two[1], 1.0), edge(two[0], 1.0)], color);
        }
    };
    let (start, end) =
        ([(from.at(1.0, 0.5), from.h), (first.from, from.h)], [(last.to, to.h), (to.at(0.0, 0.5), to.h)]);
    if bends.len() == 1 {
        funnel(&[start, end].concat());
    } else {
        funnel(&[start[0], start[1], (first.to, ribbon + 3.0)]);
        funnel(&[(last.from, ribbon + 3.0), end[0], end[1]]);
        let trunk = follow(&bends[1..bends.len() - 1], [first.to, last.from], 0.0, false);
        canvas.line(trunk, Stroke::new(ribbon + 3.0, color));
    }
    if let Thing::Files(shuffle) = drawn.things[0] {
        let fan = Rect::around(last.from.towards(last.to, 0.5), last.to.x - last.from.x, to.h);
        let label = format!("Shuffle {shuffle}: every partition after it reads from every file before it");
        moment.run.target(canvas, fan, Subject::Shuffle(shuffle), label);
    }
}

/// Names a shuffle where there is room, and says which way a link runs where it runs backwards.
fn draw_words(canvas: &mut Canvas, moment: &Moment, drawn: &Drawn, all: &[Drawn]) {
    let (layout, link, page) = (moment.layout, &moment.layout.model.links[drawn.id], canvas.palette.page);
    let (style, Some(route)) = (canvas.quiet(SMALL).centered(), &layout.routes[drawn.id]) else { return };
    for (out, track, back) in route.bends.iter().filter_map(|bend| bend.detour) {
        let stroke = Stroke::new(OUTLINE, canvas.palette.quiet);
        [0.15, 0.85]
            .into_iter()
            .for_each(|along| draw_tip(canvas, point(back + (out - back) * along, track), -9.0, stroke));
        let words = match link.kind {
            _ if link.from >= link.to => "to the next iteration",
            Dependency::Wide => "shuffle",
            _ => continue,
        };
        let fill =
            layout.model.items[link.to].in_loop.filter(|_| link.from >= link.to).map_or(page, |_| canvas.palette.panel);
        canvas.chip(&[words], Rect::around(point((out + back) / 2.0, track), (out - back) * 0.6, ROW), style, fill);
    }
    let (Dependency::Wide, [bend]) = (link.kind, &route.bends[..]) else { return };
    let middle = bend.from.towards(bend.to, 0.5);
    let reach =
        (layout.body(link.from).h + layout.body(link.to).h) / 4.0 + ROW / 2.0 + (bend.to.y - bend.from.y).abs() / 4.0;
    let crossed = |place: Rect| {
        let pieces =
            all.iter().flat_map(|it| [it.lines.first(), it.lines.last()]).flatten().flat_map(|it| it.points.windows(2));
        let near =
            |two: &&[Point]| Rect::around(two[0], 0.1, 0.1).union(Rect::around(two[1], 0.1, 0.1)).overlaps(place);
        let mut outlines = layout.groups.iter().filter(|outline| outline.overlaps(place));
        pieces.filter(near).any(|two| (0..=16).any(|step| place.contains(two[0].towards(two[1], step as f32 / 16.0))))
            || outlines.any(|it| !(it.contains(place.at(0.0, 0.0)) && it.contains(place.at(1.0, 1.0))))
            || layout.items.iter().any(|item| item.overlaps(place))
    };
    let places =
        [reach, -reach].map(|down| Rect::around(middle.moved(0.0, down), style.width("shuffle") + 1.0, ROW - 2.0));
    if let Some(place) = places.into_iter().filter(|_| layout.items.len() <= 64).find(|place| !crossed(*place)) {
        canvas.label(&["shuffle"], rect(place.x, place.y - 1.0, place.w, ROW), style);
    }
}

/// The lines by which the partitions that are lost, being made again or selected get their records.
fn walk_back(moment: &Moment, drawn: &[Drawn]) -> Vec<Vec<Point>> {
    let (run, links) = (moment.run, &moment.layout.model.links);
    let mut heavy = Vec::new();
    let struck = run.index.faults.first().is_some_and(|fault| run.at.has_seen(fault.event));
    if run.selected.is_none() && (!struck || matches!(run.index.ending(run.at), Some(Ok(())))) {
        return heavy;
    }
    let mut order = Vec::from_iter((0..drawn.len()).filter(|&nth| drawn[nth].exact));
    order.sort_by_key(|&nth| std::cmp::Reverse(links[drawn[nth].id].to));
    let mut reached = HashMap::<Thing, u32>::default();
    for nth in order {
        let Drawn { id, members, things: [from, to], .. } = &drawn[nth];
        let few = [from, to].iter().all(|&&thing| partitions(run.index, thing) <= MOST_CELLS);
        let Some(states) = moment.partitions(*to).filter(|_| few && moment.partitions(*from).is_some()) else {
            continue;
        };
        for line in moment.layout.partition_lines(run.index, *id, *members) {
            let Some([source, partition]) = line.slots else { continue };
            let state = states.state(partition, run.at);
            let starts = match (&run.selected, *to) {
                (Some(selected), Thing::Rdd(rdd)) => selected.is_partition(rdd, partition),
                (Some(selected), Thing::Files(id)) => {
                    (selected.shuffle, selected.partition) == (Some(id), Some(partition))
                }
                _ => state.status == Status::Lost || (state.rebuilt && state.status == Status::Computing),
            };
            let needed = reached.get(to).is_some_and(|slots| slots >> partition & 1 == 1);
            // Of a shuffle, only the files that must be written again are of interest.
            let file = moment.partitions(*from).filter(|_| matches!(from, Thing::Files(_)) && run.selected.is_none());
            let kept = file.is_some_and(|files| files.state(source, run.at).status == Status::Disk);
            if !kept && (starts || (needed && !matches!(state.status, Status::Memory | Status::Disk))) {
                *reached.entry(*from).or_default() |= 1 << source;
                heavy.push(line.points);
            }
        }
    }
    heavy
}
