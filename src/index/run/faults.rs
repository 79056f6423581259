//! What each fault destroyed, and what a fault would.

use foldhash::HashMap;

use super::RunIndex;
use crate::{
    index::{Life, Stamp},
    trace::{BlockId, Event, EventKind, FaultKind, Outcome},
    units::{Bytes, EventId, NodeId, SimTime, TaskId},
};

/// One firing of a fault.
#[derive(Clone, Debug)]
pub struct Damage {
    pub fired: Stamp,
    /// Its position among the faults asked for. Random crashes share one.
    pub fault: u32,
    pub kind: FaultKind,
    pub node: Option<NodeId>,
    /// When the driver noticed, if there was an executor to miss.
    pub detected: Option<Stamp>,
    /// The copies that it destroyed, as positions in [`RunIndex::copies`].
    pub lost: Vec<usize>,
    /// The running tasks that it ended.
    pub tasks: Vec<TaskId>,
    /// The blocks that it pushed out of a smaller memory.
    pub evicted: u32,
}

impl RunIndex {
    /// The first of `nodes` with the most bytes of blocks and map output at `time`, and then the most running tasks.
    pub fn busiest(&self, time: SimTime, nodes: &[NodeId]) -> Option<NodeId> {
        let holds = |life: Life| life.start.time <= time && life.end.is_none_or(|end| end.time > time);
        let mut stakes = HashMap::<NodeId, (Bytes, u32)>::default();
        let copies = self.copies.iter().filter(|it| matches!(it.data, BlockId::Rdd { .. } | BlockId::MapOutput { .. }));
        for copy in copies.filter(|copy| holds(copy.life)) {
            stakes.entry(copy.node).or_default().0 += copy.bytes;
        }
        for task in self.tasks.values().filter(|task| holds(task.life)) {
            stakes.entry(task.info.node).or_default().1 += 1;
        }
        nodes.iter().rev().max_by_key(|node| stakes.get(node).copied().unwrap_or_default()).copied()
    }

    pub(super) fn pass_blame(&mut self, now: Stamp, event: &Event) -> Option<()> {
        match &event.kind {
            &EventKind::FaultFired { fault, ref kind, node } => {
                self.blame.insert(now.event, self.damage.len());
                self.faults.push(now);
                let (kind, lost, tasks) = (kind.clone(), Vec::new(), Vec::new());
                self.damage.push(Damage { fired: now, fault, kind, node, detected: None, lost, tasks, evicted: 0 });
            }
            EventKind::NodeChanged { .. } | EventKind::MemoryResized { .. } | EventKind::LossDetected { .. } => {
                let firing = *self.blame.get(&event.cause?)?;
                self.blame.insert(now.event, firing);
                if matches!(event.kind, EventKind::LossDetected { .. }) {
                    self.damage[firing].detected.get_or_insert(now);
                }
            }
            EventKind::TaskEnded { task: id, outcome } if *outcome != Outcome::Succeeded => {
                let task = self.tasks.get(id)?;
                // A task that the driver sent to a node that was dead already never ran.
                if task.phase_start != task.life.start.event || Some(task.phase_start) <= event.cause {
                    self.culprit(event.cause)?.tasks.push(*id);
                }
            }
            _ => {}
        }
        Some(())
    }

    pub(super) fn culprit(&mut self, cause: Option<EventId>) -> Option<&mut Damage> {
        self.damage.get_mut(*self.blame.get(&cause?)?)
    }
}
