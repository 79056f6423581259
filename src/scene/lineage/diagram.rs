//! Fits a graph into a rectangle: with every step if they fit, else with fewer, else a window of them.

use super::{
    graph::{Detail, Graph, Item, Passage},
    layout::{Place, places},
};
use crate::scene::{
    Rect, Size,
    canvas::{Canvas, Style},
    marks::Grid,
    point, rect,
    run::Run,
    theme::*,
};

/// The least height of a row that stacks its partitions, as the paper does.
const TALL_ROW: f32 = 160.0;
/// The least height of a row that names its RDDs in large type.
const NAMED_ROW: f32 = 100.0;
/// The least height of a row that has room for every note.
pub(super) const FULL_ROW: f32 = 300.0;
/// The most partitions that get a cell each.
const MOST_CELLS: u32 = 32;
/// In a low strip, more boxes than this are hard to take in at a glance.
const MOST_SMALL_BOXES: usize = 6;
const LEAST_CELL: f32 = 7.0;
/// Between a box and its cells.
const PADDING: f32 = 5.0;
/// Between a stage's outline and what it holds.
pub(super) const STAGE_PADDING: f32 = 8.0;
/// Under each row, for links that pass other boxes.
const CHANNEL: f32 = 24.0;
/// At a side where the graph goes on.
const MORE: f32 = 28.0;

/// Where one RDD is drawn.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub place: Place,
    /// Its column's width, from the top of its name to the foot of its notes.
    pub whole: Rect,
    pub body: Rect,
    /// Without one, its partitions are a strip.
    pub cells: Option<Grid>,
    /// The y at which links pass under its row.
    pub channel: f32,
}

impl Spot {
    /// Its cells, if they are stacked so that a line can reach each.
    pub fn stack(&self) -> Option<Grid> {
        self.cells.filter(|grid| grid.columns == 1)
    }

    pub fn inside(&self) -> Rect {
        self.body.inset(PADDING, PADDING)
    }
}

/// How much each box has room for.
#[derive(Clone, Copy)]
pub(super) struct Measures {
    pub name: Style,
    pub name_height: f32,
    /// The lines for its operator above it, and for notes below it.
    pub operator_lines: usize,
    pub note_lines: usize,
    pub tall: bool,
    /// The width of the shuffle files beside a box.
    pub files: f32,
    body_height: f32,
}

impl Measures {
    fn new(canvas: &Canvas, row: f32, roomy: bool) -> Self {
        let tall = row >= TALL_ROW;
        let size = if roomy && row >= NAMED_ROW { BODY } else { SMALL };
        let (operator_lines, note_lines) = match row {
            FULL_ROW.. => (1, 2),
            230.0.. => (1, 1),
            _ => (0, usize::from(row >= 136.0)),
        };
        let name_height = size + if tall { GAP } else { 5.0 };

        let files = if tall { 12.0 } else { 8.0 };
        let name = canvas.ink(size).bold();
        let bare = Self { name, name_height, operator_lines, note_lines, tall, files, body_height: 0.0 };
        Self { body_height: (row - bare.around()).clamp(SMALL, if tall { 340.0 } else { 64.0 }), ..bare }
    }

    /// The height of a row without its boxes.
    fn around(&self) -> f32 {
        LINE + self.name_height + (self.operator_lines + self.note_lines) as f32 * LINE + STAGE_PADDING + CHANNEL
    }

    fn width(&self, item: &Item, roomy: bool) -> f32 {
        let least = match (self.tall, roomy) {
            (true, true) => 96.0,
            (false, false) => 60.0,
            _ => 76.0,
        };
        self.name.width(item.rdd.name()).clamp(least, if roomy { 176.0 } else { 112.0 }).ceil()
    }

    fn spot(&self, item: &Item, place: Place, column: Rect) -> Spot {
        let count = item.rdd.info.partitions;
        let stacked = self.tall && count as f32 * 11.0 + 2.0 * PADDING <= self.body_height && count <= MOST_CELLS;
        let height = if stacked { count.max(1) as f32 * 36.0 + 2.0 * PADDING } else { 96.0 }.min(self.body_height);
        let above = self.name_height + self.operator_lines as f32 * LINE;
        let middle = column.y + LINE + 2.0 + above + self.body_height / 2.0;
        let body =
            Rect::around(point(column.center().x, middle), column.w.min(if self.tall { 136.0 } else { 112.0 }), height);
        let inside = body.inset(PADDING, PADDING);
        let grid = if stacked {
            Grid {
                area: inside,
                columns: 1,
                rows: count.max(1) as usize,
                gap: (inside.h / count as f32 / 6.0).min(4.0),
            }
        } else {
            Grid::fitting(inside, count.min(MOST_CELLS) as usize, 1.0, 2.0)
        };
        let cells = (count <= MOST_CELLS && grid.cell(0).w.min(grid.cell(0).h) >= LEAST_CELL).then_some(grid);
        let whole = rect(column.x, body.y - above, column.w, above + height + self.note_lines as f32 * LINE);
        Spot { place, whole, body, cells, channel: column.bottom() - CHANNEL / 2.0 + 1.0 }
    }
}

pub(super) struct Diagram<'a> {
    pub graph: Graph<'a>,
    pub measures: Measures,
    /// For each item: its spot, if it is in the window.
    pub spots: Vec<Option<Spot>>,
    /// Whether the graph goes on to the left, and to the right.
    pub continues: [bool; 2],
    /// The room that it needs.
    pub size: Size,
    pub area: Rect,
}

