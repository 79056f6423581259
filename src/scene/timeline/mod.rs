//! Time from left to right: a lane a core while they fit, and else the busy cores stacked by what they do.

mod labels;
mod lanes;
mod stack;

pub(super) use stack::draw as draw_stack;

use super::{
    Page, Rect, Stroke, TimeAxis,
    canvas::Canvas,
    numbers::{grouped, round_step},
    point, rect,
    run::Run,
    theme::*,
};
use crate::{
    index::{Node, Subject, TraceIndex, seen},
    trace::{EventKind, JobInfo},
    units::SimTime,
};

/// For the names of lanes, left of the axis.
pub(super) const GUTTER: f32 = 48.0;
/// The height of the ticks under the lanes.
pub(super) const TICKS: f32 = 24.0;

/// One axis for all runs. It holds the fastest whole, and widens as the clock passes its end.
pub(super) fn axis(page: &Page, runs: &[Run], area: Rect) -> TimeAxis {
    let end = |run: &Run| run.index.end().max(run.previous().map_or(SimTime::ZERO, |it| it.end())).seconds();
    let ends = || runs.iter().map(end);
    let (shortest, longest) = (ends().reduce(f64::min).unwrap_or(0.0), ends().fold(0.0, f64::max));

    let least = if shortest * 1.5 > longest { longest } else { shortest };
    let fitted = SimTime::from_seconds((page.cue.time.seconds() * 1.1).clamp(least, longest).max(1e-6) * 1.02);
    let (from, to) = page.framing.zoom.filter(|(from, to)| from < to).unwrap_or((SimTime::ZERO, fitted));
    TimeAxis { rect: area, from, to }
}

fn ticks(axis: TimeAxis) -> impl Iterator<Item = (f32, String)> {
    let (from, to) = (axis.from.seconds(), axis.to.seconds());
    let step = round_step(to - from, f64::from(axis.rect.w / 96.0)).max(1e-9);
    let (scale, unit) = if to < 1.0 { (1e3, "ms") } else { (1.0, "s") };
    let decimals = (-libm::log10(step * scale * 1.001).floor()).max(0.0) as usize;
    let times = (0..64).map(move |nth| ((from / step).ceil() + f64::from(nth)) * step).take_while(move |&at| at <= to);
    times.map(move |at| {
        let whole = decimals == 0 || at == 0.0;
        let number = if whole { grouped((at * scale).round() as u64) } else { format!("{:.decimals$}", at * scale) };
        (axis.x(SimTime::from_seconds(at)), format!("{number} {unit}"))
    })
}

pub(super) fn draw_ticks(canvas: &mut Canvas, axis: TimeAxis, y: f32) {
    canvas.axis = Some(axis);
    let stroke = Stroke::new(HAIRLINE, canvas.palette.line);
    canvas.line([point(axis.rect.x, y), point(axis.rect.right(), y)], stroke);
    for (x, text) in ticks(axis) {
        canvas.line([point(x, y), point(x, y + 4.0)], stroke);
        let room = Rect::around(point(x, y + 14.0), 2.0 * (axis.rect.right() + SMALL - x).min(48.0), LINE);
        canvas.label(&[text], room, canvas.quiet(SMALL).centered());
    }
}

/// `band` gives only the top and the height. The axis gives the rest.
pub(super) fn draw(canvas: &mut Canvas, run: &Run, axis: TimeAxis, band: Rect) {
    let mut area = rect(axis.rect.x, band.y, axis.rect.w, band.h);
    let detailed = area.h >= 180.0;
    if detailed {
        draw_jobs(canvas, run, axis, area.take_top(26.0));
        let stages = area.take_top(28.0);
        draw_planning(canvas, run, axis, stages);
        draw_stages(canvas, run, axis, stages);
    }
    let whole = area;
    draw_grid(canvas, axis, whole);
    if let Some(ghost) = run.previous() {
        draw_ghost(canvas, ghost, axis, area.take_bottom((area.h / 8.0).clamp(LINE, 40.0)));
        area.take_bottom(2.0);
    }
    let nodes: Vec<_> = run.index.nodes.values().collect();
    if lanes::fit(&nodes, axis, area) {
        lanes::draw(canvas, run, &nodes, axis, area);
    } else {
        let room = if detailed { (area.h * 0.55 / 28.0) as usize } else { 2 };
        let pinned = pinned(canvas, run, room, detailed);
        let height = if detailed { 28.0 } else { LINE };
        lanes::draw(canvas, run, &pinned, axis, area.take_bottom(height * pinned.len() as f32));
        area.take_bottom(if pinned.is_empty() { 0.0 } else { 4.0 });
        stack::draw(canvas, run, axis, area);
        stack::draw_scale(canvas, run, area);
    }
    draw_faults(canvas, run, axis, whole);
    draw_playhead(canvas, run, axis, whole);
    draw_lead(canvas, run, axis, whole);
}

