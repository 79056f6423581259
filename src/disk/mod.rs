//! All file access: this computer's files or, in a browser, files kept in memory.

#[cfg(target_arch = "wasm32")]
pub mod memory;
#[cfg(not(target_arch = "wasm32"))]
mod programs;
#[cfg(not(target_arch = "wasm32"))]
mod real;
pub mod splits;

use std::{
    io::{self, Read, Seek, SeekFrom},
    path::{Component, Path, PathBuf},
};

#[cfg(target_arch = "wasm32")]
use memory as store;
#[cfg(not(target_arch = "wasm32"))]
pub use programs::{TempProcess, locate, private_folder, variable};
#[cfg(not(target_arch = "wasm32"))]
use real as store;
#[cfg(not(target_arch = "wasm32"))]
pub use real::{can_write, draft_folder};
pub use store::{absolute, canonicalize, entry, exists, names, open, write_folder, write_whole};

const SCRATCH: &str = "rddlab-files";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File { bytes: u64 },
    Folder,
}

/// What a run reads its input from.
pub trait Files: Send + Sync {
    fn entry(&self, path: &Path) -> io::Result<Entry>;
    /// The names in a folder, in any order.
    fn names(&self, folder: &Path) -> io::Result<Vec<String>>;
    /// A file's bytes from `offset` on.
    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read>>;
}

/// The files as they are. A relative path starts from the working folder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        entry(path)
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        names(folder)?.collect()
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
        let mut file = open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// A folder for files that are needed only until this process ends.
pub fn scratch() -> io::Result<PathBuf> {
    Ok(store::temporary_folder()?.join(SCRATCH))
}

pub fn is_scratch(path: &Path) -> bool {
    path.iter().any(|part| part == SCRATCH)
}

/// Of a plain file.
pub fn size(path: &Path) -> Option<u64> {
    if let Ok(Entry::File { bytes }) = entry(path) { Some(bytes) } else { None }
}

pub fn is_file(path: &Path) -> bool {
    size(path).is_some()
}

pub fn is_dir(path: &Path) -> bool {
    matches!(entry(path), Ok(Entry::Folder))
}

/// Without `.` and `..`, which Hadoop and Python both resolve by the text alone.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// The path that a `file:` URI names. Any other text is a path already.
pub fn without_scheme(path: &str) -> &str {
    let Some(path) = path.strip_prefix("file://").or(path.strip_prefix("file:").filter(|it| it.starts_with('/')))
    else {
        return path;
    };
    path.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(path)
}

/// The files in and below a folder that is built into the program.
pub fn embedded(folder: &'static include_dir::Dir<'static>) -> Vec<&'static include_dir::File<'static>> {
    folder.files().chain(folder.dirs().flat_map(embedded)).collect()
}

/// One spelling for each file, whether or not it exists yet.
pub fn identity(path: &Path) -> PathBuf {
    canonicalize(path).unwrap_or_else(|_| {
        let path = absolute(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().and_then(|folder| canonicalize(folder).ok());
        folder.zip(path.file_name()).map_or_else(|| path.clone(), |(folder, name)| folder.join(name))
    })
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || identity(a) == identity(b)
}
