//! The editor: the scenario's TOML and its Python program, with any error below them.

use egui::{Button, Panel, RichText, ScrollArea, Ui};

use super::{code::TextBox, notebook::Notebook};
use crate::{
    scenario::MAX_TEXT,
    trace::RunFailure,
    ui::{App, app::Stale, bench::Cause, command::Command, style},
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

impl App {
    pub(super) fn run_what_was_typed(&mut self) {
        let now = self.now();
        if self.drawers.editor.due.take_if(|due| now >= *due).is_some() {
            self.rerun(Cause::Typed);
        }
        if let Some(due) = self.drawers.editor.due {
            self.context.request_repaint_after_secs((due - now) as f32);
        }
    }

    fn line_of_mistake(&self) -> Option<u32> {
        let Some(Stale::Diagnostic(mistake)) = &self.stale else { return None };
        let text = self.document.as_ref()?.text();
        mistake.place.as_ref().filter(|place| *place.source == *text).map(|place| place.line())
    }

    /// What is wrong with the document: a mistake in it, or the error that its program ended with.
    fn error(&self) -> Option<String> {
        match &self.stale {
            Some(Stale::Diagnostic(mistake)) => Some(match (self.line_of_mistake(), &mistake.place) {
                // It points at text that the editor does not show.
                (None, Some(_)) => mistake.render(false),
                (line, _) => {
                    let place = line.map_or(String::new(), |line| format!("Line {line} of the scenario: "));
                    mistake.help.iter().fold(place + &mistake.message, |text, help| format!("{text}\nhelp: {help}"))
                }
            }),
            _ => self.failure().map(ToString::to_string),
        }
    }

    fn failure(&self) -> Option<&RunFailure> {
        let run =
            self.show.as_ref()?.runs.first().filter(|_| self.document.as_ref().is_some_and(|it| it.runs_python()))?;
        run.ending(run.latest())?.err()
    }

    pub(super) fn editor(&mut self, ui: &mut Ui) {
        let Some(document) = &self.document else { return };
        let program = document.program.as_ref().map(|program| program.name());
        let scenario = if document.file().is_some() { document.name() } else { "scenario".into() };
        let runs_python = document.runs_python();
        ui.horizontal_wrapped(|ui| {
            if let Some(program) = &program {
                ui.selectable_value(&mut self.drawers.editor.on_scenario, false, program);
                ui.selectable_value(&mut self.drawers.editor.on_scenario, true, scenario);
            }
            if runs_python {
                self.offer(ui, Button::new("Run"), Command::Run);
                ui.add_enabled_ui(self.bench.is_working(), |ui| self.offer(ui, Button::new("Stop"), Command::Cancel));
            }
            self.offer(ui, Button::new("Save"), Command::Save);
            match runs_python {
                true => ui.checkbox(&mut self.drawers.editor.runs_python_as_typed, "Run as I type"),
                false => ui.weak("It runs as you type."),
            }
        });
        if runs_python && program.is_none() {
            ui.weak(format!("Its program can be edited here only if it is a UTF-8 file of at most {MAX_TEXT}."));
        }
        #[cfg(target_arch = "wasm32")]
        self.list_files(ui);
        let failure = self.failure().cloned();
        let (error, scenario_line) = (self.error(), self.line_of_mistake());
        if let Some(error) = &error {
            let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(0, 8));
            Panel::bottom("error").resizable(false).show_separator_line(false).frame(frame).show(ui, |ui| {
                style::problem(self.framing.theme).show(ui, |ui| {
                    let scrolled =
                        ScrollArea::vertical().max_height(200.0).min_scrolled_height(200.0).auto_shrink([false, true]);
                    scrolled.show(ui, |ui| {
                        ui.add(egui::Label::new(RichText::new(error.trim_end()).monospace()).wrap().selectable(true))
                    });
                });
            });
        }

        let (now, theme, editor) = (self.now(), self.framing.theme, &mut self.drawers.editor);
        let Some(document) = &mut self.document else { return };
        let id = *editor.id.get_or_insert_with(|| egui::Id::unique(("editor", ui.ctx().cumulative_pass_nr())));
        let text_box = |id, name, marked| TextBox { id, name, first_line: 1, marked, theme };
        match document.program.as_mut().filter(|_| !editor.on_scenario) {
            Some(program) => {
                let id = id.with(&program.path);
                let line = marked_line(&self.stale, failure, &program.name());
                let edited = match program.is_notebook() && editor.notebook.read(&program.path, &program.text) {
                    true => editor.notebook.edit(ui, id, line, theme),
                    false => text_box(id, "Program text", line).fill(ui, &program.text),
                };
                let Some(text) = edited else { return };
                program.text = text;
            }
            None => {
                let Some(text) = text_box(id, "Scenario text", scenario_line).fill(ui, document.text()) else {
                    return;
                };
                document.set_text(text);
            }
        }
        match (document.runs_python(), editor.runs_python_as_typed) {
            (false, _) => editor.due = Some(now + TOML_PAUSE),
            (true, true) => editor.due = Some(now + PYTHON_PAUSE),
            (true, false) => _ = self.stale.get_or_insert(Stale::Unrun),
        }
        if self.opening_traces.is_some() {
            // They would take the place of what has just been typed.
            self.cancel();
        }
        self.context.request_repaint();
    }
}

/// The line of the program that is at fault.
fn marked_line(stale: &Option<Stale>, failure: Option<RunFailure>, file: &str) -> Option<u32> {
    match stale {
        Some(Stale::Diagnostic(error)) => {
            error.place.as_ref().filter(|place| place.file.as_deref() == Some(file)).map(|place| place.line())
        }
        _ => failure?.lines_in(file).first().copied(),
    }
}