pub(super) fn draw_grid(canvas: &mut Canvas, axis: TimeAxis, area: Rect) {
    for (x, _) in ticks(axis) {
        canvas.line([point(x, area.y), point(x, area.bottom())], Stroke::new(HAIRLINE, canvas.palette.rule));
    }
}

/// The nodes that keep a lane among many: the selected one, those in trouble, and then as many as there is room for.
fn pinned<'a>(canvas: &mut Canvas, run: &Run<'a>, room: usize, fill: bool) -> Vec<&'a Node> {
    let index = run.index;
    let faulted = seen(&index.faults, run.at, |fault| fault.event).iter().rev().take(16).filter_map(|fault| {
        if let Some(EventKind::FaultFired { node, .. }) = index.kind(fault.event) { *node } else { None }
    });
    let selected = run.selected.as_ref().and_then(|selected| selected.node);
    let slow = index.nodes.values().filter(|node| node.info.speed < 0.67).map(|node| node.info.node);
    let mut ids = indexmap::IndexSet::<_>::from_iter(selected.into_iter().chain(faulted).chain(slow).take(16));
    ids.truncate(2.min(room));
    if fill {
        let first = canvas.scrolled(0, run.page.framing.scroll, index.nodes.len(), room - ids.len());
        ids.extend(index.nodes.keys().skip(first).take(room));
    }
    ids.iter().take(room).filter_map(|id| index.node(*id)).collect()
}

fn draw_jobs(canvas: &mut Canvas, run: &Run, axis: TimeAxis, area: Rect) {
    let jobs = run.index.jobs_so_far(run.at);
    let span = |nth: usize| (jobs[nth].life.start.time, jobs[nth].life.until(run.at));
    draw_spans(canvas, run, axis, area, ("jobs", jobs.len()), span, |nth| {
        let JobInfo { job, action, site, .. } = &jobs[nth].info;
        (
            Subject::Job(*job),
            vec![format!("job {job}: {action}, line {}", site.line), format!("{job}: {action}"), job.to_string()],
        )
    });
}

/// From each job's start to its first task, when no core has anything to do.
fn draw_planning(canvas: &mut Canvas, run: &Run, axis: TimeAxis, area: Rect) {
    let (tasks, jobs) = (&run.index.tasks, run.index.jobs_so_far(run.at));
    let span = |nth: usize| {
        let life = jobs[nth].life;
        let first = tasks.get_index(tasks.partition_point(|_, task| task.life.start < life.start));
        (life.start.time, first.map_or(SimTime::MAX, |(_, task)| task.life.start.time).min(life.until(run.at)))
    };
    draw_spans(canvas, run, axis, area, ("", jobs.len()), span, |nth| {
        (
            Subject::Job(jobs[nth].info.job),
            ["the driver plans the job", "driver plans", "plan"].map(String::from).to_vec(),
        )
    });
}

/// Each stage lasts from its first task to the first task of another.
fn draw_stages(canvas: &mut Canvas, run: &Run, axis: TimeAxis, area: Rect) {
    let (index, turns) = (run.index, run.index.active_stage.until(run.at));
    let start = |nth: usize| turns.get(nth).and_then(|(event, _)| index.trace().get(*event)).map(|event| event.time);
    let span = |nth: usize| {
        let (from, stage) = (start(nth).unwrap_or_default(), &index.stages[&turns[nth].1]);
        let attempt = stage.attempts_so_far(run.at).iter().rfind(|attempt| attempt.life.start.time <= from);
        let end = attempt.map_or(run.at.time, |attempt| attempt.life.until(run.at));
        (from, start(nth + 1).unwrap_or(end).min(end).max(from))
    };
    draw_spans(canvas, run, axis, area, ("stages", turns.len()), span, |nth| {
        let (event, id) = turns[nth];
        let stage = &index.stages[&id];
        let again =
            if stage.attempts.get(1).is_some_and(|second| second.life.start.event < event) { " again" } else { "" };
        let name = run.rdd_name(stage.info.rdd);
        (
            Subject::Stage(id),
            vec![
                format!("stage {id}{again}: {name}"),
                format!("stage {id}{again}"),
                format!("{id}{again}"),
                id.to_string(),
            ],
        )
    });
}

/// A named row of `count` spans that follow each other. Of those that share a pixel or two, one is drawn.
fn draw_spans(
    canvas: &mut Canvas,
    run: &Run,
    axis: TimeAxis,
    area: Rect,
    (name, count): (&str, usize),
    span: impl Fn(usize) -> (SimTime, SimTime),
    describe: impl Fn(usize) -> (Subject, Vec<String>),
) {
    let palette = canvas.palette;
    canvas.text(name, rect(area.x - GUTTER - 2.0 * GAP, area.y, GUTTER + GAP, 22.0), canvas.quiet(SMALL).right());
    let first_to_reach = |time: SimTime| {
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low.midpoint(high);
            if span(middle).1 < time { low = middle + 1 } else { high = middle }
        }
        low
    };
    let mut next = first_to_reach(axis.from);
    while next < count && span(next).0 < axis.to {
        let (left, right) = (axis.x(span(next).0), axis.x(span(next).1));
        let bar = rect(left, area.y, (right - left).max(HAIRLINE), 22.0);
        canvas.shape(bar, 4.0, Some(palette.panel), Some(Stroke::new(HAIRLINE, palette.line)));
        let (subject, wordings) = describe(next);
        canvas.label(&wordings, bar.inset(3.0, 0.0), canvas.ink(SMALL).centered());
        run.ring(canvas, bar, 4.0, |it| it.subject == subject);
        run.target(canvas, bar, subject, wordings[0].clone());
        next = first_to_reach(axis.time(left + THINNEST_BAR)).max(next + 1);
    }
}

