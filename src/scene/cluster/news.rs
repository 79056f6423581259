//! What has lately become of a node's blocks: hits, misses, evictions and refusals, each with its sign.

use crate::{
    index::{Incident, IncidentKind, Node, PartitionState, Status, Subject},
    scene::{Rect, Stroke, canvas::Canvas, run::Run, theme::*},
    trace::{EventKind, Health, Refusal},
    units::SimTime,
};

pub(super) const ROW: f32 = LINE + 2.0;
/// How far back to look for incidents.
const RECENT: usize = 32;

/// The incident that the caption names, or else a recent one. A hit gives way to anything worse.
fn recent<'a>(run: &Run, node: &'a Node) -> Option<&'a Incident> {
    let afterglow = (run.index.end() - SimTime::ZERO) * AFTERGLOW_SHARE;
    let incidents = node.incidents_so_far(run.at).iter().rev().take(RECENT);
    let told = incidents.clone().find(|incident| {
        let subject = Subject::Copy { node: node.info.node, data: incident.data };
        incident.kind != IncidentKind::Hit && run.leading().is_some_and(|it| it.subject == subject)
    });
    let fresh = incidents.take_while(|incident| run.at.time - incident.stamp.time <= afterglow);
    told.or(fresh.min_by_key(|incident| incident.kind == IncidentKind::Hit))
}

/// Unless `all`, only evictions and refusals are news. Returns whether there was any.
pub(super) fn draw_latest(canvas: &mut Canvas, run: &Run, node: &Node, line: Rect, all: bool) -> bool {
    let live = node.health(run.at) == Health::Up && run.index.ending(run.at).is_none();
    let news = recent(run, node).filter(|it| all || matches!(it.kind, IncidentKind::Evicted | IncidentKind::Refused));
    news.is_some_and(|incident| live && draw_row(canvas, run, &[incident], line, incident.kind != IncidentKind::Hit))
}

/// The kinds of incident that a node ever has.
pub(super) fn kinds(node: &Node) -> Vec<IncidentKind> {
    let storage = node.storage.last().unwrap_or_default();
    IncidentKind::ALL.into_iter().filter(|&kind| storage.incidents(kind) > 0).collect()
}

/// A row for each of [`kinds`], with its latest blocks. What has only just happened is bold.
pub(super) fn draw_log(canvas: &mut Canvas, run: &Run, node: &Node, mut area: Rect) {
    let fresh = recent(run, node).filter(|_| run.index.ending(run.at).is_none()).map(|incident| incident.kind);
    for kind in kinds(node) {
        let alike = node.incidents_so_far(run.at).iter().rev().take(RECENT).filter(|incident| incident.kind == kind);
        let most = if matches!(kind, IncidentKind::Evicted | IncidentKind::Spilled) { 1 } else { 2 };
        draw_row(canvas, run, &Vec::from_iter(alike.take(most)), area.take_top(ROW + 4.0), fresh == Some(kind));
    }
}

/// Incidents of one kind, the latest first. Returns whether there was room to tell of any.
fn draw_row(canvas: &mut Canvas, run: &Run, incidents: &[&Incident], mut line: Rect, bold: bool) -> bool {
    let Some(&&Incident { stamp, kind, data }) = incidents.first() else { return false };
    let verb = ["cache hit", "read from disk", "computed again", "evicted", "no room for", "spilled"][kind as usize];
    let why = match run.index.kind(stamp.event) {
        Some(EventKind::NotAdmitted { reason: Refusal::TooLarge, .. }) => ": too large".into(),
        Some(EventKind::NotAdmitted { reason: Refusal::SameRdd, .. }) => ": may not evict its own RDD".into(),
        Some(EventKind::NotAdmitted { reason: Refusal::Busy, .. }) => ": the room is in use".into(),
        _ if kind != IncidentKind::Evicted => String::new(),
        _ => match run.index.newcomer(stamp.event) {
            Some(newcomer) => format!(", to make room for {}", run.data_name(newcomer)),
            None => ", to make room".into(),
        },
    };
    let mut names = Vec::from_iter(incidents.iter().rev().map(|incident| run.data_name(incident.data)));
    names.dedup();
    let (all, name) = (names.join(", "), run.data_name(data));
    // The sign shows that a block found no room, but not why.
    let brief = if kind == IncidentKind::Refused { format!("{name}{why}") } else { format!("{verb} {name}") };
    let wordings = [format!("{verb} {all}{why}"), format!("{verb} {name}{why}"), brief, verb.into()];
    run.target(canvas, line, Subject::Event(stamp.event), wordings[0].clone());
    let sign = line.take_left(if line.w >= 140.0 { 36.0 } else { 0.0 });
    if sign.w > 0.0 {
        let along = if bold { run.travel(0) } else { 0.9 };
        draw_sign(canvas, kind, along, Rect::around(sign.at(0.42, 0.5), 30.0, 14.0));
    }
    canvas.label(&wordings, line, if bold { canvas.ink(SMALL).bold() } else { canvas.ink(SMALL) }).is_some()
}

/// What became of a block: it slides out of memory, or up to a wall, or is read or made again.
fn draw_sign(canvas: &mut Canvas, kind: IncidentKind, along: f32, area: Rect) {
    let (stroke, slide) = (Stroke::new(OUTLINE, canvas.palette.ink), area.w - area.h - 4.0);
    let (status, shift) = match kind {
        IncidentKind::Hit => (Status::Memory, 0.0),
        IncidentKind::Miss => (Status::Computing, 0.0),
        IncidentKind::DiskRead => (Status::Disk, 0.0),
        IncidentKind::Spilled => (Status::Disk, slide + 4.0),
        IncidentKind::Evicted => (Status::Passed, 4.0 + slide * along),
        IncidentKind::Refused => (Status::Passed, slide * along),
    };
    match kind {
        IncidentKind::Evicted => canvas.arrow(vec![area.at(0.0, 0.5), area.at(0.0, 0.5).moved(shift, 0.0)], stroke),
        IncidentKind::Refused => canvas.line([area.at(1.0, -0.2), area.at(1.0, 1.2)], Stroke { width: RING, ..stroke }),
        IncidentKind::Spilled => canvas.arrow(vec![area.at(0.0, 0.5), area.at(0.5, 0.5)], stroke),
        _ => canvas.arrow(vec![area.at(0.5, 0.5), area.at(1.0, 0.5)], stroke),
    }
    let block = Rect { w: area.h, ..area }.moved(shift, 0.0);
    canvas.piece(block, block, PartitionState { status, ..PartitionState::default() }, false);
}
