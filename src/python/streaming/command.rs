//! A mapper, a combiner or a reducer: its words, and the script that it runs.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Folders, flags::Flag};
use crate::{
    disk,
    python::Program,
    units::{Diagnostic, diagnostic::Place},
};

/// With no words, it passes each line on as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct Command {
    /// For a Python script, its `sys.argv`.
    words: Vec<String>,
    pub script: Option<Script>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(in crate::python) struct Script {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Command {
    /// Adds the file that it runs to `files`, if the flags left that out.
    pub fn read(
        flag: &Flag,
        folders: &Folders,
        files: &mut BTreeMap<String, PathBuf>,
        notes: &mut Vec<String>,
    ) -> Result<Self, Diagnostic> {
        if flag.value.starts_with("org.apache.") || flag.value == "aggregate" {
            let help = "write it as a script; `cat` passes each line on as it is";
            return flag.class(&["IdentityReducer"]).map(|_| Self::default()).map_err(|error| error.help(help));
        }
        let mut words = split(&flag.value);
        if words.is_empty() {
            return Err(flag.place.error("this command is empty").help("name a script or a program"));
        }
        let position = words.iter().position(|word| !is_python_launcher(word));
        let script = position.filter(|&at| !words[at].starts_with('-') && (at > 0 || words[at].ends_with(".py")));
        words.drain(..script.unwrap_or(0));
        if script.is_none() && matches!(&words[..], [only] if file_name(only) == "cat") {
            return Ok(Self { words, script: None });
        }
        let candidates = if script.is_some() { &mut words[..1] } else { &mut words[..] };
        for word in
            candidates.iter_mut().filter(|word| !files.contains_key(word.trim_start_matches("./"))).collect::<Vec<_>>()
        {
            let is_own = Path::new(word).is_relative() && disk::is_file(&folders.working.join(&word));
            if script.is_some() || is_own {
                let (name, file) = folders.shipped(word, &flag.place)?;
                if files.insert(name.clone(), file).is_none() {
                    notes.push(format!("on a real cluster, tasks find {name} only if you add -files {word}"));
                }
                *word = name;
            }
        }
        let script = script.map(|_| {
            let name = words[0].trim_start_matches("./");
            let edited =
                folders.script.filter(|it| disk::absolute(&it.path).is_ok_and(|it| it == files[name])).cloned();
            let program = edited.map_or_else(|| Program::read(&files[name]), Ok).map_err(|it| it.at(&flag.place))?;
            Ok::<_, Diagnostic>(Script { name: name.to_owned(), bytes: program.bytes })
        });
        Ok(Self { script: script.transpose()?, words })
    }

    pub fn name(&self) -> Option<&str> {
        self.words.first().map(|word| file_name(word))
    }
}

impl Folders<'_> {
    /// A file's name in a task's folder, which may follow a `#`, and its path.
    pub(super) fn shipped(&self, given: &str, place: &Place) -> Result<(String, PathBuf), Diagnostic> {
        let (path, alias) = given.split_once('#').unwrap_or((given, given));
        let path = disk::without_scheme(path);
        let beside =
            self.script.filter(|_| path.ends_with(".py")).map(|script| script.path.with_file_name(file_name(path)));
        let is_there = |file: &PathBuf| disk::exists(file) || self.script.is_some_and(|script| script.path == *file);
        let file = beside.into_iter().chain([self.working.join(path)]).find(is_there).ok_or_else(|| {
            let help = "give its path from the folder in which the job runs";
            place.error(format!("there is no file `{path}`")).help(help)
        })?;
        match file_name(alias) {
            "" => Err(place.error("this file needs a name for tasks to know it by").help("write it like PATH#NAME")),
            name => Ok((name.to_owned(), disk::absolute(&file).unwrap_or(file))),
        }
    }
}

/// As Hadoop does: no shell is asked, and a quote ends a word.
fn split(command: &str) -> Vec<String> {
    let mut open = None;
    let words = command.split(|letter| match (letter, open) {
        ('\'' | '"', None) => open.replace(letter).is_none(),
        (_, Some(quote)) => open.take_if(|_| letter == quote).is_some(),
        _ => letter == ' ',
    });
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Such as each word of `/usr/bin/env python3.11 -u`.
fn is_python_launcher(word: &str) -> bool {
    let name = file_name(word).trim_end_matches(".exe").trim_end_matches(|it: char| it == '.' || it.is_ascii_digit());
    ["python", "py", "env", "-u"].contains(&name)
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
