//! The real outputs of tasks, shared by the real runs of one command.
//!
//! An output is known by what made it: the functions, and the records that they read. So it is reused only by a task
//! that would compute the same. But it never stands in for itself. When a run asks for an output a second time, as
//! after a loss, the task really runs. Only if that gives the same bytes may the second result serve other runs too.

use std::{
    hash::{BuildHasher, Hash},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use foldhash::{HashMap, HashSet, quality::FixedState};

use super::outputs::{Keys, Outputs, Role, shape};
use crate::{
    rdd::{Chunk, FrontEnd, Input, Purity, Sink, StepWork, TaskOutput, TaskPlan, Watch},
    trace::RunFailure,
};

/// For [`crate::rdd::Code::key`].
pub fn fingerprint(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value).max(1)
}

/// It holds only the work of code that has a key, on chunks of bytes.
pub struct TaskCache(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    /// Of tasks that do nothing but make records.
    by_step: Outputs,
    /// Of those that print, add to accumulators, draw random numbers or stop early.
    by_task: HashMap<u64, TaskOutput>,
    history: HashMap<u64, History>,
    has_met_impure: bool,
    /// In bytes.
    room: usize,
}

/// Of one output.
#[derive(Clone, Copy, PartialEq)]
enum History {
    /// With the fingerprint of its bytes.
    MadeOnce(u64),
    Repeated(u64),
    Varies,
}

