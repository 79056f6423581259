//! Which running tasks get a second copy. The first copy to finish wins.

use crate::{engine::Settings, units::SimSpan};

built_in! {
    /// The values of `spark.speculation_rule`.
    Speculation: SpeculationPolicy {
        median::Median,
        progress::Progress,
    }
}

pub trait SpeculationPolicy: Send {
    /// Asked as a task starts or finishes: how soon to look for stragglers, if there could be any.
    fn first_look(&self, stage: &StageProgress) -> Option<SimSpan>;

    /// Those of `running` that lag.
    fn stragglers(&self, stage: &StageProgress, running: Vec<RunningTask>) -> Vec<RunningTask>;
}

/// The present attempt at a stage.
pub struct StageProgress<'a> {
    /// Of the tasks that have succeeded, as `records` is.
    pub durations: &'a [SimSpan],
    pub records: u64,
    pub unfinished: usize,
    pub settings: &'a Settings,
}

#[derive(Clone, Copy, Debug)]
pub struct RunningTask {
    /// Its number in its stage.
    pub index: usize,
    pub age: SimSpan,
    /// From 0 to 1.
    pub progress: f64,
    pub records: u64,
}
