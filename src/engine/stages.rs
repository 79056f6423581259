//! Which stages run: those whose output is missing and wanted, each once its own inputs exist.
//!
//! Recovery is the same walk as a first run. It finds less missing.

use smallvec::SmallVec;

use super::{
    Engine,
    clock::Timer,
    executor::SlotKind,
    planner::{Goal, Need},
    task_set::TaskSet,
};
use crate::{
    trace::{BlockId, DropReason, EventKind, JobFailure, KillReason, Moment, Repeat, SkipReason, StageFailure},
    units::{EventId, RddId, ShuffleId, StageId, TaskId},
};

#[derive(Debug)]
pub(super) struct Stage {
    pub goal: Goal,
    pub rdd: RddId,
    pub tasks: usize,
    /// The partition of each task. Empty if that is the task's own number, as many stages are planned and skipped.
    partitions: Vec<u32>,
    /// One for each task, from the first attempt on.
    pub parts: Vec<Part>,
    pub iteration: Option<u32>,
    pub persisted: Vec<RddId>,
    pub state: State,
    pub attempts: u32,
    /// Attempts in a row that a fetch has failed.
    pub failures: u32,
    waiters: Vec<StageId>,
    /// It counts in the job's `uses`.
    counted: bool,
    /// How many steps the latest task had. The next is likely to have as many.
    pub last_steps: usize,

    /// Hadoop: a stage that comes first although this one reads nothing of it.
    pub after: Option<StageId>,
    pub cleanup: Option<StageId>,
    /// Hadoop: the shuffles that its tasks copy, as reducers.
    pub reduces: Vec<ShuffleId>,
    /// Hadoop: the files that the job of this setup task reads.
    pub files: Vec<Need>,
}

#[derive(Debug)]
pub(super) enum State {
    Idle,
    /// For its parents.
    Waiting,
    Running(Box<TaskSet>),
    /// For the driver to submit it again.
    Failed,
}

/// One partition of a stage, over all its attempts.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    pub succeeded: bool,
    pub running: SmallVec<[TaskId; 2]>,
    /// How its last task fell short.
    pub setback: Option<(Repeat, EventId)>,
}

impl Stage {
    pub fn new(goal: Goal, rdd: RddId, tasks: usize, partitions: Vec<u32>) -> Self {
        Self {
            goal,
            rdd,
            tasks,
            partitions,
            parts: Vec::new(),
            iteration: None,
            persisted: Vec::new(),
            state: State::Idle,
            attempts: 0,
            failures: 0,
            waiters: Vec::new(),
            counted: false,
            last_steps: 0,
            after: None,
            cleanup: None,
            reduces: Vec::new(),
            files: Vec::new(),
        }
    }

    pub fn partition(&self, index: usize) -> u32 {
        self.partitions.get(index).copied().unwrap_or(index as u32)
    }

    pub fn set(&self) -> Option<&TaskSet> {
        if let State::Running(set) = &self.state { Some(set) } else { None }
    }

    pub fn set_mut(&mut self) -> Option<&mut TaskSet> {
        if let State::Running(set) = &mut self.state { Some(set) } else { None }
    }

    pub fn slot_kind(&self) -> SlotKind {
        if self.reduces.is_empty() { SlotKind::Map } else { SlotKind::Reduce }
    }

    /// What a task leaves on the cluster, and may have to make again.
    pub fn output(&self, index: usize) -> Option<BlockId> {
        let partition = self.partition(index);
        match self.goal {
            Goal::Shuffle(shuffle) => Some(BlockId::MapOutput { shuffle, map: partition }),
            Goal::Save => Some(BlockId::Saved { rdd: self.rdd, partition }),
            _ => None,
        }
    }
}

impl Engine {
    /// Starts the stage if it can run, and otherwise whatever it is waiting for.
    pub(super) fn submit(&mut self, stage: StageId, cause: EventId) {
        let mut stack = vec![stage];
        while let Some(id) = stack.pop() {
            if !matches!(self.stage(id).state, State::Idle) || self.job.is_over() || self.fatal.is_some() {
                continue;
            }
            if self.is_complete(id) {
                stack.extend(self.release_dependents(id, cause).into_iter().rev());
                continue;
            }
            self.count_uses(id, true);
            let missing = self.missing_parents(id);
            // On Spark that means that no parent is missing.
            if missing.iter().all(|&parent| self.hadoop_may_start_beside(id, parent)) {
                self.start_attempt(id, cause);
                continue;
            }
            self.stage_mut(id).state = State::Waiting;
            stack.extend(self.hadoop_withdraw_reducers(id, cause));
            for &parent in missing.iter().rev() {
                let waiters = &mut self.stage_mut(parent).waiters;
                if !waiters.contains(&id) {
                    waiters.push(id);
                }
                stack.push(parent);
            }
        }
    }

