//! A task's way through its phases: launch, read, fetch, compute, spill, write and report.
//!
//! A phase with nothing to do is left out. A loss can send a task to wait, and then back to plan or write again.

use super::{
    Engine,
    clock::{Owner, Timer},
    copying::Copying,
    holdings::Replica,
    locks::Locks,
    measure::{Measure, StepMeasure},
    outline::{Outline, Supply},
    planner::Goal,
    writes::Write,
};
use crate::{
    cluster::Legs,
    rdd::{FrontEnd, Step, TaskContext, TaskOutput},
    sim::TransferId,
    trace::{BlockId, EventKind, Flow, Health, Locality, Moment, Phase, Place, Repeat, TaskFailure, TaskInfo},
    units::{Bytes, EventId, NodeId, SimTime, StageId, TaskId},
};

#[derive(Debug)]
pub(super) struct Task {
    pub id: TaskId,
    pub stage: StageId,
    /// Into its stage's partitions.
    pub index: usize,
    pub context: TaskContext,
    pub node: NodeId,
    pub slot: u32,
    pub start: SimTime,
    pub started: EventId,
    pub planned: Option<EventId>,
    pub repeats: Option<(Repeat, EventId)>,
    /// It has ended with its executor, and the driver has yet to learn of it.
    pub lost: Option<EventId>,

    pub phase: Phase,
    pub phases: u32,
    pub transfer: Option<TransferId>,
    /// It has waited for missing input, and will not again.
    pub waited: bool,
    pub copying: Copying,
    pub work: Option<Workings>,
    pub reading: Vec<(BlockId, Replica)>,
    pub locks: Locks,
    /// The executors that pass it broadcasts.
    pub peers: Vec<NodeId>,
    pub borrowed: Bytes,
    pub spilled: Bytes,
    /// It ends so when its phase does.
    pub failure: Option<(TaskFailure, EventId)>,
    /// Set once it has computed.
    pub writes: Option<Vec<Write>>,
}

#[derive(Debug)]
pub(super) struct Workings {
    pub outline: Outline,
    pub output: TaskOutput,
    pub measure: Measure,
}

impl Workings {
    pub fn steps(&self) -> impl Iterator<Item = (&Step, &Supply, &StepMeasure)> {
        self.outline.steps().zip(&self.measure.steps).map(|((step, supply), measure)| (step, supply, measure))
    }
}

impl Task {
    /// What its later events follow from.
    pub fn cause(&self) -> EventId {
        self.planned.unwrap_or(self.started)
    }

    pub fn records(&self) -> u64 {
        let steps = self.work.iter().flat_map(|work| &work.measure.steps);
        steps.map(|step| step.input.records() as u64).max().unwrap_or(0)
    }

    pub fn work(&self) -> &Workings {
        self.work.as_ref().expect("the task has a plan by this phase")
    }
}

impl Engine {
    /// The phase in hand has ended.
    fn next_phase(&mut self, id: TaskId) {
        let task = self.task(id);
        let computing = matches!(task.phase, Phase::Compute | Phase::Spill) && task.failure.is_none();
        if self.is_unreachable(task.node) && !computing {
            // Its next step needs the driver or another node, so it stands still until the network is back.
            let mut message = [self.cluster[task.node].message()];
            self.task_mut(id).transfer = Some(self.cluster.links.start(self.now, &mut message, Owner::Task(id)));
            return;
        }
        match task.phase {
            _ if task.failure.is_some() => self.fail(id),
            Phase::Wait if task.writes.is_some() => self.write(id),
            Phase::Launch | Phase::Wait | Phase::Lock => self.gather(id),
            Phase::Fetch if task.work.is_none() => self.copied(id),
            Phase::Read => self.read_done(id),
            Phase::Fetch => self.compute(id),
            Phase::Compute => self.computed(id),
            Phase::Spill => self.write(id),
            Phase::Write => self.report(id),
            Phase::Report if self.is_hadoop() => {
                let (node, phases) = (task.node, task.phases);
                self.executor_mut(node).reporting.push((id, phases));
                self.request_heartbeat(node);
            }
            Phase::Report => self.succeed(id),
        }
    }

