//! Sizes for a diagram in a given room: the type, each column's width, and how many records each lane shows.
//!
//! It looks at the whole run, so nothing moves as time passes. Room is handed out a line at a time, first to what a
//! fault touches.

use foldhash::HashMap;

use super::{
    across::Across,
    diagram::{Cell, Data, Diagram, Rank},
    words::Label,
};
use crate::{
    index::TraceIndex,
    scene::{Face, Font, theme::*},
};

/// The height of a label over a cell, and of a count under one.
pub(super) const NOTE: f32 = 18.0;
/// The track by which shuffled records pass the columns before their own.
const PORT: f32 = 12.0;
const EMPTY_ROW: f32 = 30.0;
pub(super) const BETWEEN_ROWS: f32 = 6.0;
/// The lines of a cell that shows all that it holds.
const ALL: usize = usize::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Metrics {
    pub size: f32,
    /// The height of a record, and the distance from one to the next.
    pub record: f32,
    pub pitch: f32,
    /// Between two lanes, and around the lanes of a row.
    pub gap: f32,
}

/// The first in which all fits is used, or else the last.
const METRICS: [Metrics; 5] = [
    Metrics { size: BODY, record: 34.0, pitch: 39.0, gap: 20.0 },
    Metrics { size: PROSE, record: 30.0, pitch: 34.0, gap: 18.0 },
    Metrics { size: SMALL, record: 26.0, pitch: 29.0, gap: 16.0 },
    Metrics { size: SMALL, record: 22.0, pitch: 24.0, gap: 12.0 },
    Metrics { size: SMALL, record: 19.0, pitch: 20.0, gap: 9.0 },
];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub top: f32,
    pub height: f32,
}

impl Span {
    pub fn middle(self) -> f32 {
        self.top + self.height / 2.0
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Placed {
    /// Its records and their count, without its label.
    pub span: Span,
    /// The records that it shows, from top to bottom. With none, it is one box with a count.
    pub shown: Vec<usize>,
    pub has_more: bool,
    pub has_label: bool,
    pub port: Option<f32>,
}

/// What a row has no room for in one level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rest {
    pub middle: f32,
    pub count: usize,
    pub all_empty: bool,
}

#[derive(Debug)]
pub(super) struct Layout {
    pub metrics: Metrics,
    pub across: Across,
    /// One for each node, and one for the others if there are any. They start at 0.
    pub rows: Vec<Span>,
    pub height: f32,
    pub lanes: Vec<Option<Span>>,
    pub cells: Vec<Option<Placed>>,
    /// By level and row.
    pub rests: HashMap<(usize, usize), Rest>,
}

impl Layout {
    /// What `opened` holds gets room before all else.
    pub fn new(
        index: &TraceIndex,
        diagram: &Diagram,
        width: f32,
        height: f32,
        opened: &[Data],
        unfolded: bool,
    ) -> Self {
        let labelled = Vec::from_iter(diagram.cells.iter().map(|cell| Label::is_needed(index, diagram, cell)));
        let fitted =
            |metrics| Fitting::new(diagram, metrics, labelled.clone(), if unfolded { f32::MAX } else { height });
        let tightest = METRICS[METRICS.len() - 1];
        let roomy = METRICS.into_iter().find_map(|metrics| {
            let across = Across::new(index, diagram, metrics.size, width);
            let mut fitting = fitted(metrics);
            let fits = metrics.size == SMALL || across.is_roomy;
            (fits && fitting.show_all(metrics.size > SMALL)).then_some((fitting, across))
        });
        let (mut fitting, across) = roomy.unwrap_or_else(|| {
            // Where records must be left out anyway, a few more are not worth the crowding.
            let tried = [METRICS[3], tightest].map(|metrics| {
                let mut fitting = fitted(metrics);
                fitting.share_out(opened);
                fitting
            });
            let [usual, tight] = tried;
            let small = diagram.cells.iter().all(|cell| cell.total.is_some_and(|total| total <= 12));
            (if small || usual.total() > height { tight } else { usual }, Across::new(index, diagram, SMALL, width))
        });
        fitting.name_partitions();
        fitting.place(across, height)
    }

    pub fn font(&self) -> Font {
        Font { face: if self.across.is_mono { Face::Mono } else { Face::Regular }, size: self.metrics.size }
    }
}

/// How far a cell and its inputs reach above and below its middle.
#[derive(Clone, Copy, Default)]
struct Extent {
    up: f32,
    down: f32,
}

struct Fitting<'a> {
    diagram: &'a Diagram,
    metrics: Metrics,
    labelled: Vec<bool>,
    room: f32,
    /// For each lane, the lines that a cell of it may take. With none, the lane is only counted.
    lines: Vec<usize>,
    heights: Vec<f32>,
    /// The level and the row of each lane.
    homes: Vec<(usize, usize)>,
    rows: Vec<f32>,
}

