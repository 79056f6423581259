//! The checkpoints that a program asks for. Each is a mark, acted on after the RDD's first job.
//!
//! The paper's section 5.4 asks for one with a `REPLICATE` flag to `persist`. Today's Spark has `checkpoint`, as here.

use super::{Simulation, jobs::Jobs, policy::recovery::AfterLoss, scheduler::JobKind};
use crate::{
    rdd::{Chunk, FrontEnd, JobSpec, StorageLevel},
    trace::{BlockId, EventKind, JobFailure},
};

#[derive(Debug, Default)]
pub struct CheckpointState {
    /// The kind of job that will take it.
    pub wanted: Option<JobKind>,
    /// A job has been through it, so a mark from now on is never seen.
    pub visited: bool,
    pub done: bool,
    /// It has forgotten its parents.
    pub cut: bool,
}

impl CheckpointState {
    pub fn is_local(&self) -> bool {
        self.wanted == Some(JobKind::LocalCheckpoint)
    }

    /// Eviction must not be the end of a block that has no lineage.
    pub fn adjust(&self, level: StorageLevel) -> StorageLevel {
        StorageLevel { disk: level.disk || self.is_local(), ..level }
    }
}

/// Spark's `doCheckpoint`. Only the marked RDDs nearest to the job's are written, since they hide those behind them.
pub fn take_checkpoints(
    sim: &mut Simulation,
    jobs: &mut Jobs,
    job: &JobSpec,
    front: &mut dyn FrontEnd,
    effects: &mut Vec<Chunk>,
) -> Result<(), JobFailure> {
    let mut stack = vec![job.rdd];
    while let Some(rdd) = stack.pop() {
        let state = &mut sim.env.rdds[rdd].checkpoint;
        if std::mem::replace(&mut state.visited, true) {
            continue;
        }
        let Some(kind) = state.wanted else {
            stack.extend(sim.env.rdds.parents(rdd).iter().rev().map(|parent| parent.rdd));
            continue;
        };
        // Jobs that cache nothing already end in files, and a restart needs the lineage behind what it drops.
        let reliable = kind == JobKind::Checkpoint;
        let cuts = sim.env.framework.caches && (reliable || sim.dag.recovery.after_loss() != AfterLoss::Restart);
        if cuts {
            let locations = &sim.executors.nodes.blocks.store.locations;
            let is_wanted = |&partition: &u32| reliable || !locations.is_available(BlockId::Rdd { rdd, partition });
            let partitions: Vec<_> = (0..sim.env.rdds.partitions(rdd)).filter(is_wanted).collect();
            if reliable || !partitions.is_empty() {
                let action = if reliable { "checkpoint" } else { "localCheckpoint" }.into();
                let id = jobs.submit(sim, JobSpec { rdd, partitions, action, ..job.clone() }, kind)?;
                if let Some(outcome) = jobs.wait(sim, id, front) {
                    effects.extend(outcome.effects);
                    outcome.results?;
                }
            }
            let parents: Vec<_> = sim.env.rdds.parents(rdd).iter().map(|parent| parent.rdd).collect();
            sim.env.rdds.lineage.cut(rdd);
            jobs.release(sim, parents);
            sim.env.record(jobs.latest, EventKind::LineageCut { rdd, reliable });
        }
        let state = &mut sim.env.rdds[rdd].checkpoint;
        (state.done, state.cut) = (true, cuts);
    }
    Ok(())
}
