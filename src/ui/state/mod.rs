//! All that the window knows, in parts that own their state. Nothing in this folder uses egui.

mod advice;
mod background;
mod code;
mod comparing;
mod crash;
mod document;
mod dropped;
mod export;
mod files;
mod lesson;
mod playback;
mod queue;
mod recent;
mod remark;
mod returning;
mod runs;
mod snapshot;
mod sweep;
mod transcript;
mod viewport;
mod workspace;
mod zoom;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

pub use advice::AdviceList;
pub use background::{BackgroundTask, Waker};
pub use document::{Document, Edits, UNTITLED};
#[cfg(target_arch = "wasm32")]
pub use dropped::subject_of;
pub use dropped::to_open;
pub use export::{Content, Export, ExportForm};
pub use lesson::{Place, Player, Progress, Reply};
pub use playback::Playback;
pub use recent::Recent;
pub use returning::Session;
pub use runs::Cause;
pub use snapshot::{Earlier, Kept, Position, Snapshot};
pub use sweep::SweepRun;
pub use transcript::{Piece, Stream, Transcript};
pub use viewport::Viewport;
pub use workspace::{Stale, Workspace};

use self::{snapshot::History, workspace::Change};
use super::{
    Launch, Opened,
    command::{Command, Drawer, Look, Play, Question},
    host::Exporting,
};
use crate::{
    export::{Instant, own_view},
    index::Subject,
    scene::{Framing, View},
    trace::Strategy,
};

const CANNOT_CHANGE: &str =
    "A trace with no recording, or one of several, cannot be changed. Open its scenario or program.";

/// What a command leaves for the window around the state to do.
pub enum Effect {
    Ask(Question),
    Tell(String),
    /// Another document is open, so forms start afresh.
    Opened,
    /// The document is no longer what a link made of it holds.
    Edited,
    /// The runs may now come from other files.
    Rewatch,
    /// The window itself has written this file.
    Saved(PathBuf),
    Fullscreen(bool),
    Quit,
}

pub struct State {
    pub workspace: Workspace,
    /// There is one as soon as there are runs.
    pub playback: Option<Playback>,
    pub viewport: Viewport,
    pub lesson: Player,
    pub advice: AdviceList,
    pub sweep: SweepRun,
    pub exporting: Option<Exporting>,
    pub drawer: Option<Drawer>,
    pub presenting: bool,
    pub effects: Vec<Effect>,
    pub history: History,
    /// To be taken up once its runs have come.
    awaited: Option<Snapshot>,
    /// Where a replay was taken up. Its real run goes there too, unless the user has moved on.
    unconfirmed: Option<Position>,
    /// How many documents have been opened.
    opened: u64,
    /// Where the first runs open, if the launch or a link says.
    opening: Option<Instant>,
    opening_view: Option<View>,
    opening_line_up: Option<bool>,
    pub waker: Waker,
}

impl State {
    pub fn new(launch: Launch, framing: Framing, progress: BTreeMap<String, Progress>, waker: Waker) -> Self {
        let mut state = Self {
            workspace: Workspace::new(waker.clone()),
            playback: None,
            viewport: Viewport::new(framing),
            lesson: Player::new(progress, launch.at.is_some() || launch.view.is_some()),
            advice: AdviceList::new(waker.clone()),
            sweep: SweepRun::new(waker.clone()),
            exporting: None,
            drawer: None,
            presenting: false,
            effects: Vec::new(),
            history: History::default(),
            awaited: None,
            unconfirmed: None,
            opened: 0,
            opening: None,
            opening_view: None,
            opening_line_up: None,
            waker,
        };
        match launch.opened {
            Opened::Scenario(draft) => {
                let document = Document::new(draft);
                let is_aimed = launch.view.is_some() || launch.at.is_some();
                state.drawer = (document.is_for_editing() && !is_aimed).then_some(Drawer::Editor);
                state.open(document);
            }
            Opened::Link(contents, extras) => files::follow(&mut state, contents, *extras),
            Opened::Session(session) => state.resume(*session),
            Opened::Traces(traces) => state.workspace.queue.load(launch.files.clone(), move || Ok(traces)),
        }
        (state.opening, state.opening_view, state.workspace.sources) = (launch.at, launch.view, launch.files);
        (state.opening_line_up, state.lesson.opens_exploring) = (launch.line_up, false);
        state.viewport.choose(launch.view, launch.run);
        if launch.present {
            state.perform(Command::Present(true));
        }
        state
    }

