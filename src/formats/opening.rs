//! Opens a run that has happened: a trace, or a Spark event log.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::spark;
use crate::{
    disk,
    scenario::is_trace,
    trace::{
        EventKind, Trace,
        file::{self, ReadError},
    },
};

/// Enough of a file to tell what it is.
const START: u64 = 4096;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Trace(ReadError),
    #[error(
        "this is not a Spark event log, in which each line is an event in JSON; \
         Spark writes one to the folder spark.eventLog.dir when spark.eventLog.enabled is true"
    )]
    NotALog,
    #[error("this log holds no event yet; wait for Spark to write more, or copy the file again")]
    Empty,
    #[error("this log has no executor, so there is nothing to show; if the application is still starting, wait for it")]
    NoExecutor,
    #[error("this holds {count} logs, or other files; name one log, such as {last}")]
    Several { count: usize, last: String },
    #[error("this rolling log lacks its part events_{0}; copy the whole folder again")]
    MissingPart(u64),
    #[error("the log is damaged at line {line}{}{file}: {problem}; copy it again", if file.is_empty() { "" } else { " of " })]
    Damaged { file: String, line: u64, problem: String },
    #[error("the log cannot be shown: {0}; open it in Spark's History Server")]
    Unfit(String),
    #[error("the log is too large, with {0}; open it in Spark's History Server")]
    TooLarge(String),
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        if let ReadError::Io(error) = error { Self::Io(error) } else { Self::Trace(error) }
    }
}

/// Whether a FILE argument names a run that has happened: a trace, or a Spark event log.
pub fn is_recording(path: &Path) -> bool {
    is_trace(path) || is_log(path)
}

pub fn is_log(path: &Path) -> bool {
    if disk::is_dir(path) {
        return spark::holds_log(path);
    }
    // A pipe is not looked into, as that would use up its start.
    let mut start = Vec::new();
    if disk::is_file(path) {
        disk::open(path).and_then(|file| file.take(START).read_to_end(&mut start)).ok();
    }
    spark::looks_like_log(&path.file_name().unwrap_or_default().to_string_lossy(), &start)
}

/// The files that [`open`] reads.
pub fn files(path: &Path) -> Vec<PathBuf> {
    let parts = spark::parts_at(path).unwrap_or_default();
    if parts.is_empty() { vec![path.to_owned()] } else { parts }
}

/// A trace, or a Spark event log as one. A log may be packed, a folder, or an archive of either.
pub fn open(path: &Path) -> Result<Trace, Error> {
    if is_trace(path) && !is_log(path) { Ok(file::load(path)?) } else { spark::open(path) }
}

/// The same for a file's bytes.
pub fn read(bytes: &[u8]) -> Result<Trace, Error> {
    match file::read(bytes) {
        Err(ReadError::NotATrace) => spark::read(bytes),
        trace => Ok(trace?),
    }
}

/// Where several runs on real Spark stand side by side, labels each with its file's name.
pub fn tell_apart(traces: &mut [Trace], files: &[PathBuf]) {
    if traces.iter().filter(|trace| trace.is_measured()).count() < 2 {
        return;
    }
    for (trace, file) in traces.iter_mut().zip(files).filter(|(trace, _)| trace.is_measured()) {
        if let EventKind::RunStarted(run) = &mut trace.events[0].kind {
            run.label = file.file_name().unwrap_or(file.as_os_str()).to_string_lossy().into_owned();
        }
    }
}
