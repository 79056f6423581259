//! A grid of runs of the open scenario.

use super::{Waker, Workspace};
use crate::{
    lab::{Progress, Request, Runner, Sweep, Update},
    scenario::{Diagnostic, Draft, Override, Scenario},
};

/// It has a runner of its own, so that a sweep and the runs on screen do not cancel each other.
pub struct SweepRun {
    pub shown: bool,
    pub result: Option<Sweep>,
    pub progress: Option<Progress>,
    /// As `--vary` takes it. Empty leaves the scenario's own `[sweep]`.
    pub vary: String,
    /// The document as it was swept.
    pub swept: Option<Draft>,
    pub problem: Option<Diagnostic>,
    runner: Option<Runner>,
    waker: Waker,
}

impl SweepRun {
    pub fn new(waker: Waker) -> Self {
        let vary = String::new();
        Self { shown: false, result: None, progress: None, vary, swept: None, problem: None, runner: None, waker }
    }

    pub fn is_running(&self) -> bool {
        self.runner.as_ref().is_some_and(Runner::is_busy)
    }

    /// The old chart goes too, as it is not of the values that are typed.
    pub fn cancel(&mut self) {
        if let Some(runner) = self.runner.as_mut().filter(|runner| runner.is_busy()) {
            runner.send(Request::Cancel);
            (self.result, self.problem) = (None, Some(Diagnostic::new("the sweep was cancelled")));
        }
    }

    /// Forgets the old document's sweep.
    pub fn reset(&mut self) {
        self.cancel();
        *self = Self { runner: self.runner.take(), ..Self::new(self.waker.clone()) };
    }

    pub fn show(&mut self, workspace: &Workspace) {
        self.shown = true;
        if let Some(scenario) = workspace.scenario().filter(|_| self.swept.is_none()) {
            self.start(workspace, if scenario.sweep.axes.is_empty() { suggestion(scenario) } else { String::new() });
        }
    }

    pub fn start(&mut self, workspace: &Workspace, vary: String) {
        let (Some(document), Some(scenario)) = (&workspace.document, workspace.scenario()) else { return };
        let mut draft = document.draft();
        (self.swept, self.problem, self.progress, self.vary) = (Some(draft.clone()), None, None, vary);
        if !self.vary.trim().is_empty() {
            draft.overrides.push(Override::Vary(self.vary.clone()));
            let strategies: Vec<_> =
                scenario.compared.iter().filter(|run| run.label.is_empty()).map(Scenario::name).collect();
            draft.overrides.extend((!strategies.is_empty()).then(|| Override::SweptStrategies(strategies.join(","))));
        }
        let runner = self.runner.get_or_insert_with(|| self.waker.runner());
        // The program's files may have changed since the last sweep.
        runner.send(Request::Forget);
        runner.send(Request::Sweep(draft));
    }

    pub fn poll(&mut self) {
        while let Some(update) = self.runner.as_mut().and_then(Runner::poll) {
            match update {
                Update::Progress(progress) => self.progress = Some(progress),
                Update::Rejected(problem) | Update::Stopped(problem) => self.problem = Some(problem),
                Update::Swept(sweep) => self.result = Some(sweep),
                _ => {}
            }
        }
    }
}

/// The cluster as it is, and up to eight times as large.
fn suggestion(scenario: &Scenario) -> String {
    let sizes = [1, 2, 4, 8].map(|factor| scenario.settings.cluster.nodes * factor);
    let sizes: Vec<_> = sizes.iter().filter(|nodes| **nodes <= crate::engine::MAX_NODES).map(u32::to_string).collect();
    format!("cluster.nodes={}", sizes.join(","))
}
