//! The words on the picture: headings, labels and counts. Under Hadoop they are Hadoop's.

use super::{
    columns::{Column, Content, Level, is_persisted},
    diagram::{Cell, Data, Diagram, Rank, is_lost},
};
use crate::{
    index::{At, StageStatus, Task, TraceIndex},
    scene::numbers::brief,
    trace::{BlockId, DropReason, Medium, Outcome, Phase, Repeat},
    units::{
        Bytes, RddId,
        words::{counted, distinct, list},
    },
};

pub(super) struct Heading {
    pub title: String,
    pub subtitle: String,
    /// Whether the subtitle is an operator of the program.
    pub is_code: bool,
}

pub(super) fn name(index: &TraceIndex, rdd: RddId) -> &str {
    index.rdd(rdd).map_or("an RDD", |rdd| rdd.name())
}

/// The name of the last RDD that the program itself made on the way to this one.
pub(super) fn own_name(index: &TraceIndex, mut id: RddId) -> &str {
    while let Some(rdd) = index.rdd(id)
        && let ([parent], true, None) = (&rdd.info.parents[..], rdd.info.internal, &rdd.info.name)
    {
        id = parent.rdd;
    }
    name(index, id)
}

pub(super) fn heading(index: &TraceIndex, diagram: &Diagram, column: &Column) -> Heading {
    let hadoop = index.strategy().is_hadoop();
    let level = &diagram.columns.levels[column.level];
    let plain =
        |title: &str, subtitle: &str| Heading { title: title.into(), subtitle: subtitle.into(), is_code: false };
    let rdds = Vec::from_iter(column.contents.iter().filter_map(|content| match content {
        Content::Rdd(rdd) | Content::Saved(rdd) => index.rdd(*rdd),
        _ => None,
    }));
    let names = distinct(rdds.iter().map(|rdd| rdd.name())).join(", ");
    match column.contents[..] {
        [Content::Driver] => {
            let action = index.job(diagram.plan.job).map_or("", |job| &job.info.action);
            Heading { is_code: true, ..plain("driver", action) }
        }
        [Content::Output(_), ..] => plain("output", "replicas"),
        [Content::Saved(_), ..] => plain(if hadoop { "output" } else { "checkpoint" }, "replicas"),
        [Content::Files(_), ..] => {
            let combines = |content: &Content| matches!(content, Content::Files(id) if index.shuffle(*id).is_some_and(|shuffle| shuffle.combines));
            let subtitle = if column.contents.iter().all(combines) { "combined" } else { "" };
            plain(if hadoop { "spill" } else { "shuffle files" }, subtitle)
        }
        _ if hadoop => {
            let first = diagram.columns.columns[level.columns.start].contents == column.contents;
            plain(if !level.reads.is_empty() { "reduce" } else { ["map", "block"][usize::from(first)] }, &names)
        }
        _ if column.folded > 0 => plain(&names, &format!("after {}", counted(column.folded, "step"))),
        _ => {
            let named = rdds.iter().any(|rdd| rdd.name() != rdd.info.operator);
            let operators = distinct(rdds.iter().filter(|_| named).map(|rdd| rdd.info.operator.as_str()));
            Heading { is_code: true, ..plain(&names, &operators.join(", ")) }
        }
    }
}

/// Where a column's records are once their task is over.
pub(super) fn footing(index: &TraceIndex, column: &Column, at: At) -> &'static str {
    let words = column.contents.iter().map(|content| match content {
        Content::Files(_) | Content::Saved(_) | Content::Output(_) => "on disk",
        Content::Driver => "",
        Content::Rdd(id) => match index.rdd(*id) {
            Some(rdd) if is_persisted(index, rdd) && rdd.level.at(at).is_some() => "cached",
            Some(rdd) if rdd.info.input.is_some() => "from a file",
            _ if index.copies_of(BlockId::Saved { rdd: *id, partition: 0 }).next().is_some() => "saved",
            _ => "not kept",
        },
    });
    if let [word] = distinct(words)[..] { word } else { "" }
}

