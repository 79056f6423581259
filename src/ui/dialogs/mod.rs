//! Dialogs. One is open at a time, and playback waits while it is.

mod file_form;
mod gallery;
mod lessons;

use std::path::{Path, PathBuf};

use egui::{Grid, Id, Modal, ScrollArea, Ui};
pub use file_form::FileForm;

use super::{
    App,
    document::Edits,
    exporting::Content,
    files::{Departure, Saving},
    host::IN_BROWSER,
    keys::SECTIONS,
    style::bold,
};
use crate::{
    scenario::Diagnostic,
    scene::{Size, Theme},
};

const SIZES: [Size; 3] = [Size::new(1280.0, 720.0), Size::new(1920.0, 1080.0), Size::new(3840.0, 2160.0)];

pub enum Dialog {
    Gallery(gallery::Gallery),
    Lessons(lessons::Lessons),
    Advice,
    Keys,
    /// There is unsaved work, and the user has asked to leave.
    Unsaved(Departure),
    /// This file was saved elsewhere while it had unsaved edits here.
    Conflict(String),
    /// With what to do once it is saved.
    Save(Saving, FileForm, Option<Departure>),
    Export(Content, Size, FileForm),
}

/// A mistake as one or two sentences, where there is no text to point at.
pub fn in_a_line(mistake: &Diagnostic) -> String {
    mistake.help.iter().fold(mistake.message.clone(), |message, help| format!("{message}; {help}"))
}

impl Dialog {
    pub fn gallery() -> Self {
        Self::Gallery(gallery::Gallery::new(FileForm::new(PathBuf::new())))
    }

    pub fn lessons(context: &egui::Context, theme: Theme) -> Self {
        Self::Lessons(lessons::Lessons::new(context, theme))
    }

    pub fn cannot_open(path: &Path, mistake: &Diagnostic) -> Self {
        Self::Gallery(gallery::Gallery::new(FileForm::failed(path.to_owned(), in_a_line(mistake))))
    }

    pub fn export(path: PathBuf) -> Self {
        Self::Export(Content::Png, SIZES[0], FileForm::new(path))
    }
}

impl App {
    pub(super) fn dialogs(&mut self) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let context = self.context.clone();
        let (name, width) = match dialog {
            Dialog::Gallery(_) => ("Open", 960.0f32),
            Dialog::Lessons(_) => ("Lessons", 1128.0),
            Dialog::Advice => ("Advice", 880.0),
            Dialog::Keys => ("Keys", 880.0),
            Dialog::Unsaved(_) => ("Unsaved work", 480.0),
            Dialog::Conflict(_) => ("Changed on disk", 480.0),
            Dialog::Save(Saving::Scenario, ..) => ("Save as a scenario", 720.0),
            Dialog::Save(Saving::Program, ..) => ("Save the program", 720.0),
            Dialog::Export(..) => ("Export", 720.0),
        };
        let frame = egui::Frame::window(&context.global_style());
        let modal = Modal::new(Id::unique(name)).frame(frame).show(&context, |ui| {
            ui.set_width(width.min(context.content_rect().width() - 96.0));
            ui.heading(name);
            match &mut dialog {
                Dialog::Gallery(gallery) => self.gallery(ui, gallery),
                Dialog::Lessons(lessons) => self.lessons(ui, lessons),
                Dialog::Advice => self.advice_list(ui),
                Dialog::Keys => list_keys(ui),
                Dialog::Unsaved(departure) => self.unsaved(ui, departure),
                Dialog::Conflict(name) => self.conflict(ui, name),
                Dialog::Save(saving, form, then) => {
                    form.save(ui, self.extension(*saving), "Save", |path| self.save_to(*saving, &path, then.clone()));
                }
                Dialog::Export(content, size, form) => self.export_form(ui, content, size, form),
            }
        });
        // What the dialog did may have opened the next one.
        if modal.should_close() || self.dialog.is_some() {
            context.request_repaint();
        } else {
            self.dialog = Some(dialog);
        }
    }

    fn unsaved(&mut self, ui: &mut Ui, departure: &Departure) {
        let name = self.document.as_ref().map(|document| document.name()).unwrap_or_default();
        ui.label(format!("{name} has changes that are not saved."));
        match choose(ui, ["Save", "Discard them", "Cancel"]) {
            Some(0) => self.save(Some(departure.clone())),
            Some(1) => self.depart(departure.clone()),
            _ => {}
        }
    }

    fn conflict(&mut self, ui: &mut Ui, name: &str) {
        ui.label(format!("Another program has saved {name}, and you have edits here that are not saved."));
        if let Some(choice) = choose(ui, ["Keep my edits", "Discard them and load the file"]) {
            self.reload([Edits::Keep, Edits::Discard][choice]);
        }
    }

    fn export_form(&mut self, ui: &mut Ui, content: &mut Content, size: &mut Size, form: &mut FileForm) {
        ui.spacing_mut().icon_spacing = 6.0;
        let stills = [(Content::Png, "PNG"), (Content::Svg, "SVG")];
        let others: &[_] = match self.sweep.shown {
            true => &[(Content::Table, "CSV")],
            false => {
                &[(Content::Caption, "GIF of this beat"), (Content::Lesson, "GIF of it all"), (Content::Trace, "Trace")]
            }
        };
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 24.0;
            for (choice, label) in stills.iter().chain(others) {
                if ui.radio_value(content, *choice, *label).changed() {
                    form.set_extension(choice.extension());
                }
            }
        });
        ui.add_enabled_ui(!matches!(content, Content::Trace | Content::Table), |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 24.0;
                for choice in SIZES {
                    ui.radio_value(size, choice, format!("{} × {}", choice.width, choice.height));
                }
            });
        });
        // A name typed with another picture's ending chooses that kind.
        if let Some((typed, _)) = stills.iter().chain(others).find(|(choice, _)| form.has_extension(choice.extension()))
            && !form.has_extension(content.extension())
        {
            *content = *typed;
        }
        form.save(ui, content.extension(), if IN_BROWSER { "Download" } else { "Write the file" }, |path| {
            self.export(*content, *size, path)
        });
    }
}

/// A row of buttons, the first with the focus. Any of them closes the dialog.
fn choose<const N: usize>(ui: &mut Ui, labels: [&str; N]) -> Option<usize> {
    ui.add_space(8.0);
    let buttons = ui.horizontal(|ui| labels.map(|label| ui.button(label))).inner;
    if ui.memory(|memory| memory.focused()).is_none_or(|focused| buttons.iter().all(|button| button.id != focused)) {
        buttons[0].request_focus();
    }
    buttons.iter().position(egui::Response::clicked).inspect(|_| ui.close())
}

fn list_keys(ui: &mut Ui) {
    ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 208.0).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        for pair in SECTIONS.chunks(2) {
            ui.columns(2, |columns| {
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
    ui.weak("A beat is one caption, with the stretch of the run that it tells of.");
    choose(ui, ["Close"]);
}
