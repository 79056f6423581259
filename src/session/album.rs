//! The pictures that a notebook shows, from a replay that keeps up with the engine.

use super::recap::Recap;
use crate::{
    engine::Engine,
    export::{self, Framing, Instant, Show},
    replay::Replay,
    scene::View,
    trace::Trace,
    units::RddId,
};

/// With no text, there is nothing to show.
#[derive(Default)]
pub(super) struct Picture {
    pub text: String,
    pub svg: Option<String>,
}

#[derive(Default)]
pub(super) struct Album {
    replay: Replay,
    /// How many events the recaps so far have covered.
    told: usize,
}

impl Album {
    /// The jobs and faults since the last recap.
    pub fn recap(&mut self, engine: &Engine, _: bool) -> Picture {
        self.catch_up(engine);
        let recap = Recap::since(&self.replay, std::mem::replace(&mut self.told, engine.events().len()));
        let lines = recap.lines();
        Picture { text: lines.join("\n"), svg: None }
    }

    pub fn lineage(&mut self, engine: &Engine, rdd: RddId) -> Picture {
        self.catch_up(engine);
        let Some(name) = self.replay.rdd(rdd).map(|rdd| rdd.name()) else { return Picture::default() };
        Picture { text: format!("The lineage of {name}"), svg: None }
    }

    fn catch_up(&mut self, engine: &Engine) {
        self.replay.extend(engine.events()[self.replay.trace().events.len()..].iter().cloned());
    }
}

/// A page of the window, about the whole session.
pub(super) fn view(trace: Trace, view: &str, at: Option<&str>) -> Result<Picture, String> {
    let (view, at) = (view.parse::<View>()?, at.map_or(Ok(Instant::End), str::parse)?);
    let show = Show::of([trace]);
    let screen = at.screen_time(&show, 0).map_err(|error| error.to_string())?;
    let scene = show.draw(&Framing { view, reduced_motion: true, ..Framing::default() }, &show.cue(screen));
    Ok(Picture { svg: Some(export::svg(&scene)), text: scene.description })
}
