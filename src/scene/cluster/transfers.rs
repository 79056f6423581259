//! What crosses the network now, merged into routes.

use std::collections::BTreeMap;

use crate::{
    replay::{Activity, story::BeatKind},
    scene::{Curve, Stroke, canvas::Canvas, run::Run, theme::*},
    trace::Place,
    units::{Bytes, NodeId, Rate},
};

const MOST_ROUTES: usize = 12;

/// A node or a group of them, or else the driver.
type End = Option<NodeId>;

#[derive(Clone)]
pub(super) struct Traffic {
    /// The heaviest first. Each says whether it ends on a disk.
    routes: Vec<((End, End, bool), Bytes)>,
    pub rate: Rate,
}

impl Traffic {
    /// `group` gives a node's end of a route, if it has one.
    pub fn new(run: &Run, group: impl Fn(NodeId) -> Option<NodeId>) -> Self {
        let (tasks, stride) = run.running();
        let (mut routes, mut rate) = (BTreeMap::<_, Bytes>::new(), 0.0);
        let end = |place: Place| if place == Place::Driver { Some(None) } else { group(place.node()?).map(Some) };
        for (flow, life) in run.flows(&tasks).into_iter().filter(|(flow, _)| flow.crosses_network()) {
            let lasts = life.end.map_or(0.0, |end| (end.time - life.start.time).seconds());
            rate += if lasts > 0.0 { flow.bytes.as_f64() / lasts } else { 0.0 };
            if let (Some(from), Some(to)) = (end(flow.from), end(flow.to))
                && from != to
            {
                *routes.entry((from, to, Activity::of_flow(flow) == Activity::Disk)).or_default() += flow.bytes;
            }
        }
        let mut routes = Vec::from_iter(routes);
        routes.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
        Self { routes, rate: Rate((rate * stride as f64).round()) }
    }

    pub fn between_nodes(&self) -> Self {
        let routes = self.routes.iter().filter(|((from, to, _), _)| from.is_some() && to.is_some());
        Self { routes: routes.copied().collect(), rate: self.rate }
    }

    pub fn draw(&self, canvas: &mut Canvas, run: &Run, path: impl Fn(End, End) -> Curve) {
        let routes = self.routes.iter().take(MOST_ROUTES);
        let curves: Vec<_> = routes.map(|&((from, to, stored), _)| (path(from, to), stored)).collect();
        for (curve, _) in &curves {
            canvas.arrow(curve.points(), Stroke::new(HATCH_WIDTH, NETWORK));
        }
        for (nth, (curve, stored)) in curves.iter().enumerate().filter(|_| run.page.cue.kind != BeatKind::Repeat) {
            let at = curve.at(0.1 + 0.8 * run.travel(nth));
            match stored {
                true => canvas.cylinder(crate::scene::Rect::around(at, 12.0, 14.0), DISK),
                false => canvas.traveller(at, NETWORK),
            }
        }
    }
}
