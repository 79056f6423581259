//! Folding records by key. Keys come out in order of first appearance, so no hash order reaches a result.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{
    Key, Record, serialized_size,
    stream::{Fill, Meter, fill_from},
};

pub(super) struct Groups<K, C> {
    hasher: RandomState,
    positions: HashTable<u32>,
    groups: Vec<Group<K, C>>,
}

struct Group<K, C> {
    key: K,
    /// Empty only while a function that takes it by value runs.
    combined: Option<C>,
    records: u64,
}

impl<K: Key, C: Record> Groups<K, C> {
    pub fn new() -> Self {
        Self { hasher: RandomState::default(), positions: HashTable::new(), groups: Vec::new() }
    }

    /// Folds each value into its key's group, which is `None` at first.
    pub fn fold<V>(&mut self, pairs: impl Iterator<Item = (K, V)>, step: impl Fn(Option<C>, V) -> C) {
        for (key, value) in pairs {
            let group = self.group(key);
            group.combined = Some(step(group.combined.take(), value));
            group.records += 1;
        }
    }

    #[inline]
    fn group(&mut self, key: K) -> &mut Group<K, C> {
        let Self { hasher, positions, groups } = self;
        let hash = hasher.hash_one(&key);
        let position = positions.find(hash, |&at| groups[at as usize].key == key).copied().unwrap_or_else(|| {
            let at = u32::try_from(groups.len()).expect("a partition has fewer than 4 billion keys");
            groups.push(Group { key, combined: None, records: 0 });
            positions.insert_unique(hash, at, |&at| hasher.hash_one(&groups[at as usize].key));
            at
        });
        &mut groups[position as usize]
    }

    /// Each key, with how many records it has had.
    pub fn counts(&self) -> impl Iterator<Item = (&K, u64)> {
        self.groups.iter().map(|group| (&group.key, group.records))
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (K, C)> {
        self.groups.into_iter().map(|group| (group.key, group.combined.expect("every group has had a record")))
    }

    /// Streams the groups out, and notes the size of the largest.
    pub fn into_fill(self, meter: &Meter) -> Fill<(K, C)> {
        meter.held_group(self.groups.iter().flat_map(|group| &group.combined).map(serialized_size).max().unwrap_or(0));
        fill_from(self.into_pairs())
    }
}
