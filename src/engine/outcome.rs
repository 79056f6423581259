//! How a task ends, and what the driver does about it.

use super::{Engine, planner::Goal, task::Task, task_set::Status};
use crate::{
    trace::{About, DropReason, EventKind, JobFailure, KillReason, Outcome, Overflow, Repeat, TaskFailure},
    units::{Bytes, EventId, NodeId, ShuffleId, TaskId},
};

impl Engine {
    /// The task stops and gives back what it holds, all but its slot.
    fn stop(&mut self, id: TaskId, outcome: Outcome, cause: EventId) -> EventId {
        if let Some(lost) = self.task(id).lost {
            return lost;
        }
        self.halt(id);
        self.release_blocks(id);
        self.return_memory(id);
        self.record(cause, EventKind::TaskEnded { task: id, outcome })
    }

    /// The driver stops counting on the task.
    fn retire(&mut self, id: TaskId) -> Box<Task> {
        let task = self.tasks.remove(&id).expect("the task is running");
        self.stage_mut(task.stage).parts[task.index].running.retain(|running| *running != id);
        self.executor_mut(task.node).free_slot(task.slot);
        self.offer(task.node);
        task
    }

    pub(super) fn succeed(&mut self, id: TaskId) {
        let cause = self.task(id).cause();
        let writes = self.task_mut(id).writes.take().unwrap_or_default();
        writes.iter().for_each(|write| self.commit(write, cause));
        let ended = self.stop(id, Outcome::Succeeded, cause);
        let task = self.retire(id);
        self.note_finished_steps(&task);
        self.record_buckets(&task, cause);
        self.save_chosen(&task, ended);

        let (stage, index) = (task.stage, task.index);
        for twin in self.stage(stage).parts[index].running.clone() {
            self.kill(twin, &KillReason::AnotherAttemptSucceeded, ended);
        }
        let (duration, records) = (self.now - task.start, task.records());
        let state = self.stage_mut(stage);
        (state.parts[index].succeeded, state.parts[index].setback) = (true, None);
        if let Some(set) =
            state.set_mut().filter(|set| matches!(set.entries[index].status, Status::Pending | Status::Launched))
        {
            set.set_status(index, Status::Done);
            set.ahead.remove(&index);
            set.durations.push(duration);
            set.records = set.records.saturating_add(records);
        }
        if let Goal::Shuffle(shuffle) = state.goal
            && self.is_hadoop()
        {
            self.call_reducers(stage, shuffle, task.context.partition);
        }
        self.deliver(*task, ended);
        self.watch_for_stragglers(stage);
        self.stage_progressed(stage, ended);
    }

    /// Hands the driver the task's prints, effects and result.
    fn deliver(&mut self, task: Task, ended: EventId) {
        let Some(work) = task.work.filter(|_| self.job.replays.is_none()) else { return };
        if !work.output.printed.is_empty() {
            self.record(ended, EventKind::Printed { text: work.output.printed, task: Some(task.id) });
        }
        for text in work.output.notes {
            self.record(ended, EventKind::Noted { about: About::Task(task.id), text });
        }
        self.job.effects.extend(work.output.effects.map(|effects| ((task.stage, task.context.partition), effects)));
        let Some((result, product)) = work.output.result.zip(work.measure.product) else { return };
        self.job.result_bytes += product.bytes;
        self.job.real_result_bytes += Bytes(result.bytes);
        let (size, limit) = (self.job.result_bytes, self.config.settings.cluster.driver_memory);
        self.job.results.insert(task.index, result);
        if size > limit {
            let size = Overflow { needed: size, real: self.job.real_result_bytes, limit };
            self.end_job(Err(JobFailure::ResultTooLarge { action: self.job.spec().action.clone(), size }), ended);
        }
    }

    pub(super) fn fail(&mut self, id: TaskId) {
        let Some((error, cause)) = self.task_mut(id).failure.take() else { return };
        let ended = self.stop(id, Outcome::Failed { error: Box::new(error.clone()) }, cause);
        let task = self.retire(id);
        self.retry(&task, (Repeat::Retry, ended), Some(error));
    }

    /// Queues the task again. A `failure` counts toward its limit.
    fn retry(&mut self, task: &Task, setback: (Repeat, EventId), failure: Option<TaskFailure>) {
        let limit = self.config.settings.spark.task_attempts;
        let stage = self.stage_mut(task.stage);
        let part = &mut stage.parts[task.index];
        // That a fault cut work short stays the reason, however many tries it takes to do it again.
        if part.setback.is_none_or(|earlier| setback.0 <= earlier.0) {
            part.setback = Some(setback);
        }
        let running = part.running.clone();
        let Some(set) = stage.set_mut().filter(|set| set.attempt == task.context.stage_attempt) else { return };
        let entry = &mut set.entries[task.index];
        entry.failures += u32::from(failure.is_some());
        let failures = entry.failures;
        if let Some(error) = failure.filter(|_| failures >= limit) {
            let (stage, partition) = (task.stage, task.context.partition);
            self.end_job(Err(JobFailure::TaskFailed { stage, partition, attempts: failures, error }), setback.1);
        } else if running.iter().all(|&twin| self.task(twin).context.stage_attempt != task.context.stage_attempt) {
            self.queue_tasks(task.stage, &[task.index]);
        }
    }

    pub(super) fn fetch_failed(&mut self, id: TaskId, shuffle: ShuffleId, from: Option<NodeId>, cause: EventId) {
        let ended = self.stop(id, Outcome::FetchFailed { shuffle, from }, cause);
        let task = self.retire(id);
        let stage = self.stage_mut(task.stage);
        stage.parts[task.index].setback.get_or_insert((Repeat::Retry, ended));
        if stage.set().is_none_or(|set| set.attempt != task.context.stage_attempt) {
            return;
        }
        self.demand_restart(ended);
        if self.history.restart_due.is_none() {
            self.fail_attempt(task.stage, shuffle, ended);
        }
        // The driver trusts nothing of an executor that failed to serve, even if it is alive.
        if let Some(node) = from {
            self.drop_executor_data(node, DropReason::RolledBack, true, ended);
            self.learn_of_losses(node, ended);
        }
    }

    /// The task dies with its executor. Its slot stays taken until the driver notices.
    pub(super) fn strand(&mut self, id: TaskId, cause: EventId) {
        let ended = self.stop(id, Outcome::Lost, cause);
        let task = self.task_mut(id);
        (task.lost, task.work, task.writes) = (Some(ended), None, None);
    }

    /// The driver gives up on a stranded task. Returns whether it had begun its work.
    pub(super) fn write_off(&mut self, id: TaskId) -> bool {
        let task = self.retire(id);
        let begun = task.planned.is_some() || task.copying.has_begun();
        let setback = (if begun { Repeat::Interrupted } else { Repeat::Retry }, task.lost.unwrap_or(task.started));
        let error = TaskFailure::ExecutorLost { node: task.node };
        self.retry(&task, setback, (begun && !self.is_hadoop()).then_some(error));
        begun
    }

    fn kill(&mut self, id: TaskId, reason: &KillReason, cause: EventId) {
        self.stop(id, Outcome::Killed { reason: reason.clone() }, cause);
        self.retire(id);
    }

    pub(super) fn kill_tasks(&mut self, reason: &KillReason, cause: EventId, wanted: impl Fn(&Task) -> bool) {
        self.sorted_tasks(wanted).into_iter().for_each(|id| self.kill(id, reason, cause));
    }
}
