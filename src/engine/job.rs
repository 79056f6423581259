//! One job, from its action to its results. Jobs run one at a time.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{
    Engine, JobOutcome, PROGRAM,
    planner::{Goal, Need},
    stages::Stage,
};
use crate::{
    rdd::{Chunk, FrontEnd, JobSpec},
    trace::{About, EventKind, JobFailure, JobInfo, KillReason, Moment, StageFailure},
    units::{Bytes, EventId, JobId, NodeId, RddId, SimTime, StageId},
};

#[derive(Debug, Default)]
pub(super) struct Job {
    pub id: JobId,
    pub started: EventId,
    pub spec: Option<JobSpec>,
    /// The earlier job that it repeats after a restart. Nobody sees what it prints or returns.
    pub replays: Option<JobId>,
    /// The driver has done its planning by then.
    pub ready: SimTime,
    pub first_stage: u32,
    pub stages: Vec<Stage>,
    pub providers: HashMap<Need, StageId>,
    /// The job is done when this stage is.
    pub last: Option<StageId>,
    /// The reduce that Hadoop's result stage does itself.
    pub fused: Option<RddId>,
    pub running: BTreeSet<StageId>,
    /// Waiting to be submitted again.
    pub failed: Vec<StageId>,
    /// For each persisted RDD, the unfinished stages that read or make it.
    pub uses: HashMap<RddId, u32>,
    /// Executors with a newly free core. `None` offers them all.
    pub offers: Option<Vec<NodeId>>,
    pub speculation_due: bool,
    pub results: BTreeMap<usize, Chunk>,
    /// What the results stand for.
    pub result_bytes: Bytes,
    pub real_result_bytes: Bytes,
    pub effects: Vec<((StageId, u32), Chunk)>,
    pub end: Option<(Result<(), JobFailure>, EventId)>,
}

impl Job {
    pub fn is_over(&self) -> bool {
        self.end.is_some()
    }

    pub fn stage(&self, id: StageId) -> &Stage {
        &self.stages[(id.0 - self.first_stage) as usize]
    }

    pub fn stage_mut(&mut self, id: StageId) -> &mut Stage {
        &mut self.stages[(id.0 - self.first_stage) as usize]
    }

    pub fn spec(&self) -> &JobSpec {
        self.spec.as_ref().expect("stages exist only during a job")
    }
}

impl Engine {
    /// Runs the cluster until the job ends. Code of earlier jobs may run again, so keep it runnable.
    pub fn run_job(&mut self, job: JobSpec, front: &mut dyn FrontEnd) -> JobOutcome {
        let mut outcome = self.run_one_job(&job, Goal::Result, front);
        if outcome.results.is_ok()
            && let Err(error) = self.take_checkpoints(&job, front, &mut outcome.effects)
        {
            outcome.results = Err(error);
        }
        self.recorder.show();
        outcome
    }

    /// As `run_job`, but no checkpoint follows.
    pub fn submit_job(&mut self, job: JobSpec, front: &mut dyn FrontEnd) -> JobOutcome {
        let outcome = self.run_one_job(&job, Goal::Result, front);
        self.recorder.show();
        outcome
    }

    pub(super) fn run_one_job(&mut self, spec: &JobSpec, goal: Goal, front: &mut dyn FrontEnd) -> JobOutcome {
        let (id, notes) = (JobId(self.counts.jobs), std::mem::take(&mut self.job_notes));
        if let Err(error) = self.check_job(spec) {
            return JobOutcome { job: id, results: Err(error), effects: Vec::new() };
        }
        self.counts.jobs += 1;
        let (action, site, partitions) = (spec.action.clone(), spec.site.clone(), spec.partitions.clone());
        let info = JobInfo { job: id, rdd: spec.rdd, action, site, partitions };
        let started = self.record(PROGRAM, EventKind::JobStarted(Box::new(info)));
        self.job = Job { id, started, ..Job::default() };
        for text in notes {
            self.record(started, EventKind::Noted { about: About::Job(id), text });
        }
        self.trigger_faults(started, |at| at == Moment::Job(id));

        let (result, cause) = self.run_with_restarts(spec, goal, front);
        self.record(cause, EventKind::JobEnded { job: id, error: result.clone().err().map(Box::new) });
        let job = std::mem::replace(&mut self.job, Job { id, started, ..Job::default() });
        let mut effects = job.effects;
        effects.sort_by_key(|effect| effect.0);
        if self.is_hadoop() {
            // Hadoop's counters take one attempt of each task.
            effects.dedup_by_key(|effect| effect.0);
        }
        let results = result.map(|()| job.results.into_values().collect());
        JobOutcome { job: id, results, effects: effects.into_iter().map(|effect| effect.1).collect() }
    }

    fn check_job(&mut self, spec: &JobSpec) -> Result<(), JobFailure> {
        self.settle();
        if let Some(reason) = &self.fatal {
            return Err(reason.clone().into());
        }
        let count = self.partitions(spec.rdd);
        match spec.partitions.iter().find(|&&partition| partition >= count) {
            None => Ok(()),
            Some(&partition) => {
                Err(JobFailure::NoSuchPartition { rdd: self.lineage.describe(spec.rdd), partitions: count, partition })
            }
        }
    }

    /// Plans and runs a job's stages. Returns `None` if the program must start again.
    pub(super) fn run_stages(
        &mut self,
        spec: &JobSpec,
        goal: Goal,
        replays: Option<JobId>,
        cause: EventId,
        front: &mut dyn FrontEnd,
    ) -> Option<(Result<(), JobFailure>, EventId)> {
        let planning = if self.is_hadoop() { Default::default() } else { self.config.settings.costs.spark_job };
        self.job = Job {
            id: self.job.id,
            started: self.job.started,
            spec: Some(spec.clone()),
            replays,
            ready: self.now + planning,
            first_stage: self.counts.stages,
            ..Job::default()
        };
        if spec.partitions.is_empty() {
            return Some((Ok(()), cause));
        }
        if self.settle() && self.history.restart_due.is_none() {
            self.end_if_no_node_is_left();
            let last = self.plan_job(goal);
            self.job.last = Some(last);
            if self.fatal.is_none() {
                self.submit(last, cause);
                self.record_skipped_stages();
                self.run_until_job_ends(front);
            }
        }
        let end = match (&self.fatal, self.job.end.take()) {
            (Some(reason), _) => Some((Err(reason.clone().into()), self.faults.last_fired.unwrap_or(cause))),
            (None, end) => end,
        };
        let (reason, cause) = match &end {
            Some((Ok(()), cause)) => (KillReason::JobFinished, *cause),
            Some((Err(_), cause)) => (KillReason::JobFailed, *cause),
            None => (KillReason::Restart, self.history.restart_due.unwrap_or(cause)),
        };
        self.stop_all_stages(&reason, cause);
        end
    }

    pub(super) fn end_job(&mut self, result: Result<(), JobFailure>, cause: EventId) {
        self.job.end.get_or_insert((result, cause));
    }

    fn stop_all_stages(&mut self, reason: &KillReason, cause: EventId) {
        self.kill_tasks(reason, cause, |_| true);
        self.clock.to_plan.clear();
        for stage in self.job.running.clone() {
            self.close_attempt(stage, Some(StageFailure::Killed(reason.clone())), cause);
        }
        for stage in &self.job.stages {
            if let Goal::Shuffle(shuffle) = stage.goal {
                self.shuffles[shuffle.index()].rest();
            }
        }
    }
}
