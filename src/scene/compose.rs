//! The whole page: title and clock, caption, view, inspector and key.

use super::{
    Page, Rect, Scene, Stroke, View,
    canvas::Canvas,
    cluster, code, compare, inspector, lineage,
    marks::{Entry, draw_key},
    numbers::counted,
    rect,
    run::Run,
    shuffle, tables,
    theme::*,
    timeline,
};
use crate::{
    replay::{Activity, Status},
    trace::Health,
    units::three_digits,
};

/// The height of the line that names a run.
const HEADING: f32 = 32.0;
const BETWEEN_RUNS: f32 = 14.0;

/// The picture of a page.
pub fn draw(page: &Page) -> Scene {
    let selection = page.framing.selection.filter(|selection| selection.run < page.runs.len());
    let mut canvas =
        Canvas::new(page.framing.size, if selection.is_some() { INSPECTED_PAGE } else { PAGE }, page.framing.theme);
    let runs: Vec<_> = shown_runs(page).into_iter().map(|index| Run::new(page, index)).collect();
    let mut area = canvas.area.inset(MARGIN, GAP);
    let titles = page.runs.iter().filter_map(|replay| Some(replay.run()?.title.as_str()));
    let title = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(titles)).join(" and ");
    draw_title(&mut canvas, page, &title, area.take_top(32.0));
    let (caption, line) = (&page.cue.caption, area.take_top(44.0));
    let styles = [canvas.ink(CAPTION).bold(), canvas.ink(CAPTION), canvas.ink(BODY).bold(), canvas.ink(PROSE).bold()];
    canvas.text(caption, line, styles.into_iter().find(|style| style.width(caption) <= line.w).unwrap_or(styles[3]));
    area.take_top(4.0);
    draw_key(&mut canvas, &key(page.framing.view), area.take_bottom(MARGIN));
    area.take_bottom(4.0);

    let panel = area.take_right(selection.map_or(0.0, |_| inspector::WIDTH + SMALL));
    match (page.framing.view, runs.as_slice()) {
        (_, []) => canvas.note("There is no run to show yet.", area),
        (View::Overview, runs) => draw_overview(&mut canvas, runs, area),
        (View::Timeline, runs) => draw_timelines(&mut canvas, runs, area),
        (View::Compare, runs) => compare::draw(&mut canvas, runs, area),
        (view, runs) => {
            for (nth, run) in runs.iter().enumerate() {
                let band = band(&mut canvas, area, nth, runs.len());
                draw_run(&mut canvas, run, view, band);
            }
        }
    }
    if let Some(selection) = selection {
        let panel = rect(panel.x + SMALL, panel.y, inspector::WIDTH, panel.h);
        inspector::draw(&mut canvas, &Run::new(page, selection.run), selection.subject, panel);
    }
    canvas.finish(format!("{title}. {caption}"))
}

/// With more runs than room: the first, and the one that is selected or that the caption is about.
fn shown_runs(page: &Page) -> Vec<usize> {
    let (count, room) = (page.runs.len(), page.framing.view.room_for_runs());
    let selected = page.framing.selection.map(|selection| selection.run).filter(|&run| run < count);
    match page.framing.solo.filter(|&run| run < count) {
        Some(run) => vec![run],
        None if count <= room || room > 2 => (0..count.min(room)).collect(),
        None if room == 1 => vec![selected.unwrap_or(0)],
        None => vec![0, selected.unwrap_or(page.cue.run).clamp(1, count - 1)],
    }
}

fn draw_title(canvas: &mut Canvas, page: &Page, title: &str, mut area: Rect) {
    let cue = page.cue;
    canvas.text(&cue.time.to_string(), area.take_right(144.0), canvas.ink(CAPTION).bold().right());
    let beat = format!("beat {} of {}", cue.beat + 1, cue.beats);
    let width = canvas.text(&beat, area.moved(0.0, 3.0), canvas.quiet(SMALL).right());
    area.take_right(width + MARGIN);
    canvas.text(title, area, canvas.quiet(BODY));
}

fn key(view: View) -> Vec<Entry> {
    use {Entry::*, Status::*};
    let (work, states) = (Activity::ALL.map(Work), [Absent, Computing, Passed, Memory, Disk, Lost].map(Piece));
    let (first, rest): (&[Entry], &[Entry]) = match view {
        View::Overview => (&work, &[Piece(Lost), Recomputed, Piece(Passed), ShuffleFile, Replica]),
        View::Cluster => (&work, &[Piece(Lost), Recomputed, ShuffleFile, Replica, Words("blocks: least recent first")]),
        View::Timeline => (&work, &[Recomputed, Ended { killed: false }, Ended { killed: true }]),
        View::Compare => (&work, &[Recomputed, Fault]),
        View::Lineage => (&states, &[Recomputed, ShuffleFile, Words("×2 computed twice")]),
        View::Shuffle | View::Code => (&states, &[Recomputed, ShuffleFile]),
        View::Jobs | View::Stages | View::Tasks | View::Storage => (&[], &[]),
    };
    [first, rest].concat()
}

/// One run's share of the page, under a rule if it is not the first.
fn band(canvas: &mut Canvas, area: Rect, nth: usize, count: usize) -> Rect {
    let band = area.row(nth, count, BETWEEN_RUNS);
    if nth > 0 {
        let ends = [0.0, 1.0].map(|across| band.at(across, 0.0).moved(0.0, -BETWEEN_RUNS / 2.0 + 1.0));
        canvas.line(ends, Stroke::new(HAIRLINE, canvas.palette.rule));
    }
    band
}

