//! The checkpoints that a program asks for.

use rddlab::trace::*;

use crate::{lesson::*, log::*};

#[test]
fn checkpointing_computes_twice_unless_cached() {
    for (cached, expected) in [(false, 200), (true, 100)] {
        let sc = Lesson::on(3, 2).start();
        let (numbers, calls) = numbers(&sc);
        let marked = if cached { numbers.cache() } else { numbers }.checkpoint();
        marked.count().unwrap();
        assert_eq!((Log::so_far(&sc).jobs().len(), calls.value()), (2, expected));
        marked.count().unwrap();
        assert_eq!((Log::finish(sc).jobs().len(), calls.value()), (3, expected));
    }
}

#[test]
fn some_checkpoints_never_happen() {
    let sc = Lesson::on(3, 2).start();
    let late = numbers(&sc).0;
    late.count().and(late.checkpoint().count()).unwrap();
    let parent = numbers(&sc).0.checkpoint();
    let child = parent.map(|n| n + 1).checkpoint();
    child.count().unwrap();
    assert_eq!([&late, &parent, &child].map(|rdd| rdd.is_checkpointed()), [false, false, true]);

    let log = Log::finish(sc);
    let replicas = [late, parent, child].map(|rdd| log.holders(BlockId::Saved { rdd: rdd.id(), partition: 0 }).len());
    assert_eq!(replicas, [0, 0, 3]);
}

#[test]
fn a_local_checkpoint_has_no_lineage() {
    let sc = Lesson::on(1, 2).start();
    let kept = numbers(&sc).0.local_checkpoint();
    kept.count().unwrap();
    strike(&sc, DROP_BLOCK, 0);
    let error = kept.count().unwrap_err().to_string();
    assert!(error.contains("failed 4 times") && error.contains("local checkpoint"), "{error}");

    assert_eq!(Log::finish(sc).ended(|outcome| matches!(outcome, Outcome::Failed { .. })), 4);
}

#[test]
fn recovery_stops_at_a_checkpoint() {
    let sc = Lesson::on(4, 1).start();
    let (numbers, calls) = numbers(&sc);
    let saved = sums(&numbers, 4).checkpoint();
    saved.count().unwrap();
    let doubled = saved.map_values(|n| n * 2).cache();
    doubled.count().unwrap();
    let held = Log::so_far(&sc).cached_on(1, &doubled);
    strike(&sc, CRASH, 1);
    assert_eq!(doubled.values().sum().unwrap(), 200);

    let log = Log::finish(sc);
    assert!(!held.is_empty());
    assert_eq!((log.computed(3, &doubled), log.computed(3, &saved), calls.value()), (held, vec![], 100));
}