    /// Whether anything is under way in the background.
    pub fn is_busy(&self) -> bool {
        !self.workspace.queue.is_idle() || self.exporting.is_some() || self.sweep.is_running() || self.advice.is_busy()
    }

    fn carry_out(&mut self, command: Command) {
        self.unconfirmed.take_if(|_| !matches!(command, Command::Look(Look::Point(..) | Look::PointAtCrash(_))));
        if self.lesson_takes(&command) {
            return;
        }
        let is_risk = self.viewport.framing.view.is_risk() && !self.sweep.shown;
        match command {
            // The Risk tab's steps are its two charts.
            Command::Play(Play::NextStep) if is_risk => self.look(Look::At(View::Rates)),
            Command::Play(Play::PreviousStep) if is_risk => self.look(Look::At(View::Risk)),
            Command::Play(play) => {
                if is_risk && play == Play::Toggle {
                    self.look(Look::At(View::Timeline));
                }
                if matches!(play, Play::NextStep | Play::PreviousStep | Play::Toggle) {
                    self.viewport.follow_playback();
                }
                let run = self.viewport.leading_run();
                self.playback.iter_mut().for_each(|playback| playback.perform(play, run));
            }
            Command::Look(look) => self.look(look),
            Command::Toggle(_) | Command::Edit(_) | Command::Kill | Command::Break(..)
                if self.workspace.document.is_none() =>
            {
                self.tell(CANNOT_CHANGE);
            }
            Command::Edit(edit) => self.workspace.perform(edit).unwrap_or_else(|problem| self.tell(problem)),
            Command::File(file) => files::perform(self, file),
            Command::Ask(Question::Export(_)) if self.exporting.is_some() => self.tell("An export is under way."),
            Command::Ask(Question::Export(_)) if self.viewport.scene.is_none() => {
                self.tell("There is no picture to export yet.");
            }
            Command::Ask(question) => self.ask(question),
            Command::Tell(notice) => self.tell(notice),
            Command::Lesson(_) => {}
            Command::TogglePresenting => self.carry_out(Command::Present(!self.presenting)),
            Command::Present(presenting) => {
                (self.presenting, self.drawer) = (presenting, self.drawer.filter(|_| !presenting));
                self.effects.push(Effect::Fullscreen(presenting));
            }
            Command::Toggle(drawer) => {
                self.drawer = (self.drawer != Some(drawer)).then_some(drawer);
                // The editor shows the same code.
                self.viewport.framing.code &= self.drawer != Some(Drawer::Editor);
            }
            Command::Dismiss if self.drawer.take().is_some() => {}
            Command::Dismiss => self.look(Look::Select(None)),
            Command::Kill => self.kill(),
            Command::Break(kind, node) => self.strike(kind, Some(node)),
            Command::Compare(strategies) => self.compare(&strategies, Cause::Compared),
            Command::UnderHadoop => {
                let own = self.workspace.scenario().map_or(Strategy::Lineage, |it| it.runs()[0].strategy);
                // The other views are empty at the start, and have room for both runs.
                let is_walked_through = self.viewport.framing.view == View::Data;
                self.compare(
                    &[own, Strategy::Hadoop],
                    if is_walked_through { Cause::OtherSystem } else { Cause::Compared },
                );
            }
            Command::Watch(crash) => _ = self.watch(crash),
            Command::ShowSweep => self.show_sweep(),
            Command::Sweep(vary) => self.sweep.start(&self.workspace, vary),
            Command::Export(form) => match self.workspace.spare_inputs(&form.path) {
                Ok(()) => self.exporting = Export::new(self, form).map(|it| Exporting::start(self.waker.clone(), it)),
                Err(problem) => self.ask(Question::Export(Some((form, problem)))),
            },
            Command::Cancel => match &self.exporting {
                Some(exporting) => exporting.cancel(),
                None if self.workspace.queue.is_working() || self.workspace.queue.is_checking() => {
                    self.workspace.cancel()
                }
                None if self.workspace.queue.is_seeking_risk() => {
                    self.workspace.cancel();
                    self.show_figures();
                }
                None => self.sweep.cancel(),
            },
            #[cfg(target_arch = "wasm32")]
            Command::CopyLink => self.tell(super::page::copy_link(self)),
        }
    }

