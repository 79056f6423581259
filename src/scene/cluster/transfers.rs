//! What crosses the network now, merged into routes.

use std::collections::BTreeMap;

use crate::{
    captions::CaptionKind,
    index::Activity,
    scene::{Curve, Rect, Stroke, canvas::Canvas, run::Run, theme::*},
    trace::Place,
    units::{Bytes, NodeId, Rate},
};

const MOST_ROUTES: usize = 12;

/// A node or a group of them, or else the driver.
type End = Option<NodeId>;

pub(super) struct Traffic {
    /// The heaviest first. Each says whether it ends on a disk.
    routes: Vec<((End, End, bool), Bytes)>,
    /// An estimate, as it takes each flow to be steady and may see only some.
    pub rate: Rate,
}

impl Traffic {
    /// `group` gives a node's end of a route, if it has one.
    pub fn new(run: &Run, group: impl Fn(NodeId) -> Option<NodeId>) -> Self {
        let (mut routes, mut rate) = (BTreeMap::<_, Bytes>::new(), 0.0);
        let end = |place: Place| if place == Place::Driver { Some(None) } else { group(place.node()?).map(Some) };
        for (life, alike) in run.movements() {
            let lasts =
                life.end.filter(|_| life.holds(run.at)).map_or(0.0, |end| (end.time - life.start.time).seconds());
            for flow in run.index.flows(life.start).iter().filter(|flow| flow.crosses_network()) {
                rate += if lasts > 0.0 { flow.bytes.as_f64() * alike as f64 / lasts } else { 0.0 };
                if let Some((from, to)) =
                    end(flow.from).and_then(|from| Some((from, end(flow.to)?))).filter(|(from, to)| from != to)
                {
                    *routes.entry((from, to, Activity::of_flow(flow) == Activity::Disk)).or_default() += flow.bytes;
                }
            }
        }
        let mut routes = Vec::from_iter(routes);
        routes.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
        Self { routes, rate: Rate(f64::round(rate)) }
    }

    pub fn between_nodes(mut self) -> Self {
        self.routes.retain(|((from, to, _), _)| from.is_some() && to.is_some());
        self
    }

    pub fn draw(&self, canvas: &mut Canvas, run: &Run, path: impl Fn(End, End) -> Curve) {
        let routes = self.routes.iter().take(MOST_ROUTES);
        let curves: Vec<_> = routes.map(|&((from, to, stored), _)| (path(from, to), stored)).collect();
        for (curve, _) in &curves {
            canvas.arrow(curve.points(), Stroke::new(HATCH_WIDTH, NETWORK));
        }
        for (nth, (curve, stored)) in curves.iter().enumerate().filter(|_| run.page.cue.kind != CaptionKind::Repeat) {
            let at = curve.at(0.1 + 0.8 * run.travel(nth));
            match stored {
                true => canvas.cylinder(Rect::around(at, 12.0, 14.0), DISK),
                false => canvas.traveller(at, NETWORK),
            }
        }
    }
}
