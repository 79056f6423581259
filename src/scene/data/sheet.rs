//! Which job is in sight, and which of its columns. Diagrams and layouts are kept from frame to frame.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    columns::{Content, Plan},
    diagram::{Data, Diagram, Request},
    layout::Layout,
};
use crate::{
    index::{Subject, TraceIndex},
    scene::{canvas::Canvas, run::Run},
    trace::{BlockId, Part},
    units::StageId,
};

/// How many diagrams and layouts are kept, which is also how many jobs back the view scrolls.
const KEPT: usize = 48;
const MOST_ROWS: usize = 6;
/// The same once the view is unfolded.
const MOST_ROWS_UNFOLDED: usize = 32;

/// For the columns and the rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Room {
    pub width: f32,
    pub height: f32,
}

pub(super) struct Sheet {
    pub diagram: Arc<Diagram>,
    pub layout: Arc<Layout>,
}

/// The values that were made last, by what they were made from.
struct Recent<K, V>(Mutex<VecDeque<(K, Arc<V>)>>);

fn recent<K, V>(index: &TraceIndex, key: K, make: impl FnOnce(&K) -> V) -> Arc<V>
where
    K: PartialEq + Send + 'static,
    V: Send + Sync + 'static,
{
    let recent = index.memo.get(0, || Recent::<K, V>(Mutex::default()));
    let mut entries = recent.0.lock().unwrap_or_else(PoisonError::into_inner);
    let known = entries.iter().position(|entry| entry.0 == key).and_then(|place| entries.remove(place));
    let value = known.map_or_else(|| Arc::new(make(&key)), |entry| entry.1);
    entries.push_front((key, value.clone()));
    entries.truncate(KEPT + 1);
    value
}

impl Sheet {
    /// The sheet and its first column: those of the moment, moved by the user's scrolling.
    pub fn in_sight(canvas: &mut Canvas, run: &Run, room: Room) -> Option<(Self, usize)> {
        let plans = run
            .index
            .memo
            .get(0, || Vec::from_iter((0..run.index.jobs.len()).flat_map(|it| Plan::all_of(run.index, it))));
        let (usual, latest) = current(run, &plans)?;
        let mut sheet = Self::new(run, &plans[usual], room);
        let (mut position, mut first) = (usual, sheet.usual_column(run) as i64);
        // One step beyond a job's first or last column leads into the next job.
        let reach = usual.saturating_sub(KEPT - 1)..=latest.min(usual + KEPT - 1);
        let (scroll, last) =
            (i64::from(run.page.framing.scroll), |sheet: &Self| sheet.layout.across.last_start() as i64);
        first += scroll;
        while first < 0 && position > *reach.start() {
            (position, sheet) = (position - 1, Self::new(run, &plans[position - 1], room));
            first += last(&sheet) + 1;
        }
        while first > last(&sheet) && position < *reach.end() {
            first -= last(&sheet) + 1;
            (position, sheet) = (position + 1, Self::new(run, &plans[position + 1], room));
        }
        let back = scroll - first - i64::from(position > *reach.start());
        let on = scroll - first + last(&sheet) + i64::from(position < *reach.end());
        let known = &canvas.scroll_range;
        canvas.scroll_range = (back as i32).min(*known.start())..=(on as i32).max(*known.end());
        let first = first.clamp(0, last(&sheet)) as usize;
        Some((sheet, first))
    }

    fn new(run: &Run, plan: &Plan, room: Room) -> Self {
        let (index, unfolded) = (run.index, run.page.framing.unfolded);
        let most_rows = if unfolded { MOST_ROWS_UNFOLDED } else { ((room.height / 52.0) as usize).clamp(4, MOST_ROWS) };
        let node = run.selected.as_ref().and_then(|it| it.node).filter(|_| index.nodes.len() > most_rows);
        let mut request = Request { plan: plan.clone(), most_rows, node: None, unfolded };
        let mut diagram = recent(index, request.clone(), |request| Diagram::new(index, request));
        if node.is_some_and(|node| !diagram.nodes.contains(&node)) {
            request.node = node;
            diagram = recent(index, request.clone(), |request| Diagram::new(index, request));
        }
        let lay_out = |opened: Option<Data>| {
            let key = (request.clone(), room, opened);
            recent(index, key, |_| Layout::new(index, &diagram, room.width, room.height, opened.as_slice(), unfolded))
        };
        // A selected partition shows all that it can. A selected record gets room only if it has none.
        let layout = match run.selected.as_ref().map(|it| it.subject) {
            Some(Subject::Record(record)) => {
                let (layout, data) = (lay_out(None), data_of(record.part));
                let mut cells = diagram.cells.iter().zip(&layout.cells).filter(|(cell, _)| cell.data == data);
                if cells.any(|(_, placed)| placed.as_ref().is_some_and(|it| !it.shown.is_empty())) {
                    layout
                } else {
                    lay_out(Some(data))
                }
            }
            subject => lay_out(subject.and_then(data_in)),
        };
        Self { diagram, layout }
    }

