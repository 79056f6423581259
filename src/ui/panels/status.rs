//! What floats over the picture: progress, passing messages, and the label on runs that are out of date.

use egui::{Align2, Area, Button, Frame, Id, Margin, Ui, vec2};

use crate::{
    lab::Progress,
    scene::theme::GAP,
    trace::RunFailure,
    ui::{
        command::{Command, Drawer, File, Question},
        host::{self, IN_BROWSER},
        link::listed,
        state::{Stale, State},
        widgets::{
            buttons::Commands,
            style::{self, bold},
        },
    },
    units::words::counted,
};

/// Work that is quicker than this many seconds shows no progress.
const PATIENCE: f64 = 0.3;
/// A passing message stays for this many seconds.
const NOTICE_LIFE: f64 = 6.0;

fn progress(what: &str, progress: Option<&Progress>) -> (String, Option<f32>) {
    if let Some(loading) = progress.and_then(|progress| progress.loading.as_ref()) {
        return (format!("Loading {loading}: this takes a few seconds"), None);
    }
    match progress.filter(|progress| !progress.run.is_empty()) {
        None => (format!("{what}…"), None),
        Some(Progress { done, total, run, time, tasks, .. }) => {
            let share = (*total > 2).then(|| *done as f32 / *total as f32);
            (
                format!("{what}: {}, {}, {time} simulated", crate::trace::display_name(run), counted(*tasks, "task")),
                share,
            )
        }
    }
}

#[derive(Default)]
pub struct Status {
    /// A passing message, and when it was posted.
    notice: Option<(String, f64)>,
    /// When the work that the user waits for began.
    working_since: Option<f64>,
}

impl Status {
    pub fn tell(&mut self, context: &egui::Context, notice: String) {
        self.notice = Some((notice, context.input(|input| input.time)));
    }

    pub fn clear_notice(&mut self) {
        self.notice = None;
    }

    /// `ui` is the picture's.
    pub fn show(&mut self, ui: &Ui, state: &State, out: &mut Commands) {
        let (area, now, queue) = (ui.max_rect(), ui.input(|input| input.time), &state.workspace.queue);
        self.notice.take_if(|(_, since)| now - *since >= NOTICE_LIFE);
        self.working_since = queue.is_working().then(|| self.working_since.unwrap_or(now));
        let waited = self.working_since.map_or(0.0, |since| now - since);
        let work = if let Some(exporting) = &state.exporting {
            Some(("Exporting…".to_owned(), Some(exporting.share()).filter(|share| *share > 0.0)))
        } else if queue.is_recording() {
            Some((format!("Recording: real Spark has run the program for {waited:.0} s"), None))
        } else if queue.is_working() && waited >= PATIENCE {
            Some(progress("Running", queue.progress.as_ref()))
        } else if queue.is_checking() {
            Some(progress("Checking", queue.progress.as_ref()))
        } else if queue.is_seeking_risk() {
            Some(progress("Trying crashes", queue.progress.as_ref()))
        } else {
            state.sweep.is_running().then(|| progress("Sweeping", state.sweep.progress.as_ref()))
        };
        let wakes = [
            self.notice.as_ref().map(|(_, since)| since + NOTICE_LIFE - now),
            queue.is_working().then_some(PATIENCE - waited),
            queue.is_recording().then_some(1.0),
        ];
        for wait in wakes.into_iter().flatten().filter(|wait| *wait > 0.0) {
            ui.ctx().request_repaint_after_secs(wait as f32);
        }
        self.notice.iter().for_each(|(notice, _)| show_notice(ui, state, notice));
        if work.is_none() && state.workspace.stale().is_none() && !queue.needs_spark {
            return;
        }

        // On a phone the editor covers the picture, and itself shows the work and its errors.
        let is_covered = area.width() < style::FINGER;
        let area = if is_covered { ui.ctx().content_rect() } else { area };
        let is_in_editor =
            matches!(state.workspace.stale(), None | Some(Stale::Edited | Stale::Failed(_) | Stale::Cancelled));
        let (pivot, place) = match state.playback {
            Some(_) => (Align2::CENTER_BOTTOM, area.center_bottom() - vec2(0.0, GAP)),
            None => (Align2::CENTER_CENTER, area.center()),
        };
        Area::new(Id::unique("status")).pivot(pivot).fixed_pos(place).fade_in(false).show(ui.ctx(), |ui| {
            ui.set_max_width(area.width() - if area.width() < style::PHONE { 4.0 * GAP } else { 8.0 * GAP });
            match work {
                _ if is_covered && is_in_editor => {}
                Some((words, share)) => work_in_hand(ui, words, share, out),
                None if queue.needs_spark && !matches!(state.workspace.stale(), Some(Stale::Edited)) => {
                    offer_recording(ui, state, out)
                }
                None => out_of_date(ui, state, out),
            }
        });
    }
}

