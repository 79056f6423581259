//! Playback: the buttons, the scrubber, the speed, and what can be done to the selection.

use egui::{
    Align, Button, Layout, Panel, Rect, Role, Sense, Shape, Stroke, Ui, WidgetInfo, containers::menu::MenuButton, pos2,
    vec2,
};

use crate::{
    captions::CaptionKind,
    index::Subject,
    scene::Show,
    scene::theme::{self, OUTLINE},
    ui::{
        App,
        command::Command,
        document::Document,
        style::{self, CONTROLS, color},
    },
    units::three_digits,
};

/// Fixed, so that the scrubber does not shift as the words beside it change.
const SPEED_WIDTH: f32 = 136.0;
const RUN_WIDTH: f32 = 136.0;
const KILL_WIDTH: f32 = 104.0;

/// Polygons in a square from -1 to 1. No font has these signs.
type Icon = &'static [&'static [(f32, f32)]];
const PLAY: Icon = &[&[(-0.7, -1.0), (1.0, 0.0), (-0.7, 1.0)]];
const PAUSE: Icon =
    &[&[(-0.8, -1.0), (-0.2, -1.0), (-0.2, 1.0), (-0.8, 1.0)], &[(0.2, -1.0), (0.8, -1.0), (0.8, 1.0), (0.2, 1.0)]];
const NEXT: Icon = &[&[(-0.8, -0.8), (0.4, 0.0), (-0.8, 0.8)], &[(0.4, -0.8), (0.8, -0.8), (0.8, 0.8), (0.4, 0.8)]];
const PREVIOUS: Icon =
    &[&[(0.8, -0.8), (0.8, 0.8), (-0.4, 0.0)], &[(-0.8, -0.8), (-0.4, -0.8), (-0.4, 0.8), (-0.8, 0.8)]];

