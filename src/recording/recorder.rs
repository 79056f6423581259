//! A program's hold on its engine, which notes all that passes.

use std::{ops::Deref, sync::Arc};

use super::{
    Choice, Recording, TaskCache,
    command::{Command, Plain},
    outputs::Keys,
    sizes::Keepable,
    task_cache::CacheUser,
};
use crate::{
    engine::{Engine, JobOutcome, RunConfig, Settings},
    rdd::{CallSite, Chunk, DependencyKind, FrontEnd, JobSpec, RddSpec, Sink, StorageLevel, TaskOutput, TaskPlan},
    trace::{Fault, FaultKind, JobFailure, RunFailure, TaskFailure, Trace},
    units::{BroadcastId, Bytes, Diagnostic, JobId, NodeId, RddId, SimSpan},
};

/// It has the engine's methods. Those that change the run are forwarded one by one, so that none goes unrecorded.
/// One that is made `from` an engine only forwards.
pub struct Recorder {
    engine: Engine,
    draft: Option<Draft>,
    cache: Option<CacheUser>,
    /// Shuffles and jobs so far.
    sinks: u32,
}

/// How much a recording knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What the run computes anyway. That is enough for other faults and machines.
    AsRun,
    /// Also the size of every partition that another strategy might keep, which takes a second pass over those.
    AllSizes,
}

struct Draft {
    recording: Recording,
    /// Only for [`Detail::AllSizes`].
    keepable: Option<Keepable>,
    /// The steps and buckets that it may still take. Past that, it gives up.
    room: usize,
}

impl From<Engine> for Recorder {
    fn from(engine: Engine) -> Self {
        Self { engine, draft: None, cache: None, sinks: 0 }
    }
}

impl Deref for Recorder {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl Recorder {
    /// Records a run of at most `room` steps and buckets.
    pub fn recording(self, detail: Detail, room: usize) -> Self {
        let keepable = (detail == Detail::AllSizes).then(Keepable::default);
        Self { draft: Some(Draft { recording: Recording::default(), keepable, room }), ..self }
    }

    /// Takes outputs from the cache where it can, and if it `fills` it, leaves its own there.
    pub fn reusing(self, cache: Arc<TaskCache>, fills: bool) -> Self {
        Self { cache: Some(CacheUser::new(cache, fills)), ..self }
    }

    /// Whether it has a use for [`crate::rdd::Code::key`].
    pub fn reuses(&self) -> bool {
        self.cache.is_some()
    }

    /// For what must leave no mark on a recording, such as freeing real memory.
    pub fn unrecorded(&mut self) -> &mut Engine {
        &mut self.engine
    }

    fn log(&mut self, command: impl FnOnce() -> Command) {
        let Some(draft) = &mut self.draft else { return };
        let command = command();
        draft.keepable.iter_mut().for_each(|keepable| keepable.note(&command));
        draft.recording.commands.push(command);
    }

    pub(super) fn send(&mut self, command: Plain) {
        self.log(|| Command::Plain(command.clone()));
        command.apply(&mut self.engine);
    }

    pub fn define(&mut self, mut spec: RddSpec) -> Result<RddId, RunFailure> {
        for dependency in &mut spec.dependencies {
            if let DependencyKind::Shuffle(shuffle) = &mut dependency.link {
                self.sinks += 1;
                shuffle.code.id = self.sinks;
            }
        }
        let copy = self.draft.is_some().then(|| without_code(spec.clone()));
        let rdd = self.engine.define(spec)?;
        copy.into_iter().for_each(|spec| self.log(|| Command::Define(Box::new(spec))));
        Ok(rdd)
    }

    pub fn run_job(&mut self, job: JobSpec, front: &mut dyn FrontEnd) -> JobOutcome {
        self.job(job, true, front)
    }

    pub fn run_job_alone(&mut self, job: JobSpec, front: &mut dyn FrontEnd) -> JobOutcome {
        self.job(job, false, front)
    }

    fn job(&mut self, mut spec: JobSpec, checkpoints: bool, front: &mut dyn FrontEnd) -> JobOutcome {
        let copy = self.number(&mut spec);
        let run = if checkpoints { Engine::run_job } else { Engine::run_job_alone };
        let outcome = self.tapped(front, |engine, tap| run(engine, spec, tap));
        let failed = self.has_failed(&outcome);
        copy.into_iter().for_each(|spec| self.log(|| Command::Job { job: outcome.job, spec, checkpoints, failed }));
        outcome
    }

