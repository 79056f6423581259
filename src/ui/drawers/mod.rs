//! The drawers on the left: faults, the cluster's settings, and the editor. One is open at a time.

mod code;
mod editor;
mod faults;
mod notebook;
mod setup;

use egui::{Button, Panel, ScrollArea, Sides, Ui};

use super::{
    App,
    command::{Command, Drawer},
    style,
};

const NARROW: f32 = 304.0;
const WIDE: f32 = 496.0;

/// What the drawers remember while they are closed.
#[derive(Default)]
pub struct Drawers {
    /// The drawer that is open, or is sliding shut.
    last: Option<Drawer>,
    faults: faults::Form,
    dials: Vec<setup::Dial>,
    strategies: Vec<crate::trace::Strategy>,
    editor: editor::Editor,
}

impl App {
    pub(super) fn drawers(&mut self, ui: &mut Ui) {
        self.run_what_was_typed();
        self.drawers.last = self.drawer.or(self.drawers.last);
        let frame = style::panel(self.framing.theme, 16, 8);
        let most = ui.available_width() * 0.6;
        let panels = [
            (false, Panel::left("drawer").exact_size(NARROW).resizable(false)),
            (true, Panel::left("editor").default_size(WIDE).size_range(NARROW..=most).resizable(true)),
        ];
        for (for_editor, panel) in panels {
            let belongs = |drawer: &Drawer| (*drawer == Drawer::Editor) == for_editor;
            let was_open = self.drawer.filter(belongs).is_some();
            let mut open = was_open;
            panel.frame(frame).drag_to_open(false).show_collapsible(ui, &mut open, |ui| {
                if let Some(drawer) = self.drawers.last.filter(belongs) {
                    self.drawer_contents(ui, drawer);
                }
            });
            if was_open && !open {
                self.drawer = None;
            }
        }
        if self.before_drag.is_some() && !ui.input(|input| input.pointer.any_down()) {
            self.let_go_of_slider();
        }
    }

    fn drawer_contents(&mut self, ui: &mut Ui, drawer: Drawer) {
        let title = match drawer {
            Drawer::Faults => "Break it",
            Drawer::Setup => "Set up",
            Drawer::Editor => "Edit",
        };
        let close =
            |ui: &mut Ui| self.offer(ui, Button::new("Close").frame_when_inactive(false), Command::Toggle(drawer));
        Sides::new().height(32.0).show(ui, |ui| ui.heading(title), close);
        let scrolled = ScrollArea::vertical().id_salt(title).auto_shrink(false);
        match drawer {
            Drawer::Faults => scrolled.show(ui, |ui| self.fault_form(ui)).inner,
            Drawer::Setup => scrolled.show(ui, |ui| self.setup(ui)).inner,
            Drawer::Editor => self.editor(ui),
        }
    }
}
