//! What a run starts from, and what a job gives back.

use std::sync::{Arc, atomic::AtomicBool};

use super::{Settings, policy::Policies};
use crate::{
    rdd::Chunk,
    trace::{Event, Fault, JobFailure, SourceFile, Strategy},
    units::{Bytes, JobId},
};

/// With the program and its input, this decides the whole trace.
#[derive(Clone, Debug, Default)]
pub struct RunConfig {
    pub title: String,
    /// What sets this run apart in a comparison. Empty gives the strategy's name.
    pub label: String,
    pub strategy: Strategy,
    pub seed: u64,
    pub settings: Settings,
    pub policies: Policies,
    pub faults: Vec<Fault>,
    pub sources: Vec<SourceFile>,
    pub limits: Limits,
    pub tracking: crate::provenance::Tracking,
    /// Setting this ends the run as soon as the engine or a front end looks.
    pub cancel: Arc<AtomicBool>,
}

/// A run that passes one of these ends as `failed`, with its trace so far.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub events: usize,
    pub partitions: u32,
    /// The partitions that one task reads and computes.
    pub steps: usize,
    /// The real records that the simulated nodes hold, by their serialized size.
    pub real_bytes: Bytes,
}

impl Default for Limits {
    fn default() -> Self {
        Self { events: 10_000_000, partitions: 1_000_000, steps: 2_000_000, real_bytes: Bytes(8_000_000_000) }
    }
}

/// Is shown each event once, in order: after every print and job, and now and then during a job.
pub type Observer = Box<dyn FnMut(&[Event]) + Send>;

#[derive(Debug)]
pub struct JobOutcome {
    pub job: JobId,
    /// One for each partition asked for.
    pub results: Result<Vec<Chunk>, JobFailure>,
    /// The effects that count, from tasks that succeeded, even if the job failed. They are in the order of
    /// their stages and partitions, so that their sum does not depend on the schedule.
    pub effects: Vec<Chunk>,
}