    pub(super) fn task(&self, id: TaskId) -> &Task {
        &self.tasks[&id]
    }

    pub(super) fn task_mut(&mut self, id: TaskId) -> &mut Task {
        self.tasks.get_mut(&id).expect("the task is running")
    }

    pub(super) fn sorted_tasks(&self, wanted: impl Fn(&Task) -> bool) -> Vec<TaskId> {
        let mut tasks: Vec<_> = self.tasks.values().filter(|task| wanted(task)).map(|task| task.id).collect();
        tasks.sort_unstable();
        tasks
    }

    pub(super) fn launch(&mut self, stage: StageId, index: usize, node: NodeId, locality: Locality, speculative: bool) {
        let Some(set) = self.stage_mut(stage).set_mut() else { return };
        let (stage_attempt, submitted, attempt) = (set.attempt, set.submitted, set.entries[index].attempts);
        set.entries[index].attempts += 1;
        self.begin_iteration(stage, submitted);

        let (id, kind) = (TaskId(self.counts.tasks), self.stage(stage).slot_kind());
        self.counts.tasks += 1;
        let slot = self.executor_mut(node).take_slot(kind);
        let context = self.context(stage, stage_attempt, index, attempt);
        let part = &self.stage(stage).parts[index];
        let original = part.running.first().filter(|_| speculative).map(|&slow| self.task(slow).started);
        let cause = original.or(part.setback.map(|setback| setback.1).filter(|_| attempt > 0)).unwrap_or(submitted);
        let partition = context.partition;
        let info = TaskInfo { task: id, stage, stage_attempt, partition, attempt, node, slot, locality, speculative };
        let started = self.record(cause, EventKind::TaskStarted(info));
        self.stage_mut(stage).parts[index].running.push(id);
        let task = Task {
            id,
            stage,
            index,
            context,
            node,
            slot,
            start: self.now,
            started,
            planned: None,
            repeats: original.map(|original| (Repeat::Speculation, original)),
            lost: None,
            phase: Phase::Launch,
            phases: 0,
            transfer: None,
            waited: false,
            copying: Copying::default(),
            work: None,
            reading: Vec::new(),
            locks: Locks::default(),
            peers: Vec::new(),
            borrowed: Bytes::ZERO,
            spilled: Bytes::ZERO,
            failure: None,
            writes: None,
        };
        self.tasks.insert(id, Box::new(task));
        self.watch_for_stragglers(stage);
        match self.cluster[node].health {
            Health::Up | Health::Unreachable => {
                let launched = self.launch_ends(node);
                self.at(launched, Timer::Task(id, 0));
            }
            Health::ExecutorDown | Health::Down => self.strand(id, self.executor(node).afflictions.outage),
        }
    }

    fn launch_ends(&mut self, node: NodeId) -> SimTime {
        let settings = &self.config.settings;
        let (sent, unpacking) = match self.is_hadoop() {
            true => (self.now, settings.costs.hadoop_task),
            false => (self.dispatched.max(self.now) + settings.costs.spark_dispatch, settings.costs.spark_task),
        };
        self.dispatched = sent;
        // Both ways of the task's messages are paid for here.
        sent + settings.cluster.latency * 2.0 + unpacking * self.time_factor(node)
    }

    fn begin_iteration(&mut self, stage: StageId, cause: EventId) {
        for iteration in self.counts.iteration + 1..=self.stage(stage).iteration.unwrap_or(0) {
            self.counts.iteration = iteration;
            let started = self.record(cause, EventKind::IterationStarted { iteration });
            self.trigger_faults(started, |at| at == Moment::Iteration(iteration));
        }
    }

    /// Starts a phase that ends when its flows have arrived.
    pub(super) fn begin_phase(&mut self, id: TaskId, phase: Phase, flows: Vec<Flow>) {
        let legs = self.cluster.legs(&flows);
        self.begin_routed_phase(id, phase, flows, legs);
    }

    pub(super) fn begin_routed_phase(&mut self, id: TaskId, phase: Phase, flows: Vec<Flow>, mut legs: Legs) {
        self.enter_phase(id, phase, flows, self.task(id).cause());
        self.task_mut(id).transfer = Some(self.cluster.links.start(self.now, &mut legs, Owner::Task(id)));
    }

