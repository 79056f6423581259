//! Indexes tasks: their lanes, their phases, and the partitions that they touch.

use crate::{
    index::{
        Activity, IncidentKind, Life, Partition, PhaseStart, Stamp, Task, TraceIndex, history::step, load::Change,
    },
    trace::{BlockId, Event, EventKind, Flow, Origin, Outcome, Phase, Place, Repeat, StageKind, StepInfo, TaskInfo},
    units::{EventId, TaskId},
};

impl TraceIndex {
    pub(super) fn start_task(&mut self, now: Stamp, info: &TaskInfo) -> Option<()> {
        if self.tasks.contains_key(&info.task) {
            return None;
        }
        let (stage, node) = (self.stages.get_mut(&info.stage)?, self.nodes.get_mut(&info.node)?);
        stage.tasks.push(info.task);
        stage.progress.update(now.event, |progress| step(&mut progress.running, true));
        if stage.computes() && self.active_stage.last() != Some(info.stage) {
            self.active_stage.set(now.event, info.stage);
        }
        let lane = node.free_lanes.pop_first().unwrap_or(node.lanes.len());
        if lane == node.lanes.len() {
            node.lanes.push(Vec::new());
        }
        node.lanes[lane].push((now, info.task));
        let phases = vec![PhaseStart { phase: Phase::Launch, activity: Activity::Overhead, start: now }];
        let task =
            Task { info: info.clone(), life: Life::from(now), outcome: None, plan: None, repeats: None, phases, lane };
        self.tasks.insert(info.task, task);
        self.counts.update(now.event, |counts| step(&mut counts.tasks, true));
        self.count_core(now, info.task, true)
    }

    pub(super) fn plan_task(
        &mut self,
        now: Stamp,
        id: TaskId,
        steps: &[StepInfo],
        repeats: Option<Repeat>,
        events: &[Event],
    ) -> Option<()> {
        self.count_core(now, id, false)?;
        self.change_outputs(now.event, id, events, |piece| piece.end(false));
        let task = self.tasks.get_mut(&id)?;
        let counted = task.recomputed();
        task.plan = Some(now.event);
        if !counted {
            task.repeats = repeats;
        }
        let (recomputed, runner) = (task.recomputed(), task.info.node);
        if recomputed && !counted {
            self.counts.update(now.event, |counts| step(&mut counts.recomputed, true));
        }
        self.change_outputs(now.event, id, events, |piece| piece.begin(recomputed));
        let counts_records = !matches!(&events[0].kind, EventKind::RunStarted(run) if run.logged.is_some());
        for &StepInfo { rdd, partition, origin, records, .. } in steps {
            let Some(pieces) = self.rdds.get_mut(&rdd).map(|rdd| &mut rdd.partitions) else { continue };
            let known = pieces.get(partition).is_some_and(|piece| !piece.tasks.is_empty());
            pieces.change(partition, now.event, |piece| {
                piece.tasks.push((now.event, id));
                piece.records = piece.records.max(Some(records).filter(|_| counts_records));
            });
            self.activate(now.event, rdd);
            let (block, kept) =
                (BlockId::Rdd { rdd, partition }, self.rdd(rdd).and_then(|rdd| rdd.level.last()).flatten());
            match (origin, repeats) {
                (Origin::Cached { node, medium }, _) => self.read_block(now, node, block, medium),
                (Origin::Computed, Some(Repeat::Evicted | Repeat::NotAdmitted)) if kept.is_some() && known => {
                    self.incident(now, runner, IncidentKind::Miss, block)
                }
                _ => None,
            };
        }
        self.count_core(now, id, true)
    }

