//! What is wrong with the document: an error in one of its texts, or the one that its program ended with.

use crate::{
    trace::RunFailure,
    ui::{
        command::Saving,
        state::{Document, Stale, Workspace},
    },
};

pub(super) struct Problem {
    pub text: String,
    /// In a line.
    pub summary: String,
    /// The text and the line at fault, until that text is edited.
    pub place: Option<(Saving, u32)>,
}

impl Problem {
    pub fn of(workspace: &Workspace, document: &Document) -> Option<Self> {
        let code = [Saving::Policy, Saving::Program].map(|part| Some((part, document.code(part)?.name())));
        let mut code = code.into_iter().flatten();
        let problem = match workspace.stale() {
            Some(Stale::Failed(error)) => {
                let place = error.place.as_ref();
                let in_scenario = place
                    .filter(|it| *it.source == *document.text())
                    .map(|_| (Saving::Scenario, "the scenario".into()));
                let part = in_scenario
                    .or_else(|| code.find(|(_, name)| place.is_some_and(|it| it.file.as_deref() == Some(name))));
                let text = match place.zip(part.as_ref()) {
                    Some((place, (Saving::Policy, name))) => format!("{name}:{}: {error}", place.line()),
                    Some((place, (_, name))) => format!("Line {} of {name}: {error}", place.line()),
                    // It points at text that the editor does not show.
                    None if place.is_some() => error.render(false),
                    None => error.to_string(),
                };
                let summary = RunFailure::summary_of(error);
                Self { text, summary, place: part.zip(place).map(|((part, _), place)| (part, place.line())) }
            }
            // The runs on screen are not the last that were tried.
            Some(Stale::Cancelled | Stale::Stopped(_)) => return None,
            _ => {
                let failure = failure(workspace).filter(|_| document.runs_python() && !workspace.queue.is_working())?;
                let place = code.find_map(|(part, name)| Some((part, *failure.lines_in(&name).first()?)));
                Self { text: failure.to_string(), summary: failure.summary(), place }
            }
        };
        let place = problem.place.filter(|_| workspace.is_as_tried());
        let line = place.and_then(|(part, line)| document.code(part)?.text.lines().nth(line.checked_sub(1)? as usize));
        let summary = problem.summary.clone() + line.map_or("", |line| hint(&problem.summary, line));
        Some(Self { place, summary, ..problem })
    }
}

/// For what a program expects of a terminal.
fn hint(summary: &str, line: &str) -> &'static str {
    match summary.split(':').next() {
        Some("IndexError" | "ValueError") if line.contains("argv") => ". Type its arguments in the box below.",
        Some("EOFError") if line.contains("input(") => ". The window has no input to give: read sys.argv instead.",
        _ => "",
    }
}

fn failure(workspace: &Workspace) -> Option<&RunFailure> {
    let run = workspace.runs()?.show.runs.first()?;
    run.ending(run.latest())?.err()
}
