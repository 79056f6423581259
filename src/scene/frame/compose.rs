//! The whole page: title and clock, caption, view, inspector and key.

use crate::index::{Activity, Status};
use crate::scene::{
    Page, Rect, Scene, Stroke, View,
    canvas::Canvas,
    cluster, code, compare, heading, inspector, lineage,
    marks::{Entry, draw_key},
    rect,
    run::Run,
    shuffle, tables,
    theme::*,
    timeline,
};

const BETWEEN_RUNS: f32 = 14.0;

/// The picture of a page.
pub fn draw(page: &Page) -> Scene {
    let selection = page.framing.selection.filter(|selection| selection.run < page.runs.len());
    let mut canvas =
        Canvas::new(page.framing.size, if selection.is_some() { INSPECTED_PAGE } else { PAGE }, page.framing.theme);
    let runs: Vec<_> = shown_runs(page).into_iter().map(|index| Run::new(page, index)).collect();
    let mut area = canvas.area.inset(MARGIN, GAP);
    let titles = page.runs.iter().filter_map(|index| Some(index.run()?.title.as_str()));
    let title = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(titles)).join(" and ");
    draw_title(&mut canvas, page, &title, area.take_top(32.0));
    let caption_area = area.take_top(48.0);
    let key = key(page);
    if !key.is_empty() {
        draw_key(&mut canvas, &key, area.take_bottom(MARGIN));
        area.take_bottom(4.0);
    }

    let panel = area.take_right(selection.map_or(0.0, |_| inspector::WIDTH + SMALL));
    if page.framing.code && page.framing.view != View::Code && !runs.is_empty() {
        code::draw(&mut canvas, &runs[..1], area.take_left(area.w * 0.34));
        area.take_left(MARGIN);
    }
    match (page.framing.view, runs.as_slice()) {
        (_, []) => canvas.note("There is no run to show yet.", area),
        (View::Data, runs) => draw_shuffles(&mut canvas, runs, area),
        (View::Graph, runs) => draw_lineages(&mut canvas, runs, area),
        (View::Memory, runs) => draw_clusters(&mut canvas, runs, area),
        (View::Timeline, runs) => draw_timelines(&mut canvas, runs, area),
        (View::Compare, runs) => compare::draw(&mut canvas, runs, area),
        (View::Code, runs) => code::draw(&mut canvas, runs, area),
        (View::Jobs, runs) => each_run(&mut canvas, runs, area, tables::draw_jobs),
        (View::Stages, runs) => each_run(&mut canvas, runs, area, tables::draw_stages),
        (View::Tasks, runs) => each_run(&mut canvas, runs, area, tables::draw_tasks),
        (View::Storage, runs) => each_run(&mut canvas, runs, area, tables::draw_storage),
    }
    if let Some(selection) = selection {
        let panel = rect(panel.x + SMALL, panel.y, inspector::WIDTH, panel.h);
        inspector::draw(&mut canvas, &Run::new(page, selection.run), selection.subject, panel);
    }
    let caption = canvas.caption.take().unwrap_or_else(|| page.cue.caption.clone());
    draw_caption(&mut canvas, &caption, caption_area);
    let stop = if title.ends_with(['.', '?', '!']) { "" } else { "." };
    canvas.finish(format!("{title}{stop} {caption}"))
}

/// With more runs than room: the first, and the one that is selected or that the caption is about.
fn shown_runs(page: &Page) -> Vec<usize> {
    let (count, room) = (page.runs.len(), page.framing.view.room_for_runs());
    let selected = page.framing.selection.map(|selection| selection.run).filter(|&run| run < count);
    match page.framing.solo.filter(|&run| run < count) {
        Some(run) => vec![run],
        None if count <= room || page.framing.view == View::Compare => (0..count.min(room)).collect(),
        None if room == 1 => vec![selected.unwrap_or(0)],
        None => vec![0, selected.unwrap_or(page.cue.run).clamp(1, count - 1)],
    }
}

fn draw_title(canvas: &mut Canvas, page: &Page, title: &str, mut area: Rect) {
    let cue = page.cue;
    canvas.text(&cue.time.to_string(), area.take_right(144.0), canvas.ink(CAPTION).bold().right());
    let caption = format!("beat {} of {}", cue.step + 1, cue.count);
    let width = canvas.text(&caption, area.moved(0.0, 3.0), canvas.quiet(SMALL).right());
    area.take_right(width + MARGIN);
    let bases = indexmap::IndexSet::<_>::from_iter(page.runs.iter().map(|run| run.basis()));
    let width = canvas.text(&Vec::from_iter(bases).join(" and "), area.moved(0.0, 3.0), canvas.quiet(SMALL).right());
    area.take_right(width + MARGIN);
    canvas.text(title, area, canvas.quiet(BODY));
}

/// On one line in the largest type that fits, or else on two.
fn draw_caption(canvas: &mut Canvas, caption: &str, mut area: Rect) {
    let line = Rect { h: area.h - 4.0, ..area };
    let styles = [canvas.ink(CAPTION).bold(), canvas.ink(CAPTION), canvas.ink(BODY).bold(), canvas.ink(PROSE).bold()];
    if let Some(style) = styles.into_iter().find(|style| style.width(caption) <= line.w) {
        canvas.text(caption, line, style);
    } else {
        let roomy = styles[3].font.wrap(caption, area.w, 3).len() <= 2;
        canvas.paragraph(caption, &mut area, if roomy { styles[3] } else { canvas.ink(SMALL).bold() }, 2);
    }
}

