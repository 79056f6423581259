//! A program's mistake is an error that names its line, never a panic or a hang.

use std::sync::atomic::Ordering;

use rddlab::{
    api::{Context, Partitioner, Rdd, StorageLevel},
    trace::{EventKind, RunFailure},
};

#[test]
fn a_senseless_transformation_fails_the_next_action_and_the_run() {
    type Mistake = fn(&Rdd<i32>) -> Rdd<i32>;
    let misuses: [(Mistake, &str); 13] = [
        (|rdd| (0..60).fold(rdd.clone(), |all, _| all.union(&all)), "1048576 partitions"),
        (|rdd| (0..60).fold(rdd.clone(), |all, _| all.cartesian(&all).keys()), "4294967296 partitions"),
        (|rdd| rdd.distinct(u32::MAX), "4294967295 partitions"),
        (|rdd| rdd.context().parallelize([1], 0), "0 partitions"),
        (|rdd| rdd.context().parallelize([1], u32::MAX), "4294967295 partitions"),
        (|rdd| rdd.coalesce(0), "0 partitions"),
        (|rdd| rdd.repartition(0), "0 partitions"),
        (|rdd| rdd.distinct(0), "0 partitions"),
        (|rdd| rdd.zip(&rdd.coalesce(1)).keys(), "2 partitions with one of 1"),
        (|rdd| rdd.sample(f64::NAN), "fraction of NaN"),
        (|rdd| rdd.cache().persist(StorageLevel::DISK_ONLY), "already persisted"),
        (|rdd| rdd.context().weighted(0.0).parallelize([1], 1), "above 0"),
        (|rdd| rdd.union(&Context::default().parallelize([1], 1)), "different contexts"),
    ];
    for (misuse, expected) in misuses {
        let sc = Context::default();
        let error = misuse(&sc.parallelize(0..4, 2)).map(|n| n + 1).count().unwrap_err().to_string();
        assert!(error.starts_with(file!()) && error.contains(expected), "{error}");
        let end = sc.finish(None).events.pop().unwrap().kind;
        assert!(matches!(end, EventKind::RunEnded { error: Some(end) } if end.to_string() == error));
    }
}

#[test]
fn what_only_a_task_can_notice_fails_its_job() {
    let sc = Context::default();
    let numbers = sc.parallelize(0..4, 2);
    let uneven = numbers.zip(&numbers.filter(|n| *n > 0)).count().unwrap_err();
    assert!(uneven.to_string().contains("same number of records"), "{uneven}");
    let astray = numbers.key_by(|n| *n).partition_by(Partitioner::custom(2, |_| 2)).count().unwrap_err();
    assert!(astray.to_string().contains("has only 2"), "{astray}");
    let empty = numbers.filter(|_| false).reduce(i32::max).unwrap_err();
    assert!(empty.to_string().contains("reduce needs at least one record"), "{empty}");
}

#[test]
fn an_rdd_that_outlives_its_run_says_so() {
    let sc = Context::default();
    let numbers = sc.parallelize(0..4, 2);
    sc.finish(None);
    assert!(numbers.map(|n| n + 1).cache().count().unwrap_err().to_string().contains("finished"));
}

#[test]
fn cancelling_stops_a_task_that_would_never_end() {
    let sc = Context::default();
    let cancel = sc.config().cancel.clone();
    let endless =
        sc.parallelize([0], 1).flat_map(std::iter::repeat).inspect(move |_| cancel.store(true, Ordering::Relaxed));
    assert_eq!(endless.count().unwrap_err().to_string(), RunFailure::Cancelled.to_string());
}
