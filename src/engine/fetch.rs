//! A reducer pulls its buckets.
//!
//! A few sources each get a flow. Many small ones are merged, and their bytes are charged to a handful of the
//! maps' nodes taken in turn, so that the cost grows with tasks and not with maps times reducers.

use super::{Engine, outline::Outline, task::Task};
use crate::{
    trace::{BlockId, Flow, Phase, Place},
    units::{Bytes, EventId, NodeId, ShuffleId, SimTime, TaskId},
};

/// Past this many sources, only those with at least this fraction of the bytes keep a flow of their own.
const OWN_FLOWS: usize = 16;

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
    pub(super) fn pull(&mut self, id: TaskId, node: NodeId, sources: Vec<(ShuffleId, Vec<(NodeId, Bytes)>)>) -> bool {
        let (mut flows, mut legs) = (Vec::new(), Default::default());
        for (shuffle, sources) in sources {
            let flow = |from, bytes| Flow { from, to: Place::Memory(node), data: BlockId::Buckets(shuffle), bytes };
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
            self.reachable(BlockId::MapOutput { shuffle, map }).next().map(|at| at.node)
        };
        (turn..turn + count).map(|turn| holder(turn).filter(|&node| node != reader).unwrap_or(fallback)).collect()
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
