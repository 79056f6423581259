//! `rddlab [FILE]`: the window, or its comparison as text where there can be none.

use std::path::PathBuf;

use super::{
    Outcome, Terminal,
    changes::{Changes, Conf},
    compare,
};
use crate::{
    lab,
    replay::report::{Bill, Report},
    scenario::{self, is_trace},
};

#[derive(clap::Args)]
pub(super) struct Open {
    /// Open this in the window [default: PageRank losing a node, lineage above Hadoop]
    file: Option<PathBuf>,
    /// The program's own arguments
    #[arg(last = true)]
    args: Vec<String>,
    #[command(flatten)]
    changes: Changes,
}

impl Open {
    pub fn execute(&self, conf: &Conf, terminal: &Terminal) -> Outcome {
        let file = self.file.clone().unwrap_or_else(|| scenario::FIRST.into());
        let ending = if is_trace(&file) {
            compare::show(&[Bill::from(Report::new(&self.changes.trace(&file)?))], &[], terminal)
        } else {
            let scenario = lab::prepare(&self.changes.draft(&file, &self.args, conf)?)?;
            compare::show(&terminal.lab().bills(scenario.runs(), None)?, scenario.runs(), terminal)
        };
        Ok(ending)
    }
}
