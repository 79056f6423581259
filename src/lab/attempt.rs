//! One run of one program, with nothing left to settle.

use std::{
    hash::Hasher,
    sync::{Arc, PoisonError, atomic::Ordering::Relaxed},
};

use siphasher::sip128::{Hasher128, SipHasher13};

use super::{Lab, ProgramControl, RunError, locked, memory::Summary};
use crate::{
    api::{self, Context},
    engine::{Engine, Limits, Observer, RunConfig, Settings},
    index::RunIndex,
    python::{self, Application, StandardInput},
    report::Report,
    scenario::{Diagnostic, Program, Scenario},
    trace::{Behavior, EventKind, Fault, Limit, RunFailure, Strategy, TaskFailure, Trace},
    units::TaskId,
};

/// Takes what the run that was asked for prints, with the task that printed it unless the driver did.
pub type Printer = Arc<dyn Fn(&str, Option<TaskId>) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Attempt<'s> {
    /// Gives the program, the seed and the names.
    pub scenario: &'s Scenario,
    pub strategy: Strategy,
    pub settings: Settings,
    pub faults: Vec<Fault>,
    pub tracking: crate::provenance::Tracking,
}

impl Attempt<'_> {
    pub fn baseline(&self) -> Self {
        self.with_only(&[])
    }

    /// Keeps the faults at these positions.
    pub fn with_only(&self, kept: &[u32]) -> Self {
        let mut kept = kept.to_vec();
        kept.sort_unstable();
        let faults = kept.into_iter().map(|fault| self.faults[fault as usize].clone()).collect();
        Self { faults, settings: self.settings.clone(), tracking: self.tracking.clone(), ..*self }
    }

    /// A digest of all that decides the run, but for the contents of the files that it reads.
    fn key(&self) -> u128 {
        let Scenario { program, seed, .. } = self.scenario;
        // A program may choose these for itself, unless the scenario does.
        let given = ["strategy", "seed"].map(|key| self.scenario.gives(key));
        let mut digest = SipHasher13::new();
        digest.write(format!("{:?}", (program, seed, given, self.strategy, &self.settings, &self.faults)).as_bytes());
        digest.finish128().as_u128()
    }
}

impl Lab {
    /// The summary of a run, which is run only if it is not remembered.
    pub(super) fn recall(&self, attempt: &Attempt<'_>) -> Result<Arc<Summary>, RunError> {
        let slot = self.memory.slot(attempt.key());
        let mut slot = locked(&slot);
        match &*slot {
            Some(summary) => Ok(summary.clone()),
            None => Ok(slot.insert(summarize(attempt, &self.within_budget(attempt, None)?)).clone()),
        }
    }

    /// Runs it afresh, and remembers its summary.
    pub(super) fn perform(
        &self,
        attempt: &Attempt<'_>,
        printer: Option<Printer>,
    ) -> Result<(Trace, Arc<Summary>), RunError> {
        let trace = self.within_budget(attempt, printer)?;
        let summary = summarize(attempt, &trace);
        *locked(&self.memory.slot(attempt.key())) = Some(summary.clone());
        Ok((trace, summary))
    }

    /// A run that outgrows its share of the budget runs again alone, so no result depends on the number of cores.
    pub(super) fn within_budget(&self, attempt: &Attempt<'_>, printer: Option<Printer>) -> Result<Trace, RunError> {
        let parallel_runs = self.parallel_runs.load(Relaxed);
        if parallel_runs > 1 {
            let _shared = self.floor.read().unwrap_or_else(PoisonError::into_inner);
            let share = Limits { real_bytes: self.limits.real_bytes * (1.0 / parallel_runs as f64), ..self.limits };
            let trace = self.launch(attempt, share, printer.clone())?;
            let last = trace.events.last().map(|event| &event.kind);
            if !matches!(last, Some(EventKind::RunEnded { error: Some(error) }) if matches!(**error, RunFailure::Limit(Limit::RealMemory(_))))
            {
                return Ok(trace);
            }
        }
        let _alone = self.floor.write().unwrap_or_else(PoisonError::into_inner);
        self.launch(attempt, self.limits, printer)
    }

