//! The graph at one moment: which round each loop shows, and which member each item.

use super::{
    layout::Layout,
    model::{Member, Turn},
    steps::{Output, Thing},
};
use crate::{
    index::{Partitions, Stage, seen},
    scene::{Point, run::Run},
};

pub(super) struct Moment<'a> {
    pub run: &'a Run<'a>,
    pub layout: &'a Layout,
    /// The item and the member that are selected, or that the caption is about.
    leading: Option<(usize, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    pub nth: usize,
    pub member: &'a Member,
    /// It is of an earlier round than its loop shows.
    pub stale: bool,
}

impl<'a> Moment<'a> {
    pub fn new(run: &'a Run<'a>, layout: &'a Layout) -> Self {
        let thing = run.leading().and_then(|it| it.rdd.map(Thing::Rdd).or(it.shuffle.map(Thing::Files)));
        Self { run, layout, leading: thing.and_then(|thing| layout.model.places.get(&thing).copied()) }
    }

    /// The stage of a loop that started last.
    pub fn turn(&self, group: usize) -> Option<Turn> {
        seen(&self.layout.model.groups[group].running, self.run.at, |turn| turn.since).last().copied()
    }

    /// The round that a loop shows: the leading member's, or else the one that ran last.
    pub fn round(&self, group: usize) -> u32 {
        let items = &self.layout.model.items;
        match self.leading.filter(|&(item, _)| items[item].in_loop == Some(group)) {
            Some((item, nth)) => items[item].members[nth].round,
            None => self.turn(group).map_or(1, |turn| turn.round),
        }
    }

    /// Nothing, until the program has made it.
    pub fn shown(&self, id: usize) -> Option<Shown<'a>> {
        let item = &self.layout.model.items[id];
        let made = seen(&item.members, self.run.at, |member| member.since);
        let round = item.in_loop.map_or(0, |group| self.round(group));
        let latest = made.partition_point(|member| member.round <= round).saturating_sub(1);
        let nth = self.leading.filter(|&(item, nth)| item == id && nth < made.len()).map_or(latest, |it| it.1);
        made.get(nth).map(|member| Shown { nth, member, stale: member.round != round })
    }

    pub fn partitions(&self, thing: Thing) -> Option<&'a Partitions> {
        match thing {
            Thing::Rdd(rdd) => self.run.index.rdd(rdd).map(|rdd| &rdd.partitions),
            Thing::Files(shuffle) => self.run.index.shuffle(shuffle).map(|shuffle| &shuffle.outputs),
            Thing::Action(_) | Thing::Broadcast(_) => None,
        }
    }

    /// The latest stage that was planned to make this.
    pub fn stage(&self, output: Output) -> Option<&'a Stage> {
        let (index, stages) = (self.run.index, self.layout.model.stages.get(&output)?);
        index.stage(*seen(stages, self.run.at, |id| index.stages[id].planned.event).last()?)
    }

    /// Where the eye should be.
    pub fn focus(&self) -> Point {
        let current = seen(&self.layout.model.current, self.run.at, |change| change.0).last().map(|it| it.1);
        let captioned = self.leading.filter(|_| self.run.selected.is_none()).map(|it| it.0);
        captioned.or(current).map_or(Point::default(), |item| self.layout.items[item].center())
    }
}
