//! What the program cannot print: when its functions were frozen, and what each task returned or added up.

use crate::{
    replay::{seen, story::Subject},
    scene::{Rect, canvas::Canvas, run::Run, theme::*},
    trace::{About, EventKind},
    units::EventId,
};

const ROW: f32 = 22.0;

/// The latest notes, each under the name of what it is about.
pub(super) fn draw(canvas: &mut Canvas, run: &Run, panel: Rect) {
    canvas.fill(panel, RADIUS, canvas.palette.panel);
    let mut area = panel.inset(12.0, 6.0);
    canvas.text("Behind the scenes", area.take_top(LINE + 4.0), canvas.quiet(SMALL));
    let (style, room) = (canvas.ink(SMALL), (area.h / ROW) as usize);
    let latest = seen(&run.replay.notes, run.at, |event| *event).iter().rev().filter_map(|event| note(run, *event));
    let mut left = room;
    let mut notes = Vec::from_iter(latest.map_while(|(subject, name, text)| {
        let lines = style.font.wrap(text, area.w - style.width(&name) - SMALL, 3);
        left = left.checked_sub(lines.len().max(1))?;
        Some((subject, name, lines))
    }));
    notes.reverse();
    for (subject, name, lines) in notes {
        let mut block = area.take_top(ROW * lines.len().max(1) as f32);
        run.target(canvas, block, subject, format!("{name}: {}", lines.join(" ")));
        let tag = block.take_left(style.width(&name) + SMALL);
        canvas.chip(&[name], Rect { h: ROW, ..tag }, style, canvas.palette.rule);
        for line in lines {
            canvas.text(line, block.take_top(ROW), style);
        }
    }
}

fn note<'a>(run: &Run<'a>, event: EventId) -> Option<(Subject, String, &'a str)> {
    let EventKind::Noted { about, text } = run.replay.kind(event)? else { return None };
    let (subject, name) = match *about {
        About::Rdd(rdd) => (Subject::Rdd(rdd), run.rdd_name(rdd).chars().take(16).collect()),
        About::Job(job) => (Subject::Job(job), format!("job {job}")),
        About::Task(id) => {
            let task = run.replay.task(id)?;
            let again = if task.repeats.is_some() { " again" } else { "" };
            (Subject::Task(id), format!("partition {}{again} on n{}", task.info.partition, task.info.node))
        }
    };
    Some((subject, name, text))
}
