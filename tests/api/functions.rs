//! What a user's function can do, and what happens when it goes wrong.

use std::{fs, process::Command};

use rddlab::{
    api::{Context, Error, charge, fail, print_from_task, task_context},
    trace::{BlockId, EventKind},
};

use crate::support::{found, printed};

#[test]
fn a_panic_fails_the_job_and_the_program_goes_on() {
    let sc = Context::default();
    let numbers = sc.parallelize(0..10, 2);
    let Err(Error::Job(error)) = numbers.inspect(|n| assert!(*n != 7, "unlucky {n}")).count() else { panic!() };
    assert!(error.to_string().contains("unlucky 7") && error.to_string().contains("functions.rs"), "{error}");
    assert_eq!(numbers.count().unwrap(), 10);
}

#[test]
fn a_panic_in_a_task_stays_off_standard_error() {
    let test = ["--exact", "functions::a_panic_fails_the_job_and_the_program_goes_on", "--nocapture"];
    let output = Command::new(std::env::current_exe().unwrap()).args(test).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn an_err_from_try_map_is_the_message() {
    let sc = Context::default();
    let error = sc.parallelize(["1", "x"], 2).try_map(str::parse::<i32>).collect().unwrap_err();
    assert!(error.to_string().contains("invalid digit"), "{error}");
}

#[test]
fn only_the_attempt_that_succeeds_prints_and_counts() {
    let sc = Context::default();
    let calls = sc.counter();
    let tally = calls.clone();
    let flaky = move |n| {
        let attempt = task_context().unwrap().attempt;
        tally.add(1);
        print_from_task(format!("{n} on attempt {attempt}"));
        if n == 1 && attempt < 2 {
            fail("not yet");
        }
    };
    sc.parallelize(0..2, 1).for_each(flaky).unwrap();
    assert_eq!(calls.value(), 2);
    assert_eq!(task_context(), None);
    assert_eq!(printed(&sc.finish(None)), "0 on attempt 2\n1 on attempt 2\n");
}

#[test]
fn accumulators_merge_in_partition_order_and_stay_apart() {
    let sc = Context::default();
    let [evens, odds] = [0, 1].map(|_| sc.accumulator(vec![], |a: Vec<i32>, b| [a, b].concat()));
    let both = [evens.clone(), odds.clone()];
    sc.parallelize(0..8, 4).for_each(move |n| both[n as usize % 2].add(vec![n])).unwrap();
    assert_eq!((evens.value(), odds.value()), (vec![0, 2, 4, 6], vec![1, 3, 5, 7]));
    let error = sc.parallelize(0..1, 1).map(move |_| odds.value()).count().unwrap_err();
    assert!(error.to_string().contains("only the driver"), "{error}");
}

#[test]
fn a_broadcast_is_fetched_once_a_node_and_only_if_read() {
    let sc = Context::default();
    let (read, unread) = (sc.broadcast(vec![7_u8; 1000]), sc.broadcast(0));
    let add = move |n: usize| if n < 1000 { read.value()[n].into() } else { *unread.value() };
    assert_eq!(sc.parallelize(0..100, 50).map(add).sum().unwrap(), 700);
    let copies = found(&sc.finish(None), |kind| match kind {
        EventKind::Stored { data: BlockId::Broadcast(id), .. } => Some(id.0),
        _ => None,
    });
    assert_eq!(copies, [0; 4]);
}

#[test]
fn declared_arithmetic_takes_time_in_a_map_a_combiner_and_an_action() {
    let seconds = |[in_map, in_combiner, in_action]: [f64; 3]| {
        let sc = Context::default();
        let pairs = sc.parallelize(0..101, 1).inspect(move |n| charge(in_map * f64::from(*n > 0))).map(|n| ((), n));
        let slow_max = move |a: i32, b| {
            charge(in_combiner);
            a.max(b)
        };
        pairs.reduce_by_key(slow_max, 1).for_each(move |_| charge(in_action * 100.0)).unwrap();
        (sc.now().seconds(), sc.config().settings.costs.operation)
    };
    let (free, operation) = seconds([0.0; 3]);
    for costs in [[1e8, 0.0, 0.0], [0.0, 1e8, 0.0], [0.0, 0.0, 1e8]] {
        let extra = seconds(costs).0 - free;
        assert!((extra / (1e10 * operation) - 1.0).abs() < 0.01, "{costs:?} added {extra} s");
    }
}

#[test]
fn a_saved_folder_is_whole_or_absent_and_never_overwritten() {
    let (sc, home) = (Context::default(), tempfile::tempdir().unwrap());
    let (numbers, folder) = (sc.parallelize(0..6, 3), home.path().join("out"));
    assert!(numbers.map(|n| 10 / (n - 5)).save_as_text_file(&folder).is_err());
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
    numbers.save_as_text_file(&folder).unwrap();
    assert!(numbers.map(|n| -n).save_as_text_file(&folder).unwrap_err().to_string().contains("already exists"));
    assert!(folder.join("_SUCCESS").exists());
    assert_eq!(sc.text_file(&folder, 1).unwrap().collect().unwrap(), ["0", "1", "2", "3", "4", "5"]);
}
