//! Part files, and digests of what actions give.

use std::{
    borrow::Cow,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use serde::Deserialize;
use siphasher::sip::SipHasher13;

use super::wire::Blob;

#[derive(Deserialize)]
pub(super) struct Save {
    pub folder: PathBuf,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Text,
    Gzip,
    Bzip2,
    Pickles,
}

/// Blind to the order of the lines.
pub(super) fn digest(text: &[u8]) -> u64 {
    let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    lines.map(|line| SipHasher13::new().hash(line)).fold(0, u64::wrapping_add)
}

impl Save {
    /// Of the lines; or, since the bytes of equal pickles differ, of the checksum that ends each file of them.
    pub fn digest(&self, parts: &[Blob]) -> u64 {
        let of_part = |part: &Blob| match self.form {
            Form::Pickles => part.last_chunk().copied().map_or(0, u64::from_le_bytes),
            _ => digest(part),
        };
        parts.iter().map(of_part).fold(0, u64::wrapping_add)
    }

    /// The folder appears whole or not at all.
    pub fn write(&self, parts: &[Blob], cancel: &AtomicBool) -> io::Result<()> {
        let parent = self.folder.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(parent)?;
        let workspace = tempfile::Builder::new().prefix("_temporary").tempdir_in(parent)?;
        let draft = workspace.path().join("output");
        fs::create_dir(&draft)?;
        for (partition, part) in parts.iter().enumerate() {
            if cancel.load(Ordering::Relaxed) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let (suffix, bytes) = self.encode(part)?;
            fs::write(draft.join(format!("part-{partition:05}{suffix}")), bytes)?;
        }
        fs::write(draft.join("_SUCCESS"), "")?;
        if !self.folder.is_dir() {
            return fs::rename(draft, &self.folder);
        }
        // The program turned off Spark's check that the folder is new.
        fs::read_dir(draft)?
            .try_for_each(|file| file.and_then(|file| fs::rename(file.path(), self.folder.join(file.file_name()))))
    }

    fn encode<'a>(&self, part: &'a [u8]) -> io::Result<(&'static str, Cow<'a, [u8]>)> {
        let (suffix, mut encoder): (_, Box<dyn Read>) = match self.form {
            Form::Text | Form::Pickles => return Ok(("", part.into())),
            Form::Gzip => (".gz", Box::new(flate2::read::GzEncoder::new(part, flate2::Compression::default()))),
            Form::Bzip2 => (".bz2", Box::new(bzip2::read::BzEncoder::new(part, bzip2::Compression::best()))),
        };
        let mut bytes = Vec::new();
        encoder.read_to_end(&mut bytes).map(|_| (suffix, bytes.into()))
    }
}
