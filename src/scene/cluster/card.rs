//! One node in full: its cores, its blocks, its memory gauge and its disk.

use super::{blocks, describe, disk, draw_gauge, incident_noun, news};
use crate::{
    index::{IncidentKind, Load, Node, StorageKind, Subject, Task},
    scene::{Rect, Stroke, canvas::Canvas, marks::Grid, run::Run, theme::*},
    trace::Health,
};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, node: &Node, load: Load, card: Rect) {
    let (id, palette, health) = (node.info.node, canvas.palette, node.health(run.at));
    let hurt = health != Health::Up;
    let edge = if hurt { Stroke::new(RING, LOST) } else { Stroke::new(HAIRLINE, palette.line) };
    canvas.shape(card, RADIUS, Some(if hurt { palette.dead } else { palette.panel }), Some(edge));
    run.ring(canvas, card.inset(-1.5, -1.5), RADIUS, |it| it.node == Some(id) && !(hurt && run.selected.is_none()));
    run.target(canvas, card, Subject::Node(id), describe(id, run.trouble(node).as_deref(), load));

    let large = card.h >= 172.0 && card.w >= 176.0;
    let mut area = if large { card.inset(12.0, GAP) } else { card.inset(GAP, 5.0) };
    let tall = card.h >= 150.0;
    let size = if large || (card.h >= 96.0 && card.w >= 150.0) || tall { BODY } else { SMALL };
    let mut header = area.take_top(if large { 28.0 } else { size.max(LINE) + 2.0 });
    // As wide as any other name of its length, so that all cards are laid out alike.
    let (name, bold) = (format!("n{id}"), canvas.ink(size).bold());
    canvas.text(&name, header, bold);
    header.take_left(bold.width(&name.replace(|c: char| c.is_ascii_digit(), "0")) + 6.0);
    let trouble = run.trouble(node);
    if hurt {
        let side = header.h.min(size + 2.0);
        canvas.lost(Rect::around(header.take_right(side).center(), side, side));
        header.take_right(GAP);
    }
    let mut told = false;
    if large || hurt {
        told = trouble.iter().any(|trouble| canvas.sized(&[trouble], header, canvas.ink(size).bold()).is_some());
    }
    if large {
        draw_counts(canvas, run, node, header);
        area.take_top(2.0);
        let rows = if card.h >= 260.0 && slots(node) > 4 { 2.0 } else { 1.0 };
        draw_cores(canvas, run, node, area.take_top(28.0 * rows - 2.0));
        area.take_top(GAP);
    } else if !hurt {
        let (noun, style) = (format!("{}s", slot_noun(run)), canvas.quiet(SMALL));
        let wanted = slots(node) as f32 * 18.0;
        let mut row = if tall && header.w < wanted + 56.0 { area.take_top(LINE) } else { header };
        let named = row.w - style.width(&noun) - 4.0;
        let width = wanted.min(if named >= wanted * 0.6 { named } else { row.w });
        draw_cores(canvas, run, node, Rect::around(row.take_right(width).center(), width, SMALL));
        row.take_right(3.0);
        canvas.label(&[noun], row, style.right());
    }

    let untold = trouble.filter(|_| !told);
    let report = |canvas: &mut Canvas, line: Rect| match &untold {
        Some(trouble) => canvas
            .label(&[trouble.as_str(), if hurt { "down" } else { "slow" }], line, canvas.ink(SMALL).bold())
            .is_some(),
        None => news::draw_latest(canvas, run, node, line, large),
    };
    let (foot, log) = (area.take_bottom(news::ROW), news::kinds(node).len() as f32 * (news::ROW + 4.0));
    if large && untold.is_none() && log > 0.0 && area.h - log >= 88.0 {
        news::draw_log(canvas, run, node, area.take_bottom(log + GAP).inset(0.0, GAP / 2.0));
    } else if large {
        report(canvas, area.take_bottom(news::ROW));
    }
    if large || !report(canvas, foot) {
        disk::draw_line(canvas, run, node, foot);
    }
    if !node.keeps_blocks() && run.index.strategy().is_hadoop() {
        return disk::draw_replicas(canvas, run, node, area.inset(0.0, 1.0));
    }
    if !run.index.knows_blocks() {
        canvas.label(&["memory use unknown", "unknown"], area, canvas.quiet(SMALL).centered());
        return;
    }
    if health != Health::Down {
        let named = large || (tall && card.w >= 150.0) || (card.h >= 112.0 && card.w >= 300.0);
        let mut gauge = area.take_bottom(if named { LINE + 2.0 } else { 10.0 });
        if named {
            canvas.inline("memory", &mut gauge, canvas.quiet(SMALL), GAP);
        }
        if large {
            let storage = node.storage.at(run.at);
            let used = storage.bytes(StorageKind::Pool) + storage.bytes(StorageKind::OtherMemory);
            let wordings = [format!("{used} of {}", node.capacity(run.at)), used.to_string()];
            let words = canvas.label(
                &wordings,
                Rect { x: gauge.x + 32.0, w: gauge.w - 32.0, ..gauge },
                canvas.quiet(SMALL).right(),
            );
            gauge.take_right(words.map_or(0.0, |words| words.w + GAP));
        }
        draw_gauge(canvas, run, node, Rect::around(gauge.center(), gauge.w, if large { 10.0 } else { 6.0 }));
    }
    blocks::draw(canvas, run, node, area.inset(0.0, if large { 3.0 } else { 1.0 }), !large);
}

