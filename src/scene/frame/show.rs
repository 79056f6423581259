//! Runs with their captions, which the window and the exports share.

use std::{ops::Range, sync::Arc};

use crate::{
    captions::{CaptionTrack, Cue},
    index::TraceIndex,
    report::CostReport,
    scene::{self, Framing, Page, Scene},
    trace::Trace,
    units::EventId,
};

/// Finished runs on one clock. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Show {
    pub runs: Vec<Arc<TraceIndex>>,
    /// For each run, the run that it was before the last change. It may be shorter than `runs`.
    pub previous: Vec<Option<Arc<TraceIndex>>>,
    /// One for each run, or none yet.
    pub costs: Vec<CostReport>,
    /// The runs that `track` speaks of, and counts from.
    pub shown: Range<usize>,
    pub track: CaptionTrack,
}

fn borrowed(runs: &[Arc<TraceIndex>]) -> Vec<&TraceIndex> {
    runs.iter().map(Arc::as_ref).collect()
}

impl Show {
    pub fn new(runs: Vec<Arc<TraceIndex>>) -> Self {
        let (track, shown) = (CaptionTrack::new(&borrowed(&runs)), 0..runs.len());
        Self { runs, previous: Vec::new(), costs: Vec::new(), shown, track }
    }

    pub fn of(traces: impl IntoIterator<Item = Trace>) -> Self {
        Self::new(traces.into_iter().map(|trace| Arc::new(TraceIndex::new(trace))).collect())
    }

    /// The same runs, with captions that speak only of those that a page has in sight.
    pub fn framed(&self, framing: &Framing) -> Self {
        match framing.shown_runs(self.runs.len()) {
            shown if shown == self.shown => self.clone(),
            shown => Self { track: CaptionTrack::new(&borrowed(&self.runs[shown.clone()])), shown, ..self.clone() },
        }
    }

    /// Where a moment of `other`'s playback is in this one's. They differ only in which runs are shown.
    pub fn screen_time_from(&self, other: &Self, screen: f64) -> f64 {
        match screen {
            _ if self.shown == other.shown || screen <= 0.0 => screen,
            _ if screen >= other.track.length() => self.track.length(),
            _ => self.track.screen_time(other.cue(screen).time),
        }
    }

    pub fn indexes(&self) -> Vec<&TraceIndex> {
        borrowed(&self.runs)
    }

    pub fn cue(&self, screen: f64) -> Cue {
        self.for_all_runs(self.track.cue(&self.indexes()[self.shown.clone()], screen))
    }

    /// The moment just after an event of one of the runs that are shown.
    pub fn cue_after(&self, run: usize, event: EventId) -> Cue {
        self.for_all_runs(self.track.cue_after(&self.indexes()[self.shown.clone()], run - self.shown.start, event))
    }

    fn for_all_runs(&self, cue: Cue) -> Cue {
        let mut seen = Vec::from_iter(self.runs.iter().map(|run| run.at(cue.time).seen));
        seen.splice(self.shown.clone(), cue.seen.iter().copied());
        Cue { seen, run: cue.run + self.shown.start, ..cue }
    }

    pub fn draw(&self, framing: &Framing, cue: &Cue) -> Scene {
        let (runs, previous) = (self.indexes(), Vec::from_iter(self.previous.iter().map(Option::as_deref)));
        scene::draw(&Page { previous: &previous, costs: &self.costs, ..Page::new(&runs, cue, framing.clone()) })
    }
}
