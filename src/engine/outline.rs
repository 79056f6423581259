//! What one task must do: walk back from its partition until every branch ends in something that exists.
//!
//! This walk is all there is to lineage recovery. A lost partition is just one that is not there.

use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

use super::{
    Engine,
    holdings::{Content, Replica},
    obstacle::Obstacle,
    planner::{Feed, Goal},
    samples::SHOWN_PARTITIONS,
    shuffle::{Index, Share},
};
use crate::{
    rdd::{Input, Sink, SourceKind, Step, StepWork, TaskContext, TaskPlan},
    trace::BlockId,
    units::{NodeId, RddId, ShuffleId},
};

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
    Held(BlockId, Replica, Content),
    Forwarded(Fetch),
}

#[derive(Clone, Debug)]
pub(super) struct Fetch {
    pub shuffle: ShuffleId,
    pub reducer: u32,
    pub version: u32,
    pub index: std::sync::Arc<Index>,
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
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = (&Step, &Supply)> {
        self.plan.steps.iter().zip(&self.supplies)
    }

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
    /// This is the paper's `iterator`, with a stack of its own since a lineage can be 100,000 deep:
    ///
    /// ```text
    /// find(partition):
    ///     if it is cached or saved, read it
    ///     else for each dependency: find(the parent's partitions) if it is narrow, or fetch this bucket if it is wide
    ///          and then compute it from those
    /// ```
    ///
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
                Some(want @ (Want::Shuffle(shuffle) | Want::Forward(shuffle))) => {
                    let frame = frames.last_mut().expect("only a partition wants a shuffle");
                    Some(self.bucket_for(frame, shuffle, matches!(want, Want::Forward(_)), &mut outline)?)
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
        self.level(rdd).is_some() || self.rdd(rdd).to_save || (goal == Goal::Result && self.job.fused == Some(rdd))
    }

    /// The file from which a partition could be read.
    pub(super) fn file_of(&self, rdd: RddId, partition: u32) -> Option<BlockId> {
        let (state, saved) = (self.rdd(rdd), BlockId::Saved { rdd, partition });
        if (self.is_hadoop() || state.to_save || state.checkpoint.cut) && self.is_available(saved) {
            return Some(saved);
        }
        let source = self.lineage.spec(rdd).source.as_ref();
        source.filter(|source| source.kind != SourceKind::Driver).map(|_| BlockId::Input { rdd, partition })
    }

    fn find_held(
        &self,
        rdd: RddId,
        partition: u32,
        node: NodeId,
        waited: bool,
    ) -> Result<Option<(StepWork, Supply)>, Obstacle> {
        let block = self.level(rdd).map(|_| BlockId::Rdd { rdd, partition });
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
            _ if mark.cut && mark.is_local() => Err(Obstacle::Gone(BlockId::Rdd { rdd, partition })),
            _ if mark.cut => Err(Obstacle::Gone(BlockId::Saved { rdd, partition })),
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

    /// The partition's share of a shuffle. What Hadoop only `forwards` is a parent's partition, whole.
    fn bucket_for(
        &mut self,
        frame: &mut Frame,
        shuffle: ShuffleId,
        forwards: bool,
        outline: &mut Outline,
    ) -> Result<Input, Obstacle> {
        let index = self.shuffle_index(shuffle).map_err(|missing| Obstacle::MapOutput(shuffle, missing))?;
        let fetch = Fetch { shuffle, reducer: frame.partition, version: self.shuffles[shuffle.index()].version, index };
        let chunks = fetch.share().chunks.clone();
        if forwards {
            let (parent, work) = (self.lineage.shuffle(shuffle).parent, StepWork::Stored(chunks[0].clone()));
            return Ok(Input::Step(outline.push(parent, frame.partition, work, false, Supply::Forwarded(fetch))));
        }
        if let Supply::Computed(fetches) = &mut frame.supply {
            fetches.push(fetch);
        }
        Ok(Input::Shuffle(chunks))
    }
}
