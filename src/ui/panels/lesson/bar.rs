//! A lesson's title and its tools, and Back and Next.

use egui::{Button, FontId, Panel, Popup, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use crate::{
    lab::Attempt,
    scene::{
        Face,
        theme::{BODY, GAP, SMALL},
    },
    ui::{
        command::{Command, LessonAction, Look, Question},
        state::State,
        widgets::{
            buttons::{BarButton, Commands, Kind, take_left, take_right},
            style::{self, FINGER, color, family},
        },
    },
};

pub const HEIGHT: f32 = FINGER + 12.0;
const FLAT: Kind = Kind::Flat { on: false };

fn can_explore(state: &State) -> bool {
    !state.lesson.refuses(&LessonAction::Explore.into())
}

pub fn title(ui: &mut Ui, state: &State, out: &mut Commands) {
    let (theme, is_narrow) = (state.viewport.framing.theme, style::is_narrow(ui.ctx()));
    let bar = Panel::top("lesson title").exact_size(HEIGHT).resizable(false).show_separator_line(false);
    bar.frame(style::panel(theme, if is_narrow { 12 } else { super::MARGIN }, 6)).show(ui, |ui| {
        let (mut row, palette) = (ui.max_rect(), theme.palette());
        let mut button =
            |label, width| BarButton::new(label, FLAT).show(ui, label, take_right(&mut row, width, 0.0), palette);
        Popup::menu(&button("More", 60.0)).show(|ui| more(ui, state, out));
        if !is_narrow {
            out.on_click(button("Lessons", 84.0), Question::Lessons);
        }
        if !is_narrow && can_explore(state) {
            out.on_click(button("Explore", 84.0), LessonAction::Explore);
        }
        let (size, rows) = if is_narrow { (SMALL, 2) } else { (BODY, 1) };
        let font = FontId::new(size, family(Face::Bold));
        let mut job = egui::text::LayoutJob::simple(state.lesson.title().into(), font, color(palette.ink), row.width());
        job.wrap.max_rows = rows;
        let text = ui.painter().layout_job(job);
        let place = Rect::from_min_size(row.left_center() - vec2(0.0, text.size().y / 2.0), text.size());
        ui.painter().galley(place.min, text, color(palette.ink));
        let title = ui.interact(place, ui.scope_id().with("title"), Sense::hover());
        title.widget_info(|| WidgetInfo::labeled(Role::Heading, true, state.lesson.title()));
    });
}

fn more(ui: &mut Ui, state: &State, out: &mut Commands) {
    let framing = &state.viewport.framing;
    ui.spacing_mut().item_spacing.y = 2.0;
    out.menu_item(ui, "All lessons…", false, Question::Lessons);
    ui.add_enabled_ui(can_explore(state), |ui| out.menu_item(ui, "Explore this run", false, LessonAction::Explore));
    out.menu_item(ui, "Play it again", false, LessonAction::Replay);
    out.menu_item(ui, "Start the lesson again", false, LessonAction::Restart);
    out.menu_item(ui, "Open something else…", false, Question::Open(None));
    ui.separator();
    #[cfg(target_arch = "wasm32")]
    out.menu_item(ui, "Copy a link", false, Command::CopyLink);
    out.menu_item(ui, "Export a picture…", false, Question::Export(None));
    out.menu_item(ui, "Present", state.presenting, Command::TogglePresenting);
    out.menu_item(ui, "Dark theme", framing.theme == crate::scene::Theme::Dark, Look::SwitchTheme);
    out.menu_item(ui, "Reduced motion", framing.reduced_motion, Look::ReduceMotion);
}

pub fn steps(ui: &mut Ui, state: &State, out: &mut Commands) {
    let Some(lesson) = state.lesson.lesson() else { return };
    let (mut row, palette) = (ui.max_rect(), state.viewport.framing.theme.palette());
    let (step, count, player) = (state.lesson.place.step, lesson.steps.len(), &state.lesson);
    let back = BarButton { enabled: step > 0, ..BarButton::new("Back", Kind::Plain) };
    out.on_click(
        back.show(ui, "back", take_left(&mut row, 76.0, 2.0 * GAP), palette),
        LessonAction::Step(step.saturating_sub(1)),
    );

    let first_option = player.step().filter(|it| it.exercise.is_some()).map(|it| it.options()[0]);
    let is_untried = first_option == Some(player.place.option) && player.attempt != Some(Attempt::Done);
    let (label, action) = match count - step {
        0 if state.next_lesson().is_some() => ("Next lesson", LessonAction::On),
        0 => ("All lessons", LessonAction::On),
        _ => ("Next", LessonAction::Step(step + 1)),
    };
    let next = BarButton::new(label, if is_untried { Kind::Plain } else { Kind::Primary });
    let next = BarButton { enabled: !player.is_asking(), ..next };
    out.on_click(next.show(ui, "next", take_right(&mut row, 124.0, 2.0 * GAP), palette), action);

    let width = row.width() / count as f32;
    for nth in 0..count {
        let rail =
            Rect::from_center_size(row.left_center() + vec2((nth as f32 + 0.5) * width, 0.0), vec2(0.8 * width, 6.0));
        let ink = if nth <= step { palette.ink } else { palette.ink.towards(palette.panel, 0.8) };
        ui.painter().rect_filled(rail, 3, color(ink));
    }
    let progress = ui.interact(row, ui.scope_id().with("progress"), Sense::hover());
    progress.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("Step {} of {count}", count.min(step + 1))));
}

pub fn way_back(ui: &mut Ui, state: &State, out: &mut Commands) {
    let theme = state.viewport.framing.theme;
    let frame = style::panel(theme, 12, 4).fill(color(theme.palette().highlight));
    Panel::top("way back").resizable(false).show_separator_line(false).frame(frame).show(ui, |ui| {
        let is_wide = !style::is_narrow(ui.ctx());
        ui.horizontal(|ui| {
            out.button(ui, Button::new(style::bold("Back to the lesson")), LessonAction::Back);
            let closing = state.lesson.lesson().filter(|it| state.lesson.place.step == it.steps.len());
            // Numbers in it would be those of another run.
            let closing = closing.and_then(|it| it.closing.as_ref()).filter(|it| !it.text.contains('{'));
            let words = closing.map_or("You can change anything here. The lesson keeps its own run.", |it| &it.text);
            if is_wide {
                ui.add(egui::Label::new(style::paragraph(ui, SMALL, &[(&words.replace('\n', " "), false)])).wrap());
            }
        });
    });
}