fn slot_noun(run: &Run) -> &'static str {
    if run.index.strategy().is_hadoop() { "slot" } else { "core" }
}

fn slots(node: &Node) -> usize {
    (node.info.cores as usize).max(node.lanes.len()).clamp(1, 64)
}

fn draw_cores(canvas: &mut Canvas, run: &Run, node: &Node, area: Rect) {
    let slots = slots(node);
    let grid = Grid::fitting(area, slots, if area.h > LINE { 3.0 } else { 0.7 }, if slots > 8 { 1.0 } else { 3.0 });
    let running: Vec<_> = run.index.running(node, run.at).collect();
    for slot in (0..slots).filter(|_| node.health(run.at) != Health::Down) {
        let cell = grid.cell(slot);
        canvas.shape(cell, 0.0, Some(canvas.palette.page), Some(Stroke::new(HAIRLINE, canvas.palette.line)));
        match running.iter().find(|(lane, _)| *lane == slot) {
            Some((_, task)) => draw_core(canvas, run, task, cell),
            None if cell.h >= LINE => {
                let wordings = [format!("idle {}", slot_noun(run)), "idle".into()];
                canvas.label(&wordings, cell.inset(2.0, 0.0), canvas.quiet(SMALL).centered());
            }
            None => {}
        }
    }
}

fn draw_core(canvas: &mut Canvas, run: &Run, task: &Task, mut cell: Rect) {
    let Some((phase, _)) = task.phase_at(run.at) else { return };
    run.ring(canvas, cell, 0.0, |it| it.is_narrow() && it.covers_task(task));
    run.target(canvas, cell, Subject::Task(task.info.task), run.describe_task(task));
    let swatch = if cell.w >= 56.0 && cell.h >= LINE { cell.take_left(LINE + 2.0) } else { cell.take_left(cell.w) };
    canvas.core(swatch, phase.activity, task.recomputed(), run.fades(|it| it.covers_task(task)));
    let Some(stage) = run.index.stage(task.info.stage) else { return };
    let partition = task.info.partition;
    let wordings = match stage.computes() {
        true => [format!("{} {partition}", run.rdd_name(stage.info.rdd)), partition.to_string()],
        false => ["job overhead".into(), "job".into()],
    };
    canvas.label(&wordings, cell.inset(4.0, 0.0), canvas.ink(SMALL).centered());
}

fn draw_counts(canvas: &mut Canvas, run: &Run, node: &Node, area: Rect) {
    let storage = node.storage.at(run.at);
    let kinds = IncidentKind::ALL.into_iter().filter(|&kind| storage.incidents(kind) > 0);
    let counts: Vec<_> = kinds.map(|kind| incident_noun(kind, storage.incidents(kind))).collect();
    let wordings: Vec<_> = (1..=counts.len())
        .rev()
        .map(|kept| counts[..kept].join(", ") + if kept < counts.len() { ", …" } else { "" })
        .collect();
    canvas.label(&wordings, area, canvas.quiet(SMALL).right());
}
