//! The program's text, with the RDDs and jobs that each line made, beside what it printed.

use std::collections::BTreeMap;

use super::{Rect, Stroke, canvas::Canvas, lineage::draw_strip, numbers::counted, rect, run::Run, theme::*};
use crate::{
    replay::{Job, Rdd, seen, story::Subject},
    trace::{EventKind, Site},
};

const ROW: f32 = 24.0;
/// Beside each line, for its RDD or its jobs.
const MADE: f32 = 72.0;
/// How far back to look for what each line made.
const RECENT: usize = 2048;

pub(super) fn draw(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let output = if area.w >= 1000.0 { area.take_right(area.w * 0.28) } else { area.take_bottom(area.h * 0.28) };
    draw_output(canvas, run, output);
    area.take_right(if output.x > area.x { MARGIN } else { 0.0 });

    let sources = run.replay.run().map(|info| info.sources.as_slice()).unwrap_or_default();
    let site = run.current_site();
    let wanted = run.selected.as_ref().and_then(|it| it.lines.last().copied());
    let (file, line) = wanted.or(site.map(|site| (&*site.file, site.line))).unwrap_or_default();
    let index = sources.iter().position(|source| source.name == file).unwrap_or(0);
    let Some(source) = sources.get(index) else {
        return canvas.note("This run has no program text.", area);
    };
    canvas.text(&source.name, area.take_top(ROW + 4.0), canvas.quiet(SMALL));
    let room = (area.h / ROW) as usize;
    // It turns half a page at a time, so that it keeps still while the program steps through a loop.
    let half = (room / 2).max(1);
    let usual = (line as usize).saturating_sub(half * 3 / 4) / half * half;
    let first = canvas.scrolled(usual, run.page.scroll, source.text.lines().count(), room);
    let made = made_by_lines(run, &source.name);
    for (number, text) in (1u32..).zip(source.text.lines()).skip(first).take(room) {
        let here = Site { file: source.name.as_str().into(), line: number, iteration: None };
        let mut row = area.take_top(ROW);
        if site.is_some_and(|site| (&site.file, site.line) == (&here.file, number)) {
            canvas.fill(row, 4.0, canvas.palette.highlight);
            let tip = row.at(0.0, 0.5).moved(12.0, 0.0);
            canvas.polygon([tip, tip.moved(-8.0, 5.0), tip.moved(-8.0, -5.0)], canvas.palette.ink);
        }
        if run.selected.iter().chain(&run.hovered).any(|it| it.is_at(&here)) {
            canvas.frame(row.inset(0.0, 1.0), 4.0, Stroke::new(OUTLINE, canvas.palette.ink));
        }
        run.target(
            canvas,
            row,
            Subject::Line { source: index, line: number },
            format!("Line {number}: {}", text.trim()),
        );
        canvas.text(&number.to_string(), row.take_left(44.0), canvas.quiet(SMALL).mono().right());
        row.take_left(SMALL);
        if let Some(made) = made.get(&number) {
            let width = (f32::from(made.rdd.is_some()) + f32::from(!made.jobs.is_empty())) * MADE;
            made.draw(canvas, run, row.take_right(width).inset(4.0, 0.0));
        }
        let comment = ["#", "//"].iter().any(|mark| text.trim_start().starts_with(mark));
        let style = if comment { canvas.quiet(SMALL) } else { canvas.ink(SMALL) };
        canvas.text(&text.chars().take(256).collect::<String>().replace('\t', "    "), row, style.mono());
    }
}

#[derive(Default)]
struct Made<'a> {
    rdd: Option<&'a Rdd>,
    jobs: Vec<&'a Job>,
}

fn made_by_lines<'a>(run: &Run<'a>, file: &str) -> BTreeMap<u32, Made<'a>> {
    let (replay, mut made) = (run.replay, BTreeMap::<u32, Made>::new());
    for rdd in replay.rdds_so_far(run.at).values().rev().take(RECENT).filter(|rdd| *rdd.info.site.file == *file) {
        let active = replay.folds[rdd.fold].active.get(run.at).and_then(|id| replay.rdd(id));
        made.entry(rdd.info.site.line).or_default().rdd.get_or_insert(active.unwrap_or(rdd));
    }
    for job in replay.jobs_so_far(run.at).values().rev().take(RECENT).filter(|job| *job.info.site.file == *file) {
        made.entry(job.info.site.line).or_default().jobs.push(job);
    }
    made
}

