//! Settles what a scenario leaves open, from runs without faults.

use std::collections::BTreeSet;

use super::{Lab, RunError, attempt::Attempt};
use crate::{
    scenario::{Scenario, Target, When},
    sim::Key,
    trace::{Fault, Moment, Strategy},
    units::{Bytes, NodeId, SimTime},
};

/// More memory than any program keeps on one node.
const AMPLE_MEMORY: Bytes = Bytes(1_000_000_000_000_000);

/// The run of a comparison on which "random" and "busiest" are chosen: the first of the smallest clusters, whose
/// nodes all the others have too.
pub(super) fn reference(runs: &[Scenario]) -> &Scenario {
    runs.iter().min_by_key(|run| run.settings.cluster.nodes).expect("only a run of the comparison asks")
}

impl Lab {
    pub(super) fn plan<'s>(&self, scenario: &'s Scenario, reference: &Scenario) -> Result<Attempt<'s>, RunError> {
        let baseline = self.baseline(scenario, scenario.strategy)?;
        let mut taken: BTreeSet<_> = (scenario.faults.iter())
            .filter_map(|fault| if let Target::Node(node) = fault.node { Some(node) } else { None })
            .collect();
        let mut faults = Vec::new();
        for (index, fault) in scenario.faults.iter().enumerate() {
            let node = match fault.node {
                _ if !fault.kind.targets_a_node() => NodeId(0),
                Target::Node(node) => node,
                open => self.choose(open, fault.at, index, reference, &taken)?,
            };
            taken.extend(fault.kind.targets_a_node().then_some(node));
            faults.push(Fault { kind: fault.kind.clone(), node, at: self.moment(fault.at, &baseline)? });
        }
        Ok(Attempt { faults, ..baseline })
    }

    fn moment(&self, when: When, baseline: &Attempt<'_>) -> Result<Moment, RunError> {
        Ok(match when {
            When::Exactly(moment) => moment,
            When::Share(share) => Moment::Time(SimTime::ZERO + self.recall(baseline)?.report.duration() * share),
        })
    }

    /// Looks only at `reference` under lineage, so that every strategy loses the same node.
    fn choose(
        &self,
        target: Target,
        when: When,
        index: usize,
        reference: &Scenario,
        taken: &BTreeSet<NodeId>,
    ) -> Result<NodeId, RunError> {
        let mut nodes = reference.settings.cluster.nodes;
        if reference.program.file().is_some() {
            // A PySpark program may ask for fewer executors.
            nodes = nodes.min(self.recall(&self.baseline(reference, Strategy::Lineage)?)?.report.nodes);
        }
        let all = (0..nodes).map(NodeId);
        let all_taken = all.clone().all(|node| taken.contains(&node));
        let free: Vec<_> = all.filter(|node| all_taken || !taken.contains(node)).collect();
        if target == Target::Random {
            let draw = Key::new(reference.seed, "the node of a fault").with(index as u64).number();
            return Ok(free[(draw % free.len() as u64) as usize]);
        }
        let baseline = self.baseline(reference, Strategy::Lineage)?;
        let index = &self.recall(&baseline)?.index;
        let time = index.time_of(self.moment(when, &baseline)?).unwrap_or(SimTime::MAX);
        Ok(index.busiest(time, &free).unwrap_or_default())
    }

    /// The scenario without faults, with its cache as a size.
    fn baseline<'s>(&self, scenario: &'s Scenario, strategy: Strategy) -> Result<Attempt<'s>, RunError> {
        let mut baseline = Attempt {
            scenario,
            strategy,
            settings: scenario.settings.clone(),
            faults: Vec::new(),
            tracking: Default::default(),
        };
        let Some(share) = scenario.cache_share else { return Ok(baseline) };
        let mut roomy = Attempt { strategy: Strategy::Lineage, ..baseline.clone() };
        roomy.settings.cluster.memory = AMPLE_MEMORY;
        roomy.settings.cluster.node.iter_mut().for_each(|node| node.memory = None);
        let kept = self.recall(&roomy)?;
        let even = kept.report.peak_cached * (1.0 / f64::from(baseline.settings.cluster.nodes));
        // "100%" must hold everything, however unevenly the blocks fall.
        baseline.settings.cluster.cache =
            Some(if share >= 1.0 { kept.index.peaks.cached_on_a_node } else { even } * share);
        Ok(baseline)
    }
}
