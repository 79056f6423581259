//! The time axis: what it spans, where it breaks over idle time, and its ticks.

use std::ops::Range;

use crate::{
    index::{TraceIndex, Wait, WaitReason},
    scene::{
        Page, Point, Rect, Stroke, TimeAxis,
        canvas::Canvas,
        numbers::{grouped, round_step},
        point, rect,
        run::Run,
        theme::*,
    },
    units::{SimSpan, SimTime},
};

/// Idle time is folded until work fills this share of what is left.
const LEAST_WORK: f64 = 0.2;
/// Runs are of about one length if the longest takes at most this many times the shortest.
const EVEN: f64 = 1.5;
const WIDEST_BREAK: f32 = 190.0;
const NARROWEST_BREAK: f32 = 8.0;
/// The most of the axis that all its breaks take.
const MOST_BREAKS: f32 = 0.45;

/// One axis for all runs. Without breaks, it holds the fastest whole, and widens as the clock passes its end.
pub(in crate::scene) fn new(page: &Page, runs: &[Run], area: Rect) -> TimeAxis {
    let indexes = Vec::from_iter(runs.iter().flat_map(|run| [Some(run.index), run.previous()]).flatten());
    let end = indexes.iter().map(|index| index.end()).max().unwrap_or_default();
    let plain = |from, to| TimeAxis { rect: area, from, to, breaks: Vec::new(), break_share: 0.0, pace: Vec::new() };
    if let Some((from, to)) = page.framing.zoom.filter(|(from, to)| from < to) {
        return plain(from, to);
    }
    if let Some(end) = page.cue.clocks.points().last() {
        return plain(SimTime::ZERO, SimTime::from_seconds(end.seconds() * 1.02));
    }
    if page.framing.marks.hides_length {
        return plain(SimTime::ZERO, SimTime::from_seconds((page.cue.time.seconds() * 1.25).max(1e-3)));
    }
    let most = (area.w * MOST_BREAKS / NARROWEST_BREAK) as usize;
    // Folding would draw a short run as wide as a long one.
    let slowest = runs.iter().map(|run| run.index.end().seconds()).fold(0.0, f64::max);
    let is_uneven = runs.iter().any(|run| run.index.end().seconds() * EVEN < slowest);
    let breaks = if page.framing.unfolded || is_uneven { Vec::new() } else { breaks(&indexes, end, most) };
    if !breaks.is_empty() {
        let break_share = (WIDEST_BREAK / area.w).min(MOST_BREAKS / breaks.len() as f32);
        let folded: SimSpan = breaks.iter().map(|idle| idle.end - idle.start).sum();
        return TimeAxis { breaks, break_share, ..plain(SimTime::ZERO, end + (end - SimTime::ZERO - folded) * 0.03) };
    }
    let ends = runs.iter().map(|run| run.index.end().max(run.previous().map_or(SimTime::ZERO, |it| it.end())));
    let (shortest, longest) = (ends.min().unwrap_or_default().seconds(), end.seconds());
    let least = if shortest * EVEN > longest { longest } else { shortest };
    plain(SimTime::ZERO, SimTime::from_seconds((page.cue.time.seconds() * 1.1).clamp(least, longest).max(1e-6) * 1.02))
}

/// The common axis, on one run's own clock.
pub(super) fn of_run(common: &TimeAxis, run: &Run) -> TimeAxis {
    let clocks = &run.page.cue.clocks;
    if !clocks.is_lined_up() {
        return common.clone();
    }
    let inside = clocks.points().iter().copied().filter(|time| common.from < *time && *time < common.to);
    let pace = [common.from].into_iter().chain(inside).chain([common.to]).map(|time| {
        (clocks.own(run.position, time), (time - common.from).seconds() / (common.to - common.from).seconds())
    });
    let [from, to] = [common.from, common.to].map(|time| clocks.own(run.position, time));
    TimeAxis { from, to, pace: pace.collect(), ..common.clone() }
}

/// The longest stretches in which no run works, in order of time.
fn breaks(runs: &[&TraceIndex], end: SimTime, most: usize) -> Vec<Range<SimTime>> {
    let mut work = Vec::new();
    for run in runs {
        let mut from = SimTime::ZERO;
        work.extend(foldable(run).iter().map(|wait| std::mem::replace(&mut from, wait.to)..wait.from));
        work.push(from..run.end());
    }
    work.retain(|work| !work.is_empty());
    work.sort_unstable_by_key(|work| work.start);
    let (mut idle, mut reached) = (Vec::new(), SimTime::ZERO);
    for work in work.iter().cloned().chain([end..end]) {
        idle.extend((reached < work.start).then_some(reached..work.start));
        reached = reached.max(work.end);
    }
    let length = |stretch: &Range<SimTime>| (stretch.end - stretch.start).seconds();
    idle.sort_by(|a, b| length(b).total_cmp(&length(a)));
    let (mut left, mut last) = (end.seconds(), f64::INFINITY);
    let working = left - idle.iter().map(length).sum::<f64>();
    let is_needed = |stretch: &Range<SimTime>| {
        // Waits of about one length are folded alike.
        let needed = working < LEAST_WORK * left || length(stretch) > 0.9 * last;
        (left, last) = (left - length(stretch), length(stretch));
        needed
    };
    let mut breaks = Vec::from_iter(idle.into_iter().take_while(is_needed));
    if breaks.len() > most || work.is_empty() {
        breaks.clear();
    }
    breaks.sort_unstable_by_key(|idle| idle.start);
    breaks
}

