//! The sweep tab: a grid of runs of the open scenario, as a plot.

use egui::{Button, Key, Panel, Role, Sense, TextEdit, Ui, WidgetInfo};

use super::{App, paint, style};
use crate::{
    export::sweep_chart,
    lab::{Progress, Request, Runner, Sweep, Update},
    scenario::{Diagnostic, Draft, Override, Scenario},
    scene::{Size, chart},
};

/// It has a runner of its own, so that a sweep and the runs on screen do not cancel each other.
#[derive(Default)]
pub struct SweepView {
    pub shown: bool,
    pub result: Option<Sweep>,
    pub progress: Option<Progress>,
    /// As `--vary` takes it. Empty leaves the scenario's own `[sweep]`.
    vary: String,
    /// The document as it was swept.
    swept: Option<Draft>,
    mistake: Option<Diagnostic>,
    runner: Option<Runner>,
}

impl SweepView {
    pub fn is_running(&self) -> bool {
        self.runner.as_ref().is_some_and(Runner::is_busy)
    }

    pub fn cancel(&mut self) {
        if let Some(runner) = &mut self.runner {
            runner.send(Request::Cancel);
        }
    }

    /// Forgets the old document's sweep.
    pub fn reset(&mut self) {
        self.cancel();
        *self = Self { runner: self.runner.take(), ..Self::default() };
    }

    pub fn poll(&mut self) {
        while let Some(update) = self.runner.as_mut().and_then(Runner::poll) {
            match update {
                Update::Progress(progress) => self.progress = Some(progress),
                Update::Rejected(mistake) => self.mistake = Some(mistake),
                Update::Swept(sweep) => self.result = Some(sweep),
                _ => {}
            }
        }
    }
}

/// The cluster as it is, and up to eight times as large.
fn suggestion(scenario: &Scenario) -> String {
    let sizes = [1, 2, 4, 8].map(|factor| scenario.settings.cluster.nodes * factor);
    let sizes: Vec<_> = sizes.iter().filter(|nodes| **nodes <= crate::engine::MAX_NODES).map(u32::to_string).collect();
    format!("cluster.nodes={}", sizes.join(","))
}

impl App {
    pub(super) fn show_sweep(&mut self) {
        let Some(scenario) = &self.scenario else { return self.tell("A sweep needs a scenario that runs.") };
        self.sweep.shown = true;
        self.player.seek(self.player.screen());
        if self.sweep.swept.is_none() {
            self.sweep.vary = if scenario.sweep.axes.is_empty() { suggestion(scenario) } else { String::new() };
            self.start_sweep();
        }
    }

    fn start_sweep(&mut self) {
        let (Some(document), Some(scenario)) = (&self.document, &self.scenario) else { return };
        let mut draft = document.draft();
        let view = &mut self.sweep;
        (view.swept, view.mistake, view.progress) = (Some(draft.clone()), None, None);
        if !view.vary.trim().is_empty() {
            draft.overrides.push(Override::Vary(view.vary.clone()));
            let strategies: Vec<_> =
                scenario.compared.iter().filter(|run| run.label.is_empty()).map(Scenario::name).collect();
            draft.overrides.extend((!strategies.is_empty()).then(|| Override::SweptStrategies(strategies.join(","))));
        }
        let waker = self.context.clone();
        let runner = view.runner.get_or_insert_with(|| Runner::start(move || waker.request_repaint()));
        // The program's files may have changed since the last sweep.
        runner.send(Request::Forget);
        runner.send(Request::Sweep(draft));
    }

    pub(super) fn sweep_view(&mut self, ui: &mut Ui) {
        if !self.presenting {
            Panel::top("sweep")
                .resizable(false)
                .frame(style::panel(self.framing.theme, 16, 8))
                .show(ui, |ui| self.sweep_form(ui));
        }
        let area = ui.available_rect_before_wrap();
        self.framing.size = Size::new(area.width().max(1.0), area.height().max(1.0));
        self.scene = self
            .sweep
            .result
            .as_ref()
            .map(|sweep| chart::draw(&sweep_chart(sweep), self.framing.size, self.framing.theme));
        if let Some(scene) = &self.scene {
            paint::scene(&ui.painter_at(area), area.min.to_vec2(), scene);
            ui.allocate_rect(area, Sense::hover())
                .widget_info(|| WidgetInfo::labeled(Role::Image, true, &scene.description));
        }
    }

    fn sweep_form(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let label = ui.label("Vary");
            let field = TextEdit::singleline(&mut self.sweep.vary)
                .hint_text("as the scenario says, or like cluster.nodes=2,4,8");
            let field = ui.add(field.desired_width(ui.available_width() / 2.0)).labelled_by(label.id);
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if ui.add(Button::new("Run the sweep")).clicked() || entered {
                self.start_sweep();
            }
            let current = self.document.as_ref().map(|document| document.draft()) == self.sweep.swept;
            if self.sweep.result.is_some() && (!current || self.sweep.mistake.is_some()) {
                ui.label(style::bold("Out of date"));
            }
        });
        if let Some(mistake) = &self.sweep.mistake {
            style::problem(self.framing.theme).show(ui, |ui| ui.monospace(mistake.render(false)));
        }
    }
}
