//! What is put away behind Share, More and the small arrows.

use egui::{ScrollArea, Ui};

use super::top_bar;
use crate::{
    scene::{Show, Theme, View},
    ui::{
        command::{Command, Drawer, Edit, File, Look, Play, Question},
        drawers::fault_menu,
        state::State,
        widgets::{buttons::Commands, style},
    },
    units::three_digits,
};

pub fn share(ui: &mut Ui, out: &mut Commands) {
    #[cfg(target_arch = "wasm32")]
    out.menu_item(ui, "Copy a link", false, Command::CopyLink);
    out.menu_item(ui, "Export a picture or a trace…", false, Question::Export(None));
    out.menu_item(ui, "Save", false, File::Save(None));
    out.menu_item(ui, "Save as a scenario…", false, File::SaveAs);
}

pub fn more(ui: &mut Ui, state: &State, out: &mut Commands) {
    scrolling(ui, |ui| {
        if ui.ctx().content_rect().width() < top_bar::WIDE {
            out.menu_item(ui, "Lessons", false, Question::Lessons);
        }
        for (label, drawer) in [("Set up the cluster", Drawer::Setup), ("Other faults", Drawer::Faults)] {
            out.menu_item(ui, label, state.drawer == Some(drawer), drawer);
        }
        out.menu_item(ui, advice_label(state).as_deref().unwrap_or("Advice"), false, Question::Advice);
        ui.menu_button("Other views", |ui| views(ui, out));
        if state.workspace.has_run_before_edit() && state.viewport.run.is_some() {
            out.menu_item(ui, "Show the run before the edit", false, Look::Run(None));
        }
        if state.history.can_redo() {
            out.menu_item(ui, "Redo", false, Edit::Redo);
        }
        out.menu_item(ui, "Run again", false, File::Run);
        ui.separator();
        out.menu_item(ui, "Present", false, Command::Present(true));
        ui.menu_button("Speed", |ui| speed(ui, state, out));
        ui.menu_button("Appearance", |ui| appearance(ui, state, out));
        if !style::is_for_fingers(ui.ctx()) {
            out.menu_item(ui, "Keys", false, Question::Keys);
        }
        #[cfg(target_arch = "wasm32")]
        if ui.button("The book").clicked() {
            crate::ui::host::open_book();
        }
    });
}

/// Beside the button that kills a node. It has all that a right-click on the selected node would.
pub fn faults(ui: &mut Ui, state: &State, out: &mut Commands) {
    scrolling(ui, |ui| {
        match state.viewport.framing.selection.zip(state.selected_node()) {
            Some(target) => fault_menu(ui, state, target, out),
            None => out.menu_item(ui, "Kill a node", false, Command::Kill),
        }
        out.menu_item(ui, "Other faults", false, Drawer::Faults);
        let has_faults = state.workspace.scenario().is_some_and(|scenario| !scenario.faults.is_empty());
        ui.add_enabled_ui(has_faults, |ui| out.menu_item(ui, "Remove all faults", false, Edit::RemoveFaults));
    });
}

/// For a menu that may be higher than a phone on its side.
pub fn scrolling(ui: &mut Ui, lines: impl FnOnce(&mut Ui)) {
    let bars = if style::is_narrow(ui.ctx()) { 200.0 } else { 130.0 };
    ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - bars).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        lines(ui);
    });
}

/// There is none without advice.
pub fn advice_label(state: &State) -> Option<String> {
    let count = state.advice.items.len();
    (count > 0).then(|| format!("Advice ({count})"))
}

fn views(ui: &mut Ui, out: &mut Commands) {
    out.menu_item(ui, "HDFS", false, Look::At(View::Hdfs));
    out.menu_item(ui, "Hadoop's plan", false, Look::At(View::Plan));
    out.menu_item(ui, "Spark's tables", false, Look::NextTable);
    out.menu_item(ui, "Code, full size", false, Look::At(View::Code));
    out.menu_item(ui, "Sweep a setting", false, Command::ShowSweep);
}

fn speed(ui: &mut Ui, state: &State, out: &mut Commands) {
    let (rate, constant) = state.playback.as_ref().map_or((1.0, false), |playback| (playback.rate, playback.constant));
    ui.weak(format!("{} times the usual pace", three_digits(rate)));
    out.menu_item(ui, "Slower", false, Play::Slower);
    out.menu_item(ui, "Faster", false, Play::Faster);
    out.menu_item(ui, "Constant speed", constant, Play::ConstantSpeed);
}

fn appearance(ui: &mut Ui, state: &State, out: &mut Commands) {
    let framing = &state.viewport.framing;
    out.menu_item(ui, "Dark theme", framing.theme == Theme::Dark, Look::SwitchTheme);
    out.menu_item(ui, "Reduced motion", framing.reduced_motion, Look::ReduceMotion);
    out.menu_item(ui, "Show all that is folded", framing.unfolded, Look::Unfold);
}

pub fn runs(ui: &mut Ui, state: &State, show: &Show, out: &mut Commands) {
    let (room, chosen) = (state.viewport.framing.view.room_for_runs(), state.viewport.framing.solo);
    if room > 1 {
        let together =
            if room < show.runs.len() { format!("The first {room} together") } else { "All together".into() };
        out.menu_item(ui, &together, chosen.is_none(), Look::Run(None));
        out.menu_item(ui, "Lined up by progress", state.viewport.framing.line_up, Look::LineUp);
    }
    ui.add_enabled_ui(state.viewport.framing.view != View::Compare, |ui| {
        for (position, run) in show.runs.iter().enumerate() {
            out.menu_item(ui, run.name(), show.shown == (position..position + 1), Look::Run(Some(position)));
        }
    });
}
