//! Many nodes: a tile or a cell each. One in trouble, or selected, keeps a label however small the rest get.

use super::{describe, draw_gauge, transfers::Traffic};
use crate::{
    index::{Activity, Load, Node, Subject},
    scene::{Curve, Rect, Stroke, canvas::Canvas, marks::Grid, numbers::grouped, rect, run::Run, theme::*},
    trace::Health,
    units::NodeId,
};

/// With more nodes than this, traffic is one figure.
const MOST_ROUTED: usize = 200;
const MOST_LABELS: usize = 6;
const MOST_ENLARGED: usize = 16;

pub(super) fn draw(canvas: &mut Canvas, run: &Run, mut area: Rect) {
    let (index, count) = (run.index, run.index.nodes.len());
    let mut words = area.take_bottom(if area.w < 640.0 { 2.0 * LINE } else { LINE } + 4.0);
    let tiles = Grid::fitting(area, count, 1.5, 4.0);
    let tiled = tiles.cell(0).w >= 46.0 && tiles.cell(0).h >= 34.0;
    let cells = if tiled { (0..count).map(|nth| tiles.cell(nth)).collect() } else { cells_by_rack(canvas, run, area) };

    let (mut busy, mut down, mut labelled, mut rebuilding) = (0u32, 0u32, Vec::new(), Vec::new());
    for (nth, node) in index.nodes_so_far(run.at).values().enumerate() {
        let (cell, id) = (cells[nth], node.info.node);
        let (hurt, load, trouble) = (node.health(run.at) != Health::Up, run.loads()[nth], run.trouble(node));
        busy += u32::from(!hurt && load.busy() > 0);
        down += u32::from(hurt);
        if tiled {
            draw_tile(canvas, run, node, load, cell)
        } else {
            draw_cell(canvas, run, id, load, cell)
        }
        run.target(canvas, cell, Subject::Node(id), describe(id, trouble.as_deref(), load));
        rebuilding.extend((load.recomputing() > 0).then_some((id, load, cell)));
        let stressed = run.stresses(|it| it.node == Some(id));
        if stressed || trouble.is_some() {
            labelled.push((!stressed, !hurt, nth, node));
        }
    }

    let group = |node: NodeId| match () {
        _ if tiled => index.node(node).map(|_| node),
        _ if count <= MOST_ROUTED => index.node(node).map(|node| NodeId(node.info.rack)),
        _ => None,
    };
    let traffic = Traffic::new(run, group).between_nodes();
    let center = |end: Option<NodeId>| {
        let members = index.nodes.keys().enumerate().filter(|(_, id)| group(**id) == end);
        members
            .map(|(nth, _)| cells[nth])
            .reduce(Rect::union)
            .map(|area| if tiled { area.at(0.8, 0.3) } else { area.center() })
    };
    traffic.draw(canvas, run, |from, to| {
        Curve::bowed(center(from).unwrap_or_default(), center(to).unwrap_or_default(), 0.08)
    });

    // The few nodes that rebuild something must not vanish among the many.
    for &(id, load, cell) in rebuilding.iter().filter(|_| !tiled && rebuilding.len() <= MOST_ENLARGED) {
        let mark = Rect::around(cell.center(), cell.w.max(14.0), cell.h.max(14.0));
        draw_cell(canvas, run, id, load, mark);
    }
    labelled.sort_by_key(|&(calm, up, nth, _)| (calm, up, nth));
    for (rank, &(_, _, nth, node)) in labelled.iter().enumerate() {
        mark_out(canvas, run, node, cells[nth], area, tiled, rank < MOST_LABELS);
    }
    let mut counts = format!("{} of {} nodes busy", grouped(busy), grouped(count as u64));
    if down > 0 {
        counts += &format!(", {} down", grouped(down));
    }
    words.take_top(4.0);
    canvas.text(&counts, Rect { h: LINE, ..words }, canvas.ink(SMALL));
    let style = if words.h < 2.0 * LINE { canvas.quiet(SMALL).right() } else { canvas.quiet(SMALL) };
    if tiled && words.h < 2.0 * LINE {
        canvas.label(&["on each node: busy cores above, memory below"], words, canvas.quiet(SMALL).centered());
    }
    canvas.label(
        &[if traffic.rate.0 > 0.0 { format!("network: about {}", traffic.rate) } else { "network: quiet".into() }],
        words.take_bottom(LINE),
        style,
    );
}