impl TaskCache {
    /// It keeps at most `room` bytes of records.
    pub fn new(room: usize) -> Self {
        Self(Mutex::new(Contents { room, ..Contents::default() }))
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One run's use of a cache.
pub(super) struct CacheUser {
    cache: Arc<TaskCache>,
    /// The first run computes everything, which shows up functions that do not repeat themselves.
    reads: bool,
    fills: bool,
    /// The outputs that this run has had.
    given: HashSet<u64>,
}

/// All the keys of a plan.
struct Identity {
    parts: Keys,
    /// Of the whole task: without its random numbers, and with them.
    task: [u64; 2],
}

impl CacheUser {
    pub fn new(cache: Arc<TaskCache>, fills: bool) -> Self {
        let reads = !cache.contents().history.is_empty();
        Self { cache, reads, fills, given: HashSet::default() }
    }

    pub fn run(&mut self, plans: &[TaskPlan], front: &mut dyn FrontEnd) -> Result<Vec<TaskOutput>, RunFailure> {
        let identities: Vec<_> = plans.iter().map(Identity::of).collect();
        let contents = self.cache.contents();
        let find = |(plan, identity): (_, &Option<Identity>)| {
            contents
                .find(plan, identity.as_ref().filter(|_| self.reads)?, &self.given)
                .map(|output| as_watched(output, plan))
        };
        let mut outputs: Vec<_> = plans.iter().zip(&identities).map(find).collect();
        // A front end lets only the first of its tasks have effects, since that one's turn has come.
        let must_wait = contents.has_met_impure && outputs.first().is_some_and(Option::is_some);
        drop(contents);

        let missing: Vec<_> = (0..plans.len()).filter(|&index| outputs[index].is_none() && !must_wait).collect();
        let computed = match missing.len() {
            0 => Vec::new(),
            all if all == plans.len() => front.run(plans)?,
            _ => front.run(&Vec::from_iter(missing.iter().map(|&index| plans[index].clone())))?,
        };
        for (index, mut output) in missing.into_iter().zip(computed) {
            fingerprint_chunks(&mut output);
            if let Some(identity) = &identities[index] {
                self.cache.contents().add(&plans[index], identity, &mut output, self.fills);
            }
            outputs[index] = Some(output);
        }
        let outputs: Vec<_> = outputs.into_iter().map_while(|output| output).collect();
        for (plan, identity) in plans.iter().zip(&identities).take(outputs.len()) {
            self.given.extend(identity.iter().flat_map(|identity| identity.products(plan).chain(identity.task)));
        }
        Ok(outputs)
    }
}

impl Identity {
    /// Nothing if any of its code or records has no key.
    fn of(plan: &TaskPlan) -> Option<Self> {
        let known = |key: u64| (key != 0).then_some(key);
        let mut steps: Vec<u64> = Vec::with_capacity(plan.steps.len());
        for step in &plan.steps {
            steps.push(match &step.work {
                StepWork::Stored(chunk) => known(chunk.key)?,
                StepWork::Compute { code, inputs } => {
                    let inputs = inputs.iter().map(|input| match input {
                        Input::Step(parent) => Some(steps[*parent]),
                        Input::Shuffle(buckets) => {
                            buckets.iter().try_fold(0, |all, it| Some(fingerprint((all, known(it.key)?))))
                        }
                    });
                    fingerprint((known(code.key)?, step.partition, inputs.collect::<Option<Vec<_>>>()?))
                }
            });
        }
        let input = (steps.last().copied(), plan.context.partition);
        let sink = match &plan.sink {
            Sink::Shuffle { code, reducers, .. } => Some(fingerprint((known(code.key)?, reducers, input))),
            Sink::Action(code) => Some(fingerprint((known(code.key)?, input))),
            Sink::Keep => None,
        };
        let parts = Keys { steps, sink };
        let task = fingerprint((sink, input, Vec::from_iter(shape(&parts, plan))));
        Some(Self { parts, task: [task, fingerprint((task, plan.context.draw))] })
    }

    /// What the task leaves behind, which a fault can destroy.
    fn products<'a>(&'a self, plan: &'a TaskPlan) -> impl Iterator<Item = u64> + 'a {
        shape(&self.parts, plan).filter(|(_, role)| *role == Role::Kept).map(|(key, _)| key).chain(self.parts.sink)
    }
}

impl Contents {
    fn find(&self, plan: &TaskPlan, identity: &Identity, given: &HashSet<u64>) -> Option<TaskOutput> {
        let may_serve = |key: u64| match self.history.get(&key) {
            Some(History::MadeOnce(_)) => !given.contains(&key),
            Some(History::Repeated(_)) => true,
            Some(History::Varies) | None => false,
        };
        if let Some((key, output)) = identity.task.iter().find_map(|key| self.by_task.get_key_value(key)) {
            return may_serve(*key).then(|| output.clone());
        }
        let found = identity.products(plan).all(may_serve).then(|| self.by_step.find(&identity.parts, plan))?;
        found.is_complete(plan).then(|| found.into_output())
    }

    /// A partition that is made as before takes its step's key, so that reading it and computing it count as the same.
    fn add(&mut self, plan: &TaskPlan, identity: &Identity, output: &mut TaskOutput, fills: bool) {
        self.has_met_impure |= output.purity == Purity::Impure;
        if output.purity == Purity::Impure || output.error.is_some() {
            return;
        }
        let size = chunks(output).map(|chunk| bytes(chunk).map_or(0, Vec::len)).sum::<usize>()
            + 256 * (output.steps.len() + 1);
        let keeps = fills && size <= self.room;
        let sunk = output.buckets.iter().map(|bucket| (bucket.reducer, bucket.chunk.key));
        let sunk = fingerprint((Vec::from_iter(sunk), output.result.as_ref().map(|result| result.key)));
        let is_plain = output.purity == Purity::Pure
            && output.printed.is_empty()
            && output.effects.is_none()
            && !output.stops_early;
        if !is_plain {
            let key = identity.task[usize::from(output.purity == Purity::Random)];
            let all = fingerprint((Vec::from_iter(chunks(output).map(|chunk| chunk.key)), sunk, &output.printed));
            if keeps && !self.by_task.contains_key(&key) {
                self.room -= size;
                self.by_task.insert(key, output.clone());
            }
            self.note(key, all, keeps);
            return;
        }
        let is_new = identity.products(plan).any(|key| !self.history.contains_key(&key));
        let mut is_as_before = identity.parts.sink.is_none_or(|key| self.note(key, sunk, keeps));
        for (step, &key) in output.steps.iter_mut().zip(&identity.parts.steps) {
            let Some(kept) = &mut step.kept else { continue };
            if self.note(key, kept.key, keeps) { kept.key = key } else { is_as_before = false }
        }
        if keeps && is_as_before {
            self.room -= if is_new { size } else { 0 };
            self.by_step.insert(&identity.parts, plan, output.clone());
        }
    }

    /// Says whether the output with this key is known, and has always had this fingerprint.
    fn note(&mut self, key: u64, made: u64, may_add: bool) -> bool {
        let history = match self.history.get(&key) {
            None if may_add => History::MadeOnce(made),
            None => return false,
            Some(History::MadeOnce(before) | History::Repeated(before)) if *before == made => History::Repeated(made),
            Some(_) => History::Varies,
        };
        self.history.insert(key, history);
        history != History::Varies
    }
}

/// Leaves out the shown records that this plan does not ask for.
fn as_watched(mut output: TaskOutput, plan: &TaskPlan) -> TaskOutput {
    for (step, given) in plan.steps.iter().zip(&mut output.steps) {
        given.watched.take_if(|_| step.watch == Watch::Nothing);
    }
    output.watched.take_if(|_| plan.steps.last().is_some_and(|last| last.watch == Watch::Nothing));
    output
}

fn bytes(chunk: &Chunk) -> Option<&Vec<u8>> {
    chunk.get()
}

fn chunks(output: &TaskOutput) -> impl Iterator<Item = &Chunk> {
    let kept = output.steps.iter().filter_map(|step| step.kept.as_ref());
    kept.chain(output.buckets.iter().map(|bucket| &bucket.chunk)).chain(&output.result).chain(&output.effects)
}

fn fingerprint_chunks(output: &mut TaskOutput) {
    let kept = output.steps.iter_mut().filter_map(|step| step.kept.as_mut());
    let buckets = output.buckets.iter_mut().map(|bucket| &mut bucket.chunk);
    for chunk in kept.chain(buckets).chain(&mut output.result).chain(&mut output.effects) {
        chunk.key = bytes(chunk).map_or(0, fingerprint);
    }
}
