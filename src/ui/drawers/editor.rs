//! The editor: the program, its policy and its scenario, over what the program printed and saved.

use egui::{Button, Id, Key, Modifiers, Popup, ScrollArea, Sides, TextEdit, Ui};

use super::{
    files::Viewer,
    notebook::Notebook,
    problem::Problem,
    results::{Printed, Results, Tab},
};
use crate::{
    scenario::MAX_TEXT,
    ui::{
        command::{Command, Drawer, Edit, File, Question, Saving},
        panels::menus,
        state::{Document, Stale, State, UNTITLED},
        widgets::{
            buttons::{Commands, close, primary, tab},
            markdown, style,
            text_box::TextBox,
        },
    },
};

/// Seconds without a key before what was typed runs.
const TOML_PAUSE: f64 = 0.12;
const POLICY_PAUSE: f64 = 0.3;
const PYTHON_PAUSE: f64 = 0.8;
/// The room that its button needs.
const ADVICE: f32 = 112.0;
const LEAST_HEIGHT: f32 = 360.0;
/// Run and Stop take each other's place.
const RUN: [f32; 2] = [64.0, 0.0];

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Task,
    Text(Saving),
    File,
}

pub(super) struct Editor {
    chosen: Option<Shown>,
    /// A lab's hand-out.
    task: Option<String>,
    viewer: Option<Viewer>,
    /// A program needs no TOML, so that tab waits to be asked for.
    has_scenario_tab: bool,
    /// Off unless asked for, since half-written Python can do anything.
    runs_python_as_typed: bool,
    /// When to run what has been typed.
    due: Option<f64>,
    /// While they are being typed, when their quotes may not match yet.
    arguments: Option<String>,
    /// The text at fault was brought into sight for this error.
    last_error: Option<String>,
    /// Sets this document's text boxes apart from the last one's, whose typing must not be undone into it.
    id: Id,
    notebook: Notebook,
    results: Results,
}

impl Editor {
    pub(super) fn new(ui: &Ui, document: &Document) -> Self {
        let (id, task) = (Id::unique(("editor", ui.ctx().cumulative_pass_nr())), document.task());
        let is_fresh = task.is_some() && !document.is_dirty() && !document.is_untrusted();
        // A notebook's output is under its cells.
        let has_output = is_script(document) || document.has_policy();
        Self {
            chosen: is_fresh.then_some(Shown::Task),
            task,
            viewer: None,
            has_scenario_tab: document.file().is_some() && !document.is_lab(),
            runs_python_as_typed: false,
            due: None,
            arguments: None,
            last_error: None,
            id,
            notebook: Notebook::default(),
            results: Results { tab: has_output.then_some(Tab::Output), id, share: None },
        }
    }

