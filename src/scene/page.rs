//! Everything that decides a picture.

use std::{fmt, str::FromStr};

use super::{Size, Theme};
use crate::{
    replay::{Replay, Selection, report::Bill, story::Cue},
    units::{RddId, SimTime},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum View {
    #[default]
    Overview,
    Lineage,
    Cluster,
    Shuffle,
    Timeline,
    Code,
    Compare,
    Jobs,
    Stages,
    Tasks,
    Storage,
}

impl View {
    pub const ALL: [Self; 11] = [
        Self::Overview,
        Self::Lineage,
        Self::Cluster,
        Self::Shuffle,
        Self::Timeline,
        Self::Code,
        Self::Compare,
        Self::Jobs,
        Self::Stages,
        Self::Tasks,
        Self::Storage,
    ];

    /// For a tab or a menu.
    pub fn title(self) -> &'static str {
        [
            "Overview", "Lineage", "Cluster", "Shuffle", "Timeline", "Code", "Compare", "Jobs", "Stages", "Tasks",
            "Storage",
        ][self as usize]
    }

    /// How many runs it shows at once.
    pub fn room_for_runs(self) -> usize {
        match self {
            Self::Compare => 7,
            Self::Cluster | Self::Timeline => 3,
            Self::Overview | Self::Lineage | Self::Shuffle | Self::Code => 2,
            Self::Jobs | Self::Stages | Self::Tasks | Self::Storage => 1,
        }
    }
}

/// As the command line writes it.
impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.title().to_lowercase())
    }
}

impl FromStr for View {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|view| view.title().eq_ignore_ascii_case(text)).ok_or_else(|| {
            format!("there is no view {text:?}; choose one of {}", Self::ALL.map(|view| view.to_string()).join(", "))
        })
    }
}

/// How runs are looked at.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Framing {
    pub view: View,
    /// Shows this run alone.
    pub solo: Option<usize>,
    /// It is explained in a panel on the right.
    pub selection: Option<Selection>,
    pub hover: Option<Selection>,
    /// The stretch of time on the axis. Without it, the axis fits the runs.
    pub zoom: Option<(SimTime, SimTime)>,
    /// In rows or columns from where the view would be by itself.
    pub scroll: i32,
    /// The lines of the inspector that have scrolled off its top.
    pub inspector_scroll: u32,
    /// Draws each round of a loop apart.
    pub unfolded: bool,
    /// In pixels.
    pub size: Size,
    pub theme: Theme,
    pub reduced_motion: bool,
}

/// The overview at 1280x720, with nothing selected.
impl Default for Framing {
    fn default() -> Self {
        Self {
            view: View::default(),
            solo: None,
            selection: None,
            hover: None,
            zoom: None,
            scroll: 0,
            inspector_scroll: 0,
            unfolded: false,
            size: Size::new(1280.0, 720.0),
            theme: Theme::default(),
            reduced_motion: false,
        }
    }
}

impl From<View> for Framing {
    fn from(view: View) -> Self {
        Self { view, ..Self::default() }
    }
}

/// The same page always gives the same scene.
#[derive(Clone)]
pub struct Page<'a> {
    pub runs: &'a [&'a Replay],
    /// For each run, the run that it was before the last change. It may be shorter than `runs`.
    pub ghosts: &'a [Option<&'a Replay>],
    /// For each run, its bill, which the compare view charts. It may be empty.
    pub bills: &'a [Bill],
    pub cue: &'a Cue,
    pub framing: Framing,
    /// Keeps the lineage to these RDDs, in ascending order.
    pub only: Option<&'a [RddId]>,
}

impl<'a> Page<'a> {
    pub fn new(runs: &'a [&'a Replay], cue: &'a Cue, framing: impl Into<Framing>) -> Self {
        Self { runs, ghosts: &[], bills: &[], cue, framing: framing.into(), only: None }
    }
}
