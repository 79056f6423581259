//! The editor: the scenario's TOML and its Python program, with any error below them.

use egui::{Button, Panel, RichText, ScrollArea, Ui};

use super::notebook::Notebook;
use crate::{
    scenario::MAX_TEXT,
    trace::RunFailure,
    ui::{
        command::{Command, Edit, File},
        state::{Document, Stale, State, Workspace},
        widgets::{buttons::Commands, style, text_box::TextBox},
    },
};

/// Seconds without a key before what was typed runs.
const TOML_PAUSE: f64 = 0.12;
const PYTHON_PAUSE: f64 = 0.8;

#[derive(Default)]
pub(super) struct Editor {
    /// Shows the scenario even though there is a program.
    on_scenario: bool,
    /// Off unless asked for, since half-written Python can do anything.
    runs_python_as_typed: bool,
    /// When to run what has been typed.
    due: Option<f64>,
    /// Sets this document's text boxes apart from the last one's, whose typing must not be undone into it.
    id: Option<egui::Id>,
    notebook: Notebook,
}

impl Editor {
    pub(super) fn run_what_was_typed(&mut self, ui: &Ui, out: &mut Commands) {
        let now = ui.input(|input| input.time);
        if self.due.take_if(|due| now >= *due).is_some() {
            out.push(Edit::RunTyped { python: self.runs_python_as_typed });
        }
        if let Some(due) = self.due {
            ui.ctx().request_repaint_after_secs((due - now) as f32);
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, state: &State, out: &mut Commands) {
        let (workspace, theme) = (&state.workspace, state.viewport.framing.theme);
        let Some(document) = &workspace.document else { return };
        self.show_buttons(ui, workspace, document, out);
        #[cfg(target_arch = "wasm32")]
        crate::ui::page::list_files(ui, document, out);
        if let Some(error) = error(workspace) {
            let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(0, 8));
            Panel::bottom("error").resizable(false).show_separator_line(false).frame(frame).show(ui, |ui| {
                style::problem(theme).show(ui, |ui| {
                    let scrolled =
                        ScrollArea::vertical().max_height(200.0).min_scrolled_height(200.0).auto_shrink([false, true]);
                    scrolled.show(ui, |ui| {
                        ui.add(egui::Label::new(RichText::new(error.trim_end()).monospace()).wrap().selectable(true))
                    });
                });
            });
        }

        let id = *self.id.get_or_insert_with(|| egui::Id::unique(("editor", ui.ctx().cumulative_pass_nr())));
        let text_box = |id, name, marked| TextBox { id, name, first_line: 1, marked, theme };
        let edit = match document.program.as_ref().filter(|_| !self.on_scenario) {
            Some(program) => {
                let (id, line) = (id.with(&program.path), program_line(workspace, &program.name()));
                let edited = match program.is_notebook() && self.notebook.read(&program.path, &program.text) {
                    true => self.notebook.edit(ui, id, line, theme),
                    false => text_box(id, "Program text", line).fill(ui, &program.text),
                };
                edited.map(Edit::ProgramText)
            }
            None => text_box(id, "Scenario text", scenario_line(workspace))
                .fill(ui, document.text())
                .map(Edit::ScenarioText),
        };
        if let Some(edit) = edit {
            out.push(edit);
            out.0.extend((!self.runs_python_as_typed).then_some(Edit::HoldPython.into()));
            let pause = if document.runs_python() && self.runs_python_as_typed { PYTHON_PAUSE } else { TOML_PAUSE };
            self.due = Some(ui.input(|input| input.time) + pause);
        }
    }

    fn show_buttons(&mut self, ui: &mut Ui, workspace: &Workspace, document: &Document, out: &mut Commands) {
        ui.horizontal_wrapped(|ui| {
            if let Some(program) = &document.program {
                let scenario = if document.file().is_some() { document.name() } else { "scenario".into() };
                ui.selectable_value(&mut self.on_scenario, false, program.name());
                ui.selectable_value(&mut self.on_scenario, true, scenario);
            }
            if document.runs_python() {
                out.button(ui, Button::new("Run"), File::Run);
                ui.add_enabled_ui(workspace.queue.is_working(), |ui| {
                    out.button(ui, Button::new("Stop"), Command::Cancel)
                });
            }
            out.button(ui, Button::new("Save"), File::Save(None));
            match document.runs_python() {
                true => ui.checkbox(&mut self.runs_python_as_typed, "Run as I type"),
                false => ui.weak("It runs as you type."),
            }
        });
        if document.runs_python() && document.program.is_none() {
            ui.weak(format!("Its program can be edited here only if it is a UTF-8 file of at most {MAX_TEXT}."));
        }
    }
}

/// What is wrong with the document: an error in it, or the one that its program ended with.
fn error(workspace: &Workspace) -> Option<String> {
    let Some(Stale::Failed(error)) = workspace.stale() else { return failure(workspace).map(ToString::to_string) };
    Some(match (scenario_line(workspace), &error.place) {
        // It points at text that the editor does not show.
        (None, Some(_)) => error.render(false),
        (None, None) => error.to_string(),
        (Some(line), _) => format!("Line {line} of the scenario: {error}"),
    })
}

fn failure(workspace: &Workspace) -> Option<&RunFailure> {
    let run = workspace
        .runs()?
        .show
        .runs
        .first()
        .filter(|_| workspace.document.as_ref().is_some_and(Document::runs_python))?;
    run.ending(run.latest())?.err()
}

/// The line of the scenario that is at fault.
fn scenario_line(workspace: &Workspace) -> Option<u32> {
    let (Stale::Failed(error), text) = (workspace.stale()?, workspace.document.as_ref()?.text()) else { return None };
    error.place.as_ref().filter(|place| *place.source == *text).map(|place| place.line())
}

fn program_line(workspace: &Workspace, file: &str) -> Option<u32> {
    match workspace.stale() {
        Some(Stale::Failed(error)) => {
            error.place.as_ref().filter(|place| place.file.as_deref() == Some(file)).map(|place| place.line())
        }
        _ => failure(workspace)?.lines_in(file).first().copied(),
    }
}
