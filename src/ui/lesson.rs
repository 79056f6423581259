//! A lesson under way: it plays up to its stop and asks, reveals on a key, and ends with something to try.

use egui::{Align, Button, FontId, Layout, Panel, TextFormat, Ui, text::LayoutJob, vec2};

use super::{
    App,
    bench::Cause,
    command::Command,
    dialogs::in_a_line,
    files::Departure,
    style::{self, family},
};
use crate::{
    export::{Pose, Staged},
    lab::Script,
    scenario::{Diagnostic, built_in},
    scene::{
        Face,
        theme::{GAP, PROSE},
    },
};

const BUTTONS_WIDTH: f32 = 136.0;
/// Two buttons, one above the other.
const LEAST_HEIGHT: f32 = 64.0;
/// The most of the window's height that the text takes before it scrolls.
const MOST_SHARE: f32 = 0.35;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Step {
    /// The playhead cannot pass the stop.
    #[default]
    Predict,
    Answer,
    Try,
}

#[derive(Default)]
pub(super) struct Teaching {
    step: Step,
    /// Absent without a `[lesson]`, and until the first cost reports come.
    staged: Option<Result<Staged, Diagnostic>>,
    /// Whether playback waits for the lesson to say where it stops.
    opening: bool,
}

impl Teaching {
    pub fn is_asking(&self) -> bool {
        self.opening || self.step == Step::Predict && self.staged().is_some()
    }

    fn staged(&self) -> Option<&Staged> {
        self.staged.as_ref()?.as_ref().ok()
    }
}

impl App {
    /// New runs are on screen, without their cost reports as yet.
    pub(super) fn lesson_meets_runs(&mut self, cause: Cause, is_first: bool, at_a_moment: bool) {
        if self.scenario.as_ref().is_none_or(|scenario| scenario.lesson.is_none()) {
            self.teaching = Teaching::default();
        } else if is_first && !at_a_moment {
            self.teaching.opening = true;
            self.player.seek(0.0);
        } else if !matches!(cause, Cause::Typed | Cause::Edited) {
            // The question and its answer are about the runs as they were.
            self.teaching.step = Step::Try;
        }
    }

    pub(super) fn lesson_meets_costs(&mut self) {
        let (Some(scenario), Some(show)) = (&self.scenario, self.show.clone()) else { return };
        match Staged::new(scenario, &show) {
            // A student who leaves a run out of the comparison has made no mistake.
            Err(_) if self.teaching.step == Step::Try && self.teaching.staged().is_some() => {}
            staged => self.teaching.staged = staged.transpose(),
        }
        if std::mem::take(&mut self.teaching.opening) {
            self.go_to(Step::Predict);
        }
    }

    /// Keeps the outcome off the screen until it is revealed.
    pub(super) fn hold_back_the_outcome(&mut self) {
        if let Some(stop) = self.teaching.staged().map(|staged| staged.stop.screen)
            && self.teaching.step == Step::Predict
            && self.player.screen() > stop
        {
            self.player.seek(stop);
        }
    }

    /// Takes the commands that move the lesson on. A clicker has only Next, so at the end of a step that serves too.
    pub(super) fn lesson_takes(&mut self, command: &Command) -> bool {
        let Some(Staged { stop, reveal, .. }) = self.teaching.staged() else { return false };
        let has_reached = |pose: &Pose| self.player.screen() >= pose.screen;
        let next = match (self.teaching.step, command) {
            (Step::Predict, Command::LessonOn) => Step::Answer,
            (Step::Predict, Command::NextCaption | Command::PlayOrPause) if has_reached(stop) => Step::Answer,
            (Step::Answer, Command::LessonOn) => Step::Try,
            (Step::Answer, Command::NextCaption) if has_reached(reveal) => Step::Try,
            (Step::Try, Command::LessonBack) => Step::Answer,
            (_, Command::LessonBack) => Step::Predict,
            _ => return false,
        };
        self.go_to(next);
        true
    }

    fn go_to(&mut self, step: Step) {
        let Some(&Staged { stop, reveal, .. }) = self.teaching.staged() else { return };
        let (from, to) = match (std::mem::replace(&mut self.teaching.step, step), step) {
            (_, Step::Try) => return self.player.seek(self.player.screen().max(reveal.screen)),
            (Step::Try, Step::Answer) => (reveal.screen, reveal),
            (_, Step::Answer) => (stop.screen, reveal),
            (_, Step::Predict) => (0.0, stop),
        };
        self.perform(Command::Look(to.view));
        self.player.seek(if self.framing.reduced_motion { to.screen } else { from });
        self.player.play_until(to.screen);
    }

