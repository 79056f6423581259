//! Spark's way: pay nothing in advance. There is nothing to write, as a lost partition is just one that is not there,
//! and the scheduler and the tasks already compute whatever is not there.

use super::RecoveryPolicy;

pub const SUMMARY: &str = "Spark: recompute just the lost partitions";

#[derive(Default)]
pub struct Lineage;

impl RecoveryPolicy for Lineage {}
