//! The walk back from what was lost, or from what is selected, to what survives.

use std::collections::VecDeque;

use super::graph::{Graph, Link, Passage};
use crate::{
    captions::CaptionKind,
    index::{Partitions, Status, Subject},
    scene::{run::Run, theme::HOP_SECONDS},
};

/// Some of the first 64 partitions of an RDD, a bit each. Later ones have no cell to mark.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Set(u64);

impl Set {
    fn of(partitions: impl IntoIterator<Item = u32>) -> Self {
        Self(partitions.into_iter().fold(0, |bits, partition| bits | 1u64.checked_shl(partition).unwrap_or(0)))
    }

    pub fn has(self, partition: u32) -> bool {
        self.0.checked_shr(partition).is_some_and(|bits| bits & 1 == 1)
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    fn iter(self) -> impl Iterator<Item = u32> {
        (0..64).filter(move |&partition| self.has(partition))
    }
}

/// How a walk ends at an RDD.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Survivor,
    /// Its lineage was cut, and nothing holds it.
    DeadEnd,
}

#[derive(Default)]
pub(super) struct Walk {
    /// For each item: the partitions on the way.
    pub items: Vec<Set>,
    /// For each link: the partitions of its child that the walk leaves from.
    pub links: Vec<Set>,
    pub endings: Vec<Option<Ending>>,
    /// It starts from a loss, and not from the selection.
    pub recovers: bool,
}

impl Walk {
    pub fn new(run: &Run, graph: &Graph) -> Self {
        let (items, at) = (&graph.items, run.at);
        let mut walk = Self {
            items: vec![Set::default(); items.len()],
            links: vec![Set::default(); graph.links.len()],
            endings: vec![None; items.len()],
            recovers: run.selected.as_ref().is_none_or(|selected| selected.rdd.is_none()),
        };
        let failed = matches!(run.index.ending(at), Some(Err(_)));
        let told = run.tells(CaptionKind::Recovery) || failed;
        let hops = match run.tells(CaptionKind::Recovery) && walk.recovers && !run.page.framing.reduced_motion {
            true => (run.page.cue.elapsed / HOP_SECONDS) as usize,
            false => usize::MAX,
        };
        let starts = items.iter().enumerate().map(|(position, item)| {
            let (info, pieces) = (&item.rdd.info, &item.holder.partitions);
            let all = 0..info.partitions.min(64);
            let start = match run.selected.as_ref().filter(|_| !walk.recovers) {
                Some(selected) => Set::of(all.filter(|&p| selected.covers_partition(info.rdd, p))),
                None if told => Set::of(all.filter(|&p| needs_rebuilding(pieces, p, run))),
                None => Set::default(),
            };
            (position, start, 0)
        });
        let mut queue: VecDeque<_> = starts.collect();
        let from_task = run.selected.as_ref().is_some_and(|selected| matches!(selected.subject, Subject::Task(_)));
        while let Some((position, reached, hop)) = queue.pop_front() {
            let new = Set(reached.0 & !walk.items[position].0);
            walk.items[position].0 |= new.0;
            let rdd = items[position].rdd;
            let held =
                |p| matches!(items[position].holder.partitions.state(p, at).status, Status::Memory | Status::Disk);
            let rebuilt = |p| walk.recovers && items[position].holder.partitions.state(p, at).rebuilt;
            let onward = Set::of(new.iter().filter(|&p| !held(p) || rebuilt(p) || (hop == 0 && !from_task)));
            if onward != new {
                walk.endings[position] = Some(Ending::Survivor);
            }
            if onward.any() && rdd.is_cut(at) {
                walk.endings[position] = onward.iter().any(|p| !held(p)).then_some(Ending::DeadEnd);
            } else if onward.any() && hop < hops {
                for (nth, link) in graph.links.iter().enumerate().filter(|(_, link)| link.to == position && link.real) {
                    walk.links[nth].0 |= onward.0;
                    queue.push_back((link.from, sources(run, graph, link, onward, walk.recovers), hop + 1));
                }
            }
        }
        walk
    }
}

fn needs_rebuilding(pieces: &Partitions, position: u32, run: &Run) -> bool {
    let state = pieces.state(position, run.at);
    state.status == Status::Lost || (state.rebuilt && state.status != Status::Passed)
}

/// The parent's partitions that these need. Map output that survives needs none.
fn sources(run: &Run, graph: &Graph, link: &Link, partitions: Set, recovers: bool) -> Set {
    let all = 0..graph.items[link.from].rdd.info.partitions.min(64);
    match link.passage {
        Passage::Narrow(Some(narrow)) => Set::of(partitions.iter().flat_map(|p| narrow.parents_of(p))),
        Passage::Narrow(None) => Set::of(all),
        Passage::Wide(shuffle, first) => Set::of(all.filter(|&map| {
            let state = shuffle.outputs.state(first.unwrap_or(0).saturating_add(map), run.at);
            state.status != Status::Disk || (recovers && state.rebuilt)
        })),
    }
}