    fn start_attempt(&mut self, id: StageId, cause: EventId) {
        let stage = self.stage(id);
        if let Goal::Shuffle(shuffle) = stage.goal
            && stage.attempts > 0
            && self.is_indeterminate(id)
        {
            // New output may be dealt differently, and must not be mixed with old. Spark sees to that only in a job.
            self.drop_shuffle(shuffle, DropReason::RolledBack, cause);
            self.kill_tasks(&KillReason::IndeterminateStage, cause, |task| task.stage == id);
        }
        self.consider_checkpoint(id);
        let missing: Vec<_> = self.missing_tasks(id).collect();
        let stage = self.stage_mut(id);
        stage.parts.resize_with(stage.tasks, Part::default);
        stage.attempts += 1;
        let (attempt, partitions) = (stage.attempts - 1, missing.iter().map(|&index| stage.partition(index)).collect());
        let (size, goal) = (stage.tasks, stage.goal);
        let submitted = self.record(cause, EventKind::StageSubmitted { stage: id, attempt, partitions });
        let ready = if goal == Goal::Setup { self.now + self.hadoop_job_start(id) } else { self.job.ready };
        let set = TaskSet::new(attempt, submitted, ready.max(self.now), size, &missing);
        self.stage_mut(id).state = State::Running(Box::new(set));
        self.job.running.insert(id);
        self.queue_tasks(id, &missing);
        self.stage_progressed(id, submitted);
    }

    pub(super) fn stage(&self, id: StageId) -> &Stage {
        self.job.stage(id)
    }

    pub(super) fn stage_mut(&mut self, id: StageId) -> &mut Stage {
        self.job.stage_mut(id)
    }

    /// Whether the driver believes that it exists. The file system keeps its own account, which is never stale.
    pub(super) fn is_available(&self, data: BlockId) -> bool {
        match data {
            BlockId::Saved { .. } => self.reachable(data).next().is_some(),
            _ => self.holdings.is_believed(data),
        }
    }

