//! A run stops before its trace grows past what a viewer will open.

use rddlab::{
    api::{Context, Rdd},
    trace::check::{MAX_ALL_PARTITIONS, MAX_PARTITIONS, well_formed},
};

const WIDE_RDDS: u64 = MAX_ALL_PARTITIONS / MAX_PARTITIONS as u64;

fn assert_refused(shuffles: u64) {
    let sc = Context::default();
    let mut pairs: Rdd<(u32, u32)> = sc.parallelize([(1, 1)], 1);
    for round in 0..shuffles {
        pairs = pairs.reduce_by_key(|a, b| a + b, MAX_PARTITIONS - round as u32);
    }
    let error = pairs.count().unwrap_err();
    assert!(error.to_string().contains("partitions in all"), "{error}");
    well_formed(&sc.finish(Some(error))).unwrap();
}

#[test]
fn too_many_partitions_in_all_the_rdds_are_refused() {
    assert_refused(WIDE_RDDS + 1);
}

#[test]
fn the_stages_partitions_count_too() {
    assert_refused(WIDE_RDDS * 2 / 3);
}
