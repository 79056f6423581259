//! The lineage graph, and the contract between the engine and a front end.
//!
//! The engine never looks inside a record or a function. A front end (the Rust API, or PySpark) describes
//! each RDD with an [`RddSpec`]. The engine hands it whole tasks as [`TaskPlan`]s, and gets [`Chunk`]s back.

mod chunk;
mod lineage;
mod spec;
mod task;
mod watch;

pub use chunk::{Chunk, Code};
pub use lineage::{Lineage, Shuffle};
pub use spec::*;
pub use task::*;
pub use watch::*;
