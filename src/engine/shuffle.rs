//! Map output, seen from the reducers' side.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

use super::{Engine, PROGRAM, holdings::Payload, planner::Need};
use crate::{
    rdd::Chunk,
    trace::{BlockId, DropReason, EventKind},
    units::{Bytes, EventId, NodeId, RddId, ShuffleId, StageId},
};

#[derive(Debug, Default)]
pub(super) struct ShuffleState {
    /// Goes up whenever an output is lost or out of reach, so that a fetch under way can tell.
    pub version: u32,
    /// Maps in the order that they finished in this job, for Hadoop's early reducers.
    pub finished: Vec<u32>,
    /// For each reducer, the positions there of the maps that have something for it.
    pub finished_for: HashMap<u32, Vec<u32>>,
    /// The next map whose node stands in for many.
    pub turn: usize,
    index: Option<Arc<Index>>,
    /// Looked at first, since many tasks in a row find the same hole.
    last_missing: u32,
}

/// A complete shuffle, turned from maps' rows into reducers' columns once for all its tasks.
#[derive(Debug)]
pub(super) struct Index {
    /// The node that serves each map's output.
    pub nodes: Vec<NodeId>,
    pub shares: Vec<Share>,
}

/// What one reducer fetches. Empty buckets are left out.
#[derive(Debug, Default)]
pub(super) struct Share {
    pub chunks: Arc<[Chunk]>,
    /// By map.
    pub sources: Vec<(u32, Bytes)>,
    pub real_records: u64,
    pub records: f64,
    pub bytes: Bytes,
}

impl Index {
    /// The bytes that each node holds for a reducer, of the maps that are wanted.
    pub fn sources(&self, reducer: u32, wanted: impl Fn(u32) -> bool) -> Vec<(NodeId, Bytes)> {
        let sources = self.shares[reducer as usize].sources.iter().filter(|source| wanted(source.0));
        by_node(sources.map(|&(map, bytes)| (self.nodes[map as usize], bytes)).collect())
    }
}

impl ShuffleState {
    pub fn invalidate(&mut self) {
        self.version += 1;
        self.index = None;
    }

    pub fn rest(&mut self) {
        (self.index, self.finished, self.finished_for) = Default::default();
    }
}

impl Engine {
    pub(super) fn map_outputs(&self, shuffle: ShuffleId) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.partitions(self.lineage.shuffle(shuffle).parent)).map(move |map| BlockId::MapOutput { shuffle, map })
    }

    /// Fails with an output that cannot be fetched.
    pub(super) fn shuffle_index(&mut self, shuffle: ShuffleId) -> Result<Arc<Index>, BlockId> {
        let state = &self.shuffles[shuffle.index()];
        if let Some(index) = &state.index {
            return Ok(index.clone());
        }
        let suspect = self.map_outputs(shuffle).nth(state.last_missing as usize);
        let missing =
            suspect.into_iter().chain(self.map_outputs(shuffle)).find(|&d| self.reachable(d).next().is_none());
        if let Some(data @ BlockId::MapOutput { map, .. }) = missing {
            self.shuffles[shuffle.index()].last_missing = map;
            return Err(data);
        }
        let index = Arc::new(self.transpose(shuffle));
        self.shuffles[shuffle.index()].index = Some(index.clone());
        Ok(index)
    }

    fn transpose(&self, shuffle: ShuffleId) -> Index {
        let reducers = self.partitions(self.lineage.shuffle(shuffle).child) as usize;
        let mut columns: Vec<(Share, Vec<Chunk>)> = std::iter::repeat_with(Default::default).take(reducers).collect();
        let mut nodes = Vec::new();
        for data in self.map_outputs(shuffle) {
            let Some((at, content)) = self.reachable(data).next().zip(self.holdings.content(data)) else { continue };
            nodes.push(at.node);
            let Payload::Buckets(buckets) = &content.payload else { continue };
            for (reducer, chunk) in buckets.iter() {
                let (share, chunks) = &mut columns[*reducer as usize];
                let bytes = Bytes(chunk.bytes) * content.weight;
                share.sources.push((nodes.len() as u32 - 1, bytes));
                share.real_records += chunk.records;
                share.records += chunk.records as f64 * content.weight;
                share.bytes += bytes;
                chunks.push(chunk.clone());
            }
        }
        let shares = columns.into_iter().map(|(share, chunks)| Share { chunks: chunks.into(), ..share }).collect();
        Index { nodes, shares }
    }

    /// A finished stage's reducers are done with them. Another reader makes them again.
    pub(super) fn drop_indexes(&mut self, stage: StageId) {
        for need in self.pipeline(self.stage(stage).goal, self.stage(stage).rdd, |_| false).needs {
            if let Need::Shuffle(shuffle) = need {
                self.shuffles[shuffle.index()].index = None;
            }
        }
    }

    pub(super) fn record_shuffle_size(&mut self, shuffle: ShuffleId, cause: EventId) {
        if let Ok(index) = self.shuffle_index(shuffle) {
            let reducers = index.shares.iter().map(|share| share.bytes).collect();
            self.record(cause, EventKind::ShuffleSized { shuffle, reducers });
        }
    }

    /// Deletes the map output of every shuffle behind an RDD.
    pub fn clean_shuffles(&mut self, rdd: RddId) {
        let (mut seen, mut stack) = (BTreeSet::from([rdd]), vec![rdd]);
        while let Some(rdd) = stack.pop() {
            stack.extend(self.lineage.parents(rdd).iter().map(|parent| parent.rdd).filter(|&rdd| seen.insert(rdd)));
        }
        for shuffle in seen.into_iter().flat_map(|rdd| self.shuffles_into(rdd)).collect::<Vec<_>>() {
            self.drop_shuffle(shuffle, DropReason::Discarded, PROGRAM);
        }
    }

    pub(super) fn drop_shuffle(&mut self, shuffle: ShuffleId, reason: DropReason, cause: EventId) {
        for data in self.map_outputs(shuffle) {
            self.drop_everywhere(data, reason, cause);
        }
    }
}

/// Adds up each node's bytes, in order of node.
pub(super) fn by_node(mut totals: Vec<(NodeId, Bytes)>) -> Vec<(NodeId, Bytes)> {
    totals.sort_unstable_by_key(|source| source.0);
    totals.dedup_by(|next, total| {
        let same = next.0 == total.0;
        if same {
            total.1 += next.1;
        }
        same
    });
    totals
}
