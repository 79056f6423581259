//! The window's state, and one frame.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Launch, NAME, Opened,
    advice::Advising,
    bench::{Arrival, Bench, Cause, News, Order},
    command::{Command, Drawer},
    dialogs::Dialog,
    document::Document,
    drawers::Drawers,
    files::Departure,
    host::{self, Exporting, Watch},
    keys::{self, Claim},
    lesson::Teaching,
    player::Player,
    style,
    sweep::SweepView,
    zoom::Zoom,
};
use crate::{
    captions::Cue,
    export::Instant,
    index::TraceIndex,
    scenario::{Diagnostic, Override, Scenario},
    scene::{Framing, Scene, Show, Theme, TimeAxis},
    units::SimTime,
};

/// A frame that took longer than this moves playback on by just this, so that a hiccup skips no caption.
const LONGEST_FRAME: f64 = 0.5;

/// What is remembered between launches.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub theme: Theme,
    pub reduced_motion: bool,
}

/// Why the runs on screen are not those of the document.
pub(super) enum Stale {
    Diagnostic(Diagnostic),
    Cancelled,
    /// The program was edited, and waits to be run.
    Unrun,
    /// The program came in a link. Nothing runs until the user asks.
    Linked,
}

pub struct App {
    pub(super) context: egui::Context,
    pub(super) settings: Settings,
    /// Absent while traces are shown.
    pub(super) document: Option<Document>,
    /// The document as it last ran.
    pub(super) scenario: Option<Scenario>,
    /// The files that the runs came from.
    pub(super) sources: Vec<PathBuf>,
    /// The traces being read, which take the document's place only if they are sound.
    pub(super) opening_traces: Option<Vec<PathBuf>>,
    pub(super) bench: Bench,
    pub(super) watch: Watch,
    pub(super) stale: Option<Stale>,

    pub(super) show: Option<Arc<Show>>,
    /// How many of the show's runs are the document's, and not kept from before an edit.
    pub(super) own_runs: usize,
    /// The runs from before the slider that is being dragged was taken up.
    pub(super) before_drag: Option<Vec<Arc<TraceIndex>>>,
    pub(super) player: Player,
    /// Where to pause once the first runs arrive.
    pub(super) opening: Option<Instant>,
    pub(super) framing: Framing,
    pub(super) zoom: Zoom,
    /// The last one drawn.
    pub(super) scene: Option<Scene>,
    /// The axis as it was when a drag on it began, since the axis itself may widen as time passes.
    pub(super) scrubbing: Option<TimeAxis>,
    pub(super) pointed_time: Option<SimTime>,
    /// Turns of the wheel that do not yet add up to a row.
    pub(super) wheel: f32,
    pub(super) sweep: SweepView,
    pub(super) teaching: Teaching,
    pub(super) advising: Advising,

    pub(super) presenting: bool,
    pub(super) drawer: Option<Drawer>,
    pub(super) drawers: Drawers,
    pub(super) dialog: Option<Dialog>,
    pub(super) exporting: Option<Exporting>,
    /// A passing message, and when it was posted.
    pub(super) notice: Option<(String, f64)>,
    pub(super) claim: Claim,
    pub(super) may_close: bool,
    /// The time of the last frame, if something was moving then.
    moving_since: Option<f64>,
    title: String,
}

impl App {
    pub fn new(creation: &eframe::CreationContext, launch: Launch) -> Self {
        let context = creation.egui_ctx.clone();
        let settings: Settings =
            creation.storage.and_then(|it| eframe::get_value(it, eframe::APP_KEY)).unwrap_or_default();
        style::install_fonts(&context);
        let mut app = Self {
            settings,
            document: None,
            scenario: None,
            sources: Vec::new(),
            opening_traces: None,
            bench: Bench::new(&context),
            watch: Watch::default(),
            stale: None,
            show: None,
            own_runs: 0,
            before_drag: None,
            player: Player::default(),
            opening: None,
            framing: Framing {
                view: launch.view.unwrap_or_default(),
                theme: launch.theme.unwrap_or(settings.theme),
                reduced_motion: launch.reduced_motion || settings.reduced_motion,
                ..Framing::default()
            },
            zoom: Zoom::default(),
            scene: None,
            scrubbing: None,
            pointed_time: None,
            wheel: 0.0,
            sweep: SweepView::default(),
            teaching: Teaching::default(),
            advising: Advising::default(),
            presenting: false,
            drawer: None,
            drawers: Drawers::default(),
            dialog: None,
            exporting: None,
            notice: None,
            claim: Claim::Nobody,
            may_close: false,
            moving_since: None,
            title: NAME.into(),
            context,
        };
        app.restyle();
        match launch.opened {
            Opened::Scenario(draft) => app.take_up(Some(Document::new(draft))),
            Opened::Link(link) => app.follow(link),
            Opened::Traces(traces) => app.bench.load(move || Ok(traces)),
        }
        app.opening = launch.at;
        app.sources.extend(launch.files);
        if launch.present {
            app.perform(Command::Present(true));
        }
        app
    }

