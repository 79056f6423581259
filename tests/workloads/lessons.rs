//! What each workload is there to show, with its defaults.

use rddlab::{
    cluster::Profile,
    engine::Settings,
    units::{Bytes, SimSpan},
    workloads::shared_memory::{self, Load},
};

use crate::support::run;

#[test]
fn cached_points_are_read_in_the_first_iteration_only() {
    for workload in ["logistic-regression", "k-means"] {
        let (cached, uncached) = (run(workload, &[]).report, run(workload, &["params.cache=false"]).report);
        assert!(cached.iterations[1] * 3.0 < cached.iterations[0], "{:?}", cached.iterations);
        assert!(cached.iterations[1] * 2.0 < uncached.iterations[1], "{:?}", uncached.iterations);
    }
}

#[test]
fn dropping_repeats_first_shuffles_far_less() {
    let (badly, well) = (run("distinct-names", &[]), run("distinct-names", &["params.written=well"]));
    assert!(well.report.bytes.shuffled * 1000.0 < badly.report.bytes.shuffled);
    assert!(well.report.seconds < badly.report.seconds);
}

#[test]
fn only_the_badly_written_names_run_out_of_memory() {
    let large = |written| run("distinct-names", &["input.size=20 GB", "cluster.memory=1 GB", written]).report.error;
    assert!(large("params.written=badly").unwrap().contains("memory"));
    assert_eq!(large("params.written=well"), None);
}

#[test]
fn salting_a_hot_key_speeds_up_the_join() {
    let (plain, salted) = (run("skewed-join", &[]).report, run("skewed-join", &["params.salts=8"]).report);
    assert!(salted.seconds < 0.85 * plain.seconds, "{} s against {} s", salted.seconds, plain.seconds);
}

#[test]
fn a_shared_memory_store_beats_rdds_at_small_updates() {
    let rounds: f64 = run("small-updates", &[]).report.iterations.iter().sum();
    let load = Load { table: Bytes(1_000_000_000), update: Bytes(30), updates: 100, rounds: 5 };
    assert!(shared_memory::logging(&load, &Settings::default()).updating.seconds() * 20.0 < rounds);
}

#[test]
fn the_shared_memory_formulas_can_be_checked_on_a_blackboard() {
    let mut settings = Settings::from_profile(&Profile::named("blackboard").unwrap()).unwrap();
    (settings.cluster.nodes, settings.cluster.latency) = (5, SimSpan::from_seconds(0.001));
    settings.costs.record = 0.0;
    let load = Load { table: Bytes(2_000_000_000), update: Bytes(1_000), updates: 1_000, rounds: 10 };
    let summary = |cost: shared_memory::Cost| format!("{}, {}, {}", cost.updating, cost.written, cost.recovery);
    // 10 clients make 1,000 updates each, of 4 ms and 4 kB. 4 survivors reload 100 MB each, after 3 s of detection.
    assert_eq!(summary(shared_memory::logging(&load, &settings)), "4.04 s, 30 MB, 4.05 s");
    // 10 rounds of 2 ms and 200 kB a node. 4 survivors reload 500 MB each, and redo half the run.
    assert_eq!(summary(shared_memory::checkpointing(&load, &settings)), "40 ms, 6 GB, 8.27 s");
}