    fn launch(&self, attempt: &Attempt<'_>, limits: Limits, printer: Option<Printer>) -> Result<Trace, RunError> {
        let check_cancelled = || if self.cancel.load(Relaxed) { Err(RunError::Cancelled) } else { Ok(()) };
        check_cancelled()?;
        let scenario = attempt.scenario;
        let asked = printer.is_some();
        let mut engine = Engine::new(RunConfig {
            policies: Default::default(),
            title: scenario.title.clone(),
            label: scenario.label.clone(),
            strategy: attempt.strategy,
            seed: scenario.seed,
            settings: attempt.settings.clone(),
            faults: attempt.faults.clone(),
            sources: match &scenario.program {
                Program::Workload(workload, _) => workload.sources(),
                Program::Python { job, .. } => vec![job.program.source()],
                Program::Blackboard(board) => vec![board.source()],
            },
            limits,
            tracking: attempt.tracking.clone(),
            cancel: self.cancel.clone(),
        });
        engine.observe(self.observer(attempt, printer));
        let trace = match &scenario.program {
            Program::Workload(workload, args) => {
                if args.path.is_some() {
                    engine.observed(Behavior::ReadsOwnData);
                }
                in_rust(engine, |sc| (workload.run)(sc, args))?
            }
            Program::Blackboard(board) => in_rust(engine, |sc| board.run(sc))?,
            Program::Python { job, .. } => {
                let stdin = if self.pass_stdin { StandardInput::inherited() } else { StandardInput::default() };
                let mut job = Application::clone(job);
                (job.sandboxed, job.stdin, job.to_replace) = (!asked, stdin, self.to_replace.clone());
                job.fixed_date = self.marking;
                let (control, conflict) =
                    (if self.marking { ProgramControl::None } else { ProgramControl::Defaults }, Arc::default());
                job.calls = Some(super::answer_calls(scenario, control, Arc::clone(&conflict)));
                let ending = python::run(&job, &mut engine);
                conflict.get().cloned().map_or(Ok(()), Err)?;
                match ending {
                    Err(RunFailure::BadInput(diagnostic)) => return Err((*diagnostic).into()),
                    Err(stop @ RunFailure::Stopped { .. }) => {
                        let help =
                            "`rddlab run` runs it just once, if each fault has a node and a time, as in crash:1@2s";
                        return Err(Diagnostic::new(format!("an extra run was stopped, as {stop}")).help(help).into());
                    }
                    ended => engine.finish(ended.err()),
                }
            }
        };
        check_cancelled()?;
        scenario.check_rdd_names(&trace)?;
        Ok(trace)
    }

    fn observer(&self, attempt: &Attempt<'_>, printer: Option<Printer>) -> Observer {
        let (listener, progress) = (self.listener.clone(), self.progress.clone());
        let baseline = attempt.faults.is_empty() && !attempt.scenario.faults.is_empty();
        let name = format!("{}{}", attempt.scenario.name(), if baseline { ", without faults" } else { "" });
        let (mut jobs, mut tasks) = (0, 0);
        Box::new(move |events| {
            for event in events {
                match (&event.kind, &printer) {
                    (EventKind::Printed { text, task }, Some(print)) => print(text, *task),
                    (EventKind::JobEnded { .. }, _) => jobs += 1,
                    (EventKind::TaskEnded { .. }, _) => tasks += 1,
                    _ => {}
                }
            }
            if let (Some(listen), Some(last)) = (&listener, events.last()) {
                let mut progress = locked(&progress);
                progress.run.clone_from(&name);
                (progress.time, progress.jobs, progress.tasks) = (last.time, jobs, tasks);
                listen(&progress);
            }
        })
    }
}

/// A built-in program gives up or throws only over what it was given. Only the cluster can make its run fail.
fn in_rust(engine: Engine, program: impl FnOnce(&Context) -> api::Result<()>) -> Result<Trace, RunError> {
    let sc = Context::new(engine);
    match program(&sc) {
        Ok(()) => Ok(sc.finish(None)),
        Err(_) if sc.config().cancel.load(Relaxed) => Err(RunError::Cancelled),
        Err(api::Error::Job(failure)) => match failure.task().and_then(TaskFailure::thrown) {
            Some(thrown) => Err(Diagnostic { help: thrown.help.clone(), ..Diagnostic::new(&thrown.message) }.into()),
            None => Ok(sc.finish(Some(failure.into()))),
        },
        Err(refusal) => Err(Diagnostic::from(RunFailure::from(refusal)).into()),
    }
}

fn summarize(attempt: &Attempt<'_>, trace: &Trace) -> Arc<Summary> {
    let index = RunIndex::of(&trace.events);
    let report = Report::of(trace, &index);
    Arc::new(Summary { report, index: if attempt.faults.is_empty() { index } else { RunIndex::default() } })
}
