//! Deep lineages run, recover and drop on a test thread's small stack.

use rddlab::{api::Context, trace::FaultKind, units::NodeId};

#[test]
fn a_narrow_lineage_100_000_deep_runs_and_recovers() {
    let sc = Context::default();
    let deep = (0..100_000).fold(sc.parallelize([0, 1], 1), |rdd, _| rdd.map(|n| n + 1)).cache();
    assert_eq!(deep.collect().unwrap(), [100_000, 100_001]);
    for node in 0..4 {
        sc.inject(FaultKind::DropBlock { rdd: None, partition: None }, NodeId(node)).unwrap();
    }
    assert_eq!(deep.sum().unwrap(), 200_001);
    assert_eq!(crate::support::stages(&sc.finish(None)), [1, 1]);
}

#[test]
fn a_long_chain_of_unions_and_joins_in_one_stage_runs() {
    let sc = Context::default();
    let one = sc.parallelize([(0, 1)], 1).partition_by(1).cache();
    let step = |rdd: rddlab::api::Rdd<(i32, i32)>, _| {
        rdd.union(&one).reduce_by_key(i32::max, 1).join(&one, 1).map_values(|(a, b)| a + b)
    };
    assert_eq!((0..1_000).fold(one.clone(), step).collect().unwrap(), [(0, 1_001)]);
}

#[test]
fn a_lineage_of_20_000_shuffles_runs() {
    let sc = Context::default();
    let step = |rdd: rddlab::api::Rdd<(i32, ())>, _| rdd.map(|(n, ())| (n + 1, ())).partition_by(1);
    assert_eq!((0..20_000).fold(sc.parallelize([(0, ())], 1), step).collect().unwrap(), [(20_000, ())]);
}
