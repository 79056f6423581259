//! One frame of the window: each panel draws the state, and what it asks for is performed.

use egui::{Context, Ui, ViewportCommand};
use serde::{Deserialize, Serialize};

use super::{
    Launch, NAME, Session,
    command::{Command, Departure, Drawer, File, Look},
    dialogs::Dialog,
    drawers::Drawers,
    host::{self, Watch},
    keys::{self, Claim},
    panels::{
        bottom_bar, lesson, picture, picture::Picture, status::Status, strategies::Strategies, sweep, sweep::SweepForm,
        top_bar,
    },
    state::{Edits, Effect, Recent, State, Waker, to_open},
    widgets::{buttons::Commands, style},
};
use crate::{
    captions::Cue,
    export::sweep_chart,
    scene::{Framing, Header, Scene, Show, Size, Theme, chart},
};

/// A frame that took longer than this moves playback on by just this, so that a hiccup skips no caption.
const LONGEST_FRAME: f64 = 0.5;
/// Under this, the progress in each lesson is remembered.
const LESSONS_KEY: &str = "lessons";
const RECENT_KEY: &str = "recent";

/// What is remembered between launches.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    /// Until the user chooses, it is the system's.
    theme: Option<Theme>,
    reduced_motion: bool,
}

/// What the panels remember of one document: half-filled forms, and gestures under way.
#[derive(Default)]
struct Panels {
    picture: Picture,
    drawers: Drawers,
    strategies: Strategies,
    sweep: SweepForm,
}

pub struct App {
    pub(super) state: State,
    context: Context,
    settings: Settings,
    /// In its theme.
    follows_system: bool,
    recent: Recent,
    panels: Panels,
    status: Status,
    dialog: Option<Dialog>,
    watch: Watch,
    claim: Claim,
    may_close: bool,
    /// The time of the last frame, if something was moving then.
    moving_since: Option<f64>,
    title: String,
}

impl App {
    pub fn new(creation: &eframe::CreationContext, launch: Launch) -> Self {
        let (context, waker) = (creation.egui_ctx.clone(), creation.egui_ctx.clone());
        let settings: Settings =
            creation.storage.and_then(|it| eframe::get_value(it, eframe::APP_KEY)).unwrap_or_default();
        let progress = creation.storage.and_then(|it| eframe::get_value(it, LESSONS_KEY)).unwrap_or_default();
        let framing = Framing {
            header: Header::Window,
            theme: launch.theme.or(settings.theme).unwrap_or_default(),
            reduced_motion: launch.reduced_motion || settings.reduced_motion,
            ..Framing::default()
        };
        style::install_fonts(&context);
        style::apply(&context, framing.theme, framing.reduced_motion);
        let mut app = Self {
            follows_system: launch.theme.or(settings.theme).is_none(),
            state: State::new(launch, framing, progress, Waker::new(move || waker.request_repaint())),
            context,
            settings,
            recent: creation.storage.and_then(|it| eframe::get_value(it, RECENT_KEY)).unwrap_or_default(),
            panels: Panels::default(),
            status: Status::default(),
            dialog: None,
            watch: Watch::default(),
            claim: Claim::Nobody,
            may_close: false,
            moving_since: None,
            title: NAME.into(),
        };
        app.carry_out_effects();
        app
    }

    /// The runs on screen.
    pub fn show(&self) -> Option<&Show> {
        Some(self.state.playback.as_ref()?.show())
    }

    /// The moment on screen.
    pub fn cue(&self) -> Option<Cue> {
        Some(self.state.playback.as_ref()?.cue())
    }

    pub fn framing(&self) -> &Framing {
        &self.state.viewport.framing
    }

    /// The picture on screen.
    pub fn scene(&self) -> Option<&Scene> {
        self.state.viewport.scene.as_ref()
    }

    /// Whether anything is under way in the background.
    pub fn is_busy(&self) -> bool {
        self.state.is_busy()
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.state.workspace.has_unsaved_work()
    }

