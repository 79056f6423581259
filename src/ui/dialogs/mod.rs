//! Dialogs. One is open at a time, and playback waits while it is.

mod advice;
mod file_form;
pub mod follow;
mod gallery;
mod lessons;

use egui::{Context, Grid, Id, Modal, ScrollArea, Sides, Ui};

use self::{file_form::FileForm, gallery::Gallery, lessons::Lessons};
use super::{
    command::{Command, Departure, File, Question, Saving},
    host::IN_BROWSER,
    keys::SECTIONS,
    state::{Content, Edits, ExportForm, Recent, State},
    widgets::{
        buttons::{Commands, close},
        style::{self, bold},
    },
};
use crate::{python::SavedFile, scene::Size};

/// In a lower window, a dialog has narrow margins.
const LOW: f32 = 560.0;
const SIZES: [Size; 3] = [Size::new(1280.0, 720.0), Size::new(1920.0, 1080.0), Size::new(3840.0, 2160.0)];

/// A [`Question`], with what the user has entered so far.
pub enum Dialog {
    Gallery(Gallery),
    Lessons(Lessons),
    Lab(String, FileForm),
    Advice,
    Follow(follow::Follow),
    Keys,
    Unsaved(Departure),
    Conflict(String),
    Save(Saving, FileForm, Option<Departure>),
    Export(ExportForm, FileForm),
    Copy(SavedFile, FileForm),
}

impl Dialog {
    pub fn new(question: Question, state: &State, recent: &Recent) -> Self {
        let form = |path, problem| FileForm::new(path, problem, state.waker.clone());
        match question {
            Question::Open(failed) => {
                let (path, problem) = failed.unzip();
                Self::Gallery(Gallery::new(form(path.unwrap_or_default(), problem), recent))
            }
            Question::Lessons => Self::Lessons(Lessons::new()),
            Question::Lab(name, folder, problem) => Self::Lab(name, form(folder, problem)),
            Question::Advice => Self::Advice,
            Question::Follow => Self::Follow(follow::Follow::new(state)),
            Question::Keys => Self::Keys,
            Question::Unsaved(departure) => Self::Unsaved(departure),
            Question::Conflict(name) => Self::Conflict(name),
            Question::Save(saving, path, problem, then) => Self::Save(saving, form(path, problem), then),
            Question::Copy(file, path, problem) => Self::Copy(file, form(path, problem)),
            Question::Export(failed) => {
                let (export, problem) = failed.unzip();
                let (content, path) = (Content::Png, state.workspace.path_beside(Content::Png.extension()));
                let export = export.unwrap_or(ExportForm { content, size: SIZES[0], bare: false, path });
                Self::Export(export.clone(), form(export.path, problem))
            }
        }
    }

    /// False once it is closed.
    pub fn show(&mut self, context: &Context, state: &State, out: &mut Commands) -> bool {
        let (name, width) = match self {
            Self::Gallery(_) => ("Open", 800.0f32),
            Self::Lessons(_) => ("Lessons", 1144.0),
            Self::Lab(..) => ("Start a lab", 720.0),
            Self::Advice => ("Advice", 880.0),
            Self::Follow(_) => ("Follow a record", 880.0),
            Self::Keys => ("Keys", 880.0),
            Self::Unsaved(_) => ("Unsaved work", 480.0),
            Self::Conflict(_) => ("Changed on disk", 480.0),
            Self::Save(Saving::Scenario, ..) => ("Save as a scenario", 720.0),
            Self::Save(Saving::Policy, ..) => ("Save the policy", 720.0),
            Self::Save(Saving::Program, ..) => ("Save the program", 720.0),
            Self::Export(..) => ("Export", 720.0),
            Self::Copy(..) => ("Save a copy", 720.0),
        };
        let (room, palette) = (context.content_rect().size(), state.viewport.framing.theme.palette());
        let margin = if room.x < style::PHONE || room.y < LOW { 12.0 } else { 24.0 };
        let frame = egui::Frame::window(&context.global_style()).inner_margin(margin);
        let modal = Modal::new(Id::unique(name)).frame(frame).show(context, |ui| {
            ui.set_width(width.min(room.x - 3.0 * margin));
            let (_, close) = Sides::new().show(ui, |ui| ui.heading(name), |ui| close(ui, "Close the dialog", palette));
            if matches!(self, Self::Lessons(_)) {
                self.contents(ui, state, out);
            } else {
                let height = room.y - 3.0 * margin - close.rect.height() - 16.0;
                let scrolled = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
                scrolled.show(ui, |ui| self.contents(ui, state, out));
            }
            if close.clicked() {
                ui.close();
            }
        });
        let closes = modal.should_close();
        if closes {
            context.request_repaint();
        }
        !closes
    }

