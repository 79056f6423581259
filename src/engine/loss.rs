//! A node goes down, the driver notices, and the node may return. These are three separate moments.

use super::{
    Engine,
    clock::Timer,
    faults::Aftermath,
    holdings::{Replica, is_file},
    planner::{Goal, Need},
    task::Task,
    task_set::Status,
};
use crate::{
    trace::{BlockId, DropReason, EventKind, Health, Medium, Phase, RunFailure},
    units::{EventId, NodeId, SimSpan, SimTime, StageId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outage {
    Crash,
    Executor,
    Partition,
}

impl Engine {
    pub(super) fn take_down(&mut self, node: NodeId, outage: Outage, lasts: Option<SimSpan>, cause: EventId) {
        let health = match (outage, self.cluster[node].health) {
            (Outage::Crash, Health::Up | Health::ExecutorDown | Health::Unreachable) => Health::Down,
            (Outage::Executor, Health::Up) => Health::ExecutorDown,
            (Outage::Partition, Health::Up) => Health::Unreachable,
            (Outage::Crash, Health::Down)
            | (Outage::Executor, Health::ExecutorDown)
            | (Outage::Partition, Health::Unreachable) => {
                return self.prolong_outage(node, lasts, cause);
            }
            _ => return,
        };
        self.set_health(node, health, cause);
        let executor = self.executor_mut(node);
        executor.life += 1;
        executor.disk_life += u32::from(outage != Outage::Executor);
        if outage != Outage::Partition {
            let served = outage == Outage::Executor && self.config.settings.spark.shuffle_service && !self.is_hadoop();
            self.kill_executor(node, !served, cause);
        }
        if outage != Outage::Executor {
            let files = self.holdings.on_node(node).into_iter().map(|held| held.0).filter(|&data| is_file(data));
            self.after(self.config.settings.dfs.dead_after, Timer::WriteOff(files.collect(), cause));
        }
        if outage == Outage::Crash {
            self.executor_mut(node).page_cache = Default::default();
            for (data, medium) in self.holdings.on_node(node) {
                let dropped = self.drop_copy(data, Replica { node, medium }, DropReason::Lost, cause);
                let shelved = dropped.filter(|_| lasts.is_some() && medium == Medium::Disk);
                self.executor_mut(node).shelved.extend(shelved.map(|(_, content)| (data, content)));
            }
        }
        let noticed = self.time_of_notice(outage);
        if self.executor(node).unnoticed.is_none_or(|earlier| noticed < earlier.1) {
            self.executor_mut(node).unnoticed = Some((cause, noticed));
            self.at(noticed, Timer::Detect(node));
        }
        self.plan_return(node, lasts, cause);
    }

    /// A node that is struck again in the same way returns when both faults are over.
    fn prolong_outage(&mut self, node: NodeId, lasts: Option<SimSpan>, cause: EventId) {
        if self.now + lasts.unwrap_or(SimSpan::MAX) > self.executor(node).afflictions.until {
            self.plan_return(node, lasts, cause);
            self.end_if_no_node_is_left();
        }
    }

    fn plan_return(&mut self, node: NodeId, lasts: Option<SimSpan>, cause: EventId) {
        let until = self.now + lasts.unwrap_or(SimSpan::MAX);
        let afflictions = &mut self.executor_mut(node).afflictions;
        (afflictions.outage, afflictions.until) = (cause, until);
        if lasts.is_some() {
            self.at(until, Timer::Aftermath(Aftermath::Return(node), cause));
        }
    }

    fn set_health(&mut self, node: NodeId, health: Health, cause: EventId) {
        self.cluster.set_health(self.now, node, health);
        self.record(cause, EventKind::NodeChanged { node, health });
        self.clock.shaken.get_or_insert(cause);
        for (data, _) in self.holdings.on_node(node).into_iter().filter(|_| health == Health::Unreachable) {
            if let BlockId::MapOutput { shuffle, .. } = data {
                self.shuffles[shuffle.index()].invalidate();
            }
        }
    }

    fn time_of_notice(&self, outage: Outage) -> SimTime {
        let settings = &self.config.settings;
        let (silence, sweep) = match outage {
            _ if !settings.recovery.real_timeouts => return self.now + settings.recovery.detection,
            _ if self.is_hadoop() => (settings.hadoop.tracker_timeout, settings.hadoop.tracker_timeout * (1.0 / 3.0)),
            // A dead process closes its connection.
            Outage::Executor => return self.now + settings.recovery.detection,
            _ => (settings.spark.network_timeout, settings.spark.timeout_sweep),
        };
        Self::tick_from(self.now + silence, sweep, SimSpan::ZERO)
    }

    fn kill_executor(&mut self, node: NodeId, with_map_output: bool, cause: EventId) {
        for task in self.sorted_tasks(|task| task.node == node && task.lost.is_none()) {
            self.strand(task, cause);
        }
        self.drop_executor_data(node, DropReason::Lost, with_map_output, cause);
    }

    /// The driver goes on believing in what is dropped here, until [`Self::learn_of_losses`].
    pub(super) fn drop_executor_data(
        &mut self,
        node: NodeId,
        reason: DropReason,
        with_map_output: bool,
        cause: EventId,
    ) {
        for (data, medium) in self.holdings.on_node(node) {
            let goes = match data {
                BlockId::MapOutput { .. } => with_map_output,
                BlockId::Broadcast(_) => reason == DropReason::Lost,
                _ => !is_file(data),
            };
            if goes && self.drop_copy(data, Replica { node, medium }, reason, cause).is_some() {
                self.holdings.add_ghost(node, data);
            }
        }
    }

    pub(super) fn lose_disk(&mut self, node: NodeId, cause: EventId) {
        let executor = self.executor_mut(node);
        (executor.life, executor.disk_life) = (executor.life + 1, executor.disk_life + 1);
        executor.shelved.clear();
        executor.page_cache = Default::default();
        self.clock.shaken.get_or_insert(cause);
        // Spark learns of missing map output only when a fetch fails.
        let strategy = self.config.strategy;
        let is_told = strategy.is_hadoop() || strategy.restarts() || strategy.replicates();
        let mut known = Vec::new();
        for (data, medium) in self.holdings.on_node(node).into_iter().filter(|held| held.1 == Medium::Disk) {
            self.drop_copy(data, Replica { node, medium }, DropReason::Lost, cause);
            match data {
                BlockId::MapOutput { .. } if !is_told => self.holdings.add_ghost(node, data),
                _ => known.push(data),
            }
        }
        self.react_to_losses(known, cause);
    }

    pub(super) fn detect_if_due(&mut self, node: NodeId) {
        if self.executor(node).unnoticed.is_some_and(|unnoticed| unnoticed.1 <= self.now) {
            self.detect(node);
            self.end_if_no_node_is_left();
        }
    }

    fn detect(&mut self, node: NodeId) {
        let Some((fault, _)) = self.executor_mut(node).unnoticed.take() else { return };
        let detected = self.record(fault, EventKind::LossDetected { node });
        if std::mem::take(&mut self.executor_mut(node).registered) {
            self.counts.registered -= 1;
            self.policy.failures += 1;
        }
        if self.is_unreachable(node) {
            self.executor_mut(node).life += 1;
            self.clock.shaken.get_or_insert(detected);
            self.kill_executor(node, true, detected);
        }
        self.learn_of_losses(node, detected);
        for task in self.sorted_tasks(|task| task.node == node) {
            if self.tasks.contains_key(&task) && self.write_off(task) {
                self.demand_restart(detected);
            }
        }
    }

    pub(super) fn learn_of_losses(&mut self, node: NodeId, cause: EventId) {
        let lost = self.holdings.clear_ghosts(node);
        self.react_to_losses(lost, cause);
    }

    /// Nothing is recomputed until a task needs it, except the finished tasks of a stage that is still running.
    pub(super) fn react_to_losses(&mut self, lost: Vec<BlockId>, cause: EventId) {
        let is_work = |data: &BlockId| matches!(data, BlockId::Rdd { .. } | BlockId::MapOutput { .. });
        if lost.iter().any(|data| is_work(data) && !self.holdings.is_believed(*data)) {
            self.demand_restart(cause);
        }
        self.request_repairs(lost, cause);
        if self.history.restart_due.is_none() {
            for stage in self.job.running.clone() {
                self.requeue_lost(stage);
                self.rerun_lost_maps(stage, cause);
            }
        }
    }

    fn requeue_lost(&mut self, id: StageId) {
        let stage = self.stage(id);
        let Some(set) = stage.set().filter(|_| matches!(stage.goal, Goal::Shuffle(_))) else {
            return self.requeue_pending(id, Vec::new());
        };
        let lost = self.missing_tasks(id).filter(|&index| set.entries[index].status == Status::Done).collect();
        self.requeue_pending(id, lost);
    }

    /// Pending tasks are queued afresh too, since the nodes that they preferred may be gone.
    fn requeue_pending(&mut self, id: StageId, mut tasks: Vec<usize>) {
        tasks.extend(self.stage_mut(id).set_mut().map(|set| set.unqueue_all()).unwrap_or_default());
        self.queue_tasks(id, &tasks);
    }

    /// Hadoop runs a job's lost maps again at once, without waiting for a reducer to miss them.
    fn rerun_lost_maps(&mut self, reducers: StageId, cause: EventId) {
        for need in self.stage(reducers).reduces.clone().into_iter().map(Need::Shuffle) {
            if !self.is_met(need) {
                let maps = self.provider(need);
                self.submit(maps, cause);
            }
        }
    }

    pub(super) fn end_if_no_node_is_left(&mut self) {
        if self.job.spec.is_some() && self.counts.registered == 0 && !self.may_get_a_node() {
            self.end_run(RunFailure::NoExecutors);
        }
    }

    pub(super) fn bring_back(&mut self, node: NodeId, cause: EventId) {
        if self.is_unreachable(node) {
            self.executor_mut(node).unnoticed = None;
        }
        // A new executor registers, and that tells the driver of the old one's death.
        self.detect(node);
        self.set_health(node, Health::Up, cause);
        if !std::mem::replace(&mut self.executor_mut(node).registered, true) {
            self.counts.registered += 1;
        }
        for (data, content) in std::mem::take(&mut self.executor_mut(node).shelved) {
            self.store(data, Replica { node, medium: Medium::Disk }, &content, cause);
        }
        self.wake_waiting(self.now, |_, _| true);
        self.job.running.clone().into_iter().for_each(|stage| self.requeue_pending(stage, Vec::new()));
        self.offer_everywhere();
    }

    /// Stops every transfer whose source or target has gone.
    pub(super) fn interrupt_stranded(&mut self, cause: EventId) {
        self.abandon_background(|engine, ends| !ends.iter().all(|end| engine.is_intact(end)));
        let stranded = self.sorted_tasks(|task| task.lost.is_none() && !self.can_go_on(task));
        let unnoticed = self.executors.iter().filter_map(|executor| executor.unnoticed);
        let noticed = unnoticed.filter(|unnoticed| unnoticed.0 == cause).map(|unnoticed| unnoticed.1).max();
        let until = self.patience(noticed.unwrap_or(self.now));
        for id in stranded {
            self.release_blocks(id);
            let task = self.task_mut(id);
            if task.writes.is_none() {
                (task.work, task.waited) = (None, noticed.is_some());
            }
            self.wait(id, until, cause);
        }
    }

    fn can_go_on(&self, task: &Task) -> bool {
        let fetches_hold = || {
            task.work().outline.fetches().all(|fetch| {
                self.stage(task.stage).reduces.contains(&fetch.shuffle)
                    || self.shuffles[fetch.shuffle.index()].version == fetch.version
            })
        };
        match task.phase {
            Phase::Read => {
                fetches_hold()
                    && task.peers.iter().all(|&peer| self.is_up(peer))
                    && task.sources().all(|(data, at, _)| self.reachable(data).any(|copy| copy == at))
            }
            Phase::Fetch if task.work.is_none() => self.round_holds(&task.copying),
            Phase::Fetch => fetches_hold(),
            Phase::Write | Phase::Report => {
                task.writes.iter().flatten().flat_map(|write| &write.targets).all(|target| self.is_intact(target))
            }
            Phase::Launch | Phase::Compute | Phase::Spill | Phase::Wait | Phase::Lock => true,
        }
    }
}
