//! The index agrees with reading the trace from its start.

use std::collections::{BTreeMap, BTreeSet};

use rddlab::{
    index::{At, Status, StorageKind, TraceIndex},
    trace::{BlockId, EventKind, Medium, Moment, Origin},
    units::{Bytes, NodeId, SimTime},
};

use crate::{
    programs::{Setup, scans},
    shows::{Show, comparison, gallery},
};

fn small_runs() -> impl Iterator<Item = &'static TraceIndex> {
    gallery().iter().flat_map(|(_, show)| &show.runs).filter(|run| run.nodes.len() <= 8)
}

#[test]
fn seeking_finds_the_tasks_and_blocks_that_reading_every_event_finds() {
    for index in small_runs() {
        let mut running = BTreeMap::new();
        let mut memory: BTreeMap<NodeId, Vec<(BlockId, Bytes)>> = BTreeMap::new();
        for (id, event) in index.trace().iter() {
            match &event.kind {
                EventKind::TaskStarted(info) => drop(running.insert(info.task, info.node)),
                EventKind::TaskEnded { task, .. } => drop(running.remove(task)),
                &EventKind::Stored { node, data, medium: Medium::Memory, bytes, .. } => {
                    memory.entry(node).or_default().push((data, bytes));
                }
                EventKind::Dropped { node, data, medium: Medium::Memory, .. } => {
                    memory.entry(*node).or_default().retain(|(held, _)| held != data);
                }
                EventKind::TaskPlanned { steps, .. } => {
                    for step in steps {
                        let Origin::Cached { node, medium: Medium::Memory } = step.origin else { continue };
                        let used = BlockId::Rdd { rdd: step.rdd, partition: step.partition };
                        memory.entry(node).or_default().sort_by_key(|(held, _)| *held == used);
                    }
                }
                _ => {}
            }
            let at = At { time: event.time, seen: id.index() + 1 };
            for (id, node) in index.nodes.iter().filter(|_| id.0 % 7 == 0) {
                let expected = BTreeSet::from_iter(running.iter().filter(|(_, on)| *on == id).map(|(task, _)| *task));
                assert_eq!(BTreeSet::from_iter(index.running(node, at).map(|(_, task)| task.info.task)), expected);

                let expected = memory.get(id).cloned().unwrap_or_default();
                let pooled = index.in_memory(node, at).into_iter().filter(|copy| copy.medium == Medium::Memory);
                assert_eq!(Vec::from_iter(pooled.map(|copy| (copy.data, copy.bytes))), expected, "in LRU order");
                assert_eq!(
                    node.storage.at(at).bytes(StorageKind::Pool),
                    expected.iter().map(|(_, bytes)| *bytes).sum()
                );
            }
        }
    }
}

#[test]
fn the_core_time_in_the_stacked_timeline_is_that_of_the_tasks() {
    for index in small_runs() {
        let spent: f64 = index.tasks.values().map(|task| task.life.elapsed(index.latest()).seconds()).sum();
        let mean = index.usage.mean(SimTime::ZERO, index.end()).busy();
        assert!((mean * index.end().seconds() - spent).abs() <= 1e-6 * spent, "{}", index.label());
    }
}

#[test]
fn the_count_of_recomputed_tasks_is_the_reports() {
    let Show { runs, costs, .. } = comparison();
    for (run, cost) in runs.iter().zip(costs) {
        assert_eq!(u64::from(run.counts.at(run.latest()).recomputed), cost.report.recomputed_tasks);
    }
    assert!(costs[0].report.recomputed_tasks > 0);
}

#[test]
fn a_partition_is_stored_then_lost_then_rebuilt() {
    let show = Show::of([Setup::on(4).crash(2, Moment::Iteration(2)).run(scans(8, 3))]);
    let (index, points) = (&show.runs[0], show.rdd("points"));
    let held = index.in_memory(&index.nodes[2], index.faults[0].before());
    let BlockId::Rdd { partition, .. } = held[0].data else { panic!("the node held a block") };
    let states = index.rdds[&points].partitions.get(partition).unwrap().states.until(index.latest());
    let mut track = Vec::from_iter(states.iter().map(|(_, state)| (state.status, state.rebuilt)));
    track.dedup();
    let (computing, stored) = (Status::Computing, Status::Memory);
    assert_eq!(track, [(computing, false), (stored, false), (Status::Lost, false), (computing, true), (stored, true)]);
    assert_eq!(index.rdds[&points].cached.at(index.latest()), 8);
}

#[test]
fn the_rounds_of_a_loop_fold_and_the_steps_before_it_do_not() {
    let index = &comparison().runs[0];
    let named = index
        .folds
        .iter()
        .filter_map(|fold| Some((index.rdds[&fold.members[0]].info.name.as_deref()?, fold.members.len())));
    assert_eq!(Vec::from_iter(named), [("edges", 1), ("links", 1), ("ranks", 1), ("shares", 4), ("ranks", 4)]);
}