/// Such as "stages 2 and 3, iteration 1", and then in fewer words.
pub(super) fn stages(index: &TraceIndex, level: &Level, at: At) -> Vec<String> {
    let stages = Vec::from_iter(level.stages.iter().filter_map(|id| index.stage(*id)));
    let ids = Vec::from_iter(level.stages.iter().map(|stage| stage.to_string()));
    let name = match (index.strategy().is_hadoop(), ids.len()) {
        (_, 0) => return vec!["from an earlier job".into(), "skipped".into()],
        (true, _) => format!("{} tasks", if level.reads.is_empty() { "map" } else { "reduce" }),
        (_, count) => format!("stage{} {}", if count > 1 { "s" } else { "" }, list(&ids, 3)),
    };
    let skipped = stages.iter().all(|stage| stage.status(at) == StageStatus::Skipped).then(|| "skipped".to_owned());
    let iteration = stages.iter().filter_map(|stage| index.rdd(stage.info.rdd)?.info.site.iteration).max();
    let more = skipped.or(iteration.map(|iteration| format!("iteration {iteration}")));
    more.map(|more| format!("{name}, {more}")).into_iter().chain([name]).collect()
}

/// What goes through the shuffles in front of a level, once that is known.
pub(super) fn shuffled(index: &TraceIndex, level: &Level, at: At) -> Option<String> {
    let sizes = level.reads.iter().map(|&shuffle| Some(index.reducer_sizes(shuffle, at)).filter(|it| !it.is_empty()));
    let bytes: Bytes = sizes.collect::<Option<Vec<_>>>()?.into_iter().flatten().copied().sum();
    let records = level.reads.iter().map(|&id| {
        let shuffle = index.shuffle(id)?;
        let written = shuffle.dealt.at(at);
        (written.maps == index.rdd(shuffle.parent)?.info.partitions).then_some(written.records_out)
    });
    let few = records.sum::<Option<u64>>().filter(|_| bytes < Bytes(100_000) && !index.is_logged());
    Some(few.map_or_else(|| bytes.to_string(), |records| counted(records, "record")))
}

/// For a cell with no room for a record, or no record to show.
pub(super) fn summary(cell: &Cell) -> String {
    match (cell.data, cell.total, cell.copies.last()) {
        (Data::Replica(_), ..) => format!("part {}", cell.data.partition()),
        (_, Some(0), _) => "empty".into(),
        (_, Some(1), _) => "1 record".into(),
        (_, Some(total), _) => format!("{} records", brief(total)),
        (_, None, Some(copy)) => copy.bytes.to_string(),
        (Data::Result { partition, .. }, ..) => format!("result {partition}"),
        _ => format!("partition {}", cell.data.partition()),
    }
}

pub(super) fn more(cell: &Cell, shown: usize) -> String {
    cell.total.map_or("…".into(), |total| format!("+{} more", brief(total.saturating_sub(shown as u64))))
}

/// Such as "partition 2 of words".
pub(super) fn describe(index: &TraceIndex, data: Data) -> String {
    match data {
        Data::Partition { rdd, partition } => format!("partition {partition} of {}", name(index, rdd)),
        Data::Files { shuffle, map } => {
            let rdd = index.shuffle(shuffle).map_or("an RDD", |shuffle| own_name(index, shuffle.parent));
            format!("the shuffle files of partition {map} of {rdd}")
        }
        Data::Replica(_) => format!("a replica of part {}", data.partition()),
        Data::Result { partition, .. } => format!("what the driver got from partition {partition}"),
    }
}

/// What stands over a cell: which partition it is, and what is unusual about it.
#[derive(Default)]
pub(super) struct Label {
    pub name: Option<String>,
    /// Its column's heading does not tell it from its neighbours.
    pub needs_name: bool,
    pub note: Option<String>,
    pub is_bad: bool,
}