impl<'a> Fitting<'a> {
    fn new(diagram: &'a Diagram, metrics: Metrics, labelled: Vec<bool>, room: f32) -> Self {
        let count = diagram.lanes.len();
        let mut homes = vec![(0, 0); count];
        for (level, stacks) in diagram.stacks.iter().enumerate() {
            let lanes = stacks.iter().enumerate().flat_map(|(row, stack)| stack.lanes.iter().map(move |it| (*it, row)));
            lanes.for_each(|(lane, row)| homes[lane] = (level, row));
        }
        let rows = vec![EMPTY_ROW; diagram.nodes.len() + usize::from(diagram.has_others)];
        Self { diagram, metrics, labelled, room, lines: vec![0; count], heights: vec![0.0; count], homes, rows }
    }

    fn total(&self) -> f32 {
        self.rows.iter().sum::<f32>() + BETWEEN_ROWS * self.rows.len().saturating_sub(1) as f32
    }

    fn is_driver(&self, level: usize) -> bool {
        level + 1 == self.diagram.stacks.len()
    }

    /// How many records a cell shows, and whether a count of the rest follows.
    fn capacity(&self, cell: &Cell) -> (usize, bool) {
        let (lines, held) = (self.lines[cell.lane], cell.records.len());
        match cell.total {
            _ if self.diagram.lanes[cell.lane].rank == Rank::Stopped => (0, false),
            Some(total) if total == held as u64 && held <= lines => (held, false),
            _ => (held.min(lines.saturating_sub(1)), held > 0 && lines > 1),
        }
    }

    fn height(&self, cell: &Cell) -> f32 {
        let ((records, more), metrics) = (self.capacity(cell), self.metrics);
        metrics.record + metrics.pitch * records.saturating_sub(1) as f32 + if more { NOTE } else { 0.0 }
    }

    fn has_port(&self, cell: &Cell) -> bool {
        !cell.fetches.is_empty() && !cell.inputs.is_empty()
    }

    /// The height of a cell's inputs together.
    fn stacked(&self, cell: &Cell, extents: &[Extent]) -> f32 {
        let first = self.diagram.lanes[cell.lane].cells.start;
        let inputs = cell.inputs.iter().map(|input| extents[input - first]);
        let ports = self.has_port(cell).then_some(PORT);
        inputs.map(|it| it.up + it.down).chain(ports).map(|it| it + self.metrics.gap).sum::<f32>() - self.metrics.gap
    }

    fn extents(&self, lane: usize) -> Vec<Extent> {
        let cells = self.diagram.lanes[lane].cells.clone();
        let mut extents = Vec::<Extent>::with_capacity(cells.len());
        for position in cells.clone() {
            let cell = &self.diagram.cells[position];
            let inputs = match cell.inputs[..] {
                [] => Extent::default(),
                [only] if !self.has_port(cell) => extents[only - cells.start],
                _ => Extent { up: self.stacked(cell, &extents) / 2.0, down: self.stacked(cell, &extents) / 2.0 },
            };
            let (half, label) = (self.height(cell) / 2.0, if self.labelled[position] { NOTE + 2.0 } else { 0.0 });
            extents.push(Extent { up: inputs.up.max(half + label), down: inputs.down.max(half) });
        }
        extents
    }

    fn gap(&self, level: usize) -> f32 {
        if self.is_driver(level) { self.metrics.pitch - self.metrics.record + 4.0 } else { self.metrics.gap }
    }

    fn rest(&self, level: usize, row: usize) -> Option<Rest> {
        let stack = &self.diagram.stacks[level][row];
        let hidden =
            || stack.lanes.iter().filter(|&&lane| self.lines[lane] == 0).map(|&it| self.diagram.lanes[it].rank);
        // A task that did nothing is no partition. Its next attempt is.
        let count = hidden().filter(|&rank| rank != Rank::Stopped).count() + stack.left_out;
        let all_empty = stack.left_out == 0 && hidden().all(|rank| rank >= Rank::Stopped);
        (count > 0).then_some(Rest { middle: 0.0, count, all_empty })
    }

    /// With half a gap above and below.
    fn stack_height(&self, level: usize, row: usize) -> f32 {
        let lanes = self.diagram.stacks[level][row].lanes.iter().filter(|&&lane| self.lines[lane] > 0);
        let lanes = lanes.map(|&lane| self.heights[lane] + self.gap(level)).sum::<f32>();
        lanes + self.rest(level, row).map_or(0.0, |_| NOTE) + 2.0
    }

