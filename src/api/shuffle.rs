//! The map side of a shuffle: dealing a partition into one bucket for each reducer.

use std::{
    cmp::Reverse,
    hash::{BuildHasher, Hasher},
};

use foldhash::{HashMap, quality::RandomState};

use super::{
    Key, Partitioner, Portable, Rdd, Record, Records,
    grouping::Groups,
    record::{chunk, preview, previews},
    runner::Drain,
    stream::Feed,
};
use crate::rdd::{Bucket, Code, Link, Narrow, ShuffleSpec, Sink, TaskOutput, TaskPlan};

const HEAVY_KEYS: usize = 5;
/// Only the first buckets are ever shown.
const BUCKETS_SAMPLED: usize = 16;

impl<K: Record, V: Record> Rdd<(K, V)> {
    pub(super) fn is_placed_by(&self, partitioner: &Partitioner<K>) -> bool {
        self.partitioner().as_ref() == Some(partitioner)
    }

    /// Brings the pairs to their partitions, with no shuffle if they are already there.
    pub(super) fn gather(&self, partitioner: &Partitioner<K>) -> Link {
        if self.is_placed_by(partitioner) { Link::Narrow(Narrow::OneToOne) } else { plain::<K, V>(partitioner) }
    }
}

/// Sends every pair as it is.
pub(super) fn plain<K: Record, V: Record>(partitioner: &Partitioner<K>) -> Link {
    let partitioner = partitioner.clone();
    link(false, move |pairs: Records<(K, V)>, sampled, output| {
        let mut tally = Tally::default();
        let pairs = pairs.inspect(|(key, _)| {
            if sampled {
                tally.add(key);
            }
        });
        output.buckets = deal(pairs, &partitioner, sampled);
        output.heavy_keys = heaviest(tally.keys.iter().map(|(key, count)| (key, *count)));
    })
}

/// Folds each key's values first, and sends one pair a key.
pub(super) fn combining<K: Key, V: Record, C: Record>(
    partitioner: &Partitioner<K>,
    step: impl Fn(Option<C>, V) -> C + Portable,
) -> Link {
    let partitioner = partitioner.clone();
    link(true, move |pairs: Records<(K, V)>, sampled, output| {
        let mut groups = Groups::new();
        groups.fold(pairs, &step);
        if sampled {
            output.heavy_keys = heaviest(groups.counts());
        }
        output.buckets = deal(groups.into_pairs(), &partitioner, sampled);
    })
}

fn link<T: Record>(combines: bool, write: impl Fn(Records<T>, bool, &mut TaskOutput) + Portable) -> Link {
    let run = move |feed: Feed, plan: &TaskPlan, output: &mut TaskOutput| {
        write(feed.records(), matches!(plan.sink, Sink::Shuffle { sample: true, .. }), output);
    };
    Link::Shuffle(ShuffleSpec { code: Code::new(Drain { stops_early: false, run: Box::new(run) }), combines })
}

fn deal<K: Record, V: Record>(
    pairs: impl Iterator<Item = (K, V)>,
    partitioner: &Partitioner<K>,
    sampled: bool,
) -> Vec<Bucket> {
    // A map, so that a task pays only for the reducers that it has something for.
    let mut buckets = HashMap::<u32, Vec<(K, V)>>::default();
    pairs.for_each(|pair| buckets.entry(partitioner.reducer(&pair.0)).or_default().push(pair));
    let mut buckets = Vec::from_iter(buckets);
    buckets.sort_unstable_by_key(|(reducer, _)| *reducer);
    let seal = |(index, (reducer, mut pairs)): (usize, (u32, Vec<(K, V)>))| {
        pairs.shrink_to_fit();
        let sample = if sampled && index < BUCKETS_SAMPLED { previews(&pairs) } else { Vec::new() };
        Bucket { reducer, chunk: chunk(pairs), sample }
    };
    buckets.into_iter().enumerate().map(seal).collect()
}

/// Counts keys by their encoding, since those that are only sorted need not be hashable.
struct Tally<K> {
    hasher: RandomState,
    positions: HashMap<u64, usize>,
    keys: Vec<(K, u64)>,
}

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self { hasher: RandomState::default(), positions: HashMap::default(), keys: Vec::new() }
    }
}

impl<K: Record> Tally<K> {
    fn add(&mut self, key: &K) {
        let mut hasher = self.hasher.build_hasher();
        key.encode(&mut |bytes| hasher.write(bytes));
        let position = *self.positions.entry(hasher.finish()).or_insert_with(|| {
            self.keys.push((key.clone(), 0));
            self.keys.len() - 1
        });
        self.keys[position].1 += 1;
    }
}

/// The most frequent keys. Among equals, the earlier wins.
fn heaviest<'a, K: Record>(counts: impl Iterator<Item = (&'a K, u64)>) -> Vec<(String, u64)> {
    let mut best: Vec<(&K, u64)> = Vec::new();
    for (key, count) in counts {
        if best.get(HEAVY_KEYS - 1).is_none_or(|&(_, least)| count > least) {
            best.push((key, count));
            best.sort_by_key(|&(_, count)| Reverse(count));
            best.truncate(HEAVY_KEYS);
        }
    }
    best.into_iter().map(|(key, count)| (preview(key), count)).collect()
}
