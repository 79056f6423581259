use std::{fs, process::Command, sync::LazyLock};

use rddlab::{
    export::Staged,
    lab::{self, Lab, RunError},
    scenario::{Draft, Scenario, built_in},
    scene::Show,
};
use tempfile::TempDir;

pub const TEMPLATE: &str = include_str!("../../assets/templates/lesson.toml");

pub struct Taught {
    pub name: String,
    pub scenario: Scenario,
    pub staged: Staged,
    pub show: Show,
}

/// Each built-in lesson, run once for all the tests.
pub static LESSONS: LazyLock<Vec<Taught>> = LazyLock::new(|| {
    let lessons = built_in().into_iter().filter(|found| found.is_lesson());
    lessons
        .map(|found| teach(&Draft::open(&found.name).unwrap()).unwrap_or_else(|run_error| panic!("{run_error}")))
        .collect()
});

pub fn teach(draft: &Draft) -> Result<Taught, RunError> {
    let scenario = lab::prepare(draft)?;
    let (staged, show) = Staged::rehearse(&scenario, &Lab::default())?.expect("it has a [lesson]");
    Ok(Taught { name: draft.name.clone(), scenario, staged, show })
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
