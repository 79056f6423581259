//! The title, the tabs, and Lessons, Open, Code, Share and More. A presentation hides it.

use egui::{FontId, Panel, Popup, Rect, Ui, vec2};

use super::menus;
use crate::{
    scenario::Program,
    scene::{
        Face, Font, Palette, View,
        theme::{GAP, PROSE, RADIUS, SMALL},
    },
    ui::{
        NAME,
        command::{Command, Drawer, Look, Question},
        state::State,
        widgets::{
            buttons::{BarButton, Commands, Kind, take_left, take_right},
            style::{self, FINGER, TOP_BAR, color, family},
        },
    },
};

/// The tabs have this room even if they need less, so that one more moves no other.
const TABS: std::ops::RangeInclusive<f32> = 420.0..=600.0;
const TABLES: f32 = 400.0;
/// In a narrower window, Lessons is under More.
pub(super) const WIDE: f32 = 1240.0;

struct Tab {
    label: &'static str,
    chosen: bool,
    command: Command,
}

pub fn show(ui: &mut Ui, state: &State, out: &mut Commands) {
    let (width, framing) = (ui.available_width(), &state.viewport.framing);
    let (narrow, frame) = (style::is_narrow(ui.ctx()), style::bar(framing.theme, width));
    let on_a_table = View::TABLES.contains(&framing.view) && !state.sweep.shown;
    let rows = 1.0 + f32::from(narrow) + f32::from(on_a_table);
    let bar = Panel::top("top bar").exact_size(rows * TOP_BAR).resizable(false).show_separator_line(false);
    bar.frame(frame).show(ui, |ui| {
        let (whole, margin) = (ui.max_rect(), if style::is_for_fingers(ui.ctx()) { 2.0 } else { 8.0 });
        let row = |nth: f32| {
            let row = Rect::from_min_size(whole.min + vec2(0.0, nth * TOP_BAR), vec2(whole.width(), TOP_BAR));
            row.shrink2(vec2(0.0, margin))
        };
        let mut first = row(0.0);
        let side = take_right(&mut first, if width < 1100.0 { 220.0 } else { 272.0 }, 0.0);
        let lessons = (width >= WIDE).then(|| take_right(&mut first, 88.0, 0.0));
        take_right(&mut first, if narrow { 0.0 } else { GAP }, 0.0);
        let tabs = tabs(state);
        let place = if narrow {
            row(1.0).expand2(vec2(if width < style::PHONE && tabs.len() > View::TABS.len() { 10.0 } else { 0.0 }, 0.0))
        } else {
            let room = (first.width() - 260.0).clamp(*TABS.start(), *TABS.end());
            let room = take_right(&mut first, room, 2.0 * GAP);
            room.with_max_x(room.right() - if tabs.len() > View::TABS.len() { 0.0 } else { room.width() / 8.5 })
        };
        title(ui, state, first, out);
        segments(ui, state, tabs, place, out);
        if let Some(place) = lessons {
            let button = BarButton::new("Lessons", Kind::Flat { on: false });
            out.on_click(button.show(ui, "lessons", place, framing.theme.palette()), Question::Lessons);
        }
        buttons(ui, state, side, framing.theme.palette(), out);
        if on_a_table {
            let (last, tables) = (row(rows - 1.0), View::TABLES.map(|view| tab(state, view)));
            segments(ui, state, tables.into(), last.with_max_x(last.right().min(last.left() + TABLES)), out);
        }
    });
}

fn tab(state: &State, view: View) -> Tab {
    let shown = state.viewport.framing.view;
    let chosen = (shown == view || shown.is_risk() && view.is_risk()) && !state.sweep.shown;
    Tab { label: view.title(), chosen, command: Look::At(view).into() }
}

/// After the usual ones comes the view that was chosen under More, or else the one that these runs call for.
fn tabs(state: &State) -> Vec<Tab> {
    let (shown, show) = (state.viewport.framing.view, state.playback.as_ref().map(|playback| playback.show()));
    let has_hadoop = show.is_some_and(|show| show.runs.iter().any(|run| run.is_mapreduce()));
    let last = match shown {
        _ if state.sweep.shown => Some(Tab { label: "Sweep", chosen: true, command: Command::ShowSweep }),
        _ if View::TABLES.contains(&shown) => Some(Tab { label: "Tables", ..tab(state, shown) }),
        View::Hdfs | View::Plan | View::Query => Some(tab(state, shown)),
        _ => show.and_then(|show| show.own_view()).or(has_hadoop.then_some(View::Hdfs)).map(|view| tab(state, view)),
    };
    View::TABS.map(|view| tab(state, view)).into_iter().chain(last).collect()
}

