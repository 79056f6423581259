//! Starting again, for a recovery policy that asks for it: drop everything, and run the jobs so far once more.
//!
//! The program itself is never re-entered. The driver keeps what it was told, and plays it back.

use std::sync::Arc;

use super::{
    PROGRAM, Simulation,
    policy::recovery::AfterLoss,
    scheduler::{JobEnd, JobKind, JobRequest},
    storage::is_file,
};
use crate::{
    rdd::{JobSpec, StorageLevel},
    trace::{BlockId, DropReason, EventKind, RunFailure},
    units::{EventId, JobId, NodeId, RddId},
};

#[derive(Default)]
pub struct RestartLog {
    /// The event that began the latest restart.
    pub latest: EventId,
    commands: Vec<Command>,
    /// The next command to play back, while a restart is under way.
    position: Option<usize>,
    /// The end of a job that failed this time.
    failed: Option<JobEnd>,
    restarts: u32,
}

enum Command {
    Level(RddId, Option<StorageLevel>),
    Job(JobId, Arc<JobSpec>),
}

impl RestartLog {
    /// Persists or unpersists an RDD, as a restart will again.
    pub fn set_level(&mut self, sim: &mut Simulation, rdd: RddId, level: Option<StorageLevel>) {
        if sim.dag.recovery.after_loss() == AfterLoss::Restart {
            self.commands.push(Command::Level(rdd, level));
        }
        set_level(sim, rdd, level);
    }

    pub fn log_job(&mut self, sim: &mut Simulation, job: &JobRequest) {
        if sim.dag.recovery.after_loss() == AfterLoss::Restart && job.kind == JobKind::Action {
            sim.env.rdds[job.spec.rdd].holders += 1;
            self.commands.push(Command::Job(job.id, job.spec.clone()));
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.position.is_some()
    }

    /// Plays back up to the next job, and returns that. `None` once all are done, and `Err` if one failed.
    pub fn next(&mut self, sim: &mut Simulation) -> Result<Option<(JobId, Arc<JobSpec>)>, JobEnd> {
        let start = self.position.take().unwrap_or_else(|| self.drop_everything(sim));
        for (position, command) in self.commands.iter().enumerate().skip(start) {
            match command {
                Command::Level(rdd, level) => set_level(sim, *rdd, *level),
                Command::Job(job, spec) if self.failed.is_none() && sim.dag.restart_cause.is_none() => {
                    self.position = Some(position + 1);
                    return Ok(Some((*job, spec.clone())));
                }
                Command::Job(..) => {}
            }
        }
        self.failed.take().map_or(Ok(None), Err)
    }

    /// A job that was played back has ended.
    pub fn repeated(&mut self, end: JobEnd) {
        self.failed = Some(end).filter(|end| end.0.is_err());
    }

    /// Returns the position to play back from.
    fn drop_everything(&mut self, sim: &mut Simulation) -> usize {
        let (env, nodes) = (&mut sim.env, &mut sim.executors.nodes);
        self.latest = sim.dag.restart_cause.take().unwrap_or(PROGRAM);
        self.restarts += 1;
        if self.restarts > env.settings.recovery.restarts {
            env.end_run(RunFailure::TooManyRestarts { restarts: env.settings.recovery.restarts });
        } else {
            self.latest = env.record(self.latest, EventKind::Restarted);
            nodes.history.restarted = Some(self.latest);
            for node in (0..nodes.faults.len()).map(NodeId::from_index) {
                nodes.blocks.store.report_losses(node);
                for (block, at) in nodes.blocks.store.on_node(node).into_iter().filter(|held| !is_file(held.0)) {
                    nodes.blocks.store.remove(env, block, at, DropReason::RolledBack, self.latest);
                }
            }
        }
        for command in &self.commands {
            if let Command::Level(rdd, _) = command {
                set_level(sim, *rdd, None);
            }
        }
        0
    }
}

fn set_level(sim: &mut Simulation, rdd: RddId, level: Option<StorageLevel>) {
    let env = &mut sim.env;
    match (std::mem::replace(&mut env.rdds[rdd].level, level) == level, level) {
        (true, _) => {}
        (_, Some(level)) => _ = env.record(PROGRAM, EventKind::Persisted { rdd, level }),
        (_, None) => {
            let cause = env.record(PROGRAM, EventKind::Unpersisted { rdd });
            let blocks = (0..env.rdds.partitions(rdd)).map(|partition| BlockId::Rdd { rdd, partition });
            sim.executors.nodes.blocks.store.remove_all(env, blocks, DropReason::Unpersisted, cause);
        }
    }
}