    /// The runs on screen.
    pub fn show(&self) -> Option<&Show> {
        self.show.as_deref()
    }

    /// The moment on screen.
    pub fn cue(&self) -> Option<Cue> {
        Some(self.player.cue(self.show.as_ref()?))
    }

    pub fn framing(&self) -> &Framing {
        &self.framing
    }

    /// The picture on screen.
    pub fn scene(&self) -> Option<&Scene> {
        self.scene.as_ref()
    }

    /// Whether anything is under way in the background.
    pub fn is_busy(&self) -> bool {
        !self.bench.is_idle() || self.exporting.is_some() || self.sweep.is_running() || self.advising.is_busy()
    }

    pub(super) fn restyle(&self) {
        style::apply(&self.context, self.framing.theme, self.framing.reduced_motion);
    }

    pub(super) fn now(&self) -> f64 {
        self.context.input(|input| input.time)
    }

    pub(super) fn tell(&mut self, notice: impl Into<String>) {
        self.notice = Some((notice.into(), self.now()));
    }

    /// Writes changes into the scenario. If they do not fit its text, it says so and gives false.
    pub(super) fn edit(&mut self, changes: Vec<Override>, gesture: Option<&'static str>) -> bool {
        let result = self.document.as_mut().map(|document| document.edit(changes, gesture));
        if let Some(Err(mistake)) = &result {
            self.tell(format!("Fix the scenario first: {}", mistake.message));
        }
        matches!(result, Some(Ok(())))
    }

    /// The document as it now is, to be run in place of whatever was on its way.
    pub(super) fn order(&mut self, cause: Cause) -> Option<Order> {
        if matches!(self.stale, Some(Stale::Linked)) {
            return None;
        }
        self.opening_traces = None;
        self.stale.take_if(|stale| matches!(stale, Stale::Unrun));
        let shown = || self.show.iter().flat_map(|show| &show.runs[..self.own_runs]).cloned().collect();
        Some(Order {
            draft: self.document.as_ref()?.draft(),
            cause,
            old: self.before_drag.clone().unwrap_or_else(shown),
        })
    }

    pub(super) fn rerun(&mut self, cause: Cause) {
        if let Some(order) = self.order(cause) {
            self.bench.run(order);
        }
    }

    pub(super) fn cancel(&mut self) {
        if let Some(exporting) = &self.exporting {
            exporting.cancel();
        } else if self.bench.is_working() {
            self.bench.cancel();
            self.stale = self.opening_traces.take().is_none().then_some(Stale::Cancelled);
        } else {
            self.sweep.cancel();
        }
    }

    fn hear_from_the_bench(&mut self) {
        while let Some(news) = self.bench.poll() {
            let traces = self.opening_traces.take();
            match news {
                News::Arrived(arrival) => {
                    if let Some(paths) = traces {
                        self.take_up(None);
                        self.sources = paths;
                    }
                    self.welcome(*arrival);
                }
                News::Rejected(mistake) if traces.is_some() => {
                    self.dialog = Some(Dialog::cannot_open(std::path::Path::new(""), &mistake));
                }
                News::Costs(costs) => {
                    if let Some(show) = self.show.as_mut().map(Arc::make_mut) {
                        let kept =
                            show.runs[self.own_runs..].iter().map(|run| crate::report::Report::new(run.trace()).into());
                        show.costs = costs.into_iter().chain(kept).collect();
                    }
                    self.lesson_meets_costs();
                }
                News::Rejected(mistake) => {
                    self.stale = Some(Stale::Diagnostic(mistake));
                    if self.show.is_none() && self.document.is_some() {
                        self.drawer = Some(Drawer::Editor);
                    }
                }
            }
            self.follow_files();
        }
    }

