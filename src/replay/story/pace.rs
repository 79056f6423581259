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
        let Some(beat) = self.beats.iter().find(|beat| time < beat.end) else { return self.length() };
        let share = (time - beat.start).seconds() / (beat.end - beat.start).seconds();
        // Just inside the beat, since its first instant belongs to the one before.
        beat.begins + (beat.still + share * (beat.lasts - beat.still)).max(1e-9)
    }

    /// What is on screen so many seconds into playback. `runs` are those that the story was made from.
    pub fn cue(&self, runs: &[&Replay], screen: f64) -> Cue {
        let index = self.beat_at(screen);
        let beat = &self.beats[index];
        let over = screen >= beat.ends();
        let elapsed = if over { beat.lasts } else { (screen - beat.begins).max(0.0) };
        let moving = beat.lasts - beat.still;
        let span = beat.end - beat.start;
        let time = match elapsed - beat.still {
            _ if over => beat.end,
            moved if moved > 0.0 => (beat.start + span * (moved / moving)).min(beat.end),
            _ => beat.start,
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
            speed: if moving > 0.0 && elapsed >= beat.still { span.seconds() / moving } else { 0.0 },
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
