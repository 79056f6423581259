//! The drawers on the left: faults, the cluster's settings, and the editor. One is open at a time.

mod editor;
mod faults;
mod notebook;
mod setup;

use egui::{Button, Panel, ScrollArea, Sides, Ui};
pub use faults::menu as fault_menu;

use super::{
    command::{Command, Drawer, Edit},
    keys::Claim,
    state::State,
    widgets::{buttons::Commands, style},
};

const NARROW: f32 = 304.0;
const WIDE: f32 = 496.0;

/// What the drawers remember while they are closed.
#[derive(Default)]
pub struct Drawers {
    /// The drawer that is open, or is sliding shut.
    last: Option<Drawer>,
    faults: faults::FaultForm,
    setup: setup::Setup,
    editor: editor::Editor,
}

impl Drawers {
    /// Says whether a control in it wants the keys.
    pub fn show(&mut self, ui: &mut Ui, state: &State, out: &mut Commands) -> Claim {
        self.editor.run_what_was_typed(ui, out);
        self.last = state.drawer.or(self.last);
        let (frame, mut claim) = (style::panel(state.viewport.framing.theme, 16, 8), Claim::Nobody);
        let (least, most) = match ui.available_width() {
            width if width < 2.0 * NARROW => (width, width),
            width => (NARROW, width * 0.6),
        };
        let panels = [
            (false, Panel::left("drawer").exact_size(least).resizable(false)),
            (true, Panel::left("editor").default_size(WIDE).size_range(least..=most).resizable(true)),
        ];
        for (for_editor, panel) in panels {
            let belongs = |drawer: &Drawer| (*drawer == Drawer::Editor) == for_editor;
            let was_open = state.drawer.filter(belongs).is_some();
            let mut open = was_open;
            panel.frame(frame).drag_to_open(false).show_collapsible(ui, &mut open, |ui| {
                if let Some(drawer) = self.last.filter(belongs) {
                    claim = self.contents(ui, drawer, state, out);
                }
            });
            if was_open && !open {
                out.push(Command::Dismiss);
            }
        }
        if state.workspace.is_dragging() && !ui.input(|input| input.pointer.any_down()) {
            out.push(Edit::EndDrag);
        }
        claim
    }

    fn contents(&mut self, ui: &mut Ui, drawer: Drawer, state: &State, out: &mut Commands) -> Claim {
        let title = match drawer {
            Drawer::Faults => "Faults",
            Drawer::Setup => "Set up",
            Drawer::Editor => "Edit",
        };
        let close = |ui: &mut Ui| out.button(ui, Button::new("Close").frame_when_inactive(false), drawer);
        Sides::new().height(32.0).show(ui, |ui| ui.heading(title), close);
        let scrolled = ScrollArea::vertical().id_salt(title).auto_shrink(false);
        match drawer {
            Drawer::Faults => scrolled.show(ui, |ui| self.faults.show(ui, state, out)).inner,
            Drawer::Setup => return scrolled.show(ui, |ui| self.setup.show(ui, state, out)).inner,
            Drawer::Editor => self.editor.show(ui, state, out),
        }
        Claim::Nobody
    }
}
