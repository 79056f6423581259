//! Which node "Kill a node" kills, and when, so that there is something to lose.

use crate::{
    index::{Node, Selection, Subject, TraceIndex},
    scenario::{FaultSpec, Override, Target, When},
    scene::Show,
    trace::{BlockId, FaultKind, Health, Moment},
    units::{NodeId, SimTime},
};

pub fn fault(kind: FaultKind, node: NodeId, time: SimTime) -> Override {
    Override::Fault(FaultSpec { kind, node: Target::Node(node), at: When::Exactly(Moment::Time(time)) }.to_string())
}

pub fn at(node: NodeId, time: SimTime) -> Override {
    fault(FaultKind::Crash { lasts: None }, node, time)
}

/// The node that a selection is, or is on.
pub fn node_of(show: &Show, selection: Selection) -> Option<NodeId> {
    match selection.subject {
        Subject::Node(node) | Subject::Copy { node, .. } => Some(node),
        Subject::Task(task) => Some(show.runs.get(selection.run)?.task(task)?.info.node),
        _ => None,
    }
}

/// A node that the user names dies now, if the run is still going. Otherwise the one with most to lose does.
pub fn aim(run: &TraceIndex, named: Option<NodeId>, now: SimTime) -> Option<(NodeId, SimTime)> {
    let at_once = if now < run.end() { named.or_else(|| most_at_stake(run, now)) } else { None };
    at_once.map(|node| (node, now)).or_else(|| costly_moment(run, named))
}

fn most_at_stake(run: &TraceIndex, now: SimTime) -> Option<NodeId> {
    let at = run.at(now);
    let mut held = foldhash::HashMap::<NodeId, usize>::default();
    let is_result = |data| matches!(data, BlockId::MapOutput { .. } | BlockId::Rdd { .. });
    for copy in run.copies.iter().filter(|copy| is_result(copy.data) && copy.life.holds(at)) {
        *held.entry(copy.node).or_default() += 1;
    }
    // What a node holds matters only while some task has still to start or to end.
    let is_needed = run.tasks.values().any(|task| !task.life.ended(at));
    let stake = |node: &&Node| (held.get(&node.info.node).copied().unwrap_or(0), run.running(node, at).count());
    let up = run.nodes.values().rev().filter(|node| is_needed && node.health(at) == Health::Up);
    up.max_by_key(stake).filter(|node| stake(node) != (0, 0)).map(|node| node.info.node)
}

/// Just after a node has written its last shuffle file, before that is fetched. Without one, during its last task.
pub fn costly_moment(run: &TraceIndex, named: Option<NodeId>) -> Option<(NodeId, SimTime)> {
    let survives = |node| run.node(node).is_some_and(|it| it.health(run.latest()) == Health::Up);
    let may_die = |node| named.map_or_else(|| survives(node), |named| named == node);
    let file = run.copies.iter().rfind(|copy| matches!(copy.data, BlockId::MapOutput { .. }) && may_die(copy.node));
    let (node, from, to) = match file {
        Some(file) => {
            let written =
                run.tasks.values().filter(|task| task.info.node == file.node).filter_map(|task| task.life.end);
            let from = written.map(|end| end.time).filter(|end| *end >= file.life.start.time).min()?;
            (file.node, from, run.trace().events.get(run.at(from).seen)?.time)
        }
        None => {
            let task = run.tasks.values().rfind(|task| may_die(task.info.node))?;
            (task.info.node, task.life.start.time, task.life.until(run.latest()))
        }
    };
    Some((node, from + (to - from) * 0.5))
}