    fn set(&mut self, lane: usize, lines: usize) {
        self.lines[lane] = lines;
        self.heights[lane] = self.extents(lane).last().map_or(0.0, |extent| extent.up + extent.down);
    }

    /// Gives a lane so many lines, if there is room.
    fn grant(&mut self, lane: usize, lines: usize) -> bool {
        let (before, (level, row)) = (self.lines[lane], self.homes[lane]);
        self.set(lane, lines.max(before));
        let needed = self.stack_height(level, row);
        let fits = if self.is_driver(level) {
            needed + 2.0 * GAP <= self.room
        } else {
            needed <= self.rows[row] || self.total() + needed - self.rows[row] <= self.room
        };
        if !fits {
            self.set(lane, before);
        } else if !self.is_driver(level) {
            self.rows[row] = self.rows[row].max(needed);
        }
        fits
    }

    fn show_all(&mut self, named: bool) -> bool {
        let all = (0..self.lines.len()).all(|lane| self.grant(lane, ALL)) && self.total() <= self.room;
        all && (self.name_partitions() || !named)
    }

    fn share_out(&mut self, opened: &[Data]) {
        let diagram = self.diagram;
        // Each lane's place in its stack, by rank.
        let mut lanes = Vec::new();
        for stack in diagram.stacks.iter().flatten() {
            let mut ranked = stack.lanes.clone();
            ranked.sort_by_key(|&lane| diagram.lanes[lane].rank);
            lanes.extend(ranked.into_iter().enumerate().map(|(place, lane)| (place, diagram.lanes[lane].rank, lane)));
        }
        lanes.sort_unstable();
        let is_open =
            |lane: usize| diagram.cells[diagram.lanes[lane].cells.clone()].iter().any(|it| opened.contains(&it.data));
        let most = diagram.cells.iter().map(|cell| cell.records.len() + 1).max().unwrap_or(1).min(40);
        let mut round = |lines: std::ops::RangeInclusive<usize>, wanted: &dyn Fn(usize, Rank, usize) -> bool| {
            for lines in lines {
                for &(_, _, lane) in lanes.iter().filter(|&&(place, rank, lane)| wanted(place, rank, lane)) {
                    self.grant(lane, lines);
                }
            }
        };
        round(1..=2, &|place, rank, _| place == 0 && rank <= Rank::Usual);
        round(1..=most, &|_, _, lane| is_open(lane));
        round(2..=2, &|place, rank, _| place < 3 && rank <= Rank::Usual);
        round(3..=5, &|place, rank, _| place < 2 && rank == Rank::Exception);
        round(2..=3, &|place, rank, _| place < 3 && rank <= Rank::Usual);
        round(2..=2, &|_, rank, _| rank <= Rank::Usual);
        round(1..=1, &|_, rank, _| rank <= Rank::Copy);
        round(3..=most, &|_, rank, _| rank <= Rank::Usual);
        round(1..=most, &|_, _, _| true);
    }

    /// Names every partition at the start of its lane, if there is room for all.
    fn name_partitions(&mut self) -> bool {
        let (diagram, before) = (self.diagram, (self.labelled.clone(), self.heights.clone(), self.rows.clone()));
        for (labelled, cell) in self.labelled.iter_mut().zip(&diagram.cells) {
            *labelled |= cell.inputs.is_empty() && matches!(cell.data, Data::Partition { .. } | Data::Files { .. });
        }
        let fits = (0..self.lines.len()).all(|lane| self.lines[lane] == 0 || self.grant(lane, 1));
        if !fits {
            (self.labelled, self.heights, self.rows) = before;
        }
        fits
    }

    fn place(mut self, across: Across, height: f32) -> Layout {
        let diagram = self.diagram;
        self.fill(height);
        let mut top = 0.0;
        let rows = Vec::from_iter(self.rows.iter().map(|&height| {
            top += height + BETWEEN_ROWS;
            Span { top: top - height - BETWEEN_ROWS, height }
        }));
        let driver =
            self.diagram.stacks.len().checked_sub(1).map_or(0.0, |level| self.stack_height(level, 0) + 2.0 * GAP);
        let mut layout = Layout {
            metrics: self.metrics,
            across,
            height: self.total().max(driver),
            rows,
            lanes: vec![None; diagram.lanes.len()],
            cells: vec![None; diagram.cells.len()],
            rests: HashMap::default(),
        };
        for (level, stacks) in diagram.stacks.iter().enumerate() {
            for (row, stack) in stacks.iter().enumerate().take(layout.rows.len()) {
                let room =
                    if self.is_driver(level) { Span { top: 0.0, height: layout.height } } else { layout.rows[row] };
                let (gap, mut top) = (self.gap(level), room.middle() - self.stack_height(level, row) / 2.0 + 1.0);
                for &lane in stack.lanes.iter().filter(|&&lane| self.lines[lane] > 0) {
                    layout.lanes[lane] = Some(Span { top: top + gap / 2.0, height: self.heights[lane] });
                    self.place_cells(lane, top + gap / 2.0, &mut layout.cells);
                    top += self.heights[lane] + gap;
                }
                let rest = self.rest(level, row).map(|rest| Rest { middle: top + NOTE / 2.0, ..rest });
                layout.rests.extend(rest.map(|rest| ((level, row), rest)));
            }
        }
        self.choose_records(&mut layout.cells);
        layout
    }

