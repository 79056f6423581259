//! A lesson's words and buttons, above the picture.

use egui::{Align, Button, Layout, Panel, Ui, text::LayoutJob, vec2};

use crate::{
    lab::Script,
    scenario::built_in,
    scene::theme::GAP,
    ui::{
        command::{Command, Departure, File, Question},
        state::{Phase, State},
        widgets::{
            buttons::Commands,
            style::{self, paragraph},
        },
    },
};

const BUTTONS_WIDTH: f32 = 120.0;
/// The most of the window's height that the text takes before it scrolls.
const MOST_SHARE: f32 = 0.3;

pub fn show(ui: &mut Ui, state: &State, out: &mut Commands) {
    let Some(staged) = &state.lesson.staged else { return };
    let theme = state.viewport.framing.theme;
    let mut frame = style::bar(theme, ui.available_width()).fill(style::color(theme.palette().highlight));
    (frame.inner_margin.top, frame.inner_margin.bottom) = (GAP as i8, GAP as i8);
    let width = ui.available_width() - frame.inner_margin.sum().x - BUTTONS_WIDTH - 3.0 * GAP;
    let texts = [Phase::Predict, Phase::Answer, Phase::Try].map(|phase| {
        let mut job = match staged {
            Ok(staged) => words(ui, &staged.script, phase),
            Err(problem) => {
                let line = problem.place.as_ref().map_or(String::new(), |place| format!(", line {}", place.line()));
                paragraph(ui, &[(&format!("The lesson has a mistake{line}: "), true), (&problem.in_a_line(), false)])
            }
        };
        job.wrap.max_width = width;
        ui.painter().layout_job(job)
    });
    // As tall as its longest phase, so that the picture holds still.
    let two_buttons = 2.0 * ui.spacing().interact_size.y + GAP;
    let height = texts.iter().map(|text| text.size().y).fold(two_buttons, f32::max);
    let height = height.min(ui.available_height() * MOST_SHARE).ceil() + 2.0 * GAP + 2.0;
    Panel::top("lesson").exact_size(height).resizable(false).show_separator_line(false).frame(frame).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            ui.allocate_ui_with_layout(vec2(BUTTONS_WIDTH, 0.0), Layout::top_down_justified(Align::Center), |ui| {
                if staged.is_ok() {
                    buttons(ui, state, out);
                }
            });
            ui.vertical(|ui| {
                let text = egui::ScrollArea::vertical().min_scrolled_height(0.0);
                let label = text.show(ui, |ui| ui.label(texts[state.lesson.phase as usize].clone())).inner;
                ui.ctx().accesskit_node_builder(label.id, |node| node.set_live(egui::accesskit::Live::Polite));
            });
        });
    });
}

fn buttons(ui: &mut Ui, state: &State, out: &mut Commands) {
    let (on, command, back) = match state.lesson.phase {
        Phase::Predict => ("Reveal", Command::LessonOn, "Play again"),
        Phase::Answer => ("Try it", Command::LessonOn, "Ask again"),
        Phase::Try => match next_lesson(state) {
            Some(next) => ("Next lesson", File::Leave(Departure::Open(vec![next.into()])).into(), "The answer"),
            None => ("All lessons", Question::Lessons.into(), "The answer"),
        },
    };
    out.button(ui, Button::new(style::bold(on)), command);
    out.button(ui, Button::new(back), Command::LessonBack);
}

fn next_lesson(state: &State) -> Option<String> {
    let own = state.workspace.document.as_ref()?.draft().name;
    let lessons = built_in().into_iter().filter(|found| found.is_lesson());
    lessons.map(|lesson| lesson.name).skip_while(|name| *name != own).nth(1)
}

fn words(ui: &Ui, script: &Script, phase: Phase) -> LayoutJob {
    const OPEN_ENDED: &str = "Kill a node, or change the cluster or the scenario under More, and predict again.";
    match phase {
        Phase::Predict => {
            let setup = script.setup.as_ref().map_or(String::new(), |setup| format!("{setup}\n"));
            paragraph(ui, &[(&setup, false), ("Predict: ", true), (&script.predict, true)])
        }
        Phase::Answer => paragraph(ui, &[("Answer: ", true), (&script.answer, false)]),
        Phase::Try => paragraph(ui, &[("Try: ", true), (script.exercise.as_deref().unwrap_or(OPEN_ENDED), false)]),
    }
}
