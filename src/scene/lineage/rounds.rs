//! What a folded loop hides: how deep its lineage has grown in each iteration, and what a loss would then cost.

use crate::{
    index::{Round, TraceIndex},
    scene::{
        Rect, Size,
        canvas::Canvas,
        chart::{self, Chart, Series, Unit, Value},
        run::Run,
        theme::*,
    },
};

pub(super) const LEAST: Size = Size::new(560.0, 200.0);
const MOST_BARS: usize = 24;

/// Whether the run has a loop that builds on its own results.
pub(super) fn grow(run: &Run) -> bool {
    let deeper = |pair: &[Round]| pair[1].depth > pair[0].depth;
    run.index.rounds().len() >= 3 && run.index.rounds().windows(2).take(MOST_BARS).any(deeper)
}

fn sampled(index: &TraceIndex) -> impl Iterator<Item = &Round> {
    index.rounds().iter().rev().step_by(index.rounds().len().div_ceil(MOST_BARS).max(1)).rev()
}

pub(super) fn draw(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let rounds = Vec::from_iter(sampled(run.index));
    let moral = match rounds.windows(2).all(|pair| pair[1].depth > pair[0].depth) {
        true => {
            "Caching cuts no lineage. Spark packs all of it into each task, so tasks grow every round, and a \
             few hundred steps overflow the stack."
        }
        false => "Each fall is a checkpoint or a saved copy, which cuts the lineage short.",
    };
    canvas.paragraph(moral, &mut area.take_bottom(2.0 * LINE), canvas.ink(SMALL).bold(), 2);
    let mut plot = |nth: usize, title: &str, unit: Unit, figure: fn(&Round) -> f64| {
        let value = |round: &&Round| if run.at.has_seen(round.begun) { figure(round).into() } else { Value::default() };
        let chart = Chart {
            unit,
            x_label: "iteration".into(),
            categories: rounds.iter().map(|round| round.iteration.to_string()).collect(),
            series: vec![Series { values: rounds.iter().map(value).collect(), ..Series::default() }],
            ..Chart::default()
        };
        let reach = run.page.runs.iter().flat_map(|index| sampled(index)).map(figure).fold(0.0, f64::max);
        let mut column = area.column(nth, 2, MARGIN);
        canvas.sized(&[title], column.take_top(BODY + 2.0), canvas.ink(PROSE).bold());
        chart::draw_plot(canvas, &chart, column, reach);
    };
    plot(0, "Depth of the lineage, in RDDs", Unit::Plain, |round| round.depth.into());
    plot(1, "Time to rebuild a lost partition", Unit::Seconds, |round| round.rebuild.seconds());
}
