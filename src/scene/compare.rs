//! Up to seven runs on one clock, over their cost reports and the time of each iteration.

use super::{
    Rect, Stroke,
    canvas::Canvas,
    chart::{self, Chart, Kind, Series, Unit},
    heading, rect,
    run::Run,
    theme::*,
    timeline,
};
use crate::{
    formats::{Differences, Finding},
    report::{COST_LINES, CostReport, Figure},
    units::SimTime,
};

const NAMES: f32 = 200.0;
const RESULTS: f32 = 112.0;

pub(super) fn draw(canvas: &mut Canvas, runs: &[Run], mut area: Rect) {
    let Some(page) = runs.first().map(|run| run.page) else { return };
    // Faults that strike each run at its own moment are told by their lines alone.
    let struck = |run: &Run| run.index.faults.last().map(|fault| fault.time);
    let common = runs.iter().all(|run| struck(run).is_some() && struck(run) == struck(&runs[0]));
    let line = area.take_top(if common { heading::HEIGHT } else { GAP });
    if common {
        heading::draw_fault(canvas, &runs[0], line.moved(0.0, -4.0));
    }
    let mut clock = area.take_top((runs.len() as f32 * 72.0 + timeline::TICKS).min(area.h * 0.47));
    let ticks = clock.take_bottom(timeline::TICKS);
    let lanes = rect(clock.x + NAMES, clock.y, clock.w - NAMES - RESULTS, clock.h);
    let axis = timeline::axis(page, runs, lanes);
    timeline::draw_grid(canvas, axis, lanes);
    for (nth, run) in runs.iter().enumerate() {
        let mut row = clock.row(nth, runs.len(), 6.0);
        draw_name(canvas, run, row.take_left(NAMES), if row.h >= 40.0 { BODY } else { SMALL });
        let result = row.take_right(RESULTS);
        timeline::draw_stack(canvas, run, axis, row);
        timeline::draw_faults(canvas, run, axis, row.inset(0.0, 1.0));
        let words = match run.index.ending(run.at) {
            Some(Ok(())) => run.index.end().to_string(),
            Some(Err(_)) => "failed".into(),
            None => continue,
        };
        canvas.text(&words, result, canvas.ink(if row.h >= 40.0 { CAPTION } else { BODY }).bold().right());
    }
    if struck(&runs[0]) != Some(runs[0].at.time) {
        timeline::draw_playhead(canvas, &runs[0], axis, lanes);
    }
    timeline::draw_ticks(canvas, axis, ticks.y + 2.0);

    area.take_top(SMALL);
    if let Some(chart) = iteration_chart(runs) {
        chart::draw_plot(canvas, &chart, area.take_right(area.w * 0.28), 0.0);
        area.take_right(MARGIN);
    }
    let costs: Option<Vec<_>> = runs.iter().map(|run| page.costs.get(run.position)).collect();
    let reported = runs.iter().zip(costs.iter().flatten()).map(|(run, cost)| (run.index, &cost.report));
    if let Some(differences) = Differences::between(&Vec::from_iter(reported)) {
        return draw_differences(canvas, differences, area);
    }
    let is_over = |run: &Run| run.index.ending(run.at).is_some() || run.index.is_cut_short(run.at);
    match costs {
        Some(costs) if runs.iter().all(is_over) => draw_costs(canvas, runs, &costs, area),
        _ => canvas.note("The bill comes when every run has ended.", area),
    }
}

/// Of whole runs, whatever the moment. The rows that differ come first, since not all may fit.
fn draw_differences(canvas: &mut Canvas, Differences { mut rows, verdict }: Differences, mut area: Rect) {
    canvas.sized(&[verdict], area.take_top(CAPTION + GAP), canvas.ink(BODY).bold());
    rows.sort_by_key(|row| row.finding != Finding::Differs);
    let height = (area.h / (rows.len() + 1) as f32).clamp(LINE + 2.0, 32.0);
    let cells = rows.iter().map(|row| ([&*row.name, &row.measured, &row.simulated, row.finding.word()], row.finding));
    let head = (["", "measured", "simulated", ""], Finding::Unknown);
    for (texts, finding) in [head].into_iter().chain(cells).take((area.h / height + 0.01) as usize) {
        let mut line = area.take_top(height);
        canvas.line([line.at(0.0, 1.0), line.at(1.0, 1.0)], Stroke::new(HAIRLINE, canvas.palette.rule));
        if finding == Finding::Differs {
            canvas.fill(line.inset(0.0, 1.0), 4.0, canvas.palette.highlight);
        }
        let style = match finding {
            Finding::Differs => canvas.ink(SMALL).bold(),
            Finding::Same => canvas.ink(SMALL),
            Finding::Estimate | Finding::Unknown => canvas.quiet(SMALL),
        };
        for (text, share) in texts.into_iter().zip([0.22, 0.32, 0.32, 0.14]) {
            canvas.text(text, line.take_left(area.w * share).inset(GAP, 0.0), style);
        }
    }
}

fn draw_name(canvas: &mut Canvas, run: &Run, mut area: Rect, size: f32) {
    chart::marker(canvas, area.take_left(MARGIN).at(0.35, 0.5), run.position);
    area.take_right(GAP);
    let (label, style) = (run.index.name(), canvas.ink(size).bold());
    if canvas.label(&[label], area, style).is_none() {
        canvas.text(label, area, canvas.ink(SMALL).bold());
    }
}

