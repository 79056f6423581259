//! Lessons in how Spark and Hadoop really behave, each a small program that a toy simulator gets wrong.
//!
//! Every run here also passes the trace checker.

mod checkpoints;
mod depth;
mod failures;
mod faults;
mod files;
mod hadoop;
mod lesson;
mod log;
mod long_loops;
mod memory;
mod overlap;
mod placement;
mod policies;
mod recovery;
mod stages;
