//! Opening and saving. Whatever would drop unsaved work goes through [`App::leave`], which asks first.

use std::path::{Path, PathBuf};

use super::{
    App, Contents, Work,
    app::Stale,
    bench::Cause,
    command::Drawer,
    dialogs::{Dialog, FileForm},
    document::{Document, Edits},
    host::{self, Exporting},
    player::Player,
    zoom::Zoom,
};
use crate::{
    disk,
    export::{self},
    formats,
    scenario::{Diagnostic, Draft},
    scene::Framing,
};

/// A way of leaving the open document.
#[derive(Clone, Debug, PartialEq)]
pub enum Departure {
    /// One scenario, program or built-in name, or any number of traces.
    Open(Vec<PathBuf>),
    Blackboard,
    Python,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saving {
    Scenario,
    Program,
}

impl App {
    pub fn has_unsaved_work(&self) -> bool {
        self.document.as_ref().is_some_and(Document::is_dirty)
    }

    pub(super) fn leave(&mut self, departure: Departure) {
        if departure == Departure::Quit && self.exporting.is_some() {
            self.tell("An export is under way. Let it finish, or cancel it, and then quit.");
        } else if self.has_unsaved_work() {
            self.dialog = Some(Dialog::Unsaved(departure));
        } else {
            self.depart(departure);
        }
    }

    pub(super) fn depart(&mut self, departure: Departure) {
        #[cfg(target_arch = "wasm32")]
        host::drop_link();
        match departure {
            Departure::Open(mut paths) if !paths.is_empty() && paths.iter().all(|path| formats::is_recording(path)) => {
                paths.dedup_by(|a, b| formats::spark::are_one_log(a, b));
                self.opening_traces = Some(paths.clone());
                let load = |path: &PathBuf| {
                    formats::open(path).map_err(|error| Diagnostic::new(format!("{}: {error}", path.display())))
                };
                self.bench.load(move || {
                    let mut traces = paths.iter().map(load).collect::<Result<Vec<_>, _>>()?;
                    formats::tell_apart(&mut traces, &paths);
                    Ok(traces)
                });
            }
            Departure::Open(paths) => match &paths[..] {
                [path] => self.open(path),
                _ => self.tell("Open one scenario or program at a time. Only traces open side by side."),
            },
            Departure::Blackboard | Departure::Python => {
                self.take_up(Some(if departure == Departure::Python {
                    Document::python()
                } else {
                    Document::blackboard()
                }));
                (self.drawer, self.opening) = (Some(Drawer::Editor), Some(export::Instant::End));
            }
            Departure::Quit => {
                self.may_close = true;
                self.context.send_viewport_cmd(egui::ViewportCommand::Close);
            }
        }
    }

    pub(super) fn open(&mut self, path: &Path) {
        #[cfg(target_arch = "wasm32")]
        let path = &super::page::lay_out_lab(path).unwrap_or_else(|| path.to_owned());
        match Draft::open(path) {
            Ok(draft) => self.take_up(Some(Document::new(draft))),
            Err(mistake) => self.dialog = Some(Dialog::cannot_open(path, &mistake)),
        }
    }

    /// A link's program waits to be asked for. It gets no file, so nothing that is opened later can run it.
    pub(super) fn follow(&mut self, contents: Contents) {
        let Work { name, scenario, program } = match contents {
            Contents::Named(name) => return self.open(Path::new(&name)),
            Contents::Work(work) => work,
        };
        let document = Document::new(Draft { name, ..Draft::typed(scenario) });
        if !document.runs_python() {
            return self.take_up(Some(document));
        }
        self.clear_for(Some(document.holding(program.unwrap_or_default())));
        (self.stale, self.drawer) = (Some(Stale::Linked), Some(Drawer::Editor));
    }

    /// Starts afresh on a document, or on none.
    pub(super) fn take_up(&mut self, document: Option<Document>) {
        self.clear_for(document);
        self.rerun(Cause::Opened);
    }

    fn clear_for(&mut self, document: Option<Document>) {
        let Framing { view, theme, reduced_motion, .. } = self.framing;
        self.framing = Framing { view, theme, reduced_motion, ..Framing::default() };
        (self.document, self.scenario, self.show, self.scene, self.stale) = (document, None, None, None, None);
        (self.own_runs, self.before_drag, self.opening, self.sources) = (0, None, None, Vec::new());
        (self.player, self.zoom, self.drawers) = (Player::default(), Zoom::default(), Default::default());
        self.drawer.take_if(|_| self.document.is_none());
        self.sweep.reset();
        self.advising.reset();
        self.teaching = Default::default();
        self.bench.forget();
        self.follow_files();
    }

    /// The files that the runs come from.
    fn inputs(&self) -> Vec<PathBuf> {
        let named = self.scenario.iter().flat_map(|scenario| scenario.inputs());
        self.document.iter().flat_map(Document::files).map(Path::to_owned).chain(named).collect()
    }

    pub(super) fn follow_files(&mut self) {
        let inputs = self.inputs();
        self.watch.follow(&self.context, &inputs);
    }