    pub fn submit_job(&mut self, mut spec: JobSpec) -> Result<JobId, JobFailure> {
        let copy = self.number(&mut spec);
        let job = self.engine.submit_job(spec)?;
        copy.into_iter().for_each(|spec| self.log(|| Command::Submit { job, spec }));
        Ok(job)
    }

    pub fn wait_for_job(&mut self, job: JobId, front: &mut dyn FrontEnd) -> Option<JobOutcome> {
        let outcome = self.tapped(front, |engine, tap| engine.wait_for_job(job, tap))?;
        let failed = self.has_failed(&outcome);
        self.log(|| Command::Wait { job, failed });
        Some(outcome)
    }

    pub fn has_ended(&mut self, job: JobId) -> bool {
        self.inspected();
        self.engine.has_ended(job)
    }

    pub fn run_for(&mut self, span: SimSpan, front: &mut dyn FrontEnd) {
        self.log(|| Command::RunFor(span));
        self.tapped(front, |engine, tap| engine.run_for(span, tap));
    }

    pub fn set_pool(&mut self, pool: &str) {
        self.log(|| Command::SetPool(pool.to_owned()));
        self.engine.set_pool(pool);
    }

    /// Gives a job's code its id, and returns a copy to record.
    fn number(&mut self, spec: &mut JobSpec) -> Option<Box<JobSpec>> {
        self.sinks += 1;
        spec.code.id = self.sinks;
        self.draft.is_some().then(|| Box::new(JobSpec { code: spec.code.emptied(), ..spec.clone() }))
    }

    fn tapped<R>(&mut self, front: &mut dyn FrontEnd, run: impl FnOnce(&mut Engine, &mut dyn FrontEnd) -> R) -> R {
        run(&mut self.engine, &mut Tap { front, cache: self.cache.as_mut(), draft: &mut self.draft })
    }

    fn has_failed(&mut self, outcome: &JobOutcome) -> bool {
        if let Some((draft, failure)) = self.draft.as_mut().zip(outcome.results.as_ref().err()) {
            draft.recording.cut_short |= !is_programs_own(failure);
        }
        outcome.results.is_err()
    }

    pub fn persist(&mut self, rdd: RddId, level: StorageLevel) -> Result<(), Diagnostic> {
        self.engine.persist(rdd, level).inspect(|()| self.log(|| Command::Persist(rdd, level)))
    }

    pub fn rename(&mut self, rdd: RddId, name: &str) {
        self.log(|| Command::Rename(rdd, name.to_owned()));
        self.engine.rename(rdd, name);
    }

    pub fn broadcast(&mut self, bytes: Bytes, site: CallSite) -> BroadcastId {
        self.log(|| Command::Broadcast(bytes, site.clone()));
        self.engine.broadcast(bytes, site)
    }

    pub fn captured(&mut self, bytes: Bytes, site: &CallSite) {
        let before = self.engine.events().len();
        self.engine.captured(bytes, site);
        if self.engine.events().len() > before {
            self.log(|| Command::Captured(bytes, site.clone()));
        }
    }

    pub fn print(&mut self, text: &str) {
        self.log(|| Command::Print(text.to_owned()));
        self.engine.print(text);
    }

    /// A replay has none.
    pub fn answered(&mut self, digest: u64) {
        self.engine.answered(digest);
    }

    pub fn inject(&mut self, kind: FaultKind, node: NodeId) -> Result<(), Diagnostic> {
        self.engine.inject(kind.clone(), node).inspect(|()| self.log(|| Command::Inject(kind, node)))
    }

    pub fn schedule(&mut self, fault: Fault) -> Result<(), Diagnostic> {
        self.engine.schedule(fault.clone()).inspect(|()| self.log(|| Command::Schedule(fault)))
    }

    /// `settings` are what `choice` comes to in this run.
    pub fn reconfigure(&mut self, choice: Choice, settings: Settings) {
        self.log(|| Command::Choose(choice));
        self.engine.reconfigure(settings);
    }

