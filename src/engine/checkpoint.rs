//! The checkpoints that a program asks for. Each is a mark, acted on after the RDD's first job.
//!
//! The paper's section 5.4 asks for one with a `REPLICATE` flag to `persist`. Today's Spark has `checkpoint`, as here.

use super::{Engine, planner::Goal};
use crate::{
    rdd::{Chunk, FrontEnd, JobSpec, StorageLevel},
    trace::{BlockId, EventKind, JobFailure},
    units::RddId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Reliable,
    Local,
}

#[derive(Debug, Default)]
pub(super) struct Mark {
    wanted: Option<Kind>,
    /// A job has been through it, so a mark from now on is never seen.
    visited: bool,
    done: bool,
    /// It has forgotten its parents.
    pub cut: bool,
}

impl Mark {
    pub fn is_local(&self) -> bool {
        self.wanted == Some(Kind::Local)
    }

    /// Eviction must not be the end of a block that has no lineage.
    pub fn adjust(&self, level: StorageLevel) -> StorageLevel {
        StorageLevel { disk: level.disk || self.is_local(), ..level }
    }
}

impl Engine {
    /// Marks an RDD. After its first job, a second job saves it and cuts its lineage.
    pub fn checkpoint(&mut self, rdd: RddId) {
        self.rdd_mut(rdd).checkpoint.wanted.get_or_insert(Kind::Reliable);
    }

    /// Marks an RDD to be kept on the executors, and its lineage to be cut after its first job.
    pub fn local_checkpoint(&mut self, rdd: RddId) {
        let state = self.rdd_mut(rdd);
        if !state.checkpoint.done {
            state.checkpoint.wanted = Some(Kind::Local);
            let level = state.checkpoint.adjust(state.level.unwrap_or(StorageLevel::MEMORY_ONLY));
            self.set_level(rdd, Some(level));
        }
    }

    /// A mark comes too late for an RDD that a job has been through. A front end may know better whether one has.
    pub fn set_visited(&mut self, rdd: RddId, visited: bool) {
        let mark = &mut self.rdd_mut(rdd).checkpoint;
        mark.visited = visited || mark.done;
    }

    pub fn is_checkpointed(&self, rdd: RddId) -> bool {
        self.rdd(rdd).checkpoint.done
    }

    /// Only the marked RDDs nearest to the job's are written, since they hide those behind them.
    pub(super) fn take_checkpoints(
        &mut self,
        job: &JobSpec,
        front: &mut dyn FrontEnd,
        effects: &mut Vec<Chunk>,
    ) -> Result<(), JobFailure> {
        let mut stack = vec![job.rdd];
        while let Some(rdd) = stack.pop() {
            let mark = &mut self.rdd_mut(rdd).checkpoint;
            if std::mem::replace(&mut mark.visited, true) {
                continue;
            }
            let Some(kind) = mark.wanted else {
                stack.extend(self.lineage.parents(rdd).iter().rev().map(|parent| parent.rdd));
                continue;
            };
            // Hadoop's jobs already end in files, and a restart needs the lineage behind what it drops.
            let cuts = !self.is_hadoop() && (kind == Kind::Reliable || !self.config.strategy.restarts());
            if cuts {
                self.write_checkpoint(rdd, kind, job, front, effects)?;
                self.lineage.cut(rdd);
                self.record(self.job.started, EventKind::LineageCut { rdd, reliable: kind == Kind::Reliable });
            }
            let mark = &mut self.rdd_mut(rdd).checkpoint;
            (mark.done, mark.cut) = (true, cuts);
        }
        Ok(())
    }

    fn write_checkpoint(
        &mut self,
        rdd: RddId,
        kind: Kind,
        job: &JobSpec,
        front: &mut dyn FrontEnd,
        effects: &mut Vec<Chunk>,
    ) -> Result<(), JobFailure> {
        let wanted = |&partition: &u32| kind == Kind::Reliable || !self.is_available(BlockId::Rdd { rdd, partition });
        let partitions: Vec<_> = (0..self.partitions(rdd)).filter(wanted).collect();
        let (action, goal) = match kind {
            Kind::Reliable => ("checkpoint", Goal::Save),
            Kind::Local if partitions.is_empty() => return Ok(()),
            Kind::Local => ("localCheckpoint", Goal::Cache),
        };
        let outcome = self.run_one_job(&JobSpec { rdd, partitions, action: action.into(), ..job.clone() }, goal, front);
        effects.extend(outcome.effects);
        outcome.results.map(drop)
    }
}
