//! One pass over a trace, keeping what the rules of advice ask about.

use foldhash::HashMap;

use super::{FEW_RECORDS, FEW_SECONDS};
use crate::{
    index::Table,
    trace::{
        BlockId, CallSite, Edge, Event, EventKind, JobInfo, Origin, Outcome, Phase, RddInfo, Repeat, RunInfo,
        StageInfo, StepInfo, TaskInfo, Trace,
    },
    units::{Bytes, JobId, NodeId, RddId, ShuffleId, SimSpan, SimTime, StageId, TaskId},
};

pub(super) struct Facts<'t> {
    pub run: &'t RunInfo,
    pub seconds: f64,
    pub finished: bool,
    /// Parents come before children.
    pub rdds: Table<RddId, Rdd<'t>>,
    pub shuffles: HashMap<ShuffleId, Shuffle<'t>>,
    pub jobs: Table<JobId, &'t JobInfo>,
    pub stages: HashMap<StageId, &'t StageInfo>,
    /// Those that succeeded, in the order in which they ended.
    pub tasks: Vec<Task<'t>>,
    pub slow_nodes: Vec<NodeId>,
    pub closures: Vec<(&'t CallSite, Bytes)>,
    running: HashMap<TaskId, Task<'t>>,
}

pub(super) struct Rdd<'t> {
    pub info: &'t RddInfo,
    pub name: Option<&'t str>,
    pub children: Vec<RddId>,
    /// The program's own steps since the input or the last checkpoint.
    pub depth: u32,
    pub persisted: bool,
    pub checkpointed: bool,
    pub acted_on: bool,
    /// The records of each partition that was computed.
    pub records: HashMap<u32, u64>,
    /// The size of each block that was stored.
    pub blocks: HashMap<u32, Bytes>,
    pub cache_hits: u64,
    /// Over all its partitions.
    pub times_computed: u64,
    pub samples: Table<u32, &'t [String]>,
}

#[derive(Default)]
pub(super) struct Shuffle<'t> {
    pub bytes: Bytes,
    pub heavy_keys: Table<&'t str, u64>,
}

pub(super) struct Task<'t> {
    pub info: &'t TaskInfo,
    pub start: SimTime,
    pub end: SimTime,
    pub steps: &'t [StepInfo],
    pub repeats: Option<Repeat>,
    /// Seconds spent reading, fetching and computing.
    pub working: f64,
    /// Seconds spent handing its result to the driver.
    pub reporting: f64,
    pub input: Bytes,
    pub result: Bytes,
    phase: Phase,
}

impl Rdd<'_> {
    pub fn total_records(&self) -> u64 {
        self.records.values().fold(0, |sum, records| sum.saturating_add(*records))
    }

    /// Such as "`links`", or else "the result of map".
    pub fn called(&self) -> String {
        self.name.map_or_else(|| format!("the result of {}", self.info.operator), |name| format!("`{name}`"))
    }

    /// The shuffles that it reads, each with its parent and whether it combines.
    pub fn wide_parents(&self) -> impl Iterator<Item = (ShuffleId, RddId, bool)> {
        self.info.parents.iter().filter_map(|parent| match parent.edge {
            Edge::Wide { shuffle, combines } => Some((shuffle, parent.rdd, combines)),
            Edge::Narrow(_) => None,
        })
    }
}

impl Task<'_> {
    pub fn seconds(&self) -> f64 {
        (self.end - self.start).seconds()
    }

    /// Whether it did more than the fixed costs of fetching and dealing out a few records.
    pub fn is_substantial(&self) -> bool {
        self.working >= FEW_SECONDS || self.steps.iter().any(|step| step.records >= FEW_RECORDS)
    }

    /// Ends the phase that it is in. While it runs, `end` is when that phase began.
    fn reach(&mut self, time: SimTime) {
        let seconds = (time - std::mem::replace(&mut self.end, time)).seconds();
        match self.phase {
            Phase::Read | Phase::Fetch | Phase::Compute => self.working += seconds,
            Phase::Report => self.reporting += seconds,
            _ => {}
        }
    }
}

impl<'t> Facts<'t> {
    pub fn of(trace: &'t Trace, run: &'t RunInfo) -> Self {
        let fastest = run.nodes.iter().map(|node| node.speed).fold(0.0, f64::max);
        let mut facts = Self {
            run,
            seconds: trace.end().seconds(),
            finished: false,
            rdds: Table::default(),
            shuffles: HashMap::default(),
            jobs: Table::default(),
            stages: HashMap::default(),
            tasks: Vec::new(),
            slow_nodes: run.nodes.iter().filter(|node| node.speed < fastest).map(|node| node.node).collect(),
            closures: Vec::new(),
            running: HashMap::default(),
        };
        for event in &trace.events {
            facts.program(&event.kind);
            facts.task(event);
        }
        facts
    }

    /// The core time that all tasks spent reading, fetching and computing.
    pub fn working(&self) -> f64 {
        self.tasks.iter().map(|task| task.working).sum()
    }

