//! Marks submissions against a lab's checks.
//!
//! Each run takes place in a process and a folder of its own, which hold its input but no check and no answer.
//! Checks that set the same keys share one run.

mod formats;
mod page;
mod runner;
mod submission;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

pub use super::Credit;
use super::scale::{Gauge, Ruler};
pub use formats::{write_csv, write_gradescope, write_junit};
pub use page::{PAGE_START, write_page};
pub use runner::{SubmissionRunner, serve_request};
use runner::{is_out_of_time, may_be_starved};
pub use submission::{Submission, is_clutter};

use super::{
    RunError, Unmet, answer,
    check::{self, Needs},
    locked,
    pool::in_parallel,
};
use crate::{
    python::Program,
    scenario::{Check, Diagnostic, Portable, Reference, Scenario, Visibility},
    trace::{SourceLine, Trace},
    units::Bytes,
};

/// The marks of one submission, or of one scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub name: String,
    pub marks: Vec<Mark>,
    /// The other submissions that have the same code.
    pub same_as: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub name: String,
    pub points: f64,
    pub visibility: Visibility,
    /// What went wrong, which is nothing for a pass. `None` until the check has run.
    pub feedback: Option<Vec<String>>,
    /// Only for a check that has a scale.
    pub credit: Option<Credit>,
}

impl Mark {
    pub fn passed(&self) -> bool {
        self.feedback.as_ref().is_some_and(Vec::is_empty)
    }

    /// Its feedback, or after a pass its place on the scale.
    pub fn remarks(&self) -> &[String] {
        match &self.credit {
            Some(credit) if self.passed() => std::slice::from_ref(&credit.text),
            _ => self.feedback.as_deref().unwrap_or_default(),
        }
    }

