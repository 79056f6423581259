//! A strategy is a framework and a recovery policy.

use super::{
    Framework, RunConfig, hadoop,
    policy::{RecoveryPolicy, recovery::*},
};
use crate::trace::Strategy;

pub fn framework(config: &RunConfig) -> Framework {
    match config.strategy {
        Strategy::Hadoop => hadoop::framework(&config.settings),
        Strategy::HadoopBinmem => hadoop::binmem_framework(&config.settings),
        _ => Framework::spark(&config.settings),
    }
}

pub fn recovery(config: &RunConfig) -> Box<dyn RecoveryPolicy> {
    match (&config.policies.recovery, config.strategy) {
        (Some(make), _) => make(),
        (_, Strategy::Checkpoint) => Box::new(checkpoint::Checkpoint::default()),
        (_, Strategy::AutoCheckpoint) => Box::new(auto_checkpoint::AutoCheckpoint::default()),
        (_, Strategy::Replicate) => Box::new(replicate::Replicate),
        (_, Strategy::Restart) => Box::new(restart::Restart),
        _ => Box::new(lineage::Lineage),
    }
}
