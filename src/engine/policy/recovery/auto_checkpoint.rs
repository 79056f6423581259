//! Checkpoint by Young's rule: once the loss to be expected from failures has added up to the cost of saving.

use std::collections::BTreeMap;

use super::{DriverView, FinishedStage, RecoveryPolicy};
use crate::units::{Bytes, RddId, SimSpan, SimTime};

pub const SUMMARY: &str = "lineage, with checkpoints timed by the cost of a loss and the failure rate";

#[derive(Default)]
pub struct AutoCheckpoint {
    /// What has been computed since the last checkpoint.
    recent: WorkAtRisk,
    /// Persisted RDDs from outside the loop, such as links or points. Each is saved once, or never.
    lasting: BTreeMap<RddId, WorkAtRisk>,
}

#[derive(Clone, Copy, Default)]
struct WorkAtRisk {
    since: SimTime,
    /// How long it would take to redo one node's share of it.
    redo: SimSpan,
}

impl RecoveryPolicy for AutoCheckpoint {
    fn on_stage_start(&mut self, view: &DriverView) -> Vec<RddId> {
        let frontier = view.frontier(|rdd| view.size(rdd).is_some());
        let (mut chosen, fresh): (Vec<_>, Vec<_>) = frontier.iter().partition(|rdd| self.lasting.contains_key(rdd));
        chosen.retain(|rdd| is_worth_saving(view, &[*rdd], self.lasting[rdd], 1.0));
        // Nothing says that an action's input will be used again, unless its stage reads or leaves cached data.
        let is_reused =
            view.stage.action.is_none() || !view.stage.persisted.iter().all(|rdd| self.lasting.contains_key(rdd));
        // The recent work grew from nothing, so on average it was half of what it is now.
        if is_reused && is_worth_saving(view, &fresh, self.recent, 0.5) {
            self.recent = WorkAtRisk { since: view.now, redo: SimSpan::ZERO };
            chosen.extend(fresh);
        }
        chosen
    }

    fn on_stage_end(&mut self, view: &DriverView, stage: &FinishedStage) {
        // A result is safe in the driver, unless the stage also cached something.
        if view.stage.output(0).is_none() && stage.cached.is_empty() {
            return;
        }
        let (tasks, nodes) = (stage.durations.len() as u32, view.executors);
        let waves = tasks.div_ceil(nodes).div_ceil(nodes * view.settings.cluster.cores);
        self.recent.redo += stage.durations.iter().copied().sum::<SimSpan>() * (f64::from(waves) / f64::from(tasks));
        for &rdd in stage.cached.iter().filter(|&&rdd| view.rdds.spec(rdd).site.iteration.is_none()) {
            self.lasting.entry(rdd).or_insert(WorkAtRisk { since: view.now, redo: self.recent.redo });
        }
    }
}

/// `mean` is the work's average size over its life, as a share of its present size.
fn is_worth_saving(view: &DriverView, rdds: &[RddId], work: WorkAtRisk, mean: f64) -> bool {
    let Some(partitions) = rdds.iter().map(|&rdd| view.rdds.partitions(rdd)).max() else { return false };
    let (settings, nodes) = (view.settings, f64::from(view.executors));
    let bytes: Bytes = rdds.iter().filter_map(|&rdd| view.size(rdd)).sum();
    let on_one_disk = (bytes * (1.0 / nodes) / settings.cluster.disk).seconds();
    let cost = on_one_disk * f64::from(settings.dfs.replicas).min(nodes) * settings.recovery.checkpoint_interference;
    // A lost node's partitions are read back side by side.
    let spared = work.redo.seconds() - on_one_disk / (f64::from(partitions) / nodes).clamp(1.0, nodes);
    let mtbf = match view.failures {
        0 => settings.recovery.expected_mtbf.seconds().max(view.now.seconds()),
        failures => view.now.seconds() / f64::from(failures),
    };
    let expected_failures = (view.now - work.since).seconds() / mtbf;
    spared > 0.0 && cost <= spared * (mean * expected_failures).max(settings.recovery.checkpoint_premium)
}
