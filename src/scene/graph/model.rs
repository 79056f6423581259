//! What the graph draws: an item for each step, or for its like in all rounds of a loop, inside stages and loops.

use foldhash::HashMap;

use super::steps::{Dependency, Output, Steps, Thing};
use crate::{
    index::TraceIndex,
    trace::Narrow,
    units::{EventId, RddId, StageId},
};

#[derive(Clone, Debug)]
pub struct Item {
    /// In the program's order. There are several in a loop, and where several actions were called on one RDD.
    pub members: Vec<Member>,
    /// The innermost stage or loop around it.
    pub group: Option<usize>,
    pub in_loop: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub thing: Thing,
    /// The RDDs before it that share its box, earliest first.
    pub merged: Vec<RddId>,
    /// From 1, or 0 outside a loop.
    pub round: u32,
    pub stage: Option<Output>,
    pub(super) since: EventId,
    pub(super) uses: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub kind: Dependency,
    /// The members that it truly joins, in the order of the readers.
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Debug)]
pub struct Pair {
    pub from: usize,
    pub to: usize,
    /// The ways from the reader's partitions back to those that they read.
    pub(super) paths: Vec<Vec<Narrow>>,
}

/// The box of a stage or of a loop.
#[derive(Clone, Debug)]
pub struct Group {
    pub parent: Option<usize>,
    /// For a loop, how many rounds it has.
    pub rounds: Option<u32>,
    /// All that are inside it, in order.
    pub items: Vec<usize>,
    /// For a loop, each start of one of its stages.
    pub(super) running: Vec<Turn>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub since: EventId,
    pub round: u32,
    /// The round that the stage runs into, which may be the next.
    pub ends_in: u32,
    /// The latest round so far. Recovery goes back to earlier ones.
    pub furthest: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub items: Vec<Item>,
    pub links: Vec<Link>,
    pub groups: Vec<Group>,
    /// Whether any box stands for several RDDs that the program wrote.
    pub is_folded: bool,
    pub(super) stages: HashMap<Output, Vec<StageId>>,
    /// The item and the member that stand for each thing.
    pub(super) places: HashMap<Thing, (usize, usize)>,
    /// The first box of each stage. A stage that runs into or out of a loop has a second one.
    pub(super) first_boxes: HashMap<Output, (usize, u32)>,
    /// The item at which the program or the cluster is at work, from each event on.
    pub(super) current: Vec<(EventId, usize)>,
}

/// Where an item's members lie among the steps.
#[derive(Default)]
struct Rounds {
    places: Vec<usize>,
    /// Those of `places` at which the iteration changes.
    starts: Vec<usize>,
    iteration: Option<u32>,
}

impl Model {
    pub(super) fn new(index: &TraceIndex, steps: Steps) -> Self {
        let mut model = Self { stages: steps.stages, ..Self::default() };
        let (mut by_fold, mut by_ends, mut rounds) = (HashMap::default(), HashMap::default(), Vec::<Rounds>::new());
        let mut drawn = vec![(0, 0); steps.all.len()];
        for (place, step) in steps.all.into_iter().enumerate().filter(|(_, step)| !step.hidden) {
            let item = *by_fold.entry(step.fold).or_insert_with(|| {
                model.items.push(Item { members: Vec::new(), group: None, in_loop: None });
                rounds.push(Rounds::default());
                rounds.len() - 1
            });
            let (members, rounds) = (&mut model.items[item].members, &mut rounds[item]);
            let to = members.len();
            drawn[place] = (item, to);
            rounds.places.push(place);
            rounds
                .starts
                .extend((std::mem::replace(&mut rounds.iteration, step.iteration) != step.iteration).then_some(place));
            model
                .places
                .extend(step.merged.iter().map(|&rdd| Thing::Rdd(rdd)).chain([step.thing]).map(|it| (it, (item, to))));
            let (thing, merged, stage, since, uses) = (step.thing, step.merged, step.stage, step.since, step.uses);
            members.push(Member { thing, merged, round: 0, stage, since, uses });
            for input in step.inputs {
                let ((source, from), kind) = (drawn[input.from], input.kind);
                let link = *by_ends.entry((source, item, kind)).or_insert_with(|| {
                    model.links.push(Link { from: source, to: item, kind, pairs: Vec::new() });
                    model.links.len() - 1
                });
                let pairs = &mut model.links[link].pairs;
                match pairs.last_mut().filter(|pair| (pair.from, pair.to) == (from, to)) {
                    Some(pair) => pair.paths.push(input.path),
                    None => pairs.push(Pair { from, to, paths: vec![input.path] }),
                }
            }
        }
        model.find_loops(&rounds);
        let mut merged = model.items.iter().flat_map(|item| &item.members[0].merged).filter_map(|&rdd| index.rdd(rdd));
        model.is_folded = !model.groups.is_empty() || merged.any(|rdd| !rdd.info.internal);
        model.find_stages();
        model.follow_the_run(index);
        model
    }

