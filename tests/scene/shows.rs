//! Runs ready to draw, and questions to ask of a picture.

use std::sync::OnceLock;

use rddlab::{
    captions::{CaptionTrack, Cue},
    index::{Subject, TraceIndex},
    report::{CostReport, Report},
    scene::{self, Page, Rect, Scene, View},
    trace::{FaultKind, Moment, Strategy, Trace},
    units::{Bytes, RddId, SimTime},
};

use crate::programs::{Setup, branches, chain, ranks, scans, words};

pub struct Show {
    pub runs: Vec<TraceIndex>,
    pub costs: Vec<CostReport>,
    pub track: CaptionTrack,
}

impl Show {
    pub fn of(traces: impl IntoIterator<Item = Trace>) -> Self {
        let runs: Vec<_> = traces.into_iter().map(TraceIndex::new).collect();
        let costs = runs.iter().map(|run| Report::new(run.trace()).into()).collect();
        Self { track: CaptionTrack::new(&Vec::from_iter(&runs)), costs, runs }
    }

    /// At this share of playback.
    pub fn cue(&self, share: f64) -> Cue {
        self.track.cue(&Vec::from_iter(&self.runs), self.track.length() * share)
    }

    pub fn cue_at(&self, time: SimTime) -> Cue {
        self.track.cue(&Vec::from_iter(&self.runs), self.track.screen_time(time))
    }

    pub fn draw_with(&self, cue: &Cue, view: View, change: impl FnOnce(&mut Page)) -> Scene {
        let runs = Vec::from_iter(&self.runs);
        let mut page = Page { costs: &self.costs, ..Page::new(&runs, cue, view) };
        change(&mut page);
        scene::draw(&page)
    }

    pub fn draw(&self, cue: &Cue, view: View) -> Scene {
        self.draw_with(cue, view, |_| {})
    }

    /// The first RDD of that name in the first run.
    pub fn rdd(&self, name: &str) -> RddId {
        self.runs[0].rdds.values().find(|rdd| rdd.name() == name).expect(name).info.rdd
    }
}

/// Lineage above Hadoop, each losing a node.
pub fn comparison() -> &'static Show {
    &gallery()[0].1
}

/// Runs of many shapes and sizes, by name.
pub fn gallery() -> &'static [(&'static str, Show)] {
    static GALLERY: OnceLock<Vec<(&str, Show)>> = OnceLock::new();
    GALLERY.get_or_init(|| {
        let crash = |nodes, strategy| Setup::on(nodes).strategy(strategy).crash(2, Moment::Iteration(3));
        let pair = |nodes, partitions| {
            [Strategy::Lineage, Strategy::Hadoop].map(|strategy| crash(nodes, strategy).run(ranks(partitions, 4)))
        };
        let mut cramped = Setup::on(3).fault(FaultKind::Slow { factor: 5.0, lasts: None }, 1, Moment::Iteration(2));
        cramped.0.settings.cluster.cache = Some(Bytes(600_000_000));
        let doomed = Setup::on(1).crash(0, Moment::Iteration(2));
        vec![
            ("comparison", Show::of(pair(6, 12))),
            ("thirty nodes", Show::of(pair(30, 40))),
            ("a thousand nodes", Show::of([crash(1000, Strategy::Lineage).run(scans(1000, 3))])),
            ("seven strategies", Show::of(Strategy::ALL.map(|strategy| crash(4, strategy).run(ranks(4, 4))))),
            ("little memory", Show::of([cramped.run(scans(12, 3))])),
            ("branches", Show::of([Setup::on(3).run(branches)])),
            ("long chain", Show::of([Setup::on(3).run(chain)])),
            ("a failed run", Show::of([doomed.run(scans(2, 3))])),
            ("odd words", Show::of([Setup::on(8).run(words(ODD_WORDS))])),
        ]
    })
}

pub const ODD_WORDS: &[&str] =
    &["<b>&amp;", "日本語", "Привет", "tab\there\u{7}", "a very long word that never seems to end"];

pub fn says(scene: &Scene, words: &str) -> bool {
    scene.texts().any(|text| text.text.contains(words))
}

/// Where the first run's subject is drawn last.
pub fn place(scene: &Scene, subject: Subject) -> Option<Rect> {
    let mut targets = scene.targets.iter();
    targets.rfind(|target| (target.selection.run, target.selection.subject) == (0, subject)).map(|target| target.rect)
}
