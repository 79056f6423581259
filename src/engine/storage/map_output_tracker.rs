//! Where the driver believes that each map's output is, and how much of it is for each reducer.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::{Replica, by_node};
use crate::{
    cluster::Replicas,
    units::{Bytes, ShuffleId},
};

/// A reducer prefers a node that holds this share of its input.
const REDUCER_SHARE: f64 = 0.2;

#[derive(Debug, Default)]
pub struct MapOutputTracker {
    shuffles: Vec<ShuffleStatus>,
}

#[derive(Debug, Default)]
struct ShuffleStatus {
    maps: Vec<MapStatus>,
    available: u32,
    /// For each reducer.
    preferred: OnceCell<Vec<Replicas>>,
}

#[derive(Debug, Default)]
struct MapStatus {
    replicas: SmallVec<[Replica; 2]>,
    /// By reducer. Empty buckets are left out.
    sizes: Box<[(u32, Bytes)]>,
}

impl MapOutputTracker {
    pub fn register(&mut self, shuffle: ShuffleId, map: u32, at: Replica, sizes: impl Iterator<Item = (u32, Bytes)>) {
        self.unregister(shuffle, map, |known| known == at);
        self.shuffles.resize_with(self.shuffles.len().max(shuffle.index() + 1), Default::default);
        let shuffle = &mut self.shuffles[shuffle.index()];
        shuffle.maps.resize_with(shuffle.maps.len().max(map as usize + 1), Default::default);
        let status = &mut shuffle.maps[map as usize];
        if status.replicas.is_empty() {
            (status.sizes, shuffle.available) = (sizes.collect(), shuffle.available + 1);
        }
        status.replicas.push(at);
    }

    pub fn unregister(&mut self, shuffle: ShuffleId, map: u32, gone: impl Fn(Replica) -> bool) {
        let Some(shuffle) = self.shuffles.get_mut(shuffle.index()) else { return };
        let Some(status) = shuffle.maps.get_mut(map as usize).filter(|map| !map.replicas.is_empty()) else { return };
        shuffle.preferred.take();
        status.replicas.retain(|at| !gone(*at));
        if status.replicas.is_empty() {
            (status.sizes, shuffle.available) = (Box::default(), shuffle.available - 1);
        }
        if shuffle.available == 0 {
            shuffle.maps = Vec::new();
        }
    }

    pub fn replicas(&self, shuffle: ShuffleId, map: u32) -> &[Replica] {
        self.maps(shuffle).get(map as usize).map_or(&[], |status| &status.replicas)
    }

    /// How many maps have an output.
    pub fn available(&self, shuffle: ShuffleId) -> u32 {
        self.shuffles.get(shuffle.index()).map_or(0, |shuffle| shuffle.available)
    }

    pub fn reducer_sizes(&self, shuffle: ShuffleId, reducers: u32) -> Vec<Bytes> {
        let mut sizes = vec![Bytes::ZERO; reducers as usize];
        self.maps(shuffle)
            .iter()
            .flat_map(|map| &map.sizes)
            .for_each(|&(reducer, bytes)| sizes[reducer as usize] += bytes);
        sizes
    }

    /// The nodes that hold much of a reducer's input. Ask only once the shuffle is complete.
    pub fn preferred_locations(&self, shuffle: ShuffleId, reducer: u32) -> &[crate::units::NodeId] {
        let Some(status) = self.shuffles.get(shuffle.index()) else { return &[] };
        let preferred = status.preferred.get_or_init(|| {
            let mut columns = Vec::new();
            for map in &status.maps {
                for &(reducer, bytes) in &map.sizes {
                    columns.resize_with(columns.len().max(reducer as usize + 1), Vec::new);
                    columns[reducer as usize].push((map.replicas[0].node, bytes));
                }
            }
            let large = |sources: Vec<(_, Bytes)>| {
                let enough = sources.iter().map(|source| source.1).sum::<Bytes>().as_f64() * REDUCER_SHARE;
                sources.into_iter().filter(|source| source.1.as_f64() >= enough).map(|source| source.0).collect()
            };
            columns.into_iter().map(by_node).map(large).collect()
        });
        preferred.get(reducer as usize).map_or(&[], |nodes| nodes)
    }

    fn maps(&self, shuffle: ShuffleId) -> &[MapStatus] {
        self.shuffles.get(shuffle.index()).map_or(&[], |shuffle| &shuffle.maps)
    }
}
