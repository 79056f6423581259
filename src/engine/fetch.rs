//! A reducer pulls its buckets.
//!
//! A few sources each get a flow. Many small ones are merged, and their bytes are charged to a handful of the
//! maps' nodes taken in turn, so that the cost grows with tasks and not with maps times reducers.

use super::{Engine, outline::Outline, shuffle::by_node, task::Task};
use crate::{
    trace::{Data, Flow, Phase, Place},
    units::{Bytes, EventId, NodeId, ShuffleId, SimTime, StageId, TaskId},
};

/// Past this many sources, only those with at least this fraction of the bytes keep a flow of their own.
const OWN_FLOWS: usize = 16;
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
    pub(super) fn fetch(&mut self, id: TaskId) {
        let task = self.task(id);
        let (node, copied) = (task.node, &self.stage(task.stage).reduces);
        let fetches: Vec<_> = task.work().outline.fetches().filter(|f| !copied.contains(&f.shuffle)).cloned().collect();
        let sources = fetches.iter().map(|fetch| (fetch.shuffle, fetch.index.sources(fetch.reducer, |_| true)));
        if !self.pull(id, node, sources.collect()) {
            self.compute(id);
        }
    }

    /// Starts a `Fetch` phase, unless there is nothing to fetch.
    fn pull(&mut self, id: TaskId, node: NodeId, sources: Vec<(ShuffleId, Vec<(NodeId, Bytes)>)>) -> bool {
        let (mut flows, mut legs) = (Vec::new(), Default::default());
        for (shuffle, sources) in sources {
            let flow = |from, bytes| Flow { from, to: Place::Memory(node), data: Data::Buckets(shuffle), bytes };
            let total: Bytes = sources.iter().map(|source| source.1).sum();
            let least = if sources.len() > OWN_FLOWS { Bytes(total.0 / OWN_FLOWS as u64) } else { Bytes::ZERO };
            let (mut own, mut merged): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| source.1 >= least);
            if merged.len() == 1 {
                own.append(&mut merged);
            }
            for (from, bytes) in own {
                flows.push(flow(Place::Disk(from), bytes));
                self.cluster.route(&flow(Place::Disk(from), bytes), &mut legs);
            }
            if let Some(&(any, _)) = merged.iter().find(|source| source.0 != node) {
                let bytes = merged.iter().map(|source| source.1).sum();
                flows.push(flow(Place::Many, bytes));
                let stand_ins = self.stand_ins(shuffle, node, any);
                for &from in &stand_ins {
                    self.cluster.route(&flow(Place::Disk(from), bytes * (1.0 / stand_ins.len() as f64)), &mut legs);
                }
            }
        }
        let any = !flows.is_empty();
        if any {
            self.begin_routed_phase(id, Phase::Fetch, flows, legs);
        }
        any
    }

    /// Enough other nodes to fill the reader's port from their disks, twice over.
    fn stand_ins(&mut self, shuffle: ShuffleId, reader: NodeId, fallback: NodeId) -> Vec<NodeId> {
        let machine = &self.cluster[reader];
        let count = ((2.0 * machine.network.0 / machine.disk.0) as usize).clamp(4, OWN_FLOWS);
        let (maps, turn) = (self.partitions(self.lineage.shuffle(shuffle).parent), self.shuffles[shuffle.index()].turn);
        self.shuffles[shuffle.index()].turn += count;
        let finished = &self.shuffles[shuffle.index()].finished;
        let holder = |turn: usize| {
            let map = if finished.is_empty() { (turn % maps as usize) as u32 } else { finished[turn % finished.len()] };
            self.reachable(Data::MapOutput { shuffle, map }).next().map(|at| at.node)
        };
        (turn..turn + count).map(|turn| holder(turn).filter(|&node| node != reader).unwrap_or(fallback)).collect()
    }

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
        let (shuffle, finished) = (progress.shuffle, &self.shuffles[progress.shuffle.index()].finished);
        let (mut maps, mut sources) = (Vec::new(), Vec::new());
        let new = finished.get(progress.seen..).filter(|new| new.len() >= self.round_size(shuffle)).unwrap_or_default();
        for &map in new.iter().filter(|map| !progress.copied.contains(map)) {
            let data = Data::MapOutput { shuffle, map };
            if let Some((at, content)) = self.reachable(data).next().zip(self.holdings.content(data))
                && let Some(bucket) = content.bucket(reducer)
            {
                maps.push(map);
                sources.push((at.node, Bytes(bucket.bytes) * content.weight));
            }
        }
        progress.seen += new.len();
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
        self.shuffles[shuffle.index()].finished.push(map);
        let round_is_full = self.shuffles[shuffle.index()].finished.len().is_multiple_of(self.round_size(shuffle));
        if round_is_full || self.stage(maps).set().is_none_or(|set| set.unfinished == 0) {
            self.wake_waiting(self.now, |engine, task| engine.stage(task.stage).reduces.contains(&shuffle));
        }
    }

    pub(super) fn wake_waiting(&mut self, time: SimTime, wanted: impl Fn(&Self, &Task) -> bool) {
        let waiting = |task: &Task| task.phase == Phase::Wait && task.lost.is_none();
        for id in self.sorted_tasks(|task| waiting(task) && task.failure.is_none() && wanted(self, task)) {
            self.wake_at(id, time);
        }
    }

    /// The shuffle, the node and the fault, if a `fetch-error` fault strikes this task of Spark's.
    pub(super) fn injected_fetch_error(&mut self, outline: &Outline) -> Option<(ShuffleId, NodeId, EventId)> {
        if self.faults.fetch_errors == 0 || self.is_hadoop() {
            return None;
        }
        let mut sources =
            outline.fetches().flat_map(|fetch| fetch.index.nodes.iter().map(|&node| (fetch.shuffle, node)));
        sources.find_map(|(shuffle, node)| Some((shuffle, node, self.take_fetch_error(node)?)))
    }
}