    pub fn job_of(&self, task: &Task) -> Option<&'t JobInfo> {
        self.jobs.get(&self.stages.get(&task.info.stage)?.job).copied()
    }

    pub fn shuffled(&self, shuffle: ShuffleId) -> Bytes {
        self.shuffles.get(&shuffle).map_or(Bytes::ZERO, |shuffle| shuffle.bytes)
    }

    /// Such as "12 s, 40% of the run".
    pub fn share_of_run(&self, seconds: f64) -> String {
        format!("{}, {:.0}% of the run", SimSpan::from_seconds(seconds), (100.0 * seconds / self.seconds).min(100.0))
    }

    fn program(&mut self, kind: &'t EventKind) -> Option<()> {
        match kind {
            EventKind::RunEnded { error } => self.finished = error.is_none(),
            EventKind::RddDefined(info) => self.define(info),
            EventKind::RddNamed { rdd, name } => self.rdds.get_mut(rdd)?.name = Some(name),
            EventKind::Persisted { rdd, .. } => self.rdds.get_mut(rdd)?.persisted = true,
            EventKind::LineageCut { rdd, .. } => self.rdds.get_mut(rdd)?.checkpointed = true,
            EventKind::ClosureCaptured { site, bytes } => self.closures.push((site, *bytes)),
            EventKind::JobStarted(job) => {
                self.jobs.insert(job.job, job);
                self.rdds.get_mut(&job.rdd)?.acted_on = true;
            }
            EventKind::StagePlanned(stage) => _ = self.stages.insert(stage.stage, stage),
            EventKind::NodeSlowed { node, .. } => self.slow_nodes.push(*node),
            EventKind::Sampled { rdd, partition, records } => {
                self.rdds.get_mut(rdd)?.samples.insert(*partition, records);
            }
            EventKind::Stored { data: BlockId::Rdd { rdd, partition }, bytes, .. } => {
                self.rdds.get_mut(rdd)?.blocks.entry(*partition).or_insert(*bytes);
            }
            EventKind::ShuffleSized { shuffle, reducers } => {
                self.shuffles.entry(*shuffle).or_default().bytes = reducers.iter().copied().sum();
            }
            EventKind::Bucketed(dealt) => {
                let keys = &mut self.shuffles.entry(dealt.shuffle).or_default().heavy_keys;
                for (key, records) in &dealt.heavy_keys {
                    let sum = keys.entry(key).or_default();
                    *sum = sum.saturating_add(*records);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn define(&mut self, info: &'t RddInfo) {
        let mut depth = 0;
        for parent in &info.parents {
            if let Some(parent) = self.rdds.get_mut(&parent.rdd) {
                parent.children.push(info.rdd);
                depth = depth.max(if parent.checkpointed { 0 } else { parent.depth });
            }
        }
        self.rdds.entry(info.rdd).or_insert(Rdd {
            info,
            name: info.name.as_deref(),
            children: Vec::new(),
            depth: depth + u32::from(!info.internal),
            persisted: false,
            checkpointed: false,
            acted_on: false,
            records: HashMap::default(),
            blocks: HashMap::default(),
            cache_hits: 0,
            times_computed: 0,
            samples: Table::default(),
        });
    }

    fn task(&mut self, Event { time, kind, .. }: &'t Event) -> Option<()> {
        match kind {
            EventKind::TaskStarted(info) => {
                let task = Task {
                    info,
                    start: *time,
                    end: *time,
                    steps: &[],
                    repeats: None,
                    working: 0.0,
                    reporting: 0.0,
                    input: Bytes::ZERO,
                    result: Bytes::ZERO,
                    phase: Phase::Launch,
                };
                self.running.insert(info.task, task);
            }
            EventKind::TaskPlanned { task, steps, repeats } => {
                let task = self.running.get_mut(task)?;
                (task.steps, task.repeats) = (steps, *repeats);
                for step in steps {
                    let rdd = self.rdds.get_mut(&step.rdd)?;
                    rdd.cache_hits += u64::from(matches!(step.origin, Origin::Cached { .. }));
                    rdd.times_computed += u64::from(step.origin == Origin::Computed);
                    rdd.records.insert(step.partition, step.records);
                }
            }
            EventKind::PhaseStarted { task, phase, flows } => {
                let task = self.running.get_mut(task)?;
                task.reach(*time);
                task.phase = *phase;
                let bytes =
                    flows.iter().filter(|flow| !matches!(flow.data, BlockId::Broadcast(_))).map(|flow| flow.bytes);
                match phase {
                    Phase::Read | Phase::Fetch => task.input += bytes.sum(),
                    Phase::Report => task.result += bytes.sum(),
                    _ => {}
                }
            }
            EventKind::TaskEnded { task, outcome } => {
                let mut task = self.running.remove(task).filter(|_| *outcome == Outcome::Succeeded)?;
                task.reach(*time);
                self.tasks.push(task);
            }
            _ => {}
        }
        Some(())
    }
}
