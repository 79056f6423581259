//! Text files cut into splits, as Hadoop cuts them.
//!
//! [`list`] finds the files, [`cut`] divides them, and a [`Split`] reads its own lines. Every line of every file
//! belongs to exactly one split. All file access goes through [`Files`].

mod bzip;
mod listing;
mod reading;

use std::{io, path::PathBuf};

pub use listing::{list, nearby};
pub use reading::{Lines, Passages, lines};
use serde::{Deserialize, Serialize};

use super::{Entry, Files};

/// The last split of a file may be this much larger than the others.
const SLOP: f64 = 1.1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile {
    pub path: PathBuf,
    /// On disk, so before any decompression.
    pub bytes: u64,
}

/// A range of a file's bytes. It holds the lines that start after `start`, up to and including `start + length`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    pub path: PathBuf,
    pub start: u64,
    pub length: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("input path does not exist: {path}{}", hint.as_ref().map(|hint| format!("\nhelp: {hint}")).unwrap_or_default())]
    Missing { path: String, hint: Option<String> },
    #[error("input pattern {0} matches no files")]
    NoMatch(String),
    #[error("input pattern {pattern} is not valid: {problem}")]
    BadPattern { pattern: String, problem: String },
    #[error("not a file: {}\nhelp: folders inside a folder are not read; add /* to the path for each level", .0.display())]
    NestedFolder(PathBuf),
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    Plain,
    Gzip,
    Bzip2,
}

impl Codec {
    /// Hadoop goes by the name alone.
    fn of(path: &std::path::Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => Self::Gzip,
            Some("bz2") => Self::Bzip2,
            _ => Self::Plain,
        }
    }
}

/// Cuts files as Hadoop's `FileInputFormat` does: into about `min_partitions` splits, none much over `block` bytes.
/// An empty file gets none, as Spark drops empty splits.
///
/// ```
/// use rddlab::disk::splits::{InputFile, cut};
/// let file = InputFile { path: "ten-lines.txt".into(), bytes: 100 };
/// assert_eq!(cut(&[file], 7, 1 << 27).count(), 8);
/// ```
pub fn cut(files: &[InputFile], min_partitions: u32, block: u64) -> impl Iterator<Item = Split> + '_ {
    let total: u64 = files.iter().map(|file| file.bytes).sum();
    let size = (total / u64::from(min_partitions.max(1))).min(block).max(1);
    files.iter().filter(|file| file.bytes > 0).flat_map(move |file| {
        let splittable = Codec::of(&file.path) != Codec::Gzip;
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let start = next?;
            let rest = file.bytes - start;
            next = (splittable && rest as f64 / size as f64 > SLOP).then_some(start + size);
            Some(Split { path: file.path.clone(), start, length: if next.is_some() { size } else { rest } })
        })
    })
}
