//! The files that a command writes: checked before any work, and then written whole or not at all.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::Terminal;
use crate::{
    disk::{self, can_write, identity, write_whole},
    lab::Lab,
    python::Program,
    scenario::{Diagnostic, Place, is_scenario, is_trace},
};

pub(super) struct Output {
    pub path: PathBuf,
    pub place: Place,
}

/// What a command must not replace: its inputs, and the outputs that it has named so far.
pub(super) struct ReservedFiles {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

impl ReservedFiles {
    pub fn new(inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { inputs: inputs.into_iter().map(|input| identity(&input)).collect(), outputs: Vec::new() }
    }

    /// A lab that stops if a program turns out to read one of the outputs.
    pub fn lab(&self, terminal: &Terminal) -> Lab {
        let mut lab = terminal.lab();
        lab.to_replace = self.outputs.iter().filter(|output| output.is_file()).cloned().collect();
        lab
    }

    pub fn claim(&mut self, flag: &str, path: &Path) -> Result<Output, Diagnostic> {
        let place = Place::argument(flag, &path.to_string_lossy());
        let file = identity(path);
        if path.is_dir() {
            return Err(place.error("this is a folder").help("name a file in it"));
        }
        if !file.parent().is_some_and(Path::is_dir) || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(place.error("the folder of this file does not exist").help("make the folder first"));
        }
        // A device such as the null one can take any number of outputs.
        if (self.inputs.contains(&file) || self.outputs.contains(&file)) && (file.is_file() || !file.exists()) {
            return Err(place.error("this command already reads or writes this file").help("choose another name"));
        }
        if disk::size(&file).is_some_and(|bytes| bytes > 0) && is_of_another_kind(flag, path) {
            let help = "choose another name, or remove that file first";
            return Err(place.error(format!("this would replace a file that {flag} did not write")).help(help));
        }
        self.outputs.push(file);
        let output = Output { path: path.to_owned(), place };
        can_write(path).map_err(|error| output.unwritten(&error))?;
        Ok(output)
    }

    pub fn claim_any(&mut self, flag: &str, path: &Option<PathBuf>) -> Result<Option<Output>, Diagnostic> {
        path.as_ref().map(|path| self.claim(flag, path)).transpose()
    }
}

impl Output {
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Diagnostic> {
        write_whole(&self.path, fill).map_err(|error| self.unwritten(&error))
    }

    pub fn unwritten(&self, error: &io::Error) -> Diagnostic {
        let help = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some space, or choose another disk",
            _ => "choose another name or folder",
        };
        self.place.error(format!("cannot write this file: {error}")).help(help)
    }

    pub fn write_json(&self, value: &impl Serialize) -> Result<(), Diagnostic> {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }
}

/// It may be a module that the program imports, or an argument that follows a flag whose value was left out.
fn is_of_another_kind(flag: &str, path: &Path) -> bool {
    let is_report = || {
        let mut start = String::new();
        fs::File::open(path).and_then(|file| file.take(32).read_to_string(&mut start)).ok();
        start.trim_start_matches(['[', '{', '\n', ' ']).starts_with("\"format\"")
    };
    Program::is_program(path)
        || is_scenario(path)
        || is_trace(path) != (flag == "--trace")
        || flag == "--report" && !(path.extension().is_some_and(|ending| ending == "json") || is_report())
}
