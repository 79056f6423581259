//! Opening and saving. Whatever would drop unsaved work goes through [`File::Leave`], which asks first.

use std::path::{Path, PathBuf};

use super::{CANNOT_CHANGE, Cause, Document, Earlier, Edits, Effect, Stale, State};
use crate::{
    disk,
    export::Instant,
    formats,
    python::{Program, SavedFile},
    scenario::{Diagnostic, Draft, Override, is_scenario, templates},
    ui::{
        Contents, Extras, Work,
        command::{Departure, Drawer, File, Question, Saving},
        host,
    },
};

pub fn perform(state: &mut State, file: File) {
    match file {
        File::Leave(Departure::Quit) if state.exporting.is_some() => {
            state.tell("An export is under way. Let it finish, or cancel it, and then quit.");
        }
        File::Leave(Departure::Open(paths)) if is_data_for(state, &paths) => {
            let (file, folder) = (disk::identity(&paths[0]), state.workspace.folder());
            let name = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy();
            state.tell(format!("That is a data file. Your program can read it with sc.textFile({name:?})."));
        }
        File::Leave(departure) if state.workspace.has_unsaved_work() => state.ask(Question::Unsaved(departure)),
        File::Leave(departure) | File::Discard(departure) => depart(state, departure),
        File::StartLab(name, folder) => match lay_out(&name, &folder) {
            Ok(lab) => perform(state, File::Leave(Departure::Open(vec![lab]))),
            Err(problem) => state.ask(Question::Lab(name, folder, Some(problem))),
        },
        _ if state.workspace.document.is_none() => {
            state.tell(CANNOT_CHANGE);
        }
        File::Run if state.workspace.trust() => {}
        File::Run => reload(state, Edits::Ask),
        File::RunOnce => state.workspace.run_once(),
        File::Check => state.workspace.check(),
        File::Copy(file, place) => copy(state, file, place),
        File::Reload(edits) => reload(state, edits),
        File::Save(then) => save(state, then),
        File::SaveAs => ask_where(state, Saving::Scenario, None),
        File::SaveTo(saving, path, then) => {
            if let Err(problem) = save_to(state, saving, &path, then.clone()) {
                state.ask(Question::Save(saving, host::shown(&path), Some(problem), then));
            }
        }
    }
}

fn depart(state: &mut State, departure: Departure) {
    #[cfg(target_arch = "wasm32")]
    host::leave_behind(crate::ui::page::session(state));
    match departure {
        Departure::Open(mut paths) if !paths.is_empty() && paths.iter().all(|path| formats::is_recording(path)) => {
            paths.dedup_by(|a, b| formats::spark::are_one_log(a, b));
            let load = |path: &PathBuf| {
                formats::open(path).map_err(|error| Diagnostic::new(format!("{}: {error}", path.display())))
            };
            state.workspace.queue.load(paths.clone(), move || {
                let mut traces = paths.iter().map(load).collect::<Result<Vec<_>, _>>()?;
                formats::tell_apart(&mut traces, &paths);
                Ok(traces)
            });
        }
        Departure::Open(paths) => match &paths[..] {
            [path] => open(state, path),
            _ => state.tell("Open one scenario or program at a time. Only traces open side by side."),
        },
        Departure::Blackboard | Departure::Python => {
            state.open(if departure == Departure::Python { Document::python() } else { Document::blackboard() });
            (state.drawer, state.opening) = (Some(Drawer::Editor), Some(Instant::End));
        }
        #[cfg(not(target_arch = "wasm32"))]
        Departure::Record => {
            let draft = state.workspace.document.as_ref().map(Document::draft).unwrap_or_default();
            state.workspace.queue.record(&draft).unwrap_or_else(|problem| state.tell(problem.in_a_line()));
        }
        Departure::Quit => state.effects.push(Effect::Quit),
    }
}

