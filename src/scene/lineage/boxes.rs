//! An RDD in the paper's notation: a rounded box that holds its partitions.

use super::{
    diagram::{Diagram, Spot},
    graph::Item,
    walk::{Ending, Walk},
};
use crate::{
    index::{PartitionState, Partitions, Rdd, Status, Subject},
    scene::{
        Rect, Stroke,
        canvas::Canvas,
        numbers::{brief, counted, grouped},
        run::Run,
        theme::*,
    },
    trace::{Edge, ParentInfo},
};

/// With more cells than this, a count of records in each would bury the picture, so only a selected RDD has them.
const MOST_COUNTS: usize = 40;

struct Look {
    faded: bool,
    stressed: bool,
    counted: bool,
}

pub(super) fn draw(canvas: &mut Canvas, run: &Run, diagram: &Diagram, walk: &Walk) {
    let cells: usize = diagram.spots.iter().flatten().filter_map(|spot| spot.cells).map(|grid| grid.rows).sum();
    for (index, item, spot) in diagram.drawn() {
        let (rdd, palette) = (item.rdd, canvas.palette);
        let marked = rdd.level.at(run.at).is_some() && !run.index.strategy().is_hadoop();
        let edge = if marked {
            Stroke::new(RING, MEMORY)
        } else {
            Stroke::new(OUTLINE, if item.forgotten { palette.line } else { palette.ink })
        };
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
        let numbered = cells <= MOST_COUNTS || run.stresses(|it| it.rdd == Some(rdd.info.rdd));
        for (grid, partition) in spot.cells.iter().flat_map(|grid| (0..rdd.info.partitions).map(move |p| (grid, p))) {
            let walked = walk.items[index].has(partition);
            let look = Look {
                faded: item.forgotten || (!walk.recovers && !walked),
                stressed: walked && !item.forgotten,
                counted: numbered,
            };
            draw_cell(canvas, run, item.holder, partition, grid.cell(partition as usize), look);
        }
        if spot.cells.is_none() {
            draw_strip(canvas, run, &item.holder.partitions, rdd.info.partitions, spot.inside());
        }
        draw_words(canvas, run, diagram, item, spot, walk.endings[index].filter(|_| walk.recovers));
    }
}

fn draw_cell(canvas: &mut Canvas, run: &Run, rdd: &Rdd, partition: u32, cell: Rect, look: Look) {
    let (id, state) = (rdd.info.rdd, rdd.partitions.state(partition, run.at));
    let known = rdd.partitions.get(partition).filter(|_| state.computed > 0 && look.counted);
    let wordings = match (known.and_then(|piece| piece.records), state.computed) {
        _ if cell.h < SMALL || cell.w < 56.0 || state.status == Status::Lost => vec![],
        (Some(records), 1) => vec![records_in_words(records), brief(records)],
        (Some(records), times) => vec![
            format!("{} ×{times}", records_in_words(records)),
            format!("{} ×{times}", brief(records)),
            format!("×{times}"),
        ],
        (None, times) => Vec::from_iter((times > 1).then(|| format!("×{times}"))),
    };
    let mut words = cell.inset(2.0, 0.0);
    let cued = !wordings.is_empty() && (state.rebuilt || state.status == Status::Memory);
    let cue = if cued { Rect { w: words.take_left(SMALL).w + 2.0, ..cell } } else { cell };
    let fill = canvas.piece(cell, cue, state, look.faded);
    canvas.label(&wordings, words, canvas.ink(SMALL).centered().colored(fill.ink()));
    if look.stressed {
        canvas.frame(cell, 2.0, Stroke::new(HATCH_WIDTH, canvas.palette.ink));
    }
    run.ring(canvas, cell, 2.0, |it| it.is_partition(id, partition));
    let times = if state.computed > 1 { format!(", computed {} times", state.computed) } else { String::new() };
    let label = format!("Partition {partition} of {}: {}{times}", rdd.name(), state.status.describe());
    run.target(canvas, cell, Subject::Partition { rdd: id, partition }, label);
}

fn records_in_words(records: u64) -> String {
    if records == 0 {
        "empty".into()
    } else if records < 1000 {
        counted(records, "record")
    } else {
        format!("{} records", brief(records))
    }
}

/// Pieces too many for a cell each, in proportion. A state that any is in stays visible.
pub(in crate::scene) fn draw_strip(canvas: &mut Canvas, run: &Run, pieces: &Partitions, count: u32, mut area: Rect) {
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
        let (mut words, style) = (part, canvas.ink(SMALL).centered());
        let wordings = [
            if pieces == count { grouped(count) } else { format!("{} of {}", grouped(pieces), grouped(count)) },
            grouped(pieces),
        ];
        let roomy = part.h >= LINE && part.w >= style.width(&wordings[1]) + LINE;
        let cued = roomy && (rebuilt || matches!(status, Status::Memory | Status::Lost));
        let cue = if cued { words.take_left(SMALL) } else { part };
        let fill = canvas.piece(part, cue, PartitionState { status, rebuilt, computed: 0 }, false);
        canvas.label(&wordings[..if roomy { 2 } else { 0 }], words.inset(2.0, 0.0), style.colored(fill.ink()));
    }
}

