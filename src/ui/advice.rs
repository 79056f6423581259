//! Advice on the runs: a count beside the playback buttons, and a list whose places open the code.

use egui::{Button, ScrollArea, Ui};

use super::{App, command::Command, errand::Errand, lesson::paragraph, style::bold};
use crate::{
    advice::{Advice, advise},
    index::{Selection, Subject},
    lab::{Request, Runner, Trial, Update},
    scenario::Draft,
    scene::View,
};

struct Item {
    run: usize,
    advice: Advice,
    /// If its fix is a setting.
    trial: Option<Trial>,
    /// What came of trying that.
    verdict: Option<String>,
}

#[derive(Default)]
pub(super) struct Advising {
    items: Vec<Item>,
    finding: Option<Errand<Vec<Item>>>,
    /// What the runs came from, until its settings are tried. That is only once the list is opened.
    untried: Option<Draft>,
    runner: Option<Runner>,
}

impl Advising {
    pub fn is_busy(&self) -> bool {
        self.finding.is_some() || self.runner.as_ref().is_some_and(Runner::is_busy)
    }

    /// Forgets the advice on the old runs.
    pub fn reset(&mut self) {
        self.runner.iter_mut().for_each(|runner| runner.send(Request::Forget));
        *self = Self { runner: self.runner.take(), ..Self::default() };
    }

    pub fn poll(&mut self) {
        if let Some(Ok(items)) = Errand::finished(&mut self.finding) {
            self.items = items;
        }
        while let Some(update) = self.runner.as_mut().and_then(Runner::poll) {
            if let Update::Tried(verdicts) = update {
                let tried = self.items.iter_mut().filter(|item| item.trial.is_some());
                tried.zip(verdicts).for_each(|(item, verdict)| item.verdict = verdict);
            }
        }
    }

    fn try_settings(&mut self, context: &egui::Context) {
        let trials: Vec<_> = self.items.iter().filter_map(|item| Some((item.run, item.trial.clone()?))).collect();
        let Some(draft) = self.untried.take_if(|_| !trials.is_empty()) else { return };
        let waker = context.clone();
        let runner = self.runner.get_or_insert_with(|| Runner::start(move || waker.request_repaint()));
        runner.send(Request::Try(draft, trials));
    }
}

impl App {
    pub(super) fn seek_advice(&mut self, draft: Option<Draft>) {
        let runs: Vec<_> = self.show.iter().flat_map(|show| &show.runs[..self.own_runs]).cloned().collect();
        let find = move || {
            let each = runs.iter().enumerate().flat_map(|(run, index)| {
                advise(index.trace(), index).into_iter().map(move |advice| {
                    let trial = advice.remedy.map(|remedy| Trial::new(index.trace(), index, remedy));
                    Item { run, advice, trial, verdict: None }
                })
            });
            each.collect()
        };
        self.advising.reset();
        (self.advising.untried, self.advising.finding) = (draft, Some(Errand::start(&self.context, find)));
    }

    /// There is no button without advice, nor while a class predicts.
    pub(super) fn advice_button(&mut self, ui: &mut Ui) {
        if !self.advising.items.is_empty() && !self.teaching.is_asking() {
            self.offer(ui, Button::new(bold(format!("Advice ({})", self.advising.items.len()))), Command::ListAdvice);
        }
    }

    pub(super) fn advice_list(&mut self, ui: &mut Ui) {
        self.advising.try_settings(&self.context);
        let Some(show) = self.show.clone().filter(|_| !self.advising.items.is_empty()) else {
            ui.label("These runs show nothing to improve.");
            return;
        };
        let mut chosen = None;
        ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 176.0).show(ui, |ui| {
            for Item { run, advice, verdict, .. } in &self.advising.items {
                ui.separator();
                ui.horizontal(|ui| {
                    if ui.button(advice.place()).on_hover_text("Show this line").clicked() {
                        chosen = Some((*run, advice.site.clone()));
                    }
                    if self.own_runs > 1 {
                        ui.weak(format!("in the run \"{}\"", show.runs[*run].label()));
                    }
                });
                let waiting = (self.advising.is_busy() && advice.remedy.is_some()).then_some("Trying a setting…");
                let trial = verdict.as_deref().or(waiting).map_or(String::new(), |trial| format!("\n{trial}"));
                let (finding, fix) = (advice.finding.as_str(), advice.fix.as_str());
                let words = [("Found: ", true), (finding, false), ("\nFix: ", true), (fix, false), (&trial, false)];
                ui.label(paragraph(ui, &words));
            }
        });
        if let Some((run, site)) = chosen {
            let source = show.runs[run].run().and_then(|run| run.sources.iter().position(|it| *it.name == *site.file));
            self.perform(Command::Look(View::Code));
            self.select(source.map(|source| Selection { run, subject: Subject::Line { source, line: site.line } }));
            ui.close();
        }
    }
}
