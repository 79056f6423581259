//! A node's blocks in the order of eviction: the next to go comes first.

use crate::{
    index::{Node, PartitionState, Replica, Status, Subject},
    scene::{Rect, canvas::Canvas, marks::Tiling, run::Run, theme::*},
    trace::{BlockId, DropReason, Health},
};

/// How far back to look for blocks that a fault destroyed.
const RECENT_COPIES: usize = 256;
/// The height of a block whose name is in large type.
const LARGE: f32 = 34.0;

pub(super) fn draw(canvas: &mut Canvas, run: &Run, node: &Node, mut area: Rect, small: bool) {
    let (index, at) = (run.index, run.at);
    let destroyed = |copy: &&Replica| {
        let missed = node.health(at) != Health::Up || state_of(run, copy.data).status == Status::Lost;
        copy.dropped == Some(DropReason::Lost) && copy.life.ended(at) && missed
    };
    let mut blocks: Vec<_> = index.ever_in_memory(node, at).rev().take(RECENT_COPIES).filter(destroyed).collect();
    blocks.reverse();
    let lost = blocks.len();
    blocks.extend(index.in_memory(node, at).into_iter().filter(|copy| !matches!(copy.data, BlockId::Broadcast(_))));
    let names = blocks.iter().take(64).map(|copy| canvas.ink(SMALL).width(&run.data_name(copy.data)));
    let widest = names.fold(0.0, f32::max);
    let named =
        |area: Rect| Tiling::first_to_hold(area, 0, &[(widest + 26.0, LINE)], 3.0).cells().len() >= blocks.len().max(1);
    if !small && named(Rect { h: area.h - LINE - 2.0, ..area }) {
        let wordings = match blocks.len() - lost {
            0 if lost > 0 => ["blocks lost", "lost"],
            0 => ["no blocks in memory", "no blocks"],
            _ => ["blocks, least recently used first", "least recent first"],
        };
        canvas.label(&wordings, area.take_top(LINE + 2.0), canvas.quiet(SMALL));
    }
    let large = (widest * BODY / SMALL + 36.0, LARGE);
    let sizes =
        [large, (widest + 26.0, 24.0), (widest + 26.0, LINE), (50.0, LINE), (SMALL, SMALL), (11.0, 11.0), (7.0, 7.0)];
    let tiling = Tiling::first_to_hold(area, blocks.len(), &sizes[usize::from(area.w < 240.0)..], 3.0);
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    for copy in &blocks {
        groups.entry(run.rdd_name(partition_of(copy.data).unwrap_or_default().0)).or_default().push(*copy);
    }
    // A small card that cannot name each block gives up their order, and names each RDD.
    if small && tiling.cells().next().is_some_and(|chip| chip.w < widest) && groups.len() as f32 * SMALL <= area.h {
        groups.sort_unstable_keys();
        let names = groups.keys().map(|name| canvas.ink(SMALL).width(name)).fold(0.0, f32::max).min(area.w / 2.0);
        let pitch = (area.h / groups.len() as f32).min(LINE);
        for (name, copies) in &groups {
            let mut row = area.take_top(pitch);
            canvas.text(name, row.take_left(names), canvas.ink(SMALL));
            row.take_left(4.0);
            let sizes = [(SMALL, 15.0), (11.0, 15.0), (7.0, 15.0), (7.0, 7.0), (4.0, 7.0)];
            let chips =
                Tiling::first_to_hold(Rect::around(row.center(), row.w, SMALL), copies.len(), &sizes, 2.0).cells();
            copies.iter().zip(chips).for_each(|(copy, chip)| draw_block(canvas, run, copy, chip));
        }
        return;
    }
    blocks.iter().zip(tiling.cells()).for_each(|(copy, chip)| draw_block(canvas, run, copy, chip));
}

fn partition_of(data: BlockId) -> Option<(crate::units::RddId, u32)> {
    match data {
        BlockId::Rdd { rdd, partition } | BlockId::Saved { rdd, partition } => Some((rdd, partition)),
        _ => None,
    }
}

fn state_of(run: &Run, data: BlockId) -> PartitionState {
    let state = |(rdd, partition)| Some(run.index.rdd(rdd)?.partitions.state(partition, run.at));
    partition_of(data).and_then(state).unwrap_or_default()
}

fn draw_block(canvas: &mut Canvas, run: &Run, copy: &Replica, chip: Rect) {
    let state = match copy.life.ended(run.at) {
        true => PartitionState { status: Status::Lost, ..PartitionState::default() },
        false => PartitionState { status: Status::Memory, ..state_of(run, copy.data) },
    };
    let (rdd, partition) = partition_of(copy.data).unwrap_or_default();
    let faded = run.fades(|it| it.covers_partition(rdd, partition) || it.subject == Subject::Node(copy.node));
    let mut words = chip;
    let (size, cue_width) = match chip.h {
        LARGE.. => (BODY, 26.0),
        LINE.. => (SMALL, 18.0),
        _ => (SMALL, chip.w),
    };
    let cue = words.take_left(cue_width);
    words.take_left(2.0);
    let fill = canvas.piece(chip, cue, state, faded);
    let name = run.data_name(copy.data);
    let initial = format!("{} {partition}", name.chars().next().unwrap_or(' '));
    canvas.label(&[&name, &initial, &partition.to_string()], words, canvas.ink(size).colored(fill.ink()));
    run.ring(canvas, chip, 2.0, |it| it.is_partition(rdd, partition));
    let label = format!("Block {name} on n{}: {}, {}", copy.node, copy.bytes, state.status.describe());
    run.target(canvas, chip, Subject::Copy { node: copy.node, data: copy.data }, label);
}