/// The iterations that are over by now.
fn iteration_chart(runs: &[Run]) -> Option<Chart> {
    let count = runs.iter().map(|run| run.index.iterations.len()).max().filter(|&count| count > 1)?;
    let mut series = vec![Series::default(); runs.iter().map(|run| run.position + 1).max()?];
    for run in runs {
        let starts: Vec<SimTime> = run.index.iterations.iter().map(|(start, _)| start.time).collect();
        let ends = starts
            .iter()
            .skip(1)
            .copied()
            .chain(run.index.ending(run.at).and_then(Result::ok).map(|()| run.index.end()));
        let over = starts.iter().zip(ends).take_while(|(_, end)| *end <= run.at.time);
        series[run.position].values = over.map(|(start, end)| (end - *start).seconds().into()).collect();
    }
    let categories = (1..=count).map(|iteration| iteration.to_string()).collect();
    let (y_label, unit) = ("Time of each iteration".into(), Unit::Seconds);
    Some(Chart { kind: Kind::Lines, y_label, unit, categories, series, ..Chart::default() })
}

/// A column for each line of the cost report on which the runs differ, with a bar for each run.
fn draw_costs(canvas: &mut Canvas, runs: &[Run], costs: &[&CostReport], mut area: Rect) {
    let lines =
        COST_LINES.iter().skip(1).map(|line| (line.name, Vec::from_iter(costs.iter().map(|cost| (line.figure)(cost)))));
    let telling = |figures: &[Option<Figure>]| {
        let differ = figures.len() == 1 || figures.iter().any(|figure| *figure != figures[0]);
        differ && figures.iter().flatten().any(|figure| figure.value() != 0.0)
    };
    let mut lines: Vec<_> = lines.filter(|(_, figures)| telling(figures)).collect();
    // Where not all fit, times and sizes say more than counts of tasks.
    lines.sort_by_key(|(_, figures)| figures.iter().any(|figure| matches!(figure, Some(Figure::Count(_)))));
    let (sentence, line) = (answer_sentence(costs), area.take_bottom(CAPTION));
    if canvas.label(&[&sentence], line, canvas.ink(BODY)).is_none() {
        canvas.text(&sentence, line, canvas.ink(SMALL));
    }

    let height = 2.0 * LINE + GAP + runs.len() as f32 * 26.0;
    let bands = ((area.h / height) as usize).clamp(1, 2);
    let columns = (((area.w - NAMES) / 112.0) as usize).clamp(1, lines.len().div_ceil(bands).max(1));
    let first = canvas.scrolled(0, runs[0].page.framing.scroll, lines.len(), bands * columns);
    for (band, lines) in lines[first..].chunks(columns).take(bands).enumerate() {
        let mut body =
            area.take_top((area.h / (bands - band) as f32).min(2.0 * LINE + MARGIN + runs.len() as f32 * 36.0));
        body.take_bottom(if bands > 1 { GAP } else { 0.0 });
        let mut names = body.take_left(NAMES);
        names.take_top(2.0 * LINE + 4.0);
        for (nth, run) in runs.iter().enumerate() {
            draw_name(canvas, run, names.row(nth, runs.len(), 2.0), SMALL);
        }
        for (column, (name, figures)) in lines.iter().enumerate() {
            let mut cell = body.column(column, columns, 12.0);
            let (mut head, style) = (cell.take_top(2.0 * LINE + 4.0), canvas.quiet(SMALL));
            let rows = style.font.wrap(name, head.w, 2).len() as f32;
            canvas.paragraph(name, &mut head.take_bottom(rows * LINE + 4.0), style, 2);
            let most = figures.iter().flatten().map(|figure| figure.value()).fold(f64::MIN_POSITIVE, f64::max);
            canvas.line([cell.at(0.0, 0.0), cell.at(0.0, 1.0)], Stroke::new(HAIRLINE, canvas.palette.line));
            for (nth, (run, figure)) in runs.iter().zip(figures).enumerate() {
                let mut row = cell.row(nth, runs.len(), 2.0);
                let share = figure.map_or(0.0, |figure| (figure.value() / most).max(0.0)) as f32;
                let bar = row.take_left((row.w - 68.0) * share);
                chart::bar(canvas, Rect::around(bar.center(), bar.w, bar.h.min(LINE) - 4.0), run.position);
                row.take_left(4.0);
                canvas.text(&figure.map_or("–".into(), |figure| figure.to_string()), row, canvas.ink(SMALL));
            }
        }
    }
}

fn answer_sentence(costs: &[&CostReport]) -> String {
    let finished = || costs.iter().filter(|cost| cost.report.is_ok());
    let changed = finished().find(|cost| cost.baseline().is_some_and(|calm| calm.answer != cost.report.answer));
    let answers: std::collections::BTreeSet<_> = finished().map(|cost| &cost.report.answer).collect();
    let faulted = finished().any(|cost| !cost.report.faults.is_empty() && cost.baseline().is_some());
    match (changed, answers.len(), faulted) {
        _ if costs.iter().any(|cost| !cost.report.knows("answer")) => "An event log does not hold the answer.".into(),
        (Some(cost), ..) => format!("The faults changed the answer of {}.", cost.report.label),
        (_, 0, _) => "No run gave an answer.".into(),
        (_, 1, true) => "Every run that finished gave the answer that it gives without faults.".into(),
        (_, 1, false) if costs.len() > 1 => "Every run that finished gave the same answer.".into(),
        (_, 1, false) => String::new(),
        _ => "The runs gave different answers.".into(),
    }
}
