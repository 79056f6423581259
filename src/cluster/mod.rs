//! The machines: their cores, disks and ports, the replicated file system, and profiles of real ones.

mod profile;
mod spec;

pub use profile::Profile;
pub use spec::{ClusterSpec, DfsSpec, NodeOverride};
