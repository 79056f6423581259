//! The mapping between screen time and simulated time.
//!
//! Invariant: as screen time grows, neither simulated time nor any run's count of seen events falls.

use super::{CaptionKind, Cue, Step, edit, namer::Namer, words::fit};
use crate::{
    index::TraceIndex,
    units::{EventId, SimTime},
};

/// The captions of some runs on one clock. There is always at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct CaptionTrack {
    pub steps: Vec<Step>,
}

impl CaptionTrack {
    pub fn new(runs: &[&TraceIndex]) -> Self {
        Self { steps: edit::captions(&runs.iter().map(|run| Namer::new(run)).collect::<Vec<_>>()) }
    }

    /// Screen seconds from start to finish.
    pub fn length(&self) -> f64 {
        self.steps.last().map_or(0.0, Step::ends)
    }

    pub fn end(&self) -> SimTime {
        self.steps.last().map_or(SimTime::ZERO, |caption| caption.end)
    }

    /// The caption on screen. The instant between two belongs to the one that has just played, so a pause there
    /// keeps its caption.
    pub fn step_at(&self, screen: f64) -> usize {
        self.steps.partition_point(|caption| caption.ends() < screen).min(self.steps.len() - 1)
    }

    /// The last screen time that shows `time`, by when all that happens at that instant has been told.
    pub fn screen_time(&self, time: SimTime) -> f64 {
        let mut legs = self.steps.iter().flat_map(Step::legs);
        let Some((screen, times)) = legs.find(|(_, times)| time < times.end) else { return self.length() };
        let share = (time - times.start).seconds() / (times.end - times.start).seconds();
        // Just inside the leg, since a caption's first instant belongs to the one before.
        screen.start + (share * (screen.end - screen.start)).max(1e-12)
    }

    /// What is on screen so many seconds into playback. `runs` are those that the story was made from.
    pub fn cue(&self, runs: &[&TraceIndex], screen: f64) -> Cue {
        let position = self.step_at(screen);
        let caption = &self.steps[position];
        let over = screen >= caption.ends();
        let elapsed = if over { caption.lasts } else { (screen - caption.begins).max(0.0) };
        let (time, speed) = match caption.legs().into_iter().find(|(leg, _)| leg.contains(&screen)) {
            Some((leg, times)) => {
                let (seconds, span) = (leg.end - leg.start, times.end - times.start);
                ((times.start + span * ((screen - leg.start) / seconds)).min(times.end), span.seconds() / seconds)
            }
            None => (if over { caption.end } else { caption.start }, 0.0),
        };
        let seen = runs.iter().zip(&caption.events).map(|(run, events)| {
            let happened = run.trace().events.partition_point(|event| event.time <= time);
            let happened = happened.clamp(events.start, events.end);
            if caption.kind != CaptionKind::Transformation || elapsed >= caption.still {
                return happened;
            }
            // Definitions share one instant, and appear one by one.
            let shown = ((happened - events.start) as f64 * elapsed / caption.still).ceil() as usize;
            (events.start + shown.max(1)).min(happened)
        });
        Cue {
            time,
            seen: seen.collect(),
            step: position,
            progress: (elapsed / caption.rise.max(1e-9)).min(1.0),
            count: self.steps.len(),
            kind: caption.kind,
            caption: caption.text.clone(),
            run: caption.run,
            focus: caption.focus,
            elapsed,
            speed,
        }
    }

    /// The moment just after one event, captioned by that event.
    pub fn cue_after(&self, runs: &[&TraceIndex], run: usize, event: EventId) -> Cue {
        let namer = Namer::new(runs[run]);
        let time = namer.event(event).time;
        let mut cue = self.cue(runs, self.screen_time_of(run, event, time));
        cue.time = time;
        cue.seen[run] = event.index() + 1;
        Cue { caption: fit([namer.sentence(event)]), run, focus: namer.subject(event), speed: 0.0, ..cue }
    }

    /// When an event at `time` comes to light.
    pub fn screen_time_of(&self, run: usize, event: EventId, time: SimTime) -> f64 {
        match self.steps.iter().find(|caption| caption.events[run].contains(&event.index())) {
            Some(caption) => self.screen_time(time).clamp(caption.begins + 1e-9, caption.ends()),
            None => self.screen_time(time),
        }
    }
}
