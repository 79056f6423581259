//! The end of what a program has printed, and its error. A task's lines carry its node.

use crate::{
    index::{At, Subject, TraceIndex, seen},
    scene::{Rect, Stroke, canvas::Canvas, run::Run, theme::*},
    trace::EventKind,
    units::TaskId,
};

/// No page has room for more of a line.
const LONGEST: usize = 256;
/// Longer outputs than this are not compared.
const COMPARED: usize = 40;

struct Line {
    task: Option<TaskId>,
    text: String,
}

pub(super) fn draw(canvas: &mut Canvas, run: &Run, other: Option<&Run>, panel: Rect) {
    canvas.fill(panel, RADIUS, canvas.palette.panel);
    let mut area = panel.inset(12.0, 6.0);
    let (title, printed) = (area.take_top(LINE + 4.0), printed(run.index, run.at, (area.h / LINE) as usize + 1));
    let spoken = printed.iter().fold("Output:".to_owned(), |all, line| format!("{all} {}", line.text));
    run.target(canvas, title, Subject::Driver, spoken);
    if let Some(Err(error)) = run.index.ending(run.at) {
        area = draw_error(canvas, &error.to_string(), area, printed.len());
    }
    let size = if printed.len() as f32 * 26.0 <= area.h && area.w >= 400.0 { PROSE } else { SMALL };
    let height = if size > SMALL { 26.0 } else { LINE };
    let others = other.map(|other| self::printed(other.index, other.index.latest(), COMPARED));
    let others = others.filter(|lines| lines.len() < COMPARED);
    let first = printed.len().saturating_sub((area.h / height) as usize);
    let heading = match printed.is_empty() {
        true if run.index.trace().logged().is_some_and(|logged| !logged.output) => "Output: not in the log",
        true => "Output: nothing printed",
        false if first > 0 => "Output: only its end fits here",
        false => "Output",
    };
    canvas.text(heading, title, canvas.quiet(SMALL));
    for Line { task, text } in &printed[first..] {
        let mut row = area.take_top(height);
        if others.as_ref().is_some_and(|lines| lines.iter().all(|line| line.text != *text)) {
            super::mark_difference(canvas, &mut row);
        }
        if let Some(task) = task.and_then(|id| run.index.task(id)) {
            let node = format!("Node {}", task.info.node);
            run.target(canvas, row, Subject::Task(task.info.task), format!("Printed on {node}: {text}"));
            let wordings = [format!("task {} on {node}", task.info.partition), node];
            let tag = canvas.chip(&wordings, Rect { w: row.w * 0.4, ..row }, canvas.ink(SMALL), canvas.palette.rule);
            row.take_left(tag.map_or(0.0, |tag| tag.w + GAP));
        }
        canvas.text(text, row, canvas.ink(size).mono());
    }
}

/// How many lines the run prints by its end, or at least a panel's worth.
pub(super) fn lines_in_all(run: &Run) -> usize {
    printed(run.index, run.index.latest(), COMPARED).len()
}

/// About the last `room` lines.
fn printed(index: &TraceIndex, at: At, room: usize) -> Vec<Line> {
    let prints = seen(&index.prints, at, |event| *event);
    let (mut lines, mut open) = (Vec::<Line>::new(), false);
    for event in &prints[prints.len().saturating_sub(8 * room)..] {
        let Some(EventKind::Printed { text, task }) = index.kind(*event) else { continue };
        let tail: Vec<_> = text.split_inclusive('\n').rev().take(room).collect();
        for piece in tail.into_iter().rev() {
            let clipped: String = piece.trim_end_matches(['\n', '\r']).chars().take(LONGEST).collect();
            match lines.last_mut().filter(|last| open && last.task == *task) {
                Some(last) => last.text += &clipped,
                None => lines.push(Line { task: *task, text: clipped }),
            }
            open = !piece.ends_with('\n');
        }
    }
    lines
}

/// Under the `printed` lines, whose room it returns. A long error shows its end, where the cause is.
fn draw_error(canvas: &mut Canvas, error: &str, mut area: Rect, printed: usize) -> Rect {
    let kept = printed.min(3) as f32 * LINE;
    let (style, room) = (canvas.ink(SMALL).mono(), ((area.h - kept - GAP) / LINE) as usize);
    let mut lines = Vec::new();
    for line in Vec::from_iter(error.lines().rev().take(room + 1)).into_iter().rev() {
        let indent = (line.len() - line.trim_start().len()) as f32 * style.width(" ");
        let indent = indent.min(area.w * 0.75);
        lines.extend(style.font.wrap(line, area.w - SMALL - indent, 8).into_iter().map(|text| (indent, text)));
    }
    if lines.len() > room {
        lines.splice(..lines.len() - room.saturating_sub(1), (room > 0).then_some((0.0, "…")));
    }
    let height = lines.len() as f32 * LINE + GAP;
    let above = area.take_top((printed as f32 * LINE + 4.0).min(area.h - height));
    let block = area.take_top(height);
    canvas.shape(block, 4.0, Some(canvas.palette.dead), Some(Stroke::new(OUTLINE, LOST)));
    let mut inside = block.inset(GAP, 4.0);
    for (indent, text) in lines {
        let mut row = inside.take_top(LINE);
        row.take_left(indent);
        canvas.text(text, row, style);
    }
    above
}
