//! Hadoop's reducers start early, and copy map output a round at a time as the maps finish.

use super::{Engine, holdings::Payload, shuffle::by_node};
use crate::{
    trace::{BlockId, Phase},
    units::{Bytes, NodeId, ShuffleId, StageId, TaskId},
};

/// An early reducer comes back for more this many times over a map stage.
const ROUNDS: usize = 8;

/// What a Hadoop reducer has copied, which it keeps even if the maps' nodes die.
#[derive(Debug, Default)]
pub(super) struct Copying {
    progress: Vec<Progress>,
    /// The round under way: an index into `progress`, the shuffle's version, and the maps, or `None` for the rest.
    round: Vec<(usize, u32, Option<Vec<u32>>)>,
}

#[derive(Debug)]
struct Progress {
    shuffle: ShuffleId,
    /// How far it has read the shuffle's finished maps.
    seen: usize,
    copied: foldhash::HashSet<u32>,
    complete: bool,
}

impl Copying {
    pub fn has_begun(&self) -> bool {
        self.progress.iter().any(|progress| progress.complete || progress.seen > 0)
    }
}

impl Engine {
    /// Takes a Hadoop reducer one round further. Returns true once it has everything, as any other task has at once.
    pub(super) fn copy_map_output(&mut self, id: TaskId) -> bool {
        let task = self.task(id);
        let (node, reducer, shuffles) = (task.node, task.context.partition, self.stage(task.stage).reduces.clone());
        if shuffles.is_empty() {
            return true;
        }
        let mut progress = std::mem::take(&mut self.task_mut(id).copying.progress);
        let fresh = |&shuffle| Progress { shuffle, seen: 0, copied: Default::default(), complete: false };
        progress.extend(shuffles[progress.len()..].iter().map(fresh));
        let (mut round, mut sources, mut all_exist) = (Vec::new(), Vec::new(), true);
        for (position, progress) in progress.iter_mut().enumerate() {
            let (shuffle, index) = (progress.shuffle, self.shuffle_index(progress.shuffle));
            all_exist &= index.is_ok();
            let (maps, from) = match index {
                _ if progress.complete => continue,
                Ok(index) => (None, index.sources(reducer, |map| !progress.copied.contains(&map))),
                Err(_) => self.newly_finished(progress, reducer),
            };
            round.push((position, self.shuffles[shuffle.index()].version, maps));
            sources.push((shuffle, from));
        }
        self.task_mut(id).copying = Copying { progress, round };
        let failing = sources.iter().flat_map(|source| &source.1).find_map(|source| self.take_fetch_error(source.0));
        if let Some(fault) = failing {
            self.wait(id, self.now + self.heartbeat_interval(), fault);
            return false;
        }
        if self.pull(id, node, sources) {
            return false;
        }
        self.keep_copies(id);
        if !all_exist && self.task(id).phase != Phase::Wait {
            self.enter_phase(id, Phase::Wait, Vec::new(), self.task(id).started);
        }
        all_exist
    }

    fn newly_finished(&self, progress: &mut Progress, reducer: u32) -> (Option<Vec<u32>>, Vec<(NodeId, Bytes)>) {
        let (shuffle, state) = (progress.shuffle, &self.shuffles[progress.shuffle.index()]);
        let (mut maps, mut sources) = (Vec::new(), Vec::new());
        if state.finished.len() < progress.seen + self.round_size(shuffle) {
            return (Some(maps), sources);
        }
        let mine = state.finished_for.get(&reducer).map_or(&[][..], Vec::as_slice);
        let new = &mine[mine.partition_point(|&position| (position as usize) < progress.seen)..];
        let new = new.iter().map(|&position| state.finished[position as usize]);
        for map in new.filter(|map| !progress.copied.contains(map)) {
            let data = BlockId::MapOutput { shuffle, map };
            if let Some((at, content)) = self.reachable(data).next().zip(self.holdings.content(data))
                && let Some(bucket) = content.bucket(reducer)
            {
                maps.push(map);
                sources.push((at.node, Bytes(bucket.bytes) * content.weight));
            }
        }
        progress.seen = state.finished.len();
        (Some(maps), by_node(sources))
    }

    fn round_size(&self, shuffle: ShuffleId) -> usize {
        (self.partitions(self.lineage.shuffle(shuffle).parent) as usize).div_ceil(ROUNDS)
    }

    fn keep_copies(&mut self, id: TaskId) {
        let copying = &mut self.task_mut(id).copying;
        for (position, _, maps) in copying.round.drain(..) {
            let progress = &mut copying.progress[position];
            progress.complete = maps.is_none();
            progress.copied.extend(maps.into_iter().flatten());
        }
    }

    pub(super) fn copied(&mut self, id: TaskId) {
        self.keep_copies(id);
        self.gather(id);
    }

    pub(super) fn round_holds(&self, copying: &Copying) -> bool {
        let version = |position: usize| self.shuffles[copying.progress[position].shuffle.index()].version;
        copying.round.iter().all(|(position, then, _)| version(*position) == *then)
    }

    /// A Hadoop map has finished. Reducers come for the news a round at a time.
    pub(super) fn call_reducers(&mut self, maps: StageId, shuffle: ShuffleId, map: u32) {
        let state = &mut self.shuffles[shuffle.index()];
        let output = self.holdings.content(BlockId::MapOutput { shuffle, map });
        if let Some(Payload::Buckets(buckets)) = output.map(|output| &output.payload) {
            for (reducer, _) in buckets.iter() {
                state.finished_for.entry(*reducer).or_default().push(state.finished.len() as u32);
            }
        }
        state.finished.push(map);
        let round_is_full = state.finished.len().is_multiple_of(self.round_size(shuffle));
        if round_is_full || self.stage(maps).set().is_none_or(|set| set.unfinished == 0) {
            self.wake_waiting(self.now, |engine, task| engine.stage(task.stage).reduces.contains(&shuffle));
        }
    }
}
