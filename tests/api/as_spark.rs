//! The expected values here are those that Scala Spark 4.3 gives.

use rddlab::api::{Auto, Context, Key, Order, Rdd, Record};

use crate::support::{lengths, stages};

fn pairs(sc: &Context, partitions: u32) -> Rdd<(i32, i32)> {
    sc.parallelize(0..100, partitions).map(|n| (n % 10, n))
}

#[test]
fn keys_hash_as_on_the_jvm() {
    assert_eq!("é日本😀".hash_code(), 1_019_433_459);
    assert_eq!(((-7_i64).hash_code(), (1_i64 << 40).hash_code()), (6, 256));
    assert_eq!((true.hash_code(), 'x'.hash_code(), ().hash_code()), (1231, 120, 0));
    assert_eq!((1, 2).hash_code(), 1_316_541_600);
    assert_eq!(("a", 1_i64).hash_code(), -1_734_940_110);
    assert_eq!((1, 2, 3).hash_code(), 2_016_703_621);
    assert_eq!(("a", (1, 2), 'c', false).hash_code(), -650_845_722);
    assert_eq!((Some(3).hash_code(), None::<i32>.hash_code()), (1_129_889_333, 2_433_880));
    assert_eq!(vec![1, 2].hash_code(), 994);
}

#[test]
fn a_negative_hash_still_finds_a_partition() {
    let sc = Context::default();
    let placed = sc.parallelize([(-1, ()), (i32::MIN, ()), (-6, ())], 1).partition_by(3);
    assert_eq!(placed.keys().glom().collect().unwrap(), [[-6], [i32::MIN], [-1]]);
}

#[test]
fn slices_and_coalesced_groups_are_cut_at_the_same_places() {
    let sc = Context::default();
    assert_eq!(lengths(&sc.parallelize(0..10, 4)), [2, 3, 2, 3]);
    let tens = sc.parallelize(0..100, 10);
    assert_eq!(lengths(&tens.coalesce(3)), [30, 30, 40]);
    assert_eq!(lengths(&tens.coalesce(7)), [10, 10, 20, 10, 20, 10, 20]);
    assert_eq!(lengths(&tens.coalesce(u32::MAX)), [10; 10]);
}

#[test]
fn a_join_reuses_a_partitioner_unless_another_parent_is_ten_times_finer() {
    let sc = Context::default();
    let (hashed, plain) = (|n: u32| pairs(&sc, 10).partition_by(n), |n| pairs(&sc, n));
    let joins = [(hashed(2), plain(19)), (hashed(2), plain(20)), (hashed(3), hashed(5)), (plain(3), plain(6))];
    assert_eq!(joins.map(|(left, right)| left.join(&right, Auto).num_partitions()), [2, 20, 5, 6]);
}

#[test]
fn operators_keep_or_lose_partitions_and_partitioners() {
    fn layout<V: Record>(rdd: Rdd<(i32, V)>) -> (u32, bool) {
        (rdd.num_partitions(), rdd.partitioner().is_some())
    }
    let sc = Context::default();
    let (hashed, plain) = (pairs(&sc, 10).partition_by(3), |n| pairs(&sc, n));
    assert_eq!(layout(hashed.subtract_by_key(&plain(6), Auto)), (3, true));
    assert_eq!(layout(plain(2).subtract_by_key(&hashed, Auto)), (2, true));
    assert_eq!(layout(plain(10).subtract(&plain(20), Auto)), (10, false));
    assert_eq!(layout(plain(10).intersection(&plain(20), Auto)), (20, false));
    assert_eq!(layout(hashed.distinct(Auto)), (3, true));
    assert_eq!(layout(hashed.union(&hashed)), (3, true));
    assert_eq!(layout(hashed.union(&sc.empty_rdd())), (3, true));
    assert_eq!(layout(hashed.sample(0.5)), (3, true));
    assert_eq!(layout(hashed.coalesce(3)), (3, false));
    assert_eq!(layout(hashed.repartition(3)), (3, false));
}

