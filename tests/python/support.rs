use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use rddlab::{
    engine::{Engine, RunConfig},
    python::{self, Application, Program},
    trace::{EventKind, RddInfo, RunFailure, Trace, check::check},
};
use tempfile::TempDir;

/// Line 3 of a script is the first of its body.
const OPENING: &str = "from pyspark import *\nsc = SparkContext()\n";

/// A user's folder.
pub struct Folder(TempDir);

pub struct Ran {
    pub ending: Result<(), RunFailure>,
    pub trace: Trace,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn copy_of(original: &Path) -> Self {
        contents(original).into_iter().fold(Self::new(), |folder, (name, bytes)| match bytes {
            Some(bytes) => folder.with(&name, bytes),
            None => folder,
        })
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn contents(&self) -> BTreeMap<String, Option<Vec<u8>>> {
        contents(self.0.path())
    }

    pub fn program(&self, name: &str, text: &str) -> Application {
        let mut app = Application::new(Program::from_text(&self.path(name), text).unwrap());
        app.folder = self.path("");
        app
    }

    /// A script that has `sc`.
    pub fn app(&self, body: &str) -> Application {
        self.program("job.py", &format!("{OPENING}{}", body.strip_prefix('\n').unwrap_or(body)))
    }
}

/// Every file's bytes, and every folder.
fn contents(root: &Path) -> BTreeMap<String, Option<Vec<u8>>> {
    let paths = walkdir::WalkDir::new(root).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.strip_prefix(root).unwrap().to_string_lossy().into_owned(), fs::read(path).ok())).collect()
}

pub fn run_under(app: &Application, config: RunConfig) -> Ran {
    let mut engine =
        rddlab::recording::Recorder::from(Engine::new(RunConfig { sources: vec![app.program.source()], ..config }));
    let ending = python::run(app, &mut engine);
    let trace = engine.finish(ending.clone().err());
    let violations = check(&trace);
    assert!(violations.is_empty(), "{violations:?}");
    Ran { ending, trace }
}

pub fn run(app: &Application) -> Ran {
    run_under(app, RunConfig::default())
}

pub fn script(body: &str) -> Ran {
    run(&Folder::new().app(body))
}

impl Ran {
    /// What the driver printed, however the run ended.
    pub fn printed(&self) -> String {
        let texts = self.kinds().filter_map(|kind| match kind {
            EventKind::Printed { text, task: None } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// What a run that must have succeeded printed.
    #[track_caller]
    pub fn output(&self) -> String {
        if let Err(failure) = &self.ending {
            panic!("{failure}");
        }
        self.printed()
    }

    #[track_caller]
    pub fn error(&self) -> String {
        self.ending.as_ref().expect_err("the run should fail").to_string()
    }

    pub fn kinds(&self) -> impl Iterator<Item = &EventKind> {
        self.trace.events.iter().map(|event| &event.kind)
    }

    /// With their latest names.
    pub fn rdds(&self) -> Vec<RddInfo> {
        let mut rdds = Vec::new();
        for kind in self.kinds() {
            match kind {
                EventKind::RddDefined(info) => rdds.push(RddInfo::clone(info)),
                EventKind::RddNamed { rdd, name } => rdds[rdd.index()].name = Some(name.clone()),
                _ => {}
            }
        }
        rdds
    }
}

/// Each part must come after the one before it.
#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or out of place in:\n{text}")).1;
    }
}
