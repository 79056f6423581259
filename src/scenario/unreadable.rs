//! Words for a file that could not be read.

use std::{io, path::Path};

use crate::{
    disk::{Disk, splits::nearby},
    units::diagnostic::{Diagnostic, Place},
};

/// The file that `place` names could not be read.
pub fn unreadable(place: &Place, path: &Path, error: &io::Error) -> Diagnostic {
    let shown = path.display();
    match error.kind() {
        io::ErrorKind::NotFound => {
            let missing = place.error(format!("there is no file `{shown}`"));
            match nearby(&Disk, path) {
                _ if path.iter().any(|part| part == "~") => {
                    missing.help("`~` is not expanded here; write the full path")
                }
                Some(other) => missing.help(format!("did you mean `{}`?", other.display())),
                None if place.file.is_some() => missing.help("a relative path starts from the scenario's folder"),
                None => missing.help("a relative path starts from the current folder"),
            }
        }
        io::ErrorKind::InvalidData => {
            place.error(format!("`{shown}` is not UTF-8 text")).help("save it with the encoding UTF-8")
        }
        _ => place.error(format!("cannot read `{shown}`: {error}")).help("name a file that you can open"),
    }
}
