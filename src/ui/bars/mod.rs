//! The bars above and below the picture, and the messages that float over it.

mod controls;
mod status;
mod toolbar;

use egui::{Button, Response, Ui};

use super::{App, command::Command, keys};

impl App {
    /// Shows a button that gives a command, with its key as a tooltip.
    pub(super) fn offer(&mut self, ui: &mut Ui, button: Button, command: Command) -> Response {
        let response = match keys::hint(ui.ctx(), &command) {
            hint if hint.is_empty() => ui.add(button),
            hint => ui.add(button).on_hover_text(format!("Key: {hint}")),
        };
        if response.clicked() {
            self.perform(command);
        }
        response
    }

    /// Shows a line of a menu that gives a command, with its key beside it.
    pub(super) fn menu_item(&mut self, ui: &mut Ui, label: &str, chosen: bool, command: Command) {
        let button = Button::new(label).selected(chosen).shortcut_text(keys::hint(ui.ctx(), &command));
        if ui.add(button).accessible_name(label).clicked() {
            self.perform(command);
            ui.close();
        }
    }
}
