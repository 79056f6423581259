//! What a loop's lineage has grown to in each iteration, and what a loss would then cost.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Activity, Rdd, TraceIndex};
use crate::{
    trace::{BlockId, Origin},
    units::{EventId, RddId, SimSpan},
};

/// How many partitions of an RDD, and how many steps of a task, are looked at.
const SAMPLED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Round {
    pub iteration: u32,
    /// The plan of the first task to work on it.
    pub begun: EventId,
    /// The longest chain of RDDs back to an input or a checkpoint.
    pub depth: u32,
    /// The time to compute one partition along that chain, as after losing all that it had cached on the way.
    pub rebuild: SimSpan,
}

impl TraceIndex {
    /// The iterations that a task has worked on, in order.
    pub fn rounds(&self) -> &[Round] {
        self.rounds.get_or_init(|| {
            let (mut chains, mut rounds) = (HashMap::<RddId, (u32, SimSpan)>::default(), BTreeMap::new());
            for (&id, rdd) in &self.rdds {
                let parents = || rdd.info.parents.iter().filter_map(|parent| chains.get(&parent.rdd));
                let work = self.work_of(rdd);
                let depth = 1 + parents().map(|chain| chain.0).max().unwrap_or(0);
                let behind = parents().map(|chain| chain.1).max().unwrap_or_default();
                let rebuild = behind + work.map_or(SimSpan::ZERO, |(_, time)| time);
                if let (Some(iteration), Some((begun, _))) = (rdd.info.site.iteration, work) {
                    let round = rounds.entry(iteration).or_insert(Round { iteration, begun, depth, rebuild });
                    (round.depth, round.rebuild) = (round.depth.max(depth), round.rebuild.max(rebuild));
                }
                let saved = self.copies_of(BlockId::Saved { rdd: id, partition: 0 }).next().is_some();
                chains.insert(id, if saved || rdd.cut.is_some() { (1, SimSpan::ZERO) } else { (depth, rebuild) });
            }
            rounds.into_values().collect()
        })
    }

    /// When one of its partitions was first computed, and its even share of that task's time.
    fn work_of(&self, rdd: &Rdd) -> Option<(EventId, SimSpan)> {
        let pieces = (0..rdd.info.partitions).take(SAMPLED).filter_map(|index| rdd.partitions.get(index));
        let mut plans = pieces.flat_map(|piece| piece.tasks.iter().take(SAMPLED));
        let (plan, task) =
            plans.find_map(|(plan, id)| Some((*plan, self.task(*id).filter(|task| task.succeeded())?)))?;
        let busy = task.spans().filter(|(phase, _)| phase.activity != Activity::Overhead);
        let (time, steps) = (busy.map(|(_, life)| life.elapsed(self.latest())).sum::<SimSpan>(), self.steps(task));
        let read = steps.iter().take(SAMPLED).filter(|step| step.origin != Origin::Computed).count();
        Some((plan, time * (1.0 / (steps.len() - read).max(1) as f64)))
    }
}