    fn contents(&mut self, ui: &mut Ui, state: &State, out: &mut Commands) {
        let document = state.workspace.document.as_ref();
        match self {
            Self::Gallery(gallery) => gallery.show(ui, state.viewport.framing.theme, out),
            Self::Lessons(lessons) => lessons.show(ui, state, out),
            Self::Lab(name, form) => {
                ui.label("The task, the data and your program go in this folder. If it is there already, it opens.");
                out.0.extend(form.folder(ui, "Open the lab").map(|folder| File::StartLab(name.clone(), folder).into()));
            }
            Self::Advice => advice::show(ui, state, out),
            Self::Follow(follow) => follow.show(ui),
            Self::Keys => list_keys(ui),
            Self::Unsaved(departure) => {
                ui.label(format!("{} has changes that are not saved.", document.map_or(String::new(), |it| it.name())));
                match choose(ui, ["Save", "Discard them", "Cancel"]) {
                    Some(0) => out.push(File::Save(Some(departure.clone()))),
                    Some(1) => out.push(File::Discard(departure.clone())),
                    _ => {}
                }
            }
            Self::Conflict(name) => {
                ui.label(format!("Another program has saved {name}, and you have edits here that are not saved."));
                if let Some(choice) = choose(ui, ["Keep my edits", "Discard them and load the file"]) {
                    out.push(File::Reload([Edits::Keep, Edits::Discard][choice]));
                }
            }
            Self::Save(saving, form, then) => {
                let extension = match document.and_then(|document| document.code(*saving)) {
                    _ if *saving == Saving::Scenario => "toml",
                    Some(program) if program.is_notebook() => "ipynb",
                    _ => "py",
                };
                if let Some(path) = form.save(ui, extension, "Save") {
                    out.push(File::SaveTo(*saving, path, then.clone()));
                }
            }
            Self::Copy(file, form) => {
                out.0.extend(form.save(ui, "", "Save").map(|path| File::Copy(file.clone(), Some(path)).into()));
            }
            Self::Export(export, form) => export_form(ui, state, export, form, out),
        }
    }
}

fn export_form(ui: &mut Ui, state: &State, export: &mut ExportForm, form: &mut FileForm, out: &mut Commands) {
    let mut kinds = vec![(Content::Png, "PNG"), (Content::Svg, "SVG"), (Content::Pdf, "PDF")];
    kinds.extend_from_slice(match state.sweep.shown {
        true => &[(Content::Table, "CSV")],
        false => {
            &[(Content::Step, "GIF of this step"), (Content::AllSteps, "GIF of it all"), (Content::Trace, "Trace")]
        }
    });
    kinds.retain(|&(content, _)| !state.lesson.refuses(&Command::Export(ExportForm { content, ..export.clone() })));
    let ExportForm { content, size, bare, .. } = export;
    ui.spacing_mut().icon_spacing = 6.0;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 24.0;
        for (choice, label) in &kinds {
            if ui.radio_value(content, *choice, *label).changed() {
                form.set_extension(choice.extension());
            }
        }
    });
    ui.add_enabled_ui(!matches!(content, Content::Trace | Content::Table), |ui| {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 24.0;
            for choice in SIZES {
                ui.radio_value(size, choice, format!("{} × {}", choice.width, choice.height));
            }
        });
        ui.add_enabled(!state.sweep.shown, egui::Checkbox::new(bare, "No title or caption, for a slide"));
    });
    // A name typed with another picture's ending chooses that kind.
    if let Some((typed, _)) = kinds.iter().find(|(choice, _)| form.has_extension(choice.extension()))
        && !form.has_extension(content.extension())
    {
        *content = *typed;
    }
    if let Some(path) = form.save(ui, content.extension(), if IN_BROWSER { "Download" } else { "Write the file" }) {
        out.push(Command::Export(ExportForm { path, ..export.clone() }));
    }
}

/// A row of buttons, the first with the focus. Any of them closes the dialog.
fn choose<const N: usize>(ui: &mut Ui, labels: [&str; N]) -> Option<usize> {
    ui.add_space(8.0);
    let buttons = ui.horizontal_wrapped(|ui| labels.map(|label| ui.button(label))).inner;
    if ui.memory(|memory| memory.focused()).is_none_or(|focused| buttons.iter().all(|button| button.id != focused)) {
        buttons[0].request_focus();
    }
    buttons.iter().position(egui::Response::clicked).inspect(|_| ui.close())
}

fn list_keys(ui: &mut Ui) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        let columns = if ui.available_width() < 720.0 { 1 } else { 2 };
        for pair in SECTIONS.chunks(columns) {
            ui.columns(columns, |columns| {
                for (ui, (title, lines)) in columns.iter_mut().zip(pair) {
                    ui.weak(*title);
                    Grid::new(title).min_col_width(168.0).spacing([8.0, 4.0]).show(ui, |ui| {
                        for line in *lines {
                            ui.label(bold(
                                line.keys.replace("Ctrl", if ui.ctx().os().is_mac() { "Cmd" } else { "Ctrl" }),
                            ));
                            ui.label(line.does);
                            ui.end_row();
                        }
                    });
                }
            });
            ui.add_space(8.0);
        }
    });
}
