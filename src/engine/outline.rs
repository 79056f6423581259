//! What one task must do: walk back from its partition until every branch ends in something that exists.
//!
//! This walk is all there is to lineage recovery. A lost partition is just one that is not there.

use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

use super::{
    Engine,
    holdings::{Content, Replica},
    planner::{Feed, Goal},
    shuffle::{Index, Share},
};
use crate::{
    rdd::{Home, Input, Sink, Step, StepWork, TaskContext, TaskPlan},
    trace::Data,
    units::{NodeId, RddId, ShuffleId},
};

/// Only the end of a very long chain is sampled.
const SAMPLED_STEPS: usize = 256;
/// Past this many partitions, an RDD's largest is not looked for.
const SEARCHED_PARTITIONS: u32 = 1_024;
/// These come first in every RDD, and are always sampled.
pub(super) const SHOWN_PARTITIONS: u32 = 8;

#[derive(Debug)]
pub(super) struct Outline {
    pub plan: TaskPlan,
    /// One for each step.
    pub supplies: Vec<Supply>,
}

/// Where a step's records come from.
#[derive(Debug)]
pub(super) enum Supply {
    /// From earlier steps, from these shuffles, or from the driver.
    Computed(SmallVec<[Fetch; 2]>),
    Split(Replica),
    Held(Data, Replica, Content),
    Forwarded(Fetch),
}

#[derive(Clone, Debug)]
pub(super) struct Fetch {
    pub shuffle: ShuffleId,
    pub reducer: u32,
    pub version: u32,
    pub index: std::sync::Arc<Index>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    /// The driver says that this node has the block, and it does not answer.
    Silent(NodeId),
    MapOutput(ShuffleId, Data),
    /// A file with no replica in reach, or a locally checkpointed block.
    Gone(Data),
    TooLong,
}

/// A partition whose inputs are still being looked for.
struct Frame {
    rdd: RddId,
    partition: u32,
    /// The last is next.
    wanted: SmallVec<[Want; 2]>,
    inputs: SmallVec<[Input; 2]>,
    supply: Supply,
}

#[derive(Clone, Copy)]
enum Want {
    Partition(RddId, u32),
    Shuffle(ShuffleId),
    Forward(ShuffleId),
}

impl Fetch {
    pub fn share(&self) -> &Share {
        &self.index.shares[self.reducer as usize]
    }
}

impl Outline {
    pub fn fetches(&self) -> impl Iterator<Item = &Fetch> {
        self.supplies.iter().flat_map(Supply::fetches)
    }

    fn push(&mut self, rdd: RddId, partition: u32, work: StepWork, keep: bool, supply: Supply) -> usize {
        self.plan.steps.push(Step { rdd, partition, work, keep, sample: false });
        self.supplies.push(supply);
        self.supplies.len() - 1
    }
}

impl Supply {
    pub fn fetches(&self) -> &[Fetch] {
        match self {
            Self::Computed(fetches) => fetches,
            Self::Forwarded(fetch) => std::slice::from_ref(fetch),
            Self::Split(_) | Self::Held(..) => &[],
        }
    }

    pub fn is_computed(&self) -> bool {
        matches!(self, Self::Computed(_) | Self::Split(_))
    }
}

impl Engine {
    /// A task that has `waited` for a silent node does without it.
    pub(super) fn outline(&mut self, context: TaskContext, node: NodeId, waited: bool) -> Result<Outline, Obstacle> {
        let (goal, last) = (self.stage(context.stage).goal, self.stage(context.stage).rdd);
        let sink = self.sink(goal, context.partition);
        let wants_chunk = matches!(sink, Sink::Keep);
        let room = self.stage(context.stage).last_steps;
        let plan = TaskPlan { context, steps: Vec::with_capacity(room), sink };
        let mut outline = Outline { plan, supplies: Vec::with_capacity(room) };
        let mut shared: HashMap<(RddId, u32), usize> = HashMap::new();
        let mut frames: SmallVec<[Frame; 8]> = SmallVec::new();
        let mut next = Some(Want::Partition(last, context.partition));
        loop {
            let input = match next {
                Some(Want::Partition(rdd, partition)) => match shared.get(&(rdd, partition)) {
                    Some(&step) => Some(Input::Step(step)),
                    None => match self.find_held(rdd, partition, node, waited)? {
                        Some((work, supply)) => {
                            shared.insert((rdd, partition), outline.supplies.len());
                            Some(Input::Step(outline.push(rdd, partition, work, false, supply)))
                        }
                        None => {
                            frames.push(self.frame(rdd, partition, node)?);
                            None
                        }
                    },
                },
                Some(Want::Shuffle(shuffle) | Want::Forward(shuffle)) => {
                    let frame = frames.last_mut().expect("only a partition wants a shuffle");
                    let fetch = self.fetch_of(shuffle, frame.partition)?;
                    let chunks = fetch.share().chunks.clone();
                    if let Some(Want::Forward(_)) = next {
                        let (parent, work) =
                            (self.lineage.shuffle(shuffle).parent, StepWork::Stored(chunks[0].clone()));
                        Some(Input::Step(outline.push(parent, frame.partition, work, false, Supply::Forwarded(fetch))))
                    } else {
                        if let Supply::Computed(fetches) = &mut frame.supply {
                            fetches.push(fetch);
                        }
                        Some(Input::Shuffle(chunks))
                    }
                }
                None => frames.pop().map(|Frame { rdd, partition, inputs, supply, .. }| {
                    let keep = self.is_kept(rdd, goal) || (wants_chunk && frames.is_empty());
                    if keep {
                        shared.insert((rdd, partition), outline.supplies.len());
                    }
                    let work = StepWork::Compute { code: self.lineage.spec(rdd).code.clone(), inputs };
                    Input::Step(outline.push(rdd, partition, work, keep, supply))
                }),
            };
            let Some(frame) = frames.last_mut() else { break };
            frame.inputs.extend(input);
            next = frame.wanted.pop();
            if outline.supplies.len() > self.config.limits.steps {
                return Err(Obstacle::TooLong);
            }
        }
        self.stage_mut(context.stage).last_steps = outline.supplies.len();
        self.choose_samples(&mut outline);
        Ok(outline)
    }