/// In the room that a finished run leaves empty: how much sooner it was done than the clock now reads.
fn draw_lead(canvas: &mut Canvas, run: &Run, axis: TimeAxis, area: Rect) {
    let (end, page) = (run.index.end(), run.page);
    // An estimate saves nothing against a measurement.
    let rivals = page.runs.iter().filter(|other| other.basis() == run.index.basis());
    let slowest = rivals.filter(|other| !matches!(other.ending(other.latest()), Some(Err(_))));
    let until = slowest.map(|other| other.end()).max().unwrap_or(end).min(run.at.time);
    let gap = rect(axis.x(end), area.y, axis.x(until) - axis.x(end), area.h).inset(GAP, 0.0);
    if run.index.ending(run.at) != Some(Ok(())) || gap.w < 160.0 || !axis.shows(end) {
        return;
    }
    let (stroke, middle) = (Stroke::new(HATCH_WIDTH, canvas.palette.ink), gap.center());
    [0.0, 1.0].into_iter().for_each(|side| canvas.arrow(vec![middle, gap.at(side, 0.5)], stroke));
    let words = [format!(" {} saved ", until - end)];
    for size in [RESULT, CAPTION, SMALL] {
        if canvas.chip(&words, gap.inset(SMALL, 0.0), canvas.ink(size).bold().centered(), canvas.palette.page).is_some()
        {
            break;
        }
    }
}

/// The run as it was before the last change: its busy cores in outline, and where it ended.
fn draw_ghost(canvas: &mut Canvas, ghost: &TraceIndex, axis: TimeAxis, area: Rect) {
    let palette = canvas.palette;
    canvas.text("was", rect(area.x - GUTTER, area.y, GUTTER - GAP, area.h), canvas.quiet(SMALL).right());
    let peak = f64::from(ghost.usage.peak().max(1));
    let mut edge = vec![area.at(0.0, 1.0)];
    for (slice, load) in stack::slices(ghost, axis, area, ghost.end()) {
        let top = area.bottom() - area.h * (load.busy() / peak) as f32;
        canvas.fill(rect(slice.x, top, slice.w, area.bottom() - top), 0.0, palette.rule);
        edge.extend([point(slice.x, top), point(slice.right(), top)]);
    }
    let end = axis.x(ghost.end());
    edge.push(point(end, area.bottom()));
    canvas.line(edge, Stroke::new(HAIRLINE, palette.line));
    let wordings = [format!("ended at {}", ghost.end())];
    let (before, after) =
        (rect(area.x, area.y, end - area.x - 2.0, area.h), rect(end + 2.0, area.y, area.right() - end, area.h));
    let style = canvas.quiet(SMALL);
    if axis.shows(ghost.end()) && canvas.chip(&wordings, after, style, palette.page).is_none() {
        canvas.chip(&wordings, before, style.right(), palette.page);
    }
}

/// Faults cross every lane.
pub(super) fn draw_faults(canvas: &mut Canvas, run: &Run, axis: TimeAxis, area: Rect) {
    let mut last = f32::MIN;
    for fault in seen(&run.index.faults, run.at, |fault| fault.event).iter().filter(|fault| axis.shows(fault.time)) {
        let x = axis.x(fault.time);
        let Some(EventKind::FaultFired { kind, node, .. }) = run.index.kind(fault.event) else { continue };
        if x - std::mem::replace(&mut last, x) >= 1.0 {
            canvas.line([point(x, area.y - 2.0), point(x, area.bottom())], Stroke::new(HATCH_WIDTH, LOST));
            let place = node.map(|node| format!(" on n{node}")).unwrap_or_default();
            let label = format!("Fault: {}{place} at {}", kind.name(), fault.time);
            run.target(canvas, rect(x - 3.0, area.y, 6.0, area.h), Subject::Event(fault.event), label);
        }
    }
}

pub(super) fn draw_playhead(canvas: &mut Canvas, run: &Run, axis: TimeAxis, area: Rect) {
    if axis.shows(run.at.time) {
        let (top, ink) = (point(axis.x(run.at.time), area.y - 2.0), canvas.palette.ink);
        canvas.line([top, point(top.x, area.bottom())], Stroke::new(HATCH_WIDTH, ink));
        canvas.polygon([top.moved(-5.0, -4.0), top.moved(5.0, -4.0), top.moved(0.0, 3.0)], ink);
    }
}