#[test]
fn sorting_samples_even_ranges() {
    let sc = Context::default();
    let numbers = sc.parallelize(0..100, 10).map(|n| (n, n));
    assert_eq!(lengths(&numbers.sort_by_key(Order::Ascending, 4).unwrap()), [25, 25, 25, 25]);
    assert_eq!(numbers.map(|(_, n)| (7, n)).sort_by_key(Order::Ascending, 4).unwrap().num_partitions(), 2);
}

#[test]
fn an_oversized_partition_costs_sorting_a_second_sample() {
    let sc = Context::default();
    let lopsided = sc.parallelize(0..10_000, 1).union(&sc.parallelize(0..9, 9)).map(|n| (n, ()));
    let sizes = lengths(&lopsided.sort_by_key(Order::Ascending, 2).unwrap());
    assert!(sizes.iter().all(|size| (2500..7500).contains(size)), "{sizes:?}");
    assert_eq!(stages(&sc.finish(None)), [10, 1, 10, 2]);
}

#[test]
fn a_zero_value_is_used_as_many_times() {
    let sc = Context::default();
    let tree =
        |partitions, depth| sc.parallelize(0..100, partitions).tree_aggregate(1, |a, b| a + b, |a, b| a + b, depth);
    assert_eq!(sc.parallelize(0..100, 10).fold(1, |a, b| a + b).unwrap(), 4961);
    assert_eq!([tree(10, 2), tree(100, 2), tree(100, 3), tree(2, 2)].map(Result::unwrap), [4973, 5161, 5175, 4955]);
}

#[test]
fn unique_ids_step_by_the_partition_count() {
    let sc = Context::default();
    assert_eq!(sc.parallelize(0..5, 2).zip_with_unique_id().values().collect().unwrap(), [0, 2, 1, 3, 5]);
}

#[test]
fn take_sizes_each_job_by_its_yield_so_far() {
    let sc = Context::default();
    assert_eq!(sc.parallelize(0..1000, 100).filter(|n| n % 50 == 0).take(7).unwrap().len(), 7);
    assert_eq!(stages(&sc.finish(None)), [1, 4, 20, 15]);
}

#[test]
fn take_computes_no_record_that_it_does_not_need() {
    let sc = Context::default();
    let calls = sc.counter();
    let tally = calls.clone();
    let numbers = sc.parallelize(0..10_000, 2).inspect(move |_| tally.add(1));
    assert_eq!(numbers.filter(|n| *n >= 700).flat_map(|n| n..).take(2).unwrap(), [700, 701]);
    assert_eq!(calls.value(), 701);
}

#[test]
fn group_by_gathers_whole_records_under_a_computed_key() {
    let groups = Context::default().parallelize(1..=7, 3).group_by(|n| n % 3, 2).glom().collect().unwrap();
    let groups = Vec::from_iter(groups.into_iter().map(crate::support::sorted));
    assert_eq!(groups, [vec![(0, vec![3, 6]), (2, vec![2, 5])], vec![(1, vec![1, 4, 7])]]);
}

#[test]
fn only_a_map_partitions_that_preserves_the_partitioner_saves_the_next_shuffle() {
    for (preserving, expected) in [(true, vec![4, 3]), (false, vec![4, 3, 3])] {
        let sc = Context::default();
        let placed = pairs(&sc, 4).partition_by(3);
        let ones = match preserving {
            true => placed.map_partitions_preserving(|pairs| pairs.map(|(key, _)| (key, 1))),
            false => placed.map_partitions(|pairs| pairs.map(|(key, _)| (key, 1))),
        };
        let counts = crate::support::sorted(ones.reduce_by_key(|a, b| a + b, 3).collect().unwrap());
        assert_eq!(counts, Vec::from_iter((0..10).map(|key| (key, 10))));
        assert_eq!(stages(&sc.finish(None)), expected);
    }
}

#[test]
fn repartition_and_sort_within_partitions_sorts_each_partition_in_one_shuffle() {
    let sc = Context::default();
    let keys = sc.parallelize([5, 2, 8, 1, 4, 7], 3).map(|key| (key, ()));
    assert_eq!(
        keys.repartition_and_sort_within_partitions(rddlab::api::Partitioner::hash(2)).keys().glom().collect().unwrap(),
        [[2, 4, 8], [1, 5, 7]]
    );
    assert_eq!(stages(&sc.finish(None)), [3, 2]);
}
