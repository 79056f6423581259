//! Everything that a button, a key or the pointer can ask for. Only a command changes the window's state.

use std::path::PathBuf;

use super::state::{Cause, Edits, ExportForm, Reply};
use crate::{
    index::Selection,
    python::SavedFile,
    scenario::Override,
    scene::{Camera, View, risk::CrashId},
    trace::{FaultKind, Strategy},
    units::{NodeId, SimTime},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Play(Play),
    Look(Look),
    Edit(Edit),
    File(File),
    Ask(Question),
    Tell(String),
    Lesson(LessonAction),
    Present(bool),
    TogglePresenting,
    Toggle(Drawer),
    /// Closes the drawer, or else clears the selection.
    Dismiss,
    Kill,
    Break(FaultKind, NodeId),
    /// Runs the document under each of these.
    Compare(Vec<Strategy>),
    /// Adds a run under Hadoop.
    UnderHadoop,
    /// Plays the run behind a point of the Risk view.
    Watch(CrashId),
    ShowSweep,
    /// With what to vary, as `--vary` takes it.
    Sweep(String),
    Export(ExportForm),
    Cancel,
    #[cfg(target_arch = "wasm32")]
    CopyLink,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LessonAction {
    /// One press of a clicker, which also shows an answer and goes through an exercise.
    On,
    Back,
    Step(usize),
    Answer(Reply),
    /// An option of the step's exercise. Without one, the code is as the lesson has it.
    Choose(Option<usize>),
    Type(String),
    RunCode,
    Replay,
    Restart,
    /// Sets the steps aside, for the whole window.
    Explore,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Play {
    Toggle,
    NextStep,
    PreviousStep,
    NextEvent,
    PreviousEvent,
    Start,
    Finish,
    /// To a screen time.
    Seek(f64),
    Slower,
    Faster,
    ConstantSpeed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    At(View),
    NextTable,
    ToggleCompare,
    ToggleCode,
    /// One run alone, or all.
    Run(Option<usize>),
    NextRun,
    Select(Option<Selection>),
    NextNode,
    /// What the pointer is over, and where it is on the time axis.
    Point(Option<Selection>, Option<SimTime>),
    PointAtCrash(Option<CrashId>),
    /// Compared runs at the same point of the program, or on one clock.
    LineUp,
    Unfold,
    /// Enlarges the time axis, the graph, or else the whole picture, by a factor.
    Zoom(f32),
    /// Moves either sideways, by a share of its width.
    Pan(f32),
    Move(Camera),
    Fit,
    Scroll(i32),
    ScrollCode(i32),
    ScrollInspector(i32),
    SwitchTheme,
    ReduceMotion,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Undo,
    Redo,
    /// Writes changes into the scenario, and runs it.
    Change(Vec<Override>, Cause),
    /// The same for a slider that is being dragged.
    Drag(Vec<Override>),
    EndDrag,
    ScenarioText(String),
    ProgramText(String),
    /// As a shell would take them.
    Arguments(String),
    PolicyText(String),
    /// Gives the scenario a policy file, to be written in the editor.
    AddPolicy,
    /// If what was typed runs Python, it waits to be asked.
    HoldPython,
    RunTyped {
        python: bool,
    },
    RemoveFaults,
}

#[derive(Clone, Debug, PartialEq)]
pub enum File {
    /// Asks first, if that would drop unsaved work.
    Leave(Departure),
    Discard(Departure),
    Run,
    /// Outside the sandbox, which has stopped the program.
    RunOnce,
    /// Runs a lab's checks.
    Check,
    /// Gives the user a file of the run's. On a computer it asks where, unless it has a place.
    Copy(SavedFile, Option<PathBuf>),
    /// Opens a built-in lab from this folder, which it makes the first time.
    StartLab(String, PathBuf),
    Reload(Edits),
    /// Each way of saving has what to do once all is saved.
    Save(Option<Departure>),
    SaveAs,
    SaveTo(Saving, PathBuf, Option<Departure>),
}

/// A way of leaving the open document.
#[derive(Clone, Debug, PartialEq)]
pub enum Departure {
    /// One scenario, program or built-in name, or any number of traces.
    Open(Vec<PathBuf>),
    /// To the recording of the open program on real Spark.
    #[cfg(not(target_arch = "wasm32"))]
    Record,
    Blackboard,
    Python,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saving {
    Scenario,
    Program,
    Policy,
}

/// A dialog to open. Each `Option<String>` says why the last try failed.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Open(Option<(PathBuf, String)>),
    Lessons,
    /// In which folder to do this built-in lab.
    Lab(String, PathBuf, Option<String>),
    Advice,
    /// About the selected record.
    Follow,
    Keys,
    Unsaved(Departure),
    /// This file was saved elsewhere while it had unsaved edits here.
    Conflict(String),
    Save(Saving, PathBuf, Option<String>, Option<Departure>),
    Export(Option<(ExportForm, String)>),
    Copy(SavedFile, PathBuf, Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawer {
    Faults,
    Setup,
    Editor,
}

impl Command {
    /// Whether holding its key down does it again and again, and a double click does it twice.
    pub fn repeats(&self) -> bool {
        use {Look::*, Play::*};
        matches!(
            self,
            Self::Play(NextStep | PreviousStep | NextEvent | PreviousEvent)
                | Self::Look(NextNode | Zoom(_) | Pan(_) | Scroll(_) | ScrollInspector(_))
                | Self::Lesson(LessonAction::Step(_))
                | Self::Edit(Edit::Undo | Edit::Redo)
        )
    }
}

macro_rules! into_command {
    ($($kind:ident => $variant:ident),*) => {$(
        impl From<$kind> for Command {
            fn from(command: $kind) -> Self {
                Self::$variant(command)
            }
        }
    )*};
}
into_command!(Play => Play, Look => Look, Edit => Edit, File => File, Question => Ask, Drawer => Toggle, LessonAction => Lesson);