    /// Columns stay where they are for as long as the level at work is in sight with the files that it reads.
    fn usual_column(&self, run: &Run) -> usize {
        let (columns, across) = (&self.diagram.columns, &self.layout.across);
        let mut first = 0;
        for level in columns.levels.iter().take(self.level_at_work(run) + 1) {
            let wanted = level.columns.start.saturating_sub(usize::from(!level.reads.is_empty()));
            if level.columns.end > across.end(first) {
                first = wanted.max(across.start(level.columns.end)).min(across.last_start());
            }
        }
        let focus = run.selected.as_ref().and_then(|it| self.column_of(it.subject));
        match focus.filter(|column| !(first..across.end(first)).contains(column)) {
            Some(column) => across.start(column + 1).midpoint(column).min(across.last_start()),
            None => first,
        }
    }

    fn level_at_work(&self, run: &Run) -> usize {
        let (index, columns) = (run.index, &self.diagram.columns);
        let of_stage = |stage: StageId| columns.level_of.get(&stage).copied();
        let told = run.captioned.as_ref().and_then(|it| match it.subject {
            Subject::Shuffle(shuffle) => columns.levels.iter().position(|level| level.reads.contains(&shuffle)),
            Subject::Stage(_) | Subject::Task(_) => it.stage.and_then(of_stage),
            Subject::Copy { .. } => self.column_of(it.subject).map(|column| columns.columns[column].level),
            _ => None,
        });
        let ended = index.job(self.diagram.plan.job).is_some_and(|job| job.life.ended(run.at) && job.error.is_none());
        let active = index.active_stage.get(run.at).and_then(of_stage);
        told.or(ended.then(|| columns.levels.len().saturating_sub(1))).or(active).unwrap_or(0)
    }

    fn column_of(&self, subject: Subject) -> Option<usize> {
        let columns = &self.diagram.columns;
        let content = match (subject, data_in(subject)) {
            (Subject::Stage(stage), _) => return Some(columns.levels[*columns.level_of.get(&stage)?].columns.start),
            (Subject::Rdd(rdd), _) | (_, Some(Data::Partition { rdd, .. })) => Content::Rdd(rdd),
            (Subject::Shuffle(shuffle), _) | (_, Some(Data::Files { shuffle, .. })) => Content::Files(shuffle),
            (_, Some(Data::Result { job, .. })) if job == self.diagram.plan.job => Content::Driver,
            _ => return None,
        };
        columns.columns.iter().position(|column| column.contents.contains(&content))
    }
}

fn data_of(part: Part) -> Data {
    match part {
        Part::Partition { rdd, partition } => Data::Partition { rdd, partition },
        Part::Bucket { shuffle, map, .. } => Data::Files { shuffle, map },
        Part::Result { job, partition } => Data::Result { job, partition },
    }
}

fn data_in(subject: Subject) -> Option<Data> {
    match subject {
        Subject::Record(record) => Some(data_of(record.part)),
        Subject::Partition { rdd, partition } | Subject::Copy { data: BlockId::Rdd { rdd, partition }, .. } => {
            Some(Data::Partition { rdd, partition })
        }
        Subject::Copy { data: BlockId::MapOutput { shuffle, map }, .. } => Some(Data::Files { shuffle, map }),
        _ => None,
    }
}

/// The plan to show, and the last that has begun. A job that is selected, or holds the selected record, goes first.
fn current(run: &Run, plans: &[Plan]) -> Option<(usize, usize)> {
    let (index, at) = (run.index, run.at);
    let begun = plans.partition_point(|plan| at.has_seen(plan.events.start)).saturating_sub(1);
    plans.get(begun)?;
    let working = index.active_stage.get(at).and_then(|stage| index.stage(stage)).map(|stage| stage.info.job);
    let running = working.filter(|job| index.job(*job).is_some_and(|job| job.life.holds(at)));
    let selected = run.selected.as_ref().and_then(|selected| match selected.subject {
        Subject::Job(job) => Some(job),
        Subject::Record(record) => {
            let holds = |plan: &&Plan| {
                let job = index.job(plan.job);
                let mut stages =
                    job.iter().flat_map(|job| &job.stages[plan.stages.clone()]).filter_map(|id| index.stage(*id));
                match record.part {
                    Part::Result { job, .. } => job == plan.job,
                    Part::Bucket { shuffle, .. } => {
                        stages.any(|it| it.info.kind == crate::trace::StageKind::Map { shuffle })
                    }
                    Part::Partition { rdd, partition } => {
                        let tasks = index.rdd(rdd).and_then(|rdd| rdd.partitions.get(partition));
                        tasks.is_some_and(|it| it.tasks.iter().any(|(event, _)| plan.events.contains(event)))
                    }
                }
            };
            plans[..=begun].iter().rev().find(holds).map(|plan| plan.job)
        }
        _ => None,
    });
    let named = selected.or(running).and_then(|job| plans[..=begun].iter().rposition(|plan| plan.job == job));
    Some((named.unwrap_or(begun), begun))
}
