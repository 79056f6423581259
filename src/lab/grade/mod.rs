//! Marks submissions against a lab's checks.
//!
//! Each run takes place in a process and a folder of its own, which hold its input but no check and no answer.
//! Checks that set the same keys share one run.

mod formats;
mod runner;
mod submission;

use std::{path::PathBuf, sync::Mutex};

pub use formats::{write_csv, write_gradescope, write_junit};
pub use runner::{SubmissionRunner, serve_request};
pub use submission::{Submission, is_clutter};

use super::{
    RunError, Unmet,
    check::{self, Needs},
    locked,
    pool::in_parallel,
};
use crate::{
    scenario::{Check, Diagnostic, Portable, Scenario, Visibility},
    trace::Trace,
};

/// The marks of one submission, or of one scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub name: String,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub name: String,
    pub points: f64,
    pub visibility: Visibility,
    /// What went wrong, which is nothing for a pass. `None` until the check has run.
    pub feedback: Option<Vec<String>>,
}

impl Mark {
    pub fn passed(&self) -> bool {
        self.feedback.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn score(&self) -> f64 {
        if self.passed() { self.points } else { 0.0 }
    }
}

impl Sheet {
    pub fn is_complete(&self) -> bool {
        self.marks.iter().all(|mark| mark.feedback.is_some())
    }

    pub fn score(&self) -> f64 {
        total(self.marks.iter().map(Mark::score))
    }

    pub fn out_of(&self) -> f64 {
        total(self.marks.iter().map(|mark| mark.points))
    }
}

/// Without the noise of binary fractions.
pub fn total(points: impl Iterator<Item = f64>) -> f64 {
    (points.fold(0.0, |sum, points| sum + points) * 1e6).round() / 1e6
}

/// One run of each submission, and the checks that it decides.
struct SharedRun {
    run: Portable,
    needs: Needs,
    checks: Vec<usize>,
}

/// How one check went for one submission, each by its position.
pub struct Finding {
    pub submission: usize,
    pub check: usize,
    pub unmet: Vec<Unmet>,
    /// Whether the window, which has no limits of time or memory, can safely repeat the run.
    pub watchable: bool,
}

pub struct Grader<'l> {
    checks: &'l [Check],
    folder: PathBuf,
    shared_runs: Vec<SharedRun>,
    runner: SubmissionRunner,
}

impl<'l> Grader<'l> {
    /// Refuses a lab or a machine on which even a right program would fail, so that no student pays for it.
    pub fn new(lab: &Scenario, checks: &'l [Check], runner: SubmissionRunner) -> Result<Self, RunError> {
        let mut shared_runs: Vec<SharedRun> = Vec::new();
        for (index, check) in checks.iter().enumerate() {
            // As `rddlab run … > expected.txt` leaves it when the run fails.
            if let Some(output) = &check.run.output
                && output.text()?.trim().is_empty()
                && output.file.is_some()
            {
                let help = "write the answer to it, or expect no output with output = \"\"";
                return Err(output.place.error("this file is empty").help(help).into());
            }
            let run = check.run.portable()?;
            let shared = shared_runs.iter().position(|shared_run| shared_run.run == run).unwrap_or_else(|| {
                shared_runs.push(SharedRun { run, needs: Needs::new(), checks: Vec::new() });
                shared_runs.len() - 1
            });
            shared_runs[shared].checks.push(index);
            for (run, need) in check::needs(&check.run)? {
                let known = shared_runs[shared].needs.entry(run).or_default();
                *known = need.max(*known);
            }
        }
        let hidden = lab.checks.iter().filter(|check| check.visibility != Visibility::Visible);
        let answers = hidden.filter_map(|check| check.run.output.as_ref()?.file.as_ref());
        lab.grading.hidden.iter().chain(answers).try_for_each(|secret| runner.check_unreadable(secret))?;
        runner.self_test(&lab.grading)?;
        Ok(Self { checks, folder: lab.folder(), shared_runs, runner })
    }

    /// Marks on all cores. `record` gets the findings of each run as soon as it ends, in no promised order.
    pub fn mark(
        &self,
        submissions: &[Submission],
        record: impl FnMut(Vec<Finding>) -> Result<(), Diagnostic> + Send,
    ) -> Result<(), RunError> {
        let (each, record) = (self.shared_runs.len(), Mutex::new(record));
        let marked = in_parallel(submissions.len() * each, |turn| {
            let findings = self.mark_run(turn / each, &submissions[turn / each], &self.shared_runs[turn % each])?;
            Ok(locked(&record)(findings)?)
        });
        marked.map(drop)
    }

    fn mark_run(
        &self,
        index: usize,
        submission: &Submission,
        shared_run: &SharedRun,
    ) -> Result<Vec<Finding>, RunError> {
        let limits = &self.checks[shared_run.checks[0]].run.grading;
        let result = self.runner.run(submission, &self.folder, &shared_run.run, &shared_run.needs, limits)?;
        let watchable = result.as_ref().is_ok_and(|evidence| !evidence.ran_out_of_memory);
        let result = result.map(|evidence| (evidence.costs, Trace { events: evidence.events }));
        let findings = shared_run.checks.iter().map(|&check| {
            let unmet = match &result {
                Ok((costs, trace)) => check::judge(&self.checks[check].run, costs, trace)?,
                Err(why) => vec![Unmet { message: why.clone(), place: None, at: None }],
            };
            Ok(Finding { submission: index, check, unmet, watchable })
        });
        findings.collect()
    }
}
