//! The lesson player: a bar with the title, and beside the picture a step's words, its code and the way on.

mod answers;
mod bar;
mod code;
mod words;

use egui::{Panel, ScrollArea, Ui, UiBuilder};

use crate::{
    scene::theme::GAP,
    ui::{
        keys::Claim,
        state::State,
        widgets::{buttons::Commands, style},
    },
};

const COLUMN: f32 = 476.0;
/// The share of that column's height that the words usually get.
const WORDS_SHARE: f32 = 0.45;
/// When stacked, the words scroll before the picture gets lower than this, and so does the code.
const LEAST_PICTURE: f32 = 320.0;
const LEAST_CODE: f32 = 84.0;
const MARGIN: i8 = 16;

/// Takes the place of the window's bars.
pub fn show(ui: &mut Ui, state: &State, out: &mut Commands) -> Claim {
    let (theme, width) = (state.viewport.framing.theme, ui.available_width());
    let is_stacked = style::is_narrow(ui.ctx());
    bar::title(ui, state, out);
    let panel = |panel: Panel| panel.resizable(false).show_separator_line(false);
    if is_stacked {
        panel(Panel::bottom("lesson steps")).exact_size(bar::HEIGHT).frame(style::panel(theme, 12, 6)).show(ui, |ui| {
            bar::steps(ui, state, out);
        });
        return stacked(ui, state, out);
    }
    let column = panel(Panel::left("lesson")).exact_size(COLUMN.min(0.42 * width));
    let shown = column.frame(style::panel(theme, MARGIN, 6)).show(ui, |ui| {
        let steps = panel(Panel::bottom("lesson steps")).exact_size(bar::HEIGHT).frame(style::panel(theme, 0, 6));
        steps.show(ui, |ui| bar::steps(ui, state, out));
        // The code starts at the same height in most steps, and moves only to make room.
        let (room, code) = (ui.available_height(), code::height(ui, state));
        let words = words_height(ui).max((WORDS_SHARE * room).min(room - code));
        words_and_code(ui, state, words.min(room - code.min(0.3 * room)), code, out)
    });
    shown.inner
}

fn stacked(ui: &mut Ui, state: &State, out: &mut Commands) -> Claim {
    let (theme, code) = (state.viewport.framing.theme, code::height(ui, state));
    let picture =
        if state.lesson.pose.marks.hides_picture { 0.0 } else { LEAST_PICTURE.min(0.45 * ui.available_height()) };
    let room = ui.available_height() - picture - GAP;
    let words = words_height(ui).min(room - code.min(LEAST_CODE)).max(0.0);
    let panel = Panel::top("lesson").resizable(false).show_separator_line(false);
    let panel = panel.exact_size(words + code.min(room - words) + GAP);
    panel
        .frame(style::panel(theme, 12, 0))
        .show(ui, |ui| words_and_code(ui, state, words, code.min(room - words), out))
        .inner
}

/// One above the other, each at most so high.
fn words_and_code(ui: &mut Ui, state: &State, words: f32, code: f32, out: &mut Commands) -> Claim {
    // A bar that took room would wrap the text anew, and so change the height that it was given.
    ui.spacing_mut().scroll.floating_allocated_width = 0.0;
    let whole = ui.available_rect_before_wrap();
    let (above, below) = whole.split_top_bottom_at_y(whole.top() + words);
    let claim = ui.scope_builder(UiBuilder::new().max_rect(above), |ui| scrolled_words(ui, state, out)).inner;
    if code > 0.0 {
        let below = UiBuilder::new().id_salt("code").max_rect(below.with_max_y(below.bottom().min(below.top() + code)));
        ui.scope_builder(below, |ui| code::show(ui, state, out));
    }
    claim
}

fn height_id() -> egui::Id {
    egui::Id::unique("height of the lesson's words")
}

/// As they were last laid out.
fn words_height(ui: &Ui) -> f32 {
    ui.data(|data| data.get_temp(height_id())).unwrap_or(0.0)
}

fn scrolled_words(ui: &mut Ui, state: &State, out: &mut Commands) -> Claim {
    let place = &state.lesson.place;
    let scrolled = ScrollArea::vertical().id_salt((place.step, place.reply().is_some())).min_scrolled_height(0.0);
    let shown = scrolled.auto_shrink(false).show(ui, |ui| {
        ui.add_space(GAP / 2.0);
        let claim = words::show(ui, state, out);
        ui.add_space(GAP / 2.0);
        claim
    });
    let height = shown.content_size.y.ceil() + 2.0;
    if (height - words_height(ui)).abs() > 0.5 {
        ui.data_mut(|data| data.insert_temp(height_id(), height));
        ui.ctx().request_discard("the lesson's words have another height");
        ui.ctx().request_repaint();
    }
    shown.inner
}

/// `ui` is the picture's.
pub fn over_picture(ui: &mut Ui, state: &State, out: &mut Commands) {
    code::enlarged(ui, state);
    answers::outline_candidates(ui, state, out);
}

/// While the student explores: the way back, and the lesson's code.
pub fn beside_the_window(ui: &mut Ui, state: &State, out: &mut Commands) {
    if state.lesson.lesson().is_none() {
        return;
    }
    bar::way_back(ui, state, out);
    let (theme, code) = (state.viewport.framing.theme, code::height(ui, state));
    let is_open = style::is_narrow(ui.ctx()) == state.lesson.place.is_code_toggled || state.lesson.own_code().is_some();
    if !is_open || state.drawer.is_some() || code == 0.0 {
        return;
    }
    let panel = match style::is_narrow(ui.ctx()) {
        true => Panel::top("lesson code above").exact_size((code + GAP).min(0.35 * ui.available_height())),
        false => Panel::left("lesson code beside").exact_size(COLUMN.min(0.36 * ui.available_width())),
    };
    let panel = panel.resizable(false).show_separator_line(false);
    panel.frame(style::panel(theme, 12, 4)).show(ui, |ui| code::show(ui, state, out));
}