    pub(super) fn lesson_panel(&mut self, ui: &mut Ui) {
        let Some(staged) = self.teaching.staged.clone() else { return };
        let (step, width) = (self.teaching.step, ui.available_width() - BUTTONS_WIDTH - 8.0 * GAP);
        let words = |step| match &staged {
            Ok(staged) => words(ui, &staged.script, step),
            Err(mistake) => {
                let line = mistake.place.as_ref().map_or(String::new(), |place| format!(", line {}", place.line()));
                paragraph(ui, &[(&format!("The lesson has a mistake{line}: "), true), (&in_a_line(mistake), false)])
            }
        };
        let texts = [Step::Predict, Step::Answer, Step::Try].map(|step| {
            let mut job = words(step);
            job.wrap.max_width = width;
            ui.painter().layout_job(job)
        });
        // As tall as its longest step, so that the picture holds still.
        let height = texts.iter().map(|text| text.size().y).fold(LEAST_HEIGHT, f32::max);
        let height = height.min(ui.available_height() * MOST_SHARE).ceil() + 2.0 * GAP + 2.0;
        let frame = style::panel(self.framing.theme, 24, GAP as i8);
        Panel::top("lesson").exact_size(height).resizable(false).frame(frame).show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                ui.allocate_ui_with_layout(vec2(BUTTONS_WIDTH, 0.0), Layout::top_down_justified(Align::Center), |ui| {
                    if staged.is_ok() {
                        self.lesson_buttons(ui, step);
                    }
                });
                ui.vertical(|ui| {
                    let text = egui::ScrollArea::vertical().min_scrolled_height(0.0);
                    let label = text.show(ui, |ui| ui.label(texts[step as usize].clone())).inner;
                    ui.ctx().accesskit_node_builder(label.id, |node| node.set_live(egui::accesskit::Live::Polite));
                });
            });
        });
    }

    fn lesson_buttons(&mut self, ui: &mut Ui, step: Step) {
        let (label, command) = match (step, self.next_lesson()) {
            (Step::Predict, _) => ("Reveal (V)", Command::LessonOn),
            (Step::Answer, _) => ("Try it (V)", Command::LessonOn),
            (Step::Try, Some(next)) => ("Next lesson", Command::Leave(Departure::Open(vec![next.into()]))),
            (Step::Try, None) => ("All lessons", Command::Lessons),
        };
        self.offer(ui, Button::new(style::bold(label)), command);
        self.offer(ui, Button::new(if step == Step::Predict { "Play again" } else { "Back" }), Command::LessonBack);
    }

    fn next_lesson(&self) -> Option<String> {
        let own = self.document.as_ref()?.draft().name;
        let lessons = built_in().into_iter().filter(|found| found.is_lesson());
        lessons.map(|lesson| lesson.name).skip_while(|name| *name != own).nth(1)
    }
}

fn words(ui: &Ui, script: &Script, step: Step) -> LayoutJob {
    const OPEN_ENDED: &str = "Change the cluster (G), break it (X) or edit the scenario (E), and predict again.";
    match step {
        Step::Predict => {
            let setup = script.setup.as_ref().map_or(String::new(), |setup| format!("{setup}\n"));
            paragraph(ui, &[(&setup, false), ("Predict: ", true), (&script.predict, true)])
        }
        Step::Answer => paragraph(ui, &[("Answer: ", true), (&script.answer, false)]),
        Step::Try => paragraph(ui, &[("Try: ", true), (script.exercise.as_deref().unwrap_or(OPEN_ENDED), false)]),
    }
}

/// Pieces of text, each bold or not. What lies between backticks is code.
pub(super) fn paragraph(ui: &Ui, pieces: &[(&str, bool)]) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (text, is_bold) in pieces {
        for (index, part) in text.split('`').enumerate() {
            let face = match (index % 2, is_bold) {
                (1, _) => Face::Mono,
                (_, true) => Face::Bold,
                (_, false) => Face::Regular,
            };
            job.append(part, 0.0, TextFormat::simple(FontId::new(PROSE, family(face)), ui.visuals().text_color()));
        }
    }
    job
}