/// Where jobs do little but start tasks, that is their work. Folding it would show the tasks one after another.
fn foldable(run: &TraceIndex) -> Vec<Wait> {
    let mut waits = Vec::clone(&run.waits());
    let length = |wait: &Wait| (wait.to - wait.from).seconds();
    let total = |reason| waits.iter().filter(|wait| wait.reason == reason).map(length).sum::<f64>();
    let (launching, planning) = (total(WaitReason::Launch), total(WaitReason::Planning));
    let working = run.end().seconds() - waits.iter().map(length).sum::<f64>();
    if launching > planning && working < LEAST_WORK * launching {
        waits.retain(|wait| wait.reason != WaitReason::Launch);
    }
    waits
}

fn ticks(axis: &TimeAxis) -> Vec<(f32, String)> {
    if !axis.breaks.is_empty() {
        let times = [SimTime::ZERO].into_iter().chain(axis.breaks.iter().map(|idle| idle.end));
        return times.map(|time| (axis.x(time), time.to_string())).collect();
    }
    let (from, to) = (axis.from.seconds(), axis.to.seconds());
    let step = round_step(to - from, f64::from(axis.rect.w / 96.0)).max(1e-9);
    let (scale, unit) = if to < 1.0 { (1e3, "ms") } else { (1.0, "s") };
    let decimals = (-libm::log10(step * scale * 1.001).floor()).max(0.0) as usize;
    let times = (0..64).map(move |nth| ((from / step).ceil() + f64::from(nth)) * step).take_while(move |&at| at <= to);
    let ticks = times.map(move |at| {
        let whole = decimals == 0 || at == 0.0;
        let number = if whole { grouped((at * scale).round() as u64) } else { format!("{:.decimals$}", at * scale) };
        (axis.x(SimTime::from_seconds(at)), format!("{number} {unit}"))
    });
    ticks.collect()
}

fn place(axis: &TimeAxis, idle: &Range<SimTime>, band: Rect) -> Rect {
    rect(axis.x(idle.start), band.y, axis.x(idle.end) - axis.x(idle.start), band.h)
}

pub(in crate::scene) fn draw_ticks(canvas: &mut Canvas, axis: &TimeAxis, y: f32) {
    canvas.axis = Some(axis.clone());
    canvas.is_folded |= !axis.breaks.is_empty();
    let (stroke, mut left) = (Stroke::new(HAIRLINE, canvas.palette.line), axis.rect.x);
    for idle in &axis.breaks {
        let gap = place(axis, idle, rect(0.0, y + 4.0, 0.0, LINE));
        canvas.line([point(std::mem::replace(&mut left, gap.right()), y), point(gap.x, y)], stroke);
        canvas.line(zigzag(point(gap.x, y), point(gap.right(), y)), stroke);
        let length = idle.end - idle.start;
        canvas.label(
            &[format!("{length} folded"), length.to_string()],
            gap.inset(GAP, 0.0),
            canvas.ink(SMALL).bold().centered(),
        );
        canvas.hint(gap, format!("{length} in which no task works, drawn shorter than it is"));
    }
    canvas.line([point(left, y), point(axis.rect.right(), y)], stroke);
    for (x, text) in ticks(axis) {
        canvas.line([point(x, y), point(x, y + 4.0)], stroke);
        let room = Rect::around(point(x, y + 14.0), 2.0 * (axis.rect.right() + SMALL - x).min(48.0), LINE);
        canvas.label(&[text], room, canvas.quiet(SMALL).centered());
    }
}

/// Behind the lanes: a line at each tick, or a band with torn edges at each break.
pub(super) fn draw_grid(canvas: &mut Canvas, axis: &TimeAxis, area: Rect) {
    for (x, _) in ticks(axis).into_iter().filter(|_| axis.breaks.is_empty()) {
        canvas.line([point(x, area.y), point(x, area.bottom())], Stroke::new(HAIRLINE, canvas.palette.rule));
    }
    for gap in axis.breaks.iter().map(|idle| place(axis, idle, area)) {
        canvas.fill(gap, 0.0, canvas.palette.rule.with_opacity(0.6));
        for side in [0.0, 1.0].into_iter().filter(|_| gap.w >= MARGIN) {
            let [top, foot] = [0.0, 1.0].map(|down| gap.inset(4.0, 0.0).at(side, down));
            canvas.line(zigzag(top, foot), Stroke::new(HAIRLINE, canvas.palette.line));
        }
    }
}

/// Along an upright or a level line.
fn zigzag(from: Point, to: Point) -> Vec<Point> {
    let teeth = (from.distance(to) / GAP).ceil().max(2.0) as u16;
    let corners = (0..=teeth).map(|nth| {
        let aside = if nth % teeth == 0 { 0.0 } else { f32::from(nth % 2) * 6.0 - 3.0 };
        let on_line = from.towards(to, f32::from(nth) / f32::from(teeth));
        if from.x == to.x { on_line.moved(aside, 0.0) } else { on_line.moved(0.0, aside) }
    });
    corners.collect()
}
