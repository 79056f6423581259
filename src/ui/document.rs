//! What the user is making: a scenario's text and perhaps a Python program, with what is saved and what can be undone.

use std::path::{Path, PathBuf};

use crate::{
    disk::{self, write_whole},
    scenario::{Draft, MAX_TEXT, Mistake, Override},
};

const BLACKBOARD: &str = include_str!("../../assets/templates/blackboard.toml");
const PYTHON: &str = include_str!("../../assets/templates/program.py");

pub struct Document {
    /// Its `program_text` is always `None`; see [`Self::draft`].
    draft: Draft,
    /// The scenario as it was opened or last saved.
    saved: Version,
    pub program: Option<Program>,
    past: Vec<Version>,
    future: Vec<Version>,
    /// The typing or dragging under way, whose many changes are undone as one.
    gesture: Option<&'static str>,
}

#[derive(Clone, PartialEq)]
struct Version {
    text: String,
    overrides: Vec<Override>,
}

/// A Python script or notebook that the editor can change.
pub struct Program {
    pub path: PathBuf,
    pub text: String,
    /// What its file holds. A new program has no file.
    pub saved: Option<String>,
}

impl Program {
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn is_notebook(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ipynb"))
    }

    pub fn is_dirty(&self) -> bool {
        self.text != self.saved.as_deref().unwrap_or(PYTHON)
    }
}

fn version(draft: &Draft) -> Version {
    Version { text: draft.text.clone(), overrides: draft.overrides.clone() }
}

pub fn read_text(path: &Path) -> Option<String> {
    let small = disk::size(path).is_some_and(|bytes| bytes <= MAX_TEXT.0);
    small.then(|| String::from_utf8(disk::read(path).ok()?).ok()).flatten()
}

impl Document {
    pub fn new(draft: Draft) -> Self {
        let saved = version(&draft);
        let mut document = Self { draft, saved, program: None, past: Vec::new(), future: Vec::new(), gesture: None };
        document.find_program();
        document
    }

    pub fn blackboard() -> Self {
        Self::new(Draft::typed(BLACKBOARD))
    }

    pub fn python() -> Self {
        let program = Program { path: "untitled.py".into(), text: PYTHON.into(), saved: None };
        let draft = Draft { name: program.name(), ..Draft::typed("program = \"untitled.py\"\n") };
        Self { program: Some(program), ..Self::new(draft) }
    }

    /// What to run: the scenario, with any unsaved edits of its program.
    pub fn draft(&self) -> Draft {
        let edited = self.program.as_ref().filter(|program| program.saved.as_ref() != Some(&program.text));
        Draft { program_text: edited.map(|program| program.text.clone()), ..self.draft.clone() }
    }

    pub fn name(&self) -> String {
        Path::new(&self.draft.name).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn text(&self) -> &str {
        &self.draft.text
    }

    pub fn file(&self) -> Option<&Path> {
        self.draft.file.as_deref()
    }

    pub fn scenario_is_dirty(&self) -> bool {
        version(&self.draft) != self.saved
    }

    pub fn is_dirty(&self) -> bool {
        self.scenario_is_dirty() || self.program.as_ref().is_some_and(Program::is_dirty)
    }

    /// Writes changes into the text, as one step to undo. Those of one gesture make one step together.
    pub fn edit(&mut self, changes: Vec<Override>, gesture: Option<&'static str>) -> Result<(), Mistake> {
        let mut draft = self.draft.clone();
        changes.into_iter().try_for_each(|change| draft.edit(change))?;
        self.replace(version(&draft), gesture);
        Ok(())
    }

    pub fn set_text(&mut self, text: String) {
        self.replace(Version { text, overrides: self.draft.overrides.clone() }, Some("typing"));
    }

    pub fn end_gesture(&mut self) {
        self.gesture = None;
    }

    fn replace(&mut self, new: Version, gesture: Option<&'static str>) {
        let old = self.swap(new);
        if gesture.is_none() || gesture != self.gesture {
            self.past.push(old);
        }
        self.future.clear();
        self.gesture = gesture;
    }

    fn swap(&mut self, new: Version) -> Version {
        let old = version(&self.draft);
        (self.draft.text, self.draft.overrides) = (new.text, new.overrides);
        self.find_program();
        old
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    /// Undoes one step, or redoes one. False if there is none.
    pub fn travel(&mut self, back: bool) -> bool {
        let Some(wanted) = (if back { &mut self.past } else { &mut self.future }).pop() else { return false };
        let left = self.swap(wanted);
        (if back { &mut self.future } else { &mut self.past }).push(left);
        self.gesture = None;
        true
    }

    /// Loads the program that the scenario names. One with unsaved edits is never let go of.
    fn find_program(&mut self) {
        let Ok(table) = self.draft.text.parse::<toml::Table>() else { return };
        let path = table.get("program").and_then(toml::Value::as_str).map(|name| self.draft.dir.join(name));
        let path = path.filter(|path| crate::python::Program::is_program(path));
        if self.program.as_ref().is_some_and(|old| Some(&old.path) == path.as_ref() || old.is_dirty()) {
            return;
        }
        self.program =
            path.and_then(|path| read_text(&path).map(|text| Program { path, saved: Some(text.clone()), text }));
    }

    pub fn save_scenario(&mut self, path: &Path) -> Result<(), Mistake> {
        let dir = self.draft.dir.clone();
        self.draft.save(path)?;
        if self.draft.dir != dir {
            // The paths in older versions start from the old folder.
            (self.past, self.future) = (Vec::new(), Vec::new());
        }
        (self.saved, self.gesture) = (version(&self.draft), None);
        self.find_program();
        Ok(())
    }

    /// Saves the program. In a new place, it also points the scenario there.
    pub fn save_program(&mut self, path: &Path) -> Result<(), Mistake> {
        let Some(program) = &mut self.program else { return Ok(()) };
        write_whole(path, |out| out.write_all(program.text.as_bytes()))
            .map_err(|error| Mistake::new(format!("cannot write `{}`: {error}", path.display())))?;
        program.saved = Some(program.text.clone());
        if program.path != path {
            program.path = path.to_owned();
            let (name, was_clean) = (path.to_string_lossy().into_owned(), !self.scenario_is_dirty());
            self.draft.edit(Override::Flag { flag: String::new(), key: "program".into(), value: name.clone() })?;
            (self.past, self.future) = (Vec::new(), Vec::new());
            if self.draft.file.is_none() {
                self.draft.name = name;
                if was_clean {
                    self.saved = version(&self.draft);
                }
            }
        }
        Ok(())
    }

    /// Takes in what another editor saved. Where that would replace unsaved edits, it does so only if `force`,
    /// and otherwise gives the file's name.
    pub fn reload(&mut self, force: bool) -> Option<String> {
        let mut conflict = None;
        if let Some(program) = &mut self.program
            && let Some(text) =
                read_text(&program.path).filter(|text| program.saved.as_ref().is_some_and(|old| old != text))
        {
            if program.is_dirty() && program.text != text && !force {
                conflict = Some(program.name());
            } else {
                (program.saved, program.text) = (Some(text.clone()), text);
            }
        }
        if let Some(text) = self.file().and_then(|file| Draft::open(file).ok()).map(|draft| draft.text)
            && text != self.saved.text
        {
            if self.scenario_is_dirty() && self.draft.text != text && !force {
                return Some(self.name());
            }
            self.saved.text = text;
            self.replace(self.saved.clone(), None);
        }
        conflict
    }
}
