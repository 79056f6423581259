//! Files, views and drawers. A presentation hides it.

use egui::{Align, Button, Layout, Panel, Ui, containers::menu::MenuButton};

use crate::{
    scene::{Theme, View},
    ui::{
        App,
        command::{Command, Drawer, TABLES},
        files::Departure,
        host::IN_BROWSER,
        style::{self, TOOLBAR},
    },
};

/// In a narrower window the tabs become a menu.
const ROOM_FOR_TABS: f32 = 1240.0;

fn flat(text: &str) -> Button<'_> {
    Button::new(text).frame_when_inactive(false)
}

fn tab(text: &str, chosen: bool) -> Button<'_> {
    Button::selectable(chosen, text)
}

impl App {
    pub(in crate::ui) fn toolbar(&mut self, ui: &mut Ui) {
        let frame = style::panel(self.framing.theme, 8, 0);
        Panel::top("toolbar").exact_size(TOOLBAR).resizable(false).frame(frame).show(ui, |ui| {
            let wide = ui.available_width() >= ROOM_FOR_TABS;
            ui.horizontal_centered(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                ui.spacing_mut().button_padding.x = 6.0;
                self.offer(ui, flat("Lessons"), Command::Lessons);
                self.offer(ui, flat("Open"), Command::Browse);
                MenuButton::from_button(flat("File")).ui(ui, |ui| self.file_menu(ui));
                MenuButton::from_button(flat("View")).ui(ui, |ui| self.view_menu(ui));
                ui.add(egui::Separator::default().spacing(16.0).shrink(8.0));
                if wide {
                    self.tabs(ui);
                } else {
                    let current = if self.sweep.shown { "Sweep" } else { self.framing.view.title() };
                    MenuButton::from_button(tab(current, true)).ui(ui, |ui| {
                        self.view_items(ui, &View::ALL);
                        self.menu_item(ui, "Sweep", self.sweep.shown, Command::ShowSweep);
                    });
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.offer(ui, flat("Keys"), Command::ListKeys);
                    self.offer(ui, flat("Present"), Command::Present(true));
                    self.offer(ui, flat("Export"), Command::Export);
                    #[cfg(target_arch = "wasm32")]
                    self.offer(ui, flat("Link"), Command::Share);
                    ui.add(egui::Separator::default().spacing(16.0).shrink(8.0));
                    for (name, drawer) in
                        [("Edit", Drawer::Editor), ("Set up", Drawer::Setup), ("Break", Drawer::Faults)]
                    {
                        self.offer(ui, tab(name, self.drawer == Some(drawer)), Command::Toggle(drawer));
                    }
                });
            });
        });
    }

    fn is_showing(&self, view: View) -> bool {
        self.framing.view == view && !self.sweep.shown
    }

    fn tabs(&mut self, ui: &mut Ui) {
        for view in View::ALL.into_iter().filter(|view| !TABLES.contains(view)) {
            self.offer(ui, tab(view.title(), self.is_showing(view)), Command::Look(view));
        }
        let on_a_table = TABLES.iter().any(|table| self.is_showing(*table));
        MenuButton::from_button(tab("Tables", on_a_table)).ui(ui, |ui| self.view_items(ui, &TABLES));
        self.offer(ui, tab("Sweep", self.sweep.shown), Command::ShowSweep);
    }

    fn view_items(&mut self, ui: &mut Ui, views: &[View]) {
        for &view in views {
            self.menu_item(ui, view.title(), self.is_showing(view), Command::Look(view));
        }
    }

    fn file_menu(&mut self, ui: &mut Ui) {
        self.menu_item(ui, "New blackboard DAG", false, Command::Leave(Departure::Blackboard));
        self.menu_item(ui, "New Python program", false, Command::Leave(Departure::Python));
        self.menu_item(ui, "Open…", false, Command::Browse);
        ui.separator();
        self.menu_item(ui, "Save", false, Command::Save);
        self.menu_item(ui, "Save as a scenario…", false, Command::SaveAs);
        self.menu_item(ui, "Export…", false, Command::Export);
        ui.separator();
        self.menu_item(ui, "Run again", false, Command::Run);
        if !IN_BROWSER {
            self.menu_item(ui, "Quit", false, Command::Leave(Departure::Quit));
        }
    }

    fn view_menu(&mut self, ui: &mut Ui) {
        self.menu_item(ui, "Dark theme", self.framing.theme == Theme::Dark, Command::SwitchTheme);
        self.menu_item(ui, "Reduced motion", self.framing.reduced_motion, Command::ReduceMotion);
        self.menu_item(ui, "Unfold loops", self.framing.unfolded, Command::Unfold);
        ui.separator();
        self.menu_item(ui, "Zoom in", false, Command::ZoomIn);
        self.menu_item(ui, "Zoom out", false, Command::ZoomOut);
        self.menu_item(ui, "Fit the selection, or all", false, Command::Fit);
    }
}
