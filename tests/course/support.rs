use std::{fs, path::PathBuf, process::Command, sync::LazyLock};

use rayon::prelude::*;
use rddlab::{
    export::Rehearsal,
    lab::{Lab, RunError, Unmet},
    scenario::Draft,
};
use tempfile::TempDir;

pub const TEMPLATE: &str = include_str!("../../assets/templates/lesson.toml");
/// A lesson of one question, which needs no Python.
pub const ONE_QUESTION: &str = include_str!("format-1/template.toml");

pub struct Taught {
    /// As `rddlab` takes it.
    pub name: String,
    pub rehearsal: Rehearsal,
    pub unmet: Vec<Unmet>,
}

/// The lessons that ship, each really run once for all the tests. `RDDLAB_LESSON` keeps those whose names hold it.
pub static LESSONS: LazyLock<Vec<Taught>> = LazyLock::new(|| {
    let wanted = std::env::var("RDDLAB_LESSON").unwrap_or_default();
    let names = files_in("scenarios/lessons").into_iter().map(|file| {
        let name = format!("lessons/{}", file.file_stem().unwrap().to_string_lossy());
        Draft { name, ..Draft::typed(fs::read_to_string(file).unwrap()) }
    });
    let drafts = Vec::from_iter(names.filter(|draft| draft.name.contains(&wanted)));
    in_parallel(&drafts, |draft| teach(draft).unwrap_or_else(|error| panic!("{}: {error}", draft.name)))
});

pub fn is_every_lesson() -> bool {
    std::env::var_os("RDDLAB_LESSON").is_none()
}

/// On threads of its own, since runs wait for those of the shared pool.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let alone = |item| std::thread::scope(|scope| scope.spawn(|| work(item)).join().ok());
    let done: Vec<_> =
        rayon::ThreadPoolBuilder::new().build().unwrap().install(|| items.par_iter().map(alone).collect());
    done.into_iter().collect::<Option<_>>().expect("some have failed, as told above")
}

/// Tests run in the package's folder.
pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

pub fn teach(draft: &Draft) -> Result<Taught, RunError> {
    let mut lab = Lab::default();
    lab.saves_trace = true;
    let rehearsal = Rehearsal::new(draft, &lab)?.expect("it is a lesson");
    Ok(Taught { name: draft.name.clone(), unmet: rehearsal.review(&lab)?, rehearsal })
}

/// The scenario of [`ONE_QUESTION`], with these steps.
pub fn with_steps(steps: &str) -> Draft {
    let mut document: toml_edit::DocumentMut = ONE_QUESTION.parse().unwrap();
    ["lesson", "compare", "expect"].into_iter().for_each(|key| _ = document.remove(key));
    Draft::typed(format!("step = [{steps}]\n{document}"))
}

pub fn is_recording() -> bool {
    std::env::var_os("RDDLAB_RECORD").is_some()
}

pub fn folder_with(name: &str, text: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

/// The exit code, stdout and stderr of the program, run with no display.
pub fn rddlab(folder: &TempDir, words: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rddlab"));
    command.args(words).current_dir(folder).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