    /// Takes in what the background has finished.
    pub fn poll(&mut self) {
        while let Some(change) = self.workspace.poll() {
            match change {
                Change::Runs(cause) => self.show_runs(cause),
                Change::Traces => {
                    (self.history, self.awaited) = (History::default(), None);
                    if self.playback.is_some() || self.drawer.is_some() {
                        self.start_afresh();
                    }
                    self.show_runs(Cause::Opened);
                }
                Change::Costs | Change::Risk => self.show_figures(),
                Change::Failed if self.playback.is_none() => self.drawer = Some(Drawer::Editor),
                Change::Failed | Change::Stopped => {}
                Change::CannotOpen(problem) if self.workspace.queue.needs_spark => {
                    self.workspace.recording_problem = Some(problem)
                }
                Change::CannotOpen(problem) => self.ask(Question::Open(Some((PathBuf::new(), problem.in_a_line())))),
            }
            self.follow_lesson();
            self.effects.push(Effect::Rewatch);
        }
        if self.viewport.framing.view.is_risk() && self.workspace.seek_risk() {
            self.show_figures();
        }
        self.sweep.follow(&self.workspace);
        self.sweep.poll();
        self.advice.poll();
        if let Some(result) = self.exporting.as_mut().and_then(Exporting::finished) {
            self.exporting = None;
            self.tell(result.unwrap_or_else(|error| format!("Nothing was exported: {error}.")));
        }
    }

    /// Moves playback and the zoom on by some real time, and says whether either is still moving.
    pub fn advance(&mut self, seconds: f64, may_play: bool) -> bool {
        let playing = self.playback.as_mut().filter(|playback| may_play && playback.is_playing());
        if let Some(playback) = playing {
            playback.advance(seconds);
            self.viewport.zoom.follow(playback.cue().time, playback.show().track.end());
        }
        self.viewport.advance(seconds) || may_play && self.playback.as_ref().is_some_and(Playback::is_playing)
    }

    /// The line of this file that made the selected RDD, or else that the picture has got to. An edited file has none.
    pub fn line_playing(&self, file: &str) -> Option<u32> {
        let playback = self.playback.as_ref().filter(|_| self.workspace.is_current())?;
        let run = playback.show().runs.first()?;
        let site = match self.viewport.framing.selection.filter(|it| it.run == 0).map(|it| it.subject) {
            Some(Subject::Rdd(rdd) | Subject::Partition { rdd, .. }) => &run.rdd(rdd)?.info.site,
            _ => run.current_site(playback.cue().at(0)).filter(|_| !playback.is_at_end())?,
        };
        (*site.file == *file).then_some(site.line)
    }

    fn tell(&mut self, notice: impl Into<String>) {
        self.effects.push(Effect::Tell(notice.into()));
    }

    fn ask(&mut self, question: Question) {
        if question == Question::Advice {
            self.advice.try_settings();
        }
        self.effects.push(Effect::Ask(question));
    }

    fn open(&mut self, document: Document) {
        self.open_at(document, None, None, None);
    }

    fn start_afresh(&mut self) {
        (self.playback, self.opening, self.opening_view) = (None, None, None);
        (self.history, self.opened) = (History::default(), self.opened + 1);
        self.drawer.take_if(|_| self.workspace.document.is_none());
        self.viewport.reset();
        self.sweep.reset();
        self.advice.reset();
        self.effects.extend([Effect::Opened, Effect::Rewatch]);
    }

