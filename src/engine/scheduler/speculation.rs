//! When the driver looks for stragglers. Which tasks lag is the speculation policy's to say.

use super::{Driver, Pool, TaskSetManager};
use crate::{
    engine::{
        Env, Timer,
        policy::speculation::{RunningTask, StageProgress},
    },
    units::{JobId, SimSpan},
};

/// The driver looks no more often than this, or than nodes report.
const INTERVAL: SimSpan = SimSpan::from_nanos(100_000_000);

#[derive(Debug, Default)]
pub struct SpeculationTimer {
    /// The last job that started on an idle cluster. A timer from before it is stale.
    since: JobId,
    due: bool,
}

fn progress<'a>(env: &'a Env, set: &'a TaskSetManager) -> StageProgress<'a> {
    StageProgress {
        durations: &set.durations,
        records: set.records,
        unfinished: set.unfinished,
        settings: &env.settings,
    }
}

fn first_look(env: &Env, set: &TaskSetManager) -> Option<SimSpan> {
    env.speculation.as_ref().filter(|_| !set.zombie)?.first_look(&progress(env, set))
}

impl SpeculationTimer {
    pub fn start_over(&mut self, since: JobId) {
        *self = Self { since, due: false };
    }

    /// Makes sure that the driver looks soon, if the stage could have stragglers.
    pub fn watch(&mut self, env: &mut Env, set: &TaskSetManager) {
        self.look_after(env, first_look(env, set));
    }

    fn look_after(&mut self, env: &mut Env, delay: Option<SimSpan>) {
        if let Some(delay) = delay.filter(|_| !std::mem::replace(&mut self.due, true)) {
            env.after(delay, Timer::Speculate(self.since));
        }
    }
}

/// Returns whether any stage's stragglers have changed. Spark's `checkSpeculatableTasks`.
pub fn find_stragglers(pool: &mut Pool, driver: &mut Driver, timer: JobId) -> bool {
    if timer != pool.speculation.since {
        return false;
    }
    pool.speculation.due = false;
    let (env, mut next, mut changed) = (&*driver.env, None::<SimSpan>, false);
    for stage in pool.running_stages() {
        let set = pool.set(stage);
        let Some(policy) = env.speculation.as_ref().filter(|_| first_look(env, set).is_some()) else { continue };
        let originals = pool.tasks_where(|id, run| run.stage == stage && set.tasks[run.index].running[0] == id);
        let running = Vec::from_iter(originals.into_iter().map(|id| {
            let (run, metrics) = (&pool.runs[&id], driver.backend.task_metrics(env, id));
            RunningTask {
                index: run.index,
                age: env.now - run.start,
                progress: metrics.progress,
                records: metrics.records,
            }
        }));
        let is_alone = |task: &&RunningTask| set.tasks.get(task.index).is_some_and(|task| task.running.len() == 1);
        let Some(oldest) = running.iter().filter(is_alone).map(|task| task.age).max() else { continue };
        let lagging = policy.stragglers(&progress(env, set), running);
        let stragglers = Vec::from_iter(lagging.iter().filter(is_alone).map(|task| task.index));
        // Looking less often at older tasks keeps the cost low, and is late by a fiftieth at most.
        let delay = (oldest * 0.02).max(env.framework.heartbeat.unwrap_or(INTERVAL));
        next = Some(next.map_or(delay, |next| next.min(delay)));
        changed |= set.stragglers != stragglers;
        pool.set_mut(stage).stragglers = stragglers;
    }
    pool.speculation.look_after(driver.env, next);
    changed
}
