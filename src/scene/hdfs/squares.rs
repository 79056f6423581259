//! Where each copy of a block lies in its row and its node's column.

use super::{Picture, marks::Square, rows::Row};
use crate::{
    index::{Holding, Trip, TripKind, seen},
    scene::{Rect, canvas::Canvas, numbers::brief, rect, theme::*},
    trace::BlockId,
    units::{NodeId, words::counted},
};

pub(super) const BETWEEN: f32 = 3.0;
/// The height of a square where a row has several lines of them.
const STACKED: f32 = 22.0;

/// The places that each node has in one row.
struct Grid {
    width: f32,
    height: f32,
    across: usize,
    lines: usize,
    /// Each block has the same place on every node.
    is_aligned: bool,
}

impl Grid {
    fn new(canvas: &Canvas, blocks: u32, cell: Rect) -> Self {
        let least = canvas.ink(SMALL).bold().width(&"0".repeat(blocks.saturating_sub(1).to_string().len())) + 6.0;
        let (blocks, fitting) = (blocks.max(1) as usize, ((cell.w + BETWEEN) / (least.ceil() + BETWEEN)) as usize);
        let most_lines = (((cell.h - GAP) / (STACKED + BETWEEN)) as usize).max(1);
        let is_aligned = blocks <= fitting * most_lines;
        let lines = if is_aligned { blocks.div_ceil(fitting) } else { most_lines };
        let across = if is_aligned { blocks.div_ceil(lines) } else { fitting };
        let height = if lines > 1 { STACKED } else { (cell.h * 0.55).clamp(19.0, 32.0).floor() };
        let width = ((cell.w + BETWEEN) / across.max(1) as f32 - BETWEEN).min(height.max(least + 8.0)).floor();
        Self { width, height, across, lines, is_aligned }
    }

    /// `lines` of them are in use, and lie in the middle of the cell.
    fn place(&self, cell: Rect, nth: usize, lines: usize) -> Rect {
        let (wide, high, across) = (self.width + BETWEEN, self.height + BETWEEN, self.across.max(1));
        let all = Rect::around(cell.center(), wide * across as f32 - BETWEEN, high * lines as f32 - BETWEEN);
        rect(
            (all.x + wide * (nth % across) as f32).round(),
            (all.y + high * (nth / across) as f32).round(),
            self.width,
            self.height,
        )
    }
}

/// Places the copies in each row, and counts in words those that find no room.
pub(super) fn place<'a>(canvas: &mut Canvas, picture: &Picture<'a>, rows: &[Row], trips: &[&Trip]) -> Vec<Square<'a>> {
    let (at, columns, mut squares) = (picture.run.at, &picture.columns, Vec::new());
    for &Row { dataset, line } in rows {
        let cell = |nth| columns.cell(nth, line).inset(GAP / 2.0, 0.0);
        let trips = Vec::from_iter(trips.iter().copied().filter(|trip| trip.block.sibling(0) == dataset.id));
        let shelf = Shelf { picture, file: dataset.id, grid: Grid::new(canvas, dataset.blocks, cell(0)), trips };
        let mut elsewhere = dataset.counts.at(at).copies;
        for (nth, node) in columns.nodes.iter().map(|node| node.info.node).enumerate() {
            if let Some(holding) = dataset.by_node.get(&node) {
                elsewhere = elsewhere.saturating_sub(holding.copies.at(at));
                squares.extend(shelf.place(canvas, node, holding, cell(nth)));
            }
        }
        if columns.has_others && elsewhere > 0 {
            let wordings =
                [counted(elsewhere, if dataset.id.is_file() { "replica" } else { "block" }), brief(elsewhere.into())];
            canvas.label(&wordings, cell(columns.nodes.len()), canvas.quiet(SMALL).centered());
        }
    }
    squares
}

/// What the nodes of one row share.
struct Shelf<'a, 'p> {
    picture: &'p Picture<'a>,
    file: BlockId,
    grid: Grid,
    trips: Vec<&'p Trip>,
}

impl<'a> Shelf<'a, '_> {
    fn place(&self, canvas: &mut Canvas, node: NodeId, holding: &Holding, cell: Rect) -> Vec<Square<'a>> {
        let (index, at, grid) = (self.picture.run.index, self.picture.run.at, &self.grid);
        let copy = |block| {
            let own = index.copies_of(block).filter(|it| it.node == node && it.life.started(at));
            own.max_by_key(|it| it.life.holds(at))
        };
        let own = self.trips.iter().filter(|trip| trip.path.contains(&node));
        let writes =
            own.clone().filter(|it| it.kind != TripKind::Read && it.is_under_way(at) && it.targets().contains(&node));
        let writes = writes.filter(|_| !self.picture.is_dead(node));
        let arriving = Vec::from_iter(
            writes.map(|trip| trip.block).filter(|block| copy(*block).is_none_or(|it| it.life.ended(at))),
        );
        let stored = seen(&holding.blocks, at, |(event, _)| *event);
        let count = stored.len() + arriving.iter().filter(|block| copy(**block).is_none()).count();

        // Of too many, it shows those in question and then the latest, and counts the rest in its last places.
        let (places, style) = (grid.across * grid.lines, canvas.quiet(SMALL).right());
        let counter = (style.width(&format!("+{}", brief(count as u64))) / (grid.width + BETWEEN)).ceil() as usize;
        let room = if grid.is_aligned || count <= places { count } else { places.saturating_sub(counter) };
        let focus = self.picture.focus.filter(|block| block.sibling(0) == self.file);
        let pressing = focus
            .into_iter()
            .chain(own.map(|trip| trip.block))
            .filter(|it| copy(*it).is_some() || arriving.contains(it));
        let latest = stored.iter().rev().take(room).map(|(_, block)| self.file.sibling(*block));
        let mut blocks = indexmap::IndexSet::<BlockId>::from_iter(pressing.chain(latest));
        blocks.truncate(room);
        blocks.sort();
        let lines = if grid.is_aligned {
            grid.lines
        } else {
            holding.blocks.len().div_ceil(grid.across.max(1)).max(count.div_ceil(grid.across.max(1))).min(grid.lines)
        };
        if room < count {
            let last = grid.place(cell, places.saturating_sub(1), lines);
            let words = Rect { x: cell.x, w: last.right().min(cell.right()) - cell.x, ..last };
            canvas.text(&format!("+{}", brief((count - blocks.len()) as u64)), words, style);
            canvas.hint(
                words,
                format!("Of {} on this node, {} there now.", counted(count, "block"), holding.copies.at(at)),
            );
        }
        let squares = blocks.into_iter().enumerate().map(|(nth, block)| {
            let nth = if grid.is_aligned { block.partition().unwrap_or(0) as usize } else { nth };
            Square {
                node,
                block,
                copy: copy(block).filter(|_| !arriving.contains(&block)),
                area: grid.place(cell, nth, lines),
            }
        });
        squares.collect()
    }
}
