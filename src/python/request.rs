//! What the driver can say.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;

use super::{saving::Save, sources::Layout};
use crate::{
    rdd::{Growth, Narrow, Site, StorageLevel},
    trace::About,
    units::{BroadcastId, JobId, RddId, StageId},
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    Print {
        text: String,
    },
    Advance {
        nanos: f64,
    },
    /// The blob has a line for each item of an action's result.
    Answer {},
    /// The driver is importing a slow module, which the workers can import meanwhile.
    Preload {
        module: String,
    },
    /// The blob holds what workers need of the driver's state, such as its module path.
    Surroundings {},
    Define(Box<Definition>),
    Rename {
        rdd: RddId,
        name: String,
    },
    Note {
        about: About,
        text: String,
    },
    Persist {
        rdd: RddId,
        level: StorageLevel,
    },
    Unpersist {
        rdd: RddId,
    },
    Checkpoint {
        rdd: RddId,
    },
    LocalCheckpoint {
        rdd: RddId,
    },
    CleanShuffles {
        rdd: RddId,
    },
    UnpersistBroadcast {
        broadcast: BroadcastId,
    },
    /// The program ended badly. Its exit handlers may still run.
    End(Ending),
    Ask(Question),
}

/// A request that the driver waits on.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Question {
    Stdin {
        offset: usize,
        most: usize,
    },
    Configure {
        conf: BTreeMap<String, String>,
    },
    List {
        paths: String,
        folder: PathBuf,
        layout: Layout,
        wanted: u32,
    },
    /// The blob is its value.
    Broadcast {
        bytes: u64,
        site: Site,
    },
    /// The blob is the action's code.
    Job(JobRequest),
    /// A call of the `rddlab` module.
    Call(serde_json::Value),
    IsCut {
        rdd: RddId,
    },
    JobStatus {
        job: JobId,
    },
    StageStatus {
        stage: StageId,
    },
}

/// Its blobs are the RDD's code, the code of each shuffle into it, and then any slices.
#[derive(Deserialize)]
pub(super) struct Definition {
    pub name: Option<String>,
    pub operator: String,
    pub internal: bool,
    pub site: Site,
    pub partitions: u32,
    pub partitioner: Option<String>,
    pub parents: Vec<(RddId, Link)>,
    /// For each piece of code, the broadcasts that it uses.
    pub broadcasts: Vec<Vec<BroadcastId>>,
    pub source: Option<Origin>,
    #[serde(default, with = "GrowthName")]
    pub growth: Growth,
    #[serde(default)]
    pub cogroup: bool,
    #[serde(default)]
    pub order_sensitive: bool,
    #[serde(default)]
    pub buffers: bool,
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Link {
    Narrow(Narrow),
    /// Whether it combines.
    Shuffle(bool),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    /// What each takes to send, and the size of all their records.
    Slices(Vec<u64>, f64),
    Listing(usize),
}

#[derive(Deserialize)]
pub(super) struct JobRequest {
    pub rdd: RddId,
    /// Without it, all.
    pub partitions: Option<Vec<u32>>,
    pub action: String,
    pub site: Site,
    #[serde(with = "GrowthName")]
    pub growth: Growth,
    pub broadcasts: Vec<BroadcastId>,
    pub save: Option<Save>,
    /// Sentences about it, such as why it runs.
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    BadInput(String),
    Failed(String),
    Exited(i32, String),
}

#[derive(Deserialize)]
#[serde(remote = "Growth", rename_all = "snake_case")]
enum GrowthName {
    Grows,
    Swells,
    Bounded,
    Inferred,
}