fn segments(ui: &Ui, state: &State, tabs: Vec<Tab>, area: Rect, out: &mut Commands) {
    let palette = state.viewport.framing.theme.palette();
    ui.painter().rect_filled(area, RADIUS + 2.0, color(palette.rule));
    let mut inside = area.shrink(2.0);
    let width = |tab: &Tab, size| Font { face: Face::Bold, size }.width(tab.label).max(FINGER - GAP);
    let spare = |size| (inside.width() - tabs.iter().map(|tab| width(tab, size)).sum::<f32>()) / tabs.len() as f32;
    let size = if spare(SMALL) >= 14.0 { SMALL } else { 14.0 };
    let spare = spare(size);
    let is_covered = state.drawer == Some(Drawer::Editor) && style::editor_covers_picture(ui.ctx());
    for tab in tabs {
        let place = take_left(&mut inside, width(&tab, size) + spare, 0.0);
        let button = BarButton::new(tab.label, Kind::Tab { chosen: tab.chosen && !is_covered, size });
        if out.on_click(button.show(ui, tab.label, place, palette), tab.command).clicked() && is_covered {
            out.push(Drawer::Editor);
        }
    }
}

fn buttons(ui: &Ui, state: &State, mut area: Rect, palette: Palette, out: &mut Commands) {
    let (framing, width) = (&state.viewport.framing, area.width() / 4.0);
    let mut button =
        |label, on| BarButton::new(label, Kind::Flat { on }).show(ui, label, take_left(&mut area, width, 0.0), palette);
    out.on_click(button("Open", false), Question::Open(None));
    let (is_drawn, is_editing) = (framing.code || framing.view == View::Code, state.drawer == Some(Drawer::Editor));
    // A lesson has a panel of its own for its code.
    let edits = is_editing || can_edit_code(state) && !is_drawn && state.lesson.code().is_none();
    let command = if edits { Command::from(Drawer::Editor) } else { Look::ToggleCode.into() };
    out.on_click(button("Code", is_drawn || is_editing), command);
    Popup::menu(&button("Share", false)).show(|ui| menus::share(ui, out));
    Popup::menu(&button("More", false)).show(|ui| menus::more(ui, state, out));
}

/// A built-in Rust workload or a recording can only be read.
fn can_edit_code(state: &State) -> bool {
    let is_text = state.workspace.scenario().is_none_or(|scenario| matches!(scenario.program, Program::Blackboard(_)));
    let document = state.workspace.document.as_ref();
    document.is_some_and(|it| is_text || it.program().is_some() || it.has_policy() || it.twin().is_some())
}

/// The name of what is open, and the choice among its runs if it has several.
fn title(ui: &mut Ui, state: &State, mut area: Rect, out: &mut Commands) {
    let (palette, show) = (state.viewport.framing.theme.palette(), state.playback.as_ref().map(|it| it.show()));
    // The run from before an edit was not asked for, so it gets no menu until it is.
    let is_put_away = state.workspace.has_run_before_edit() && state.viewport.framing.solo == Some(0);
    if let Some(show) = show.filter(|show| show.runs.len() > 1 && !state.sweep.shown && !is_put_away) {
        let label = match (show.shown.len(), show.runs.len()) {
            (1, _) => show.runs[show.shown.start].name().to_owned(),
            (2, 2) => "Both runs".to_owned(),
            (shown, all) if shown == all => format!("All {all} runs"),
            (shown, all) => format!("{shown} of {all} runs"),
        };
        let label = format!("{label}  ▼");
        let width = (Font { face: Face::Regular, size: SMALL }.width(&label) + 3.0 * GAP).min(area.width().min(200.0));
        let take = if area.width() - width < 72.0 { take_left } else { take_right };
        let place = take(&mut area, width, GAP).shrink2(vec2(0.0, (area.height() - FINGER).max(0.0) / 2.0));
        let button = BarButton::new(&label, Kind::Plain).show(ui, "runs", place, palette);
        Popup::menu(&button.accessible_name("Runs shown")).show(|ui| menus::runs(ui, state, show, out));
    }
    let title = show.and_then(|show| Some(show.runs.first()?.run()?.title.replace(char::is_control, " ")));
    let title = title.or_else(|| Some(state.workspace.document.as_ref()?.name()));
    // Where there is no room for both, the title matters more than the program's name.
    let whole = |title: &String| Font { face: Face::Bold, size: PROSE }.width(&format!("{NAME} / {title}"));
    let is_named = title.as_ref().is_none_or(|title| whole(title) + 2.0 * GAP <= area.width());
    let mut write = |text: &str, face, ink| {
        let text = style::one_line(ui, text, FontId::new(PROSE, family(face)), ink, area.width());
        let place = take_left(&mut area, text.size().x, 12.0);
        if place.width() > 56.0 {
            ui.painter().galley(place.left_center() - vec2(0.0, text.size().y / 2.0), text, color(ink));
        }
        place
    };
    if is_named {
        write(NAME, Face::Bold, palette.ink);
    }
    if let Some(title) = title {
        let place = write(&format!("{}{title}", if is_named { "/  " } else { "" }), Face::Regular, palette.quiet);
        ui.interact(place, ui.scope_id().with("title"), egui::Sense::hover()).on_hover_text(title);
    }
}