impl Label {
    pub fn new(index: &TraceIndex, diagram: &Diagram, cell: &Cell, at: At) -> Self {
        let lane = &diagram.lanes[cell.lane];
        let (first, partition) = (std::ptr::eq(cell, &diagram.cells[lane.cells.start]), cell.data.partition());
        let begins = cell.inputs.is_empty() && lane.node.is_some() && !matches!(cell.data, Data::Replica(_));
        let needs_name = begins && diagram.columns.columns[cell.column].contents.len() > 1;
        let name = match cell.data {
            Data::Partition { rdd, .. } if needs_name => format!("{} {partition}", name(index, rdd)),
            Data::Files { shuffle, .. } if needs_name => {
                format!("{} {partition}", index.shuffle(shuffle).map_or("map", |it| own_name(index, it.parent)))
            }
            _ => format!("partition {partition}"),
        };
        let tasks = lane.tasks.iter().filter_map(|id| index.task(*id)).filter(|_| first && lane.node.is_some());
        let task = tasks.rev().find(|task| task.life.started(at));
        let remote = cell.read_from.filter(|&node| Some(node) != lane.node).map(|node| format!("from Node {node}"));
        let copy = cell.copies.iter().rfind(|copy| copy.life.started(at));
        let live = cell.copies.iter().any(|copy| copy.life.holds(at));
        let bad = match copy.filter(|copy| !live && is_lost(copy)) {
            _ if matches!(cell.data, Data::Replica(_)) => None,
            Some(copy) => Some(if copy.dropped == Some(DropReason::Lost) { "lost" } else { "thrown away" }),
            None => task.and_then(|task| failure(task, at)),
        };
        let note = match (copy, cell.data) {
            (Some(copy), Data::Partition { .. }) if !live => match copy.dropped {
                Some(DropReason::Evicted | DropReason::EvictedForExecution) => Some("evicted"),
                _ => None,
            },
            (Some(copy), Data::Partition { .. }) if copy.medium == Medium::Disk => Some("on disk"),
            _ => None,
        };
        let note = bad.or(note).or(task.and_then(|task| repeat(task, at))).map(str::to_owned).or(remote);
        let more = (cell.more_inputs > 0).then(|| format!("+{}", counted(cell.more_inputs, "input")));
        let note = note.or(more).or((lane.rank == Rank::Copy).then(|| "copy".into()));
        Self { name: begins.then_some(name), needs_name, note, is_bad: bad.is_some() }
    }

    /// Whether it ever says something that must not be left out.
    pub fn is_needed(index: &TraceIndex, diagram: &Diagram, cell: &Cell) -> bool {
        Self::all(index, diagram, cell).any(|label| label.needs_name || label.note.is_some())
    }

    /// What it says as each task ends, and as each copy comes and goes.
    pub fn all<'a>(index: &'a TraceIndex, diagram: &'a Diagram, cell: &'a Cell) -> impl Iterator<Item = Self> + 'a {
        let tasks = diagram.lanes[cell.lane].tasks.iter().filter_map(|id| index.task(*id));
        let lives = tasks.map(|task| task.life).chain(cell.copies.iter().map(|copy| copy.life));
        let stamps = lives.flat_map(|life| [Some(life.start), life.end]).flatten();
        let moments = stamps.map(|stamp| At { time: stamp.time, seen: stamp.event.index() + 1 });
        moments.chain([index.latest()]).map(move |at| Self::new(index, diagram, cell, at))
    }

    /// The fullest first.
    pub fn wordings(&self) -> Vec<String> {
        match (self.name.clone(), self.note.clone()) {
            (Some(name), Some(note)) => vec![format!("{name}, {note}"), note],
            (name, note) => Vec::from_iter(name.or(note)),
        }
    }
}

fn failure(task: &Task, at: At) -> Option<&'static str> {
    match task.outcome.as_ref().filter(|_| task.life.ended(at))? {
        Outcome::Succeeded | Outcome::Killed { .. } => None,
        Outcome::Failed { .. } => Some("task failed"),
        Outcome::FetchFailed { .. } => Some("fetch failed"),
        Outcome::Lost => Some("task lost"),
    }
}

fn repeat(task: &Task, at: At) -> Option<&'static str> {
    let waits = task.phase_at(at).is_some_and(|(phase, _)| phase.phase == Phase::Wait);
    match task.repeats {
        _ if task.life.ended(at) && matches!(task.outcome, Some(Outcome::Killed { .. })) => Some("stopped"),
        _ if task.info.speculative => Some("second try"),
        _ if waits && !task.succeeded() => Some("waiting"),
        Some(Repeat::Lost | Repeat::RolledBack | Repeat::Interrupted) => Some("made again"),
        Some(Repeat::Evicted | Repeat::NotAdmitted) => Some("not in memory"),
        _ => None,
    }
}

/// Why a picture has counts in place of records, if it has.
pub(super) struct NoRecords(pub Option<&'static str>);

impl NoRecords {
    pub fn of(index: &TraceIndex) -> Self {
        let computed = || index.tasks.values().any(|task| index.steps(task).iter().any(|step| step.records > 0));
        Self(match index.records.parts(index.latest()).next() {
            _ if index.is_logged() => Some("Spark's event log holds no records, so this shows partitions and sizes."),
            None if computed() => Some("This trace holds counts only. Save it with --records to see its records."),
            Some(part) if part.total.is_none() => {
                Some("This older trace holds a few records, but not where each came from. Run it again to follow them.")
            }
            _ => None,
        })
    }
}
