//! Spark's core on a simulated cluster. It knows no window, file or wall clock.
//!
//! | Part | Owns |
//! |---|---|
//! | [`Engine`] | What a program can do |
//! | [`scheduler`] | The driver: jobs, stages and task sets. It sees only what the driver has been told |
//! | `executor` | Each task's life on its node |
//! | [`storage`] | Where blocks truly are, and where the driver believes that they are |
//! | [`policy`] | Recovery, eviction, placement and speculation, one file for each way |
//! | `faults`, `cost` | What breaks and when that is noticed; how long work takes |
//! | `simulation` | The event loop, which joins them |
//!
//! The book's architecture page gives an order in which to read them beside the paper.

mod checkpoint;
mod cleaner;
mod context;
mod cost;
mod executor;
mod faults;
mod framework;
mod hadoop;
mod jobs;
pub mod policy;
mod rdds;
mod restart;
mod run;
pub mod scheduler;
mod settings;
mod simulation;
pub mod storage;
mod strategy;

pub use context::Engine;
pub use framework::Framework;
pub use policy::Eviction;
pub use rdds::{RddState, Rdds};
pub use run::*;
pub use settings::*;
use simulation::{Cluster, Owner, PROGRAM, Simulation};
pub use simulation::{Env, Timer};
