//! The ways to answer a question, and then why the answer was right or wrong.

use egui::{Button, CursorIcon, Key, Rect, Role, Sense, Shape, Stroke, StrokeKind, TextEdit, Ui, WidgetInfo, vec2};

use super::words::{self, Tone, card};
use crate::{
    lab::leading_number,
    scenario::{AnswerKind, Question},
    scene::{
        self, Candidate,
        theme::{RADIUS, RING, SELECTED, SMALL},
    },
    ui::{
        command::LessonAction,
        state::{Reply, State},
        widgets::{
            buttons::Commands,
            paint,
            style::{self, FINGER, bold, color},
        },
    },
};

pub fn show(ui: &mut Ui, state: &State, question: &Question, out: &mut Commands) {
    let player = &state.lesson;
    match (player.place.reply(), question.kind) {
        _ if !player.is_staged => {}
        (Some(reply), _) => verdict(ui, state, reply),
        (None, AnswerKind::Choice) => {
            for (nth, answer) in player.script.answers.iter().enumerate() {
                let label = style::paragraph(ui, (words::size(ui) - 2.0).max(SMALL), &[(&answer.label, false)]);
                let button =
                    Button::new((label, egui::Atom::grow())).wrap().min_size(vec2(ui.available_width(), FINGER));
                out.button(ui, button, answered(&answer.label, Some(nth)));
            }
        }
        (None, AnswerKind::Number) => number(ui, state, question, out),
        (None, AnswerKind::Click) if player.pose.asks_for_a_line() => _ = ui.weak("Choose a line of the code."),
        (None, AnswerKind::Click) => _ = ui.weak("Choose one of the places with a yellow outline."),
        (None, AnswerKind::Open) => {
            let button = Button::new(bold("Reveal")).min_size(vec2(124.0, FINGER));
            out.button(ui, button, LessonAction::Answer(Reply::default()));
        }
    }
}

pub fn answered(given: &str, answer: Option<usize>) -> LessonAction {
    LessonAction::Answer(Reply { given: Some(given.to_owned()), answer })
}

/// It has buttons too, for a screen with no keys.
fn number(ui: &mut Ui, state: &State, question: &Question, out: &mut Commands) {
    let id = ui.scope_id().with(("number", state.lesson.title(), state.lesson.place.step));
    let mut typed: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = FINGER;
        let nudge = |ui: &mut Ui, typed: &mut String, (sign, name, by): (&str, &str, f64)| {
            if ui.add(Button::new(sign).min_size(vec2(FINGER, FINGER))).accessible_name(name).clicked() {
                *typed = (leading_number(typed).unwrap_or(0.0) + by).max(0.0).to_string();
            }
        };
        nudge(ui, &mut typed, ("−", "One less", -1.0));
        let field = TextEdit::singleline(&mut typed).id(id.with("field")).char_limit(12).hint_text("?");
        let field =
            field.font(egui::FontId::proportional(words::size(ui))).desired_width(64.0).min_size(vec2(0.0, FINGER));
        let field = ui.add(field.align(egui::Align2::CENTER_CENTER));
        let is_entered = field.accessible_name("Your answer").lost_focus() && ui.input(|it| it.key_pressed(Key::Enter));
        nudge(ui, &mut typed, ("+", "One more", 1.0));
        question.unit.iter().for_each(|unit| _ = ui.label(unit));
        let number = leading_number(&typed);
        let check = ui.add_enabled(number.is_some(), Button::new(bold("Check")).min_size(vec2(76.0, FINGER)));
        if let Some(number) = number.filter(|_| check.clicked() || is_entered) {
            out.push(answered(&number.to_string(), state.lesson.script.answer_numbered(&typed)));
            typed.clear();
        }
    });
    ui.data_mut(|data| data.insert_temp(id, typed));
}

fn verdict(ui: &mut Ui, state: &State, reply: &Reply) {
    let script = &state.lesson.script;
    let listed = reply.answer.and_then(|nth| script.answers.get(nth));
    if let Some(answer) = listed.filter(|answer| answer.is_right) {
        return card(ui, state, Tone::Right, &format!("Right: {}", answer.label), &answer.why);
    }
    if let Some(given) = &reply.given {
        let why = listed.map(|answer| &answer.why).or(script.otherwise.as_ref());
        let given = listed.map_or(given, |answer| &answer.label);
        card(ui, state, Tone::Wrong, &format!("Not right: {given}"), why.map_or("", String::as_str));
    }
    let labels = Vec::from_iter(script.right_answers().map(|answer| answer.label.as_str())).join(", or ");
    let heading = if labels.is_empty() { "Answer".to_owned() } else { format!("Answer: {labels}") };
    card(ui, state, Tone::Right, &heading, script.right_answers().next().map_or("", |answer| &answer.why));
}

/// Outlines what can be clicked in answer. `ui` is the picture's.
pub fn outline_candidates(ui: &Ui, state: &State, out: &mut Commands) {
    let player = &state.lesson;
    let Some((scene, playback)) = state.viewport.scene.as_ref().zip(state.playback.as_ref()) else { return };
    if !player.is_asking() || !player.is_staged || playback.is_playing() {
        return;
    }
    let (origin, palette) = (ui.max_rect().min.to_vec2(), state.viewport.framing.theme.palette());
    let candidates = scene::candidates(&player.pose.clicks, scene, &playback.show().indexes());
    for (nth, Candidate { rect, label, answer }) in candidates.into_iter().enumerate() {
        let (place, name) = (paint::place(origin, rect), label.lines().next().unwrap_or_default());
        let response = ui.interact(place, ui.scope_id().with(("candidate", nth)), Sense::click());
        response
            .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Choose {}", label.replace('\n', " "))));
        outline(ui, place, response.hovered() || response.has_focus(), color(palette.ink));
        out.on_click(response.on_hover_cursor(CursorIcon::PointingHand), answered(name, answer));
    }
}

pub fn outline(ui: &Ui, place: Rect, is_pointed_at: bool, ink: egui::Color32) {
    let painter = ui.painter();
    if is_pointed_at {
        painter.rect(place, RADIUS, color(SELECTED.with_opacity(0.35)), (RING, ink), StrokeKind::Inside);
    } else {
        let place = place.shrink(1.0);
        let corners =
            [place.left_top(), place.right_top(), place.right_bottom(), place.left_bottom(), place.left_top()];
        painter.rect_stroke(place, 0, (2.0 * RING - 1.0, color(SELECTED)), StrokeKind::Middle);
        painter.extend(Shape::dashed_line(&corners, Stroke::new(2.0, ink), 6.0, 4.0));
    }
}