    /// The fragment of a link to what is on screen, and a sentence for each thing that it leaves out. Or why there is none.
    pub fn link(&self) -> Result<(String, Vec<String>), String> {
        super::link::make(&self.state)
    }

    /// What it takes to open again as it is, unsaved work included.
    pub fn session(&self) -> Option<Session> {
        self.state.session()
    }

    pub(super) fn perform(&mut self, command: impl Into<Command>) {
        let command = command.into();
        if !matches!(command, Command::Look(Look::Point(..))) {
            self.status.clear_notice();
        }
        let restyles =
            matches!(command, Command::Look(Look::SwitchTheme | Look::ReduceMotion)).then(|| command.clone());
        self.state.perform(command);
        if let Some(command) = restyles {
            let Framing { theme, reduced_motion, .. } = *self.framing();
            if command == Look::SwitchTheme.into() {
                (self.settings.theme, self.follows_system) = (Some(theme), false);
            } else {
                self.settings.reduced_motion = reduced_motion;
                self.perform(Command::Tell(format!(
                    "Reduced motion is {}.",
                    if reduced_motion { "on" } else { "off" }
                )));
            }
            style::apply(&self.context, theme, reduced_motion);
        }
        self.carry_out_effects();
        self.context.request_repaint();
    }

    /// Files that are dropped take the place of whatever was being asked.
    pub(super) fn close_dialog(&mut self) {
        self.dialog = None;
    }

    fn carry_out_effects(&mut self) {
        for effect in std::mem::take(&mut self.state.effects) {
            match effect {
                Effect::Ask(question) => self.dialog = Some(Dialog::new(question, &self.state, &self.recent)),
                Effect::Tell(notice) => self.status.tell(&self.context, notice),
                Effect::Opened => self.panels = Panels::default(),
                Effect::Edited => host::drop_link(),
                Effect::Rewatch => {
                    self.watch.follow(&self.context, &self.state.workspace.inputs());
                    self.state.workspace.document.iter().for_each(|document| self.recent.note(document));
                }
                Effect::Saved(path) => self.watch.accept(&path),
                Effect::Fullscreen(wanted) => host::set_fullscreen(&self.context, wanted),
                Effect::Quit => {
                    self.may_close = true;
                    self.context.send_viewport_cmd(ViewportCommand::Close);
                }
            }
        }
    }

    /// Shows a panel, and performs what it asks for.
    fn with_commands<T>(&mut self, show: impl FnOnce(&mut Self, &mut Commands) -> T) -> T {
        let mut commands = Commands::default();
        let result = show(self, &mut commands);
        commands.0.into_iter().for_each(|command| self.perform(command));
        result
    }

    /// Sees to dropped files, files saved elsewhere, and keys.
    fn read_input(&mut self) {
        let context = self.context.clone();
        let dropped =
            context.input(|input| Vec::from_iter(input.raw.dropped_files.iter().map(|it| it.path().to_owned())));
        if context.input(|input| !input.raw.hovered_files.is_empty()) {
            self.perform(Command::Tell("Drop it to open it.".into()));
        }
        if !dropped.is_empty() {
            self.close_dialog();
            self.perform(File::Leave(Departure::Open(to_open(dropped))));
        }
        if self.dialog.is_none() && self.watch.changed(&context) {
            self.perform(File::Reload(Edits::Ask));
        }
        keys::notice_releases(&context);
        if self.dialog.is_none() && !egui::Popup::is_any_open(&context) {
            keys::take(&context, self.claim).into_iter().for_each(|command| self.perform(command));
        }
    }

    fn follow_system_theme(&mut self) {
        let is_dark = self.context.system_theme().map(|theme| theme == egui::Theme::Dark);
        let framing = &mut self.state.viewport.framing;
        if self.follows_system && is_dark.is_some_and(|is_dark| is_dark != (framing.theme == Theme::Dark)) {
            framing.theme = framing.theme.other();
            style::apply(&self.context, framing.theme, framing.reduced_motion);
            self.context.request_repaint();
        }
    }

