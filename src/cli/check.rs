//! `rddlab check`.

use std::path::{Path, PathBuf};

use super::{
    Ending, Outcome, Terminal,
    changes::{Changes, Conf},
};
use crate::{
    lab::{self, Halt, Lab},
    replay::report::counted,
    scenario::{Mistake, Place, is_trace},
    trace,
};

#[derive(clap::Args)]
pub(super) struct Check {
    /// Scenarios, programs, traces or built-in names
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The programs' own arguments
    #[arg(last = true)]
    args: Vec<String>,
    #[command(flatten)]
    changes: Changes,
}

/// What was checked, and what did not hold.
struct Verdict {
    scope: String,
    failures: Vec<String>,
}

impl Check {
    /// Bad input in one file does not keep the others from being checked.
    pub fn execute(&self, conf: &Conf, terminal: &Terminal) -> Outcome {
        let lab = terminal.lab();
        let (mut failed, mut unreadable) = (0, 0);
        for file in &self.files {
            let name = file.display();
            match if is_trace(file) { self.trace(file) } else { self.scenario(file, conf, &lab) } {
                Ok(Verdict { scope, failures }) => {
                    terminal.say(&format!("{} {name} ({scope})", if failures.is_empty() { "ok  " } else { "FAIL" }));
                    failures.iter().for_each(|line| terminal.say(&format!("     {}", line.replace('\n', "\n     "))));
                    failed += u64::from(!failures.is_empty());
                }
                Err(Halt::Mistake(mistake)) if self.files.len() > 1 => {
                    terminal.mistake(&mistake);
                    unreadable += 1;
                }
                Err(halt) => return Err(halt),
            }
        }
        if self.files.len() > 1 {
            terminal.say(&format!("{} passed, {failed} failed", self.files.len() as u64 - failed - unreadable));
        }
        match unreadable {
            0 => Ok(Ending::fine_if(failed == 0)),
            count => Err(Mistake::new(format!("{} could not be checked", counted(count, "file"))).into()),
        }
    }

    fn scenario(&self, file: &Path, conf: &Conf, lab: &Lab) -> Result<Verdict, Halt> {
        let scenario = lab::prepare(&self.changes.draft(file, &self.args, conf)?)?;
        let failures = lab.check(&scenario)?.into_iter().map(|unmet| match unmet.place {
            Some(ref place @ Place { file: Some(ref file), .. }) => {
                format!("{file}:{}: {}", place.line(), unmet.message)
            }
            _ => unmet.message,
        });
        Ok(Verdict { scope: counted(scenario.expect.len() as u64, "expectation"), failures: failures.collect() })
    }

    fn trace(&self, path: &Path) -> Result<Verdict, Halt> {
        let trace = self.changes.trace(path)?;
        let failures = trace::check::check(&trace).iter().map(ToString::to_string).collect();
        Ok(Verdict { scope: counted(trace.events.len() as u64, "event"), failures })
    }
}
