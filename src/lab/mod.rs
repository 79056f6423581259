//! Run, compare, sweep and check: scenarios to traces.
//!
//! Settling "50%", "busiest" or a share of the cache, and costing a fault, all take extra runs. Those print nothing
//! and leave no files. A [`Lab`] remembers their reports, so one more fault costs one more run.

mod advice;
mod answer;
mod attempt;
mod calls;
mod check;
mod expect;
mod field;
mod follow;
#[cfg(not(target_arch = "wasm32"))]
pub mod grade;
mod lesson;
mod memory;
pub mod paper;
mod plan;
mod pool;
mod runner;
mod sweep;

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, RwLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

pub use advice::Trial;
pub use attempt::Printer;
pub use calls::{ProgramControl, answer_calls, trace_so_far};
pub use check::Unmet;
pub use follow::{Followed, InputLine, Reached};
pub use lesson::Script;
pub use runner::{Request, Run, Runner, Update};
use serde::{Deserialize, Serialize};
pub use sweep::{Point, Row, Series, Sweep};

use self::{attempt::Attempt, memory::Memory};
use crate::{
    engine::Limits,
    report::{CostReport, Loss, Report},
    scenario::{Diagnostic, Draft, Scenario},
    trace::Trace,
    units::{SimTime, words::counted},
};

/// Faults past this many are costed together, since each costs a run.
const MAX_COSTED_FAULTS: usize = 8;

/// Reads a draft, and also checks the names of report fields in it.
pub fn prepare(draft: &Draft) -> Result<Scenario, Diagnostic> {
    let scenario = Scenario::new(draft)?;
    expect::read(&scenario)?;
    lesson::read(&scenario)?;
    sweep::plotted(&scenario)?;
    scenario.checks.iter().try_for_each(|check| expect::read(&check.run).map(drop))?;
    Ok(scenario)
}

/// A sentence for each fault whose moment never came in a run that finished.
pub fn missed_faults<'a>(run: &'a Scenario, report: &'a Report) -> impl Iterator<Item = String> + 'a {
    let missed = report.missed_faults.iter().filter(|_| report.is_ok());
    missed.filter_map(|&fault| run.faults.get(fault as usize)).map(|fault| {
        let (jobs, rounds) = (counted(report.jobs.len(), "job"), counted(report.iterations.len() as u64, "iteration"));
        format!(
            "the fault {fault} never fired: {} ended at {}, after {jobs} and {rounds}",
            run.name(),
            report.duration()
        )
    })
}

/// Why there is no result. A program that fails is a result: its trace says so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Diagnostic(#[from] Diagnostic),
    #[error("cancelled")]
    Cancelled,
}

/// Where the work has got to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Of the runs that were asked for, how many are done.
    pub done: usize,
    pub total: usize,
    /// The run that last moved, such as "hadoop, without faults".
    pub run: String,
    pub time: SimTime,
    pub jobs: u64,
    pub tasks: u64,
    /// What a browser is fetching and starting, before anything can run.
    pub loading: Option<String>,
}

/// Is called from any thread, and often.
pub type Listener = Arc<dyn Fn(&Progress) + Send + Sync>;

#[derive(Default)]
pub struct Lab {
    /// Runs that go on side by side share `real_bytes`.
    pub limits: Limits,
    /// Setting this stops the work in hand.
    pub cancel: Arc<AtomicBool>,
    pub listener: Option<Listener>,
    /// Whether Python programs read this process's standard input. Every run reads the same text.
    pub pass_stdin: bool,
    /// Whether the programs are submissions, which may not change their cluster or add faults.
    pub marking: bool,
    /// Files that the caller will write over afterwards. A program that reads one stops the work.
    pub to_replace: Vec<PathBuf>,
    memory: Memory,
    progress: Arc<Mutex<Progress>>,
    /// How many runs may be going on at once.
    parallel_runs: AtomicUsize,
    /// Held for writing by a run that needs the whole budget of real memory.
    floor: RwLock<()>,
}

impl Lab {
    /// One run. With a printer, it is the run that was asked for: it prints there and leaves its files.
    pub fn run(&self, scenario: &Scenario, printer: Option<Printer>) -> Result<(Trace, Report), RunError> {
        let trace = self.trace(scenario, printer)?;
        let report = Report::new(&trace);
        Ok((trace, report))
    }

    /// The same, for a caller that will index it.
    pub fn trace(&self, scenario: &Scenario, printer: Option<Printer>) -> Result<Trace, RunError> {
        self.within_budget(&self.plan(scenario, scenario)?, printer)
    }

