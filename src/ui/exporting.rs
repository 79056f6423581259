//! Writing what is on screen to a file, at a size of its own, in the background.

use std::{ops::Range, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{App, dialogs::Dialog, host::Exporting};
use crate::{
    captions::Cue,
    disk,
    export::{self, Format, Watcher, sweep_chart},
    index::TraceIndex,
    lab::{Run, Sweep},
    report::CostReport,
    scene::{Framing, Show, Size, chart},
    trace::file,
};

/// What an export holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Png,
    Svg,
    Caption,
    Lesson,
    Trace,
    Table,
}

impl Content {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => Format::Png.extension(),
            Self::Svg => Format::Svg.extension(),
            Self::Caption | Self::Lesson => Format::Gif.extension(),
            Self::Trace => file::EXTENSION,
            Self::Table => "csv",
        }
    }
}

/// All that one export needs. A page sends it to a worker.
#[derive(Serialize, Deserialize)]
pub struct Export {
    pub path: PathBuf,
    content: Content,
    show: Sendable,
    framing: Framing,
    cue: Cue,
    /// The run whose trace is wanted.
    run: usize,
    /// Takes the place of the runs.
    sweep: Option<Sweep>,
}

impl Export {
    pub fn write(&self, watcher: Watcher) -> Result<(), export::Error> {
        let Self { path, content, show: Sendable(show), framing, cue, run, sweep } = self;
        let animate = |screen: Range<f64>| export::animate(show, framing, screen, path, watcher);
        let caption = &show.track.steps[cue.step];
        let failed = |source| export::Error::Write { path: path.display().to_string(), source };
        match (content, sweep) {
            (Content::Table, Some(sweep)) => disk::write_whole(path, |out| sweep.write_csv(out)).map_err(failed),
            (_, Some(sweep)) => export::save(&chart::draw(&sweep_chart(sweep), framing.size, framing.theme), path),
            (Content::Trace, _) => file::save(show.runs[*run].trace(), path).map_err(failed),
            (Content::Caption, _) => animate(caption.begins + 1e-9..caption.ends()),
            (Content::Lesson, _) => animate(0.0..show.track.length()),
            _ => export::save(&show.draw(framing, cue), path),
        }
    }
}

/// A show travels as its traces, and is indexed again where it arrives.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Sent", into = "Sent")]
struct Sendable(Arc<Show>);

/// Runs, previous and cost reports.
type Sent = (Vec<Run>, Vec<Option<Run>>, Vec<CostReport>);

impl From<Sendable> for Sent {
    fn from(Sendable(show): Sendable) -> Self {
        let run = |index: &Arc<TraceIndex>| Run { trace: index.trace().clone() };
        let previous = show.previous.iter().map(|ghost| ghost.as_ref().map(run));
        (show.runs.iter().map(run).collect(), previous.collect(), show.costs.clone())
    }
}

impl From<Sent> for Sendable {
    fn from((runs, previous, costs): Sent) -> Self {
        let index = |run: Run| Arc::new(TraceIndex::new(run.trace));
        let previous = previous.into_iter().map(|ghost| ghost.map(index)).collect();
        Self(Arc::new(Show { previous, costs, ..Show::new(runs.into_iter().map(index).collect()) }))
    }
}

impl App {
    pub(super) fn ask_what_to_export(&mut self) {
        match self.scene {
            _ if self.exporting.is_some() => self.tell("An export is under way."),
            None => self.tell("There is no picture to export yet."),
            Some(_) => self.dialog = Some(Dialog::export(self.beside_document(Format::Png.extension()))),
        }
    }

    pub(super) fn export(&mut self, content: Content, size: Size, path: PathBuf) -> Result<(), String> {
        self.spare_inputs(&path)?;
        let (Some(show), Some(cue)) = (self.show.clone(), self.cue()) else { return Ok(()) };
        let export = Export {
            path,
            content,
            framing: Framing { size, hover: None, ..self.framing.clone() },
            cue,
            run: self.leading_run().min(show.runs.len() - 1),
            sweep: self.sweep.result.clone().filter(|_| self.sweep.shown),
            show: Sendable(show),
        };
        self.exporting = Some(Exporting::start(&self.context, export));
        Ok(())
    }
}