/// It lies over the bar of steps and not over the picture that it speaks of, and lets clicks through.
fn show_notice(ui: &Ui, state: &State, notice: &str) {
    let (window, is_narrow) = (ui.ctx().content_rect(), style::is_narrow(ui.ctx()));
    let (above, beside) = match is_narrow || state.lesson.is_playing() {
        true => (style::BOTTOM_BAR, 6.0 * GAP),
        false => (GAP, 0.45 * window.width()),
    };
    let area = Area::new(Id::unique("notice")).order(egui::Order::Tooltip).interactable(false).fade_in(false);
    area.pivot(Align2::CENTER_BOTTOM).fixed_pos(window.center_bottom() - vec2(0.0, above)).show(ui.ctx(), |ui| {
        ui.set_max_width(window.width() - beside);
        let (ink, page) = (ui.visuals().text_color(), ui.visuals().window_fill);
        let frame = Frame::popup(ui.style()).fill(ink).inner_margin(Margin::symmetric(16, 12));
        let response = frame.show(ui, |ui| ui.colored_label(page, notice)).inner;
        ui.ctx().accesskit_node_builder(response.id, |node| node.set_live(egui::accesskit::Live::Polite));
    });
}

fn work_in_hand(ui: &mut Ui, words: String, share: Option<f32>, out: &mut Commands) {
    Frame::popup(ui.style()).show(ui, |ui| {
        ui.horizontal(|ui| {
            // First, so that it holds still as the words change.
            out.button(ui, Button::new("Cancel"), Command::Cancel);
            if let Some(share) = share {
                let bar = egui::ProgressBar::new(share)
                    .desired_width((ui.available_width() / 4.0).min(160.0))
                    .desired_height(GAP)
                    .fill(ui.visuals().text_color());
                ui.add(bar).accessible_name("Progress");
            }
            ui.add_sized(
                [if words.contains(':') { ui.available_width().min(480.0) } else { 96.0 }, 28.0],
                egui::Label::new(words).truncate(),
            );
        });
    });
}

fn offer_recording(ui: &mut Ui, state: &State, out: &mut Commands) {
    style::problem(state.viewport.framing.theme).show(ui, |ui| {
        ui.label(bold("This program needs real Spark"));
        ui.add(egui::Label::new("Spark can run it once. You can then watch that run here, and break it.").wrap());
        #[cfg(not(target_arch = "wasm32"))]
        {
            let record = File::Leave(crate::ui::command::Departure::Record);
            out.button(ui, Button::new("Record it on real Spark"), record);
            ui.weak("It runs on this computer, and can change your files.");
        }
        #[cfg(target_arch = "wasm32")]
        {
            let program = state.workspace.document.as_ref().and_then(|document| document.program());
            let name = program.map_or("job.py".into(), |program| program.name());
            ui.label("On your computer, run these, and drop the .rddtrace file here:");
            ui.monospace(format!("pip install 'rddlab[spark]'\nrddlab record {name}"));
            out.button(ui, Button::new("Open…"), Question::Open(None));
        }
        if let Some(problem) = &state.workspace.recording_problem {
            ui.add(egui::Label::new(bold(format!("Nothing was recorded: {}.", problem.in_a_line()))).wrap());
        }
    });
}

fn out_of_date(ui: &mut Ui, state: &State, out: &mut Commands) {
    let editing = state.drawer == Some(Drawer::Editor);
    let (why, remedy) = match state.workspace.stale() {
        None => return,
        // The lesson shows it under the code.
        Some(Stale::Failed(_)) if state.lesson.own_code().is_some() && !editing => return,
        Some(Stale::Cancelled) => ("The run was cancelled.".to_owned(), Some(("Run", File::Run.into()))),
        Some(Stale::Edited) => ("The program has changed.".to_owned(), Some(("Run", File::Run.into()))),
        Some(Stale::Stopped(problem)) => {
            let why = format!(
                "{}. If you run it once for real, it can change your files.",
                problem.message.trim_end_matches('.')
            );
            (why, Some(("Run it once for real", File::RunOnce.into())))
        }
        Some(Stale::Untrusted) => {
            let why = "This link holds a Python program. Read it, and run it if you trust it.";
            (why.to_owned(), Some(("Run the program", File::Run.into())))
        }
        Some(Stale::Failed(problem)) if state.workspace.document.is_none() => {
            (problem.message.clone(), Some(("Open…", Question::Open(None).into())))
        }
        Some(Stale::Failed(problem)) if state.lesson.is_playing() => {
            (problem.in_a_line(), Some(("Try again", File::Run.into())))
        }
        Some(Stale::Failed(_)) if editing => ("The editor shows the error.".to_owned(), None),
        Some(Stale::Failed(problem)) => {
            (RunFailure::summary_of(problem), Some(("Show the error", Command::Toggle(Drawer::Editor))))
        }
    };
    // Red is for what went wrong, and an edit has not.
    let has_failed = matches!(state.workspace.stale(), Some(Stale::Failed(_) | Stale::Stopped(_)));
    let frame = if has_failed { style::problem(state.viewport.framing.theme) } else { Frame::popup(ui.style()) };
    frame.show(ui, |ui| {
        let missing = state.workspace.missing();
        if !missing.is_empty() {
            ui.label(bold(format!("The link's sender also had {}.", listed(missing.into_iter()))));
            if IN_BROWSER && ui.button("Add files…").clicked() {
                host::pick_to_open();
            }
        }
        ui.horizontal_wrapped(|ui| {
            ui.label(bold(if state.playback.is_some() { "Out of date." } else { "Nothing has run." }));
            ui.add(egui::Label::new(why).wrap());
            if let Some((label, command)) = remedy {
                out.button(ui, Button::new(label).wrap_mode(egui::TextWrapMode::Extend), command);
            }
        });
    });
}