    pub(super) fn enter_phase(&mut self, id: TaskId, phase: Phase, mut flows: Vec<Flow>, cause: EventId) {
        // The trace keeps them.
        flows.shrink_to_fit();
        self.halt(id);
        self.task_mut(id).phase = phase;
        self.record(cause, EventKind::PhaseStarted { task: id, phase, flows });
    }

    /// Calls off whatever would end the task's phase.
    pub(super) fn halt(&mut self, id: TaskId) {
        let task = self.task_mut(id);
        task.phases += 1;
        if let Some(transfer) = task.transfer.take() {
            self.cluster.links.cancel(self.now, transfer);
        }
    }

    pub(super) fn wait(&mut self, id: TaskId, until: SimTime, cause: EventId) {
        let task = self.task(id);
        if task.phase == Phase::Fetch && task.transfer.is_none() && cause != task.started {
            // Without this, the trace would say that the fetch was cut short.
            self.enter_phase(id, Phase::Wait, Vec::new(), task.started);
        }
        self.enter_phase(id, Phase::Wait, Vec::new(), cause);
        self.wake_at(id, until);
    }

    pub(super) fn wake_at(&mut self, id: TaskId, time: SimTime) {
        self.at(time, Timer::Task(id, self.task(id).phases));
    }

    pub(super) fn timer_ended(&mut self, id: TaskId, phases: u32) {
        if self.tasks.get(&id).is_some_and(|task| task.phases == phases) {
            self.halt(id);
            self.next_phase(id);
        }
    }

    pub(super) fn transfer_ended(&mut self, id: TaskId) {
        self.task_mut(id).transfer = None;
        self.next_phase(id);
    }

    pub(super) fn gather(&mut self, id: TaskId) {
        if self.stage(self.task(id).stage).goal.is_chore() {
            let kind = EventKind::TaskPlanned { task: id, steps: Vec::new(), repeats: None };
            self.task_mut(id).planned = Some(self.record(self.task(id).started, kind));
            self.report(id);
        } else if self.copy_map_output(id) {
            self.clock.to_plan.push_back(id);
        }
    }

    pub(super) fn plan_task(&mut self, id: TaskId, front: &mut dyn FrontEnd) {
        let Some(task) = self.tasks.get(&id).filter(|task| task.lost.is_none()) else { return };
        let outline = match self.outline(task.context, task.node, task.waited) {
            Ok(outline) => outline,
            Err(obstacle) => return self.meet(id, obstacle),
        };
        if let Some((shuffle, node, fault)) = self.injected_fetch_error(&outline) {
            return self.fetch_failed(id, shuffle, Some(node), fault);
        }
        if !self.lock_or_wait(id, &outline) {
            return;
        }
        match self.real_output(id, &outline.plan, front) {
            Ok(output) => {
                let goal = self.stage(self.task(id).stage).goal;
                let measure = self.measure(goal, &outline, &output);
                self.note_guessed_growth(goal, &measure);
                self.task_mut(id).work = Some(Workings { outline, output, measure });
                let planned = self.record_plan(id);
                self.restart_if_rebuilding(id, planned);
                self.read(id);
            }
            Err(error) => self.end_run(error),
        }
    }

    pub(super) fn report(&mut self, id: TaskId) {
        let task = self.task(id);
        let (node, wanted) = (task.node, self.stage(task.stage).goal == Goal::Result);
        let result = task.work.as_ref().and_then(|work| work.measure.product.as_ref()).filter(|_| wanted);
        // A result past the limit is never sent. Its size alone fails the job.
        let bytes =
            result.map(|result| result.bytes).filter(|&bytes| bytes <= self.config.settings.cluster.driver_memory);
        let flow =
            bytes.map(|bytes| Flow { from: Place::Memory(node), to: Place::Driver, data: BlockId::Message, bytes });
        if flow.is_some() || self.is_hadoop() {
            self.begin_phase(id, Phase::Report, Vec::from_iter(flow));
        } else {
            self.succeed(id);
        }
    }
}
