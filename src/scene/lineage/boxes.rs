//! An RDD in the paper's notation: a rounded box that holds its partitions.

use super::{
    diagram::{Diagram, Spot},
    graph::Item,
    walk::{Ending, Walk},
};
use crate::{
    replay::{PieceState, Pieces, Rdd, Status, story::Subject},
    scene::{
        Rect, Stroke,
        canvas::Canvas,
        numbers::{brief, counted, grouped},
        run::Run,
        theme::*,
    },
};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, diagram: &Diagram, walk: &Walk) {
    for (index, item, spot) in diagram.drawn() {
        let (rdd, palette) = (item.rdd, canvas.palette);
        let marked = rdd.level.at(run.at).is_some() && !run.replay.strategy().is_hadoop();
        let edge = if marked { Stroke::new(RING, MEMORY) } else { Stroke::new(OUTLINE, palette.ink) };
        if item.rounds > 1 {
            canvas.shape(
                spot.body.moved(3.0, 3.0),
                RADIUS,
                Some(palette.page),
                Some(Stroke::new(HAIRLINE, palette.line)),
            );
        }
        canvas.shape(spot.body, RADIUS, Some(palette.page), Some(edge));
        run.ring(canvas, spot.body.inset(-1.0, -1.0), RADIUS, |it| {
            it.is_rdd(rdd) || (spot.cells.is_none() && it.rdd == Some(rdd.info.rdd))
        });
        let label = format!("RDD {}: {}, {}", rdd.name(), rdd.info.operator, counted(rdd.info.partitions, "partition"));
        run.target(canvas, spot.whole, Subject::Rdd(rdd.info.rdd), label);
        match spot.cells {
            Some(grid) => (0..rdd.info.partitions).for_each(|partition| {
                draw_cell(
                    canvas,
                    run,
                    rdd,
                    partition,
                    grid.cell(partition as usize),
                    walk.items[index].has(partition),
                    walk,
                );
            }),
            None => draw_strip(canvas, run, &rdd.partitions, rdd.info.partitions, spot.inside()),
        }
        draw_words(canvas, run, diagram, item, spot, walk.endings[index].filter(|_| walk.recovers));
    }
}

fn draw_cell(canvas: &mut Canvas, run: &Run, rdd: &Rdd, partition: u32, cell: Rect, walked: bool, walk: &Walk) {
    let (id, state) = (rdd.info.rdd, rdd.partitions.state(partition, run.at));
    let faded = !walk.recovers && !walked;
    let known = rdd.partitions.get(partition).filter(|_| state.computed > 0 && state.status != Status::Lost);
    let records = known.and_then(|piece| piece.records);
    let mut words = cell.inset(3.0, 0.0);
    let cued = state.rebuilt || state.status == Status::Memory;
    let worded = records.is_some() && cell.h >= LINE && cell.w >= 60.0;
    let cue = if worded && cued { Rect { w: words.take_left(SMALL).w + 3.0, ..cell } } else { cell };
    let fill = canvas.piece(cell, cue, state, faded);
    if let Some(records) = records.filter(|_| worded) {
        let wordings = match state.computed {
            1 => [brief(records), String::new()],
            times => [format!("{} ×{times}", brief(records)), format!("×{times}")],
        };
        canvas.label(&wordings, words, canvas.ink(SMALL).centered().colored(fill.ink()));
    }
    if walked && walk.recovers {
        canvas.frame(cell, 2.0, Stroke::new(HATCH_WIDTH, canvas.palette.ink));
    }
    run.ring(canvas, cell, 2.0, |it| it.is_partition(id, partition));
    let times = if state.computed > 1 { format!(", computed {} times", state.computed) } else { String::new() };
    let label = format!("Partition {partition} of {}: {}{times}", rdd.name(), state.status.describe());
    run.target(canvas, cell, Subject::Partition { rdd: id, partition }, label);
}