    fn welcome(&mut self, Arrival { show, draft, scenario, cause, own }: Arrival) {
        let before = self.show.as_ref().map(|old| (self.player.cue(old).time, self.player.is_at_end(old)));
        let at_a_moment = self.opening.is_some();
        match (cause, before) {
            (Cause::Fault(time), _) => self.player.resume_at_fault(&show, time),
            (Cause::Typed | Cause::Edited, _) | (_, Some((_, true))) => self.player.seek(show.track.length()),
            (_, Some((time, _))) => self.player.resume_at(&show, time),
            (_, None) => match self.opening.take().map(|at| at.screen_time(&show, 0)) {
                Some(Ok(screen)) => self.player.seek(screen),
                Some(Err(error)) => self.tell(format!("Opened at the start, as {error}.")),
                None if self.presenting || self.framing.reduced_motion => {}
                None => self.player.toggle(&show),
            },
        }
        let framing = &mut self.framing;
        framing.solo.take_if(|run| *run >= show.runs.len());
        framing.selection.take_if(|it| show.runs.get(it.run).is_none_or(|run| !it.subject.is_in(run)));
        framing.hover = None;
        // The editor may have moved on while this ran.
        self.stale.take_if(|stale| !matches!(stale, Stale::Unrun));
        (self.show, self.scenario, self.own_runs, self.scene) = (Some(Arc::new(show)), scenario, own, None);
        self.seek_advice(draft);
        self.lesson_meets_runs(cause, before.is_none(), at_a_moment);
        if before.is_none() && self.scenario.as_ref().is_some_and(|scenario| !scenario.sweep.axes.is_empty()) {
            self.show_sweep();
        }
    }

    /// Moves the playhead and the zoom on by the time since the last frame.
    fn advance(&mut self) {
        let now = self.now();
        let seconds = self.moving_since.map_or(0.0, |since| (now - since).min(LONGEST_FRAME));
        if let Some(show) = &self.show
            && self.player.is_playing()
            && self.dialog.is_none()
        {
            self.player.advance(show, seconds);
            self.zoom.follow(self.player.cue(show).time, show.track.end());
        }
        self.framing.zoom = self.zoom.advance(seconds, self.framing.reduced_motion);
        let moving = self.player.is_playing() && self.dialog.is_none() || self.zoom.is_easing();
        self.moving_since = moving.then_some(now);
        if moving {
            self.context.request_repaint();
        }
    }

    fn retitle(&mut self) {
        let title = match (&self.document, self.show.as_ref().and_then(|show| show.runs.first()?.run())) {
            (Some(document), _) => {
                format!("{}{} - {NAME}", if document.is_dirty() { "*" } else { "" }, document.name())
            }
            (None, Some(run)) => format!("{} - {NAME}", run.title.replace(char::is_control, " ")),
            (None, None) => NAME.into(),
        };
        if title != self.title {
            host::set_title(&self.context, &title);
            self.title = title;
        }
    }
}

impl eframe::App for App {
    /// Also runs while the window is hidden, when a request to close must still be checked.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        let would_lose_work = self.exporting.is_some() || self.has_unsaved_work();
        if context.input(|input| input.viewport().close_requested()) && !self.may_close && would_lose_work {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            context.send_viewport_cmd(egui::ViewportCommand::Minimized(false));
            self.leave(Departure::Quit);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let context = self.context.clone();
        style::scale_with_window(&context, self.presenting);
        self.hear_from_the_bench();
        self.sweep.poll();
        self.advising.poll();
        self.mind_files();
        keys::notice_releases(&context);
        if self.dialog.is_none() && !egui::Popup::is_any_open(&context) {
            keys::take(&context, self.claim).into_iter().for_each(|command| self.perform(command));
        }
        self.claim = Claim::Nobody;
        self.advance();

        if !self.presenting {
            self.toolbar(ui);
        }
        if self.presenting || !self.sweep.shown {
            self.controls(ui);
        }
        self.lesson_panel(ui);
        self.drawers(ui);
        self.hold_back_the_outcome();
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let area = ui.max_rect();
            if self.sweep.shown {
                self.sweep_view(ui)
            } else {
                self.stage(ui)
            }
            self.status(area);
        });
        self.dialogs();

        if context.text_edit_focused() {
            self.claim = Claim::Typing;
        }
        self.retitle();
        #[cfg(target_arch = "wasm32")]
        host::describe(self.scene.as_ref().map_or("", |scene| &scene.description));
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.settings);
    }

    #[cfg(target_arch = "wasm32")]
    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        style::color(self.framing.theme.palette().page).to_normalized_gamma_f32()
    }
}
