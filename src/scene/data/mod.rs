//! The Data view: one job's real records, with a row for each node and a column for each step.
//!
//! `diagram` works out what a job's picture can hold, and `layout` fits that to the room. Both look at the whole run
//! and are kept, so nothing moves as time passes. `state` says what is there at a moment, and `backdrop` and `records`
//! draw it.

mod across;
mod backdrop;
mod columns;
mod diagram;
mod follow;
mod layout;
mod links;
mod records;
mod rows;
mod sheet;
mod state;
mod words;

use across::Window;
use diagram::Diagram;
use follow::Trail;
use layout::Layout;
use sheet::{Room, Sheet};

use super::{Pane, Rect, Size, canvas::Canvas, compose, point, rect, run::Run, theme::*};
use crate::{index::Subject, units::words::counted};

/// One job of one run, placed on the page.
struct Picture<'a> {
    run: &'a Run<'a>,
    diagram: &'a Diagram,
    layout: &'a Layout,
    window: Window,
    /// The headings, the rows, and the words under the columns.
    head: Rect,
    body: Rect,
    foot: Rect,
    gutter: f32,
    /// Whether there is room over the headings to name the stages.
    has_tabs: bool,
    title_size: f32,
    is_planned: bool,
    trail: Option<Trail>,
}

impl Picture<'_> {
    /// Before the program has said anything, the picture shows the whole plan rather than nothing.
    fn is_first_moment(&self) -> bool {
        self.run.index.rdds_so_far(self.run.at).is_empty()
    }
}

pub(super) fn draw(canvas: &mut Canvas, runs: &[Run], area: Rect) {
    for (nth, run) in runs.iter().enumerate() {
        let band = compose::band(canvas, area, nth, runs.len());
        draw_run(canvas, run, band);
    }
}

fn draw_run(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let (index, framing) = (run.index, &run.page.framing);
    let is_low = area.h < 340.0;
    if run.page.runs.len() > 1 {
        canvas.text(index.name(), area.take_top(if is_low { 24.0 } else { 30.0 }), canvas.ink(PROSE).bold());
    }
    if let Some(note) = index.memo.get(0, || words::NoRecords::of(index)).0 {
        canvas.text(note, area.take_bottom(LINE + 2.0), canvas.quiet(SMALL));
    }
    let gutter = if area.w < 600.0 { 76.0 } else { 92.0 };
    let [tabs, head, foot] = if is_low { [6.0, 24.0, 4.0] } else { [26.0, 46.0, 24.0] };
    let room = Room { width: area.w - gutter, height: area.h - tabs - head - foot };
    let Some((sheet, first)) = Sheet::in_sight(canvas, run, room) else {
        return canvas.note("Nothing has run. Only an action, such as count or collect, starts a job.", area);
    };
    let (diagram, layout) = (&*sheet.diagram, &*sheet.layout);
    let trail = trail(canvas, run, diagram);
    let draw = |canvas: &mut Canvas, mut area: Rect| {
        let (tabs, head) = (area.take_top(tabs), area.take_top(head));
        let (body, window) = (area.take_top(layout.height), layout.across.window(first, area.x + gutter));
        let fits = |size: f32| {
            window.columns.clone().all(|column| {
                let title = words::heading(index, diagram, &diagram.columns.columns[column]).title;
                window.get(column).is_some_and(|(_, width)| canvas.ink(size).bold().width(&title) <= width + 18.0)
            })
        };
        let sizes = [layout.metrics.size.max(PROSE), PROSE];
        let picture = Picture {
            title_size: sizes.into_iter().find(|&size| !is_low && fits(size)).unwrap_or(SMALL),
            is_planned: run.at.has_seen(diagram.plan.events.start),
            foot: area.take_top(foot),
            has_tabs: !is_low,
            run,
            diagram,
            layout,
            window,
            head,
            body,
            gutter,
            trail,
        };
        draw_position(canvas, &picture, tabs);
        backdrop::draw(canvas, &picture);
        records::draw(canvas, &picture);
    };
    if layout.height <= room.height + 0.5 {
        draw(canvas, area);
    } else {
        let content = Size::new(area.w, area.h + layout.height - room.height);
        let pane = Pane::new(area, content, point(0.0, 0.0), 1.0, framing.camera);
        canvas.in_pane(pane, |canvas| draw(canvas, rect(0.0, 0.0, content.width, content.height)));
    }
}

/// The selected record's trail, which takes over the caption. With no selection, that of a record on which a task threw.
fn trail(canvas: &mut Canvas, run: &Run, diagram: &Diagram) -> Option<Trail> {
    let index = run.index;
    if let Some(Subject::Record(record)) = run.selected.as_ref().map(|selected| selected.subject) {
        let trail = Trail::new(index, record, run.at);
        if run.page.framing.selection.is_some_and(|selection| selection.run == run.position) {
            canvas.caption = Some(trail.caption(index, run.at));
        }
        return Some(trail);
    }
    let failed = diagram.lanes.iter().filter_map(|lane| {
        let task = lane.tasks.iter().rev().filter_map(|id| index.task(*id)).find(|task| task.life.started(run.at))?;
        index.records.failed(task.info.task).filter(|_| task.life.ended(run.at))
    });
    failed.last().map(|record| Trail::new(index, record, run.at))
}

/// Says which job this is, and how many of its columns are out of sight on each side.
fn draw_position(canvas: &mut Canvas, picture: &Picture, tabs: Rect) {
    let (run, diagram, style) = (picture.run, picture.diagram, canvas.quiet(SMALL));
    let corner = Rect { w: picture.gutter - 4.0, ..picture.head };
    if run.index.jobs.len() > 1 {
        let job = diagram.plan.job;
        let line = Rect { h: LINE + 4.0, ..corner };
        canvas.label(&[format!("job {job}")], line, canvas.ink(SMALL).bold().centered());
        let label = format!("Job {job}, one of {}. Scroll to see earlier ones.", run.index.jobs.len());
        run.target(canvas, line, Subject::Job(job), label);
    }
    let (before, after) = (picture.window.columns.start, diagram.columns.columns.len() - picture.window.columns.end);
    let line = if picture.has_tabs { Rect { y: tabs.y - 6.0, h: SMALL + 2.0, ..tabs } } else { tabs.moved(0.0, -24.0) };
    let line = Rect { h: SMALL + 2.0, ..line };
    let marks = [(before, "‹ ", ""), (after, "", " ›")]
        .map(|(count, left, right)| (count > 0).then(|| format!("{left}{}{right}", counted(count, "more column"))));
    let words = Vec::from_iter(marks.into_iter().flatten()).join("   ");
    if let Some(mark) = canvas.label(&[words], line, style.right()) {
        canvas.hint(mark, "Scroll to see them");
    }
}