/// Names a run, and says how far it is or how it ended. Returns the room left on its right.
fn draw_heading(canvas: &mut Canvas, run: &Run, mut area: Rect) -> Rect {
    let (replay, at) = (run.replay, run.at);
    let name = canvas.text(replay.label(), Rect { w: area.w.min(320.0), ..area }, canvas.ink(BODY).bold());
    area.take_left(name + 12.0);
    let mut facts = Vec::new();
    match replay.ending(at) {
        Some(Ok(())) => {
            let done = format!("done in {}", replay.end());
            let fill = canvas.palette.ink;
            let chip = canvas.chip(&[done], area, canvas.ink(BODY).bold().colored(canvas.palette.page), fill);
            area.take_left(chip.map_or(0.0, |chip| chip.w + 12.0));
            let finished = run.page.runs.iter().filter(|other| other.ending(other.at(at.time)) == Some(Ok(())));
            let ratio = finished.map(|other| other.end().seconds() / replay.end().seconds()).fold(1.0, f64::max);
            facts.extend(
                (ratio.is_finite() && ratio >= 1.05 && run.page.runs.len() == 2)
                    .then(|| format!("{}× faster", three_digits(ratio))),
            );
        }
        Some(Err(_)) => {
            let chip = canvas.chip(
                &[format!("failed at {}", replay.end())],
                area,
                canvas.ink(BODY).bold().colored(LOST.ink()),
                LOST,
            );
            area.take_left(chip.map_or(0.0, |chip| chip.w + 12.0));
        }
        None if replay.jobs_so_far(at).is_empty() => facts.push("nothing has run: no action yet".into()),
        None => {
            let last = replay.iterations.last().map_or(0, |(_, iteration)| *iteration);
            facts.extend(replay.iteration(at).map(|iteration| format!("iteration {iteration} of {last}")));
        }
    }
    let slow = replay
        .nodes
        .values()
        .filter(|node| node.health(at) == Health::Up)
        .find_map(|node| Some((node, run.trouble(node)?)));
    facts.extend(slow.map(|(node, trouble)| format!("n{} is {trouble}", node.info.node)));
    let counts = replay.counts.at(at);
    facts.extend((counts.recomputed > 0).then(|| format!("{} recomputed", counted(counts.recomputed, "task"))));
    let wordings: Vec<_> = (1..=facts.len()).rev().map(|kept| facts[..kept].join(", ")).collect();
    let used = canvas.label(&wordings, area.moved(0.0, 2.0), canvas.quiet(SMALL));
    area.take_left(used.map_or(0.0, |bounds| bounds.w + MARGIN));
    area.moved(0.0, 2.0)
}

fn draw_run(canvas: &mut Canvas, run: &Run, view: View, mut area: Rect) {
    let headed = run.page.runs.len() > 1 || matches!(view, View::Lineage | View::Cluster);
    let beside = if headed { draw_heading(canvas, run, area.take_top(HEADING)) } else { Rect::default() };
    match view {
        View::Lineage => {
            if area.h > 400.0 {
                lineage::draw_with_code(canvas, run, area);
            } else {
                code::draw_current_line(canvas, run, beside);
                lineage::draw(canvas, run, area);
            }
        }
        View::Cluster => {
            canvas.label(&[cluster::summary(run)], beside, canvas.ink(SMALL).right());
            cluster::draw(canvas, run, area.inset(2.0, 2.0));
        }
        View::Shuffle => shuffle::draw(canvas, run, area),
        View::Code => code::draw(canvas, run, area),
        View::Jobs => tables::draw_jobs(canvas, run, area),
        View::Stages => tables::draw_stages(canvas, run, area),
        View::Tasks => tables::draw_tasks(canvas, run, area),
        View::Storage => tables::draw_storage(canvas, run, area),
        View::Overview | View::Timeline | View::Compare => {}
    }
}

/// Each run's lineage over its timeline, with its cluster on the right.
fn draw_overview(canvas: &mut Canvas, runs: &[Run], mut area: Rect) {
    let cluster_width = (area.w * 0.29).floor().max(272.0);
    let ticks = area.take_bottom(timeline::TICKS);
    let left_width = area.w - cluster_width - MARGIN;
    let lanes = rect(area.x + timeline::GUTTER, area.y, left_width - timeline::GUTTER, area.h + ticks.h);
    let axis = timeline::axis(runs[0].page, runs, lanes);
    for (nth, run) in runs.iter().enumerate() {
        let mut band = band(canvas, area, nth, runs.len());
        let mut left = band.take_left(left_width);
        let beside = draw_heading(canvas, run, left.take_top(HEADING - 2.0));
        let below = left.take_bottom((left.h * if runs.len() > 1 { 0.48 } else { 0.4 }).floor());
        if run.replay.jobs_so_far(run.at).is_empty() && nth == 0 {
            code::draw_current_line(canvas, run, beside);
        }
        left.take_bottom(4.0);
        lineage::draw(canvas, run, left);
        timeline::draw(canvas, run, axis, below);
        cluster::draw(canvas, run, band.take_right(cluster_width).inset(0.0, 2.0));
    }
    timeline::draw_ticks(canvas, axis, ticks.y + 2.0);
}

fn draw_timelines(canvas: &mut Canvas, runs: &[Run], mut area: Rect) {
    let lanes = rect(area.x + timeline::GUTTER, area.y, area.w - timeline::GUTTER, area.h);
    let (axis, ticks) = (timeline::axis(runs[0].page, runs, lanes), area.take_bottom(timeline::TICKS));
    for (nth, run) in runs.iter().enumerate() {
        let mut band = band(canvas, area, nth, runs.len());
        draw_heading(canvas, run, band.take_top(HEADING + 2.0));
        timeline::draw(canvas, run, axis, band);
    }
    timeline::draw_ticks(canvas, axis, ticks.y + 2.0);
}
