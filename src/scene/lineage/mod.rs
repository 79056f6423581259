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

/// With as many lines of the program above it as the graph leaves room for, and at least the current one.
pub(super) fn draw_under_code(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let least = code::ROW + 4.0;
    let needed = Diagram::new(canvas, run, Rect { h: area.h - least, ..area }).height;
    let spare = area.h - needed.max(diagram::FULL_ROW) - GAP;
    match code::Listing::new(run).filter(|_| spare >= 3.0 * code::ROW) {
        Some(listing) => {
            listing.draw(canvas, run, area.take_top(spare.min(listing.lines() as f32 * code::ROW)), SMALL, None)
        }
        None => code::draw_current_line(canvas, run, area.take_top(least)),
    }
    draw(canvas, run, area);
}
