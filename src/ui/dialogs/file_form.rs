//! A file's name, typed or found with the system's own dialog. Typing works even where the system has none.

use std::path::{Path, PathBuf};

use egui::{Key, TextEdit, Ui};

use crate::{
    disk,
    ui::{
        host::{self, IN_BROWSER},
        state::{BackgroundTask, Waker},
        widgets::style::{self, bold},
    },
};

pub struct FileForm {
    text: String,
    problem: Option<String>,
    /// The existing file that the user has been warned of.
    warned_of: Option<PathBuf>,
    browsing: Option<BackgroundTask<Option<PathBuf>>>,
    wants_focus: bool,
    waker: Waker,
}

impl FileForm {
    pub fn new(path: PathBuf, problem: Option<String>, waker: Waker) -> Self {
        let text = path.to_string_lossy().into_owned();
        Self { text, problem, warned_of: None, browsing: None, wants_focus: true, waker }
    }

    /// As people paste it: perhaps in quotes, or from their home folder.
    fn path(&self) -> PathBuf {
        let path = Path::new(self.text.trim().trim_matches(['"', '\'']));
        path.strip_prefix("~").ok().zip(std::env::home_dir()).map_or(path.to_owned(), |(rest, home)| home.join(rest))
    }

    pub(super) fn has_extension(&self, extension: &str) -> bool {
        self.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case(extension))
    }

    pub(super) fn set_extension(&mut self, extension: &str) {
        *self =
            Self { wants_focus: false, ..Self::new(self.path().with_extension(extension), None, self.waker.clone()) };
    }

    /// The name, once the user has settled on it.
    pub(super) fn open(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        if IN_BROWSER {
            self.open_in_browser(ui);
            return None;
        }
        let chosen = self.name(ui, "a program, notebook, scenario, trace or event log", host::pick_to_open);
        let is_typed = !self.text.trim().is_empty();
        (is_typed && ui.button("Open the file").clicked() || chosen.is_some()).then(|| self.path())
    }

    /// A page cannot open a file by its name.
    fn open_in_browser(&self, ui: &mut Ui) {
        ui.weak("Choose a program together with its data. Nothing is uploaded.");
        ui.button("Choose files…").clicked().then(host::pick_to_open);
        self.problem.iter().for_each(|problem| _ = ui.label(bold(problem)));
    }

    /// Closes the dialog once the user has settled on a name. An existing file's is given only on a second asking.
    pub(super) fn save(&mut self, ui: &mut Ui, extension: &'static str, verb: &str) -> Option<PathBuf> {
        let start = self.path();
        let chosen = self.name(ui, "The file's name", move || host::pick_to_save(&start, extension));
        if chosen == Some(Way::Browsed) {
            // The system's dialog has asked already.
            self.warned_of = Some(self.path());
        }
        let path =
            if self.has_extension(extension) { self.path() } else { self.path().with_added_extension(extension) };
        let warned = self.warned_of.as_ref() == Some(&path);
        if !(self.buttons(ui, if warned { "Replace it" } else { verb }) || chosen.is_some()) {
            return None;
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let problem = if disk::is_dir(&self.path()) || folder.is_some_and(|folder| !disk::is_dir(folder)) {
            "Name a file in a folder that exists.".into()
        } else if disk::exists(&path) && !warned {
            self.warned_of = Some(path.clone());
            format!("{} exists already.", path.file_name().unwrap_or_default().display())
        } else {
            ui.close();
            return Some(path);
        };
        (self.problem, self.wants_focus) = (Some(problem), true);
        None
    }

    /// Closes the dialog once the user has settled on a name.
    pub(super) fn folder(&mut self, ui: &mut Ui, verb: &str) -> Option<PathBuf> {
        let start = self.path();
        let chosen = self.name(ui, "The folder's name", move || host::pick_to_save(&start, ""));
        (self.buttons(ui, verb) || chosen.is_some()).then(|| self.path()).inspect(|_| ui.close())
    }

    fn name(
        &mut self,
        ui: &mut Ui,
        hint: &'static str,
        browse: impl FnOnce() -> Option<PathBuf> + Send + 'static,
    ) -> Option<Way> {
        let row = ui.horizontal(|ui| {
            let field = TextEdit::singleline(&mut self.text).hint_text(hint).margin(egui::Margin::symmetric(8, 4));
            let size = [ui.available_width() - if IN_BROWSER { 0.0 } else { 108.0 }, ui.spacing().interact_size.y];
            let field = ui.add_sized(size, field.align(egui::Align2::LEFT_CENTER)).accessible_name("File name");
            if !IN_BROWSER && ui.add_enabled(self.browsing.is_none(), egui::Button::new("Browse…")).clicked() {
                self.browsing = Some(BackgroundTask::start(&self.waker, browse));
            }
            field
        });
        let entered = row.inner.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if row.inner.changed() {
            self.problem = None;
        }
        // On a phone, the focus would bring up the keyboard.
        if !ui.is_sizing_pass() && std::mem::take(&mut self.wants_focus) && !style::is_for_fingers(ui.ctx()) {
            row.inner.request_focus();
        }
        if let Some(problem) = &self.problem {
            ui.label(bold(problem));
        }
        match BackgroundTask::finished(&mut self.browsing) {
            Some(Ok(Some(path))) => {
                self.text = path.to_string_lossy().into_owned();
                return Some(Way::Browsed);
            }
            Some(_) => self.problem = Some("No file was chosen. If no dialog appeared, type the name.".into()),
            None => {}
        }
        (entered && !self.text.trim().is_empty()).then_some(Way::Typed)
    }

    fn buttons(&self, ui: &mut Ui, verb: &str) -> bool {
        let row = ui.horizontal(|ui| {
            let chosen = ui.add_enabled(!self.text.trim().is_empty(), egui::Button::new(verb)).clicked();
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            chosen
        });
        row.inner
    }
}

#[derive(PartialEq)]
enum Way {
    Typed,
    Browsed,
}
