//! The machines: cards while they are few, then tiles, then cells, by the room that each gets.

mod blocks;
mod card;
mod crowd;
mod disk;
mod news;
mod transfers;

use super::{
    Curve, Point, Rect, Stroke, canvas::Canvas, marks::Grid, numbers::counted, point, rect, run::Run, theme::*,
};
use crate::{
    index::{IncidentKind, Load, Node, StorageKind, Subject},
    trace::{EventKind, FaultKind},
    units::NodeId,
};

pub(super) const MOST_CARDS: usize = 8;
const LEAST_CARD: f32 = 80.0;

pub(super) fn draw(canvas: &mut Canvas, run: &Run, area: Rect) {
    // Nodes that join later have their place from the start.
    let count = run.index.nodes.len();
    let rows = if count > 3 && area.w / count as f32 * 1.2 < area.h { 2 } else { 1 };
    if count <= MOST_CARDS && area.w / count.div_ceil(rows).max(1) as f32 >= LEAST_CARD {
        draw_cards(canvas, run, area, rows);
    } else {
        crowd::draw(canvas, run, area);
    }
}

/// Cards face a channel, and everything that travels goes through it.
fn draw_cards(canvas: &mut Canvas, run: &Run, mut area: Rect, rows: usize) {
    let count = run.index.nodes.len().max(1);
    let (columns, channel_height) = (count.div_ceil(rows), (area.h / 6.0).clamp(36.0, 88.0));
    let height = ((area.h - channel_height) / rows as f32).min(if area.w < 480.0 { 160.0 } else { 340.0 });
    area = Rect::around(area.center(), area.w, height * rows as f32 + channel_height);
    let (upper, channel) = (area.take_top(height), area.take_top(channel_height));
    let gap = if area.w < 480.0 { GAP } else { 2.0 * GAP };
    let card =
        |nth: usize| Grid { area: if nth < columns { upper } else { area }, columns, rows: 1, gap }.cell(nth % columns);
    for (nth, node) in run.index.nodes_so_far(run.at).values().enumerate() {
        card::draw(canvas, run, node, run.loads()[nth], card(nth));
    }

    let driver = draw_driver(canvas, run, channel, card(0).w * 0.62);
    // Each port, with the point in the channel that a route leaves it by.
    let port = |node: Option<NodeId>| -> [Point; 2] {
        let Some(nth) = node.and_then(|node| run.index.nodes.get_index_of(&node)) else {
            return [driver.at(1.0, 0.5), driver.at(1.0, 0.5).moved(GAP, 0.0)];
        };
        let x = card(nth).at(if nth % columns == 0 { 0.8 } else { 0.5 }, 0.0).x;
        let (edge, depth) = if nth < columns { (channel.y, 0.8) } else { (channel.bottom(), 0.2) };
        [point(x, edge), point(x, channel.at(0.0, depth).y)]
    };
    let traffic = transfers::Traffic::new(run, Some);
    traffic.draw(canvas, run, |from, to| {
        let ([start, leave], [end, arrive]) = (port(from), port(to));
        let shift = (end.x - start.x).clamp(-6.0, 6.0) * f32::from(from.is_some() && to.is_some());
        Curve([start.moved(shift, 0.0), leave.moved(shift, 0.0), arrive.moved(-shift, 0.0), end.moved(-shift, 0.0)])
    });
}

fn draw_driver(canvas: &mut Canvas, run: &Run, room: Rect, most_width: f32) -> Rect {
    let (index, at) = (run.index, run.at);
    let dead = index.faults.iter().take_while(|fault| at.has_seen(fault.event)).any(|fault| {
        matches!(index.kind(fault.event), Some(EventKind::FaultFired { kind: FaultKind::DriverCrash, .. }))
    });
    let returned = index.jobs_so_far(at).last().and_then(|(_, job)| job.returned.get(at));
    let long = match returned {
        _ if dead => "driver dead".to_owned(),
        Some(bytes) => format!("driver: {bytes} of results"),
        None => "driver".to_owned(),
    };
    let style = canvas.ink(SMALL).centered();
    let words = if style.width(&long) + SMALL <= most_width { &long } else { "driver" };
    let pill = rect(room.x, room.center().y - 12.0, style.width(words) + SMALL, 24.0);
    let fill = if dead { LOST } else { canvas.palette.panel };
    canvas.shape(pill, 12.0, Some(fill), Some(Stroke::new(HAIRLINE, canvas.palette.line)));
    canvas.text(words, pill, style.colored(fill.ink()));
    run.ring(canvas, pill, 12.0, |it| it.subject == Subject::Driver);
    run.target(canvas, pill, Subject::Driver, format!("The {long}"));
    pill
}

fn incident_noun(kind: IncidentKind, count: u32) -> String {
    match kind {
        IncidentKind::Hit => counted(count, "hit"),
        IncidentKind::DiskRead => counted(count, "disk read"),
        IncidentKind::Miss => format!("{count} computed again"),
        IncidentKind::Evicted => format!("{count} evicted"),
        IncidentKind::Refused => format!("{count} found no room"),
        IncidentKind::Spilled => counted(count, "spill"),
    }
}

/// The whole cluster's memory in words.
pub(super) fn summary(run: &Run) -> String {
    if !run.index.knows_blocks() {
        return "the log has no block updates".into();
    }
    let storage = run.index.storage.at(run.at);
    let mut parts =
        vec![format!("{} in memory", storage.bytes(StorageKind::Pool) + storage.bytes(StorageKind::OtherMemory))];
    let kinds = IncidentKind::ALL.into_iter().filter(|&kind| storage.incidents(kind) > 0);
    parts.extend(kinds.map(|kind| incident_noun(kind, storage.incidents(kind))));
    parts.join(", ")
}

fn describe(node: NodeId, trouble: Option<&str>, load: Load) -> String {
    match trouble {
        Some(trouble) => format!("Node n{node}: {trouble}"),
        None => format!("Node n{node}, running tasks: {}", load.busy()),
    }
}

/// Blocks from the left, and the memory of running tasks from the right.
fn draw_gauge(canvas: &mut Canvas, run: &Run, node: &Node, track: Rect) {
    let (storage, palette) = (node.storage.at(run.at), canvas.palette);
    let pool = node.sizes.get(run.at).map_or(node.info.pool, |(pool, _)| pool);
    let blocks = storage.bytes(StorageKind::Pool).as_f64() / node.capacity(run.at).as_f64().max(1.0);
    let files = storage.bytes(StorageKind::OtherMemory).as_f64() / pool.as_f64().max(1.0);
    let width = |share: f64| if share > 0.0 { (track.w * share.min(1.0) as f32).max(2.0) } else { 0.0 };
    let mut rest = track;
    canvas.fill(track, 2.0, palette.page);
    canvas.fill(rest.take_left(width(blocks + files)), 2.0, MEMORY);
    canvas.fill(rest.take_right(width(storage.execution.as_f64() / pool.as_f64().max(1.0))), 2.0, COMPUTE);
    canvas.frame(track, 2.0, Stroke::new(HAIRLINE, palette.line));
}
