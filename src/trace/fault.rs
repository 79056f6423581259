//! What can go wrong, and when.

use serde::{Deserialize, Serialize};

use crate::units::{JobId, NodeId, SimSpan, SimTime, StageId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// Kinds that are not about one node ignore it.
    pub node: NodeId,
    pub at: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    Time(SimTime),
    /// Just after the iteration's first tasks are launched.
    Iteration(u32),
    /// As the job starts, before it launches a task.
    Job(JobId),
    /// Once this share, from 0 to 1, of the stage's tasks has finished.
    Stage(StageId, f64),
}

/// Where `lasts` is `None`, the fault lasts for the rest of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// The machine stops. If it returns, only its share of the replicated file system is still there.
    Crash {
        lasts: Option<SimSpan>,
    },
    /// The executor's process dies, and the machine stays up.
    ExecutorCrash {
        lasts: Option<SimSpan>,
    },
    /// The node's disk is replaced by an empty one.
    DiskLoss,
    /// One cached block vanishes from the node: the most recently used that fits the RDD's name and partition.
    DropBlock {
        rdd: Option<String>,
        partition: Option<u32>,
    },
    /// The node's newest map output vanishes, and the driver knows.
    DropMapOutput,
    /// The node's cores and disk run `factor` times slower.
    Slow {
        factor: f64,
        lasts: Option<SimSpan>,
    },
    /// Nothing reaches the node or leaves it.
    NetworkPartition {
        lasts: Option<SimSpan>,
    },
    /// Every machine in the node's rack stops.
    RackCrash {
        lasts: Option<SimSpan>,
    },
    /// The next tasks to compute on the node throw.
    TaskError {
        times: u32,
    },
    /// The next fetches of map output from the node fail.
    FetchError {
        times: u32,
    },
    /// The node's memory pool shrinks to the share `keep`.
    MemorySqueeze {
        keep: f64,
        lasts: Option<SimSpan>,
    },
    DriverCrash,
    /// A new node joins, with the next free number.
    Join,
    /// From now on, a random node crashes every `mtbf` on average. Each fires as a `Crash`.
    RandomCrashes {
        mtbf: SimSpan,
        lasts: Option<SimSpan>,
    },
}

impl FaultKind {
    /// Every kind, with the settings that it has when only its name is given.
    pub fn defaults() -> [Self; 14] {
        let minute = SimSpan::from_seconds(60.0);
        [
            Self::Crash { lasts: None },
            Self::ExecutorCrash { lasts: Some(SimSpan::from_seconds(10.0)) },
            Self::DiskLoss,
            Self::DropBlock { rdd: None, partition: None },
            Self::DropMapOutput,
            Self::Slow { factor: 5.0, lasts: None },
            Self::NetworkPartition { lasts: Some(minute) },
            Self::RackCrash { lasts: None },
            Self::TaskError { times: 1 },
            Self::FetchError { times: 1 },
            Self::MemorySqueeze { keep: 0.25, lasts: None },
            Self::DriverCrash,
            Self::Join,
            Self::RandomCrashes { mtbf: minute * 10.0, lasts: Some(minute) },
        ]
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Crash { .. } => "crash",
            Self::ExecutorCrash { .. } => "executor-crash",
            Self::DiskLoss => "disk-loss",
            Self::DropBlock { .. } => "drop-block",
            Self::DropMapOutput => "drop-map-output",
            Self::Slow { .. } => "slow",
            Self::NetworkPartition { .. } => "network-partition",
            Self::RackCrash { .. } => "rack-crash",
            Self::TaskError { .. } => "task-error",
            Self::FetchError { .. } => "fetch-error",
            Self::MemorySqueeze { .. } => "memory-squeeze",
            Self::DriverCrash => "driver-crash",
            Self::Join => "join",
            Self::RandomCrashes { .. } => "random-crashes",
        }
    }

    pub fn targets_a_node(&self) -> bool {
        !matches!(self, Self::DriverCrash | Self::Join | Self::RandomCrashes { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Up,
    /// It runs no tasks, but its disk still serves.
    ExecutorDown,
    /// It runs on, but nothing reaches it or leaves it.
    Unreachable,
    Down,
}
