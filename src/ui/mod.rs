//! The window: it paints scenes, takes input and asks `lab` for runs. It decides nothing about a run or a picture.
//!
//! Every button and key gives a [`command::Command`]. Nothing asks for a frame unless something has changed, so a
//! paused window sleeps.

mod advice;
mod app;
mod bars;
mod bench;
mod command;
mod dialogs;
mod document;
mod drawers;
mod errand;
mod files;
mod keys;
mod lesson;
mod paint;
mod player;
mod stage;
mod style;
mod sweep;
mod watch;
mod zoom;

use std::path::PathBuf;

pub use app::App;

use crate::{
    export::Instant,
    scenario::Draft,
    scene::{Theme, View},
    trace::Trace,
};

const NAME: &str = "rddlab";

/// What the window opens on.
#[derive(Clone, Debug)]
pub enum Opened {
    Scenario(Draft),
    /// Finished runs, side by side. No code runs.
    Traces(Vec<Trace>),
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub opened: Opened,
    /// The files that `opened` was read from, which no export may replace.
    pub files: Vec<PathBuf>,
    pub view: Option<View>,
    /// Opens paused at this moment. Without it, playback starts.
    pub at: Option<Instant>,
    /// This and `reduced_motion` hold for one launch, and leave the saved settings alone.
    pub theme: Option<Theme>,
    pub reduced_motion: bool,
    pub present: bool,
}

impl Launch {
    pub fn new(opened: Opened) -> Self {
        Self { opened, files: Vec::new(), view: None, at: None, theme: None, reduced_motion: false, present: false }
    }
}

/// Why no window could open.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoWindow {
    #[error("there is no display")]
    NoDisplay,
    #[error("the window could not open: {0}")]
    Refused(String),
}

/// Opens the window, and returns once it is closed.
pub fn open(launch: Launch) -> Result<(), NoWindow> {
    let needs_server = cfg!(all(unix, not(target_os = "macos")));
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if needs_server && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err(NoWindow::NoDisplay);
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id(NAME)
        .with_inner_size(style::WINDOW)
        .with_min_inner_size(style::SMALLEST_WINDOW);
    let options = eframe::NativeOptions { viewport, persist_window: false, dithering: false, ..Default::default() };
    let run = || eframe::run_native(NAME, options, Box::new(|context| Ok(Box::new(App::new(context, launch)))));
    run().map_err(|error| NoWindow::Refused(error.to_string()))
}