    pub fn score(&self) -> f64 {
        match &self.credit {
            _ if self.passed() => self.points,
            Some(credit) => credit.of(self.points),
            None => 0.0,
        }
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

    /// Its mean position on the checks' scales, by their points, where 100 is the best known. `None` without a scale.
    pub fn standing(&self) -> Option<f64> {
        let scaled = || self.marks.iter().filter_map(|mark| Some((mark.points, mark.credit.as_ref()?.position)));
        let points = Some(total(scaled().map(|(points, _)| points))).filter(|&points| points > 0.0)?;
        Some((1000.0 * total(scaled().map(|(points, position)| points * position)) / points).round() / 10.0)
    }

    /// From 1. Equals share a place.
    pub fn place_among(&self, sheets: &[Self]) -> usize {
        let own = self.standing();
        1 + sheets.iter().filter(|other| other.standing() > own).count()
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
    /// If the check has a scale, and nothing is unmet.
    pub credit: Option<Credit>,
    /// Whether the window, which has no limits of time or memory, can safely repeat the run.
    pub watchable: bool,
    /// Of the run, unless that was stopped.
    pub trace: Option<Arc<Trace>>,
    may_be_starved: bool,
}

impl Finding {
    /// Higher is better.
    fn rank(&self) -> (bool, f64) {
        (self.unmet.is_empty(), self.credit.as_ref().map_or(0.0, |credit| credit.position))
    }
}

pub struct Grader<'l> {
    checks: &'l [Check],
    folder: PathBuf,
    shared_runs: Vec<SharedRun>,
    /// One for each check.
    rulers: Vec<Option<Ruler<'l>>>,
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
            let run = lab.portable_for(&check.run)?;
            let shared = shared_runs.iter().position(|shared_run| shared_run.run == run).unwrap_or_else(|| {
                shared_runs.push(SharedRun { run, needs: Needs::new(), checks: Vec::new() });
                shared_runs.len() - 1
            });
            shared_runs[shared].checks.push(index);
            let scaled = check.scale.as_ref().map(Gauge::new).transpose()?.map(|gauge| (0, gauge.need()));
            for (run, need) in check::needs(&check.run)?.into_iter().chain(scaled) {
                let known = shared_runs[shared].needs.entry(run).or_default();
                *known = need.max(*known);
            }
        }
        let hidden = lab.checks.iter().filter(|check| check.visibility != Visibility::Visible);
        let answers = hidden.flat_map(|check| {
            let solutions =
                check.scale.iter().flat_map(|scale| scale.references()).filter_map(|it| it.hand_in.as_ref());
            check.run.output.iter().filter_map(|output| output.file.as_ref()).chain(solutions)
        });
        lab.grading.hidden.iter().chain(answers).try_for_each(|secret| runner.check_unreadable(secret))?;
        runner.self_test(&lab.grading, checks.iter().any(|check| check.run.program.file().is_some()))?;
        let grader = Self { checks, folder: lab.folder(), shared_runs, rulers: Vec::new(), runner };
        Ok(Self { rulers: grader.measure_scales(lab)?, ..grader })
    }

    /// The ends of a scale are run and never stored, so they follow the simulator.
    fn measure_scales(&self, lab: &Scenario) -> Result<Vec<Option<Ruler<'l>>>, RunError> {
        let scales = self.checks.iter().filter_map(|check| Some((check, check.scale.as_ref()?)));
        let references =
            Vec::from_iter(scales.flat_map(|(check, scale)| scale.references().map(move |it| (check, scale, it))));
        let costs = in_parallel(references.len(), |index| {
            let (check, scale, Reference { name, hand_in, run }) = references[index];
            let submission = hand_in.as_ref().map(|file| Submission::at(file, file.file_name().unwrap_or_default()));
            let needs = Needs::from([(0, Gauge::new(scale)?.need())]);
            let (portable, limits) = (lab.portable_for(run)?, &run.grading);
            let result = self.runner.run(submission.as_ref(), &self.folder, &portable, &needs, Vec::new(), limits)?;
            let cost = result.map(|mut evidence| evidence.costs.remove(&0).unwrap_or_default());
            let finished = cost.and_then(|cost| cost.report.error.clone().map_or(Ok(cost), Err));
            finished.map_err(|why| {
                Diagnostic::new(format!("`{}` has no scale, as {name} failed: {why}", check.name)).into()
            })
        })?;
        let cost_of = |wanted: &Reference| {
            &costs[references.iter().position(|(.., it)| std::ptr::eq(*it, wanted)).expect("each has run")]
        };
        let ruler = |check: &'l Check| check.scale.as_ref().map(|scale| Ruler::new(scale, cost_of)).transpose();
        Ok(self.checks.iter().map(ruler).collect::<Result<_, _>>()?)
    }

    /// A check whose bound on `bytes.collected` would let its whole input through, and the real size of that input.
    pub fn loose_bound(&self) -> Option<(&Check, Bytes)> {
        self.shared_runs.iter().find_map(|shared_run| {
            let data = shared_run.run.files.iter().filter(|file| !Program::is_program(file));
            let bytes = Bytes(data.filter_map(|file| crate::disk::size(&self.folder.join(file))).sum());
            let mut checks = shared_run.checks.iter().map(|&check| &self.checks[check]);
            Some((checks.find(|check| bytes > Bytes::ZERO && check::admits_collecting(&check.run, bytes))?, bytes))
        })
    }

    /// Marks on all cores. `record` gets the findings of each run as soon as it ends, in no promised order.
    ///
    /// A run that could not start, or that others may have starved or slowed, is made again at the end, alone.
    pub fn mark(
        &self,
        submissions: &[Submission],
        record: impl FnMut(Vec<Finding>) -> Result<(), Diagnostic> + Send,
    ) -> Result<(), RunError> {
        let (each, record) = (self.shared_runs.len(), Mutex::new(record));
        let mark = |turn: usize| self.mark_run(turn / each, &submissions[turn / each], &self.shared_runs[turn % each]);
        // A student who checks one program would only wait twice for its endless loop.
        let is_doubtful = |it: &Finding| {
            it.may_be_starved || submissions.len() > 1 && it.unmet.iter().any(|unmet| is_out_of_time(&unmet.message))
        };
        let again = in_parallel(submissions.len() * each, |turn| match mark(turn) {
            Ok(findings) if !findings.iter().any(is_doubtful) => {
                locked(&record)(findings).map(|()| None).map_err(RunError::from)
            }
            Ok(_) | Err(RunError::Diagnostic(_)) => Ok(Some(turn)),
            Err(other) => Err(other),
        })?;
        for turn in again.into_iter().flatten() {
            let findings = match mark(turn) {
                Err(RunError::Diagnostic(why)) => {
                    // If the lab's own code can start, the fault is the submission's.
                    let shared_run = &self.shared_runs[turn % each];
                    let starter = self.checks[shared_run.checks[0]].run.starter().unwrap_or_default();
                    self.try_run(0, &Submission::own(&starter), shared_run, Vec::new())?;
                    let failed = Submission { files: Err(why.message), ..submissions[turn / each].clone() };
                    self.mark_run(turn / each, &failed, shared_run)?
                }
                other => other?,
            };
            locked(&record)(findings)?;
        }
        Ok(())
    }

    /// What a program prints besides its answer costs nothing: it runs again without those statements, and each check
    /// takes the better run.
    fn mark_run(&self, index: usize, submission: &Submission, shared: &SharedRun) -> Result<Vec<Finding>, RunError> {
        let first = self.try_run(index, submission, shared, Vec::new())?;
        let mut skipped = Vec::new();
        for finding in first.iter().filter(|it| !it.unmet.is_empty() || it.credit.is_some()) {
            if let Some(trace) = finding.trace.as_ref().filter(|_| skipped.is_empty()) {
                skipped = answer::other_prints(&self.checks[finding.check].run, trace)?;
            }
        }
        if skipped.is_empty() {
            return Ok(first);
        }
        let pairs = first.into_iter().zip(self.try_run(index, submission, shared, skipped)?);
        let better = |(first, second): (Finding, Finding)| {
            let may_be_starved = first.may_be_starved || second.may_be_starved;
            Finding { may_be_starved, ..if second.rank() > first.rank() { second } else { first } }
        };
        Ok(pairs.map(better).collect())
    }

    fn try_run(
        &self,
        index: usize,
        submission: &Submission,
        SharedRun { run, needs, checks }: &SharedRun,
        skipped: Vec<SourceLine>,
    ) -> Result<Vec<Finding>, RunError> {
        let limits = &self.checks[checks[0]].run.grading;
        let result = self.runner.run(Some(submission), &self.folder, run, needs, skipped, limits)?;
        let watchable = result.as_ref().is_ok_and(|evidence| !evidence.ran_out_of_memory);
        let may_be_starved = match &result {
            Ok(evidence) => evidence.costs.values().filter_map(|it| it.report.error.as_deref()).any(may_be_starved),
            Err(why) => may_be_starved(why),
        };
        let result = result.map(|evidence| (evidence.costs, Arc::new(Trace { events: evidence.events })));
        let findings = checks.iter().map(|&check| {
            let unmet = match &result {
                Ok((costs, trace)) => check::judge(&self.checks[check].run, costs, trace)?,
                Err(why) => vec![Unmet { message: why.clone(), place: None, at: None }],
            };
            let cost = result.as_ref().ok().and_then(|(costs, _)| costs.get(&0)).filter(|_| unmet.is_empty());
            let credit = self.rulers[check].as_ref().zip(cost).map(|(ruler, cost)| ruler.credit(cost));
            let trace = result.as_ref().ok().map(|(_, trace)| trace.clone());
            Ok(Finding { submission: index, check, unmet, credit, watchable, trace, may_be_starved })
        });
        findings.collect()
    }
}