    fn advance(&mut self) {
        let now = self.context.input(|input| input.time);
        let seconds = self.moving_since.map_or(0.0, |since| (now - since).min(LONGEST_FRAME));
        self.moving_since = self.state.advance(seconds, self.dialog.is_none()).then_some(now);
        if self.moving_since.is_some() {
            self.context.request_repaint();
        }
    }

    fn show_picture(&mut self, ui: &mut Ui) {
        let size = Size::new(ui.max_rect().width().max(1.0), ui.max_rect().height().max(1.0));
        if self.state.sweep.shown {
            let plot = |sweep| chart::draw_in_window(&sweep_chart(sweep), size, self.state.viewport.framing.theme);
            self.state.viewport.scene = self.state.sweep.result.as_ref().map(plot);
            return sweep::paint(ui, &self.state);
        }
        let response = self.with_commands(|app, out| app.panels.picture.read_input(ui, &app.state, out));
        if let Some((response, playback)) = response.zip(self.state.playback.as_ref()) {
            self.state.viewport.draw(playback, size);
            self.with_commands(|app, out| picture::paint(ui, &app.state, &response, out));
            self.with_commands(|app, out| lesson::over_picture(ui, &app.state, out));
        }
    }

    fn retitle(&mut self) {
        let title = match (&self.state.workspace.document, self.show().and_then(|show| show.runs.first()?.run())) {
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
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        let would_lose_work = self.state.exporting.is_some() || self.has_unsaved_work();
        if context.input(|input| input.viewport().close_requested()) && !self.may_close && would_lose_work {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            context.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.perform(File::Leave(Departure::Quit));
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        style::scale_with_window(&self.context, self.state.presenting);
        self.follow_system_theme();
        self.state.poll();
        self.carry_out_effects();
        self.read_input();
        self.advance();

        let (presenting, sweeping) = (self.state.presenting, self.state.sweep.shown);
        self.claim = self.with_commands(|Self { state, panels, .. }, out| {
            if state.lesson.is_playing() {
                return lesson::show(ui, state, out);
            }
            if !presenting {
                top_bar::show(ui, state, out);
            }
            // On a phone the editor takes the picture's place, and that of all that goes with it.
            let has_picture = !style::editor_covers_picture(ui.ctx()) || state.drawer != Some(Drawer::Editor);
            if has_picture && (presenting || !sweeping) {
                bottom_bar::show(ui, state, out);
            }
            if has_picture && (ui.available_width() >= style::PHONE || state.drawer.is_none()) {
                lesson::beside_the_window(ui, state, out);
            }
            let claim = panels.drawers.show(ui, state, out);
            match (has_picture && !presenting, sweeping) {
                (true, true) => panels.sweep.show(ui, state, out),
                (true, false) => return claim.max(panels.strategies.show(ui, state, out)),
                (false, _) => {}
            }
            claim
        });
        egui::CentralPanel::no_frame().show(ui, |ui| {
            self.show_picture(ui);
            self.with_commands(|app, out| app.status.show(ui, &app.state, out));
        });
        self.with_commands(|app, out| _ = app.dialog.take_if(|dialog| !dialog.show(&app.context, &app.state, out)));

        if self.context.text_edit_focused() {
            self.claim = Claim::Typing;
        }
        self.retitle();
        #[cfg(target_arch = "wasm32")]
        {
            host::describe(self.scene().map_or("", |scene| &scene.description));
            host::keep_soon();
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.settings);
        eframe::set_value(storage, LESSONS_KEY, &self.state.lesson.progress);
        eframe::set_value(storage, RECENT_KEY, &self.recent);
    }

    #[cfg(target_arch = "wasm32")]
    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        style::color(self.framing().theme.palette().page).to_normalized_gamma_f32()
    }
}