    /// `config` is what `choice` comes to in this run. Like the engine, the recording keeps only prints and broadcasts.
    pub fn start_over(&mut self, choice: Choice, config: RunConfig) {
        if let Some(Draft { recording, keepable, .. }) = &mut self.draft {
            recording.commands.retain(|command| {
                matches!(command, Command::Print(_) | Command::Broadcast(..) | Command::Plain(Plain::Observed { .. }))
            });
            recording.outputs = Default::default();
            keepable.iter_mut().for_each(|keepable| *keepable = Keepable::default());
        }
        self.log(|| Command::Choose(choice));
        self.engine.start_over(config);
    }

    /// The program has learnt something of its run that another run would not tell it.
    pub fn inspected(&mut self) {
        self.draft.iter_mut().for_each(|draft| draft.recording.adaptive = true);
    }

    pub fn finish(self, error: Option<RunFailure>) -> Trace {
        self.finish_recording(error).0
    }

    pub fn finish_recording(self, error: Option<RunFailure>) -> (Trace, Option<Recording>) {
        let (is_fatal, strategy) = (self.engine.fatal().is_some(), self.engine.config().strategy);
        let trace = self.engine.finish(error.clone());
        let recording = self.draft.map(|Draft { mut recording, .. }| {
            recording.strategy = strategy;
            recording.cut_short |= is_fatal;
            recording.failure = error.filter(|_| !recording.cut_short);
            recording.take_from(&trace);
            recording
        });
        (trace, recording)
    }
}

fn is_programs_own(failure: &JobFailure) -> bool {
    matches!(failure.task(), Some(TaskFailure::User(_))) || matches!(failure, JobFailure::NoSuchPartition { .. })
}

/// Between the engine and the real front end.
struct Tap<'a> {
    front: &'a mut dyn FrontEnd,
    cache: Option<&'a mut CacheUser>,
    draft: &'a mut Option<Draft>,
}

impl Tap<'_> {
    fn compute(&mut self, plans: &[TaskPlan]) -> Result<Vec<TaskOutput>, RunFailure> {
        match &mut self.cache {
            Some(cache) => cache.run(plans, self.front),
            None => self.front.run(plans),
        }
    }

    fn record(&mut self, plans: &[TaskPlan], outputs: &[TaskOutput]) {
        let size = outputs.iter().map(|output| output.steps.len() + output.buckets.len()).sum();
        self.draft.take_if(|draft| draft.room < size);
        let Some(draft) = self.draft else { return };
        draft.room -= size;
        for (plan, output) in plans.iter().zip(outputs) {
            draft.recording.outputs.insert(&positions(plan), plan, without_records(output));
        }
    }
}

impl FrontEnd for Tap<'_> {
    fn run(&mut self, plans: &[TaskPlan]) -> Result<Vec<TaskOutput>, RunFailure> {
        let outputs = self.compute(plans)?;
        self.record(plans, &outputs);
        if let Some(Draft { recording, keepable: Some(keepable), .. }) = &*self.draft {
            let extra = keepable.plans(plans, &outputs, &recording.outputs);
            if !extra.is_empty() {
                let sized = self.compute(&extra)?;
                self.record(&extra, &sized);
            }
        }
        Ok(outputs)
    }
}

/// In a recording, a step is known by its RDD and partition, and a sink by its place in the program.
pub(super) fn positions(plan: &TaskPlan) -> Keys {
    let sink = match &plan.sink {
        Sink::Shuffle { code, .. } | Sink::Action(code) => Some(position(code.id, plan.context.partition)),
        Sink::Keep => None,
    };
    Keys { steps: plan.steps.iter().map(|step| position(step.rdd.0, step.partition)).collect(), sink }
}

pub(super) fn position(id: u32, partition: u32) -> u64 {
    u64::from(id) << 32 | u64::from(partition)
}

fn without_code(mut spec: RddSpec) -> RddSpec {
    spec.code = spec.code.emptied();
    for dependency in &mut spec.dependencies {
        if let DependencyKind::Shuffle(shuffle) = &mut dependency.link {
            shuffle.code = shuffle.code.emptied();
        }
    }
    spec
}

fn without_records(output: &TaskOutput) -> TaskOutput {
    let mut output = TaskOutput { effects: None, watched: None, ..output.clone() };
    output.steps.iter_mut().for_each(|step| step.watched = None);
    let kept = output.steps.iter_mut().filter_map(|step| step.kept.as_mut());
    let chunks = kept.chain(output.buckets.iter_mut().map(|bucket| &mut bucket.chunk)).chain(&mut output.result);
    chunks.for_each(|chunk| *chunk = Chunk::empty(chunk.records, chunk.bytes));
    output
}
