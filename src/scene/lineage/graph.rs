//! The lineage as it is drawn: loops folded, and minor steps merged into the RDDs that they lead to.

use crate::{
    index::{Rdd, Shuffle, Status},
    scene::{canvas::Canvas, run::Run},
    trace::{Edge, Narrow},
    units::{RddId, StageId},
};

/// How many steps around the current one are considered, which bounds the cost of a frame.
const NEIGHBOURS: usize = 96;
/// One step in so many always keeps its box, so that some are drawn wherever one looks.
const LONGEST_MERGE: usize = 48;
/// Of a union of hundreds of RDDs, only the last few inputs are drawn.
const MOST_INPUTS: usize = 8;

/// Which steps get a box of their own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(super) enum Detail {
    /// All that the program wrote.
    Written,
    /// Those that it named, kept, shared or acted on, and one at least in each stage.
    Named,
    /// Only those that are kept, shared, acted on or shuffled.
    Essential,
}

pub(super) struct Item<'a> {
    /// In a loop, the round that is current.
    pub rdd: &'a Rdd,

    /// How many rounds exist so far. None yet means that it is not drawn.
    pub rounds: usize,
    pub loops: bool,
    /// The steps merged into it that run in its stage, ending with itself.
    pub merged: Vec<&'a Rdd>,
    /// The step whose partitions it shows: itself, unless the data that is held is a merged step's.
    pub holder: &'a Rdd,
    /// The first stage that held it.
    pub home: Option<StageId>,
    /// How many cuts of the lineage lie on the way to it, by the end of the run.
    pub cuts: usize,
    /// Every RDD that used it has forgotten it.
    pub forgotten: bool,
    step: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Passage<'a> {
    /// Unknown where two reshapings follow each other.
    Narrow(Option<&'a Narrow>),
    /// With the first of the maps that are this parent's, if they follow each other. A union has those of several.
    Wide(&'a Shuffle, Option<u32>),
}

pub(super) struct Link<'a> {
    pub from: usize,
    pub to: usize,
    pub passage: Passage<'a>,
    /// It leads from one round of a loop to the next.
    pub returns: bool,
    /// The rounds that its two ends now show are truly parent and child.
    pub real: bool,
}

pub(super) struct Graph<'a> {
    pub items: Vec<Item<'a>>,
    pub links: Vec<Link<'a>>,
    /// The item where the program or the cluster is at work.
    pub current: usize,
}

/// A way from a drawn RDD to another, through any that are not drawn.
type Input<'a> = (&'a Rdd, Passage<'a>);

struct Builder<'a, 'r> {
    run: &'r Run<'a>,
    first_step: usize,
    /// For each step from `first_step` on.
    hidden: Vec<bool>,
}

impl<'a> Graph<'a> {
    /// `scroll` moves the current step.
    pub fn new(canvas: &mut Canvas, run: &Run<'a>, detail: Detail, scroll: i32) -> Self {
        let (index, at) = (run.index, run.at);
        let mut builder = Builder { run, first_step: 0, hidden: Vec::new() };
        let last = run.page.only.and_then(|only| index.rdd(*only.last()?));
        let current = last.or_else(|| current_rdd(run)).map_or(0, |rdd| builder.step(rdd));
        let steps = if run.page.framing.unfolded { index.rdds.len() } else { index.folds.len() };
        let current = canvas.scrolled(current, scroll, steps, 1);
        builder.first_step = current.saturating_sub(NEIGHBOURS).min(steps.saturating_sub(2 * NEIGHBOURS));

        let mut items = Vec::new();
        for step in (builder.first_step..steps).take(2 * NEIGHBOURS) {
            let members = builder.members(step);
            let first = &index.rdds[&members[0]];
            let hidden = (step + 1) % LONGEST_MERGE != 0 && builder.hides(first, detail);
            builder.hidden.push(hidden);
            let wanted = |only: &[RddId]| only.iter().any(|id| members.binary_search(id).is_ok());
            if !hidden && run.page.only.is_none_or(wanted) {
                let rounds = members.partition_point(|id| at.has_seen(index.rdds[id].defined.event));
                let (rdd, loops) = (builder.shown(step), members.len() > 1);
                let merged = builder.merged(rdd);
                let holds = |step: &&&Rdd| {
                    let tally = step.partitions.tally.at(at);
                    tally.of(Status::Disk) + tally.of(Status::Memory) > 0 && step.info.partitions == rdd.info.partitions
                };
                let holder = merged.iter().rfind(holds).copied().unwrap_or(rdd);
                let home = first.home;
                items.push(Item { rdd, rounds, loops, merged, holder, home, cuts: 0, forgotten: false, step });
            }
        }
        let links = builder.links(&items);
        for link in links.iter().filter(|link| !link.returns) {
            let cut = items[link.to].rdd.cut.is_some() && !items[link.to].loops;
            items[link.to].cuts = items[link.to].cuts.max(items[link.from].cuts + usize::from(cut));
        }
        for position in (0..items.len()).rev() {
            let mut children = links.iter().filter(|link| link.from == position).map(|link| &items[link.to]).peekable();
            let used = children.peek().is_some();
            items[position].forgotten =
                used && children.all(|child| child.forgotten || child.rdd.is_cut(at)) && !items[position].loops;
        }
        let current = items.iter().position(|item| item.step >= current).unwrap_or(items.len().saturating_sub(1));
        Self { items, links, current }
    }
}