/// A cell for each node, in a block for each rack where racks are few enough to tell apart.
fn cells_by_rack(canvas: &mut Canvas, run: &Run, area: Rect) -> Vec<Rect> {
    let nodes = &run.index.nodes;
    let mut racks = indexmap::IndexMap::<u32, usize>::new();
    let seats: Vec<_> = nodes
        .values()
        .map(|node| {
            let rack = racks.entry(if nodes.len() <= MOST_ROUTED { node.info.rack } else { 0 });
            let (index, seats) = (rack.index(), rack.or_default());
            *seats += 1;
            (index, *seats - 1)
        })
        .collect();
    let (largest, blocks) = (racks.values().copied().max().unwrap_or(1), Grid::fitting(area, racks.len(), 1.2, GAP));
    let grids: Vec<_> = (0..racks.len())
        .map(|rack| {
            let block = blocks.cell(rack);
            if racks.len() == 1 {
                return square_cells(block, largest);
            }
            canvas.shape(block, 4.0, Some(canvas.palette.panel), Some(Stroke::new(HAIRLINE, canvas.palette.line)));
            square_cells(block.inset(block.w / 16.0, block.h / 16.0), largest)
        })
        .collect();
    seats.into_iter().map(|(rack, seat)| grids[rack].cell(seat)).collect()
}

fn square_cells(area: Rect, count: usize) -> Grid {
    let loose = Grid::fitting(area, count, 1.0, 0.0);
    let (cell, Grid { columns, rows, .. }) = (loose.cell(0), loose);
    let side = cell.w.min(cell.h);
    let area =
        Rect::around(area.center(), cell.w.min(side * 1.25) * columns as f32, cell.h.min(side * 1.25) * rows as f32);
    Grid { area, columns, rows, gap: (side / 6.0).min(4.0) }
}

fn draw_cell(canvas: &mut Canvas, run: &Run, node: NodeId, load: Load, cell: Rect) {
    let faded = run.fades(|it| it.node.is_none_or(|id| id == node));
    match load.main() {
        Some(activity) if cell.h >= 12.0 => canvas.core(cell, activity, load.recomputing() > 0, faded),
        Some(activity) => drop(canvas.work(cell, activity, load.recomputing() > 0, faded)),
        None => canvas.fill(cell, 0.0, canvas.palette.rule),
    }
}

fn draw_tile(canvas: &mut Canvas, run: &Run, node: &Node, load: Load, tile: Rect) {
    let (palette, hurt) = (canvas.palette, node.health(run.at) != Health::Up);
    let back = if hurt { palette.dead } else { palette.panel };
    canvas.shape(tile, 4.0, Some(back), Some(Stroke::new(HAIRLINE, palette.line)));
    let mut area = tile.inset(if tile.w > 64.0 { GAP } else { 4.0 }, if tile.h > 56.0 { 6.0 } else { 2.0 });
    let name = area.take_top(LINE).inset(-4.0, 0.0);
    canvas.chip(
        &[format!("n{}", node.info.node)],
        name,
        if hurt { canvas.ink(SMALL).bold() } else { canvas.ink(SMALL) },
        back,
    );
    if hurt {
        let side = area.h.min(28.0);
        return canvas.lost(Rect::around(area.center(), side, side));
    }
    let mut bars = area.take_bottom(44.0);
    draw_gauge(canvas, run, node, bars.take_bottom(bars.h * 0.36).inset(0.0, 0.5));
    bars.take_bottom(bars.h / 5.0);
    let width = bars.w;
    let slots = node.info.cores.max(load.busy()).max(1) as f32;
    let faded = run.fades(|it| it.node.is_none_or(|id| id == node.info.node));
    for (activity, again) in Activity::ALL.into_iter().flat_map(|activity| [(activity, false), (activity, true)]) {
        if let cores @ 1.. = load.0[usize::from(again)][activity as usize] {
            canvas.core(bars.take_left(width * cores as f32 / slots), activity, again, faded);
        }
    }
}

fn mark_out(canvas: &mut Canvas, run: &Run, node: &Node, cell: Rect, area: Rect, tiled: bool, label: bool) {
    let (id, hurt) = (node.info.node, node.health(run.at) != Health::Up);
    let least = if label { SMALL } else { GAP };
    let mark = Rect::around(cell.center(), cell.w.max(least), cell.h.max(least));
    if hurt && !tiled {
        canvas.lost(mark);
    } else {
        canvas.frame(mark, 4.0, Stroke::new(RING, if hurt { LOST } else { canvas.palette.ink }));
    }
    let text = match (run.trouble(node), tiled) {
        (Some(_), true) if hurt => return,
        (Some(trouble), true) => vec![trouble, "slow".into()],
        (Some(trouble), false) => vec![format!("n{id} {trouble}")],
        (None, true) => return,
        (None, false) => vec![format!("n{id}")],
    };
    let style = canvas.ink(SMALL).bold();
    // Its neighbours often take over its work, so the label stands clear of its row.
    let (y, page) =
        (if mark.y - LINE >= area.y { mark.y - LINE + 2.0 } else { mark.bottom() - 2.0 }, canvas.palette.page);
    let (left, right) = (
        rect(area.x, y, mark.x - 3.0 - area.x, LINE),
        rect(mark.right() + 3.0, y, area.right() - mark.right() - 3.0, LINE),
    );
    if tiled {
        canvas.chip(&text, rect(cell.x, cell.bottom() - SMALL - 1.0, cell.w, SMALL), style.centered(), page);
    } else if label && canvas.chip(&text, right, style, page).is_none() {
        canvas.chip(&text, left, style.right(), page);
    }
}
