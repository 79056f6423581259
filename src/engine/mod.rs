//! Spark's core on a simulated cluster: planners, the scheduler, the block store, shuffle and recovery.
//!
//! The engine knows no window, file or wall clock.
#![allow(unused_variables)]

mod run;
mod settings;

pub use run::*;
pub use settings::*;

use crate::{
    rdd::{FrontEnd, Growth, JobSpec, Lineage, RddSpec, Site, StorageLevel},
    trace::{Event, FaultKind, Trace},
    units::{BroadcastId, Bytes, NodeId, RddId, SimSpan, SimTime},
};

/// The driver of one run. Its methods are what a program can do.
pub struct Engine {}

impl Engine {
    pub fn new(config: RunConfig) -> Self {
        todo!()
    }
    pub fn observe(&mut self, observer: Observer) {
        todo!()
    }
    pub fn config(&self) -> &RunConfig {
        todo!()
    }
    pub fn lineage(&self) -> &Lineage {
        todo!()
    }
    pub fn events(&self) -> &[Event] {
        todo!()
    }
    pub fn now(&self) -> SimTime {
        todo!()
    }
    /// Adds an RDD to the lineage. Nothing runs. Ids count from 0, so a front end can predict them.
    pub fn define(&mut self, spec: RddSpec) -> Result<RddId, String> {
        todo!()
    }
    pub fn rename(&mut self, rdd: RddId, name: &str) {
        todo!()
    }
    pub fn set_growth(&mut self, rdd: RddId, growth: Growth) {
        todo!()
    }
    /// Marks an RDD to be kept. It fails if another level is set.
    pub fn persist(&mut self, rdd: RddId, level: StorageLevel) -> Result<(), String> {
        todo!()
    }
    /// A block never evicts one of higher priority, and evicts the lowest first. The default is 0.
    pub fn set_priority(&mut self, rdd: RddId, priority: i32) {
        todo!()
    }
    pub fn unpersist(&mut self, rdd: RddId) {
        todo!()
    }
    pub fn storage_level(&self, rdd: RddId) -> Option<StorageLevel> {
        todo!()
    }
    /// Marks an RDD. After its first job, a second job saves it and cuts its lineage.
    pub fn checkpoint(&mut self, rdd: RddId) {
        todo!()
    }
    /// Marks an RDD to be kept on the executors, and its lineage to be cut after its first job.
    pub fn local_checkpoint(&mut self, rdd: RddId) {
        todo!()
    }
    pub fn is_checkpointed(&self, rdd: RddId) -> bool {
        todo!()
    }
    /// Registers a value that each executor fetches once. The front end keeps the value itself.
    pub fn broadcast(&mut self, bytes: Bytes, site: Site) -> BroadcastId {
        todo!()
    }
    pub fn unpersist_broadcast(&mut self, broadcast: BroadcastId) {
        todo!()
    }
    /// Runs the cluster until the job ends. Code of earlier jobs may run again, so keep it runnable.
    pub fn run_job(&mut self, job: JobSpec, front: &mut dyn FrontEnd) -> JobOutcome {
        todo!()
    }
    /// Records a digest of what an action returned or saved.
    pub fn answered(&mut self, digest: u64) {
        todo!()
    }
    /// Records standard output of the driver.
    pub fn print(&mut self, text: &str) {
        todo!()
    }
    /// Lets time pass between jobs. Faults still fire.
    pub fn advance(&mut self, span: SimSpan) {
        todo!()
    }
    /// Fires a fault now.
    pub fn inject(&mut self, kind: FaultKind, node: NodeId) -> Result<(), String> {
        todo!()
    }
    /// Why the run can go no further, if so.
    pub fn fatal(&self) -> Option<&str> {
        todo!()
    }
    /// Ends the run. It is `failed` if the program says so here, or if it met a fatal error.
    pub fn finish(self, error: Option<String>) -> Trace {
        todo!()
    }
}
