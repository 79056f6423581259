//! Runs with their story, which the window and the exports share.

use std::sync::Arc;

use super::Error;
use crate::{
    captions::{CaptionTrack, Cue},
    index::{Selection, TraceIndex},
    report::CostReport,
    scene::{self, Framing, Page, Scene},
    trace::Trace,
};

/// Finished runs on one clock. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Show {
    pub runs: Vec<Arc<TraceIndex>>,
    /// For each run, the run that it was before the last change. It may be shorter than `runs`.
    pub ghosts: Vec<Option<Arc<TraceIndex>>>,
    /// One for each run, or none yet.
    pub costs: Vec<CostReport>,
    pub track: CaptionTrack,
}

impl Show {
    pub fn new(runs: Vec<Arc<TraceIndex>>) -> Self {
        let track = CaptionTrack::new(&runs.iter().map(Arc::as_ref).collect::<Vec<_>>());
        Self { runs, ghosts: Vec::new(), costs: Vec::new(), track }
    }

    pub fn of(traces: impl IntoIterator<Item = Trace>) -> Self {
        Self::new(traces.into_iter().map(|trace| Arc::new(TraceIndex::new(trace))).collect())
    }

    pub fn indexes(&self) -> Vec<&TraceIndex> {
        self.runs.iter().map(Arc::as_ref).collect()
    }

    pub fn cue(&self, screen: f64) -> Cue {
        self.track.cue(&self.indexes(), screen)
    }

    pub fn draw(&self, framing: &Framing, cue: &Cue) -> Scene {
        let (runs, ghosts) = (self.indexes(), self.ghosts.iter().map(Option::as_deref).collect::<Vec<_>>());
        scene::draw(&Page { ghosts: &ghosts, costs: &self.costs, ..Page::new(&runs, cue, framing.clone()) })
    }

    /// Refuses a framing that names a run or a subject that is not there.
    pub(super) fn check(&self, framing: &Framing) -> Result<(), Error> {
        let named = framing.solo.into_iter().chain(framing.selection.as_ref().map(|selection| selection.run));
        if let Some(run) = named.chain([0]).find(|run| *run >= self.runs.len()) {
            let labels: Vec<_> =
                self.runs.iter().enumerate().map(|(index, run)| format!("{index} ({})", run.label())).collect();
            return Err(Error::Request(format!("there is no run {run}; choose {}", labels.join(", "))));
        }
        match &framing.selection {
            Some(Selection { run, subject }) if !subject.is_in(&self.runs[*run]) => {
                let run = &self.runs[*run];
                let counts = [
                    ("rdd", run.rdds.len()),
                    ("job", run.jobs.len()),
                    ("stage", run.stages.len()),
                    ("task", run.tasks.len()),
                ];
                let counts = counts.map(|(noun, count)| crate::units::words::counted(count, noun)).join(", ");
                Err(Error::Request(format!(
                    "{} has nothing like that to select; it has {counts}, numbered from 0",
                    run.label()
                )))
            }
            _ => Ok(()),
        }
    }
}