impl Made<'_> {
    fn draw(&self, canvas: &mut Canvas, run: &Run, mut area: Rect) {
        if let Some(rdd) = self.rdd {
            let body = area.take_right(56.0).inset(0.0, 3.0);
            canvas.shape(body, 5.0, Some(canvas.palette.page), Some(Stroke::new(HAIRLINE, canvas.palette.ink)));
            let (inside, count) = (body.inset(4.0, 3.0), rdd.info.partitions);
            for partition in (0..count).take_while(|_| count <= 6) {
                let cell = inside.column(partition as usize, count as usize, 2.0);
                canvas.piece(cell, cell, rdd.partitions.state(partition, run.at), false);
            }
            if count > 6 {
                draw_strip(canvas, run, &rdd.partitions, count, inside);
            }
            run.target(canvas, body, Subject::Rdd(rdd.info.rdd), format!("RDD {}", rdd.name()));
            area.take_right(GAP);
        }
        if let Some(latest) = self.jobs.first() {
            let failed = latest.error.is_some() && latest.life.ended(run.at);
            let words = match self.jobs.len() {
                _ if failed => "failed".to_owned(),
                1 => format!("job {}", latest.info.job),
                count => counted(count as u64, "job"),
            };
            let fill = if failed { LOST } else { canvas.palette.rule };
            canvas.chip(&[&words], area, canvas.ink(SMALL).right().colored(fill.ink()), fill);
            run.target(canvas, area, Subject::Job(latest.info.job), words);
        }
    }
}

/// The end of what has been printed. A task's lines carry its node.
fn draw_output(canvas: &mut Canvas, run: &Run, panel: Rect) {
    let (replay, palette) = (run.replay, canvas.palette);
    canvas.fill(panel, RADIUS, palette.panel);
    let mut area = panel.inset(12.0, 4.0);
    canvas.text("Output", area.take_top(ROW), canvas.quiet(SMALL));
    if let Some(Err(error)) = replay.ending(run.at) {
        let style = canvas.ink(SMALL).mono();
        let lines = style.font.wrap(error, area.w - SMALL, (area.h / LINE * 0.7) as usize).len();
        let block = area.take_bottom(lines as f32 * LINE + GAP);
        canvas.shape(block, 4.0, Some(palette.dead), Some(Stroke::new(OUTLINE, LOST)));
        canvas.paragraph(error, &mut block.inset(GAP, 3.0), style, lines);
    }
    let room = (area.h / LINE) as usize;
    let prints = seen(&replay.prints, run.at, |event| *event);
    let mut lines: Vec<(Option<Subject>, String, String)> = Vec::new();
    let mut open = false;
    for event in &prints[prints.len().saturating_sub(8 * room)..] {
        let Some(EventKind::Printed { text, task }) = replay.kind(*event) else { continue };
        let node = task.and_then(|id| replay.task(id)).map(|task| format!("n{}", task.info.node)).unwrap_or_default();
        let tail: Vec<_> = text.split_inclusive('\n').rev().take(room).collect();
        for piece in tail.into_iter().rev() {
            let clipped: String = piece.trim_end_matches(['\n', '\r']).chars().take(200).collect();
            match lines.last_mut().filter(|last| open && last.1 == node) {
                Some(last) => last.2 += &clipped,
                None => lines.push((task.map(Subject::Task), node.clone(), clipped)),
            }
            open = !piece.ends_with('\n');
        }
    }
    if lines.is_empty() {
        canvas.text("Nothing printed yet.", area.take_top(LINE), canvas.quiet(SMALL));
    }
    for (task, node, text) in &lines[lines.len().saturating_sub(room)..] {
        let mut row = area.take_top(LINE);
        task.iter().for_each(|task| run.target(canvas, row, *task, format!("Printed on {node}: {text}")));
        let tag = canvas.chip(&[node], row, canvas.ink(SMALL).bold(), palette.rule);
        row.take_left(tag.map_or(0.0, |tag| tag.w + GAP));
        canvas.text(text, rect(row.x, row.y, row.w, LINE), canvas.ink(SMALL).mono());
    }
}