struct Columns {
    widths: Vec<f32>,
    /// After each column.
    gaps: Vec<f32>,
}

impl Columns {
    fn new(graph: &Graph, places: &[Place], measures: &Measures, roomy: bool) -> Self {
        let count = places.iter().map(|place| place.column + 1).max().unwrap_or(0);
        let mut columns = Self { widths: vec![0.0; count], gaps: vec![22.0; count] };
        let mut widen = |column: Option<usize>, gap: f32| {
            column.into_iter().for_each(|column| columns.gaps[column] = columns.gaps[column].max(gap));
        };
        for link in &graph.links {
            let (from, to) = (places[link.from], places[link.to]);
            if let Passage::Wide(..) = link.passage {
                widen(Some(from.column), 48.0 + measures.files);
                widen(to.column.checked_sub(1), 48.0 + measures.files);
            }
        }
        for place in places {
            if !places.iter().any(|next| next.region == place.region && next.column > place.column) {
                widen(Some(place.column), 40.0);
            }
        }
        for (item, place) in graph.items.iter().zip(places) {
            columns.widths[place.column] = columns.widths[place.column].max(measures.width(item, roomy));
        }
        columns
    }

    fn span(&self, columns: std::ops::Range<usize>) -> f32 {
        let gaps = &self.gaps[columns.start..columns.end.saturating_sub(1).max(columns.start)];
        self.widths[columns].iter().chain(gaps).sum()
    }
}

impl<'a> Diagram<'a> {
    pub fn new(canvas: &mut Canvas, run: &Run<'a>, area: Rect) -> Self {
        let area = area.inset(SMALL, 0.0);
        let most_rows = ((area.h / TALL_ROW) as usize).max(1);
        let scrollable = canvas.scroll_range.clone();
        let mut attempt = |detail, roomy| {
            let graph = Graph::new(canvas, run, detail, run.page.framing.scroll);
            let places = places(&graph, most_rows);
            let rows = places.iter().map(|place| place.row + 1).max().unwrap_or(1);
            let measures = Measures::new(canvas, area.h / rows as f32, roomy);
            let columns = Columns::new(&graph, &places, &measures, roomy);
            (graph, places, rows, measures, columns)
        };
        // Only a low strip merges away what the program named. The others scroll.
        let brief = area.h < TALL_ROW;
        let sparest = if brief { Detail::Essential } else { Detail::Named };
        let details =
            [Detail::Written, Detail::Named, Detail::Essential].into_iter().filter(|&detail| detail <= sparest);
        let mut ways = Vec::from_iter(details.flat_map(|detail| [(detail, true), (detail, false)]));
        // A low strip is read at a glance, so there large names matter more than many.
        ways.sort_by_key(|(_, roomy)| area.h < TALL_ROW && !roomy);
        let mut attempts = ways.into_iter().map(|(detail, roomy)| attempt(detail, roomy));
        let fitting = attempts.find(|(.., measures, columns)| {
            let count = columns.widths.len();
            columns.span(0..count) <= area.w && (measures.tall || count <= MOST_SMALL_BOXES)
        });
        let (graph, places, rows, measures, columns) = fitting.unwrap_or_else(|| attempt(sparest, false));

        let count = columns.widths.len();
        let whole = columns.span(0..count) <= area.w;
        let area = if whole { area } else { area.inset(MORE - SMALL, 0.0) };
        let fits = |first: usize, last: usize| columns.span(first..last + 1) <= area.w;
        let start_showing = |last: usize| (0..last).find(|&first| fits(first, last)).unwrap_or(last);
        let mut first = 0;
        if whole {
            canvas.scroll_range = scrollable;
        } else {
            let current = places[graph.current].column;
            let reach = (current..count).take_while(|&last| columns.span(current..last + 1) <= area.w / 2.0).last();
            first = start_showing(reach.unwrap_or(current));
        }
        let end = (first + 1..count).find(|&last| !fits(first, last)).unwrap_or(count);

        // Room to spare goes to the columns and their gaps alike, up to a point.
        let needed = columns.span(first..end);
        let stretch = (area.w / needed.max(1.0)).clamp(1.0, if measures.tall { 2.0 } else { 1.6 });
        let left = area.x + (area.w - needed * stretch).max(0.0) / 2.0 * f32::from(measures.tall);
        let tallest = graph.items.iter().map(|item| measures.spot(item, Place::default(), area).body.h);
        let body_height = tallest.fold(0.0, f32::max);
        let row = (area.h / rows as f32).min(measures.around() + body_height + GAP);
        let (measures, top) = (Measures { body_height, ..measures }, area.y + (area.h - row * rows as f32) / 2.0);
        let spots = graph.items.iter().zip(&places).map(|(item, &place)| {
            (first..end).contains(&place.column).then(|| {
                let width = columns.widths[place.column];
                let x = left + (columns.span(first..place.column + 1) - width) * stretch;
                measures.spot(item, place, rect(x, top + row * place.row as f32, width * stretch, row))
            })
        });
        Self {
            spots: spots.collect(),
            graph,
            measures,
            continues: [first > 0, end < count],
            size: Size::new(needed + 2.0 * SMALL, row * rows as f32),
            area,
        }
    }

    /// The spot of an item that exists by now.
    pub fn spot(&self, item: usize) -> Option<Spot> {
        self.spots[item].filter(|_| self.graph.items[item].rounds > 0)
    }

    pub fn drawn(&self) -> impl Iterator<Item = (usize, &Item<'a>, Spot)> {
        self.graph.items.iter().enumerate().filter_map(|(index, item)| Some((index, item, self.spot(index)?)))
    }
}