    fn look(&mut self, look: Look) {
        if matches!(look, Look::At(_) | Look::NextTable | Look::ToggleCompare | Look::ToggleCode) {
            self.sweep.shown = false;
        }
        self.viewport.perform(look, self.playback.as_ref());
        self.playback.iter_mut().for_each(|playback| playback.reframe(&self.viewport.framing));
        let is_lined_up = self.playback.as_ref().map(|it| it.show().shown.len() < 2 || it.show().clocks.is_lined_up());
        if look == Look::LineUp && self.viewport.framing.line_up && is_lined_up == Some(false) {
            self.viewport.framing.line_up = false;
            self.tell("Runs can be lined up only if they all finish.");
        }
    }

    fn show_runs(&mut self, cause: Cause) {
        let Some(runs) = self.workspace.runs() else { return };
        let unconfirmed = self.unconfirmed.take().filter(|_| cause == Cause::Confirmed);
        let position = self.awaited.take().and_then(|awaited| awaited.position).or(unconfirmed);
        self.unconfirmed = position.clone().filter(|_| self.workspace.queue.is_working());
        let (is_first, scenario) = (self.playback.is_none(), runs.scenario.as_ref());
        let own_view = scenario.filter(|_| is_first).map(own_view).transpose();
        let view = self.opening_view.take().or(own_view.clone().ok().flatten().flatten());
        let view = view.or(runs.show.own_view().filter(|_| is_first));
        // A crash that the user has just chosen is there to be watched.
        let is_watched = matches!(cause, Cause::Picked(_) | Cause::Fault(_)) && self.viewport.framing.view.is_risk();
        self.viewport.choose(is_watched.then_some(View::Timeline).or(view), self.viewport.run);
        if is_first {
            self.viewport.framing.line_up = self.opening_line_up.take().or(scenario.map(|it| it.line_up)) == Some(true);
        }
        let remark = remark::on(runs, self.playback.as_ref().map(|playback| &**playback.show()), cause);
        let remark = remark.filter(|_| !self.lesson.is_playing());
        // The run from before an edit waits in Compare.
        if self.workspace.has_run_before_edit() && cause == Cause::Edited {
            self.viewport.choose(None, Some(0));
        }
        self.viewport.fit_to(&runs.show, cause);
        let show = Arc::new(runs.show.framed(&self.viewport.framing));
        let opening = self.opening.take().map(|at| at.screen_time(&show, show.shown.start));
        let playback = self.playback.get_or_insert_with(|| Playback::new(show.clone()));
        playback.take_up(show, cause);
        // A program that fails by itself opens on its error.
        if cause == Cause::Opened && runs.fail_by_themselves() && self.lesson.lesson().is_none() {
            playback.perform(Play::Finish, 0);
        }
        opening.iter().flatten().for_each(|screen| playback.seek(*screen));
        self.advice.seek(runs);
        if let Some(position) = position {
            self.go_to(position);
        } else if is_first
            && scenario.is_some_and(|scenario| scenario.lesson.is_none() && !scenario.sweep.axes.is_empty())
        {
            self.show_sweep();
        }
        if let Some(error) = opening.and_then(Result::err).or(own_view.err()) {
            self.tell(format!("It did not open as asked: {}.", error.in_a_line()));
        } else if let Some(remark) = remark {
            self.tell(remark);
        }
    }

    fn show_figures(&mut self) {
        if let Some((runs, playback)) = self.workspace.runs().zip(self.playback.as_mut()) {
            playback.take_figures(&runs.show);
        }
    }

    fn show_sweep(&mut self) {
        if self.workspace.scenario().is_none() {
            return self.tell("A sweep needs a scenario that runs.");
        }
        self.playback.iter_mut().for_each(|playback| playback.seek(playback.screen()));
        self.sweep.show(&self.workspace);
    }
}
