//! Very long lineages: no stack overflows, and the work grows with the depth.

use rddlab::{api::Rdd, trace::*};

use crate::{lesson::*, log::*};

type Link = fn(Rdd<(i32, u32)>) -> Rdd<(i32, u32)>;

const DEPTH: u32 = 100_000;

/// Caches the end of a chain, loses a node, and asks again. Gives the events and steps in the trace.
fn run_and_recover(strategy: Strategy, links: u32, link: Link) -> usize {
    let sc = Lesson::on(2, 1).strategy(strategy).start();
    let end = (0..links).fold(sc.parallelize([(0, 0), (1, 0)], 2), |rdd, _| link(rdd)).cache();
    let answer = [(0, links), (1, links)];
    assert_eq!(end.collect().unwrap(), answer);
    strike(&sc, CRASH, 1);
    assert_eq!(end.collect().unwrap(), answer);

    let log = Log::finish(sc);
    assert!(strategy != Strategy::Lineage || log.tasks_of(1).any(|task| task.repeats == Some(Repeat::Lost)));
    log.events.len() + log.tasks.iter().map(|task| task.steps.len()).sum::<usize>()
}

fn grows_with_depth(strategy: Strategy, links: u32, link: Link) {
    // A recursion as deep as the lineage would need far more than this.
    let runs = std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(move || [links / 100, links].map(|links| run_and_recover(strategy, links, link)));
    let [shallow, deep] = runs.unwrap().join().unwrap();
    assert!(deep <= shallow * 105, "{strategy}: {shallow} grows to {deep} at 100 times the depth");
}

fn narrow(rdd: Rdd<(i32, u32)>) -> Rdd<(i32, u32)> {
    rdd.map(|(key, depth)| (key, depth + 1))
}

fn wide(rdd: Rdd<(i32, u32)>) -> Rdd<(i32, u32)> {
    narrow(rdd).partition_by(2)
}

#[test]
fn a_narrow_lineage_100_000_deep_runs_and_recovers() {
    grows_with_depth(Strategy::Lineage, DEPTH, narrow);
}

#[test]
fn a_lineage_100_000_deep_in_which_every_other_link_is_a_shuffle_runs_and_recovers() {
    grows_with_depth(Strategy::Lineage, DEPTH / 2, wide);
}

#[test]
fn every_strategy_takes_a_long_lineage() {
    for strategy in Strategy::ALL {
        grows_with_depth(strategy, 10_000, narrow);
        grows_with_depth(strategy, 1_000, wide);
    }
}
