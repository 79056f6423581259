//! What only a page does: it keeps the files that it is given, and makes and follows links.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use egui::Ui;

use super::{
    App, Contents, Work,
    app::Stale,
    dialogs::Dialog,
    document::{Document, Edits},
    files::Departure,
    host,
};
use crate::{
    disk::{self, memory},
    formats,
    python::Program,
    scenario::{Diagnostic, Draft, is_trace, templates},
    units::{Bytes, words::counted},
};

const MOST_LISTED: usize = 200;

/// If `name` is a built-in lab's, this does what `rddlab new` would, and gives the lab's scenario. Saved work stays.
pub(super) fn lay_out_lab(name: &Path) -> Option<PathBuf> {
    let lab = templates().into_iter().find(|lab| lab.is_folder() && Path::new(&lab.name) == name)?;
    let files = lab.files.into_iter().map(|(path, bytes)| (name.join(path), bytes));
    files.filter(|(path, _)| !disk::exists(path)).for_each(|(path, bytes)| memory::insert(&path, bytes.into()));
    Some(name.join("lab.toml"))
}

impl App {
    /// Takes files that were dropped or chosen. It opens what they are about, or else runs again with them as data.
    pub fn receive(&mut self, files: Vec<(PathBuf, Arc<[u8]>)>) {
        let (before, paths) = (memory::all(), Vec::from_iter(files.iter().map(|(path, _)| path.clone())));
        files.iter().for_each(|(path, bytes)| memory::insert(path, bytes.clone()));
        (self.dialog, self.notice) = (None, None);
        self.context.request_repaint();
        let subject = self.subject_of(&paths);
        if !subject.is_empty() {
            return self.leave(Departure::Open(subject));
        }
        // Data belongs beside the open document, which may lie in a folder.
        let folder = self.document.as_ref().map(|document| document.draft().dir).unwrap_or_default();
        memory::replace(before);
        files.into_iter().for_each(|(path, bytes)| memory::insert(&folder.join(path), bytes));
        self.reload(Edits::Ask);
        self.tell(match &paths[..] {
            [path] => format!("Added {}. A program or a scenario reads it by that name.", path.display()),
            _ => format!("Added {}. The editor lists them.", counted(paths.len(), "file")),
        });
    }

    /// A scenario before traces, and those before a program. Among scripts, the program is the one that starts Spark.
    fn subject_of(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let ends_in = |path: &Path, ending: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        let starts_spark = |path: &Path| {
            let code = disk::read(path).unwrap_or_default();
            ["SparkContext", "SparkSession"].iter().any(|name| memchr::memmem::find(&code, name.as_bytes()).is_some())
        };
        let may_be_module = paths.len() > 1 || self.document.as_ref().is_some_and(|it| it.program.is_some());
        let kinds: [&dyn Fn(&Path) -> bool; 3] = [
            &|path| ends_in(path, "toml"),
            // Packed data starts as a trace does.
            &|path| !ends_in(path, "gz") && is_trace(path) || formats::is_log(path),
            &|path| Program::is_program(path) && (!may_be_module || starts_spark(path)),
        ];
        let of_kind = |is: &dyn Fn(&Path) -> bool| Vec::from_iter(paths.iter().filter(|path| is(path)).cloned());
        let mut found = kinds.into_iter().map(of_kind).find(|found| !found.is_empty()).unwrap_or_default();
        // What lies deeper in a dropped folder, such as a lab's `staff`, serves what lies at its top.
        let top = found.iter().map(|path| path.components().count()).min();
        found.retain(|path| Some(path.components().count()) == top);
        found
    }

    /// In the editor: the files that a run can read.
    pub(super) fn list_files(&mut self, ui: &mut Ui) {
        let files = memory::all();
        let mut chosen = None;
        ui.horizontal(|ui| {
            if ui.button("Add data files…").clicked() {
                host::pick_to_open();
            }
            if files.is_empty() {
                ui.weak("Or drop them on the page.");
                return;
            }
            ui.menu_button(format!("{} in this page", counted(files.len(), "file")), |ui| {
                egui::ScrollArea::vertical().show(ui, |ui| {
                    for (path, bytes) in files.iter().take(MOST_LISTED) {
                        let path = host::shown(path);
                        let row = egui::Button::new(path.to_string_lossy());
                        let opens = Program::is_program(&path) || path.extension().is_some_and(|it| it == "toml");
                        if ui.add_enabled(opens, row.right_text(Bytes(bytes.len() as u64).to_string())).clicked() {
                            chosen = Some(path);
                        }
                    }
                });
            });
        });
        let program = self.document.as_ref().and_then(|document| document.program.as_ref());
        if program.is_some_and(|program| program.text.contains("numpy")) {
            ui.weak("In a browser, numpy's integers wrap at 2.1 billion unless you give dtype=np.int64.");
        }
        if let Some(path) = chosen {
            self.leave(Departure::Open(vec![path]));
        }
    }

    /// Says why something was not opened, and offers what can be.
    pub fn refuse(&mut self, why: &str) {
        self.dialog = Some(Dialog::cannot_open(Path::new(""), &Diagnostic::new(why)));
        self.context.request_repaint();
    }

    pub(super) fn share(&mut self) {
        // A lesson that is still asking opens on its question.
        let played = (self.show.is_some() && !self.teaching.is_asking()).then(|| self.player.screen());
        let notice = match self.contents().and_then(|contents| contents.fragment(self.framing.view, played)) {
            Ok(fragment) => {
                let place = if host::offer_link(&fragment) { "is copied, and" } else { "is" };
                let own = Vec::from_iter(self.document.iter().flat_map(Document::files));
                let has_data = memory::all().keys().any(|path| !own.iter().any(|own| disk::is_same_file(own, path)));
                let caveat = if has_data { " It holds no data files or modules: send those with it." } else { "" };
                format!("The link to this moment {place} in the address bar.{caveat}")
            }
            Err(why) => format!("This cannot be a link, as {why}."),
        };
        self.tell(notice);
    }

    fn contents(&self) -> Result<Contents, String> {
        let document = self.document.as_ref().ok_or("it is a trace; share its file instead")?;
        let draft = document.draft();
        let program = document.program.as_ref().map(|program| program.text.clone());
        if program.is_none() && document.runs_python() {
            return Err("its program cannot be read as text; share the file instead".into());
        }
        let is_built_in = !disk::exists(Path::new(&draft.name)) && Draft::open(&draft.name).is_ok_and(|it| it == draft);
        Ok(match is_built_in {
            true => Contents::Named(draft.name),
            false => Contents::Work(Work { name: document.name(), scenario: draft.text, program }),
        })
    }

    /// What the page shows, for a script that drives it.
    pub fn state(&self) -> serde_json::Value {
        let error = if let Some(Stale::Diagnostic(mistake)) = &self.stale { Some(mistake.render(false)) } else { None };
        serde_json::json!({
            "busy": self.is_busy(),
            "playing": self.player.is_playing(),
            "view": self.framing.view.to_string(),
            "seconds": self.cue().map(|cue| cue.time.seconds()),
            "caption": self.cue().map(|cue| cue.caption),
            "reports": self.show.as_ref().map(|show| &show.costs),
            "error": error,
        })
    }
}
