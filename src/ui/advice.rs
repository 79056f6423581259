//! Advice on the runs: a count beside the playback buttons, and a list whose places open the code.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use egui::{Button, ScrollArea, Ui};

use super::{App, command::Command, errand::Errand, lesson::paragraph, style::bold};
use crate::{
    lab::Lab,
    replay::{
        Selection,
        advice::{Advice, advise},
        story::Subject,
    },
    scene::View,
};

#[derive(Clone)]
struct Item {
    run: usize,
    advice: Advice,
    /// What came of trying its setting.
    trial: Option<String>,
}

#[derive(Default)]
pub(super) struct Advising {
    items: Vec<Item>,
    /// Finds the items, and later tries their settings.
    errand: Option<Errand<Vec<Item>>>,
    /// Settings are tried only once the list is opened.
    tried: bool,
    cancel: Arc<AtomicBool>,
}

impl Drop for Advising {
    fn drop(&mut self) {
        self.cancel.store(true, Relaxed);
    }
}

impl Advising {
    pub fn is_busy(&self) -> bool {
        self.errand.is_some()
    }

    pub fn poll(&mut self) {
        if let Some(Ok(items)) = Errand::finished(&mut self.errand) {
            self.items = items;
        }
    }
}

impl App {
    pub(super) fn seek_advice(&mut self) {
        let runs: Vec<_> = self.show.iter().flat_map(|show| &show.runs[..self.own_runs]).cloned().collect();
        let find = move || {
            let each = runs.iter().enumerate().flat_map(|(run, replay)| {
                advise(replay.trace()).into_iter().map(move |advice| Item { run, advice, trial: None })
            });
            each.collect()
        };
        self.advising = Advising::default();
        self.advising.errand = Some(Errand::start(&self.context, find));
    }

    /// There is no button without advice, nor while a class predicts.
    pub(super) fn advice_button(&mut self, ui: &mut Ui) {
        if !self.advising.items.is_empty() && !self.teaching.is_asking() {
            self.offer(ui, Button::new(bold(format!("Advice ({})", self.advising.items.len()))), Command::ListAdvice);
        }
    }

    fn try_settings(&mut self) {
        let (Some(scenario), Some(show)) = (self.scenario.clone(), self.show.clone()) else { return };
        let (mut items, mut lab) = (self.advising.items.clone(), Lab::default());
        lab.cancel = self.advising.cancel.clone();
        let work = move || {
            for item in &mut items {
                let Some((remedy, run)) = item.advice.remedy.zip(scenario.runs().get(item.run)) else { continue };
                item.trial = lab.try_remedy(run, show.runs[item.run].trace(), remedy).ok().flatten();
            }
            items
        };
        self.advising.errand = Some(Errand::start(&self.context, work));
    }

    pub(super) fn advice_list(&mut self, ui: &mut Ui) {
        if !self.advising.is_busy() && !std::mem::replace(&mut self.advising.tried, true) {
            self.try_settings();
        }
        let Some(show) = self.show.clone().filter(|_| !self.advising.items.is_empty()) else {
            ui.label("These runs show nothing to improve.");
            return;
        };
        let mut chosen = None;
        ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 176.0).show(ui, |ui| {
            for Item { run, advice, trial } in &self.advising.items {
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
                let trial = trial.as_deref().or(waiting).map_or(String::new(), |trial| format!("\n{trial}"));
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
