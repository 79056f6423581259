//! This computer's files.

pub use std::{fs::canonicalize, path::absolute};
use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};

use super::Entry;

pub fn entry(path: &Path) -> io::Result<Entry> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        Ok(Entry::Folder)
    } else if metadata.is_file() {
        Ok(Entry::File { bytes: metadata.len() })
    } else {
        Err(io::Error::other("it is a pipe or a device, and recovery must read input twice; save it as a file"))
    }
}

/// Also true of a pipe or a device.
pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// The names in a folder, in any order.
pub fn names(folder: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    Ok(fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())))
}

pub fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Fills a file beside `path` and then renames it, so that a failure leaves what was there before.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out).and_then(|()| out.flush())
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // A pipe or a device must be written to, never replaced.
        return fill(&File::create(path)?);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    fill(draft.as_file())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// Makes a new folder of files, which appears whole or not at all.
pub fn write_folder<'a>(folder: &Path, files: impl IntoIterator<Item = (String, &'a [u8])>) -> io::Result<()> {
    let parent = folder.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(parent)?;
    let workspace = tempfile::Builder::new().prefix("_temporary").tempdir_in(parent)?;
    let draft = workspace.path().join("output");
    fs::create_dir(&draft)?;
    files.into_iter().try_for_each(|(name, bytes)| fs::write(draft.join(name), bytes))?;
    fs::rename(draft, folder)
}
