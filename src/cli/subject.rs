//! The FILE arguments of a command that sets runs side by side.

use std::path::PathBuf;

use super::{
    changes::{Changes, Conf},
    real_cluster::RealCluster,
};
use crate::{
    formats::{self, is_recording},
    lab::{self, Lab, Printer, RunError},
    python,
    report::{CostReport, Report},
    scenario::{Diagnostic, Override, Program, Scenario, is_scenario},
    trace::Trace,
};

pub(super) enum Subject {
    Runs(Vec<Scenario>),
    Traces(Vec<Trace>),
    /// Simulations that have yet to run, and the recorded runs to set them beside.
    Beside(Vec<Scenario>, Vec<Trace>),
}

impl Subject {
    /// The runs that one scenario compares, or else each file's own run. `strategies` multiplies either.
    pub fn read(
        files: &[PathBuf],
        args: &[String],
        strategies: Option<&str>,
        changes: &Changes,
        conf: &Conf,
    ) -> Result<Self, Diagnostic> {
        let (recorded, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_recording(file));
        // A trace that is to be changed is replayed, as a scenario is run.
        let is_changed = strategies.is_some() || *changes != Changes::default();
        if let ([recording], [file], None) = (&recorded[..], &others[..], strategies) {
            let trace = Changes::default().trace(recording)?;
            let draft = changes.draft(file, args, conf)?;
            let run = match trace.is_measured() {
                true => RealCluster::of_trace(&trace).simulation(draft, file)?,
                false => lab::prepare(&draft)?,
            };
            return Ok(Self::Beside(vec![run], vec![trace]));
        }
        if others.is_empty() && !is_changed {
            let mut traces = files.iter().map(|file| changes.trace(file)).collect::<Result<Vec<_>, _>>()?;
            formats::tell_apart(&mut traces, files);
            return Ok(Self::Traces(traces));
        }
        let several = files.len() > 1;
        let mut runs = Vec::new();
        for file in files {
            let compared = strategies.map(|names| Override::Strategies(names.to_owned()));
            let scenario = changes.draft(file, args, conf).and_then(|draft| lab::prepare(&draft.with(compared)));
            let scenario = scenario.map_err(|diagnostic| match runs.first() {
                Some(Scenario { program: Program::Python { .. }, .. })
                    if !is_scenario(file) && !python::Program::is_program(file) =>
                {
                    diagnostic.help("if this is an argument of the program, put `--` before it")
                }
                _ => diagnostic,
            })?;
            let own = if several && strategies.is_none() { std::slice::from_ref(&scenario) } else { scenario.runs() };
            let shared_name = files.iter().filter(|other| other.file_name() == file.file_name()).count() > 1;
            let name = file.file_name().filter(|_| !shared_name).unwrap_or(file.as_os_str()).to_string_lossy();
            for mut run in own.iter().cloned() {
                if several {
                    run.label = if own.len() > 1 { format!("{name}, {}", run.name()) } else { name.to_string() };
                }
                runs.push(run);
            }
        }
        Ok(Self::Runs(runs))
    }

    /// None for traces.
    pub fn runs(&self) -> &[Scenario] {
        if let Self::Runs(runs) | Self::Beside(runs, _) = self { runs } else { &[] }
    }

    pub fn inputs(&self, files: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
        self.runs().iter().flat_map(Scenario::inputs).chain(files.iter().flat_map(|file| formats::files(file)))
    }

    /// Runs the simulations that stand beside recorded runs.
    pub fn settle(self, lab: &Lab) -> Result<Self, RunError> {
        let Self::Beside(runs, recorded) = self else { return Ok(self) };
        Ok(Self::Traces(recorded.into_iter().chain(lab.traces(&runs)?).collect()))
    }

    pub fn costs(&self, lab: &Lab, printer: Option<Printer>) -> Result<Vec<CostReport>, RunError> {
        match self {
            Self::Runs(runs) | Self::Beside(runs, _) => lab.costs(runs, printer),
            Self::Traces(traces) => Ok(traces.iter().map(|trace| Report::new(trace).into()).collect()),
        }
    }

    /// The traces, with their cost reports if `costed`.
    pub fn traces(self, lab: &Lab, costed: bool) -> Result<(Vec<Trace>, Vec<CostReport>), RunError> {
        let subject = self.settle(lab)?;
        let fresh = lab.traces(subject.runs())?;
        let costs = if costed { subject.costs(lab, None)? } else { Vec::new() };
        Ok((if let Self::Traces(loaded) = subject { loaded } else { fresh }, costs))
    }
}
