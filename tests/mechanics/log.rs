//! Questions to ask of a run.

use std::collections::{BTreeMap, BTreeSet};

use rddlab::{
    api::{Context, Rdd, Record},
    trace::{check::check, *},
    units::*,
};

pub const NONE: [u32; 0] = [];

pub struct Log {
    pub events: Vec<Event>,
    pub stages: Vec<StageInfo>,
    pub tasks: Vec<Task>,
}

#[derive(Debug)]
pub struct Task {
    pub info: TaskInfo,
    pub job: u32,
    pub kind: StageKind,
    pub start: f64,
    pub end: f64,
    pub steps: Vec<StepInfo>,
    pub repeats: Option<Repeat>,
    pub outcome: Option<Outcome>,
}

impl Task {
    pub fn is_map(&self) -> bool {
        matches!(self.kind, StageKind::Map { .. })
    }

    pub fn succeeded(&self) -> bool {
        self.outcome == Some(Outcome::Succeeded)
    }
}

impl Log {
    /// Ends the run, and holds its trace to the checker.
    pub fn finish(sc: Context) -> Self {
        let trace = sc.finish(None);
        let violations: Vec<_> = check(&trace).iter().map(ToString::to_string).collect();
        assert!(violations.is_empty(), "the checker objects: {violations:#?}");
        Self::of(trace.events)
    }

    pub fn so_far(sc: &Context) -> Self {
        Self::of(sc.events())
    }

    fn of(events: Vec<Event>) -> Self {
        let (mut stages, mut tasks) = (Vec::<StageInfo>::new(), Vec::<Task>::new());
        for Event { time, kind, .. } in &events {
            match kind {
                EventKind::StagePlanned(stage) => stages.push((**stage).clone()),
                EventKind::TaskStarted(info) => tasks.push(Task {
                    info: info.clone(),
                    job: stages[info.stage.index()].job.0,
                    kind: stages[info.stage.index()].kind,
                    start: time.seconds(),
                    end: f64::INFINITY,
                    steps: Vec::new(),
                    repeats: None,
                    outcome: None,
                }),
                EventKind::TaskPlanned { task, steps, repeats } => {
                    (tasks[task.index()].steps, tasks[task.index()].repeats) = (steps.clone(), *repeats);
                }
                EventKind::TaskEnded { task, outcome } => {
                    (tasks[task.index()].end, tasks[task.index()].outcome) = (time.seconds(), Some(outcome.clone()));
                }
                _ => {}
            }
        }
        Self { events, stages, tasks }
    }

    /// What `pick` makes of each event that it takes, with the event's time in seconds.
    pub fn timed<T>(&self, pick: impl Fn(&EventKind) -> Option<T>) -> Vec<(f64, T)> {
        self.events.iter().filter_map(|event| Some((event.time.seconds(), pick(&event.kind)?))).collect()
    }

    pub fn all<T>(&self, pick: impl Fn(&EventKind) -> Option<T>) -> Vec<T> {
        self.events.iter().filter_map(|event| pick(&event.kind)).collect()
    }

    pub fn times_of(&self, wanted: impl Fn(&EventKind) -> bool) -> Vec<f64> {
        self.events.iter().filter(|event| wanted(&event.kind)).map(|event| event.time.seconds()).collect()
    }

    pub fn seconds(&self) -> f64 {
        self.events.last().unwrap().time.seconds()
    }

    pub fn error(&self) -> Option<String> {
        let EventKind::RunEnded { error } = &self.events.last()?.kind else { return None };
        error.as_ref().map(ToString::to_string)
    }

