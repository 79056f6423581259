//! RDDs and partitions in the paper's notation, growing as the code runs and cut into stages by an action.

mod boxes;
mod diagram;
mod graph;
mod layout;
mod links;
mod stages;
mod walk;

pub(super) use boxes::draw_strip;

use super::{Rect, canvas::Canvas, rect, run::Run, theme::*};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, area: Rect) {
    if run.replay.rdds_so_far(run.at).is_empty() {
        return canvas.note("The program has made no RDD yet.", area);
    }
    let diagram = diagram::Diagram::new(canvas, run, area);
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

/// The line that the program has reached.
pub(super) fn draw_current_line(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let Some((site, (subject, text))) = run.current_site().and_then(|site| Some((site, run.source_line(site)?))) else {
        return;
    };
    run.target(canvas, area, subject, format!("Line {}: {text}", site.line));
    canvas.inline(&format!("line {}", site.line), &mut area, canvas.quiet(SMALL), 12.0);
    canvas.text(text, area, canvas.ink(SMALL).mono());
}
