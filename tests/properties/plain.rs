//! What each operator and action means, on one vector in one thread.

use std::collections::BTreeSet;

use crate::program::{Action, Operator, Pair};

pub const FEW: usize = 3;
pub const TABLE: [i64; 5] = [3, 1, 4, 1, 5];

pub fn mix(a: i64, b: i64) -> i64 {
    (a * 31 + b) % 101
}

pub fn mix_outer(a: Option<i64>, b: Option<i64>) -> i64 {
    mix(a.unwrap_or(50), b.unwrap_or(60))
}

pub fn rekey((key, value): Pair) -> Pair {
    ((key + value) % 8, mix(value, key))
}

pub fn is_kept(pair: &Pair) -> bool {
    (pair.0 + pair.1) % 3 != 0
}

pub fn spread((key, value): Pair) -> Vec<Pair> {
    (0..value % 3).map(|step| ((key + step) % 8, value)).collect()
}

fn values(records: &[Pair], key: i64) -> Vec<i64> {
    records.iter().filter(|pair| pair.0 == key).map(|pair| pair.1).collect()
}

fn by_key(keys: &[Pair], value: impl Fn(i64) -> Vec<i64>) -> Vec<Pair> {
    let keys: BTreeSet<_> = keys.iter().map(|pair| pair.0).collect();
    keys.into_iter().flat_map(|key| value(key).into_iter().map(move |value| (key, value))).collect()
}

/// A side that is `optional` stands in with one `None` where it lacks the key.
fn join(a: &[Pair], b: &[Pair], optional: [bool; 2]) -> Vec<Pair> {
    by_key(&[a, b].concat(), |key| {
        let side = |records, optional| match values(records, key) {
            found if found.is_empty() && optional => vec![None],
            found => found.into_iter().map(Some).collect(),
        };
        let (left, right) = (side(a, optional[0]), side(b, optional[1]));
        left.iter().flat_map(|&left| right.iter().map(move |&right| mix_outer(left, right))).collect()
    })
}

pub fn derive(operator: Operator, a: &[Pair], b: &[Pair]) -> Vec<Pair> {
    use Operator::*;
    let each = a.iter().copied();
    let kept: Vec<_> = b.iter().copied().filter(is_kept).collect();
    match operator {
        SlowMap | Glom | SplitAndUnite | Coalesce | Repartition | PartitionBy | CustomPartitionBy | SortByKey => {
            a.into()
        }
        Map => each.map(rekey).collect(),
        MapValues => each.map(|(key, value)| (key, mix(value, 1))).collect(),
        Filter => each.filter(is_kept).collect(),
        FlatMap => each.flat_map(spread).collect(),
        Broadcast => each.map(|(key, value)| (key, TABLE[value as usize % TABLE.len()])).collect(),
        Union => [a, b].concat(),
        Cartesian => each.flat_map(|(key, value)| [0, 1].map(|side| (key, mix(value, side)))).collect(),
        Zip => each.map(|pair| (pair.0, mix(pair.1, rekey(pair).0))).collect(),
        ZipWithIndex => (0..a.len() as i64).map(|index| (index % 8, index)).collect(),
        ReduceByKey | GroupByKey => by_key(a, |key| vec![values(a, key).iter().sum()]),
        AggregateByKey => by_key(a, |key| vec![values(a, key).len() as i64]),
        Distinct => BTreeSet::from_iter(each).into_iter().collect(),
        Cogroup => by_key(&[a, b].concat(), |key| vec![mix(values(a, key).iter().sum(), values(b, key).len() as i64)]),
        Join => join(a, b, [false, false]),
        LeftJoin => join(a, b, [false, true]),
        RightJoin => join(a, b, [true, false]),
        FullJoin => join(a, b, [true, true]),
        SubtractByKey => each.filter(|pair| values(&kept, pair.0).is_empty()).collect(),
        Subtract => each.filter(|pair| !kept.contains(pair)).collect(),
        Intersection => BTreeSet::from_iter(each.filter(|pair| b.contains(pair))).into_iter().collect(),
    }
}

/// Whether the action may give this answer on these sorted records.
pub fn accepts(action: Action, records: &[Pair], answer: &[Pair]) -> bool {
    let mut sorted = answer.to_vec();
    sorted.sort_unstable();
    match action {
        Action::Collect => sorted == records,
        Action::Count | Action::Accumulate => answer == [(0, records.len() as i64)],
        Action::Take => {
            let mut rest = records.iter();
            answer.len() == records.len().min(FEW) && sorted.iter().all(|taken| rest.any(|pair| pair == taken))
        }
        Action::Top => answer.iter().eq(records.iter().rev().take(FEW)),
        Action::Fold | Action::TreeAggregate => {
            answer == [(records.iter().map(|pair| pair.0).sum(), records.iter().map(|pair| pair.1).sum())]
        }
        Action::Lookup => sorted.iter().eq(records.iter().filter(|pair| pair.0 == 1)),
        Action::CountByKey => answer == derive(Operator::AggregateByKey, records, &[]),
        Action::Save => answer.is_empty(),
    }
}
