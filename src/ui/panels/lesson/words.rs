//! What a step says, and the controls of its exercise.

use egui::{Button, Frame, Margin, Slider, Ui, vec2};

use super::answers;
use crate::{
    lab::Attempt,
    scenario::{Control, Exercise},
    scene::{
        Color,
        theme::{GAP, LOST, MEMORY, PROSE, SMALL},
    },
    ui::{
        command::LessonAction,
        keys::Claim,
        state::{Stale, State},
        widgets::{
            buttons::Commands,
            markdown::Markdown,
            style::{self, FINGER, bold, color},
        },
    },
};

/// In a lower window, as on a phone that lies on its side, the text is smaller.
const LOW: f32 = 560.0;

/// The size of the lesson's type.
pub fn size(ui: &Ui) -> f32 {
    if style::is_narrow(ui.ctx()) || ui.ctx().content_rect().height() < LOW { SMALL } else { PROSE + 1.0 }
}

pub fn write(ui: &mut Ui, text: &str, is_bold: bool) {
    Markdown { size: size(ui), is_bold, is_live: true }.show(ui, text);
}

#[derive(Clone, Copy)]
pub enum Tone {
    Right,
    Wrong,
    Neutral,
}

/// A heading and its reason, on a tinted card. The heading says in words what the tint says.
pub fn card(ui: &mut Ui, state: &State, tone: Tone, heading: &str, text: &str) {
    let palette = state.viewport.framing.theme.palette();
    let tint = |ink: Color| (ink.towards(palette.page, 0.87), ink);
    let (fill, edge) = match tone {
        Tone::Right => tint(MEMORY),
        Tone::Wrong => tint(LOST),
        Tone::Neutral => (palette.highlight, palette.line),
    };
    let frame = Frame::NONE.fill(color(fill)).stroke((1.0, color(edge))).corner_radius(8);
    frame.inner_margin(Margin::symmetric(12, 8)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = GAP / 2.0;
        let size = (size(ui) - 2.0).max(SMALL);
        Markdown { size, is_bold: true, is_live: true }.show(ui, heading);
        Markdown { size, is_bold: false, is_live: true }.show(ui, text);
    });
}

pub fn show(ui: &mut Ui, state: &State, out: &mut Commands) -> Claim {
    let player = &state.lesson;
    if let Some(problem) = &player.problem {
        let line = problem.place.as_ref().map_or(String::new(), |place| format!(", line {}", place.line()));
        card(ui, state, Tone::Wrong, &format!("The lesson has a mistake{line}"), &problem.in_a_line());
        out.button(ui, Button::new("Skip this step"), LessonAction::Step(player.place.step + 1));
        return Claim::Nobody;
    }
    let Some(step) = player.step() else {
        closing(ui, state, out);
        return Claim::Nobody;
    };
    // Once it is answered, the reasons need the room.
    player.script.say.iter().filter(|_| player.place.reply().is_none()).for_each(|say| write(ui, say, false));
    player.script.prompt.iter().for_each(|prompt| write(ui, prompt, true));
    step.question.iter().for_each(|question| answers::show(ui, state, question, out));
    step.exercise.as_ref().map_or(Claim::Nobody, |exercise| controls(ui, state, exercise, out))
}

fn controls(ui: &mut Ui, state: &State, exercise: &Exercise, out: &mut Commands) -> Claim {
    let (player, mut claim) = (&state.lesson, Claim::Nobody);
    let (chosen, options) = (player.place.option, &exercise.options);
    match exercise.control {
        Control::Code => {}
        Control::Switch => {
            ui.horizontal_wrapped(|ui| {
                for (nth, option) in options.iter().enumerate() {
                    let label = style::paragraph(ui, SMALL, &[(&option.label, chosen == Some(nth))]);
                    let button = Button::new(label).selected(chosen == Some(nth)).min_size(vec2(64.0, FINGER));
                    out.button(ui, button, LessonAction::Choose(Some(nth)));
                }
            });
        }
        Control::Slider => claim = slider(ui, exercise, chosen.unwrap_or(0), out),
    }
    let (outcome, hint) = (player.script.outcome.as_deref(), player.script.otherwise.as_deref().unwrap_or_default());
    let not_yet = |ui: &mut Ui, why: &str| card(ui, state, Tone::Wrong, "Not yet.", &format!("{why} {hint}"));
    match player.attempt.filter(|_| !matches!(state.workspace.stale(), Some(Stale::Failed(_)))) {
        Some(Attempt::Done) => card(ui, state, Tone::Right, "You have done it.", outcome.unwrap_or_default()),
        Some(Attempt::Failed) => not_yet(ui, "The program stops with an error."),
        Some(Attempt::OtherOutput) => not_yet(ui, "The program does not print the right result."),
        Some(Attempt::OtherNumbers) => not_yet(ui, "The program runs, but it does not do what the exercise asks."),
        None if player.own_code().is_some() => {}
        None => outcome.into_iter().for_each(|outcome| card(ui, state, Tone::Neutral, "", outcome)),
    }
    claim
}

/// With each position's name under it, which can be pressed too.
fn slider(ui: &mut Ui, exercise: &Exercise, chosen: usize, out: &mut Commands) -> Claim {
    const HANDLE: f32 = 28.0;
    let (count, mut position) = (exercise.options.len(), chosen);
    let cell = ui.available_width() / count as f32;
    ui.spacing_mut().item_spacing.y = 0.0;
    let slid = ui.horizontal(|ui| {
        // egui keeps the handle inside the rail, so the rail is that much longer than the way between its ends.
        let overhang = HANDLE / 2.5;
        ui.spacing_mut().interact_size.y = HANDLE;
        ui.add_space((cell / 2.0 - overhang).max(0.0));
        ui.spacing_mut().slider_width = cell * (count - 1) as f32 + 2.0 * overhang;
        ui.add(Slider::new(&mut position, 0..=count - 1).show_value(false).trailing_fill(true))
    });
    let slid = slid.inner.accessible_name(&exercise.task.text);
    if position != chosen {
        out.push(LessonAction::Choose(Some(position)));
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (nth, option) in exercise.options.iter().enumerate() {
            let label = style::paragraph(ui, SMALL, &[(&option.label, nth == chosen)]);
            let button = Button::new(label).frame_when_inactive(false).wrap();
            out.on_click(ui.add_sized([cell, FINGER], button), LessonAction::Choose(Some(nth)));
        }
    });
    ui.add_space(GAP);
    ui.spacing_mut().item_spacing.y = GAP;
    if slid.has_focus() { Claim::Slider } else { Claim::Nobody }
}

fn closing(ui: &mut Ui, state: &State, out: &mut Commands) {
    const OPEN_ENDED: &str = "Edit the code, kill a node or look at the other views.";
    let score = match state.lesson.lesson().map(|lesson| state.lesson.place.score(lesson)) {
        Some((right, given @ 1..)) => format!("You had {right} of {given} right."),
        _ => String::new(),
    };
    card(ui, state, Tone::Right, "You have finished this lesson.", &score);
    write(ui, state.lesson.script.prompt.as_deref().unwrap_or(OPEN_ENDED), false);
    out.button(ui, Button::new(bold("Explore this run")).min_size(vec2(0.0, FINGER)), LessonAction::Explore);
}
