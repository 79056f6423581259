//! All the input lines and results of the selected record, which take another run of the program.

use egui::{ScrollArea, TextStyle, Ui};

use crate::{
    index::Subject,
    lab::{Followed, Request, Runner, Update},
    provenance::Target,
    scenario::Draft,
    trace::RecordId,
    ui::{state::State, widgets::style::bold},
    units::words::counted,
};

pub struct Follow {
    /// As the trace shows it.
    record: String,
    /// The run stops when this is dropped.
    runner: Runner,
    answer: Option<Result<Box<Followed>, String>>,
}

/// The selected record, with its run and its text, if that run can be made again.
pub fn selected(state: &State) -> Option<(&Draft, usize, RecordId, &str)> {
    let (runs, selection) = state.workspace.runs().zip(state.viewport.framing.selection)?;
    let (Subject::Record(id), index) = (selection.subject, runs.own().get(selection.run)?) else { return None };
    Some((runs.draft.as_ref()?, selection.run, id, &index.records.get(id, index.latest())?.text))
}

impl Follow {
    pub fn new(state: &State) -> Self {
        let mut runner = state.waker.runner();
        let Some((draft, run, id, text)) = selected(state) else {
            return Self {
                record: String::new(),
                runner,
                answer: Some(Err("Select a record in the Data view.".into())),
            };
        };
        runner.send(Request::Follow(draft.clone(), run, Target::Record(id)));
        Self { record: text.to_owned(), runner, answer: None }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        while let Some(update) = self.runner.poll() {
            match update {
                Update::Followed(followed) => self.answer = Some(Ok(followed)),
                Update::Rejected(problem) | Update::Stopped(problem) => self.answer = Some(Err(problem.to_string())),
                _ => {}
            }
        }
        match &self.answer {
            None => _ = ui.label(format!("The program runs again, to follow {} through all its records…", self.record)),
            Some(Err(problem)) => _ = ui.label(problem),
            Some(Ok(followed)) => self.show_answer(ui, followed),
        }
    }

    fn show_answer(&self, ui: &mut Ui, followed: &Followed) {
        let room = (ui.ctx().content_rect().height() - 320.0).max(120.0);
        ui.label(format!("{} is in {}.", self.record, followed.place));
        followed.widened.iter().for_each(|sentence| _ = ui.label(format!("{sentence}.")));
        ui.label(bold(format!("It comes from {}", counted(followed.lines.len(), "input line"))));
        rows(ui, "lines", 0.65 * room, &followed.lines, ToString::to_string);
        let results = followed.results.iter().flat_map(|it| it.records.iter().map(|record| (&it.action, record)));
        let results = Vec::from_iter(results);
        ui.label(bold(format!("It reaches {}", counted(results.len(), "result"))));
        rows(ui, "results", 0.35 * room, &results, |(action, record)| format!("{action}: {record}"));
    }
}

/// Only those in sight are laid out, as there may be a million.
fn rows<T>(ui: &mut Ui, name: &str, height: f32, items: &[T], text: impl Fn(&T) -> String) {
    ui.scope(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        ui.spacing_mut().item_spacing.y = 2.0;
        let row = ui.text_style_height(&TextStyle::Monospace);
        let area = ScrollArea::vertical().id_salt(name).max_height(height).auto_shrink([false, true]);
        area.show_rows(ui, row, items.len(), |ui, visible| {
            items[visible].iter().for_each(|item| _ = ui.monospace(text(item)));
        });
    });
}
