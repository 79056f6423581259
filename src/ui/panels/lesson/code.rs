//! A lesson's code, which can be edited in place, and what it has printed so far.

use egui::{Button, Color32, FontId, Id, Label, Rect, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2};

use super::answers;
use crate::{
    scene::theme::{BODY, GAP, MARGIN, PROSE, SMALL},
    ui::{
        command::LessonAction,
        state::{Playback, Stale, State, Stream},
        widgets::{
            buttons::{Commands, primary},
            style::{self, CODE, FINGER, bold, color},
            text_box::{GUTTER, TextBox},
            text_view::TextView,
        },
    },
};

const MOST_OUTPUT_ROWS: usize = 7;
/// Around the text of the code, and around that of the output.
const PADDING: f32 = 22.0;

fn code(state: &State) -> Option<String> {
    state.lesson.code().filter(|_| !state.lesson.is_playing() || !state.lesson.pose.hides_code)
}

/// The error that has ended the program by the playhead, or kept it from running: in a line, and with its line of code.
fn error(state: &State) -> Option<(String, Option<u32>)> {
    if let Some(Stale::Failed(problem)) = state.workspace.stale() {
        // Of a traceback, that is the line that names the error.
        let named =
            problem.message.lines().rfind(|line| line.split_once(": ").is_some_and(|it| it.0.ends_with("Error")));
        let words = named.map_or_else(|| problem.in_a_line(), str::to_owned);
        let place =
            problem.place.as_ref().filter(|place| place.file.as_ref().is_some_and(|file| file.ends_with(".py")));
        return Some((words, place.map(|place| place.line())));
    }
    let playback = shown_playback(state)?;
    let (run, at) =
        (&playback.show().runs[playback.show().shown.start], playback.cue().at(playback.show().shown.start));
    let failure = run.ending(at)?.err()?;
    Some((
        failure.summary(),
        run.run()?.sources.first().and_then(|source| failure.lines_in(&source.name).first().copied()),
    ))
}

/// The playback, unless its output must stay out of sight.
fn shown_playback(state: &State) -> Option<&Playback> {
    let player = &state.lesson;
    let is_hidden = player.is_playing() && (player.pose.hides_output || !player.is_staged);
    state.playback.as_ref().filter(|_| !is_hidden && !matches!(state.workspace.stale(), Some(Stale::Failed(_))))
}

fn output(state: &State) -> [(Stream, String); 2] {
    let printed = shown_playback(state).map(|playback| playback.show().printed(&playback.cue()));
    [(Stream::Stdout, printed.unwrap_or_default()), (Stream::Error, error(state).unwrap_or_default().0)]
}

fn row_height(ui: &Ui) -> f32 {
    ui.fonts_mut(|fonts| fonts.row_height(&FontId::monospace(CODE)))
}

fn rows(ui: &Ui, text: &str, width: f32) -> usize {
    ui.painter().layout(text.to_owned(), FontId::monospace(CODE), Color32::PLACEHOLDER, width).rows.len()
}

fn output_height(ui: &Ui, state: &State, width: f32) -> f32 {
    let text = String::from_iter(output(state).map(|(_, text)| text));
    let rows = rows(ui, text.trim_end(), width - f32::from(GUTTER)).min(MOST_OUTPUT_ROWS);
    if text.is_empty() { 0.0 } else { rows as f32 * row_height(ui) + PADDING }
}

fn has_buttons(state: &State) -> bool {
    state.lesson.own_code().is_some() || state.lesson.is_editing_exercise()
}

fn asks_for_a_line(state: &State) -> bool {
    state.lesson.is_asking() && state.lesson.is_staged && state.lesson.pose.asks_for_a_line()
}

/// What it needs to show all, in the width of `ui`. It is 0 if there is nothing to show.
pub fn height(ui: &Ui, state: &State) -> f32 {
    let Some(code) = code(state).filter(|_| !takes_the_pictures_place(ui, state)) else { return 0.0 };
    let width = ui.available_width().min(ui.ctx().content_rect().width() - 24.0);
    let text = match asks_for_a_line(state) {
        true => code.lines().filter(|line| !line.trim().is_empty()).count() as f32 * line_height(ui),
        false => rows(ui, &code, width - f32::from(GUTTER) - PADDING) as f32 * row_height(ui),
    };
    text + PADDING + 2.0 + output_height(ui, state, width) + if has_buttons(state) { FINGER + GAP } else { 0.0 }
}

/// Where a step hides its picture, the code is all that there is to look at.
fn takes_the_pictures_place(ui: &Ui, state: &State) -> bool {
    let (player, has_room) = (&state.lesson, !style::is_narrow(ui.ctx()));
    let is_only_read =
        !has_buttons(state) && !asks_for_a_line(state) && output(state).iter().all(|(_, text)| text.is_empty());
    has_room && player.is_playing() && player.pose.marks.hides_picture && is_only_read
}

/// `ui` is the picture's.
pub fn enlarged(ui: &mut Ui, state: &State) {
    let Some(code) = code(state).filter(|_| takes_the_pictures_place(ui, state)) else { return };
    let (room, margins) = (ui.max_rect().shrink(MARGIN), vec2(f32::from(GUTTER) + PADDING + GAP, PADDING + 2.0));
    let extent = |size| {
        ui.painter().layout_no_wrap(code.clone(), FontId::monospace(size), Color32::PLACEHOLDER).size() + margins
    };
    let fits = |size: &f32| extent(*size).x <= room.width() && extent(*size).y <= room.height();
    let size = [BODY, PROSE, SMALL].into_iter().find(fits);
    let place = size.map_or(room, |size| Rect::from_center_size(room.center(), extent(size)));
    ui.painter().rect_filled(room, 0, color(state.viewport.framing.theme.palette().page));
    let text_box = TextBox { size: size.unwrap_or(CODE), is_fixed: true, ..text_box(state) };
    ui.scope_builder(UiBuilder::new().max_rect(place), |ui| text_box.fill(ui, &code));
}

