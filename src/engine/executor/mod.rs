//! What truly happens on the nodes: each task finds its input, computes, and writes its output.

mod compute;
mod executors;
mod heartbeats;
mod iterator;
mod locks;
mod nodes;
mod phase;
mod prefetch;
mod read;
mod repeats;
mod samples;
mod task;
mod work;

pub use executors::Executors;
pub use iterator::{InputSource, ResolvedTask};
pub use nodes::Nodes;
pub use read::{EarlyFetcher, Sources};
pub use task::Signal;
pub use work::TaskWork;