    pub(super) fn run_what_was_typed(&mut self, ui: &Ui, out: &mut Commands) {
        let now = ui.input(|input| input.time);
        if self.due.take_if(|due| now >= *due).is_some() {
            out.push(Edit::RunTyped { python: self.runs_python_as_typed });
        }
        if let Some(due) = self.due {
            ui.ctx().request_repaint_after_secs((due - now) as f32);
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, state: &State, document: &Document, out: &mut Commands) {
        let (workspace, theme) = (&state.workspace, state.viewport.framing.theme);
        let problem = Problem::of(workspace, document);
        self.viewer = self.viewer.take().and_then(|viewer| viewer.renewed(ui, workspace));
        self.chosen.take_if(|chosen| *chosen == Shown::File && self.viewer.is_none());
        self.bring_into_sight(problem.as_ref(), document, state);
        let shown = self.shown(document);
        self.has_scenario_tab |= shown == Shown::Text(Saving::Scenario);
        self.toolbar(ui, state, document, out);
        self.tabs(ui, document);
        if document.runs_python() && document.program().is_none() {
            ui.weak(format!("Its program can be edited here only if it is a UTF-8 file of at most {MAX_TEXT}."));
        }

        let by_policy = workspace.runs().and_then(|runs| Some(&*runs.show.runs.first()?.trace().policy()?.printed));
        let by_policy = by_policy.filter(|text| !text.is_empty() && shown == Shown::Text(Saving::Policy));
        let error = problem.as_ref().map(|problem| problem.text.trim_end());
        let printed = Printed { pieces: &workspace.transcript.pieces, error, by_policy };
        // A phone's keyboard leaves room only for the text that is being typed.
        let focused = ui.memory(|memory| memory.focused()).filter(|_| ui.ctx().text_edit_focused());
        let is_cramped =
            ui.available_height() < LEAST_HEIGHT && focused.is_some_and(|id| id != self.id.with("arguments"));
        if !is_cramped && let Some(file) = self.results.show(ui, workspace, &printed, theme, out) {
            let id = self.id.with(ui.ctx().cumulative_pass_nr());
            (self.viewer, self.chosen) = (Some(Viewer::new(ui, file, &workspace.transcript, id)), Some(Shown::File));
        }
        if shown == Shown::Text(Saving::Program) && is_script(document) && !is_cramped {
            let frame = egui::Frame::NONE.inner_margin(egui::Margin { top: 8, ..Default::default() });
            let below = egui::Panel::bottom("arguments").resizable(false).show_separator_line(false).frame(frame);
            below.exact_size(ui.spacing().interact_size.y + 8.0).show(ui, |ui| match document.twin() {
                Some(_) => _ = ui.horizontal_centered(|ui| ui.weak("The same in PySpark. Press Run to watch it.")),
                None => self.arguments(ui, document, out),
            });
        }
        match shown {
            Shown::Text(part) => self.edit(ui, state, document, part, problem.as_ref(), out),
            Shown::Task | Shown::File => {
                style::sheet(theme).inner_margin(8).show(ui, |ui| {
                    ui.set_min_size(ui.available_size());
                    let scrolled = ScrollArea::vertical().id_salt(self.id).auto_shrink(false).min_scrolled_height(0.0);
                    match self.viewer.as_ref().filter(|_| shown == Shown::File) {
                        Some(viewer) => viewer.show(ui, theme),
                        None => scrolled.show(ui, |ui| markdown::show(ui, self.task.as_deref().unwrap_or(""))).inner,
                    }
                });
            }
        }
    }

    /// A new error shows itself, and its line, unless the lab has only just been opened.
    fn bring_into_sight(&mut self, problem: Option<&Problem>, document: &Document, state: &State) {
        let text = problem.map(|problem| problem.text.clone());
        if text == self.last_error || state.workspace.queue.is_working() {
            return;
        }
        self.last_error = text;
        let Some(problem) = problem else { return };
        let is_in_a_cell = document.program().is_some_and(|it| it.is_notebook())
            && matches!(problem.place, Some((Saving::Program, _)));
        self.results.tab = if is_in_a_cell { self.results.tab } else { Some(Tab::Output) };
        if self.chosen != Some(Shown::Task) && self.due.is_none() {
            self.chosen = problem.place.map(|(part, _)| Shown::Text(part)).or(self.chosen);
        }
    }

    fn shown(&self, document: &Document) -> Shown {
        let exists = |shown: &Shown| !matches!(*shown, Shown::Text(part) if name_of(document, part).is_none());
        let mut choices = self.chosen.into_iter().chain([Saving::Policy, Saving::Program].map(Shown::Text));
        choices.find(exists).unwrap_or(Shown::Text(Saving::Scenario))
    }

    /// There is no row for one alone.
    fn tabs(&mut self, ui: &mut Ui, document: &Document) {
        let parts =
            [Saving::Policy, Saving::Program].into_iter().chain(self.has_scenario_tab.then_some(Saving::Scenario));
        let tabs = (self.task.as_ref().map(|_| (Shown::Task, "Task".to_owned())).into_iter())
            .chain(parts.filter_map(|part| Some((Shown::Text(part), name_of(document, part)?))))
            .chain(self.viewer.as_ref().map(|viewer| (Shown::File, viewer.name())));
        let (shown, tabs) = (self.shown(document), Vec::from_iter(tabs));
        if tabs.len() > 1 {
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing = [0.0; 2].into();
                for (choice, name) in tabs {
                    self.chosen = tab(ui, &name, choice == shown).clicked().then_some(choice).or(self.chosen);
                }
            });
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, state: &State, document: &Document, out: &mut Commands) {
        let (palette, shown) = (state.viewport.framing.theme.palette(), self.shown(document));
        let corner = |ui: &mut Ui| {
            let close = close(ui, "Close", palette);
            (close, (shown != Shown::File).then(|| ui.add(Button::new("Options").frame_when_inactive(false))))
        };
        let buttons = |ui: &mut Ui| match self.viewer.as_ref().filter(|_| shown == Shown::File) {
            Some(viewer) => viewer.buttons(ui, out),
            None => self.buttons(ui, state, document, out),
        };
        let (_, (close, options)) = Sides::new().shrink_left().truncate().show(ui, buttons, corner);
        out.on_click(close, Drawer::Editor);
        options.iter().for_each(|button| _ = Popup::menu(button).show(|ui| self.options(ui, document, out)));
    }

    fn buttons(&mut self, ui: &mut Ui, state: &State, document: &Document, out: &mut Commands) {
        let (workspace, palette) = (&state.workspace, state.viewport.framing.theme.palette());
        let twin = document.twin().filter(|_| self.shown(document) == Shown::Text(Saving::Program));
        let runs_when_asked = document.runs_python() || document.has_policy() || twin.is_some();
        if runs_when_asked && (workspace.queue.is_working() || workspace.queue.is_checking()) {
            out.button(ui, Button::new("Stop").min_size(RUN.into()), Command::Cancel);
        } else if runs_when_asked {
            let run = ui.add(primary("Run", palette).min_size(RUN.into()));
            out.0.extend(twin.filter(|_| run.clicked()).map(|text| Edit::ProgramText(text.into()).into()));
            if out.on_click(run, File::Run).clicked() && document.program().is_none_or(|it| !it.is_notebook()) {
                self.results.tab = Some(Tab::Output);
            }
        }
        if workspace.has_checks() {
            let may_check = workspace.queue.is_idle() && !matches!(workspace.stale(), Some(Stale::Untrusted));
            if ui.add_enabled(may_check, Button::new("Check")).clicked() {
                out.push(File::Check);
                self.results.tab = Some(Tab::Checks);
            }
        }
        if twin.is_none() {
            out.button(ui, Button::new("Save"), File::Save(None));
        }
        match menus::advice_label(state).filter(|_| ui.available_width() > ADVICE && workspace.is_current()) {
            Some(label) => _ = out.button(ui, Button::new(label).frame_when_inactive(false), Question::Advice),
            None if !runs_when_asked => _ = ui.weak("It runs as you type."),
            None => {}
        }
    }

