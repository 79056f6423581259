//! What the program cannot print: when its functions were frozen, and what each task returned or added up.

use crate::{
    replay::{seen, story::Subject},
    scene::{Rect, canvas::Canvas, run::Run, theme::*},
    trace::{About, EventKind},
    units::EventId,
};

struct Note {
    subject: Subject,
    name: String,
    text: String,
}

/// The latest notes, each under the name of what it is about.
pub(super) fn draw(canvas: &mut Canvas, run: &Run, panel: Rect) {
    canvas.fill(panel, RADIUS, canvas.palette.panel);
    let mut area = panel.inset(12.0, 6.0);
    canvas.text("Behind the scenes", area.take_top(LINE + 4.0), canvas.quiet(SMALL));
    let notes = latest(run, (area.h / LINE) as usize);
    let height = |size: f32| size + 7.0;
    let wrap = |size: f32| {
        let (style, tag) = (canvas.ink(size), canvas.ink(SMALL));
        Vec::from_iter(notes.iter().map(|note| style.font.wrap(&note.text, area.w - tag.width(&note.name) - SMALL, 4)))
    };
    let fits = |lines: &[Vec<&str>], size| lines.iter().map(Vec::len).sum::<usize>() as f32 * height(size) <= area.h;
    let size = if fits(&wrap(PROSE), PROSE) { PROSE } else { SMALL };
    let wrapped = wrap(size);
    let first = (0..notes.len()).find(|&first| fits(&wrapped[first..], size)).unwrap_or(notes.len());
    for (note, lines) in notes.iter().zip(&wrapped).skip(first) {
        let mut block = area.take_top(height(size) * lines.len() as f32);
        run.target(canvas, block, note.subject, format!("{}: {}", note.name, note.text));
        let tag = block.take_left(canvas.ink(SMALL).width(&note.name) + SMALL).take_top(height(size));
        canvas.chip(&[&note.name], tag, canvas.ink(SMALL), canvas.palette.rule);
        for line in lines {
            canvas.text(line, block.take_top(height(size)), canvas.ink(size));
        }
    }
}

/// Notes in a row on one subject are joined.
fn latest(run: &Run, most: usize) -> Vec<Note> {
    let events = seen(&run.replay.notes, run.at, |event| *event);
    let mut notes = Vec::<Note>::new();
    for note in events[events.len().saturating_sub(4 * most)..].iter().filter_map(|event| note(run, *event)) {
        match notes.last_mut().filter(|last| last.subject == note.subject) {
            Some(last) => last.text = format!("{} {}", last.text, note.text),
            None => notes.push(note),
        }
    }
    notes.split_off(notes.len().saturating_sub(most))
}

fn note(run: &Run, event: EventId) -> Option<Note> {
    let (about, text) = match run.replay.kind(event)? {
        EventKind::Noted { about, text } => (*about, text.clone()),
        EventKind::RddDefined(info) => (About::Rdd(info.rdd), info.notes.join(" ")),
        _ => return None,
    };
    let (subject, name) = match about {
        About::Rdd(rdd) => (Subject::Rdd(rdd), run.rdd_name(rdd).chars().take(16).collect()),
        About::Job(job) => (Subject::Job(job), format!("job {job}")),
        About::Task(id) => {
            let task = run.replay.task(id)?;
            let (job, again) =
                (run.replay.stage(task.info.stage)?.info.job, if task.recomputed() { ", redone" } else { "" });
            (Subject::Task(id), format!("job {job}, partition {}{again}", task.info.partition))
        }
    };
    Some(Note { subject, name, text })
}
