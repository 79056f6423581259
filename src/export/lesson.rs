//! A lesson's two pictures: the one at which it stops to ask, and the one that answers.

use std::str::FromStr;

use super::Instant;
use crate::{
    lab::{Lab, RunError, Script},
    scenario::{Diagnostic, Passage, Scenario, Shot},
    scene::{Framing, Scene, Show, View},
};

/// A view at a moment of playback.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub view: View,
    /// Seconds into the story.
    pub screen: f64,
}

/// A lesson that fits its runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Staged {
    pub script: Script,
    pub stop: Pose,
    pub reveal: Pose,
}

impl Staged {
    /// `show` holds the scenario's runs, with their cost reports. It is `None` without a `[lesson]`.
    pub fn new(scenario: &Scenario, show: &Show) -> Result<Option<Self>, Diagnostic> {
        let (Some(lesson), Some(script)) = (&scenario.lesson, Script::new(scenario, &show.costs)?) else {
            return Ok(None);
        };
        let stop = Pose::of(&lesson.stop, Instant::Start, View::default(), show)?;
        let reveal = Pose::of(&lesson.reveal, Instant::End, stop.view, show)?;
        match &lesson.reveal.moment {
            Some(moment) if reveal.screen < stop.screen => {
                Err(moment.place.error("this comes before the lesson's `stop`").help("choose a later moment"))
            }
            _ => Ok(Some(Self { script, stop, reveal })),
        }
    }

    /// Runs a lesson, which prints nothing and leaves no files.
    pub fn rehearse(scenario: &Scenario, lab: &Lab) -> Result<Option<(Self, Show)>, RunError> {
        if scenario.lesson.is_none() {
            return Ok(None);
        }
        let mut show = Show::of(lab.traces(scenario.runs())?);
        show.costs = lab.costs(scenario.runs(), None)?;
        Ok(Self::new(scenario, &show)?.map(|staged| (staged, show)))
    }
}

impl Pose {
    fn of(shot: &Shot, instant: Instant, view: View, show: &Show) -> Result<Self, Diagnostic> {
        let instant = parsed(&shot.moment)?.unwrap_or(instant);
        let screen = instant.screen_time(show, 0).map(|screen| match instant {
            Instant::When(_) => on_arrival(show, screen),
            _ => screen,
        });
        let screen = screen
            .map_err(|error| Diagnostic { place: shot.moment.as_ref().map(|moment| moment.place.clone()), ..error });
        Ok(Self { view: parsed(&shot.view)?.unwrap_or(view), screen: screen? })
    }

    pub fn draw(self, show: &Show, framing: &Framing) -> Scene {
        let framing = Framing { view: self.view, ..framing.clone() };
        let framed = show.framed(&framing);
        framed.draw(&framing, &framed.cue(framed.screen_time_from(show, self.screen)))
    }
}

/// The view that a scenario asks to be seen in. A lesson's is that of its answer.
pub fn own_view(scenario: &Scenario) -> Result<Option<View>, Diagnostic> {
    let of_lesson = scenario.lesson.iter().flat_map(|lesson| [&lesson.reveal.view, &lesson.stop.view]);
    of_lesson.chain([&scenario.view]).find(|view| view.is_some()).map_or(Ok(None), parsed)
}

/// Several captions may tell of one simulated instant, such as a job's start. This is just before the first of them.
fn on_arrival(show: &Show, screen: f64) -> f64 {
    const JUST: f64 = 1e-6;
    let time = show.cue(screen).time;
    let leading_up = show.track.steps.iter().find(|caption| caption.start < time && caption.end == time);
    leading_up.map_or(screen, |caption| screen.min(caption.ends() - JUST))
}

fn parsed<T: FromStr<Err = Diagnostic>>(passage: &Option<Passage>) -> Result<Option<T>, Diagnostic> {
    passage.as_ref().map(|it| it.text.parse().map_err(|error: Diagnostic| error.at(&it.place))).transpose()
}