fn draw_words(canvas: &mut Canvas, run: &Run, diagram: &Diagram, item: &Item, spot: Spot, ending: Option<Ending>) {
    let (measures, rdd, mut area) = (diagram.measures, item.rdd, spot.whole);
    let (quiet, mut title) = (canvas.quiet(SMALL).centered(), area.take_top(measures.name_height));
    let wide = |line: Rect| line.inset(-6.0, 0.0);
    let written = item.merged.iter().filter(|step| !step.info.internal || std::ptr::eq(**step, rdd));
    let operators: Vec<_> = written.map(|step| step.info.operator.as_str()).collect();
    let mut wordings = Vec::new();
    if rdd.info.name.is_some() {
        wordings.extend([operators.join(", "), rdd.info.operator.clone()]);
    } else if operators.len() > 1 {
        wordings.push(format!("after {}", operators[..operators.len() - 1].join(", ")));
    }
    if measures.operator_lines > 0 {
        wordings.extend((rdd.info.site.line > 0).then(|| format!("line {}", rdd.info.site.line)));
        canvas.label(&wordings, wide(area.take_top(LINE)).moved(0.0, -3.0), quiet);
    } else if measures.tall {
        // With no line of its own, the operator follows the name if both fit.
        let name = measures.name.width(rdd.name());
        if let Some(operator) = wordings.iter().find(|words| name + GAP + quiet.width(words) <= title.w) {
            title = Rect::around(title.center(), name + GAP + quiet.width(operator) + 0.1, title.h);
            canvas.text(operator, title.take_right(title.w - name - GAP).moved(0.0, 2.0), quiet);
        }
    }
    canvas.text(rdd.name(), title, measures.name.centered());
    let notes = notes(run, item, ending);
    let (mut rest, mut below) = (notes.as_slice(), area.take_bottom(measures.note_lines as f32 * LINE).moved(0.0, 4.0));
    for left in (0..measures.note_lines).rev() {
        let line = wide(below.take_top(LINE));
        while let [(wordings, stressed), others @ ..] = rest {
            // The last line takes two notes if it can.
            let both = others
                .first()
                .filter(|_| left == 0)
                .and_then(|(next, _)| Some(format!("{}, {}", wordings.last()?, next.last()?)));
            let wordings: Vec<_> = both.iter().chain(wordings).collect();
            rest = others;
            if canvas
                .label(&wordings, line, if *stressed { canvas.ink(SMALL).bold().centered() } else { quiet })
                .is_some()
            {
                break;
            }
        }
    }
}

/// What can be said under a box, the most pressing first, each in ever shorter wordings.
fn notes(run: &Run, item: &Item, ending: Option<Ending>) -> Vec<(Vec<String>, bool)> {
    let rdd = item.rdd;
    let (tally, count) = (rdd.partitions.tally.at(run.at), grouped(rdd.info.partitions));
    let mut notes = Vec::new();
    match ending {
        Some(Ending::Survivor) => notes.push((vec!["survives".into()], true)),
        Some(Ending::DeadEnd) => notes.push((vec!["dead end".into()], true)),
        None => notes.extend(item.forgotten.then(|| (vec!["forgotten".into()], true))),
    }
    if let lost @ 1.. = tally.of(Status::Lost) {
        notes.push((vec![format!("{lost} of {count} lost"), format!("{lost} lost")], true));
    }
    if let Some((_, reliable)) = rdd.cut.filter(|_| rdd.is_cut(run.at)) {
        let kind = if reliable { "checkpoint" } else { "local checkpoint" };
        let full = reliable.then(|| "replicated checkpoint".to_owned());
        notes.push((full.into_iter().chain([kind.into()]).collect(), true));
    }
    if rdd.level.at(run.at).is_some() && !run.index.knows_blocks() {
        notes.push((vec!["cache unknown".into(), "cache?".into()], false));
    } else if rdd.level.at(run.at).is_some() && !run.index.strategy().is_hadoop() {
        let stored = grouped(rdd.cached.at(run.at));
        let local = rdd.level.at(run.at).is_some_and(|level| !level.memory);
        let place = if local { "on local disk" } else { "stored" };
        notes.push((vec![format!("{stored} of {count} {place}"), format!("{stored} {place}")], false));
    }
    let placed = |parent: &ParentInfo| {
        matches!(parent.edge, Edge::Narrow(_))
            && run.index.rdd(parent.rdd).is_some_and(|it| it.info.partitioner.is_some())
    };
    match &rdd.info.partitioner {
        Some(kind) => notes.push((vec![format!("{kind} partitioner"), format!("by {kind}")], false)),
        None if rdd.info.parents.iter().any(placed) => {
            notes.push((vec!["partitioner dropped".into(), "no partitioner".into(), "not by key".into()], true));
        }
        None => {}
    }
    let times = (0..rdd.info.partitions.min(8)).map(|partition| rdd.partitions.state(partition, run.at).computed).min();
    if let Some(times @ 2..) = times.filter(|_| rdd.info.partitions <= 8 && !rdd.info.parents.is_empty()) {
        notes.push((vec![format!("computed {times} times")], true));
    }
    notes.push((vec![counted(rdd.info.partitions, "partition"), format!("{count} parts")], false));
    notes
}
