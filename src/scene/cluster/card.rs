//! One node in full: its cores, its blocks, its memory gauge and its disk.

use super::{blocks, describe, disk, draw_gauge, incident_noun};
use crate::{
    replay::{Incident, IncidentKind, Load, Node, PieceState, Shelf, Status, Task, story::Subject},
    scene::{Rect, Stroke, canvas::Canvas, marks::Grid, run::Run, theme::*},
    trace::{EventKind, Health, Refusal},
    units::SimTime,
};

pub(super) fn draw(canvas: &mut Canvas, run: &Run, node: &Node, load: Load, card: Rect) {
    let (id, palette, health) = (node.info.node, canvas.palette, node.health(run.at));
    let hurt = health != Health::Up;
    let edge = if hurt { Stroke::new(RING, LOST) } else { Stroke::new(HAIRLINE, palette.line) };
    canvas.shape(card, RADIUS, Some(if hurt { palette.dead } else { palette.panel }), Some(edge));
    run.ring(canvas, card.inset(-1.5, -1.5), RADIUS, |it| it.node == Some(id) && !(hurt && run.selected.is_none()));
    run.target(canvas, card, Subject::Node(id), describe(id, run.trouble(node).as_deref(), load));

    let large = card.h >= 176.0 && card.w >= 176.0;
    let mut area = if large { card.inset(12.0, GAP) } else { card.inset(GAP, 5.0) };
    let mut header = area.take_top(if large { 28.0 } else { 22.0 });
    let size = if large { BODY } else { SMALL };
    canvas.inline(&format!("n{id}"), &mut header, canvas.ink(size).bold(), 6.0);
    let trouble = run.trouble(node);
    if hurt {
        let side = header.h.min(size + 2.0);
        canvas.lost(Rect::around(header.take_right(side).center(), side, side));
        header.take_right(GAP);
    }
    let mut told = false;
    if large || hurt {
        told = trouble.iter().any(|trouble| canvas.label(&[trouble], header, canvas.ink(size).bold()).is_some());
    }
    if large {
        draw_counts(canvas, run, node, header);
        area.take_top(2.0);
        let rows = if card.h >= 260.0 && slots(node) > 4 { 2.0 } else { 1.0 };
        draw_cores(canvas, run, node, area.take_top(28.0 * rows - 2.0));
        area.take_top(GAP);
    } else if !hurt {
        let width = (slots(node) as f32 * 18.0).min(header.w);
        draw_cores(canvas, run, node, header.take_right(width).inset(0.0, 3.0));
    }

    let news = trouble.filter(|_| !told).map(|trouble| vec![trouble, "down".into()]);
    let foot = area.take_bottom(LINE + 2.0);
    if large {
        let line = area.take_bottom(LINE + 2.0);
        draw_news(canvas, run, node, news, line, true);
        disk::draw_line(canvas, run, node, foot);
    } else if !draw_news(canvas, run, node, news, foot, false) {
        disk::draw_line(canvas, run, node, foot);
    }
    if !node.keeps_blocks() && run.replay.strategy().is_hadoop() {
        return disk::draw_replicas(canvas, run, node, area.inset(0.0, 1.0));
    }
    if health != Health::Down {
        let mut gauge = area.take_bottom(if large { LINE + 2.0 } else { 10.0 });
        if large {
            canvas.inline("memory", &mut gauge, canvas.quiet(SMALL), GAP);
            let holdings = node.holdings.at(run.at);
            let used = holdings.bytes(Shelf::Pool) + holdings.bytes(Shelf::OtherMemory);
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

fn slots(node: &Node) -> usize {
    (node.info.cores as usize).max(node.lanes.len()).clamp(1, 64)
}

fn draw_cores(canvas: &mut Canvas, run: &Run, node: &Node, area: Rect) {
    let slots = slots(node);
    let grid = Grid::fitting(area, slots, if area.h > LINE { 3.0 } else { 0.7 }, if slots > 8 { 1.0 } else { 3.0 });
    let running: Vec<_> = run.replay.running(node, run.at).collect();
    for slot in (0..slots).filter(|_| node.health(run.at) != Health::Down) {
        let cell = grid.cell(slot);
        canvas.shape(cell, 0.0, Some(canvas.palette.page), Some(Stroke::new(HAIRLINE, canvas.palette.line)));
        match running.iter().find(|(lane, _)| *lane == slot) {
            Some((_, task)) => draw_core(canvas, run, task, cell),
            None if cell.h >= LINE => {
                canvas.label(&["idle core", "idle"], cell.inset(2.0, 0.0), canvas.quiet(SMALL).centered());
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
    let Some(stage) = run.replay.stage(task.info.stage) else { return };
    let partition = task.info.partition;
    let wordings = match stage.computes() {
        true => [format!("{} {partition}", run.rdd_name(stage.info.rdd)), partition.to_string()],
        false => ["job overhead".into(), "job".into()],
    };
    canvas.label(&wordings, cell.inset(4.0, 0.0), canvas.ink(SMALL).centered());
}

fn draw_counts(canvas: &mut Canvas, run: &Run, node: &Node, area: Rect) {
    let holdings = node.holdings.at(run.at);
    let kinds = IncidentKind::ALL.into_iter().filter(|&kind| holdings.incidents(kind) > 0);
    let counts: Vec<_> = kinds.map(|kind| incident_noun(kind, holdings.incidents(kind))).collect();
    let wordings: Vec<_> = (1..=counts.len()).rev().map(|kept| counts[..kept].join(", ")).collect();
    canvas.label(&wordings, area, canvas.quiet(SMALL).right());
}

/// The incident that the caption names, or else a recent one. A hit gives way to anything worse.
fn recent<'a>(run: &Run, node: &'a Node) -> Option<&'a Incident> {
    let afterglow = (run.replay.end() - SimTime::ZERO) * AFTERGLOW_SHARE;
    let incidents = node.incidents_so_far(run.at).iter().rev().take(32);
    let told = incidents.clone().find(|incident| {
        let subject = Subject::Copy { node: node.info.node, data: incident.data };
        incident.kind != IncidentKind::Hit && run.leading().is_some_and(|it| it.subject == subject)
    });
    let fresh = incidents.take_while(|incident| run.at.time - incident.stamp.time <= afterglow);
    told.or(fresh.min_by_key(|incident| incident.kind == IncidentKind::Hit))
}

/// Unless `all`, only evictions and refusals are news. Returns whether there was any.
fn draw_news(canvas: &mut Canvas, run: &Run, node: &Node, trouble: Option<Vec<String>>, line: Rect, all: bool) -> bool {
    let style = canvas.ink(SMALL).bold();
    if let Some(wordings) = trouble {
        let wordings =
            if node.health(run.at) == Health::Up { [&*wordings[0], "slow"] } else { [&*wordings[0], "down"] };
        return canvas.label(&wordings, line, style).is_some();
    }
    let Some(incident) =
        recent(run, node).filter(|it| all || matches!(it.kind, IncidentKind::Evicted | IncidentKind::Refused))
    else {
        return false;
    };
    if node.health(run.at) != Health::Up || run.replay.ending(run.at).is_some() {
        return false;
    }
    let name = run.data_name(incident.data);
    let verb =
        ["cache hit", "read from disk", "computed again", "evicted", "refused", "spilled"][incident.kind as usize];
    let why = match run.replay.kind(incident.stamp.event) {
        Some(EventKind::NotAdmitted { reason: Refusal::TooLarge, .. }) => ": too large",
        Some(EventKind::NotAdmitted { reason: Refusal::SameRdd, .. }) => ": it may not evict its own RDD",
        Some(EventKind::NotAdmitted { reason: Refusal::Busy, .. }) => ": the room is in use",
        _ if incident.kind == IncidentKind::Evicted => ", to make room",
        _ => "",
    };
    let wordings = [format!("{verb} {name}{why}"), format!("{verb} {name}"), verb.to_owned()];
    run.target(canvas, line, Subject::Event(incident.stamp.event), wordings[0].clone());
    let mut words = line;
    let sign = words.take_left(if line.w >= 140.0 { 34.0 } else { 0.0 });
    if sign.w > 0.0 {
        draw_sign(canvas, run, incident.kind, Rect::around(sign.at(0.44, 0.5), 30.0, 14.0));
    }
    canvas
        .label(&wordings, words, if incident.kind == IncidentKind::Hit { canvas.quiet(SMALL) } else { style })
        .is_some()
}

/// What became of a block: it slides out of memory, or up to a wall, or is read or made again.
fn draw_sign(canvas: &mut Canvas, run: &Run, kind: IncidentKind, area: Rect) {
    let (stroke, slide) = (Stroke::new(OUTLINE, canvas.palette.ink), area.w - area.h - 4.0);
    let (status, shift) = match kind {
        IncidentKind::Hit => (Status::Memory, 0.0),
        IncidentKind::Miss => (Status::Computing, 0.0),
        IncidentKind::DiskRead => (Status::Disk, 0.0),
        IncidentKind::Spilled => (Status::Disk, slide + 4.0),
        IncidentKind::Evicted => (Status::Passed, 4.0 + slide * run.travel(0)),
        IncidentKind::Refused => (Status::Passed, slide * run.travel(0)),
    };
    match kind {
        IncidentKind::Evicted => canvas.arrow(vec![area.at(0.0, 0.5), area.at(0.0, 0.5).moved(shift, 0.0)], stroke),
        IncidentKind::Refused => canvas.line([area.at(1.0, -0.2), area.at(1.0, 1.2)], Stroke { width: RING, ..stroke }),
        IncidentKind::Spilled => canvas.arrow(vec![area.at(0.0, 0.5), area.at(0.5, 0.5)], stroke),
        _ => canvas.arrow(vec![area.at(0.5, 0.5), area.at(1.0, 0.5)], stroke),
    }
    let block = Rect { w: area.h, ..area }.moved(shift, 0.0);
    canvas.piece(block, block, PieceState { status, ..PieceState::default() }, false);
}
