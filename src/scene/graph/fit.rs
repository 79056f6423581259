//! Chooses among the layouts of a graph: the most detailed that fits, with the fewest crossings.

use super::{
    label::Height,
    layout::{LARGE, Layout, Manner},
    model::Model,
    steps::{Detail, Steps},
};
use crate::{index::TraceIndex, scene::Size, units::RddId};

/// The most that a small graph is enlarged.
pub(super) const MOST_ZOOM: f32 = 1.6;
/// How many groups are tried the other way up.
const MOST_FLIPS: usize = 12;

/// What a layout is made for.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// It folds and wraps to fit this, if it can.
    pub room: Size,
    /// Every RDD has a box of its own, in every round.
    pub unfolded: bool,
}

/// How many times the room a layout needs, and at least 1.
pub(super) fn excess(layout: &Layout, room: Size) -> f32 {
    (layout.size.width / room.width).max(1.0) * (layout.size.height / room.height).max(1.0)
}

/// With `only`, of just those RDDs, which are ascending.
pub(in crate::scene) fn fitting(index: &TraceIndex, only: Option<&[RddId]>, options: Options) -> Layout {
    use {Detail::*, Height::*};
    let Options { room, unfolded } = options;
    let steps = Steps::of(index, only, !unfolded);
    let model = |detail| {
        let mut steps = steps.clone();
        steps.merge_chains(index, detail);
        Model::new(index, steps)
    };
    let usual = if room.height < 360.0 { Low } else { Usual };
    let manner = |wraps, height| Manner { width: room.width, wraps, height, stretch: 1.0, flipped: Vec::new() };
    let sparest = model(if unfolded { Written } else { Essential });
    if sparest.items.len() > LARGE {
        return Layout::new(index, sparest, &manner(true, usual));
    }

    let zoom = |it: &Layout| (room.width / it.size.width).min(room.height / it.size.height).min(MOST_ZOOM);
    let excess = |it: &Layout| excess(it, room);
    let mut ways =
        vec![(Written, false, usual), (Named, false, usual), (Essential, false, usual), (Essential, false, Low)];
    ways.extend([(Named, true, usual), (Essential, true, usual), (Essential, true, Low)]);
    ways.dedup();
    let mut best: Option<(Layout, Manner)> = None;
    for (detail, wraps, height) in ways.into_iter().filter(|way| !unfolded || way.0 == Essential) {
        let model = if detail == Essential { sparest.clone() } else { model(detail) };
        if model.items.len() > LARGE {
            continue;
        }
        let layout = Layout::new(index, model, &manner(wraps, height));
        let fits = excess(&layout) <= 1.0;
        if fits || best.as_ref().is_none_or(|(best, _)| excess(&layout) * if wraps { 1.1 } else { 1.02 } < excess(best))
        {
            best = Some((layout, manner(wraps, height)));
        }
        if fits {
            break;
        }
    }
    let (mut layout, mut manner) = best.expect("the sparest model is not large");

    // Room to spare goes to the partitions.
    let tall = Layout::new(index, layout.model.clone(), &Manner { height: Tall, ..manner.clone() });
    if zoom(&tall) >= (zoom(&layout) * 0.8).max(1.0) {
        (layout, manner.height) = (tall, Tall);
    }
    // A group is laid out before its neighbours are, so it may have its links in the wrong order for them.
    let model = layout.model.clone();
    let inside = |group: usize, item: usize| model.groups_around(item).any(|it| it == group);
    let crossed =
        |&group: &usize| model.links.iter().filter(|it| inside(group, it.from) != inside(group, it.to)).count() > 1;
    for group in (0..model.groups.len()).filter(crossed).take(MOST_FLIPS) {
        if layout.crossings == 0 {
            break;
        }
        manner.flipped.push(group);
        let other = Layout::new(index, model.clone(), &manner);
        if other.crossings < layout.crossings && excess(&other) <= excess(&layout) {
            layout = other;
        } else {
            manner.flipped.pop();
        }
    }
    // Width to spare goes to the gaps.
    let has_room = !manner.wraps && zoom(&layout) >= 1.0;
    let stretches = [2.6, 2.0, 1.6, 1.3].into_iter().filter(|_| has_room);
    let mut wider = stretches.map(|stretch| Layout::new(index, model.clone(), &Manner { stretch, ..manner.clone() }));
    let wider = wider.find(|wider| zoom(wider) >= zoom(&layout) - 0.001 && wider.pinched() <= layout.pinched());
    wider.unwrap_or(layout)
}
