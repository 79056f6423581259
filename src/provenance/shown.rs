//! Which of the watched records the trace shows: all of a small part, and of a large one a few that connect.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

use super::lists::{ByChunk, List, Parent, Source};
use crate::{
    rdd::{Relation, SHOWN_BUCKETS},
    trace::{Part, RecordId, ShownPart, ShownRecord},
};

/// Of a large part. More are added, up to the second number, to give its children's records a parent.
const FEW: usize = 5;
const MOST: usize = 14;

/// What the trace has shown so far.
#[derive(Debug, Default)]
pub(super) struct Shown {
    /// In the trace's order.
    parts: Vec<Arc<ShownPart>>,
    latest: HashMap<Part, usize>,
    chunks: ByChunk<usize>,
}

/// The records to show of a list that the trace does not have yet. `None` if it has, or will not.
type Choice = Option<BTreeSet<u32>>;

impl Shown {
    /// Returns the parts that are new, and the record on which the task threw.
    pub fn add(&mut self, lists: &[List]) -> (Vec<Arc<ShownPart>>, Option<RecordId>) {
        let mut choices: Vec<Choice> = Vec::with_capacity(lists.len());
        for list in lists {
            let is_new = is_worth_showing(list) && !self.has(list, lists, &choices);
            choices.push(is_new.then(|| self.choose(list, lists, &choices)));
        }
        let failed = lists.iter().find_map(|list| Some((list, list.links.failed()?)));
        if let Some((list, parent)) = failed {
            require(list, parent, lists, &mut choices);
        }
        for (index, list) in lists.iter().enumerate().rev() {
            self.give_parents(list, index, lists, &mut choices);
        }

        let first = self.parts.len();
        for (list, choice) in lists.iter().zip(choices) {
            if let Some(positions) = choice {
                let shown = self.show(list, positions, lists);
                // One task may compute a partition twice.
                if !self.latest.get(&list.part).is_some_and(|&twin| twin >= first && *self.parts[twin] == shown) {
                    self.latest.insert(list.part, self.parts.len());
                    self.parts.push(Arc::new(shown));
                }
            }
            if let Some((chunk, &latest)) = list.chunk.as_ref().zip(self.latest.get(&list.part)) {
                self.chunks.insert(chunk, latest);
            }
        }
        let failed = failed
            .and_then(|(list, (span, position))| Some(self.part(&list.sources[span], lists)?.part.record(position)));
        (self.parts[first..].to_vec(), failed)
    }

    /// A link names a part as it was last shown, so a chunk of an older version counts as not shown.
    fn index(&self, source: &Source, lists: &[List]) -> Option<usize> {
        match source {
            Source::List(list) => self.latest.get(&lists[*list].part).copied(),
            Source::Chunk(chunk) => {
                self.chunks.get(chunk).copied().filter(|&it| self.latest[&self.parts[it].part] == it)
            }
            Source::Unwatched => None,
        }
    }

    fn part(&self, source: &Source, lists: &[List]) -> Option<&ShownPart> {
        self.index(source, lists).map(|index| &*self.parts[index])
    }

    /// Whether the trace already shows these records, made from the same parents.
    fn has(&self, list: &List, lists: &[List], choices: &[Choice]) -> bool {
        let Some(&index) = self.latest.get(&list.part) else { return false };
        let (earlier, total) = (&self.parts[index], Some(list.links.total()));
        let is_older = |source: &Source| match source {
            Source::List(parent) if choices[*parent].is_some() => false,
            _ => self.index(source, lists).is_none_or(|parent| parent < index),
        };
        let agrees = |record: &ShownRecord| list.links.text(record.position).is_none_or(|text| text == record.text);
        let fits = if list.links.watched.finished {
            total == earlier.total && !earlier.unfinished
        } else {
            total <= earlier.total
        };
        fits && earlier.records.iter().all(agrees) && list.sources.iter().all(is_older)
    }

    fn is_shown(&self, list: &List, (span, position): Parent, lists: &[List], choices: &[Choice]) -> bool {
        let source = &list.sources[span];
        if let Source::List(parent) = source
            && let Some(chosen) = &choices[*parent]
        {
            return chosen.contains(&position);
        }
        self.part(source, lists).is_some_and(|shown| shown.get(position).is_some())
    }