fn open(state: &mut State, path: &Path) {
    #[cfg(target_arch = "wasm32")]
    let path = &crate::ui::page::lay_out_lab(path).unwrap_or_else(|| path.to_owned());
    match Draft::open(path) {
        Ok(draft) => {
            let document = Document::new(if Program::is_program(path) { in_its_folder(path, draft) } else { draft });
            state.drawer = document.is_for_editing().then_some(Drawer::Editor);
            state.open(document);
        }
        Err(problem) => state.ask(Question::Open(Some((path.to_owned(), problem.in_a_line())))),
    }
}

/// Gives the lab's scenario. A folder that has one holds the student's earlier work, and stays as it is.
fn lay_out(name: &str, folder: &Path) -> Result<PathBuf, String> {
    let scenario = folder.join("lab.toml");
    match templates().into_iter().find(|lab| lab.name == name) {
        _ if disk::is_file(&scenario) => Ok(scenario),
        Some(lab) if !disk::exists(folder) => {
            lab.write_folder(folder).map(|()| scenario).map_err(|error| format!("It cannot be made: {error}."))
        }
        _ => Err("This exists already, and holds no lab. Name a new folder.".into()),
    }
}

/// On a computer the file stays where it is, so all that the program needs is its path.
fn is_data_for(state: &State, paths: &[PathBuf]) -> bool {
    let is_data = |path: &PathBuf| disk::is_file(path) && !formats::is_recording(path) && Draft::open(path).is_err();
    let has_program = state.workspace.document.as_ref().is_some_and(Document::runs_python);
    has_program && matches!(paths, [path] if !Program::is_program(path) && !is_scenario(path) && is_data(path))
}

/// Whoever opens a program by hand has no working folder in mind, so it finds its data beside itself.
fn in_its_folder(path: &Path, draft: Draft) -> Draft {
    let Some((dir, file)) = path.parent().zip(path.file_name()) else { return draft };
    Draft { name: draft.name, dir: dir.to_owned(), ..Draft::of_program(&file.to_string_lossy()) }
}

/// A link's program waits to be asked for. It gets no file, so nothing that is opened later can run it.
pub fn follow(state: &mut State, contents: Contents, extras: Extras) {
    let Extras { position, earlier, needs, lesson, overrides, earlier_overrides } = extras;
    let document = match contents {
        Contents::Named(name) => {
            open(state, Path::new(&name));
            let is_as_named = position.is_none() && earlier.is_none() && lesson.is_none();
            let Some(document) = state.workspace.document.clone().filter(|_| !is_as_named) else { return };
            let draft = Draft { overrides, ..document.draft() };
            match draft.overrides.iter().all(Override::is_only_a_setting) {
                true => Document::new(draft),
                false => Document::linked(draft, String::new(), String::new()),
            }
        }
        Contents::Work(Work { name, dir, scenario, program, policy, measured_costs }) => {
            #[cfg(target_arch = "wasm32")]
            crate::ui::page::lay_out_lab(&dir);
            let draft = Draft { name, dir, measured_costs, overrides, ..Draft::typed(scenario) };
            let document = Document::linked(draft, program.unwrap_or_default(), policy.unwrap_or_default());
            state.drawer = document.is_untrusted().then_some(Drawer::Editor);
            document
        }
    };
    // It holds no code of its own, which would run unread.
    let earlier = earlier
        .map(|(text, kept)| Earlier { draft: Draft { text, overrides: earlier_overrides, ..document.draft() }, kept });
    let is_plain = |draft: &Draft| draft.text == document.text() || !draft.may_hold_code();
    let earlier =
        earlier.filter(|it| is_plain(&it.draft) && it.draft.overrides.iter().all(Override::is_only_a_setting));
    state.open_at(document, earlier, position, lesson);
    state.workspace.needs = needs;
}