    fn options(&mut self, ui: &mut Ui, document: &Document, out: &mut Commands) {
        if document.runs_python() {
            ui.checkbox(&mut self.runs_python_as_typed, "Run as I type");
        }
        out.menu_item(ui, "Set up the cluster", false, Drawer::Setup);
        if ui.button("Edit the scenario").clicked() {
            self.chosen = Some(Shown::Text(Saving::Scenario));
        }
        if !document.has_policy() && ui.button("Add a policy").clicked() {
            out.push(Edit::AddPolicy);
            self.chosen = Some(Shown::Text(Saving::Policy));
        }
    }

    fn arguments(&mut self, ui: &mut Ui, document: &Document, out: &mut Commands) {
        ui.horizontal(|ui| {
            let (label, mut text) =
                (ui.weak("Arguments"), self.arguments.take().unwrap_or_else(|| document.arguments()));
            let field = TextEdit::singleline(&mut text).id(self.id.with("arguments")).font(egui::TextStyle::Monospace);
            let field = field.hint_text("for sys.argv").align(egui::Align2::LEFT_CENTER);
            let field = ui.add_sized([ui.available_width(), ui.spacing().interact_size.y], field).labelled_by(label.id);
            if field.changed() {
                out.0.extend([Edit::Arguments(text.clone()), Edit::HoldPython].map(Command::from));
            }
            if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
                out.push(File::Run);
            }
            self.arguments = field.has_focus().then_some(text);
        });
    }

    fn edit(
        &mut self,
        ui: &mut Ui,
        state: &State,
        document: &Document,
        part: Saving,
        problem: Option<&Problem>,
        out: &mut Commands,
    ) {
        let error = problem.and_then(|it| it.place.filter(|(at, _)| *at == part).map(|(_, line)| (line, &*it.summary)));
        let (code, theme) = (document.code(part), state.viewport.framing.theme);
        let (id, is_python) = (self.id.with(name_of(document, part)), part != Saving::Scenario);
        let playing = code.and_then(|code| state.line_playing(&code.name()));
        let text_box = |name| TextBox {
            id,
            name,
            is_python,
            first_line: 1,
            error,
            playing,
            marked: &[],
            is_fixed: false,
            size: style::CODE,
            theme,
        };
        let edit = match code {
            None if is_python => {
                text_box("Program text").fill(ui, document.twin().unwrap_or("")).map(Edit::ProgramText)
            }
            None => text_box("Scenario text").fill(ui, document.text()).map(Edit::ScenarioText),
            Some(policy) if part == Saving::Policy => {
                text_box("Policy text").fill(ui, &policy.text).map(Edit::PolicyText)
            }
            Some(program) if program.is_notebook() && self.notebook.read(&program.path, &program.text) => {
                let error = problem.map(|problem| problem.text.trim_end());
                // As in Jupyter.
                if ui.input_mut(|input| input.consume_key(Modifiers::SHIFT, Key::Enter)) {
                    out.push(File::Run);
                }
                self.notebook.edit(ui, text_box(""), &state.workspace.transcript, error).map(Edit::ProgramText)
            }
            Some(program) => text_box("Program text").fill(ui, &program.text).map(Edit::ProgramText),
        };
        if let Some(edit) = edit {
            out.push(edit);
            out.0.extend((!self.runs_python_as_typed && part != Saving::Policy).then_some(Edit::HoldPython.into()));
            let pause = match part {
                Saving::Policy => POLICY_PAUSE,
                _ if document.runs_python() && self.runs_python_as_typed => PYTHON_PAUSE,
                _ => TOML_PAUSE,
            };
            self.due = Some(ui.input(|input| input.time) + pause);
        }
    }
}

/// Of its tab, if the document has that part.
fn name_of(document: &Document, part: Saving) -> Option<String> {
    match (part, document.code(part)) {
        (Saving::Scenario, _) => Some(if document.file().is_some() { document.name() } else { "Scenario".into() }),
        (Saving::Program, None) => document.twin().map(|_| UNTITLED.into()),
        (_, code) => code.map(|code| code.name()),
    }
}

fn is_script(document: &Document) -> bool {
    document.program().is_some_and(|program| !program.is_notebook()) || document.twin().is_some()
}
