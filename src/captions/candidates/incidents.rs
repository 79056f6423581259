//! What happens beside the program's work: evictions, spills, checkpoints, races and errors.

use super::{Finder, around, weight};
use crate::{
    captions::{Claim, Need},
    index::{IncidentKind, Life},
    trace::{BlockId, DropReason, EventKind, KillReason, Outcome, Phase, Purpose},
};

impl Finder<'_> {
    pub(super) fn incidents(&mut self) {
        let (namer, index) = (self.namer, self.namer.index);
        let during = |life: Life| [life.start.before(), life.end.map_or(life.start.after(), |end| end.before())];

        let mut incidents =
            Vec::from_iter(
                index.nodes.values().flat_map(|node| &node.incidents).filter(|it| {
                    matches!(it.kind, IncidentKind::Evicted | IncidentKind::Refused | IncidentKind::Spilled)
                }),
            );
        incidents.sort_unstable_by_key(|incident| incident.stamp);
        for stamp in incidents.iter().map(|incident| incident.stamp) {
            match namer.event(stamp.event).kind {
                EventKind::Dropped { node, data, reason, .. } => {
                    let newcomer = index.newcomer_at(stamp.event).filter(|_| reason == DropReason::Evicted);
                    let (cause, case) = match newcomer {
                        Some((_, block)) => (Need::Block(block), 0),
                        None if reason == DropReason::EvictedForExecution => (Need::Task, 1),
                        None if namer.is_shrinking(stamp.event) => (Need::Shrunk, 2),
                        None => (Need::Other, 0),
                    };
                    // The step runs up to the eviction, so that the block is seen to be pushed out.
                    let earlier = namer.trace().events[..stamp.event.index()].iter().rfind(|it| it.time < stamp.time);
                    let from = earlier.filter(|_| cause != Need::Shrunk).map_or(stamp.before(), |it| index.at(it.time));
                    let rest = newcomer.map_or(stamp, |(stored, _)| stored).after();
                    self.add(Claim::Evicted { node, data, cause }, case, weight::OUTLINE, [from, rest]);
                }
                EventKind::NotAdmitted { reason, .. } => {
                    self.add(Claim::Refused { event: stamp.event }, reason as usize, weight::TROUBLE, around(stamp));
                }
                EventKind::PhaseStarted { task, .. } => {
                    // Every Hadoop map sorts in a small buffer, so there a spill is routine.
                    let weight = if index.strategy().caches() { weight::MECHANISM } else { weight::BACKGROUND };
                    if let Some((_, life)) = index.tasks[&task].spans().find(|(it, _)| it.phase == Phase::Spill) {
                        self.add(Claim::Spilled { task }, 0, weight, during(life));
                    }
                }
                _ => {}
            }
        }

        for life in &index.transfers {
            if let EventKind::TransferStarted { purpose: Purpose::Checkpoint, flows } =
                &namer.event(life.start.event).kind
                && let Some(BlockId::Saved { rdd, .. }) = flows.first().map(|flow| flow.data)
            {
                self.add(Claim::Checkpoint { rdd }, 0, weight::TROUBLE, during(*life));
            }
        }
        for (rdd, (cut, reliable)) in index.rdds.iter().filter_map(|(id, rdd)| Some((*id, rdd.cut?))) {
            self.add(Claim::LineageCut { rdd, reliable }, reliable.into(), weight::MECHANISM, around(cut));
        }

        let is_noticed = index.damage.iter().any(|damage| damage.detected.is_some());
        for (&task, it) in &index.tasks {
            if it.info.speculative {
                self.add(Claim::SecondCopy { task }, 0, weight::TROUBLE, around(it.life.start));
            }
            let (claim, case, weight) = match &it.outcome {
                Some(Outcome::Failed { .. }) => (Claim::TaskFailed { task }, 0, weight::OUTLINE),
                // After a crash, the step in which the driver notices says as much.
                Some(Outcome::FetchFailed { .. }) if !is_noticed => (Claim::TaskFailed { task }, 1, weight::TROUBLE),
                Some(Outcome::Killed { reason: KillReason::AnotherAttemptSucceeded }) => {
                    (Claim::LostRace { task, wasted: it.life.elapsed(index.latest()) }, 0, weight::TROUBLE)
                }
                _ => continue,
            };
            it.life.end.into_iter().for_each(|end| _ = self.add(claim.clone(), case, weight, around(end)));
        }
    }
}
