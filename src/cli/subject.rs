//! The FILE arguments of a command that sets runs side by side.

use std::path::{Path, PathBuf};

use super::changes::{Changes, Conf};
use crate::{
    lab::{self, Halt, Lab, Printer},
    replay::report::{Bill, Report},
    scenario::{Mistake, Override, Place, Program, Scenario, is_trace},
    trace::Trace,
};

pub(super) enum Subject {
    Runs(Vec<Scenario>),
    Traces(Vec<Trace>),
}

impl Subject {
    /// The runs that one scenario compares, or else each file's own run. `strategies` multiplies either.
    pub fn read(
        files: &[PathBuf],
        args: &[String],
        strategies: Option<&str>,
        changes: &Changes,
        conf: &Conf,
    ) -> Result<Self, Mistake> {
        if files.iter().all(|file| is_trace(file)) {
            if let Some(names) = strategies {
                let place = Place::argument("--strategies", names);
                return Err(place.mistake("a trace has its one strategy").help("name the scenario that made it"));
            }
            return files.iter().map(|file| changes.trace(file)).collect::<Result<_, _>>().map(Self::Traces);
        }
        let several = files.len() > 1;
        let mut runs = Vec::new();
        for file in files {
            let compared = strategies.map(|names| Override::Strategies(names.to_owned()));
            let scenario = changes.draft(file, args, conf).and_then(|draft| lab::prepare(&draft.with(compared)));
            let scenario = scenario.map_err(|mistake| match runs.first() {
                Some(Scenario { program: Program::Python { .. }, .. }) if !looks_runnable(file) => {
                    mistake.help("if this is an argument of the program, put `--` before it")
                }
                _ => mistake,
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
        if let Self::Runs(runs) = self { runs } else { &[] }
    }

    pub fn inputs(&self, files: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
        self.runs().iter().flat_map(Scenario::inputs).chain(files.iter().filter(|file| file.is_file()).cloned())
    }

    pub fn bills(&self, lab: &Lab, printer: Option<Printer>) -> Result<Vec<Bill>, Halt> {
        match self {
            Self::Runs(runs) => lab.bills(runs, printer),
            Self::Traces(traces) => Ok(traces.iter().map(|trace| Report::new(trace).into()).collect()),
        }
    }

    /// The traces, with their bills if `costed`.
    pub fn traces(self, lab: &Lab, costed: bool) -> Result<(Vec<Trace>, Vec<Bill>), Halt> {
        let fresh = lab.traces(self.runs())?;
        let bills = if costed { self.bills(lab, None)? } else { Vec::new() };
        Ok((if let Self::Traces(loaded) = self { loaded } else { fresh }, bills))
    }
}

fn looks_runnable(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ["toml", "py", "ipynb"].iter().any(|known| ending == *known))
}
