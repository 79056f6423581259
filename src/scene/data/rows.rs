//! Which nodes get a row of their own.

use indexmap::IndexSet;

use super::columns::{Columns, Plan};
use crate::{
    index::{At, Node, TraceIndex},
    units::NodeId,
};

/// The tasks of a stage among which rows are chosen, apart from those that run again.
const FIRST_PARTITIONS: u32 = 8;

/// At most `most` nodes, in order: all if they fit, and else those that matter, with a row left for the rest.
pub(super) fn choose(
    index: &TraceIndex,
    plan: &Plan,
    columns: &Columns,
    selected: Option<NodeId>,
    most: usize,
) -> Vec<NodeId> {
    let end = At { seen: plan.events.end.index(), ..index.latest() };
    let nodes = index.nodes_so_far(end);
    if nodes.len() <= most {
        return nodes.keys().copied().collect();
    }
    let room = most.saturating_sub(2).max(2);
    let stages = columns.levels.iter().flat_map(|level| &level.stages).filter_map(|id| index.stage(*id));
    let tasks = stages.flat_map(|stage| &stage.tasks).filter_map(|id| index.task(*id));
    let (mut again, mut first) = (IndexSet::new(), Vec::new());
    for task in tasks.filter(|task| task.plan.is_some()) {
        if task.recomputed() || task.info.speculative || !task.succeeded() {
            again.insert(task.info.node);
        } else if task.info.partition < FIRST_PARTITIONS {
            first.push((task.info.partition, task.info.node));
        }
    }
    first.sort_by_key(|(partition, _)| *partition);
    // The node whose health or speed changed last comes first.
    let changed = |node: &Node| {
        let (health, speed) = (node.healths.until(end).last(), node.slowdowns.until(end).last());
        health.map(|(event, _)| *event).max(speed.map(|(event, _)| *event))
    };
    let mut troubled = Vec::from_iter(nodes.values().filter_map(|node| Some((changed(node)?, node.info.node))));
    troubled.sort_unstable();
    let troubled = troubled.into_iter().rev().map(|(_, node)| node).take(room / 2);

    let mut chosen = IndexSet::<_>::from_iter(selected.filter(|node| nodes.keys().any(|it| it == node)));
    let usual = first.into_iter().map(|(_, node)| node).chain(nodes.keys().copied());
    chosen.extend(troubled.chain(again.into_iter().take(2)).chain(usual.take(64 * room)));
    chosen.truncate(room);
    chosen.sort();
    Vec::from_iter(chosen)
}
