//! The files that were last opened or saved on this computer.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Document;
use crate::{disk, ui::host::IN_BROWSER};

const MOST: usize = 4;

/// The latest comes first.
#[derive(Default, Serialize, Deserialize)]
pub struct Recent(Vec<PathBuf>);

impl Recent {
    pub fn note(&mut self, document: &Document) {
        let program = document.program().filter(|it| it.has_file && !document.is_lesson()).map(|it| &*it.path);
        let file = document.file().or(program).filter(|file| !IN_BROWSER && !disk::is_scratch(file));
        if let Some(file) = file.map(disk::identity) {
            self.0.retain(|other| *other != file);
            self.0.insert(0, file);
            self.0.truncate(MOST);
        }
    }

    /// Those that are still there.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path).filter(|file| disk::is_file(file))
    }
}