fn copy(state: &mut State, file: SavedFile, place: Option<PathBuf>) {
    let name = Path::new(file.path.file_name().unwrap_or_default());
    let Some(path) = place.or(host::IN_BROWSER.then(|| name.to_owned())) else {
        let beside = state.workspace.folder().join(name);
        return state.ask(Question::Copy(file, beside, None));
    };
    let is_free = if host::IN_BROWSER { Ok(()) } else { state.workspace.spare_inputs(&path) };
    match is_free.and_then(|()| host::deliver(&path, file.contents.as_deref().unwrap_or_default())) {
        Ok(done) => state.tell(done),
        Err(problem) => state.ask(Question::Copy(file, path, Some(problem))),
    }
}

fn reload(state: &mut State, edits: Edits) {
    match state.workspace.document.as_mut().and_then(|document| document.reload(edits)) {
        Some(name) => state.ask(Question::Conflict(name)),
        // The editor's text is as it was, and may be half written.
        None if edits == Edits::Keep => {}
        None => {
            state.workspace.queue.forget();
            // A step shows its own run alone.
            state.workspace.run(if state.lesson.is_playing() { Cause::Revised } else { Cause::Edited });
            state.follow_lesson();
        }
    }
}

/// Saves what has changed, asking for the names that it lacks, and only then departs.
fn save(state: &mut State, then: Option<Departure>) {
    let Some(document) = &mut state.workspace.document else { return };
    // The watcher waits while a dialog is open, and hears nothing from a network's disk.
    if let Some(name) = document.reload(Edits::Ask) {
        return state.ask(Question::Conflict(name));
    }
    let is_new = |part| document.code(part).is_some_and(|code| code.differs_from_file() || !disk::exists(&code.path));
    let saving = match document.program() {
        _ if is_new(Saving::Program) => Saving::Program,
        _ if is_new(Saving::Policy) => Saving::Policy,
        _ if document.scenario_is_dirty() => Saving::Scenario,
        _ if host::IN_BROWSER && document.policy().is_some() => Saving::Policy,
        None if host::IN_BROWSER || !document.file().is_some_and(disk::exists) => Saving::Scenario,
        Some(_) if host::IN_BROWSER => Saving::Program,
        _ => return state.tell("There is nothing new to save."),
    };
    let path = match saving {
        Saving::Scenario => document.file().map(Path::to_owned),
        code => document.code(code).filter(|it| it.has_file).map(|it| it.path.clone()),
    };
    match path {
        Some(path) => perform(state, File::SaveTo(saving, path, then)),
        None => ask_where(state, saving, then),
    }
}

fn save_to(state: &mut State, saving: Saving, path: &Path, then: Option<Departure>) -> Result<(), String> {
    let Some(document) = &state.workspace.document else { return Ok(()) };
    let own = if saving == Saving::Scenario { document.file() } else { document.code(saving).map(|it| &*it.path) };
    if !own.is_some_and(|own| disk::is_same_file(own, path)) {
        state.workspace.spare_inputs(path)?;
    }
    let Some(document) = &mut state.workspace.document else { return Ok(()) };
    let saved =
        if saving == Saving::Scenario { document.save_scenario(path) } else { document.save_code(saving, path) };
    saved.map_err(|problem| problem.in_a_line())?;
    state.effects.extend([Effect::Rewatch, Effect::Saved(path.to_owned()), Effect::Tell(host::hand_over(path))]);
    match (then, state.workspace.stale()) {
        (then, _) if state.workspace.has_unsaved_work() => save(state, then),
        (Some(departure), _) => depart(state, departure),
        (None, None | Some(Stale::Untrusted)) => {}
        (None, Some(_)) if saving != Saving::Scenario => reload(state, Edits::Ask),
        (None, Some(_)) => {}
    }
    Ok(())
}

fn ask_where(state: &mut State, saving: Saving, then: Option<Departure>) {
    let path = match state.workspace.document.as_ref().and_then(|document| document.code(saving)) {
        Some(code) => host::shown(&code.path),
        None => state.workspace.path_beside("toml"),
    };
    state.ask(Question::Save(saving, path, None, then));
}