    fn sink(&self, goal: Goal, partition: u32) -> Sink {
        match goal {
            Goal::Result => Sink::Action(self.job.spec().code.clone()),
            Goal::Shuffle(shuffle) => {
                let shuffle = self.lineage.shuffle(shuffle);
                let (reducers, sample) = (self.partitions(shuffle.child), partition < SHOWN_PARTITIONS);
                shuffle.spec.as_ref().map_or(Sink::Keep, |spec| Sink::Shuffle {
                    code: spec.code.clone(),
                    reducers,
                    sample,
                })
            }
            _ => Sink::Keep,
        }
    }

    fn is_kept(&self, rdd: RddId, goal: Goal) -> bool {
        self.level(rdd).is_some() || self.rdd(rdd).chosen || (goal == Goal::Result && self.job.fused == Some(rdd))
    }

    /// The file from which a partition could be read.
    pub(super) fn file_of(&self, rdd: RddId, partition: u32) -> Option<Data> {
        let (state, saved) = (self.rdd(rdd), Data::Saved { rdd, partition });
        if (self.is_hadoop() || state.chosen || state.checkpoint.cut) && self.is_available(saved) {
            return Some(saved);
        }
        let source = self.lineage.spec(rdd).source.as_ref();
        source.filter(|source| source.home != Home::Driver).map(|_| Data::Input { rdd, partition })
    }

    fn find_held(
        &self,
        rdd: RddId,
        partition: u32,
        node: NodeId,
        waited: bool,
    ) -> Result<Option<(StepWork, Supply)>, Obstacle> {
        let block = self.level(rdd).map(|_| Data::Block { rdd, partition });
        for data in block.into_iter().chain(self.file_of(rdd, partition)) {
            if let Some((at, content)) = self.nearest(data, node).zip(self.holdings.content(data))
                && let Some(chunk) = content.chunk()
            {
                return Ok(Some((StepWork::Stored(chunk.clone()), Supply::Held(data, at, content.clone()))));
            }
        }
        let mark = &self.rdd(rdd).checkpoint;
        match block.and_then(|block| self.holdings.believed(block).next()) {
            Some(silent) if !waited => Err(Obstacle::Silent(silent)),
            _ if mark.cut && mark.is_local() => Err(Obstacle::Gone(Data::Block { rdd, partition })),
            _ if mark.cut => Err(Obstacle::Gone(Data::Saved { rdd, partition })),
            _ => Ok(None),
        }
    }

    fn frame(&self, rdd: RddId, partition: u32, node: NodeId) -> Result<Frame, Obstacle> {
        let supply = match self.file_of(rdd, partition) {
            Some(file) => Supply::Split(self.nearest(file, node).ok_or(Obstacle::Gone(file))?),
            None => Supply::Computed(SmallVec::new()),
        };
        let mut wanted = SmallVec::new();
        for feed in self.feeds(rdd).rev() {
            match feed {
                Feed::Narrow(parent, narrow) => {
                    wanted
                        .extend(narrow.parents_of(partition).rev().map(|partition| Want::Partition(parent, partition)));
                }
                Feed::Shuffle(shuffle) => wanted.push(Want::Shuffle(shuffle)),
                Feed::Forward(shuffle) => wanted.push(Want::Forward(shuffle)),
            }
        }
        Ok(Frame { rdd, partition, inputs: SmallVec::new(), wanted, supply })
    }

    fn fetch_of(&mut self, shuffle: ShuffleId, reducer: u32) -> Result<Fetch, Obstacle> {
        let index = self.shuffle_index(shuffle).map_err(|missing| Obstacle::MapOutput(shuffle, missing))?;
        Ok(Fetch { shuffle, reducer, version: self.shuffles[shuffle.index()].version, index })
    }

    fn choose_samples(&self, outline: &mut Outline) {
        for (step, supply) in outline.plan.steps.iter_mut().zip(&outline.supplies).rev().take(SAMPLED_STEPS) {
            let (rdd, partition) = (step.rdd, step.partition);
            let searched = partition < SHOWN_PARTITIONS || self.partitions(rdd) <= SEARCHED_PARTITIONS;
            step.sample = supply.is_computed()
                && match self.computed_by(rdd, partition) {
                    None => searched,
                    Some(_) => partition >= SHOWN_PARTITIONS && self.was_lost(Data::Block { rdd, partition }),
                };
        }
    }
}
