//! The lists of records that one task made, and how to get from a record of one to those of its inputs.

use std::{
    any::Any,
    ops::Range,
    sync::{Arc, Weak},
};

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{
    rdd::{Chunk, Input, Relation, Sink, StepWork, TaskOutput, TaskPlan, Watched},
    trace::Part,
    units::{JobId, ShuffleId},
};

/// Where a task's output goes.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub job: JobId,
    pub shuffle: Option<ShuffleId>,
}

impl Destination {
    /// The parts that the task's sink made, each with its chunk if it is a bucket.
    pub(super) fn parts<'a>(
        self,
        plan: &TaskPlan,
        output: &'a TaskOutput,
    ) -> impl Iterator<Item = (Part, Option<&'a Chunk>)> + use<'a> {
        let (job, partition) = (self.job, plan.context.partition);
        let result = matches!(plan.sink, Sink::Action(_)).then_some((Part::Result { job, partition }, None));
        let buckets = output.buckets.iter().filter_map(move |bucket| {
            Some((
                Part::Bucket { shuffle: self.shuffle?, map: partition, reducer: bucket.reducer },
                Some(&bucket.chunk),
            ))
        });
        result.into_iter().chain(buckets).filter(|_| output.error.is_none())
    }
}

/// A watched step, bucket or result.
#[derive(Debug)]
pub(super) struct List {
    pub part: Part,
    pub links: Links,
    /// Where the records of each of the links' spans are.
    pub sources: Arc<[Source]>,
    /// What later tasks read it by.
    pub chunk: Option<Chunk>,
}

#[derive(Debug)]
pub(super) enum Source {
    /// An earlier list of the same task.
    List(usize),
    Chunk(Chunk),
    Unwatched,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Links {
    pub watched: Arc<Watched>,
    /// Its own records among the watched ones, which a map task's buckets share.
    own: Range<u64>,
    spans: Arc<Spans>,
}

/// A step's inputs laid end to end. A span is a parent's partition, or a bucket.
#[derive(Debug, Default, PartialEq)]
struct Spans {
    inputs: SmallVec<[Range<u64>; 2]>,
    ends: Vec<u64>,
}

/// A record of a step's input: its span, and its position there.
pub(super) type Parent = (usize, u32);

impl List {
    /// With positions among the watched records. See [`Links::own`].
    pub fn texts(&self) -> &[(u32, String)] {
        self.links.texts()
    }
}

impl Links {
    pub fn total(&self) -> u64 {
        self.own.end - self.own.start
    }

    /// The position in this list of one of the watched records.
    pub fn own(&self, watched: u32) -> Option<u32> {
        self.own.contains(&u64::from(watched)).then(|| watched - self.own.start as u32)
    }

    pub fn texts(&self) -> &[(u32, String)] {
        within(&self.watched.texts, self.own.clone(), |text| text.0)
    }

    pub fn text(&self, position: u32) -> Option<&str> {
        let at = self.own.start + u64::from(position);
        within(self.texts(), at..at + 1, |text| text.0).first().map(|text| &*text.1)
    }

    /// The records that one came from, as far as they are known. None if it may come from any.
    pub fn parents(&self, position: u32) -> SmallVec<[Parent; 2]> {
        let (at, inputs) = (self.own.start + u64::from(position), &self.spans.inputs);
        let find = |input: usize, position: u64| {
            let input = inputs.get(input)?;
            self.spans.locate(Some(input.start + position).filter(|at| input.contains(at))?)
        };
        match self.watched.relation {
            Relation::Whole => SmallVec::new(),
            Relation::Same => self.spans.locate(at).into_iter().collect(),
            Relation::Zip => (0..inputs.len()).filter_map(|input| find(input, at)).collect(),
            Relation::Product => {
                let right = inputs.get(1).map_or(1, |right| (right.end - right.start).max(1));
                find(0, at / right).into_iter().chain(find(1, at % right)).collect()
            }
            Relation::One | Relation::Keyed => {
                let links = within(&self.watched.links, at..at + 1, |link| link.output);
                links.iter().filter_map(|link| find(link.input as usize, link.position.into())).collect()
            }
        }
    }

    /// Which of its group's parents a record uses, if its step takes groups apart.
    pub fn members(&self, position: u32) -> Option<impl Iterator<Item = usize>> {
        let (members, at) = (&self.watched.members, u64::from(position));
        (!members.is_empty()).then(|| within(members, at..at + 1, |member| member.0).iter().map(|it| it.1 as usize))
    }

