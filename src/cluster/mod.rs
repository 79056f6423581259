//! The machines: their cores, disks and ports, the replicated file system, and profiles of real ones.

mod machines;
mod placement;
mod profile;
mod spec;

pub use machines::{Cluster, Legs, Machine};
pub use placement::Replicas;
pub use profile::Profile;
pub use spec::{ClusterSpec, DfsSpec, NodeOverride};