/// Marks that none of the runs ever shows are left out.
fn key(page: &Page) -> Vec<Entry> {
    use {Entry::*, Status::*};
    const LRU: &str = "blocks: least recent first";
    let (work, states) = (Activity::ALL.map(Work), [Absent, Computing, Passed, Memory, Disk, Lost].map(Partition));
    let (stopped, failed) = (Ended { killed: true }, Ended { killed: false });
    let (first, rest): (&[Entry], &[Entry]) = match page.framing.view {
        View::Memory => (&work, &[Partition(Lost), Recomputed, ShuffleFile, Replica, Words(LRU)]),
        View::Timeline => (&work, &[Recomputed, Fault, failed, stopped]),
        View::Compare => (&work, &[Recomputed, Fault]),
        View::Graph => (&states, &[Recomputed, ShuffleFile, Shuffle, Marked, Words("×2 computed twice")]),
        View::Data | View::Code => (&states, &[Recomputed, ShuffleFile]),
        View::Jobs | View::Stages | View::Tasks | View::Storage => (&[], &[]),
    };
    let occurs = |entry: &Entry| {
        page.runs.iter().any(|run| match entry {
            Ended { killed: true } => run.counts.at(run.latest()).stopped > 0,
            Recomputed | Fault | Partition(Lost) => !run.faults.is_empty(),
            Words(LRU) => run.nodes.len() <= cluster::MOST_CARDS,
            Marked => run.rdds.values().take(256).any(|rdd| rdd.level.last().is_some()),
            ShuffleFile | Shuffle => !run.shuffles.is_empty(),
            Replica => !run.is_logged(),
            _ => true,
        })
    };
    let unsure = page.runs.iter().any(|run| !run.knows_blocks());
    let worded = |entry| if unsure && matches!(entry, Partition(Passed)) { Computed } else { entry };
    first.iter().chain(rest).copied().filter(occurs).map(worded).collect()
}

/// One run's share of the page, under a rule if it is not the first.
pub(in crate::scene) fn band(canvas: &mut Canvas, area: Rect, nth: usize, count: usize) -> Rect {
    let band = area.row(nth, count, BETWEEN_RUNS);
    if nth > 0 {
        let ends = [0.0, 1.0].map(|across| band.at(across, 0.0).moved(0.0, -BETWEEN_RUNS / 2.0 + 1.0));
        canvas.line(ends, Stroke::new(HAIRLINE, canvas.palette.rule));
    }
    band
}

/// Gives each run a band of the area, under its name if the page has several.
pub(in crate::scene) fn each_run(
    canvas: &mut Canvas,
    runs: &[Run],
    area: Rect,
    mut draw: impl FnMut(&mut Canvas, &Run, Rect),
) {
    for (nth, run) in runs.iter().enumerate() {
        let mut band = band(canvas, area, nth, runs.len());
        if run.page.runs.len() > 1 {
            heading::draw(canvas, run, band.take_top(heading::HEIGHT));
        }
        draw(canvas, run, band);
    }
}

fn draw_shuffles(canvas: &mut Canvas, runs: &[Run], area: Rect) {
    each_run(canvas, runs, area, |canvas, run, area| shuffle::draw(canvas, run, runs, area));
}

fn draw_lineages(canvas: &mut Canvas, runs: &[Run], area: Rect) {
    for (nth, run) in runs.iter().enumerate() {
        let mut area = band(canvas, area, nth, runs.len());
        let beside = heading::draw(canvas, run, area.take_top(heading::HEIGHT));
        let tall = area.h > 400.0;
        let line = if tall && !run.index.faults.is_empty() { area.take_top(heading::HEIGHT) } else { beside };
        if !heading::draw_fault(canvas, run, line) && !tall {
            code::draw_current_line(canvas, run, beside);
        }
        lineage::draw_in_full(canvas, run, area, tall);
    }
}

fn draw_clusters(canvas: &mut Canvas, runs: &[Run], area: Rect) {
    for (nth, run) in runs.iter().enumerate() {
        let mut area = band(canvas, area, nth, runs.len());
        let beside = heading::draw(canvas, run, area.take_top(heading::HEIGHT));
        canvas.sized(&[cluster::summary(run)], beside, canvas.ink(BODY).right());
        cluster::draw(canvas, run, area.inset(2.0, 2.0));
    }
}

fn draw_timelines(canvas: &mut Canvas, runs: &[Run], mut area: Rect) {
    let lanes = rect(area.x + timeline::GUTTER, area.y, area.w - timeline::GUTTER, area.h);
    let (axis, ticks) = (timeline::axis(runs[0].page, runs, lanes), area.take_bottom(timeline::TICKS));
    for (nth, run) in runs.iter().enumerate() {
        let mut band = band(canvas, area, nth, runs.len());
        heading::draw(canvas, run, band.take_top(heading::HEIGHT + 2.0));
        timeline::draw(canvas, run, axis, band);
    }
    timeline::draw_ticks(canvas, axis, ticks.y + 2.0);
}
