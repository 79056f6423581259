//! What the API tells a trace, for views to show.

use rddlab::{
    api::{Auto, Context, Growth},
    trace::{EventKind, Trace},
};

use crate::support::{digests, found};

#[test]
fn an_rdd_has_its_operator_line_and_iteration() {
    let sc = Context::default();
    let first = line!();
    let mut pairs = sc.parallelize([(1, 1)], 2);
    for _ in sc.iterations(2) {
        pairs = pairs.join(&pairs, Auto).values();
    }
    pairs.inspect(|_| ());
    let rdds = found(&sc.finish(None), |kind| match kind {
        EventKind::RddDefined(rdd) if &*rdd.site.file == file!() => {
            Some(format!("{} {} {} {:?}", rdd.operator, rdd.internal, rdd.site.line - first, rdd.site.iteration))
        }
        _ => None,
    });
    let round = |n| ["join true", "join false", "values false"].map(|rdd| format!("{rdd} 3 Some({n})"));
    assert_eq!(
        rdds,
        [&["parallelize false 1 None".into()][..], &round(1), &round(2), &["map false 5 None".into()]].concat()
    );
}

#[test]
fn a_small_partition_is_shown_whole_and_long_records_are_clipped() {
    let sc = Context::default();
    sc.parallelize(0..100, 1).map(|n| "é".repeat(n * 30)).count().unwrap();
    let texts = shown(&sc.finish(None));
    assert_eq!(texts[0], Vec::from_iter((0..100).map(|n| n.to_string())));
    assert_eq!(Vec::from_iter(texts[1][..4].iter().map(|record| record.chars().count())), [2, 32, 60, 60]);
    assert!(texts[1][3].ends_with("é…"));
    assert_eq!(texts[2], ["100"]);
}

/// The texts of each part.
fn shown(trace: &Trace) -> Vec<Vec<String>> {
    let parts = found(trace, |kind| if let EventKind::Shown(made) = kind { Some(made.parts.clone()) } else { None });
    parts.concat().iter().map(|shown| shown.records.iter().map(|record| record.text.clone()).collect()).collect()
}

#[test]
fn a_shuffle_names_its_heavy_keys_with_or_without_a_combiner() {
    let sc = Context::default();
    let pairs = sc.parallelize(1..=8, 1).flat_map(|key| vec![(key, ()); key]);
    pairs.reduce_by_key(|(), ()| (), 2).count().unwrap();
    pairs.group_by_key(2).count().unwrap();
    let trace = sc.finish(None);
    assert!(shown(&trace).contains(&[1, 3, 5, 7].map(|key| format!("({key}, ())")).to_vec()));
    let dealt = found(&trace, |kind| if let EventKind::Bucketed(map) = kind { Some(map.clone()) } else { None });
    assert_eq!(Vec::from_iter(dealt.iter().map(|map| (map.records_in, map.records_out))), [(36, 8), (36, 36)]);
    for map in dealt {
        assert_eq!(map.heavy_keys, [8, 7, 6, 5, 4].map(|key| (key.to_string(), key)));
    }
}

#[test]
fn a_group_that_swells_past_memory_fails_where_more_keys_would_not() {
    let count = |growth| {
        let sc = Context::default();
        let pairs = sc.weighted(1e8).generate(4, |_, _| (0..100_i64).map(|n| (n % 2, n)));
        pairs.group_by_key(2).with_growth(growth).count().map_err(|error| error.to_string())
    };
    assert_eq!(count(Growth::Grows), Ok(2));
    assert!(count(Growth::Swells).unwrap_err().contains("memory"));
}

#[test]
fn an_action_records_one_digest_that_is_blind_to_order_alone() {
    let sc = Context::default();
    for numbers in [[1, 2, 3], [3, 1, 2], [1, 2, 4]] {
        sc.parallelize(numbers, 2).collect().unwrap();
    }
    for addends in [[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.3, 0.2, 0.1001]] {
        sc.parallelize(addends, 1).sum().unwrap();
    }
    for (numbers, partitions) in [([1, 2, 3], 1), ([3, 1, 2], 3), ([1, 2, 2], 1)] {
        sc.parallelize(numbers, partitions).save().unwrap();
    }
    for numbers in [[1, 1, 2], [2, 1, 1], [1, 2, 2]] {
        sc.parallelize(numbers, 2).count_by_value().unwrap();
    }
    let digests = digests(&sc.finish(None));
    assert_eq!(digests.len(), 12);
    for three in digests.chunks(3) {
        assert!(three[0] == three[1] && three[1] != three[2], "{digests:?}");
    }
}