    /// Items whose rounds interleave are one loop, and the first of them counts its rounds.
    fn find_loops(&mut self, rounds: &[Rounds]) {
        let (mut end, mut counter) = (0, 0);
        for (id, (item, own)) in self.items.iter_mut().zip(rounds).enumerate() {
            let (repeats, inside) = (own.starts.len() > 1, own.iteration.is_some() && own.places[0] < end);
            if repeats && !inside {
                counter = id;
                let rounds = Some(own.starts.len() as u32);
                self.groups.push(Group { parent: None, rounds, items: Vec::new(), running: Vec::new() });
            }
            if let Some(last) = self.groups.len().checked_sub(1).filter(|_| repeats || inside) {
                end = end.max(own.places[own.places.len() - 1]);
                (item.group, item.in_loop) = (Some(last), Some(last));
                self.groups[last].items.push(id);
                for (member, place) in item.members.iter_mut().zip(&own.places) {
                    member.round = rounds[counter].starts.partition_point(|start| start <= place) as u32;
                }
            }
        }
    }

    fn find_stages(&mut self) {
        let mut boxes = HashMap::default();
        for (id, item) in self.items.iter_mut().enumerate() {
            // The first round of a loop may share its stages with what comes before, and the last with what follows.
            let rounds = item.in_loop.and_then(|group| self.groups[group].rounds).unwrap_or(0);
            let staged = || item.members.iter().filter(|member| member.stage.is_some());
            let usual = staged().find(|member| member.round >= rounds.div_ceil(2)).or(staged().next_back());
            let Some(stage) = usual.and_then(|member| member.stage) else { continue };
            let group = *boxes.entry((item.in_loop, stage)).or_insert_with(|| {
                self.groups.push(Group { parent: item.in_loop, rounds: None, items: Vec::new(), running: Vec::new() });
                self.groups.len() - 1
            });
            self.groups[group].items.push(id);
            item.group = Some(group);
        }
        let members = self.items.iter().flat_map(|item| item.members.iter().map(move |member| (item.group, member)));
        let mut staged =
            Vec::from_iter(members.filter_map(|(group, it)| Some((it.since, it.stage?, group?, it.round))));
        staged.sort_by_key(|member| member.0);
        for (_, stage, group, round) in staged {
            self.first_boxes.entry(stage).or_insert((group, round));
        }
    }

    fn follow_the_run(&mut self, index: &TraceIndex) {
        // Each stage's first and last member, in a loop if it has any there.
        let mut spans = HashMap::<Output, [(usize, &Member); 2]>::default();
        for (id, item) in self.items.iter().enumerate() {
            self.current.push((item.members[0].since, id));
            for (stage, member) in item.members.iter().filter_map(|member| Some((member.stage?, member))) {
                let [first, last] = spans.entry(stage).or_insert([(id, member); 2]);
                if (member.round == 0, member.since) < (first.1.round == 0, first.1.since) {
                    *first = (id, member);
                }
                if (member.round > 0, member.since) >= (last.1.round > 0, last.1.since) {
                    *last = (id, member);
                }
            }
        }
        for stage in index.stages.values().filter(|stage| stage.computes()) {
            let Some(&[first, last]) = spans.get(&Output::of(stage)) else { continue };
            // Of a stage that runs from one round into the next, the start is shown, unless it ends in an action.
            let (item, member) = if matches!(last.1.thing, Thing::Action(_)) { last } else { first };
            for since in stage.attempts.iter().map(|attempt| attempt.life.start.event) {
                self.current.push((since, item));
                if let Some(group) = self.items[item].in_loop {
                    self.groups[group].running.push(Turn {
                        since,
                        round: member.round,
                        ends_in: last.1.round,
                        furthest: 0,
                    });
                }
            }
        }
        self.current.sort_by_key(|change| change.0);
        for turns in self.groups.iter_mut().map(|group| &mut group.running) {
            turns.sort_by_key(|turn| turn.since);
            turns.iter_mut().fold(0, |furthest, turn| {
                turn.furthest = turn.round.max(furthest);
                turn.furthest
            });
        }
    }

    /// Whether a stage's box is ever the second of its stage.
    pub(super) fn continues(&self, group: usize) -> bool {
        let members = self.groups[group].items.iter().flat_map(|&item| self.items[item].members.iter().take(2));
        members
            .filter_map(|it| Some((self.first_boxes.get(&it.stage?)?, it.round)))
            .any(|(first, round)| *first != (group, round))
    }

    /// Whether a link leads from one round of a loop to an item that comes no later in the next.
    pub(super) fn returns(&self, link: &Link) -> bool {
        let [from, to] = [link.from, link.to].map(|item| self.items[item].in_loop);
        to.is_some() && from == to && link.from >= link.to
    }

    /// The groups around an item, innermost first.
    pub fn groups_around(&self, item: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.items[item].group, |&group| self.groups[group].parent)
    }
}
