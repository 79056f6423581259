//! Hadoop's way of filling slots: a node reports its finished tasks and asks for more, every few seconds.
//!
//! A heartbeat that could bring nothing is not simulated.

use super::{Engine, clock::Timer, executor::SlotKind};
use crate::{
    trace::Locality,
    units::{NodeId, SimSpan, StageId},
};

impl Engine {
    pub(super) fn heartbeat_interval(&self) -> SimSpan {
        let settings = &self.config.settings;
        settings.hadoop.heartbeat + SimSpan::from_seconds(settings.cluster.nodes.div_ceil(100).saturating_sub(3).into())
    }

    pub(super) fn request_heartbeat(&mut self, node: NodeId) {
        if self.is_up(node) && !std::mem::replace(&mut self.executor_mut(node).heartbeat_due, true) {
            let (period, nodes) = (self.heartbeat_interval(), self.config.settings.cluster.nodes);
            let offset = period * (f64::from(node.0 % nodes) / f64::from(nodes));
            self.at(Self::tick_from(self.now + SimSpan::from_nanos(1), period, offset), Timer::Heartbeat(node));
        }
    }

    pub(super) fn heartbeat(&mut self, node: NodeId) {
        self.executor_mut(node).heartbeat_due = false;
        if !self.is_up(node) {
            return;
        }
        for (id, phases) in std::mem::take(&mut self.executor_mut(node).reporting) {
            if self.tasks.get(&id).is_some_and(|task| task.phases == phases) {
                self.succeed(id);
            }
        }
        if !self.job.is_over() && (self.fill_slots(node, SlotKind::Map) | self.fill_slots(node, SlotKind::Reduce)) {
            self.request_heartbeat(node);
        }
    }

    /// One heartbeat brings any number of nearby maps, but one far map or one reducer at most.
    /// Returns whether the next could bring more.
    fn fill_slots(&mut self, node: NodeId, kind: SlotKind) -> bool {
        let ready = |&id: &StageId| self.stage(id).set().is_some_and(|set| set.ready <= self.now);
        let stages: Vec<_> =
            self.job.running.iter().copied().filter(|&id| self.stage(id).slot_kind() == kind).filter(ready).collect();
        // A node takes no more than its share, or the first to call would get every task of a small job.
        let unfinished: usize = stages.iter().filter_map(|&id| self.stage(id).set()).map(|set| set.unfinished).sum();
        let share = unfinished.div_ceil(self.counts.registered.max(1) as usize) as u32;
        let many_racks = self.config.settings.cluster.racks > 1;
        'stages: for &stage in &stages {
            while self.executor(node).has_room(kind) && self.executor(node).busy(kind) < share {
                let Some((index, locality)) = self.with_set(stage, node, |set, at| set.take(at, Locality::Any)) else {
                    break;
                };
                self.launch(stage, index, node, locality, false);
                if kind == SlotKind::Reduce || (many_racks && locality == Locality::Any) {
                    break 'stages;
                }
            }
            if self.executor(node).has_room(kind) && self.launch_straggler(stage, node) {
                break;
            }
        }
        self.executor(node).has_room(kind)
            && stages.iter().filter_map(|&id| self.stage(id).set()).any(|set| set.wants_cores())
    }
}
