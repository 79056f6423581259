//! Pyodide's files, which are a run's own copy of the page's.

use std::{
    borrow::Cow,
    io::{self, BufReader, ErrorKind, Read},
    path::{Path, PathBuf},
};

use wasm_bindgen::JsValue;

use super::bridge::{self, Pyodide};
use crate::disk::{Entry, Files, plain};

const PIECE_BYTES: usize = 1 << 16;
/// Emscripten's numbers, which are WASI's.
const ERRORS: [(f64, ErrorKind); 5] = [
    (2.0, ErrorKind::PermissionDenied),
    (20.0, ErrorKind::AlreadyExists),
    (31.0, ErrorKind::IsADirectory),
    (44.0, ErrorKind::NotFound),
    (54.0, ErrorKind::NotADirectory),
];

pub(in crate::python) struct View {
    /// Where relative paths start.
    pub folder: PathBuf,
}

impl View {
    fn place(&self, path: &Path) -> String {
        plain(&self.folder.join(path)).to_string_lossy().into_owned()
    }
}

impl Files for View {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let size = in_pyodide(|pyodide| pyodide.size(&self.place(path)))?;
        Ok(size.map_or(Entry::Folder, |bytes| Entry::File { bytes: bytes as u64 }))
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        in_pyodide(|pyodide| pyodide.names(&self.place(folder)))
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
        self.entry(path)?;
        Ok(Box::new(BufReader::with_capacity(PIECE_BYTES, File { path: self.place(path), offset })))
    }
}

struct File {
    path: String,
    offset: u64,
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = in_pyodide(|pyodide| pyodide.read(&self.path, self.offset as f64, buffer))?;
        self.offset += count as u64;
        Ok(count)
    }
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    in_pyodide(|pyodide| pyodide.write_file(&path.to_string_lossy(), bytes))
}

/// Nothing else runs meanwhile, so the folder appears whole.
pub(in crate::python) fn write_folder<'a>(
    folder: &Path,
    _overwrite: bool,
    mut files: impl Iterator<Item = io::Result<(String, Cow<'a, [u8]>)>>,
) -> io::Result<()> {
    files.try_for_each(|file| file.and_then(|(name, bytes)| write(&folder.join(name), &bytes)))
}

pub(super) fn in_pyodide<T>(act: impl FnOnce(&Pyodide) -> Result<T, JsValue>) -> io::Result<T> {
    act(&bridge::loaded().ok_or_else(|| io::Error::other("it has not been loaded"))?).map_err(|thrown| {
        let number = bridge::property(&thrown, "errno").and_then(|number| number.as_f64());
        let message = bridge::property(&thrown, "message").and_then(|message| message.as_string());
        let known = ERRORS.iter().find(|(known, _)| Some(*known) == number).map(|(_, kind)| (*kind).into());
        known.unwrap_or_else(|| io::Error::other(message.unwrap_or_else(|| format!("{thrown:?}"))))
    })
}
