//! The HDFS view: a column for each node, a row for each file, and a numbered square for each copy of a block.
//!
//! What nodes keep outside HDFS has rows too, so that a loop on disk can be held beside one in memory. Sizes and columns
//! follow from the whole run, so nothing moves as time passes.

mod marks;
mod nodes;
mod rows;
mod squares;
mod tasks;
mod trips;
mod words;

use std::collections::BTreeSet;

use marks::Mark;
use nodes::Columns;

use super::{Rect, canvas::Canvas, compose, heading, run::Run, theme::*};
use crate::{
    captions::CaptionKind,
    index::{Hdfs, Subject},
    trace::{BlockId, Health},
    units::NodeId,
};

/// In less height than this, a run does without its slots and its line on reads and writes.
const LOW: f32 = 380.0;

struct Picture<'a> {
    run: &'a Run<'a>,
    hdfs: &'a Hdfs,
    columns: Columns<'a>,
    /// The block that is selected or told of. All its copies and trips are shown.
    focus: Option<BlockId>,
    is_low: bool,
}

pub(super) fn draw(canvas: &mut Canvas, runs: &[Run], mut area: Rect) {
    let (key, mut marks) = (area.take_bottom(if area.w < 700.0 { 3.0 * LINE } else { LINE } + GAP), BTreeSet::new());
    for (nth, run) in runs.iter().enumerate() {
        let (band, hdfs, focus) = (compose::band(canvas, area, nth, runs.len()), run.index.hdfs(), focus(run));
        let columns = Columns::new(run, &hdfs, focus, band);
        Picture { run, hdfs: &hdfs, columns, focus, is_low: band.h < LOW }.draw(canvas, band, &mut marks);
    }
    marks::draw_key(canvas, &marks, key);
}

fn focus(run: &Run) -> Option<BlockId> {
    match run.leading()?.subject {
        Subject::Copy { data, .. } => Some(data),
        // One block stands for a file that has just been written.
        Subject::Rdd(rdd) if run.tells(CaptionKind::Replication) => Some(BlockId::Saved { rdd, partition: 0 }),
        _ => None,
    }
}

impl Picture<'_> {
    fn is_dead(&self, node: NodeId) -> bool {
        self.run.index.node(node).is_some_and(|node| node.health(self.run.at) == Health::Down)
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect, marks: &mut BTreeSet<Mark>) {
        let mut status = heading::draw(canvas, self.run, area.take_top(heading::HEIGHT));
        if area.w < 1000.0 {
            status = area.take_top(LINE + 4.0);
        }
        let (wordings, is_bad) = words::name_node(self);
        let style = if is_bad { canvas.ink(SMALL).bold().colored(canvas.palette.alarm) } else { canvas.ink(SMALL) };
        canvas.label(&wordings, status, style.right());

        let note = area.take_bottom(if self.is_low { 0.0 } else { LINE + 6.0 });
        let head = nodes::draw(canvas, self, &mut area);
        let slots = tasks::draw_slots(canvas, self, &mut area);
        tasks::draw_redone(canvas, self, &mut area, marks);
        let rows = rows::draw(canvas, self, area);
        let mut trips = trips::in_sight(self, &rows);
        let squares = squares::place(canvas, self, &rows, &trips);
        // Nothing passes through a dead node, though its writer may not know that yet.
        trips.retain(|trip| !trip.is_under_way(self.run.at) || !trip.path.iter().any(|node| self.is_dead(*node)));
        let routes = trips::Routes { picture: self, squares: &squares, slots: &slots, head };
        routes.draw_reads(canvas, &trips, marks);
        squares.iter().for_each(|square| square.draw(canvas, self, marks));
        routes.draw_writes(canvas, &trips, marks);
        canvas.text(&words::traffic(self, &trips), note.moved(0.0, 3.0), canvas.ink(SMALL));
    }
}