    pub fn tasks_of(&self, job: u32) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(move |task| task.job == job)
    }

    /// For each job, the number of tasks in each stage attempt, in the order that they began.
    pub fn jobs(&self) -> Vec<Vec<usize>> {
        let attempts = |job| {
            let mut counts = indexmap::IndexMap::<_, usize>::new();
            for task in self.tasks_of(job) {
                *counts.entry((task.info.stage, task.info.stage_attempt)).or_default() += 1;
            }
            counts.into_values().collect()
        };
        let jobs = self.times_of(|kind| matches!(kind, EventKind::JobStarted(_))).len();
        (0..jobs as u32).map(attempts).collect()
    }

    pub fn last_job(&self) -> Vec<usize> {
        self.jobs().pop().unwrap()
    }

    /// The partitions of the RDD that the job's successful tasks computed, ascending.
    pub fn computed<T: Record>(&self, job: u32, rdd: &Rdd<T>) -> Vec<u32> {
        let steps = self.tasks_of(job).filter(|task| task.succeeded()).flat_map(|task| &task.steps);
        let own = steps.filter(|step| step.rdd == rdd.id() && step.origin == Origin::Computed);
        let mut partitions: Vec<_> = own.map(|step| step.partition).collect();
        partitions.sort_unstable();
        partitions
    }

    /// Every copy that exists at the end, with its size.
    pub fn copies(&self) -> BTreeMap<(BlockId, u32, Medium), Bytes> {
        let mut copies = BTreeMap::new();
        for event in &self.events {
            match event.kind {
                EventKind::Stored { node, data, medium, bytes, .. } => copies.insert((data, node.0, medium), bytes),
                EventKind::Dropped { node, data, medium, .. } => copies.remove(&(data, node.0, medium)),
                _ => None,
            };
        }
        copies
    }

    pub fn holders(&self, wanted: BlockId) -> BTreeSet<u32> {
        self.copies().into_keys().filter(|(data, ..)| *data == wanted).map(|(_, node, _)| node).collect()
    }

    /// The RDD's partitions that are cached in places for which `there` holds, once for each copy.
    pub fn blocks<T: Record>(&self, wanted: &Rdd<T>, there: impl Fn(u32, Medium) -> bool) -> Vec<u32> {
        let partition = |(data, node, medium)| match data {
            BlockId::Rdd { rdd, partition } if rdd == wanted.id() && there(node, medium) => Some(partition),
            _ => None,
        };
        self.copies().into_keys().filter_map(partition).collect()
    }

    pub fn in_memory<T: Record>(&self, rdd: &Rdd<T>) -> Vec<u32> {
        self.blocks(rdd, |_, medium| medium == Medium::Memory)
    }

    pub fn on_disk<T: Record>(&self, rdd: &Rdd<T>) -> Vec<u32> {
        self.blocks(rdd, |_, medium| medium == Medium::Disk)
    }

    pub fn cached_on<T: Record>(&self, wanted: u32, rdd: &Rdd<T>) -> Vec<u32> {
        self.blocks(rdd, |node, _| node == wanted)
    }

    pub fn map_outputs_on(&self, wanted: u32, of: u32) -> Vec<u32> {
        let map = |(data, node, _)| match data {
            BlockId::MapOutput { shuffle, map } if shuffle.0 == of && node == wanted => Some(map),
            _ => None,
        };
        self.copies().into_keys().filter_map(map).collect()
    }

    pub fn dropped(&self, why: DropReason) -> Vec<BlockId> {
        self.all(|kind| match *kind {
            EventKind::Dropped { data, reason, .. } if reason == why => Some(data),
            _ => None,
        })
    }

    pub fn refusals(&self) -> Vec<Refusal> {
        self.all(|kind| if let EventKind::NotAdmitted { reason, .. } = kind { Some(*reason) } else { None })
    }

    pub fn flows(&self, wanted: Phase) -> Vec<Flow> {
        let phases = self.all(|kind| match kind {
            EventKind::PhaseStarted { phase, flows, .. } if *phase == wanted => Some(flows.clone()),
            _ => None,
        });
        phases.concat()
    }

    pub fn ended(&self, wanted: impl Fn(&Outcome) -> bool) -> usize {
        self.tasks.iter().filter(|task| task.outcome.as_ref().is_some_and(&wanted)).count()
    }
}

pub fn block<T: Record>(rdd: &Rdd<T>, partition: u32) -> BlockId {
    BlockId::Rdd { rdd: rdd.id(), partition }
}
