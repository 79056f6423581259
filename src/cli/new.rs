//! `rddlab new`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{Exit, Outcome, Terminal, open::quoted};
use crate::{
    disk,
    scenario::{self, Place, Template},
};

#[derive(clap::Args)]
pub(super) struct New {
    /// scenario, lesson, policy, lab, questions, calibration, or the name of a lab from `rddlab list labs` for a student's copy of it
    what: String,
    /// The file to make, or for a lab the folder [default: named after WHAT]
    path: Option<PathBuf>,
}

impl New {
    pub fn execute(&self, terminal: &Terminal) -> Outcome {
        let templates = scenario::templates();
        let names = templates.iter().map(|template| &template.name);
        let template = templates.iter().find(|template| template.name == self.what);
        let template =
            template.ok_or_else(|| Place::argument("new", &self.what).unknown("template", &self.what, names))?;
        let mut path = self.path.clone().unwrap_or_else(|| self.what.trim_start_matches("labs/").into());
        let is_policy = template.name == "policy";
        if !template.is_folder() && path.extension().is_none() {
            path.set_extension(if is_policy { "py" } else { "toml" });
        }
        let place = Place::argument("", &path.to_string_lossy());
        if path.symlink_metadata().is_ok() {
            return Err(place.error("this already exists").help("choose another name").into());
        }
        write(template, &path).map_err(|error| place.error(format!("cannot make this: {error}")))?;
        let word = |path: &Path| quoted(&path.to_string_lossy());
        terminal.say(&match template.is_folder() {
            true if template.title().is_none() => format!("Made {}. Read its README.md.", word(&path)),
            true => {
                format!("Made {}. Read its README.md, then: rddlab check {}", word(&path), word(&path.join("lab.toml")))
            }
            false if is_policy => {
                format!("Made {0}. Try it with: rddlab least-recently-used --policy {0}", word(&path))
            }
            false => format!("Made {0}. Open it with: rddlab {0}", word(&path)),
        });
        Ok(Exit::Success)
    }
}

fn write(template: &Template, path: &Path) -> io::Result<()> {
    if let [(_, contents)] = template.files[..] {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        return disk::write_whole(path, |out| out.write_all(contents));
    }
    template.write_folder(path)
}