fn current_rdd<'a>(run: &Run<'a>) -> Option<&'a Rdd> {
    let (index, at) = (run.index, run.at);
    let defined = index.rdds_so_far(at).last().map(|(_, rdd)| (rdd.defined.event, rdd));
    let started = index.active_stage.until(at).last();
    let working = started.and_then(|(event, stage)| Some((*event, index.rdd(index.stage(*stage)?.info.rdd)?)));
    defined.into_iter().chain(working).max_by_key(|(event, _)| *event).map(|(_, rdd)| rdd)
}

impl<'a> Builder<'a, '_> {
    fn step(&self, rdd: &Rdd) -> usize {
        if self.run.page.framing.unfolded {
            self.run.index.rdds.get_index_of(&rdd.info.rdd).unwrap_or(0)
        } else {
            rdd.fold
        }
    }

    fn members(&self, step: usize) -> &'a [RddId] {
        let index = self.run.index;
        if self.run.page.framing.unfolded {
            std::slice::from_ref(&index.rdds[step].info.rdd)
        } else {
            &index.folds[step].members
        }
    }

    /// The round that was selected, or else the one that ran last.
    fn shown(&self, step: usize) -> &'a Rdd {
        let (index, members) = (self.run.index, self.members(step));
        let selected =
            self.run.leading().and_then(|leading| leading.rdd).filter(|id| members.binary_search(id).is_ok());
        let active = || index.folds.get(step).filter(|_| members.len() > 1)?.active.get(self.run.at);
        &index.rdds[&selected.or_else(active).unwrap_or(members[0])]
    }

    fn is_hidden(&self, rdd: &Rdd) -> bool {
        self.step(rdd).checked_sub(self.first_step).and_then(|position| self.hidden.get(position)) == Some(&true)
    }

    fn hides(&self, rdd: &'a Rdd, detail: Detail) -> bool {
        let (info, inputs) = (&rdd.info, self.inputs(rdd, 0));
        let kept = rdd.level.until(self.run.index.latest()).iter().any(|(_, level)| level.is_some());
        let alone_in_stage = !rdd.shuffles.is_empty() && inputs.iter().all(|(_, way)| matches!(way, Passage::Wide(..)));
        let shuffled = rdd.shuffles.iter().any(|id| self.run.index.shuffles[id].child.is_some());
        let minor = match detail {
            Detail::Written => false,
            Detail::Named => info.name.is_none(),
            Detail::Essential => info.name.is_none() || !shuffled,
        };

        let minor = minor && rdd.children == 1 && !rdd.acted_on && !rdd.feeds_next_round;
        (info.internal || minor) && !kept && !alone_in_stage && !info.parents.is_empty() && rdd.cut.is_none()
    }

    fn inputs(&self, rdd: &'a Rdd, depth: usize) -> Vec<Input<'a>> {
        let index = self.run.index;
        let mut inputs = Vec::new();
        for info in rdd.info.parents.iter().rev().take(MOST_INPUTS).rev() {
            let parent = &index.rdds[&info.rdd];
            let passage = match &info.edge {
                Edge::Wide { shuffle, .. } => Passage::Wide(&index.shuffles[shuffle], Some(0)),
                Edge::Narrow(narrow) => {
                    let forwarded = self.forwarding(parent, rdd).map(|shuffle| Passage::Wide(shuffle, Some(0)));
                    forwarded.unwrap_or(Passage::Narrow(Some(narrow)))
                }
            };
            if self.is_hidden(parent) && depth < LONGEST_MERGE && inputs.len() < MOST_INPUTS {
                inputs.extend(self.inputs(parent, depth + 1).into_iter().map(|(from, way)| (from, way.then(passage))));
            } else {
                inputs.push((parent, passage));
            }
        }
        inputs.truncate(MOST_INPUTS);
        inputs
    }

    /// Hadoop shuffles even the narrow inputs of a join.
    fn forwarding(&self, parent: &Rdd, child: &Rdd) -> Option<&'a Shuffle> {
        let shuffles = parent.shuffles.iter().map(|id| &self.run.index.shuffles[id]);
        let mut unnamed = shuffles.filter(|shuffle| shuffle.child.is_none() && child.info.parents.len() > 1);
        let first = unnamed.next()?;
        Some(unnamed.rfind(|shuffle| shuffle.outputs.tally.get(self.run.at).is_some()).unwrap_or(first))
    }

    fn merged(&self, rdd: &'a Rdd) -> Vec<&'a Rdd> {
        let hidden_parent = |rdd: &&'a Rdd| {
            let narrow = rdd.info.parents.iter().filter(|parent| matches!(parent.edge, Edge::Narrow(_)));
            narrow
                .map(|parent| &self.run.index.rdds[&parent.rdd])
                .find(|parent| self.is_hidden(parent) && parent.shuffles.is_empty())
        };
        let mut steps: Vec<_> = std::iter::successors(Some(rdd), hidden_parent).collect();
        steps.reverse();
        steps
    }

    fn links(&self, items: &[Item<'a>]) -> Vec<Link<'a>> {
        let mut links: Vec<Link> = Vec::new();
        for (to, item) in items.iter().enumerate() {
            // The first round shows how the loop is entered, and the second how it closes.
            let rounds = self.members(item.step).iter().take(2).map(|id| &self.run.index.rdds[id]);
            for (nth, round) in [item.rdd].into_iter().chain(rounds).enumerate() {
                for (parent, passage) in self.inputs(round, 0) {
                    let Ok(from) = items.binary_search_by_key(&self.step(parent), |item| item.step) else { continue };
                    if !links.iter().any(|link| (link.from, link.to) == (from, to)) {
                        let (passage, returns) = (self.current_round(passage), from >= to);
                        let real = nth == 0 && std::ptr::eq(parent, items[from].rdd);
                        links.push(Link { from, to, passage, returns, real });
                    }
                }
            }
        }
        links.sort_by_key(|link| (link.to, link.from));
        links
    }

    /// In a loop, the shuffle that is being written, unless the one being read has lost something.
    fn current_round(&self, passage: Passage<'a>) -> Passage<'a> {
        let (Passage::Wide(read, first), index) = (passage, self.run.index) else { return passage };
        let Some(parent) = index.rdd(read.parent) else { return passage };
        let (writer, nth) = (self.shown(self.step(parent)), |id| std::ptr::eq(&index.shuffles[id], read));
        let written = parent.shuffles.iter().position(nth).and_then(|nth| writer.shuffles.get(nth));
        let intact = read.outputs.tally.at(self.run.at).of(Status::Lost) == 0;
        written
            .filter(|_| intact)
            .map_or(passage, |id| Passage::Wide(&index.shuffles[id], first.filter(|&first| first == 0 || nth(id))))
    }
}

impl Passage<'_> {
    fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Wide(..), _) | (_, Self::Narrow(Some(Narrow::OneToOne))) => self,
            (Self::Narrow(Some(Narrow::OneToOne)), _) => next,
            (Self::Narrow(Some(Narrow::Range { start, .. })), Self::Wide(shuffle, first)) => {
                Self::Wide(shuffle, first.map(|first| first.saturating_add(*start)))
            }
            (_, Self::Wide(shuffle, _)) => Self::Wide(shuffle, None),
            _ => Self::Narrow(None),
        }
    }
}
