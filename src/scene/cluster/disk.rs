//! What a node's disk holds, or held until the node died.

use crate::{
    index::{Node, PartitionState, Status, StorageKind, seen},
    scene::{
        Rect, Stroke,
        canvas::Canvas,
        marks::Tiling,
        numbers::{counted, grouped},
        run::Run,
        theme::*,
    },
    trace::Health,
    units::Bytes,
};

/// Each kind of file with its count, in words if there is room.
pub(super) fn draw_line(canvas: &mut Canvas, run: &Run, node: &Node, mut line: Rect) {
    let (dead, style) = (node.health(run.at) == Health::Down, canvas.quiet(SMALL));
    let death = node.healths.until(run.at).last().filter(|_| dead).map(|(event, _)| *event);
    let fault = seen(&run.index.faults, run.at, |fault| fault.event).iter().rfind(|fault| Some(fault.event) < death);
    let storage = node.storage.at(fault.map_or(run.at, |fault| fault.before()));
    let shelves = [
        (StorageKind::Replicas, "replica"),
        (StorageKind::ShuffleFiles, "shuffle file"),
        (StorageKind::DiskBlocks, "block"),
    ];
    let held: Vec<_> = shelves.into_iter().filter(|(kind, _)| storage.copies(*kind) > 0).collect();
    let long = |&(kind, noun): &(StorageKind, &str)| counted(storage.copies(kind), noun);
    let wordy = held.iter().map(|kind| style.width(&long(kind)) + LINE + GAP).sum::<f32>() <= line.w;
    let state = PartitionState { status: if dead { Status::Lost } else { Status::Disk }, ..PartitionState::default() };
    for entry in &held {
        let words = if wordy { long(entry) } else { grouped(storage.copies(entry.0)) };
        if style.width(&words) + 17.0 > line.w {
            break;
        }
        let icon = Rect::around(line.take_left(17.0).at(0.4, 0.5), 13.0, 15.0);
        match entry.0 {
            StorageKind::Replicas => canvas.cylinder(icon, canvas.piece_color(state.status)),
            StorageKind::ShuffleFiles => canvas.sheet(icon.inset(0.5, 0.0), state, false),
            _ => drop(canvas.piece(icon, icon, state, false)),
        }
        canvas.inline(&words, &mut line, style, if wordy { 11.0 } else { GAP });
    }
    let total: Bytes = held.iter().map(|(kind, _)| storage.bytes(*kind)).sum();
    if total > Bytes::ZERO {
        let wordings = if dead {
            [format!("{total} lost"), "lost".into()]
        } else {
            [format!("{total} on disk"), total.to_string()]
        };
        canvas.label(&wordings, line, style.right());
    }
}

/// A cylinder for each replica, where a node has no blocks to show. Their size leaves room for all that will come.
pub(super) fn draw_replicas(canvas: &mut Canvas, run: &Run, node: &Node, area: Rect) {
    let count = node.storage.at(run.at).copies(StorageKind::Replicas) as usize;
    let most =
        run.index.nodes.values().filter_map(|node| node.storage.last()).map(|it| it.copies(StorageKind::Replicas));
    let sizes = [(22.0, 24.0), (13.0, 15.0), (9.0, 10.0), (8.0, 9.0), (6.5, 7.5), (5.0, 6.0), (3.0, 4.0)];
    let tiling = Tiling::first_to_hold(area, count.max(most.max().unwrap_or(0) as usize), &sizes, 1.5);
    for cell in tiling.cells().take(count.min(512)).filter(|_| node.health(run.at) != Health::Down) {
        match cell.w >= GAP {
            true => canvas.cylinder(cell, DISK),
            false => canvas.shape(cell, 2.0, Some(DISK), Some(Stroke::new(cell.w / 12.0, canvas.palette.edge))),
        }
    }
}
