//! The pictures that a notebook shows, from an index that keeps up with the engine.

use std::collections::BTreeSet;

use super::recap::Recap;
use crate::{
    engine::Engine,
    export::{self, Instant},
    index::TraceIndex,
    scene::{Excerpt, Framing, Scene, Show, View},
    trace::Trace,
    units::{Diagnostic, RddId},
};

/// With no text, there is nothing to show.
#[derive(Default)]
pub(super) struct Picture {
    pub text: String,
    pub svg: Option<String>,
}

#[derive(Default)]
pub(super) struct Pictures {
    index: TraceIndex,
    /// How many events the recaps so far have covered.
    covered: usize,
}

impl Pictures {
    /// The jobs and faults since the last recap.
    pub fn recap(&mut self, engine: &Engine, drawn: bool) -> Picture {
        self.catch_up(engine);
        let recap = Recap::since(&self.index, std::mem::replace(&mut self.covered, engine.events().len()));
        let lines = recap.lines();
        let draw = || {
            let excerpt = Excerpt {
                index: &self.index,
                lines: &lines,
                rdds: &self.ancestry(recap.jobs.iter().map(|job| job.info.rdd)),
                since: recap.jobs.first().map(|job| job.life.start.time),
                cluster: recap.jobs.is_empty(),
            };
            export::svg(&excerpt.draw())
        };
        Picture { text: lines.join("\n"), svg: (drawn && !lines.is_empty()).then(draw) }
    }

    pub fn lineage(&mut self, engine: &Engine, rdd: RddId) -> Picture {
        self.catch_up(engine);
        let Some(name) = self.index.rdd(rdd).map(|rdd| rdd.name()) else { return Picture::default() };
        let rdds = self.ancestry([rdd]);
        let scene = Excerpt { index: &self.index, lines: &[], rdds: &rdds, since: None, cluster: false }.draw();
        let text = format!("The lineage of {name}");
        Picture { svg: Some(export::svg(&Scene { description: text.clone(), ..scene })), text }
    }

    fn catch_up(&mut self, engine: &Engine) {
        self.index.extend(engine.events()[self.index.trace().events.len()..].iter().cloned());
    }

    /// These RDDs and all that they were made from, ascending.
    fn ancestry(&self, rdds: impl IntoIterator<Item = RddId>) -> Vec<RddId> {
        let (mut found, mut unvisited) = (BTreeSet::new(), Vec::from_iter(rdds));
        while let Some(id) = unvisited.pop() {
            if let Some(rdd) = self.index.rdd(id).filter(|_| found.insert(id)) {
                unvisited.extend(rdd.info.parents.iter().map(|parent| parent.rdd));
            }
        }
        found.into_iter().collect()
    }
}

/// A page of the window, about the whole session.
pub(super) fn view(trace: Trace, view: &str, at: Option<&str>) -> Result<Picture, Diagnostic> {
    let (view, at) = (view.parse::<View>()?, at.map_or(Ok(Instant::End), str::parse)?);
    let show = Show::of([trace]);
    let screen = at.screen_time(&show, 0)?;
    let scene = show
        .draw(&Framing { view, size: Excerpt::PAGE, reduced_motion: true, ..Framing::default() }, &show.cue(screen));
    Ok(Picture { svg: Some(export::svg(&scene)), text: scene.description })
}