    /// Prefers records that a shown one leads to, and takes turns among the inputs, so that every map has a line.
    fn choose(&self, list: &List, lists: &[List], choices: &[Choice]) -> BTreeSet<u32> {
        let watched = list.texts().iter().filter_map(|text| list.links.own(text.0));
        // A map task's buckets share these.
        let (texts, total) = (list.links.watched.texts.len(), list.links.watched.total);
        if texts as u64 == total {
            return watched.collect();
        }
        if matches!(list.part, Part::Bucket { .. }) {
            return watched.take(if texts > SHOWN_BUCKETS { 1 } else { texts }).collect();
        }
        let (mut of_span, mut of_parent) = (HashMap::<usize, u32>::default(), HashMap::<Parent, u32>::default());
        let mut ranked = Vec::new();
        for position in watched.clone() {
            let parents = list.links.parents(position).into_iter();
            let turns = parents.filter(|parent| self.is_shown(list, *parent, lists, choices)).map(|parent| {
                (next_turn(of_parent.entry(parent).or_default()), next_turn(of_span.entry(parent.0).or_default()))
            });
            ranked.push((turns.min().unwrap_or((u32::MAX, 0)), position));
        }
        ranked.sort_unstable();
        let first = watched.take(1);
        first
            .chain(ranked.into_iter().map(|(_, position)| position).take(FEW.max(of_span.len().min(SHOWN_BUCKETS))))
            .collect()
    }

    fn give_parents(&self, list: &List, index: usize, lists: &[List], choices: &mut [Choice]) {
        let has_room = |source: &Source, choices: &[Choice]| match source {
            Source::List(parent) => choices[*parent].as_ref().is_some_and(|chosen| chosen.len() < MOST),
            _ => false,
        };
        let Some(chosen) = choices[index].take() else { return };
        // The last comes first, since it may be the one on which the task threw.
        for &position in chosen.last().into_iter().chain(&chosen) {
            let parents = list.links.parents(position);
            if !parents.iter().any(|parent| self.is_shown(list, *parent, lists, choices))
                && let Some(&parent) = parents.iter().find(|parent| has_room(&list.sources[parent.0], choices))
            {
                require(list, parent, lists, choices);
            }
        }
        choices[index] = Some(chosen);
    }

    fn show(&self, list: &List, positions: BTreeSet<u32>, lists: &[List]) -> ShownPart {
        let (links, relation) = (&list.links, list.links.watched.relation);
        let inputs = Vec::from_iter(list.sources.iter().map(|source| self.part(source, lists)));
        let knows_all = inputs.iter().all(|input| input.is_some_and(|input| input.hidden() == Some(0)));
        let record = |position| {
            let parents = links.parents(position);
            let shown =
                |&(span, position): &Parent| Some((inputs[span]?.part.record(position), inputs[span]?.get(position)?));
            let from = Vec::from_iter(parents.iter().filter_map(shown).map(|(id, _)| id));
            let mut more = match relation {
                Relation::Whole => inputs.iter().any(Option::is_none),
                Relation::Keyed => !knows_all || from.is_empty(),
                _ => from.is_empty() || from.len() < parents.len(),
            };
            let members = links.members(position).map(|members| {
                let group = parents.first().and_then(shown).map(|(_, group)| group).filter(|group| !group.more);
                more |= group.is_none();
                members.filter_map(|member| group?.from.get(member).copied()).collect()
            });
            Some(ShownRecord { position, text: links.text(position)?.to_owned(), from, more, members })
        };
        let whole = inputs.iter().flatten().filter(|_| relation == Relation::Whole).map(|input| input.part);
        ShownPart {
            unfinished: !links.watched.finished,
            whole: whole.collect(),
            files: links.watched.files.clone(),
            ..ShownPart::new(list.part, Some(links.total()), positions.into_iter().filter_map(record).collect())
        }
    }
}

fn is_worth_showing(list: &List) -> bool {
    match list.part {
        Part::Partition { .. } => list.links.watched.finished || list.links.total() > 0,
        Part::Bucket { .. } => !list.texts().is_empty(),
        Part::Result { .. } => list.links.watched.finished,
    }
}

fn next_turn(turns: &mut u32) -> u32 {
    *turns += 1;
    *turns
}

/// Shows a parent too, if it was watched and the choice is still open.
fn require(list: &List, (span, position): Parent, lists: &[List], choices: &mut [Choice]) {
    if let Source::List(parent) = list.sources[span]
        && let Some(chosen) = &mut choices[parent]
        && lists[parent].links.text(position).is_some()
    {
        chosen.insert(position);
    }
}
