//! The program's text, with the RDDs and jobs that each line made, beside what it printed.

mod listing;
mod notes;
mod output;

use listing::Listing;

use crate::scene::{Rect, Stroke, canvas::Canvas, heading, marks::draw_key, run::Run, theme::*};

/// The width of the label of a row that differs.
const DIFFERS: f32 = 60.0;

/// One program is listed once, above the results of all its runs. A lone run has the previous run's beside its own.
pub(in crate::scene) fn draw(canvas: &mut Canvas, runs: &[Run], mut area: Rect) {
    let previous = runs.first().filter(|_| runs.len() == 1).and_then(Run::as_it_was);
    let runs = Vec::from_iter(previous.iter().chain(runs));
    let key = runs.last().and_then(|run| Some(Listing::new(run)?.key(run))).unwrap_or_default();
    draw_key(canvas, &key, area.take_bottom(MARGIN));
    area.take_bottom(4.0);
    let headed = runs.iter().any(|run| run.is_previous || run.page.runs.len() > 1);
    let sources = |nth: usize| runs[nth].index.run().map(|run| &run.sources);
    let shared = previous.is_some() || (1..runs.len()).all(|nth| sources(nth) == sources(0));
    if let Some(leading) = runs.iter().rev().find(|run| shared && !run.is_previous) {
        let selected = runs.iter().find(|run| run.page.framing.selection.is_some_and(|it| it.run == run.position));
        draw_listing(canvas, selected.filter(|run| !run.is_previous).unwrap_or(leading), &mut area, runs.len());
    }
    for (nth, run) in runs.iter().enumerate() {
        let mut part =
            if area.w > area.h * 1.2 { area.column(nth, runs.len(), MARGIN) } else { area.row(nth, runs.len(), GAP) };
        if headed {
            heading::draw(canvas, run, part.take_top(heading::HEIGHT));
        }
        if !shared {
            draw_listing(canvas, run, &mut part, 1);
        }
        draw_results(canvas, run, (runs.len() == 2).then(|| runs[1 - nth]), part);
    }
}

/// The program above its output, in a narrow panel beside a view.
pub(in crate::scene) fn draw_panel(canvas: &mut Canvas, run: &Run, panel: Rect) {
    canvas.shape(panel, RADIUS, Some(canvas.palette.page), Some(Stroke::new(HAIRLINE, canvas.palette.line)));
    let mut area = panel.inset(GAP, GAP);
    let failed = matches!(run.index.ending(run.at), Some(Err(_)));
    let printed = if failed { area.h } else { output::lines_in_all(run) as f32 * LINE + 2.0 * LINE };
    let results = area.take_bottom(printed.min(area.h * if failed { 0.5 } else { 0.35 }));
    area.take_bottom(GAP);
    // The panel scrolls apart from the view.
    let of_view = std::mem::replace(&mut canvas.scroll_range, 0..=0);
    match Listing::new(run) {
        Some(listing) => listing.draw_wrapped(canvas, run, area),
        None => canvas.note("This run has no program text.", area),
    }
    canvas.code = Some((panel, std::mem::replace(&mut canvas.scroll_range, of_view)));
    output::draw(canvas, run, None, results);
}

/// Takes the room that it uses. A short program gets large type, and leaves the rest to the results of `runs` runs.
fn draw_listing(canvas: &mut Canvas, run: &Run, area: &mut Rect, runs: usize) {
    let Some(listing) = Listing::new(run) else {
        return canvas.note("This run has no program text.", area.take_top(area.h / 3.0));
    };
    let fits = |&type_size: &f32| {
        let (size, share) = (listing.size(canvas, type_size), if runs > 1 && type_size > SMALL { 0.4 } else { 0.56 });
        size.height <= area.h * share && size.width <= area.w
    };
    let fitting = [BODY, PROSE, SMALL].into_iter().find(fits);
    let text = match fitting {
        Some(size) => area.take_top(listing.size(canvas, size).height + GAP),
        None if area.w >= 1000.0 => {
            let text = area.take_left(area.w * 0.66);
            area.take_left(MARGIN);
            text
        }
        None => area.take_top(area.h * 0.6),
    };
    listing.draw(canvas, run, text, fitting.unwrap_or(SMALL));
}

/// What differs from the `other` run's is marked.
fn draw_results(canvas: &mut Canvas, run: &Run, other: Option<&Run>, mut area: Rect) {
    let (index, failed) = (run.index, matches!(run.index.ending(run.at), Some(Err(_))));
    if !index.faults.is_empty() || (!index.notes.is_empty() && !failed) {
        let notes = if area.w >= 800.0 {
            let notes = area.take_right(area.w * if failed { 0.4 } else { 0.64 });
            area.take_right(GAP);
            notes
        } else {
            // The output has the room for all that it will print, up to a half.
            let lines = [run].into_iter().chain(other).map(output::lines_in_all).max().unwrap_or(0);
            let kept = if failed { area.h * 0.7 } else { (LINE + SMALL + lines as f32 * 26.0).min(area.h / 2.0) };
            let notes = area.take_bottom(area.h - kept - GAP - 1.0);
            area.take_bottom(GAP);
            notes
        };
        notes::draw(canvas, run, other, notes);
    }
    output::draw(canvas, run, other, area);
}

/// Picks out a row that the other run does not have, and takes the room of its label.
fn mark_difference(canvas: &mut Canvas, row: &mut Rect) {
    canvas.fill(row.inset(-4.0, 0.0), 4.0, canvas.palette.highlight);
    canvas.text("differs", row.take_right(DIFFERS), canvas.ink(SMALL).bold().right());
}
