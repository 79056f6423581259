//! Every operator gives what a plain evaluation on one thread gives.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, prelude::*};
use rddlab::{
    api::{Auto, Context, Order, Partitioner, Rdd, StorageLevel},
    trace::{self, check::check},
};

use crate::support::{context, crash, lengths, seeded, sorted};

type Pair = (i32, i64);
const OPERATORS: u8 = 26;

fn groups(pairs: &[Pair]) -> BTreeMap<i32, Vec<i64>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    pairs.iter().for_each(|(key, value)| groups.entry(*key).or_default().push(*value));
    groups
}

/// Tells its arguments apart, and stays small.
fn mix(left: Option<i64>, right: Option<i64>) -> i64 {
    (left.unwrap_or(-1) * 31 + right.unwrap_or(-2)) % 1009
}

fn plain_join(left: &[Pair], right: &[Pair], keep_left: bool, keep_right: bool) -> Vec<Pair> {
    let lacks = |side: &[Pair], key| side.iter().all(|pair| pair.0 != key);
    let matched =
        left.iter().flat_map(|a| right.iter().filter(|b| b.0 == a.0).map(|b| (a.0, mix(Some(a.1), Some(b.1)))));
    let only_left = left.iter().filter(|a| keep_left && lacks(right, a.0)).map(|a| (a.0, mix(Some(a.1), None)));
    let only_right = right.iter().filter(|b| keep_right && lacks(left, b.0)).map(|b| (b.0, mix(None, Some(b.1))));
    matched.chain(only_left).chain(only_right).collect()
}

/// One operator, on RDDs and on vectors.
fn apply(
    operator: u8,
    n: u32,
    (a, x): &(Rdd<Pair>, Vec<Pair>),
    (b, y): &(Rdd<Pair>, Vec<Pair>),
) -> (Rdd<Pair>, Vec<Pair>) {
    let each = || x.iter().copied();
    let per_key = |f: fn(&[i64]) -> i64| groups(x).into_iter().map(|(key, values)| (key, f(&values))).collect();
    let sum = |values: &[i64]| values.iter().sum();
    let unique = || BTreeSet::from_iter(each()).into_iter();
    match operator {
        0 => (a.map(|(k, v)| (v as i32 % 7, k.into())), each().map(|(k, v)| (v as i32 % 7, k.into())).collect()),
        1 => (a.filter(|pair| pair.1 % 3 != 0), each().filter(|pair| pair.1 % 3 != 0).collect()),
        2 => (a.flat_map_values(|v| 0..v % 3), each().flat_map(|(k, v)| (0..v % 3).map(move |w| (k, w))).collect()),
        3 => (a.flat_map_into(|p, out| out.extend([p, (0, p.1)])), each().flat_map(|p| [p, (0, p.1)]).collect()),
        4 => (a.reduce_by_key(|v, w| v + w, n), per_key(sum)),
        5 => (a.fold_by_key(0, |v, w| v + w, Auto), per_key(sum)),
        6 => (a.aggregate_by_key(0, |count, _| count + 1, |c, d| c + d, n), per_key(|values| values.len() as i64)),
        7 => (a.group_by_key(n).map_values(|values| values.iter().sum()), per_key(sum)),
        8 => (a.distinct(Auto), unique().collect()),
        9 => (a.partition_by(n).cache(), x.clone()),
        10 => (a.partition_by(Partitioner::custom(n, move |key: &i32| key.unsigned_abs() / 2 % n)), x.clone()),
        11 => (a.coalesce(n).glom().flat_map(|all| all), x.clone()),
        12 => (a.repartition(n).checkpoint(), x.clone()),
        13 => (a.sort_by_key(Order::Descending, n).unwrap(), x.clone()),
        14 => (a.union(b).persist(StorageLevel::MEMORY_AND_DISK_SER), [&x[..], y].concat()),
        15 => (a.join(b, Auto).map_values(|(v, w)| mix(Some(v), Some(w))), plain_join(x, y, false, false)),
        16 => (a.left_outer_join(b, n).map_values(|(v, w)| mix(Some(v), w)), plain_join(x, y, true, false)),
        17 => (a.right_outer_join(b, n).map_values(|(v, w)| mix(v, Some(w))), plain_join(x, y, false, true)),
        18 => (a.full_outer_join(b, Auto).map_values(|(v, w)| mix(v, w)), plain_join(x, y, true, true)),
        19 => {
            let signed: Vec<Pair> = each().chain(y.iter().map(|(k, w)| (*k, -w))).collect();
            let plain = groups(&signed).into_iter().map(|(key, values)| (key, sum(&values))).collect();
            (a.cogroup(b, n).map_values(|(v, w)| v.iter().sum::<i64>() - w.iter().sum::<i64>()), plain)
        }
        20 => (a.intersection(b, n), unique().filter(|pair| y.contains(pair)).collect()),
        21 => (a.subtract(b, Auto), each().filter(|pair| !y.contains(pair)).collect()),
        22 => (a.subtract_by_key(b, Auto), each().filter(|pair| y.iter().all(|other| other.0 != pair.0)).collect()),
        23 => {
            let crossed = a.coalesce(2).cartesian(&b.coalesce(n)).map(|(p, q)| (p.0, q.1));
            (crossed, each().flat_map(|p| y.iter().map(move |q| (p.0, q.1))).collect())
        }
        24 => (a.keys().zip(&a.values()), x.clone()),
        _ => (a.context().union(&a.random_split(&[1.0, 2.0])), x.clone()),
    }
}

