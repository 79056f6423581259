//! The one door to input files, so that a build without a disk can supply its own.

use std::{
    fs,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File { bytes: u64 },
    Folder,
}

pub trait Files: Send + Sync {
    fn entry(&self, path: &Path) -> io::Result<Entry>;
    /// The names in a folder, in any order.
    fn names(&self, folder: &Path) -> io::Result<Vec<String>>;
    /// A file's bytes from `offset` on.
    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read>>;
}

/// This computer's files. A relative path starts from the working folder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            Ok(Entry::Folder)
        } else if metadata.is_file() {
            Ok(Entry::File { bytes: metadata.len() })
        } else {
            Err(io::Error::other("it is a pipe or a device, and recovery must read input twice; save it as a file"))
        }
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
        let mut file = fs::File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }
}
