//! The shipped sweeps cross where their titles say. To be quick, these run parts of their grids, on fewer seeds.

use rddlab::{
    lab::{self, Lab},
    scenario::{Draft, Override},
};

/// For each strategy, the mean seconds at each value of `vary`.
fn means<const N: usize>(sweep: &str, vary: &str, strategies: [&str; N], set: &[&str]) -> [Vec<f64>; N] {
    let grid = [Override::Vary(vary.into()), Override::SweptStrategies(strategies.join(","))];
    let set = set.iter().map(|change| Override::Set((*change).into()));
    let draft = Draft::open(format!("sweeps/{sweep}")).unwrap().with(set.chain(grid));
    let series = Lab::default().sweep(&lab::prepare(&draft).unwrap()).unwrap().series();
    assert!(series.iter().flat_map(|line| &line.points).all(|point| point.failed == 0));
    std::array::from_fn(|line| series[line].points.iter().map(|point| point.mean().unwrap()).collect())
}

#[test]
fn checkpoints_overtake_lineage_as_crashes_get_frequent() {
    let [lineage, checkpoint] =
        means("checkpoints-overtake-lineage", "fault.mtbf=24h,3min", ["lineage", "checkpoint"], &["sweep.seeds=3"]);
    assert!(lineage[0] < checkpoint[0] && checkpoint[1] * 1.3 < lineage[1], "{lineage:?} {checkpoint:?}");
}

#[test]
fn replication_wins_only_when_cached_data_is_often_lost() {
    let strategies = ["replicate", "lineage", "checkpoint", "auto-checkpoint"];
    let [replicate, others @ ..] = means("replication-wins", "fault.mtbf=24h,30s", strategies, &["sweep.seeds=3"]);
    for other in others {
        assert!(other[0] < replicate[0] && replicate[1] < other[1], "{replicate:?} {other:?}");
    }
}

#[test]
fn hadoop_overtakes_lineage_when_crashes_outrun_recovery() {
    let [lineage, hadoop] =
        means("hadoop-under-crashes", "fault.mtbf=24h,1min", ["lineage", "hadoop"], &["sweep.seeds=3"]);
    assert!(lineage[0] * 5.0 < hadoop[0] && hadoop[1] < lineage[1], "{lineage:?} {hadoop:?}");
}

#[test]
fn hadoop_comes_level_on_one_long_pass() {
    let [lineage, hadoop] = means("hadoop-in-one-pass", "params.k=4,600", ["lineage", "hadoop"], &[]);
    assert!(hadoop[0] > 1.3 * lineage[0] && hadoop[1] < 1.06 * lineage[1], "{lineage:?} {hadoop:?}");
}

#[test]
fn auto_checkpoint_is_within_a_tenth_of_the_best_fixed_interval_at_every_failure_rate() {
    for mtbf in ["24h", "10min", "3min"] {
        let set = [&*format!("fault.mtbf={mtbf}"), if mtbf == "24h" { "sweep.seeds=1" } else { "sweep.seeds=4" }];
        let intervals = "recovery.checkpoint_interval=1s,20s,45s,100s,24h";
        let [fixed] = means("checkpoint-interval", intervals, ["checkpoint"], &set);
        let [auto] = means("checkpoint-interval", "recovery.checkpoint_interval=24h", ["auto-checkpoint"], &set);
        assert!(fixed.iter().all(|fixed| auto[0] <= 1.1 * fixed), "a crash every {mtbf}: {auto:?} against {fixed:?}");
    }
}

#[test]
fn auto_checkpoint_saves_state_that_each_action_both_makes_and_uses() {
    let seconds = |strategy: &str| {
        let crash = r#"fault={ kind = "crash", node = 1, at = "iteration 15" }"#;
        crate::support::run("streaming", &[strategy, "params.batches=16", "input.size=4 GB", crash]).report.seconds
    };
    assert!(seconds("strategy=auto-checkpoint") < seconds("strategy=lineage"));
}