    pub(super) fn start_phase(&mut self, now: Stamp, id: TaskId, phase: Phase, flows: &[Flow]) -> Option<()> {
        self.count_core(now, id, false)?;
        let task = self.tasks.get_mut(&id)?;
        task.phases.push(PhaseStart { phase, activity: Activity::of_phase(phase, flows), start: now });
        let (stage, node) = (task.info.stage, task.info.node);
        self.count_core(now, id, true);
        if phase == Phase::Spill {
            self.incident(now, node, IncidentKind::Spilled, BlockId::Spill);
        }
        let stage = self.stages.get_mut(&stage)?;
        for flow in flows {
            if let BlockId::Buckets(shuffle) | BlockId::MapOutput { shuffle, .. } = flow.data
                && self.active_shuffle.last() != Some(shuffle)
            {
                self.active_shuffle.set(now.event, shuffle);
            }
            if flow.to == Place::Driver {
                continue;
            }
            // The further replicas of a write do not count as more output.
            let own = flow.to.node() == Some(node) || flow.to == Place::Unknown;
            stage.progress.update(now.event, |progress| match (phase, flow.data) {
                (Phase::Fetch, _) => progress.shuffle_read += flow.bytes,
                (Phase::Read, BlockId::Input { .. } | BlockId::Rdd { .. } | BlockId::Saved { .. }) => {
                    progress.input += flow.bytes;
                }
                (Phase::Write, BlockId::MapOutput { .. }) if own => progress.shuffle_write += flow.bytes,
                (Phase::Write, BlockId::Output { .. } | BlockId::Saved { .. }) if own => progress.output += flow.bytes,
                _ => {}
            });
        }
        Some(())
    }

    pub(super) fn end_task(&mut self, now: Stamp, id: TaskId, outcome: &Outcome, events: &[Event]) -> Option<()> {
        self.count_core(now, id, false)?;
        let succeeded = *outcome == Outcome::Succeeded;
        if matches!(outcome, Outcome::Killed { .. }) {
            self.counts.update(now.event, |counts| step(&mut counts.stopped, true));
        }
        self.change_outputs(now.event, id, events, |piece| piece.end(succeeded));
        let task = self.tasks.get_mut(&id)?;
        (task.life.end, task.outcome) = (Some(now), Some(outcome.clone()));
        self.nodes.get_mut(&task.info.node)?.free_lanes.insert(task.lane);
        let stage = self.stages.get_mut(&task.info.stage)?;
        stage.progress.update(now.event, |progress| {
            step(&mut progress.running, false);
            step(if succeeded { &mut progress.succeeded } else { &mut progress.failed }, true);
        });
        // The driver has a result only once its task has succeeded.
        for phase in task.phases.iter().filter(|_| succeeded) {
            let EventKind::PhaseStarted { flows, .. } = &events.get(phase.start.event.index())?.kind else { continue };
            for flow in flows.iter().filter(|flow| flow.to == Place::Driver) {
                self.jobs.get_mut(&stage.info.job)?.returned.update(now.event, |bytes| *bytes += flow.bytes);
            }
        }
        Some(())
    }

    /// Adds a running task to the load of its node and of the cluster, or takes it off.
    fn count_core(&mut self, now: Stamp, id: TaskId, up: bool) -> Option<()> {
        let task = self.tasks.get(&id).filter(|task| task.life.end.is_none())?;
        let (activity, recomputed) = (task.phases.last()?.activity, task.recomputed());
        self.usage.count(now.time, activity, recomputed, up);
        let node = self.nodes.get_index_of(&task.info.node)? as u32;
        self.loads.record(Change { event: now.event, node, activity, recomputed, up });
        Some(())
    }

    /// Changes every partition, and the map output, that a task's plan computes.
    fn change_outputs(
        &mut self,
        event: EventId,
        id: TaskId,
        events: &[Event],
        change: impl Fn(&mut Partition),
    ) -> Option<()> {
        let task = self.tasks.get(&id)?;
        let EventKind::TaskPlanned { steps, .. } = &events.get(task.plan?.index())?.kind else { return None };
        for step in steps.iter().filter(|step| step.origin == Origin::Computed) {
            if let Some(rdd) = self.rdds.get_mut(&step.rdd) {
                let source = rdd.info.input.is_some();
                rdd.partitions.change(step.partition, event, |piece| {
                    change(piece);
                    piece.is_input = source;
                });
            }
        }
        let StageKind::Map { shuffle } = self.stages.get(&task.info.stage)?.info.kind else { return None };
        self.shuffles.get_mut(&shuffle)?.outputs.change(task.info.partition, event, change);
        Some(())
    }
}
