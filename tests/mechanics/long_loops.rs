//! A loop of many jobs costs no more than its rounds.

use std::sync::Arc;

use rddlab::trace::Strategy;

use crate::{lesson::*, log::Log};

#[test]
fn events_grow_linearly_with_rounds_and_a_crash_still_reaches_the_first() {
    let events = |rounds| {
        let sc = Lesson::on(3, 1).start();
        let mut state = pairs(&sc.parallelize(0..10, 2));
        for _ in 0..rounds {
            state = state.map(|(key, count)| (key + 1, count)).reduce_by_key(|a, b| a + b, 2).cache();
            state.count().unwrap();
        }
        let before_the_crash = sc.events().len();
        (0..2).for_each(|node| strike(&sc, CRASH, node));
        assert_eq!(state.values().sum().unwrap(), 10);
        Log::finish(sc);
        before_the_crash
    };
    let [a, b, c] = [60, 90, 120].map(events);
    assert_eq!(c - b, b - a);
}

#[test]
fn a_function_is_freed_once_nothing_can_run_it_again() {
    for (strategy, kept) in [(Strategy::Lineage, 1), (Strategy::Restart, 20)] {
        let (sc, captured) = (Lesson::on(2, 1).strategy(strategy).start(), Arc::new(1));
        let mut last = sc.parallelize(0..4, 2);
        for _ in 0..20 {
            let step = captured.clone();
            last = sc.parallelize(0..4, 2).map(move |n| n + *step).map(|n| n * 2);
            last.count().unwrap();
        }
        assert_eq!((last.sum().unwrap(), Arc::strong_count(&captured) - 1), (20, kept), "{strategy}");
    }
}
