//! All that the latest run has printed, read and saved. It fills as the program runs, and outlasts an error or a Stop.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    disk,
    index::TraceIndex,
    python::{Output, SavedFile},
    trace::EventKind,
    units::Bytes,
};

/// Past this much text, the older half goes.
const MOST_TEXT: usize = 4_000_000;
/// What Python and its libraries read there is not the program's data.
const SYSTEM_FOLDERS: [&str; 4] = ["/dev", "/etc", "/proc", "/sys"];
const FONT_CACHES: [&str; 2] = [".cache/matplotlib", ".matplotlib"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
    Task,
    /// What ended the run.
    Error,
}

pub struct Piece {
    pub stream: Stream,
    /// Of a notebook, from 1.
    pub cell: u32,
    pub text: String,
}

#[derive(Default)]
pub struct Transcript {
    pub pieces: Vec<Piece>,
    /// Whether the start of the text is gone.
    pub is_cut: bool,
    pub read: BTreeMap<PathBuf, Bytes>,
    pub saved: Vec<SavedFile>,
    /// How many more files were saved than are listed.
    pub unlisted: usize,
    /// The cell that began last.
    pub cell: u32,
    /// It changes with the text.
    pub revision: u64,
    length: usize,
}

impl Transcript {
    pub fn hear(&mut self, output: Output) {
        match output {
            Output::Start => *self = Self { revision: self.revision + 1, ..Self::default() },
            Output::Stdout(text) => self.write(Stream::Stdout, &text),
            Output::Stderr(text) => self.write(Stream::Stderr, &text),
            Output::Task(node, text) => {
                text.lines().for_each(|line| self.write(Stream::Task, &format!("[Node {node}] {line}\n")));
            }
            Output::Cell(cell) => self.cell = cell,
            Output::Read(path) => self.note_read(&path),
            Output::Saved(files, unlisted) => (self.saved, self.unlisted) = (files, unlisted),
        }
    }

    /// For a run with no console: a built-in program's, or a replay.
    pub fn read_trace(&mut self, run: &TraceIndex) {
        self.hear(Output::Start);
        for kind in run.prints.iter().filter_map(|event| run.kind(*event)) {
            let EventKind::Printed { text, task } = kind else { continue };
            self.hear(match task.and_then(|task| run.task(task)) {
                Some(task) => Output::Task(task.info.node, text.clone()),
                None => Output::Stdout(text.clone()),
            });
        }
    }

    pub fn note_read(&mut self, path: &Path) {
        let is_data = !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
            && !path.parent().is_some_and(|folder| FONT_CACHES.iter().any(|cache| folder.ends_with(cache)))
            && path.extension().is_none_or(|ending| ending != "pyc");
        self.read.extend(disk::size(path).filter(|_| is_data).map(|size| (disk::identity(path), Bytes(size))));
    }

    pub fn of_cell(&self, cell: u32) -> &[Piece] {
        let from = |cell| self.pieces.partition_point(|piece| piece.cell < cell);
        &self.pieces[from(cell)..from(cell + 1)]
    }

    fn write(&mut self, stream: Stream, text: &str) {
        match self.pieces.last_mut().filter(|last| (last.stream, last.cell) == (stream, self.cell)) {
            Some(last) => last.text += text,
            None => self.pieces.push(Piece { stream, cell: self.cell, text: text.to_owned() }),
        }
        (self.length, self.revision) = (self.length + text.len(), self.revision + 1);
        if self.length > MOST_TEXT {
            let mut excess = self.length - MOST_TEXT / 2;
            self.pieces.retain_mut(|piece| {
                let gone = piece.text.drain(..piece.text.ceil_char_boundary(excess)).as_str().len();
                excess = excess.saturating_sub(gone);
                !piece.text.is_empty()
            });
            (self.length, self.is_cut) = (MOST_TEXT / 2, true);
        }
    }
}
