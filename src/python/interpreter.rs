//! The user's Python, with our package where it can import it and a private folder for one run.

use std::{
    env, fs,
    hash::Hasher,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use include_dir::{Dir, File, include_dir};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Failure, Job, wire::Blob};
use crate::engine::RunConfig;

static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/python/package");

pub(super) struct Interpreter {
    pub executable: PathBuf,
    /// The first message to the driver and to each worker, and the program's text that goes with it.
    pub start: (Value, Blob),
    /// For a shadow run: where its changes to files go.
    pub overlay: Option<PathBuf>,
    package: PathBuf,
    folder: PathBuf,
    asked: bool,
    _private: TempDir,
}

impl Interpreter {
    pub fn prepare(job: &Job, config: &RunConfig) -> Result<Self, Failure> {
        let executable = find(job)?;
        let unprepared = |error: io::Error| Failure::BadInput(format!("cannot prepare a folder for Python: {error}"));
        let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).map_err(unprepared);
        let private = tempfile::Builder::new().prefix("rddlab-").tempdir().map_err(unprepared)?;
        let root = absolute(private.path())?;
        let cached = cache_folder().and_then(|cache| unpack(&cache).ok());
        let package = cached.map_or_else(|| unpack(&root), Ok).map_err(unprepared)?;
        let overlay = (!job.asked).then(|| root.join("overlay"));
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mappings = job.mappings.iter().map(|(prefix, folder)| Ok((prefix, text(&absolute(folder)?))));
        let start = json!({
            "name": job.program.name(),
            "path": text(&absolute(&job.program.path)?),
            "cells": job.program.cells,
            "args": job.args,
            "conf": job.conf,
            "parallelism": job.parallelism,
            "mappings": mappings.collect::<Result<Vec<_>, Failure>>()?,
            "seed": config.seed,
            "line_seconds": config.settings.costs.python_line,
            "private": text(&root),
            "overlay": overlay.as_deref().map(text),
            "saved": job.saved().iter().map(|folder| text(folder)).collect::<Vec<_>>(),
        });
        let (start, folder) = ((start, Arc::new(job.program.bytes.clone())), absolute(&job.folder)?);
        Ok(Self { executable, start, overlay, package, folder, asked: job.asked, _private: private })
    }

    pub fn command(&self, role: &str) -> Command {
        let mut command = Command::new(&self.executable);
        command.arg(self.package.join("boot.py")).arg(role).current_dir(&self.folder);
        command.env("PYTHONHASHSEED", "0").env("PYTHONUTF8", "1").env_remove("PYTHONINSPECT");
        // `plt.show()` must not wait for a person, unless one chose a back end and asked for this run.
        if !self.asked || env::var_os("MPLBACKEND").is_none() {
            command.env("MPLBACKEND", "Agg");
        }
        command.stderr(if self.asked { Stdio::inherit() } else { Stdio::null() });
        command
    }
}

fn find(job: &Job) -> Result<PathBuf, Failure> {
    let chosen = job.interpreter.clone().or(variable("PYSPARK_PYTHON"));
    let usual = if cfg!(windows) { ["py", "python"] } else { ["python3", "python"] };
    let mut names = chosen.clone().map_or_else(|| usual.map(PathBuf::from).into(), |name| vec![name]);
    // An active environment puts its own `python` on the path, which Windows's launcher may pass over.
    if cfg!(windows) && (variable("VIRTUAL_ENV").is_some() || variable("CONDA_PREFIX").is_some()) {
        names.reverse();
    }
    names.iter().find_map(|name| locate(name)).ok_or_else(|| {
        Failure::BadInput(match chosen {
            Some(name) => format!(
                "cannot find the Python {}\nhelp: set PYSPARK_PYTHON to Python 3.10 or later, or unset it",
                name.display()
            ),
            None => "cannot find Python, which PySpark programs need\n\
                     help: install Python 3.10 or later, or set PYSPARK_PYTHON to where it is"
                .to_owned(),
        })
    })
}

fn locate(name: &Path) -> Option<PathBuf> {
    let searched = env::var_os("PATH").unwrap_or_default();
    let is_bare = name.components().count() == 1;
    let places =
        if is_bare { env::split_paths(&searched).map(|folder| folder.join(name)).collect() } else { vec![name.into()] };
    let mut spellings =
        places.into_iter().flat_map(|path| [path.with_added_extension(env::consts::EXE_EXTENSION), path]);
    // Not canonical: a virtual environment's Python is a link, and must be started as one.
    spellings.find(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok())
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The package stays here between runs, so that Python compiles it once.
fn cache_folder() -> Option<PathBuf> {
    let at_home = || Some(variable("HOME")?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }));
    let cache = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA")).or_else(at_home)?;
    cache.is_absolute().then(|| cache.join("rddlab"))
}

fn modules(folder: &'static Dir, found: &mut Vec<&'static File<'static>>) {
    found.extend(folder.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "py")));
    folder.dirs().for_each(|inner| modules(inner, found));
}

/// Writes the package below `parent`, under a name that its contents decide.
fn unpack(parent: &Path) -> io::Result<PathBuf> {
    let (mut files, mut hasher) = (Vec::new(), siphasher::sip::SipHasher13::new());
    modules(&PACKAGE, &mut files);
    files.iter().for_each(|file| hasher.write(file.contents()));
    let home = parent.join(format!("python-{:016x}", hasher.finish()));
    let is_whole = || files.iter().all(|file| home.join(file.path()).is_file());
    if is_whole() {
        return Ok(home);
    }
    for file in &files {
        let path = home.join(file.path());
        let folder = path.parent().unwrap_or(&home);
        fs::create_dir_all(folder)?;
        // Another run may be unpacking or reading the same files.
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&draft, file.contents())?;
        if let Err(refused) = draft.persist_noclobber(&path)
            && !path.is_file()
        {
            return Err(refused.error);
        }
    }
    Ok(home)
}