    /// Sees to dropped files, files saved elsewhere, and a finished export.
    pub(super) fn mind_files(&mut self) {
        let dropped: Vec<_> =
            self.context.input(|input| input.raw.dropped_files.iter().map(|it| it.path().to_owned()).collect());
        if self.context.input(|input| !input.raw.hovered_files.is_empty()) {
            self.tell("Drop it to open it.");
        }
        if !dropped.is_empty() {
            self.notice = None;
            self.dialog = None;
            self.leave(Departure::Open(dropped));
        }
        if self.dialog.is_none() && self.watch.changed(&self.context) {
            self.reload(Edits::Ask);
        }
        if let Some(result) = self.exporting.as_mut().and_then(Exporting::finished) {
            self.exporting = None;
            self.tell(result.unwrap_or_else(|error| format!("Nothing was exported: {error}.")));
        }
    }

    pub(super) fn reload(&mut self, edits: Edits) {
        match self.document.as_mut().and_then(|document| document.reload(edits)) {
            Some(name) => self.dialog = Some(Dialog::Conflict(name)),
            // The editor's text is as it was, and may be half written.
            None if edits == Edits::Keep => {}
            None => {
                self.bench.forget();
                self.rerun(Cause::Edited);
            }
        }
    }

    /// Saves what has changed, asking for the names that it lacks, and only then departs.
    pub(super) fn save(&mut self, then: Option<Departure>) {
        let Some(document) = &mut self.document else { return };
        // The watcher waits while a dialog is open, and hears nothing from a network's disk.
        if let Some(name) = document.reload(Edits::Ask) {
            return self.dialog = Some(Dialog::Conflict(name));
        }
        let saving = match &document.program {
            Some(program) if program.differs_from_file() || !disk::exists(&program.path) => Saving::Program,
            _ if document.scenario_is_dirty() => Saving::Scenario,
            None if host::IN_BROWSER || !document.file().is_some_and(disk::exists) => Saving::Scenario,
            Some(_) if host::IN_BROWSER => Saving::Program,
            _ => return self.tell("There is nothing new to save."),
        };
        let path = match saving {
            Saving::Scenario => document.file().map(Path::to_owned),
            Saving::Program => document.program.as_ref().filter(|it| it.has_file).map(|it| it.path.clone()),
        };
        match path.map(|path| self.save_to(saving, &path, then.clone())) {
            Some(Ok(())) => {}
            Some(Err(problem)) => {
                self.dialog = Some(Dialog::Save(saving, FileForm::failed(self.suggest(saving), problem), then))
            }
            None => self.ask_where(saving, then),
        }
    }

    pub(super) fn save_to(&mut self, saving: Saving, path: &Path, then: Option<Departure>) -> Result<(), String> {
        let Some(document) = &self.document else { return Ok(()) };
        let own =
            if saving == Saving::Scenario { document.file() } else { document.program.as_ref().map(|it| &*it.path) };
        if !own.is_some_and(|own| disk::is_same_file(own, path)) {
            self.spare_inputs(path)?;
        }
        let Some(document) = &mut self.document else { return Ok(()) };
        let saved = if saving == Saving::Scenario { document.save_scenario(path) } else { document.save_program(path) };
        saved.map_err(|mistake| super::dialogs::in_a_line(&mistake))?;
        self.follow_files();
        self.watch.accept(path);
        self.tell(host::hand_over(path));
        match then {
            _ if self.has_unsaved_work() => self.save(then),
            Some(departure) => self.depart(departure),
            None if matches!(self.stale, Some(Stale::Linked)) => {}
            None if saving == Saving::Program && self.stale.is_some() => self.perform(super::command::Command::Run),
            None => {}
        }
        Ok(())
    }

    pub(super) fn spare_inputs(&self, path: &Path) -> Result<(), String> {
        match self.inputs().iter().chain(&self.sources).any(|input| disk::is_same_file(input, path)) {
            true => Err("The runs come from this file. Choose another name.".into()),
            false => Ok(()),
        }
    }

    /// A name beside the open document.
    pub(super) fn beside_document(&self, extension: &str) -> PathBuf {
        let document = self.document.as_ref();
        let own = document.and_then(|document| document.files().next());
        let name = own.or(self.sources.first().map(PathBuf::as_path)).map(Path::to_owned);
        let name = name.or(document.map(|document| document.name().into())).unwrap_or_else(|| super::NAME.into());
        host::shown(&name).with_extension(extension)
    }

    pub(super) fn extension(&self, saving: Saving) -> &'static str {
        match self.document.as_ref().and_then(|document| document.program.as_ref()) {
            _ if saving == Saving::Scenario => "toml",
            Some(program) if program.is_notebook() => "ipynb",
            _ => "py",
        }
    }

    fn suggest(&self, saving: Saving) -> PathBuf {
        match self.document.as_ref().and_then(|document| document.program.as_ref()) {
            Some(program) if saving == Saving::Program => host::shown(&program.path),
            _ => self.beside_document(self.extension(saving)),
        }
    }

    pub(super) fn ask_where(&mut self, saving: Saving, then: Option<Departure>) {
        self.dialog = Some(Dialog::Save(saving, FileForm::new(self.suggest(saving)), then));
    }
}
