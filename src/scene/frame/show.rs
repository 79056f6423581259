//! Runs with their captions, which the window and the exports share.

use std::{ops::Range, sync::Arc};

use crate::{
    captions::{CaptionTrack, Cue, Step},
    index::{Clocks, TraceIndex},
    report::{Agreement, Comparison, CostReport, Risk, cost_of_faults},
    scene::{self, Framing, Page, Scene, View},
    trace::{EventKind, Trace, display_name},
    units::{EventId, SimTime},
};

/// Finished runs on one clock. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Show {
    pub runs: Vec<Arc<TraceIndex>>,
    /// For each run, the run that it was before the last change. It may be shorter than `runs`.
    pub previous: Vec<Option<Arc<TraceIndex>>>,
    /// One for each run, or none yet.
    pub costs: Vec<CostReport>,
    /// Once it has been worked out: the curves of the Risk view, or why there are none.
    pub risk: Option<Arc<Result<Risk, String>>>,
    /// The runs that `track` speaks of, and counts from.
    pub shown: Range<usize>,
    /// How the track's clock relates to each run's own.
    pub clocks: Clocks,
    pub track: CaptionTrack,
}

fn borrowed(runs: &[Arc<TraceIndex>]) -> Vec<&TraceIndex> {
    runs.iter().map(Arc::as_ref).collect()
}

impl Show {
    pub fn new(runs: Vec<Arc<TraceIndex>>) -> Self {
        let (track, shown) = (CaptionTrack::new(&borrowed(&runs)), 0..runs.len());
        Self { runs, previous: Vec::new(), costs: Vec::new(), risk: None, shown, clocks: Clocks::default(), track }
    }

    pub fn of(traces: impl IntoIterator<Item = Trace>) -> Self {
        Self::new(traces.into_iter().map(|trace| Arc::new(TraceIndex::new(trace))).collect())
    }

    /// The same runs, with captions that speak only of those that a page has in sight, on the clock that it asks for.
    pub fn framed(&self, framing: &Framing) -> Self {
        self.reframed(framing).unwrap_or_else(|| self.clone())
    }

    /// The same, unless nothing would change.
    pub fn reframed(&self, framing: &Framing) -> Option<Self> {
        let shown = framing.shown_runs(self.runs.len());
        let line_up = framing.line_up && shown.len() > 1;
        if (&shown, line_up) == (&self.shown, self.clocks.is_lined_up()) {
            return None;
        }
        let clocks = if line_up { Clocks::lined_up(&self.indexes()) } else { Clocks::default() };
        ((&shown, &clocks) != (&self.shown, &self.clocks)).then(|| {
            let track = CaptionTrack::on(&borrowed(&self.runs[shown.clone()]), clocks.only(shown.clone()));
            Self { track, shown, clocks, ..self.clone() }
        })
    }

    /// Where a moment of `other`'s playback is in this one's. They differ only in their framing.
    pub fn screen_time_from(&self, other: &Self, screen: f64) -> f64 {
        match screen {
            _ if (&self.shown, &self.clocks) == (&other.shown, &other.clocks) || screen <= 0.0 => screen,
            _ if screen >= other.track.length() => self.track.length(),
            _ => {
                let run = self.shown.start.max(other.shown.start);
                let cue = other.cue(screen);
                let (time, kind) = (self.clocks.common(run, cue.at(run).time), other.track.steps[cue.step].kind);
                // Just after a step's end, the caption would tell of what has not happened yet.
                let mut ended = self.track.steps.iter().filter(|step| step.end == time);
                let step = ended.clone().find(|step| step.kind == kind).or(ended.next_back());
                step.map_or_else(|| self.track.screen_time(time), Step::rests)
            }
        }
    }

    /// When playback shows a time of one run's own clock.
    pub fn screen_time(&self, run: usize, time: SimTime) -> f64 {
        self.track.screen_time(self.clocks.common(run, time))
    }

    /// The view to open on, where nothing names one.
    pub fn own_view(&self) -> Option<View> {
        self.runs.iter().any(|run| run.has_queries()).then_some(View::Query)
    }

    pub fn indexes(&self) -> Vec<&TraceIndex> {
        borrowed(&self.runs)
    }

    pub fn cue(&self, screen: f64) -> Cue {
        let cue = self.for_all_runs(self.track.cue(&self.indexes()[self.shown.clone()], screen));
        let is_last = cue.step + 1 == cue.count && cue.caption == self.track.steps[cue.step].text;
        Cue { caption: is_last.then(|| self.verdict()).flatten().unwrap_or(cue.caption), ..cue }
    }

    /// The moment just after an event of one of the runs that are shown.
    pub fn cue_after(&self, run: usize, event: EventId) -> Cue {
        self.for_all_runs(self.track.cue_after(&self.indexes()[self.shown.clone()], run - self.shown.start, event))
    }

    /// What the first run in sight has printed by then. A task's lines start with its node.
    pub fn printed(&self, cue: &Cue) -> String {
        let (run, at) = (&self.runs[self.shown.start], cue.at(self.shown.start));
        let prints = run.prints.iter().take_while(|event| at.has_seen(**event)).filter_map(|event| run.kind(*event));
        String::from_iter(prints.filter_map(|kind| {
            let EventKind::Printed { text, task } = kind else { return None };
            Some(match task.and_then(|task| run.task(task)) {
                Some(task) => text.lines().map(|line| format!("[Node {}] {line}\n", task.info.node)).collect(),
                None => text.clone(),
            })
        }))
    }

    /// The last caption, once the costs tell the faults' part of each time from the rest. No trace alone can.
    fn verdict(&self) -> Option<String> {
        let costs = self.costs.get(self.shown.clone())?;
        let reports = Vec::from_iter(costs.iter().map(|cost| &cost.report));
        let agree = Comparison::of(&reports).agreement.is_none_or(|agreement| agreement == Agreement::Same);
        let cost = cost_of_faults(costs, |label| display_name(label).to_owned()).filter(|_| agree)?;
        // Of two runs, that has told both times.
        let lead = Comparison::lead(&reports, |run| display_name(&reports[run].label).to_owned());
        Some(lead.filter(|_| costs.len() > 2).map_or_else(|| cost.clone(), |lead| format!("{lead}. {cost}")))
    }

    fn for_all_runs(&self, cue: Cue) -> Cue {
        let seen = self.runs.iter().enumerate().map(|(nth, run)| run.at(self.clocks.own(nth, cue.time)).seen);
        let mut seen = Vec::from_iter(seen);
        seen.splice(self.shown.clone(), cue.seen.iter().copied());
        Cue { seen, run: cue.run + self.shown.start, clocks: self.clocks.clone(), ..cue }
    }

    pub fn draw(&self, framing: &Framing, cue: &Cue) -> Scene {
        let (runs, previous) = (self.indexes(), Vec::from_iter(self.previous.iter().map(Option::as_deref)));
        let (costs, risk) = (&self.costs[..], self.risk.as_deref());
        scene::draw(&Page { previous: &previous, costs, risk, ..Page::new(&runs, cue, framing.clone()) })
    }
}
