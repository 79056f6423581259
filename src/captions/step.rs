//! The pieces of a story.

use std::ops::Range;

use crate::{
    index::Subject,
    units::{EventId, SimTime},
};

/// The most characters in a caption.
pub const CAPTION_LENGTH: usize = 80;
/// The same for one that quotes an error, which may take two lines.
pub const ERROR_LENGTH: usize = 220;

/// What a caption is about, which tells a view what to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum CaptionKind {
    /// RDDs appear one by one, and nothing runs.
    Transformation,
    /// Stage outlines are drawn back from the result.
    Action,
    Tasks,
    Shuffle,
    Caching,
    CacheHit,
    Eviction,
    Refusal,
    Spill,
    Skip,
    /// Copies travel to other nodes: Hadoop's output, a checkpoint or a replica.
    Replication,
    /// The same thing again: bars grow and nothing travels.
    Repeat,
    /// The cross appears.
    Fault,
    /// What the fault destroyed.
    Loss,
    /// The walk back through the lineage, and then hatched bars.
    Recovery,
    TaskFailure,
    Speculation,
    /// One run ends, or all have.
    Result,
}

/// A stretch of playback under one caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// A word or two for the bar of steps.
    pub name: String,
    pub kind: CaptionKind,
    pub text: String,
    /// The run that `focus` belongs to.
    pub run: usize,
    pub focus: Option<Subject>,
    /// Simulated time runs from `start` to `end`, which is the next caption's start.
    pub start: SimTime,
    pub end: SimTime,
    /// The instant that best shows what the caption says. Playback lingers up to it, and hurries after it.
    pub peak: SimTime,
    /// Screen seconds from the start of the story.
    pub begins: f64,
    /// Screen seconds in all, of which the first `still` pass with simulated time stopped.
    pub lasts: f64,
    pub still: f64,
    /// The screen seconds that it takes to reach `peak`, the still ones included.
    pub rise: f64,
    /// For each run, the events that come to light during this caption.
    pub events: Vec<Range<usize>>,
}

impl Step {
    /// Screen seconds from the start of the story to the end of this caption.
    pub fn ends(&self) -> f64 {
        self.begins + self.lasts
    }

    /// The screen time of its peak, where a clicker pauses and a still picture is taken.
    pub fn rests(&self) -> f64 {
        self.begins + self.rise
    }

    /// The stretches in which the clock moves, each evenly: screen times, and simulated times.
    pub(super) fn legs(&self) -> [(Range<f64>, Range<SimTime>); 2] {
        [
            (self.begins + self.still..self.rests(), self.start..self.peak),
            (self.rests()..self.ends(), self.peak..self.end),
        ]
    }
}

/// One moment of playback: all that a view needs beside the runs themselves.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cue {
    pub time: SimTime,
    /// For each run, how many of its events have happened. Of those at `time`, some may be still to come.
    pub seen: Vec<usize>,
    /// This caption, from 0, and how many there are.
    pub step: usize,
    pub count: usize,
    pub kind: CaptionKind,
    pub caption: String,
    pub run: usize,
    pub focus: Option<Subject>,
    /// Screen seconds since the caption began. Travel and the walk back are functions of this alone.
    pub elapsed: f64,
    /// How far the step has come towards its peak, from 0 to 1.
    pub progress: f64,
    /// Simulated seconds a screen second.
    pub speed: f64,
}

/// One link in a chain of causes.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason {
    pub text: String,
    /// The event that it tells of.
    pub event: EventId,
    pub time: SimTime,
    pub subject: Option<Subject>,
}

/// What a subject is, and why it is so.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Explanation {
    pub title: String,
    /// Short statements about it as it now is.
    pub facts: Vec<String>,
    /// From the subject back to the fault or the action.
    pub chain: Vec<Reason>,
    /// A few of its real records.
    pub records: Vec<String>,
}
