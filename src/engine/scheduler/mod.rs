//! The driver's scheduler: the paper's section 5.1.
//!
//! [`DagScheduler`] decides which stages run, and [`TaskScheduler`] where their tasks run. Both reach the cluster only
//! through a [`SchedulerBackend`], so they know what the driver has been told and nothing more.

mod backend;
mod dag;
mod job;
mod locality;
mod offers;
mod pending;
mod planner;
mod pool;
mod speculation;
mod stage;
mod stage_graph;
mod task_scheduler;
mod task_set;
mod view;

pub use backend::{Driver, SchedulerBackend, StatusUpdate, TaskDescription, TaskEnd, TaskMetrics, TaskResult};
pub use dag::DagScheduler;
pub use job::{ActiveJob, JobEnd, JobKind, JobRequest};
pub use locality::Preference;
pub use offers::{Offers, ResourceOffers};
pub use pending::{Candidate, ExecutorInfo, LEVELS, PendingTasks};
pub use planner::{Pipeline, Planner, SparkPlanner, StageDraft, StageListener, visible_inputs};
pub use pool::Pool;
pub use stage::{Action, Stage, StageInput, StageSpec, StageState};
pub use stage_graph::StageGraph;
pub use task_scheduler::TaskScheduler;
pub use task_set::{TaskSetManager, TaskStatus};
pub use view::DriverView;