fn pairs() -> impl Strategy<Value = Vec<Pair>> {
    vec((-3..6, 0..9_i64), 0..20)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_random_program_gives_the_plain_answer(
        sources in vec((pairs(), 1..5_u32), 1..3),
        program in vec((0..OPERATORS, 1..5_u32, any::<prop::sample::Index>()), 1..6),
        hadoop in any::<bool>(),
    ) {
        let sc = context(if hadoop { trace::Strategy::Hadoop } else { trace::Strategy::Lineage }, vec![]);
        let mut made: Vec<_> = sources.into_iter().map(|(pairs, n)| (sc.parallelize(pairs.clone(), n), pairs)).collect();
        for (operator, n, other) in program {
            let (last, other) = (&made[made.len() - 1], other.get(&made));
            if last.1.len() * other.1.len() < 5_000 {
                made.push(apply(operator, n, last, other));
            }
        }
        for (rdd, plain) in made.iter().rev().take(2) {
            prop_assert_eq!(sorted(rdd.collect().unwrap()), sorted(plain.clone()));
        }
        prop_assert_eq!(check(&sc.finish(None)).first().map(ToString::to_string), None);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn actions_give_the_plain_answer(plain in pairs(), partitions in 1..7_u32, count in 0..25_usize) {
        let sc = Context::default();
        let rdd = sc.parallelize(plain.clone(), partitions);
        let (ascending, first) = (sorted(plain.clone()), |all: &[Pair]| all[..count.min(all.len())].to_vec());
        let descending: Vec<_> = ascending.iter().rev().copied().collect();
        prop_assert_eq!(rdd.count().unwrap(), plain.len() as u64);
        prop_assert_eq!(rdd.is_empty().unwrap(), plain.is_empty());
        prop_assert_eq!(rdd.first().ok(), plain.first().copied());
        prop_assert_eq!(rdd.take(count).unwrap(), first(&plain));
        prop_assert_eq!(rdd.take_ordered(count, |pair| *pair).unwrap(), first(&ascending));
        prop_assert_eq!(rdd.top(count, |pair| *pair).unwrap(), first(&descending));
        prop_assert_eq!((rdd.min().ok(), rdd.max().ok()), (ascending.first().copied(), ascending.last().copied()));
        prop_assert_eq!(rdd.values().sum().unwrap(), plain.iter().map(|pair| pair.1).sum::<i64>());
        prop_assert_eq!(rdd.collect_as_map().unwrap(), BTreeMap::from_iter(plain.clone()));
        let counts = BTreeMap::from_iter(groups(&plain).into_iter().map(|(key, values)| (key, values.len() as u64)));
        prop_assert_eq!(&rdd.count_by_key().unwrap(), &counts);
        prop_assert_eq!(&rdd.keys().count_by_value().unwrap(), &counts);
        for placed in [rdd.clone(), rdd.partition_by(3), rdd.sort_by_key(Order::Descending, 3).unwrap()] {
            prop_assert_eq!(placed.lookup(2).unwrap(), groups(&plain).remove(&2).unwrap_or_default());
        }
        prop_assert_eq!(rdd.zip_with_index().unwrap().collect().unwrap(), Vec::from_iter(plain.iter().copied().zip(0..)));
        prop_assert_eq!(rdd.sort_by(|pair| *pair, Order::Ascending, 3).unwrap().collect().unwrap(), ascending);
        prop_assert_eq!(rdd.sort_by(|pair| *pair, Order::Descending, 4).unwrap().collect().unwrap(), descending);
        let drawn = rdd.zip_with_unique_id().take_sample(count).unwrap();
        prop_assert_eq!(BTreeSet::from_iter(drawn).len(), count.min(plain.len()));
    }
}

#[test]
fn floats_sort_with_nan_last() {
    let sc = Context::default();
    let numbers = sc.parallelize([2.0, f64::NAN, -1.0, f64::INFINITY], 2).sort_by(|n| *n, Order::Ascending, 2).unwrap();
    assert_eq!(format!("{:?}", numbers.collect().unwrap()), "[-1.0, 2.0, inf, NaN]");
}

#[test]
fn repartition_evens_out_a_lopsided_rdd() {
    let sc = Context::default();
    assert_eq!(lengths(&sc.parallelize(0..400, 4).filter(|n| *n < 100).repartition(5)), [20; 5]);
}

#[test]
fn samples_have_the_size_asked_for() {
    let sc = Context::default();
    let numbers = sc.parallelize(0..10_000, 4);
    assert_eq!((numbers.sample(0.0).count().unwrap(), numbers.sample(1.0).count().unwrap()), (0, 10_000));
    assert!(numbers.sample_with_replacement(2.5).count().unwrap().abs_diff(25_000) < 700);
    let strata = numbers.key_by(|n| n % 2).sample_by_key(|key| [0.1, 0.9][*key as usize]).count_by_key().unwrap();
    assert!(strata[&0].abs_diff(500) < 100 && strata[&1].abs_diff(4500) < 100, "{strata:?}");
    assert_ne!(numbers.sample(0.5).collect().unwrap(), numbers.sample(0.5).collect().unwrap());
}

#[test]
fn a_recomputed_sample_is_the_same_sample() {
    let run = |faults| {
        let sc = context(trace::Strategy::Lineage, faults);
        let numbers = sc.weighted(1e6).generate(8, |_, random| rand::RngExt::random::<[u32; 30]>(random));
        (numbers.sample(0.5).collect().unwrap(), sc.now().seconds())
    };
    let (baseline, seconds) = run(vec![]);
    let (faulted, longer) = run(vec![crash(1, seconds / 3.0)]);
    assert!(longer > seconds);
    assert_eq!(faulted, baseline);
}

#[test]
fn an_rdd_without_partitions_passes_through_every_operator() {
    let sc = Context::default();
    let (none, some) = ((sc.empty_rdd(), vec![]), (sc.parallelize([(1, 2)], 2), vec![(1, 2)]));
    let hashed = (none.0.partition_by(Auto), vec![]);
    for operator in 0..OPERATORS {
        for (left, right) in [(&none, &none), (&none, &some), (&some, &none), (&hashed, &some), (&some, &hashed)] {
            let (rdd, plain) = apply(operator, 2, left, right);
            assert_eq!(sorted(rdd.collect().unwrap()), sorted(plain), "operator {operator}");
        }
    }
}

#[test]
fn a_thousand_unions_and_joins_in_one_stage_fit_a_small_stack() {
    let sc = Context::default();
    let one = sc.parallelize([(0, 1)], 1).partition_by(1).cache();
    let step = |rdd: Rdd<Pair>, _| rdd.union(&one).reduce_by_key(i64::max, 1).join(&one, 1).map_values(|(a, b)| a + b);
    assert_eq!((0..1_000).fold(one.clone(), step).collect().unwrap(), [(0, 1_001)]);
}