    pub(super) fn saved_partitions(&self, rdd: RddId) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.partitions(rdd)).map(move |partition| BlockId::Saved { rdd, partition })
    }

    pub(super) fn is_met(&self, need: Need) -> bool {
        match need {
            Need::Shuffle(shuffle) => self.map_outputs(shuffle).rev().all(|data| self.is_available(data)),
            Need::Saved(rdd) => self.saved_partitions(rdd).all(|data| self.is_available(data)),
        }
    }

    /// Only a whole RDD hides what lies behind it.
    pub(super) fn is_all_kept(&self, rdd: RddId) -> bool {
        (self.level(rdd).is_some() || self.rdd(rdd).to_save)
            && (0..self.partitions(rdd)).all(|partition| {
                self.is_available(BlockId::Rdd { rdd, partition })
                    || self.is_available(BlockId::Saved { rdd, partition })
            })
    }

    pub(super) fn missing_tasks(&self, id: StageId) -> impl Iterator<Item = usize> + '_ {
        let stage = self.stage(id);
        (0..stage.tasks).filter(move |&index| match stage.output(index) {
            Some(data) => !self.is_available(data),
            None => stage.parts.get(index).is_none_or(|part| !part.succeeded),
        })
    }

    fn is_complete(&self, id: StageId) -> bool {
        self.missing_tasks(id).next().is_none()
    }

    fn missing_parents(&mut self, id: StageId) -> Vec<StageId> {
        let stage = self.stage(id);
        let needs = match stage.goal {
            goal if goal.is_chore() => stage.files.clone(),
            goal => self.pipeline(goal, stage.rdd, |rdd| self.is_all_kept(rdd)).needs,
        };
        let mut missing = Vec::from_iter(stage.after.filter(|&after| !self.is_complete(after)));
        for need in needs {
            // A MapReduce job's output may be read only after its cleanup.
            let cleanup = |engine: &Self| engine.stage(*engine.job.providers.get(&need)?).cleanup;
            if let Some(busy) = cleanup(self).filter(|&cleanup| !matches!(self.stage(cleanup).state, State::Idle)) {
                missing.push(busy);
            } else if !self.is_met(need) {
                let provider = self.provider(need);
                missing.push(cleanup(self).filter(|&cleanup| !self.is_complete(cleanup)).unwrap_or(provider));
            }
        }
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    pub(super) fn is_indeterminate(&self, id: StageId) -> bool {
        // Hadoop sorts what it shuffles, so its order is fixed.
        !self.is_hadoop() && self.lineage.is_indeterminate(self.stage(id).rdd)
    }

    /// Follows a stage's start and each of its successes.
    pub(super) fn stage_progressed(&mut self, id: StageId, cause: EventId) {
        let stage = self.stage(id);
        let Some(set) = stage.set() else { return };
        let (done, unfinished) = (stage.tasks - set.unfinished, set.unfinished);
        let (share, goal) = (done as f64 / stage.tasks as f64, stage.goal);
        let wakes_reducers = self.is_hadoop() && matches!(goal, Goal::Shuffle(_)) && done >= self.slow_start(stage);
        self.trigger_faults(cause, |at| matches!(at, Moment::Stage(stage, wanted) if stage == id && share >= wanted));
        if unfinished == 0 {
            let ended = self.close_attempt(id, None, cause);
            self.stage_mut(id).failures = 0;
            if let Goal::Shuffle(shuffle) = goal {
                self.record_shuffle_size(shuffle, ended);
            }
            self.drop_indexes(id);
            // This either wakes the stages that wait for it, or finds that it lost output while it ran.
            self.submit(id, ended);
        } else if wakes_reducers {
            self.wake_waiters(id).into_iter().for_each(|reducers| self.submit(reducers, cause));
        }
    }

    /// The stage is complete. Returns those that waited for it.
    fn release_dependents(&mut self, id: StageId, cause: EventId) -> Vec<StageId> {
        self.count_uses(id, false);
        self.hadoop_discard_map_output(id, cause);
        if self.job.last == Some(id) {
            self.end_job(Ok(()), cause);
        }
        self.wake_waiters(id)
    }

    fn wake_waiters(&mut self, id: StageId) -> Vec<StageId> {
        let mut waiters = std::mem::take(&mut self.stage_mut(id).waiters);
        waiters.retain(|&waiter| matches!(self.stage(waiter).state, State::Waiting));
        waiters.sort_unstable();
        waiters.iter().for_each(|&waiter| self.stage_mut(waiter).state = State::Idle);
        waiters
    }

    fn count_uses(&mut self, id: StageId, counts: bool) {
        if std::mem::replace(&mut self.stage_mut(id).counted, counts) != counts {
            for rdd in self.stage(id).persisted.clone() {
                let uses = self.job.uses.entry(rdd).or_default();
                *uses = if counts { *uses + 1 } else { *uses - 1 };
            }
        }
    }

    /// Ends a stage's attempt, if one is running. Its tasks run on.
    pub(super) fn close_attempt(&mut self, id: StageId, error: Option<StageFailure>, cause: EventId) -> EventId {
        let State::Running(set) = std::mem::replace(&mut self.stage_mut(id).state, State::Idle) else { return cause };
        self.job.running.remove(&id);
        self.note_work_at_risk(id, &set);
        self.record(cause, EventKind::StageEnded { stage: id, attempt: set.attempt, error: error.map(Box::new) })
    }

    pub(super) fn withdraw(&mut self, id: StageId, reason: &KillReason, cause: EventId) {
        if self.stage(id).parts.iter().any(|part| !part.running.is_empty()) {
            self.kill_tasks(reason, cause, |task| task.stage == id);
        }
        self.close_attempt(id, Some(StageFailure::Killed(reason.clone())), cause);
    }

    /// A task of the stage's current attempt could not fetch from `shuffle`.
    pub(super) fn fail_attempt(&mut self, id: StageId, shuffle: ShuffleId, cause: EventId) {
        let source = self.lineage.shuffle(shuffle).parent;
        let rdd = self.lineage.describe(source);
        let ended = self.close_attempt(id, Some(StageFailure::FetchFailed { rdd: rdd.clone() }), cause);
        let stage = self.stage_mut(id);
        stage.state = State::Failed;
        stage.failures += 1;
        let failures = stage.failures;
        let spark = &self.config.settings.spark;
        if !self.is_hadoop() && failures >= spark.stage_attempts {
            self.end_job(Err(JobFailure::FetchFailed { stage: id, attempts: failures, rdd }), ended);
        } else if !self.is_hadoop() && self.lineage.is_indeterminate(source) && self.has_returned_results() {
            self.end_job(Err(JobFailure::Indeterminate { rdd }), ended);
        } else {
            if self.job.failed.is_empty() {
                self.after(spark.resubmit_delay, Timer::Resubmit(self.job.id, ended));
            }
            self.job.failed.push(id);
        }
    }

    fn has_returned_results(&self) -> bool {
        self.job.last.is_some_and(|last| self.stage(last).parts.iter().any(|part| part.succeeded))
    }

    pub(super) fn resubmit_failed(&mut self, cause: EventId) {
        let mut failed = std::mem::take(&mut self.job.failed);
        failed.sort_unstable();
        for id in failed {
            if matches!(self.stage(id).state, State::Failed) {
                self.stage_mut(id).state = State::Idle;
                self.submit(id, cause);
            }
        }
    }

    pub(super) fn record_skipped_stages(&mut self) {
        for id in (self.job.first_stage..self.counts.stages).map(StageId) {
            let stage = self.stage(id);
            if matches!(stage.state, State::Idle) && stage.attempts == 0 && !stage.goal.is_chore() {
                let reason = if self.is_complete(id) { SkipReason::OutputExists } else { SkipReason::NotNeeded };
                self.record(self.job.started, EventKind::StageSkipped { stage: id, reason });
            }
        }
    }
}
