//! A reducer starts early, and copies map output a round at a time as the maps finish.

use foldhash::HashSet;

use crate::{
    engine::{
        Env,
        executor::{EarlyFetcher, Sources},
        storage::{BlockStore, by_node},
    },
    trace::BlockId,
    units::{Bytes, NodeId, ShuffleId},
};

/// A reducer comes back for more this many times over a map stage.
const ROUNDS: usize = 8;

pub struct ReduceCopier(Vec<Progress>);

#[derive(Default)]
struct Progress {
    shuffle: ShuffleId,
    /// How far it has read the shuffle's finished maps.
    seen: usize,
    copied: HashSet<u32>,
    complete: bool,
    /// The round under way: the shuffle's version, and the maps, or `None` for all the rest.
    round: Option<(u32, Option<Vec<u32>>)>,
}

pub fn round_size(env: &Env, shuffle: ShuffleId) -> usize {
    (env.rdds.maps(shuffle) as usize).div_ceil(ROUNDS)
}

impl ReduceCopier {
    pub fn new(shuffles: &[ShuffleId]) -> Self {
        Self(shuffles.iter().map(|&shuffle| Progress { shuffle, ..Progress::default() }).collect())
    }
}

impl Progress {
    fn newly_finished(
        &mut self,
        env: &Env,
        store: &BlockStore,
        reducer: u32,
    ) -> (Option<Vec<u32>>, Vec<(NodeId, Bytes)>) {
        let (shuffle, state) = (self.shuffle, &store.shuffles[self.shuffle.index()]);
        let (mut maps, mut sources) = (Vec::new(), Vec::new());
        if state.finished.len() < self.seen + round_size(env, shuffle) {
            return (Some(maps), sources);
        }
        let mine = state.finished_for.get(&reducer).map_or(&[][..], Vec::as_slice);
        let new = &mine[mine.partition_point(|&position| (position as usize) < self.seen)..];
        for map in
            new.iter().map(|&position| state.finished[position as usize]).filter(|map| !self.copied.contains(map))
        {
            let block = BlockId::MapOutput { shuffle, map };
            if let Some((at, data)) = store.reachable(block).next().zip(store.data(block))
                && let Ok(bucket) = data.buckets().binary_search_by_key(&reducer, |bucket| bucket.0)
            {
                maps.push(map);
                sources.push((at.node, data.bucket_bytes(&data.buckets()[bucket].1)));
            }
        }
        self.seen = state.finished.len();
        (Some(maps), by_node(sources))
    }
}

impl EarlyFetcher for ReduceCopier {
    fn next_round(&mut self, env: &Env, store: &mut BlockStore, reducer: u32) -> (Sources, bool) {
        let (mut sources, mut all_exist) = (Vec::new(), true);
        for progress in &mut self.0 {
            let index = store.shuffle_index(env, progress.shuffle);
            all_exist &= index.is_ok();
            let (maps, from) = match index {
                _ if progress.complete => continue,
                Ok(index) => (None, index.sources(reducer, |map| !progress.copied.contains(&map))),
                Err(_) => progress.newly_finished(env, store, reducer),
            };
            progress.round = Some((store.shuffles[progress.shuffle.index()].version, maps));
            sources.push((progress.shuffle, from));
        }
        (sources, all_exist)
    }

    fn round_done(&mut self) {
        for progress in &mut self.0 {
            if let Some((_, maps)) = progress.round.take() {
                progress.complete = maps.is_none();
                progress.copied.extend(maps.into_iter().flatten());
            }
        }
    }

    fn round_holds(&self, store: &BlockStore) -> bool {
        let version = |progress: &Progress| store.shuffles[progress.shuffle.index()].version;
        self.0.iter().all(|progress| progress.round.as_ref().is_none_or(|round| round.0 == version(progress)))
    }

    fn has_begun(&self) -> bool {
        self.0.iter().any(|progress| progress.complete || progress.seen > 0)
    }
}