/// Pieces too many for a cell each, in proportion. A state that any is in stays visible.
pub(in crate::scene) fn draw_strip(canvas: &mut Canvas, run: &Run, pieces: &Pieces, count: u32, mut area: Rect) {
    let tally = pieces.tally.at(run.at);
    let states = Status::ALL.into_iter().flat_map(|status| [false, true].map(|rebuilt| (status, rebuilt)));
    let mut parts: Vec<_> = states.map(|(status, rebuilt)| (status, rebuilt, tally.exactly(status, rebuilt))).collect();
    parts.push((Status::Absent, false, count.saturating_sub(parts.iter().map(|part| part.2).sum())));
    parts.retain(|part| part.2 > 0);
    let (upright, total) = (area.h > 2.0 * area.w, parts.iter().map(|part| part.2 as f32).sum::<f32>());
    let length = if upright { area.h } else { area.w };
    let least = 7.0_f32.min(length / parts.len() as f32);
    for &(status, rebuilt, pieces) in &parts {
        let share = least + (length - least * parts.len() as f32) * pieces as f32 / total;
        let part = if upright { area.take_top(share) } else { area.take_left(share) };
        canvas.piece(part, part, PieceState { status, rebuilt, computed: 0 }, false);
    }
}

fn draw_words(canvas: &mut Canvas, run: &Run, diagram: &Diagram, item: &Item, spot: Spot, ending: Option<Ending>) {
    let (measures, rdd, mut area) = (diagram.measures, item.rdd, spot.whole);
    canvas.text(rdd.name(), area.take_top(measures.name_height), measures.name.centered());
    let quiet = canvas.quiet(SMALL).centered();
    let wide = |line: Rect| line.inset(-6.0, 0.0);
    if measures.operator_lines > 0 {
        let (operators, line) = (&item.operators, format!("line {}", rdd.info.site.line));
        let mut wordings = Vec::new();
        if rdd.info.name.is_some() {
            wordings.extend([operators.join(", "), operators.join(","), rdd.info.operator.clone()]);
        } else if operators.len() > 1 {
            wordings.push(format!("after {}", operators[..operators.len() - 1].join(", ")));
        }
        wordings.extend((rdd.info.site.line > 0).then_some(line));
        canvas.label(&wordings, wide(area.take_top(LINE)), quiet);
    }
    let mut notes = notes(run, rdd, spot, ending).into_iter();
    let mut below = area.take_bottom(measures.note_lines as f32 * LINE).moved(0.0, 4.0);
    for _ in 0..measures.note_lines {
        let line = wide(below.take_top(LINE));
        notes.find(|(wordings, stressed)| {
            canvas.label(wordings, line, if *stressed { canvas.ink(SMALL).bold().centered() } else { quiet }).is_some()
        });
    }
}

/// What can be said under a box, the most pressing first, each in ever shorter wordings.
fn notes(run: &Run, rdd: &Rdd, spot: Spot, ending: Option<Ending>) -> Vec<(Vec<String>, bool)> {
    let (tally, count) = (rdd.partitions.tally.at(run.at), grouped(rdd.info.partitions));
    let mut notes = Vec::new();
    match ending {
        Some(Ending::Survivor) => notes.push((vec!["survives".into()], true)),
        Some(Ending::DeadEnd) => notes.push((vec!["dead end".into()], true)),
        None => {}
    }
    if let lost @ 1.. = tally.of(Status::Lost) {
        notes.push((vec![format!("{lost} of {count} lost"), format!("{lost} lost")], true));
    }
    if let Some((_, reliable)) = rdd.cut.filter(|_| rdd.is_cut(run.at)) {
        let kind = if reliable { "checkpoint" } else { "local checkpoint" };
        notes.push((vec![kind.into(), "cut".into()], true));
    }
    if rdd.level.at(run.at).is_some() && !run.replay.strategy().is_hadoop() {
        let stored = grouped(rdd.cached.at(run.at));
        notes.push((vec![format!("{stored} of {count} stored"), format!("{stored} of {count}")], false));
    }
    match &rdd.info.partitioner {
        Some(kind) => notes.push((vec![format!("{kind} of {count}"), kind.clone()], true)),
        None if spot.cells.is_none() || rdd.info.partitions != 1 => {
            notes.push((vec![counted(rdd.info.partitions, "partition"), format!("{count} parts")], false));
        }
        None => {}
    }
    notes
}
