//! `rddlab shell`, and the engine that it or a notebook starts.

use std::path::PathBuf;

use super::{
    Exit, Outcome,
    changes::{Changes, Conf},
};
use crate::{scenario::Diagnostic, session};

#[derive(clap::Args)]
pub(super) struct Shell {
    #[command(flatten)]
    changes: Changes,
}

#[derive(clap::Args)]
pub(super) struct Session {
    #[arg(long)]
    python: PathBuf,
    /// As JSON
    draft: Option<String>,
}

impl Shell {
    pub fn execute(&self, conf: &Conf) -> Outcome {
        let draft = session::draft().with(self.changes.overrides(&[], conf)?);
        let binary =
            std::env::current_exe().map_err(|error| Diagnostic::new(format!("cannot find rddlab: {error}")))?;
        let written = serde_json::to_string(&draft).map_err(|error| Diagnostic::new(error.to_string()))?;
        // Ctrl-C is the prompt's to answer.
        ctrlc::set_handler(|| {}).ok();
        Ok(Exit::success_if(session::prompt(&draft, &[binary.as_ref(), written.as_ref()])?))
    }
}

impl Session {
    pub fn execute(self) -> Outcome {
        let draft = self.draft.map_or_else(|| Ok(session::draft()), |written| serde_json::from_str(&written));
        session::serve(&draft.map_err(|error| Diagnostic::new(format!("this is no scenario: {error}")))?, self.python)?;
        Ok(Exit::Success)
    }
}
