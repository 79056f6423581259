//! The program's text, with the RDDs and jobs that each line made, beside what it printed.

mod listing;
mod notes;
mod output;

pub(super) use listing::{Listing, ROW};

use super::{Rect, canvas::Canvas, run::Run, theme::*};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let Some(listing) = Listing::new(run) else {
        canvas.note("This run has no program text.", area.take_top(area.h / 3.0));
        return output::draw(canvas, run, area);
    };
    // A short program gets large type and leaves the rest of the page to its output.
    let height = |size: f32| listing.lines() as f32 * ROW * size / SMALL;
    let fitting = [BODY, PROSE, SMALL]
        .into_iter()
        .find(|&size| height(size) <= area.h * 0.55 && listing.width(canvas, size) <= area.w);
    let text = match fitting {
        Some(size) => area.take_top(height(size) + SMALL),
        None if area.w >= 1000.0 => area.take_left(area.w * 0.72),
        None => area.take_top(area.h * 0.7),
    };
    let text = if text.x < area.x { Rect { w: text.w - MARGIN, ..text } } else { text };
    listing.draw(canvas, run, text, fitting.unwrap_or(SMALL), Some(run.page.framing.scroll));
    if !run.replay.notes.is_empty() && !matches!(run.replay.ending(run.at), Some(Err(_))) {
        let beside = area.w > area.h;
        notes::draw(canvas, run, if beside { area.take_right(area.w * 0.58) } else { area.take_bottom(area.h / 2.0) });
        if beside {
            area.take_right(GAP)
        } else {
            area.take_bottom(GAP)
        };
    }
    output::draw(canvas, run, area);
}

/// The line that the program has reached.
pub(super) fn draw_current_line(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let Some((site, (subject, text))) = run.current_site().and_then(|site| Some((site, run.source_line(site)?))) else {
        return;
    };
    run.target(canvas, area, subject, format!("Line {}: {text}", site.line));
    canvas.inline(&format!("line {}", site.line), &mut area, canvas.quiet(SMALL), 12.0);
    canvas.text(text, area, canvas.ink(SMALL).mono());
}
