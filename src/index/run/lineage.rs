//! Indexes RDDs and shuffles, and finds the RDDs that are the same step of a loop.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{
    index::{Fold, History, Partitions, Rdd, RunIndex, Shuffle, Stamp},
    trace::{Bucketing, Edge, RddInfo},
    units::{EventId, RddId, ShuffleId},
};

/// Bounds the keys that one shuffle keeps counts of. A heavy key is named by the first maps.
const COUNTED_KEYS: usize = 256;

/// The calls inside loops, by file, line and operator.
#[derive(Clone, Debug, Default)]
pub struct Loops(HashMap<(Arc<str>, u32, String), Call>);

#[derive(Clone, Debug, Default)]
struct Call {
    folds: Vec<usize>,
    /// Its latest round, and how many RDDs it has made in it.
    round: u32,
    made: usize,
}

impl Loops {
    /// The fold of an RDD, which is `fresh` unless an earlier round made its like.
    fn fold_of(&mut self, info: &RddInfo, fresh: usize) -> usize {
        let Some(iteration) = info.site.iteration else { return fresh };
        let Call { folds, round, made } =
            self.0.entry((info.site.file.clone(), info.site.line, info.operator.clone())).or_default();
        if *round != iteration {
            (*round, *made) = (iteration, 0);
        }
        if *made == folds.len() {
            folds.push(fresh);
        }
        *made += 1;
        folds[*made - 1]
    }
}

impl RunIndex {
    pub(super) fn add_rdd(&mut self, defined: Stamp, info: &RddInfo) {
        if self.rdds.contains_key(&info.rdd) {
            return;
        }
        self.notes.extend((!info.notes.is_empty()).then_some(defined.event));
        // Dropping unknown parents keeps the graph free of cycles, whatever the trace says.
        let mut info = info.clone();
        info.parents.retain(|parent| self.rdds.contains_key(&parent.rdd));
        for parent in &info.parents {
            let source = &mut self.rdds[&parent.rdd];
            source.children += 1;
            if let Edge::Wide { shuffle, combines } = parent.edge {
                self.add_shuffle(shuffle, parent.rdd, Some(info.rdd), combines);
            }
        }
        let parents = info.parents.iter().filter_map(|parent| self.rdds.get(&parent.rdd));
        let depth = 1 + parents.map(|parent| if parent.cut.is_some() { 1 } else { parent.depth }).max().unwrap_or(0);
        let fold = self.loops.fold_of(&info, self.folds.len());
        if fold == self.folds.len() {
            self.folds.push(Fold::default());
        }
        self.folds[fold].members.push(info.rdd);
        self.rdds.insert(
            info.rdd,
            Rdd {
                info,
                defined,
                level: History::default(),
                cut: None,
                depth,
                fold,
                partitions: Partitions::default(),
                stored: History::default(),
                cached: History::default(),
                stage: History::default(),
                home: None,
                children: 0,
                cache_hits: 0,
                acted_on: false,
                shuffles: Default::default(),
            },
        );
    }

    pub(super) fn add_shuffle(&mut self, id: ShuffleId, parent: RddId, child: Option<RddId>, combines: bool) {
        if let Some(known) = self.shuffles.get_mut(&id) {
            known.child = known.child.or(child);
            return;
        }
        if let Some(parent) = self.rdds.get_mut(&parent) {
            parent.shuffles.push(id);
        }
        let shuffle = Shuffle {
            id,
            parent,
            child,
            combines,
            outputs: Partitions::default(),
            bucketings: Vec::new(),
            sized: History::default(),
            written: History::default(),
            keys: Default::default(),
        };
        self.shuffles.insert(id, shuffle);
    }

    pub(super) fn add_bucketing(&mut self, event: EventId, bucketing: &Bucketing) -> Option<()> {
        let shuffle = self.shuffles.get_mut(&bucketing.shuffle)?;
        if shuffle.outputs.get(bucketing.map).is_some_and(|piece| piece.sample.is_some()) {
            return None;
        }
        shuffle.outputs.change(bucketing.map, event, |piece| piece.sample = Some(event));
        shuffle.bucketings.push(event);
        shuffle.written.update(event, |written| {
            written.maps += 1;
            written.records_in = written.records_in.saturating_add(bucketing.records_in);
            written.records_out = written.records_out.saturating_add(bucketing.records_out);
        });
        for (key, records) in &bucketing.heavy_keys {
            if shuffle.keys.len() < COUNTED_KEYS || shuffle.keys.contains_key(key) {
                let total = shuffle.keys.entry(key.clone()).or_default();
                *total = total.saturating_add(*records);
            }
        }
        Some(())
    }
}
