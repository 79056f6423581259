//! What floats over the picture: progress, passing messages, and the label on runs that are out of date.

use egui::{Align2, Area, Button, Frame, Id, Rect, Ui, vec2};

use crate::{
    lab::Progress,
    scene::theme::GAP,
    ui::{
        App,
        app::Stale,
        command::{Command, Drawer},
        style::{self, bold},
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
            (format!("{what} {run}: {}, {time} simulated", counted(*tasks, "task")), share)
        }
    }
}

impl App {
    /// `area` is the picture's.
    pub(in crate::ui) fn status(&mut self, area: Rect) {
        let now = self.now();
        self.notice.take_if(|(_, since)| now - *since >= NOTICE_LIFE);
        let waited = now - self.bench.since;
        let work = if let Some(exporting) = &self.exporting {
            Some(("Exporting…".to_owned(), Some(exporting.share()).filter(|share| *share > 0.0)))
        } else if self.bench.is_working() && waited >= PATIENCE {
            Some(progress("Running", self.bench.progress.as_ref()))
        } else {
            self.sweep.is_running().then(|| progress("Sweeping", self.sweep.progress.as_ref()))
        };
        let wakes = [
            self.notice.as_ref().map(|(_, since)| since + NOTICE_LIFE - now),
            self.bench.is_working().then_some(PATIENCE - waited),
        ];
        for wait in wakes.into_iter().flatten().filter(|wait| *wait > 0.0) {
            self.context.request_repaint_after_secs(wait as f32);
        }
        if work.is_none() && self.notice.is_none() && self.stale.is_none() {
            return;
        }

        let (pivot, place) = match self.show {
            Some(_) => (Align2::CENTER_BOTTOM, area.center_bottom() - vec2(0.0, GAP)),
            None => (Align2::CENTER_CENTER, area.center()),
        };
        Area::new(Id::unique("status")).pivot(pivot).fixed_pos(place).fade_in(false).show(
            &self.context.clone(),
            |ui| {
                ui.set_max_width(area.width() - 8.0 * GAP);
                if let Some((notice, _)) = &self.notice {
                    let response = Frame::popup(ui.style()).show(ui, |ui| ui.label(notice)).inner;
                    ui.ctx().accesskit_node_builder(response.id, |node| node.set_live(egui::accesskit::Live::Polite));
                }
                match work {
                    Some((words, share)) => self.work_in_hand(ui, words, share),
                    None => self.out_of_date(ui),
                }
            },
        );
    }

    fn work_in_hand(&mut self, ui: &mut Ui, words: String, share: Option<f32>) {
        Frame::popup(ui.style()).show(ui, |ui| {
            ui.horizontal(|ui| {
                // First, so that it holds still as the words change.
                self.offer(ui, Button::new("Cancel"), Command::Cancel);
                if let Some(share) = share {
                    let bar = egui::ProgressBar::new(share)
                        .desired_width(160.0)
                        .desired_height(GAP)
                        .fill(ui.visuals().text_color());
                    ui.add(bar).accessible_name("Progress");
                }
                ui.add_sized(
                    [if words.contains(':') { 480.0 } else { 96.0 }, 28.0],
                    egui::Label::new(words).truncate(),
                );
            });
        });
    }

    fn out_of_date(&mut self, ui: &mut Ui) {
        let editing = self.drawer == Some(Drawer::Editor);
        let (why, remedy) = match &self.stale {
            None => return,
            Some(Stale::Cancelled) => ("The run was cancelled.".to_owned(), Some(("Run", Command::Run))),
            Some(Stale::Unrun) => ("The program has changed.".to_owned(), Some(("Run", Command::Run))),
            Some(Stale::Linked) => {
                let why = "This link holds a Python program. Read it, and run it if you trust it.";
                (why.to_owned(), Some(("Run the program", Command::Run)))
            }
            Some(Stale::Diagnostic(mistake)) if self.document.is_none() => {
                (mistake.message.clone(), Some(("Open…", Command::Browse)))
            }
            Some(Stale::Diagnostic(_)) if editing => ("The editor shows the error.".to_owned(), None),
            Some(Stale::Diagnostic(mistake)) => {
                let last = mistake.message.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                (last.to_owned(), Some(("Show the error", Command::Toggle(Drawer::Editor))))
            }
        };
        style::problem(self.framing.theme).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.label(bold(if self.show.is_some() { "Out of date" } else { "Nothing has run" }));
                if let Some((label, command)) = remedy {
                    self.offer(ui, Button::new(label), command);
                }
                ui.add(egui::Label::new(why).wrap());
            });
        });
    }
}
