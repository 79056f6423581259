//! Spark's core on a simulated cluster: planners, the scheduler, the block store, shuffle and recovery.
//!
//! The engine knows no window, file or wall clock. It keeps the truth about the cluster apart from what the driver
//! believes: a node's data is gone at once, and the driver plans around it only when it has noticed.
//!
//! To read it beside the paper, follow a job. `job` takes the action and runs the event loop in `clock`. `planner` cuts
//! the lineage into stages, `stages` submits those whose inputs exist, and `offers` puts their tasks on cores.
//! `outline` finds what each task must read or compute, `task` takes it through its phases, and `outcome` ends it.
//! `faults` breaks things, and `loss` reacts. Hadoop's own parts are in `mapreduce`, `heartbeat` and `copying`.

mod ahead;
mod background;
mod blocks;
mod checkpoint;
mod checkpoint_policy;
mod clock;
mod compute;
mod copying;
mod cost;
mod driver;
mod executor;
mod faults;
mod fetch;
mod heartbeat;
mod holdings;
mod job;
mod live;
mod locality;
mod locks;
mod loss;
mod mapreduce;
mod measure;
mod memory;
mod obstacle;
mod offers;
mod outcome;
mod outline;
mod planner;
mod reads;
mod recorder;
mod repeats;
mod restart;
mod run;
mod samples;
mod settings;
mod shuffle;
mod speculation;
mod stages;
mod table;
mod task;
mod task_set;
mod writes;

use foldhash::{HashMap, HashSet};
pub use run::*;
pub use settings::*;

use crate::{
    cluster::Cluster,
    rdd::{Lineage, StorageLevel},
    sim::Key,
    trace::RunFailure,
    units::{Bytes, EventId, RddId, ShuffleId, SimTime, TaskId},
};

/// The driver of one run. Its methods are what a program can do.
pub struct Engine {
    config: RunConfig,
    now: SimTime,
    recorder: recorder::Recorder,
    clock: clock::Clock,
    cluster: Cluster<clock::Owner>,
    executors: Vec<executor::Executor>,

    lineage: Lineage,
    rdds: Vec<RddState>,
    broadcasts: Vec<Bytes>,
    holdings: holdings::Holdings,
    shuffles: Vec<shuffle::ShuffleState>,

    job: job::Job,
    /// About the job that is yet to start.
    job_notes: Vec<String>,
    run_notes: HashSet<String>,
    /// The tasks that the driver believes are running.
    tasks: HashMap<TaskId, Box<task::Task>>,
    counts: Counts,
    /// The driver sends tasks one after another, and is busy until then.
    dispatched: SimTime,

    faults: faults::Schedule,
    background: background::Background,
    policy: checkpoint_policy::Policy,
    history: restart::History,
    fatal: Option<RunFailure>,
}

/// What the program and the strategies have said about an RDD, and what has become of it.
#[derive(Debug, Default)]
struct RddState {
    level: Option<StorageLevel>,
    priority: i32,
    checkpoint: checkpoint::Mark,
    /// A checkpoint strategy chose it: a task that has one of its partitions saves it in the background.
    to_save: bool,
    /// `hadoop-binmem` keeps it in the in-memory file system.
    converted: bool,
    /// For each parent, the shuffle through which Hadoop passes it although the dependency is narrow.
    forwards: Vec<Option<ShuffleId>>,
    /// For each partition. Empty until a task sets about computing one.
    computed_by: Vec<repeats::Plans>,
    /// The most records in a sampled partition.
    largest: u64,
}

#[derive(Debug, Default)]
struct Counts {
    jobs: u32,
    stages: u32,
    tasks: u32,
    registered: u32,
    splits: usize,
    /// Of all RDDs and stages.
    partitions: u64,
    /// The RDDs that `hadoop-binmem` has looked over for input files.
    considered: usize,
    iteration: u32,
}

/// The cause of whatever the program itself does.
const PROGRAM: EventId = EventId(0);

impl Engine {
    fn key(&self, purpose: &str) -> Key {
        Key::new(self.config.seed, purpose)
    }

    fn is_hadoop(&self) -> bool {
        self.config.strategy.is_hadoop()
    }

    fn rdd(&self, rdd: RddId) -> &RddState {
        &self.rdds[rdd.index()]
    }

    fn rdd_mut(&mut self, rdd: RddId) -> &mut RddState {
        &mut self.rdds[rdd.index()]
    }

    fn partitions(&self, rdd: RddId) -> u32 {
        self.lineage.spec(rdd).partitions
    }

    /// The level that tasks obey. Hadoop keeps nothing between jobs but files.
    fn level(&self, rdd: RddId) -> Option<StorageLevel> {
        self.rdd(rdd).level.filter(|level| !self.is_hadoop() && (level.memory || level.disk || level.off_heap))
    }

    fn end_run(&mut self, reason: impl Into<RunFailure>) {
        self.fatal.get_or_insert(reason.into());
    }
}
