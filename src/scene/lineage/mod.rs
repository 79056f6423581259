//! RDDs and partitions in the paper's notation, growing as the code runs and cut into stages by an action.

mod boxes;
mod diagram;
mod graph;
mod layout;
mod links;
mod stages;
mod walk;

pub(super) use boxes::draw_strip;

use diagram::Diagram;

use super::{Rect, canvas::Canvas, code, rect, run::Run, theme::*};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, area: Rect) {
    if run.replay.rdds_so_far(run.at).is_empty() {
        return canvas.note("The program has made no RDD yet.", area);
    }
    let diagram = Diagram::new(canvas, run, area);
    let walk = walk::Walk::new(run, &diagram.graph);
    stages::draw(canvas, run, &diagram);
    links::draw(canvas, run, &diagram, &walk);
    boxes::draw(canvas, run, &diagram, &walk);
    for (continues, x) in diagram.continues.into_iter().zip([area.x, area.right() - SMALL]) {
        if continues {
            canvas.label(&["…"], rect(x, area.y, SMALL, area.h), canvas.quiet(SMALL).centered());
        }
    }
}

/// With the program beside or above it, as far as the graph leaves room, and at least its current line.
pub(super) fn draw_with_code(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let least = code::ROW + 4.0;
    let needed = Diagram::new(canvas, run, Rect { h: area.h - least, ..area }).size;
    let (above, beside) = (area.h - needed.height.max(diagram::FULL_ROW) - GAP, area.w - needed.width * 1.4);
    let listing = code::Listing::new(run);
    let (width, height) =
        listing.as_ref().map_or((0.0, 0.0), |it| (it.width(canvas, SMALL), it.lines() as f32 * code::ROW));
    match listing {
        Some(listing) if above < height && beside >= width => {
            listing.draw(canvas, run, area.take_left(width + GAP), SMALL, None)
        }
        Some(listing) if above >= 3.0 * code::ROW => {
            listing.draw(canvas, run, area.take_top(above.min(height)), SMALL, None)
        }
        _ => code::draw_current_line(canvas, run, area.take_top(least)),
    }
    draw(canvas, run, area);
}