fn text_box(state: &State) -> TextBox<'_> {
    let marked = if state.lesson.is_playing() { &state.lesson.pose.lines[..] } else { &[] };
    TextBox {
        id: Id::unique("lesson code"),
        name: "Code",
        is_python: true,
        first_line: 1,
        error: error(state).and_then(|(_, line)| line).filter(|_| state.workspace.is_as_tried()).map(|line| (line, "")),
        playing: if marked.is_empty() { state.lesson_line() } else { None },
        marked,
        is_fixed: !state.lesson.can_edit(),
        size: CODE,
        theme: state.viewport.framing.theme,
    }
}

/// The height of a line that can be clicked in answer.
fn line_height(ui: &Ui) -> f32 {
    ui.spacing().interact_size.y.max(32.0)
}

pub fn show(ui: &mut Ui, state: &State, out: &mut Commands) {
    let Some(code) = code(state) else { return };
    let (text_box, mut area) = (text_box(state), ui.max_rect());
    let mut take = |height: f32| {
        let (above, below) = area.split_top_bottom_at_y(area.bottom() - height);
        area = above;
        below
    };
    let part = |name: &str, rect: Rect| UiBuilder::new().id_salt(name).max_rect(rect);
    let output_row = take(output_height(ui, state, ui.available_width()).min(0.5 * ui.max_rect().height()));
    let buttons_row = take(if has_buttons(state) { FINGER + GAP } else { 0.0 });

    ui.scope_builder(part("text", area), |ui| match asks_for_a_line(state) {
        true => choose_a_line(ui, state, &text_box, &code, out),
        false => text_box.fill(ui, &code).into_iter().for_each(|typed| out.push(LessonAction::Type(typed))),
    });
    if output_row.height() > 0.0 {
        ui.scope_builder(part("output", output_row.shrink2(vec2(0.0, GAP))), |ui| show_output(ui, state));
    }
    if has_buttons(state) {
        ui.scope_builder(part("buttons", buttons_row.with_min_y(buttons_row.top() + GAP)), |ui| {
            buttons(ui, state, out)
        });
    }
}

fn show_output(ui: &mut Ui, state: &State) {
    let (output, theme, height) = (output(state), state.viewport.framing.theme, ui.available_height());
    let pieces = output.each_ref().map(|(stream, text)| (*stream, text.as_str()));
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let label = egui::RichText::new("Out").font(FontId::proportional(CODE)).color(color(theme.palette().quiet));
        ui.add_sized([f32::from(GUTTER), row_height(ui)], Label::new(label));
        let revision = crate::recording::fingerprint(pieces.map(|(_, text)| text));
        let view = TextView {
            id: Id::unique("lesson output"),
            name: "Output",
            pieces: &pieces,
            revision,
            follows: true,
            theme,
        };
        ui.vertical(|ui| view.show(ui, height));
    });
}

fn buttons(ui: &mut Ui, state: &State, out: &mut Commands) {
    let player = &state.lesson;
    let button = |text: &str| Button::new(text.to_owned()).min_size(vec2(76.0, FINGER));
    ui.horizontal(|ui| {
        let is_edited = player.own_code().is_some();
        let is_due = is_edited && !state.workspace.is_as_tried();
        let run =
            if is_due { primary("Run", state.viewport.framing.theme.palette()) } else { Button::new(bold("Run")) };
        out.on_click(ui.add_enabled(is_edited, run.min_size(vec2(76.0, FINGER))), LessonAction::RunCode);
        if player.is_editing_exercise() && player.place.option.is_none() {
            out.button(ui, button("Show me"), LessonAction::Choose(Some(0)));
        }
        if player.is_editing_exercise() && (is_edited || player.place.option.is_some()) {
            out.button(ui, button("Reset"), LessonAction::Choose(None));
        } else if is_edited && player.is_playing() {
            out.button(ui, button("Reset"), LessonAction::Choose(player.place.option));
        }
    });
}

fn choose_a_line(ui: &mut Ui, state: &State, text_box: &TextBox, code: &str, out: &mut Commands) {
    let (theme, pose) = (state.viewport.framing.theme, &state.lesson.pose);
    style::sheet(theme).inner_margin(GAP).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (number, line) in (1..).zip(code.lines()).filter(|(_, line)| !line.trim().is_empty()) {
                let mut job = text_box.colored(line);
                job.wrap.max_width = ui.available_width() - 2.0 * GAP;
                let text = ui.painter().layout_job(job);
                let size = vec2(ui.available_width(), line_height(ui).max(text.size().y + GAP));
                let (place, response) = ui.allocate_exact_size(size, Sense::click());
                response
                    .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Choose line {number}: {line}")));
                let ink = color(theme.palette().ink);
                answers::outline(ui, place.shrink(2.0), response.hovered() || response.has_focus(), ink);
                ui.painter().galley(place.left_center() + vec2(GAP, -text.size().y / 2.0), text, ink);
                out.on_click(response, answers::answered(&format!("line {number}"), pose.answer_on_line(number)));
            }
        });
    });
}