    /// Shares spare height among the rows that hold something, the lowest first, so that they come out alike.
    fn fill(&mut self, height: f32) {
        let busy = Vec::from_iter((0..self.diagram.nodes.len()).filter(|&row| self.rows[row] > EMPTY_ROW));
        let mut rows = if busy.is_empty() { Vec::from_iter(0..self.diagram.nodes.len()) } else { busy };
        for row in 0..self.rows.len() {
            self.rows[row] += ((height - self.total()) / 4.0).clamp(0.0, (54.0 - self.rows[row]).max(0.0));
        }
        rows.sort_by(|a, b| self.rows[*b].total_cmp(&self.rows[*a]));
        let mut left = height - self.total() + rows.iter().map(|&row| self.rows[row]).sum::<f32>();
        for (done, &row) in rows.iter().enumerate() {
            self.rows[row] = self.rows[row].max((left / (rows.len() - done) as f32).min(280.0));
            left -= self.rows[row];
        }
    }

    fn place_cells(&self, lane: usize, top: f32, placed: &mut [Option<Placed>]) {
        let (cells, extents) = (self.diagram.lanes[lane].cells.clone(), self.extents(lane));
        let mut middles = vec![top + extents.last().map_or(0.0, |extent| extent.up); cells.len()];
        for position in cells.clone().rev() {
            let (cell, middle) = (&self.diagram.cells[position], middles[position - cells.start]);
            let (height, mut port) = (self.height(cell), None);
            if let ([only], false) = (&cell.inputs[..], self.has_port(cell)) {
                middles[only - cells.start] = middle;
            } else if !cell.inputs.is_empty() {
                let mut top = middle - self.stacked(cell, &extents) / 2.0;
                for input in &cell.inputs {
                    let extent = extents[input - cells.start];
                    middles[input - cells.start] = top + extent.up;
                    top += extent.up + extent.down + self.metrics.gap;
                }
                port = self.has_port(cell).then_some(top + PORT / 2.0);
            }
            let span = Span { top: middle - height / 2.0, height };
            let (has_more, has_label) = (self.capacity(cell).1, self.labelled[position]);
            placed[position] = Some(Placed { span, shown: Vec::new(), has_more, has_label, port });
        }
    }

    /// From the last column back, each cell shows the records behind those that are shown after it. A record is
    /// ranked by what it is, so the lane that makes it again shows it too.
    fn choose_records(&self, placed: &mut [Option<Placed>]) {
        let cells = &self.diagram.cells;
        let mut order = Vec::from_iter((0..cells.len()).filter(|&cell| placed[cell].is_some()));
        order.sort_by_key(|&cell| std::cmp::Reverse(cells[cell].column));
        let mut ranks = HashMap::default();
        for position in order {
            let cell = &cells[position];
            let mut shown = Vec::from_iter(0..cell.records.len());
            let rank = |record: &usize| {
                let record = &cell.records[*record];
                (!record.failed, ranks.get(&record.id).copied().unwrap_or(usize::MAX), record.id.position)
            };
            shown.sort_by_key(rank);
            shown.truncate(self.capacity(cell).0);
            for (rank, &record) in shown.iter().enumerate() {
                let mut sources = HashMap::<usize, usize>::default();
                for link in cell.links.iter().filter(|link| link.to == Some(record)) {
                    let Some(from) = link.from else { continue };
                    // Each shown record gets one source in a cell before any gets a second.
                    let earlier = sources.entry(link.cell).and_modify(|count| *count += 1).or_default();
                    let rank = rank + *earlier * cell.records.len();
                    let known = ranks.entry(cells[link.cell].records[from].id).or_insert(rank);
                    *known = rank.min(*known);
                }
            }
            shown.sort_unstable();
            placed[position].iter_mut().for_each(|placed| placed.shown = std::mem::take(&mut shown));
        }
    }
}
