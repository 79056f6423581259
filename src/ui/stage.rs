//! The picture: paints the scene, and turns pointing, dragging and the wheel into selection, time and zoom.

use egui::{CursorIcon, Response, Role, Sense, Ui, Vec2, WidgetInfo};

use super::{App, command::node_of, paint};
use crate::{
    captions::{Cue, Explanation, explain},
    index::{At, Selection, Subject},
    scene::Show,
    scene::{Point, Scene, Size, point},
};

/// A screen reader and the Tab key reach this many targets of a view.
const MOST_WIDGETS: usize = 400;
/// The turn of the wheel, in points, that scrolls one row; and the turn that doubles the zoom.
const WHEEL_ROW: f32 = 40.0;
const WHEEL_DOUBLING: f32 = 160.0;

/// The inspector's words, for a screen reader.
fn read_out(show: &Show, Selection { run, subject }: Selection, cue: &Cue) -> String {
    let Explanation { title, facts, chain, records } =
        explain(&show.runs[run], subject, At { time: cue.time, seen: cue.seen[run] });
    let chain = chain.into_iter().map(|reason| format!("At {}: {}", reason.time, reason.text));
    [title].into_iter().chain(facts).chain(chain).chain(records).collect::<Vec<_>>().join("\n")
}

impl App {
    pub(super) fn stage(&mut self, ui: &mut Ui) {
        let area = ui.available_rect_before_wrap();
        let Some(show) = self.show.clone() else { return };
        let origin = area.min.to_vec2();
        // Input is aimed at the picture that the user saw, so it is read before the next is drawn.
        let seen = self.scene.take();
        let focused = seen.as_ref().and_then(|scene| self.target_widgets(ui, scene, origin));
        let response = ui.interact(area, ui.scope_id().with("stage"), Sense::CLICK | Sense::DRAG);
        if let Some(seen) = seen {
            self.point_at(&show, &seen, &response, origin, focused);
            let (framing, rows) = (&mut self.framing, seen.scroll_range);
            framing.scroll = framing.scroll.min(*rows.end()).max(*rows.start());
            framing.inspector_scroll = framing.inspector_scroll.min(seen.inspector.map_or(0, |(_, most)| most));
        } else {
            // The targets of this picture become widgets in the next frame.
            ui.ctx().request_repaint();
        }

        self.framing.size = Size::new(area.width().max(1.0), area.height().max(1.0));
        let cue = self.player.cue(&show);
        let scene = show.draw(&self.framing, &cue);
        paint::scene(&ui.painter_at(area), origin, &scene);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &scene.description));
        ui.ctx().accesskit_node_builder(response.id, |node| node.set_live(egui::accesskit::Live::Polite));
        if let Some(((panel, _), selection)) = scene.inspector.zip(self.framing.selection) {
            let inspector = ui.interact(paint::place(origin, panel), ui.scope_id().with("inspector"), Sense::FOCUSABLE);
            inspector.widget_info(|| WidgetInfo::labeled(Role::Note, true, read_out(&show, selection, &cue)));
        }
        if let Some(axis) = scene.axis {
            self.zoom.observe(axis.from, axis.to);
        }
        self.scene = Some(scene);
    }

    /// Makes the targets known to the keyboard and to screen readers, and gives the one that has the focus.
    /// They lie under the stage itself, which takes the pointer.
    fn target_widgets(&mut self, ui: &Ui, scene: &Scene, origin: Vec2) -> Option<Selection> {
        let mut focused = None;
        let mut known = foldhash::HashSet::default();
        let targets = scene.targets.iter().filter(|it| known.insert((it.selection.run, it.selection.subject)));
        for target in targets.take(MOST_WIDGETS) {
            let Selection { run, subject } = target.selection;
            let response =
                ui.interact(paint::place(origin, target.rect), ui.scope_id().with((run, subject)), Sense::click());
            let selected = self.framing.selection.as_ref() == Some(&target.selection);
            let compared = self.show.as_ref().and_then(|show| show.runs.get(run).filter(|_| show.runs.len() > 1));
            let label = || compared.map_or(target.label.clone(), |run| format!("{}, in {}", target.label, run.name()));
            response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, label()));
            if response.clicked() {
                self.framing.unfolded ^= selected && matches!(subject, Subject::Rdd(_));
                self.select(Some(target.selection));
            }
            if response.has_focus() {
                focused = Some(target.selection);
            }
        }
        focused
    }

    pub(super) fn select(&mut self, selection: Option<Selection>) {
        (self.framing.selection, self.framing.inspector_scroll) = (selection, 0);
        self.context.request_repaint();
    }

    fn point_at(&mut self, show: &Show, scene: &Scene, response: &Response, origin: Vec2, focused: Option<Selection>) {
        let local = |position: egui::Pos2| point(position.x - origin.x, position.y - origin.y);
        let pointer = response.hover_pos().or(response.interact_pointer_pos()).map(local);
        let target = pointer.and_then(|pointer| scene.target_at(pointer)).filter(|_| !response.dragged());
        let axis_under = |pointer: Point| scene.axis.filter(|axis| axis.rect.contains(pointer));
        self.pointed_time = pointer.and_then(|pointer| Some(axis_under(pointer)?.time(pointer.x)));
        self.framing.hover = target.map(|target| target.selection).or(focused);

        if response.drag_started_by(egui::PointerButton::Primary) {
            self.scrubbing = response.ctx.input(|input| input.pointer.press_origin()).map(local).and_then(axis_under);
        }
        self.scrubbing = self.scrubbing.filter(|_| response.dragged());
        if let Some((axis, pointer)) = self.scrubbing.zip(pointer) {
            self.player.seek(show.track.screen_time(axis.time(pointer.x)));
        }
        if response.clicked() || response.secondary_clicked() {
            match (target, self.pointed_time) {
                (None, Some(time)) if response.clicked() && self.framing.selection.is_none() => {
                    self.player.seek(show.track.screen_time(time))
                }
                _ => self.select(target.map(|target| target.selection)),
            }
        }
        if response.double_clicked() && target.is_some_and(|target| matches!(target.selection.subject, Subject::Rdd(_)))
        {
            self.framing.unfolded ^= true;
        }
        let over_inspector = scene.inspector.zip(pointer).is_some_and(|((panel, _), pointer)| panel.contains(pointer));
        if response.hovered() {
            self.turn_wheel(show, over_inspector);
        }

        if let Some(node) = self.framing.selection.as_ref().and_then(|selection| node_of(show, selection)) {
            response.context_menu(|ui| self.fault_menu(ui, node));
        }
        match target {
            // A tooltip there would only cover the words that it repeats.
            Some(target) if over_inspector && Some(target.selection) == self.framing.selection => {}
            Some(_) if over_inspector => self.context.set_cursor_icon(CursorIcon::PointingHand),
            Some(target) => {
                _ = response.clone().on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(&target.label)
            }
            None => {}
        }
    }

    /// Over the timeline the wheel zooms, and pans when turned sideways. Elsewhere it scrolls.
    fn turn_wheel(&mut self, show: &Show, over_inspector: bool) {
        let (turn, pinch) = self.context.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        match self.pointed_time {
            _ if turn == Vec2::ZERO && pinch == 1.0 => return,
            Some(_) if turn.x.abs() > turn.y.abs() => {
                self.zoom.pan(f64::from(-turn.x / self.framing.size.width), show.track.end())
            }
            Some(time) => self.zoom.scale(f64::from((-turn.y / WHEEL_DOUBLING).exp2() / pinch), time, show.track.end()),
            None => {
                self.wheel -= (turn.x + turn.y) / WHEEL_ROW;
                let (framing, rows) = (&mut self.framing, self.wheel as i32);
                match over_inspector {
                    true => framing.inspector_scroll = framing.inspector_scroll.saturating_add_signed(rows),
                    false => framing.scroll = framing.scroll.saturating_add(rows),
                }
                self.wheel = self.wheel.fract();
            }
        }
        self.context.request_repaint();
    }
}
