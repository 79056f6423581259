//! The mapping between screen time and simulated time.
//!
//! Invariant: as screen time grows, neither simulated time nor any run's count of seen events falls.

use super::{Beat, BeatKind, Cue, edit, teller::Teller, words::fit};
use crate::{
    replay::Replay,
    units::{EventId, SimTime},
};

/// The beats of some runs on one clock. There is always at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    pub beats: Vec<Beat>,
}

impl Story {
    pub fn new(runs: &[&Replay]) -> Self {
        Self { beats: edit::beats(&runs.iter().map(|run| Teller::new(run)).collect::<Vec<_>>()) }
    }

    /// Screen seconds from start to finish.
    pub fn length(&self) -> f64 {
        self.beats.last().map_or(0.0, Beat::ends)
    }

    pub fn end(&self) -> SimTime {
        self.beats.last().map_or(SimTime::ZERO, |beat| beat.end)
    }

    /// The beat on screen. The instant between two belongs to the one that has just played, so a pause there
    /// keeps its caption.
    pub fn beat_at(&self, screen: f64) -> usize {
        self.beats.partition_point(|beat| beat.ends() < screen).min(self.beats.len() - 1)
    }

    /// The last screen time that shows `time`, by when all that happens at that instant has been told.
    pub fn screen_time(&self, time: SimTime) -> f64 {
        let mut legs = self.beats.iter().flat_map(Beat::legs);
        let Some((screen, times)) = legs.find(|(_, times)| time < times.end) else { return self.length() };
        let share = (time - times.start).seconds() / (times.end - times.start).seconds();
        // Just inside the leg, since a beat's first instant belongs to the one before.
        screen.start + (share * (screen.end - screen.start)).max(1e-12)
    }

    /// What is on screen so many seconds into playback. `runs` are those that the story was made from.
    pub fn cue(&self, runs: &[&Replay], screen: f64) -> Cue {
        let index = self.beat_at(screen);
        let beat = &self.beats[index];
        let over = screen >= beat.ends();
        let elapsed = if over { beat.lasts } else { (screen - beat.begins).max(0.0) };
        let (time, speed) = match beat.legs().into_iter().find(|(leg, _)| leg.contains(&screen)) {
            Some((leg, times)) => {
                let (seconds, span) = (leg.end - leg.start, times.end - times.start);
                ((times.start + span * ((screen - leg.start) / seconds)).min(times.end), span.seconds() / seconds)
            }
            None => (if over { beat.end } else { beat.start }, 0.0),
        };
        let seen = runs.iter().zip(&beat.events).map(|(run, events)| {
            let happened = run.trace().events.partition_point(|event| event.time <= time);
            let happened = happened.clamp(events.start, events.end);
            if beat.kind != BeatKind::Transformation || elapsed >= beat.still {
                return happened;
            }
            // Definitions share one instant, and appear one by one.
            let shown = ((happened - events.start) as f64 * elapsed / beat.still).ceil() as usize;
            (events.start + shown.max(1)).min(happened)
        });
        Cue {
            time,
            seen: seen.collect(),
            beat: index,
            beats: self.beats.len(),
            kind: beat.kind,
            caption: beat.caption.clone(),
            run: beat.run,
            focus: beat.focus,
            elapsed,
            speed,
        }
    }

    /// The moment just after one event, captioned by that event.
    pub fn cue_after(&self, runs: &[&Replay], run: usize, event: EventId) -> Cue {
        let teller = Teller::new(runs[run]);
        let time = teller.event(event).time;
        let mut cue = self.cue(runs, self.screen_time_of(run, event, time));
        cue.time = time;
        cue.seen[run] = event.index() + 1;
        Cue { caption: fit([teller.sentence(event)]), run, focus: teller.subject(event), speed: 0.0, ..cue }
    }

    /// When an event at `time` comes to light.
    pub fn screen_time_of(&self, run: usize, event: EventId, time: SimTime) -> f64 {
        match self.beats.iter().find(|beat| beat.events[run].contains(&event.index())) {
            Some(beat) => self.screen_time(time).clamp(beat.begins + 1e-9, beat.ends()),
            None => self.screen_time(time),
        }
    }
}