    /// The record on which its function threw.
    pub fn failed(&self) -> Option<Parent> {
        self.spans.locate(self.watched.failed?.into())
    }
}

impl Spans {
    fn locate(&self, at: u64) -> Option<Parent> {
        let span = self.ends.partition_point(|end| *end <= at);
        let start = span.checked_sub(1).map_or(0, |before| self.ends[before]);
        (span < self.ends.len()).then(|| (span, (at - start) as u32))
    }
}

fn within<T>(sorted: &[T], wanted: Range<u64>, position: impl Fn(&T) -> u32) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| u64::from(position(item)) < wanted.start)..];
    &rest[..rest.partition_point(|item| u64::from(position(item)) < wanted.end)]
}

/// Takes what was watched out of `output`. Parents come before children.
pub(super) fn of_task(plan: &TaskPlan, output: &mut TaskOutput, to: Destination) -> Vec<List> {
    let mut lists = Vec::new();
    if output.watched.is_none() && output.steps.iter().all(|step| step.watched.is_none()) {
        return lists;
    }
    // For each step: its list, if it is watched, and its records.
    let mut steps: Vec<(Option<usize>, u64)> = Vec::with_capacity(plan.steps.len());
    let read = |inputs: &[Input], steps: &[(Option<usize>, u64)]| {
        let (mut spans, mut sources, mut end) = (Spans::default(), Vec::new(), 0);
        for input in inputs {
            let start = end;
            let mut add = |source, records| {
                end += records;
                spans.ends.push(end);
                sources.push(source);
            };
            match input {
                Input::Shuffle(buckets) => buckets.iter().for_each(|it| add(Source::Chunk(it.clone()), it.records)),
                Input::Step(index) => {
                    match (&plan.steps[*index].work, steps.get(*index).copied().unwrap_or_default()) {
                        (StepWork::Stored(chunk), _) => add(Source::Chunk(chunk.clone()), chunk.records),
                        (_, (list, records)) => add(list.map_or(Source::Unwatched, Source::List), records),
                    }
                }
            }
            spans.inputs.push(start..end);
        }
        (Arc::new(spans), Arc::<[Source]>::from(sources))
    };
    for (step, made) in plan.steps.iter().zip(&mut output.steps) {
        let (StepWork::Compute { inputs, .. }, Some(watched)) = (&step.work, made.watched.take()) else {
            steps.push((None, made.records));
            continue;
        };
        let ((spans, sources), total) = (read(inputs, &steps), watched.total);
        let part = Part::Partition { rdd: step.rdd, partition: step.partition };
        steps.push((Some(lists.len()), total));
        let links = Links { watched: sorted(*watched), own: 0..total, spans };
        lists.push(List { part, links, sources, chunk: made.kept.clone() });
    }
    if let Some(watched) = output.watched.take().map(|watched| sorted(*watched)) {
        let (spans, sources) = read(&[Input::Step(plan.steps.len() - 1)], &steps);
        // A sink that threw made nothing, but says on which record.
        let threw = watched.failed.map(|_| (Part::Result { job: to.job, partition: plan.context.partition }, None));
        let mut end = 0;
        for (part, chunk) in to.parts(plan, output).chain(threw) {
            let own = end..end + chunk.map_or(watched.total, |chunk| chunk.records);
            end = own.end;
            let links = Links { watched: watched.clone(), own, spans: spans.clone() };
            lists.push(List { part, links, sources: sources.clone(), chunk: chunk.cloned() });
        }
    }
    lists
}

fn sorted(mut watched: Watched) -> Arc<Watched> {
    watched.texts.sort_by_key(|text| text.0);
    watched.texts.dedup_by_key(|text| text.0);
    watched.links.sort_unstable();
    watched.links.dedup();
    watched.members.sort_unstable();
    Arc::new(watched)
}

/// Something about each of some chunks, which it does not keep alive.
#[derive(Debug)]
pub(super) struct ByChunk<T>(HashMap<usize, (Weak<dyn Any + Send + Sync>, T)>);

impl<T> Default for ByChunk<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> ByChunk<T> {
    pub fn insert(&mut self, chunk: &Chunk, value: T) {
        // The weak pointer stops another chunk from getting the same address.
        self.0.insert(chunk.address(), (Arc::downgrade(&chunk.clone().into_payload()), value));
    }

    pub fn get(&self, chunk: &Chunk) -> Option<&T> {
        self.0.get(&chunk.address()).map(|entry| &entry.1)
    }
}
