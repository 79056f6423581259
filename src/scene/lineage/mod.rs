//! RDDs and partitions in the paper's notation, growing as the code runs and cut into stages by an action.

mod boxes;
mod diagram;
mod graph;
mod layout;
mod links;
mod rounds;
mod stages;
mod walk;

pub(super) use boxes::draw_strip;

use diagram::Diagram;

use super::{Rect, canvas::Canvas, code, rect, run::Run, theme::*};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, area: Rect) {
    if run.index.rdds_so_far(run.at).is_empty() {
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

/// How many rows the graph would take in this much room.
pub(super) fn rows(canvas: &mut Canvas, run: &Run, area: Rect) -> usize {
    Diagram::new(canvas, run, area).drawn().map(|(.., spot)| spot.place.row + 1).max().unwrap_or(1)
}

/// With charts of its loop and, if `tall`, with the program, each as far as the graph leaves room.
pub(super) fn draw_in_full(canvas: &mut Canvas, run: &Run, mut area: Rect, tall: bool) {
    let least = if tall { code::ROW + 4.0 } else { 0.0 };
    let needed = Diagram::new(canvas, run, Rect { h: area.h - least, ..area }).size;
    let (above, beside) = (area.h - needed.height.max(diagram::FULL_ROW) - GAP, area.w - needed.width * 1.4);
    let listing = code::Listing::new(run).filter(|_| tall);
    let size = listing.as_ref().map(|it| it.size(canvas, SMALL)).unwrap_or_default();
    let charted = rounds::grow(run);
    let (mut listed, mut charts) = (Rect::default(), Rect::default());
    if charted && beside >= rounds::LEAST.width && area.h >= rounds::LEAST.height && above < rounds::LEAST.height {
        charts = area.take_right(beside.min(area.w * 0.6));
    } else if charted && above >= rounds::LEAST.height && area.w >= 2.0 * rounds::LEAST.width {
        listed = area.take_top(above);
        charts = listed.take_right(listed.w / 2.0);
        listed.take_right(MARGIN);
    } else if listing.is_some() && above < size.height && beside >= size.width {
        listed = area.take_left(size.width + GAP);
    } else if above >= 3.0 * code::ROW {
        listed = area.take_top(above.min(size.height));
    }
    match listing.filter(|_| listed.h > 0.0) {
        Some(listing) => listing.draw(canvas, run, listed, SMALL, None),
        None if tall => code::draw_current_line(canvas, run, area.take_top(least)),
        None => {}
    }
    if charts.w > 0.0 {
        rounds::draw(canvas, run, charts);
    }
    draw(canvas, run, area);
}
