//! The playhead. It knows a story and a length of real time, and nothing of egui.

use crate::{
    captions::{CaptionKind, Cue, Step},
    scene::Show,
    units::{EventId, SimSpan, SimTime},
};

/// At constant speed and the normal rate, the longest run takes this many seconds.
const CONSTANT_LENGTH: f64 = 60.0;
/// After a click, what is left of the old caption plays this many times faster, so that the new caption comes at once.
const HURRY: f64 = 4.0;
const RATES: std::ops::RangeInclusive<f64> = 0.125..=16.0;

#[derive(Clone, Debug)]
pub struct Player {
    /// Seconds into the story.
    screen: f64,
    motion: Motion,
    /// Times the story's own pace.
    pub rate: f64,
    /// Simulated time passes evenly, and waits for no caption.
    pub constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Motion {
    Paused,
    /// Paused just after one event of one run.
    After(usize, EventId),
    Playing,
    /// Playing, to pause at this screen time.
    Until(f64),
}

impl Default for Player {
    fn default() -> Self {
        Self { screen: 0.0, motion: Motion::Paused, rate: 1.0, constant: false }
    }
}

impl Player {
    pub fn screen(&self) -> f64 {
        self.screen
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.motion, Motion::Playing | Motion::Until(_))
    }

    pub fn is_at_end(&self, show: &Show) -> bool {
        self.screen >= show.track.length()
    }

    pub fn cue(&self, show: &Show) -> Cue {
        let cue = match self.motion {
            Motion::After(run, event) => show.track.cue_after(&show.indexes(), run, event),
            _ => show.cue(self.screen),
        };
        let speed = if self.constant { show.track.end().seconds() / CONSTANT_LENGTH } else { cue.speed };
        Cue { speed: speed * self.rate, ..cue }
    }

    pub fn advance(&mut self, show: &Show, seconds: f64) {
        let track = &show.track;
        let stop = match self.motion {
            Motion::Playing => track.length(),
            Motion::Until(stop) => stop,
            _ => return,
        };
        let next = match self.constant {
            true => {
                track.screen_time(show.cue(self.screen).time + SimSpan::from_seconds(self.cue(show).speed * seconds))
            }
            false => {
                let caption = &track.steps[track.step_at(self.screen)];
                let hurry =
                    if self.motion == Motion::Until(stop) && stop > caption.ends() && self.screen >= caption.rests() {
                        HURRY
                    } else {
                        1.0
                    };
                (self.screen + seconds * self.rate * hurry).min(caption.ends() + seconds * self.rate)
            }
        };
        self.screen = next.max(self.screen).min(stop);
        if self.screen >= stop {
            self.motion = Motion::Paused;
        }
    }

    /// Plays from the start if it is at the end.
    pub fn toggle(&mut self, show: &Show) {
        if !self.is_playing() && self.is_at_end(show) {
            self.screen = 0.0;
        }
        self.motion = if self.is_playing() { Motion::Paused } else { Motion::Playing };
    }

    /// Pauses at a screen time.
    pub fn seek(&mut self, screen: f64) {
        (self.screen, self.motion) = (screen.max(0.0), Motion::Paused);
    }

    /// Plays on to a screen time, and pauses there.
    pub fn play_until(&mut self, screen: f64) {
        self.motion = Motion::Until(screen);
    }

    /// Plays on to the next caption's peak and stops. Asked again meanwhile, it skips there.
    pub fn next_caption(&mut self, show: &Show) {
        let rest = show.track.steps.iter().map(Step::rests).find(|rest| *rest > self.screen);
        match (self.motion, rest) {
            (Motion::Until(stop), _) => self.seek(stop),
            (_, Some(rest)) => self.motion = Motion::Until(rest),
            (_, None) => self.seek(self.screen),
        }
    }

    pub fn previous_caption(&mut self, show: &Show) {
        let earlier = &show.track.steps[..show.track.step_at(self.screen)];
        self.seek(earlier.last().map_or(0.0, Step::rests));
    }

    /// Moves one event of a run forward or back.
    pub fn step(&mut self, show: &Show, run: usize, forward: bool) {
        let (events, seen) = (&show.runs[run].trace().events, self.cue(show).seen[run]);
        let index = if forward { seen.min(events.len().saturating_sub(1)) } else { seen.saturating_sub(2) };
        if let Some(event) = events.get(index) {
            let id = EventId::from_index(index);
            (self.screen, self.motion) = (show.track.screen_time_of(run, id, event.time), Motion::After(run, id));
        }
    }

    pub fn scale_rate(&mut self, factor: f64) {
        self.rate = (self.rate * factor).clamp(*RATES.start(), *RATES.end());
    }

    /// Takes up a new story at a simulated time, playing if it was.
    pub fn resume_at(&mut self, show: &Show, time: SimTime) {
        self.screen = show.track.screen_time(time);
        self.motion = if self.motion == Motion::Playing { Motion::Playing } else { Motion::Paused };
    }

    /// Takes up a new story at the fault that has just been added. If it was paused, it shows the blow and the
    /// damage, and stops again with the clock unmoved, so that a class can predict what comes next.
    pub fn resume_at_fault(&mut self, show: &Show, time: SimTime) {
        self.resume_at(show, time);
        let blows = show.track.steps.iter().filter(|caption| caption.start == time);
        let mut blows =
            blows.filter(|caption| matches!(caption.kind, CaptionKind::Fault | CaptionKind::Loss)).peekable();
        if let Some(first) = blows.peek().map(|caption| caption.begins) {
            self.screen = first + 1e-9;
            if self.motion == Motion::Paused {
                self.motion = Motion::Until(blows.last().map_or(first, Step::rests));
            }
        }
    }
}