    /// Runs that lose the same nodes. None prints or leaves files.
    pub fn traces(&self, runs: &[Scenario]) -> Result<Vec<Trace>, RunError> {
        self.in_parallel(runs.len(), |index| {
            Ok(self.perform(&self.plan(&runs[index], plan::reference(runs))?, None)?.0)
        })
    }

    /// The cost reports of the same runs. With a printer, the first run prints and leaves its files, once all others are over.
    pub fn costs(&self, runs: &[Scenario], printer: Option<Printer>) -> Result<Vec<CostReport>, RunError> {
        let plans = self.in_parallel(runs.len(), |index| self.plan(&runs[index], plan::reference(runs)))?;
        let ladders = self.in_parallel(runs.len(), |index| self.ladder(&plans[index]))?;
        let rungs = ladders.iter().flat_map(|ladder| ladder.iter().map(|rung| &rung.attempt));
        let asked = ladders.first().map_or(0, Vec::len).checked_sub(1).filter(|_| printer.is_some());
        let quiet: Vec<_> = rungs.enumerate().filter(|(index, _)| Some(*index) != asked).collect();
        let mut reports = self.in_parallel(quiet.len(), |index| Ok(self.recall(quiet[index].1)?.report.clone()))?;
        if let Some(asked) = asked {
            reports.insert(asked, self.perform(&plans[0], printer)?.1.report.clone());
        }
        let mut reports = reports.into_iter();
        Ok(ladders.iter().map(|ladder| cost(ladder, reports.by_ref().take(ladder.len()).collect())).collect())
    }

    /// Forgets earlier runs. Call it when a file that a program reads may have changed.
    pub fn forget(&self) {
        self.memory.clear();
    }

    /// One run's cost report, on this thread. Unless `costed`, only its report is filled in.
    fn cost(&self, scenario: &Scenario, reference: &Scenario, costed: bool) -> Result<CostReport, RunError> {
        let attempt = self.plan(scenario, reference)?;
        let ladder = if costed { self.ladder(&attempt)? } else { vec![Rung { attempt, added: Vec::new() }] };
        let reports = ladder.iter().map(|rung| Ok(self.recall(&rung.attempt)?.report.clone()));
        let cost = cost(&ladder, reports.collect::<Result<_, RunError>>()?);
        Ok(if costed { cost } else { cost.report.into() })
    }

    /// The run without faults, then with one more each time in the order in which they fire, up to the whole run.
    fn ladder<'s>(&self, whole: &Attempt<'s>) -> Result<Vec<Rung<'s>>, RunError> {
        let mut order: Vec<_> = (0..whole.faults.len() as u32).collect();
        if order.len() > 1 {
            let baseline = self.recall(&whole.baseline())?;
            order.sort_by_cached_key(|&fault| {
                baseline.index.time_of(whole.faults[fault as usize].at).unwrap_or(SimTime::MAX)
            });
        }
        let steps = (0..order.len().min(MAX_COSTED_FAULTS)).chain([order.len()]);
        let mut before = 0;
        let rungs = steps.map(|count| {
            let added = order[std::mem::replace(&mut before, count)..count].to_vec();
            Rung { attempt: whole.with_only(&order[..count]), added }
        });
        Ok(rungs.collect())
    }

    /// [`pool::in_parallel`], for runs that show their progress and share the budget of memory.
    fn in_parallel<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<T, RunError> + Sync,
    ) -> Result<Vec<T>, RunError> {
        *locked(&self.progress) = Progress { total: count, ..Progress::default() };
        self.parallel_runs.store(pool::parallel_runs(count), Relaxed);
        let results = pool::in_parallel(count, |index| work(index).inspect(|_| locked(&self.progress).done += 1));
        self.parallel_runs.store(1, Relaxed);
        results
    }
}

struct Rung<'s> {
    attempt: Attempt<'s>,
    /// The faults that the rung below lacks.
    added: Vec<u32>,
}

/// From the reports of a ladder's rungs.
fn cost(ladder: &[Rung<'_>], mut reports: Vec<Report>) -> CostReport {
    // A remembered run may have had another name.
    let scenario = ladder[0].attempt.scenario;
    for report in &mut reports {
        (report.title, report.label) = (scenario.title.clone(), scenario.name().to_owned());
    }
    let steps = reports.windows(2).zip(&ladder[1..]).filter(|(pair, _)| pair.iter().all(|report| report.is_ok()));
    let losses =
        steps.map(|(pair, rung)| Loss { faults: rung.added.clone(), seconds: pair[1].seconds - pair[0].seconds });
    CostReport {
        losses: losses.collect(),
        without_faults: reports.first().cloned().map(Box::new),
        report: reports.pop().unwrap_or_default(),
    }
}

/// What these locks guard stays sound if a holder panics.
fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
