//! `rddlab package`: a lab as the zip file that Gradescope takes for an autograder.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

use super::{
    Exit, Outcome, Terminal,
    outputs::{OutputKind, ReservedFiles},
};
use crate::{
    disk::identity,
    lab::{
        self,
        grade::{is_clutter, total},
    },
    scenario::{Diagnostic, Draft, Place, unreadable},
    units::{Bytes, words::counted},
};

const SETUP: &str = include_str!("../../assets/gradescope/setup.sh");
const RUN: &str = include_str!("../../assets/gradescope/run_autograder");
const MAX_FILES: usize = 10_000;
const MAX_SIZE: Bytes = Bytes(1_000_000_000);

#[derive(clap::Args)]
pub(super) struct Package {
    /// The lab's scenario; all of its folder is packed
    lab: PathBuf,
    /// The zip file to write
    #[arg(long, value_name = "F.zip", default_value = "autograder.zip")]
    out: PathBuf,
    /// An rddlab built for Linux on x86-64 [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

impl Package {
    pub fn execute(&self, terminal: &Terminal) -> Outcome {
        let lab = lab::prepare(&Draft::open(&self.lab)?)?;
        let place = Place::argument("", &self.lab.to_string_lossy());
        if lab.checks.is_empty() {
            return Err(place.error("this is not a lab").help("a lab has [[check]] tables").into());
        }
        if let Some(hidden) = lab.grading.hidden.as_ref().filter(|hidden| !hidden.exists()) {
            return Err(
                unreadable(&Place::argument("", "grading.hidden"), hidden, &io::ErrorKind::NotFound.into()).into()
            );
        }
        let (folder, binary) = (lab.folder(), self.binary.clone().or(std::env::current_exe().ok()).unwrap_or_default());
        let mut files = files_in(&folder).map_err(|error| unreadable(&place, &folder, &error))?;
        // Other archives are earlier packages, or what students handed in.
        let read_by_lab: Vec<_> = lab.inputs().iter().map(|input| identity(input)).collect();
        files.retain(|file| file.extension().is_none_or(|it| it != "zip") || read_by_lab.contains(&identity(file)));
        let size: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
        if files.len() > MAX_FILES || size > MAX_SIZE.0 {
            let message = format!("its folder holds over {MAX_FILES} files or {MAX_SIZE}");
            return Err(place.error(message).help("give the lab a folder of its own").into());
        }
        // Gradescope would mark without it, and for the hidden checks, with no error.
        let packed = BTreeSet::from_iter(files.iter().map(|file| identity(file)));
        if let Some(left) = read_by_lab.iter().find(|input| input.is_file() && !packed.contains(*input)) {
            let help = "move it into the lab's folder, under a name that does not start with a dot";
            return Err(place.error(format!("the package would lack `{}`", left.display())).help(help).into());
        }
        let output = ReservedFiles::new(files.iter().cloned().chain([binary.clone()])).claim(
            "--out",
            &self.out,
            OutputKind::Package,
        )?;

        let binary = for_gradescope(fs::read(&binary).map_err(|error| unreadable(&place, &binary, &error))?)?;
        files
            .iter()
            .try_for_each(|file| File::open(file).map(drop).map_err(|error| unreadable(&place, file, &error)))?;
        let name = self.lab.file_name().unwrap_or_default().to_string_lossy().replace('\'', r"'\''");
        let script = |text: &str| text.replace('\r', "").replace("LAB_FILE", &name).into_bytes();
        let own = [("setup.sh", script(SETUP)), ("run_autograder", script(RUN)), ("rddlab", binary)];
        output.write(|out| write_zip(&own, &folder, &files, out))?;

        let points = total(lab.checks.iter().map(|check| check.points));
        let (checks, memory) = (counted(lab.checks.len(), "check"), lab.grading.memory);
        let minutes = (lab.checks.iter().map(|check| check.run.grading.timeout.seconds()).sum::<f64>() / 60.0).ceil();
        terminal.say(&format!(
            "Wrote {}: {checks}. Give the autograder {points} points, over {memory} of memory and over {minutes} min.",
            self.out.display()
        ));
        Ok(Exit::Success)
    }
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.file_name()));
    let files = entries.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()));
    files.take(MAX_FILES + 1).map(|entry| Ok(entry?.into_path())).collect()
}

fn for_gradescope(binary: Vec<u8>) -> Result<Vec<u8>, Diagnostic> {
    const X86_64: &[u8] = &[0x3e, 0];
    if binary.starts_with(b"\x7fELF") && binary.get(18..20) == Some(X86_64) {
        return Ok(binary);
    }
    Err(Diagnostic::new("Gradescope needs an rddlab built for Linux on x86-64").help("name one with --binary"))
}

/// Every entry is executable and has the same date, so a lab always gives the same bytes.
fn write_zip(own: &[(&str, Vec<u8>)], folder: &Path, files: &[PathBuf], out: &mut dyn Write) -> io::Result<()> {
    let options = SimpleFileOptions::default().last_modified_time(DateTime::default()).unix_permissions(0o755);
    let (mut zip, options) = (ZipWriter::new(io::Cursor::new(Vec::new())), options.compression_level(Some(1)));
    for (name, contents) in own {
        zip.start_file(name, options)?;
        zip.write_all(contents)?;
    }
    for file in files {
        let parts = file.strip_prefix(folder).unwrap_or(file).iter().map(|part| part.to_string_lossy());
        zip.start_file(format!("lab/{}", Vec::from_iter(parts).join("/")), options)?;
        io::copy(&mut File::open(file)?, &mut zip)?;
    }
    out.write_all(zip.finish()?.get_ref())
}