impl App {
    pub(in crate::ui) fn controls(&mut self, ui: &mut Ui) {
        let frame = style::panel(self.framing.theme, 16, 0);
        Panel::bottom("controls").exact_size(CONTROLS).resizable(false).frame(frame).show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                let show = self.show.clone();
                ui.add_enabled_ui(show.is_some(), |ui| {
                    self.icon_button(ui, "Previous beat", PREVIOUS, Command::PreviousCaption);
                    let (name, icon) = if self.player.is_playing() { ("Pause", PAUSE) } else { ("Play", PLAY) };
                    self.icon_button(ui, name, icon, Command::PlayOrPause);
                    self.icon_button(ui, "Next beat", NEXT, Command::NextCaption);
                });
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if self.presenting {
                        self.offer(ui, Button::new("Exit"), Command::TogglePresenting);
                    }
                    let Some(show) = show else { return };
                    self.advice_button(ui);
                    self.changes(ui);
                    self.run_picker(ui, &show);
                    self.speed(ui, &show);
                    self.scrubber(ui, &show);
                });
            });
        });
    }

    fn icon_button(&mut self, ui: &mut Ui, name: &str, icon: Icon, command: Command) {
        let response = self.offer(ui, Button::new("").min_size(vec2(40.0, 32.0)), command).accessible_name(name);
        let response = response.on_hover_text(name.replace("beat", "beat: one caption's stretch of the run"));
        let (center, ink) = (response.rect.center(), ui.visuals().text_color());
        for polygon in icon {
            let corners = polygon.iter().map(|(x, y)| center + vec2(*x, *y) * 8.0).collect();
            ui.painter().add(Shape::convex_polygon(corners, ink, Stroke::NONE));
        }
    }

    fn changes(&mut self, ui: &mut Ui) {
        let Some(document) = &self.document else { return };
        let (can_undo, can_redo) = (Document::can_undo(document), document.can_redo());
        if can_redo {
            self.offer(ui, Button::new("Redo"), Command::Redo);
        }
        ui.add_enabled_ui(can_undo, |ui| self.offer(ui, Button::new("Undo"), Command::Undo));
        let label = match (self.selected_node(), &self.framing.selection) {
            (Some(node), _) => format!("Kill n{node}"),
            (_, Some(selection)) if selection.subject == Subject::Driver => "Kill driver".into(),
            _ => "Kill a node".into(),
        };
        self.offer(ui, Button::new(label).min_size(vec2(KILL_WIDTH, 0.0)), Command::Kill);
    }

    fn run_picker(&mut self, ui: &mut Ui, show: &Show) {
        if show.runs.len() < 2 {
            return;
        }
        let all = if show.runs.len() == 2 { "both runs" } else { "all runs" };
        let chosen = self.framing.solo.map_or(all, |run| show.runs[run].name());
        let menu = egui::ComboBox::from_id_salt("run").selected_text(chosen).width(RUN_WIDTH).truncate();
        let menu = ui.allocate_ui(vec2(RUN_WIDTH, ui.spacing().interact_size.y), |ui| {
            menu.show_ui(ui, |ui| {
                ui.selectable_value(&mut self.framing.solo, None, all);
                for (index, run) in show.runs.iter().enumerate() {
                    ui.selectable_value(&mut self.framing.solo, Some(index), run.name());
                }
            })
        });
        menu.inner.response.accessible_name("Runs shown");
    }

    fn speed(&mut self, ui: &mut Ui, show: &Show) {
        let label = match self.player.cue(show).speed {
            _ if !self.player.is_playing() => "paused".to_owned(),
            0.0 => "clock held".to_owned(),
            speed @ ..1.0 => format!("speed 1/{}", three_digits((10.0 / speed).round() / 10.0)),
            speed @ ..10.0 => format!("speed {}×", three_digits((speed * 10.0).round() / 10.0)),
            speed => format!("speed {speed:.0}×"),
        };
        MenuButton::from_button(Button::new(label).min_size(vec2(SPEED_WIDTH, 0.0))).ui(ui, |ui| {
            ui.weak(format!("Playing at {} times the usual pace", three_digits(self.player.rate)));
            self.menu_item(ui, "Slower", false, Command::Slower);
            self.menu_item(ui, "Faster", false, Command::Faster);
            self.menu_item(ui, "Constant speed", self.player.constant, Command::ConstantSpeed);
        });
    }

    /// The whole lesson, with a notch between captions and a cross at each fault.
    fn scrubber(&mut self, ui: &mut Ui, show: &Show) {
        let (track, palette) = (&show.track, self.framing.theme.palette());
        let (area, response) =
            ui.allocate_exact_size(vec2(ui.available_width().max(32.0), 32.0), Sense::click_and_drag());
        let rail = Rect::from_center_size(area.center(), vec2(area.width() - 2.0 * theme::GAP, 6.0));
        let screen_at = |x: f32| f64::from(((x - rail.left()) / rail.width()).clamp(0.0, 1.0)) * track.length();
        if let Some(pointer) = response.interact_pointer_pos() {
            self.player.seek(screen_at(pointer.x));
            ui.ctx().request_repaint();
        }
        let x = |screen: f64| rail.left() + rail.width() * (screen / track.length()) as f32;
        let (painter, playhead, ink) = (ui.painter(), x(self.player.screen()), color(palette.ink));
        for caption in &track.steps {
            let piece = Rect::from_x_y_ranges(x(caption.begins)..=x(caption.ends()) - 2.0, rail.y_range());
            painter.rect_filled(piece, 1, color(palette.line.towards(palette.panel, 0.4)));
            if playhead > piece.left() {
                painter.rect_filled(piece.with_max_x(playhead.min(piece.right())), 1, ink);
            }
            if caption.kind == CaptionKind::Fault {
                let center = pos2(piece.left(), rail.top() - 12.0);
                let cross = Stroke::new(OUTLINE, color(theme::LOST.ink()));
                painter.rect(
                    Rect::from_center_size(center, vec2(12.0, 12.0)),
                    2,
                    color(theme::LOST),
                    (1.0, ink),
                    egui::StrokeKind::Inside,
                );
                for arm in [vec2(3.0, 3.0), vec2(3.0, -3.0)] {
                    painter.line_segment([center - arm, center + arm], cross);
                }
            }
        }
        let radius = if response.hovered() || response.has_focus() { 9.0 } else { 7.0 };
        painter.circle(pos2(playhead, rail.center().y), radius, ink, Stroke::new(OUTLINE, color(palette.panel)));
        let value = (self.player.screen() * 10.0).round() / 10.0;
        response
            .widget_info(|| WidgetInfo { value: Some(value), ..WidgetInfo::labeled(Role::Slider, true, "Playhead") });
        if let Some(pointer) = response.hover_pos() {
            response.on_hover_text_at_pointer(&track.steps[track.step_at(screen_at(pointer.x))].text);
        }
    }
}
