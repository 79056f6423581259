//! Runs with their story, and a way of looking at them. The window and the exports share both.

use std::sync::Arc;

use super::Error;
use crate::{
    replay::{
        Replay, Selection,
        report::Bill,
        story::{Cue, Story},
    },
    scene::{self, Page, Scene, Size, Theme, View},
    trace::Trace,
    units::SimTime,
};

/// Finished runs on one clock. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Show {
    pub runs: Vec<Arc<Replay>>,
    /// For each run, the run that it was before the last change. It may be shorter than `runs`.
    pub ghosts: Vec<Option<Arc<Replay>>>,
    /// One for each run, or none yet.
    pub bills: Vec<Bill>,
    pub story: Story,
}

/// How runs are shown. Each field means what it does in [`Page`].
#[derive(Clone, Debug, PartialEq)]
pub struct Framing {
    pub view: View,
    pub solo: Option<usize>,
    pub selection: Option<Selection>,
    pub hover: Option<Selection>,
    pub zoom: Option<(SimTime, SimTime)>,
    pub scroll: i32,
    pub inspector_scroll: u32,
    pub unfolded: bool,
    pub size: Size,
    pub theme: Theme,
    pub reduced_motion: bool,
}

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

impl Show {
    pub fn new(runs: Vec<Arc<Replay>>) -> Self {
        let story = Story::new(&runs.iter().map(Arc::as_ref).collect::<Vec<_>>());
        Self { runs, ghosts: Vec::new(), bills: Vec::new(), story }
    }

    pub fn of(traces: impl IntoIterator<Item = Trace>) -> Self {
        Self::new(traces.into_iter().map(|trace| Arc::new(Replay::new(trace))).collect())
    }

    pub fn replays(&self) -> Vec<&Replay> {
        self.runs.iter().map(Arc::as_ref).collect()
    }

    pub fn cue(&self, screen: f64) -> Cue {
        self.story.cue(&self.replays(), screen)
    }

    pub fn draw(&self, framing: &Framing, cue: &Cue) -> Scene {
        let (runs, ghosts) = (self.replays(), self.ghosts.iter().map(Option::as_deref).collect::<Vec<_>>());
        scene::draw(&Page {
            ghosts: &ghosts,
            bills: &self.bills,
            view: framing.view,
            solo: framing.solo,
            selection: framing.selection,
            hover: framing.hover,
            zoom: framing.zoom,
            scroll: framing.scroll,
            inspector_scroll: framing.inspector_scroll,
            unfolded: framing.unfolded,
            size: framing.size,
            theme: framing.theme,
            reduced_motion: framing.reduced_motion,
            ..Page::new(&runs, cue)
        })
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
                let counts = counts.map(|(noun, count)| crate::replay::report::counted(count as u64, noun)).join(", ");
                Err(Error::Request(format!(
                    "{} has nothing like that to select; it has {counts}, numbered from 0",
                    run.label()
                )))
            }
            _ => Ok(()),
        }
    }
}
