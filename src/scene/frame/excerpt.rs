//! A small picture of a run in progress, to stand beneath a notebook's cell.

use crate::scene::{
    Framing, Page, Rect, Scene, Size, Theme,
    canvas::Canvas,
    data,
    graph::{self, Options},
    marks::{Entry, draw_key},
    memory, rect,
    run::Run,
    theme::*,
    timeline,
};
use crate::{
    captions::{CaptionKind, Cue},
    index::{Activity, TraceIndex},
    trace::Part,
    units::{RddId, SimSpan, SimTime},
};

const WIDTH: f32 = 1100.0;
/// Makes the small type as large as a notebook's own.
const SCALE: f32 = 0.8;
const TEXT_LINE: f32 = 30.0;
const GRAPH: Size = Size::new(WIDTH - 2.0 * MARGIN, 560.0);
const DATA: f32 = 520.0;
/// In all the RDDs of a job, for its picture to be of the records.
const MOST_RECORDS: u64 = 100;
const CLUSTER: f32 = 260.0;

/// Its parts stand one below another, in this order, each only if it has something to show.
pub struct Excerpt<'a> {
    pub index: &'a TraceIndex,
    pub lines: &'a [String],
    /// The lineage of these, ascending.
    pub rdds: &'a [RddId],
    /// The timeline from then to now.
    pub since: Option<SimTime>,
    pub cluster: bool,
}

impl Excerpt<'_> {
    /// The size at which a whole page of the window matches an excerpt.
    pub const PAGE: Size = Size::new(WIDTH * SCALE, PAGE.usual.height * SCALE);

    pub fn draw(&self) -> Scene {
        let (runs, cue) = ([self.index], self.now());
        // Just after the tasks of the job before, which end as this one starts.
        let since = self.since.map(|time| time + SimSpan::from_nanos(time.nanos().min(1)));
        let zoom = since.map(|from| (from, from + (cue.time.max(from) - from).max(SimSpan::from_nanos(1000)) * 1.02));
        let framing = Framing { zoom, reduced_motion: true, ..Framing::default() };
        let page = Page::new(&runs, &cue, framing);
        let run = Run::new(&page, 0);

        let lanes = self.index.nodes.values().map(|node| node.lanes.len().max(1)).sum::<usize>() as f32;
        let layout = graph::fitting(self.index, Some(self.rdds), Options { room: GRAPH, unfolded: false });
        let shows_records = self.shows_records();
        let heights = [
            self.lines.len() as f32 * TEXT_LINE,
            match self.rdds {
                [] => 0.0,
                _ if shows_records => DATA,
                _ => (layout.size.height * 1.2).min(GRAPH.height),
            },
            self.since.map_or(0.0, |_| (64.0 + 28.0 * lanes).clamp(180.0, 320.0) + timeline::TICKS + GAP),
            if self.cluster { CLUSTER } else { 0.0 },
            MARGIN,
        ];
        let mut canvas = canvas(heights.iter().sum::<f32>() + 2.0 * GAP);
        let mut area = canvas.area.inset(MARGIN, GAP);
        let [mut text, graph, time, nodes, mut key] = heights.map(|height| area.take_top(height));
        for line in self.lines {
            canvas.text(&capitalized(line), text.take_top(TEXT_LINE), canvas.ink(PROSE).bold());
        }
        let mut marks = Vec::new();
        if shows_records {
            data::draw(&mut canvas, std::slice::from_ref(&run), graph.inset(0.0, GAP));
        } else if !self.rdds.is_empty() {
            let hidden = graph::draw_layout(&mut canvas, &run, &layout, graph, layout.size, &mut marks);
            graph::draw_hidden(&mut canvas, hidden, &mut key);
        }
        if self.since.is_some() {
            draw_timeline(&mut canvas, &run, time);
        }
        if self.cluster {
            memory::draw_alone(&mut canvas, &run, nodes.inset(2.0, GAP));
        }
        let work = self.since.iter().flat_map(|_| Activity::ALL.map(Entry::Work));
        draw_key(&mut canvas, &Vec::from_iter(work.chain(graph::in_order(marks))), key);
        canvas.finish(self.lines.join(". "))
    }

    /// Whether one job ran, over so few records that all can be read. The picture is saved with the notebook, so the
    /// user's own data is drawn only when asked for.
    fn shows_records(&self) -> bool {
        let (index, Some(since)) = (self.index, self.since) else { return false };
        let is_drawn = |part| matches!(part, Part::Partition { rdd, .. } if self.rdds.binary_search(&rdd).is_ok());
        let parts = index.records.parts(index.latest()).filter(|shown| is_drawn(shown.part));
        let records = parts.map(|shown| shown.total).sum::<Option<u64>>().unwrap_or(0);
        let jobs = index.jobs.values().rev().take_while(|job| job.life.start.time >= since).count();
        jobs == 1 && (1..=MOST_RECORDS).contains(&records) && !index.trace().has_own_data()
    }

    fn now(&self) -> Cue {
        let at = self.index.latest();
        Cue {
            time: at.time,
            seen: vec![at.seen],
            step: 0,
            progress: 1.0,
            count: 1,
            kind: CaptionKind::Result,
            caption: String::new(),
            run: 0,
            focus: None,
            elapsed: 0.0,
            speed: 0.0,
        }
    }
}

fn canvas(height: f32) -> Canvas {
    let room = Room { usual: Size::new(WIDTH, height), narrowest: WIDTH, ..PAGE };
    Canvas::new(Size::new(WIDTH * SCALE, height * SCALE), room, Theme::default())
}

fn draw_timeline(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    area.take_bottom(GAP);
    let lanes = rect(area.x + timeline::GUTTER, area.y, area.w - timeline::GUTTER, area.h);
    let (axis, ticks) = (timeline::axis(run.page, std::slice::from_ref(run), lanes), area.take_bottom(timeline::TICKS));
    timeline::draw_run(canvas, run, &axis, area);
    timeline::draw_ticks(canvas, &axis, ticks.y + 2.0);
}

fn capitalized(line: &str) -> String {
    let mut letters = line.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
