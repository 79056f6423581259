//! Every link of a run, and the walk along them from one record.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::lists::{ByChunk, Links, List, Source};
use crate::{
    rdd::Relation,
    trace::{FileStart, Part, RecordId},
    units::{JobId, RddId},
};

/// The record to follow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The last one that prints like this.
    Text(String),
    Record(RecordId),
}

#[derive(Debug, Default)]
pub struct Graph {
    /// The text that front ends look for.
    pub(super) wanted: Option<Arc<str>>,
    /// Parents come before children.
    nodes: Vec<Node>,
    latest: HashMap<Part, usize>,
    chunks: ByChunk<usize>,
}

#[derive(Debug)]
struct Node {
    part: Part,
    links: Links,
    /// The node of each of the links' spans.
    inputs: Arc<[Option<usize>]>,
    /// The last job that made it.
    job: JobId,
    /// For a bucket or a result, the RDD that it is made from.
    rdd: RddId,
}

/// Where a record came from, and what it reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Ancestry {
    pub record: RecordId,
    /// The driver added it up, and `record` is one of its terms.
    pub is_total: bool,
    /// By source, partition and position.
    pub inputs: Vec<InputRecord>,
    /// The parts whose function took its input whole, between the sources and the record.
    pub widened_before: BTreeSet<Part>,
    /// The same for the partitions that it reached.
    pub widened_after: BTreeSet<Part>,
    /// What the driver got, with its text.
    pub results: Vec<(RecordId, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InputRecord {
    pub id: RecordId,
    pub text: String,
    /// Its split, and the file's lines before that, if tasks read them.
    pub file: Option<(Arc<FileStart>, Option<u64>)>,
}

/// Some records of each node.
struct Marks(Vec<Vec<bool>>);

impl Marks {
    fn of(&mut self, index: usize, node: &Node) -> &mut [bool] {
        self.0[index].resize(node.links.total() as usize, false);
        &mut self.0[index]
    }

    fn set(&mut self, index: usize, node: &Node, position: u32) {
        if let Some(mark) = self.of(index, node).get_mut(position as usize) {
            *mark = true;
        }
    }

    fn has(&self, (index, position): (usize, u32)) -> bool {
        self.0[index].get(position as usize) == Some(&true)
    }

    fn positions(&self, index: usize) -> impl Iterator<Item = u32> {
        (0..).zip(&self.0[index]).filter(|mark| *mark.1).map(|mark| mark.0)
    }
}

impl Graph {
    /// A [`Target::Text`] must be given before the run.
    pub fn new(target: &Target) -> Self {
        let wanted = if let Target::Text(text) = target { Some(text.as_str().into()) } else { None };
        Self { wanted, ..Self::default() }
    }

    pub(super) fn add(&mut self, lists: Vec<List>, job: JobId) {
        let mut indexes = Vec::with_capacity(lists.len());
        for List { part, links, sources, chunk } in lists {
            let input = |source: &Source| match source {
                Source::List(list) => Some(indexes[*list]),
                Source::Chunk(chunk) => self.chunks.get(chunk).copied(),
                Source::Unwatched => None,
            };
            let inputs: Arc<[Option<usize>]> = sources.iter().map(input).collect();
            let rdd = match part {
                Part::Partition { rdd, .. } => rdd,
                _ => inputs.iter().flatten().next().map_or(RddId(0), |&input| self.nodes[input].rdd),
            };
            // A partition that is computed again and again takes room once. Buckets share their links, which would
            // be compared once for each.
            let is_same =
                |earlier: &usize| self.nodes[*earlier].inputs == inputs && self.nodes[*earlier].links == links;
            let earlier = self.latest.get(&part).filter(|_| matches!(part, Part::Partition { .. }));
            let index = earlier.copied().filter(is_same).unwrap_or_else(|| {
                self.nodes.push(Node { part, links, inputs, job, rdd });
                self.nodes.len() - 1
            });
            self.nodes[index].job = job;
            self.latest.insert(part, index);
            chunk.inspect(|chunk| self.chunks.insert(chunk, index));
            indexes.push(index);
        }
    }

    /// `None` if the run made no such record.
    pub fn follow(&self, target: &Target) -> Option<Ancestry> {
        let position = |node: &Node| match target {
            Target::Text(_) => node.links.own(node.links.watched.found?),
            Target::Record(id) => {
                Some(id.position).filter(|&at| id.part == node.part && u64::from(at) < node.links.total())
            }
        };
        let candidates = self.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, position(node)?)));
        let lateness = |found: &(usize, u32)| self.nodes[found.0].lateness();
        let last = candidates.max_by_key(lateness);
        if let Target::Text(text) = target
            && let Some(terms) = self.terms_of(text)
            && terms.iter().map(lateness).max() > last.as_ref().map(lateness)
        {
            return Some(Ancestry { is_total: true, ..self.ancestry(&terms, &terms) });
        }
        let mut last = last?;
        // A result that is a copy of an RDD's record stands for that record, which other actions may have got too.
        let node = &self.nodes[last.0];
        if let (Target::Text(_), Part::Result { .. }, Relation::Same | Relation::One) =
            (target, node.part, node.links.watched.relation)
        {
            last = self.direct_parents(node, last.1).pop().unwrap_or(last);
        }
        let node = &self.nodes[last.0];
        // Other jobs may have made the same record again.
        let is_twin = |other: &Node| other.part == node.part && u64::from(last.1) < other.links.total();
        let twins = Vec::from_iter((0..self.nodes.len()).filter(|&it| is_twin(&self.nodes[it])).map(|it| (it, last.1)));
        Some(self.ancestry(&[last], &twins))
    }

    fn ancestry(&self, records: &[(usize, u32)], twins: &[(usize, u32)]) -> Ancestry {
        let ((inputs, widened_before), (results, widened_after)) = (self.back_from(records), self.on_from(twins));
        let record = self.nodes[records[0].0].part.record(records[0].1);
        Ancestry { record, is_total: false, inputs, widened_before, widened_after, results }
    }

    /// The tasks' counts of one key that the driver added up to this pair, as `countByKey` does.
    fn terms_of(&self, text: &str) -> Option<Vec<(usize, u32)>> {
        fn split(pair: &str) -> Option<(&str, i128)> {
            let (key, count) = pair.strip_suffix(')')?.rsplit_once(", ")?;
            Some((key, count.parse::<i64>().ok()?.into()))
        }
        let ((key, total), mut jobs) = (split(text)?, BTreeMap::<JobId, (i128, Vec<(usize, u32)>)>::new());
        for &index in self.latest.values() {
            let node = &self.nodes[index];
            if let (Part::Result { job, .. }, Relation::Keyed) = (node.part, node.links.watched.relation) {
                let mut counts =
                    node.links.texts().iter().filter_map(|(position, text)| Some((*position, split(text)?)));
                if let Some((position, (_, count))) = counts.find(|(_, (other, _))| *other == key) {
                    let (sum, terms) = jobs.entry(job).or_default();
                    *sum += count;
                    terms.push((index, position));
                }
            }
        }
        jobs.into_values().rfind(|(sum, terms)| *sum == total && terms.len() > 1).map(|(_, terms)| terms)
    }

    /// An example of a record that can be followed.
    pub fn last_result(&self) -> Option<&str> {
        let results =
            self.nodes.iter().filter(|node| matches!(node.part, Part::Result { .. }) && node.links.total() > 0);
        results.max_by_key(|node| node.lateness())?.links.text(0)
    }

    fn direct_parents(&self, node: &Node, position: u32) -> Vec<(usize, u32)> {
        node.links.parents(position).into_iter().filter_map(|(span, at)| Some((node.inputs[span]?, at))).collect()
    }

    /// A record that uses only some members of a group passes over the group. `group` remembers the last one.
    fn parents(&self, node: &Node, position: u32, group: &mut Group) -> Vec<(usize, u32)> {
        let parents = self.direct_parents(node, position);
        let (Some(members), Some(&own)) = (node.links.members(position), parents.first()) else { return parents };
        if group.0 != Some(own) {
            *group = (Some(own), self.direct_parents(&self.nodes[own.0], own.1));
        }
        members.filter_map(|member| group.1.get(member).copied()).collect()
    }

    fn back_from(&self, starts: &[(usize, u32)]) -> (Vec<InputRecord>, BTreeSet<Part>) {
        let (mut marks, mut group) = (Marks(vec![Vec::new(); self.nodes.len()]), Group::default());
        let (mut inputs, mut widened) = (BTreeMap::new(), BTreeSet::new());
        starts.iter().for_each(|&(index, position)| marks.set(index, &self.nodes[index], position));
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let positions = Vec::from_iter(marks.positions(index));
            marks.0[index] = Vec::new();
            if positions.is_empty() {
                continue;
            }
            if node.inputs.is_empty() {
                inputs.extend(self.input_records(node, &positions).map(|input| (input.id, input)));
            } else if node.links.watched.relation == Relation::Whole {
                widened.insert(node.part);
                node.inputs.iter().flatten().for_each(|&input| marks.of(input, &self.nodes[input]).fill(true));
            } else {
                for position in positions {
                    for (parent, at) in self.parents(node, position, &mut group) {
                        marks.set(parent, &self.nodes[parent], at);
                    }
                }
            }
        }
        (inputs.into_values().collect(), widened)
    }

    fn input_records<'a>(&self, source: &'a Node, positions: &'a [u32]) -> impl Iterator<Item = InputRecord> + use<'a> {
        let read = self.nodes.iter().filter(|node| node.rdd == source.rdd).flat_map(|node| &node.links.watched.files);
        let splits = source.links.watched.files.chunk_by(|a, b| (&a.path, &a.split) == (&b.path, &b.split));
        let files = Vec::from_iter(splits.flat_map(|runs| {
            let before = runs[0].lines_before(read.clone());
            runs.iter().map(move |run| (Arc::new(run.clone()), before))
        }));
        positions.iter().map(move |&position| InputRecord {
            id: source.part.record(position),
            text: source.links.text(position).unwrap_or_default().to_owned(),
            file: files[..files.partition_point(|(file, _)| file.position <= position)].last().cloned(),
        })
    }

    fn on_from(&self, starts: &[(usize, u32)]) -> (Vec<(RecordId, String)>, BTreeSet<Part>) {
        let (mut marks, mut group) = (Marks(vec![Vec::new(); self.nodes.len()]), Group::default());
        starts.iter().for_each(|&(index, position)| marks.set(index, &self.nodes[index], position));
        let (mut results, mut widened) = (BTreeMap::new(), BTreeSet::new());
        for (index, node) in self.nodes.iter().enumerate() {
            if node.inputs.iter().flatten().any(|&input| !marks.0[input].is_empty()) {
                if node.links.watched.relation == Relation::Whole && matches!(node.part, Part::Partition { .. }) {
                    widened.insert(node.part);
                }
                let takes_groups = !node.links.watched.members.is_empty();
                for position in 0..node.links.total() as u32 {
                    if node.links.watched.relation == Relation::Whole
                        || self.parents(node, position, &mut group).into_iter().any(|parent| marks.has(parent))
                        || takes_groups && self.direct_parents(node, position).iter().any(|it| starts.contains(it))
                    {
                        marks.set(index, node, position);
                    }
                }
            }
            for position in marks.positions(index).filter(|_| matches!(node.part, Part::Result { .. })) {
                results.insert(node.part.record(position), node.links.text(position).unwrap_or_default().to_owned());
            }
        }
        (results.into_iter().collect(), widened)
    }
}

/// A group, and its parents.
type Group = (Option<(usize, u32)>, Vec<(usize, u32)>);

impl Node {
    /// Follows the program, whichever task happens to run first. A task's count or sum is found only if no record is.
    fn lateness(&self) -> impl Ord + use<> {
        let (step, is_summary) = match self.part {
            Part::Partition { .. } => (0, false),
            Part::Bucket { .. } => (1, false),
            Part::Result { .. } => (2, self.links.watched.relation == Relation::Whole),
        };
        (!is_summary, self.job, self.rdd, step, self.part)
    }
}
