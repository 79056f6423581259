//! Chains of causes: from an event back to the fault or the action behind it.

use std::collections::BTreeSet;

use super::{Reason, namer::Namer};
use crate::{
    index::{At, Task},
    trace::*,
    units::{EventId, StageId, TaskId},
};

/// Bounds the walk through a cascade of failures. The fault at its root is always given.
const LONGEST_CHAIN: usize = 10;

impl Namer<'_> {
    /// The event and its causes, latest first.
    pub fn chain(&self, from: EventId) -> Vec<Reason> {
        // A crash says all that the node's going down would.
        let is_crash = matches!(self.event(from).kind, EventKind::NodeChanged { health: Health::Down, .. });
        let from = self.event(from).cause.filter(|_| is_crash).unwrap_or(from);
        let mut links = self.links(from);
        if links.iter().any(|&link| self.is_fault(link)) {
            // The job's start explains nothing that the fault does not, and one lost copy stands for the rest.
            let is_loss =
                |link: &EventId| matches!(self.event(*link).kind, EventKind::Dropped { reason: DropReason::Lost, .. });
            let own_loss = links.iter().flat_map(|&link| [Some(link), self.event(link).cause]).flatten().find(is_loss);
            links.retain(|link| match self.event(*link).kind {
                EventKind::JobStarted(_) => *link == from,
                _ => !is_loss(link) || Some(*link) == own_loss,
            });
            // No trace cites it, yet nothing is repaired until the driver knows.
            links.extend(links.iter().find_map(|&link| self.detection(link)).filter(|noticed| *noticed < from));
            links.sort_by(|a, b| b.cmp(a));
            links.dedup();
        }
        let reason = |event| Reason {
            text: self.sentence(event),
            event,
            time: self.event(event).time,
            subject: self.subject(event),
        };
        links.into_iter().map(reason).collect()
    }

    fn links(&self, from: EventId) -> Vec<EventId> {
        let (mut links, mut open) = (Vec::new(), BTreeSet::from([from]));
        let mut earlier_work = None;
        while let Some(event) = open.pop_last() {
            if links.len() == LONGEST_CHAIN {
                links.extend(self.last_fault_before(event));
                break;
            }
            links.extend((event == from || self.is_worth_telling(event)).then_some(event));
            if earlier_work == Some(event) {
                // That the work was done before is all that matters, not why.
                continue;
            }
            if let EventKind::TaskPlanned { repeats: Some(Repeat::Uncached), .. } = self.event(event).kind {
                earlier_work = self.event(event).cause;
            }
            open.extend(self.causes(event).into_iter().flatten().filter(|cause| *cause < event));
        }
        links
    }

    /// When the driver noticed that a fault had taken a node.
    fn detection(&self, fault: EventId) -> Option<EventId> {
        let EventKind::FaultFired { node: Some(node), .. } = self.event(fault).kind else { return None };
        let node = self.index.node(node)?;
        let noticed = *node.detections.iter().find(|noticed| **noticed > fault)?;
        let changes = node.healths.until(At { time: self.event(noticed).time, seen: noticed.index() });
        changes.iter().any(|(change, _)| self.event(*change).cause == Some(fault)).then_some(noticed)
    }

    fn is_fault(&self, event: EventId) -> bool {
        matches!(self.event(event).kind, EventKind::FaultFired { .. })
    }

    fn last_fault_before(&self, event: EventId) -> Option<EventId> {
        let faults = &self.index.faults;
        faults[..faults.partition_point(|fault| fault.event <= event)].last().map(|fault| fault.event)
    }

    /// The fault that made a task repeat work.
    pub fn fault_behind(&self, task: &Task) -> Option<EventId> {
        let plan = task.plan.unwrap_or(task.life.start.event);
        let direct = std::iter::successors(Some(plan), |&event| self.event(event).cause).take(4);
        direct.into_iter().find(|&event| self.is_fault(event)).or_else(|| self.last_fault_before(plan))
    }

    /// Some events only carry a cause along, and would say what the next link says.
    fn is_worth_telling(&self, event: EventId) -> bool {
        !matches!(
            self.event(event).kind,
            EventKind::RunStarted(_)
                | EventKind::NodeChanged { health: Health::Down, .. }
                | EventKind::TaskStarted(_)
                | EventKind::StageEnded { .. }
                | EventKind::PhaseStarted { phase: Phase::Launch | Phase::Compute | Phase::Write | Phase::Report, .. }
                | EventKind::TaskEnded { outcome: Outcome::Succeeded, .. }
        )
    }

    /// A trace cites whatever came just before, such as the task that freed a core. These are the causes that
    /// answer "why": what asked for the work, and what went wrong.
    fn causes(&self, id: EventId) -> [Option<EventId>; 2] {
        use EventKind::*;
        let Event { cause, kind, .. } = self.event(id);
        let trouble = cause.filter(|&cause| self.is_trouble(cause));
        match kind {
            FaultFired { .. } | JobStarted(_) | RunStarted(_) | RddDefined(_) | Persisted { .. } => [None, None],
            Unpersisted { .. } | Printed { task: None, .. } => [None, None],
            StagePlanned(info) => [Some(self.job_start(info.stage)), None],
            StageSkipped { stage, .. } => [Some(self.job_start(*stage)), None],
            StageSubmitted { stage, .. } => {
                [trouble.or_else(|| self.setback(*stage, id)).or(Some(self.job_start(*stage))), None]
            }
            TaskStarted(task) => [self.submission(task.task), None],
            TaskPlanned { task, repeats: None, .. } => [self.submission(*task), None],
            TaskPlanned { task, repeats: Some(repeat), .. } => {
                let submission = self.submission(*task);
                let is_again = |event: &EventId| matches!(self.event(*event).kind, StageSubmitted { attempt: 1.., .. });
                let resubmitted = submission.filter(is_again);
                [*cause, if *repeat == Repeat::Uncached { submission } else { resubmitted }]
            }
            PhaseStarted { task, phase: Phase::Wait, .. } => [trouble.or_else(|| self.plan_before(*task, id)), None],
            PhaseStarted { task, .. } | Printed { task: Some(task), .. } => [self.plan_before(*task, id), None],
            TaskEnded { task, .. } => [trouble.or_else(|| self.plan_before(*task, id)), None],
            _ => [*cause, None],
        }
    }

    pub fn is_trouble(&self, event: EventId) -> bool {
        use EventKind::*;
        match &self.event(event).kind {
            TaskEnded { outcome, .. } => *outcome != Outcome::Succeeded,
            StageEnded { error, .. } => error.is_some(),
            JobEnded { error, .. } => error.is_some(),
            FaultFired { .. } | NodeChanged { .. } | LossDetected { .. } | Dropped { .. } | Restarted => true,
            _ => false,
        }
    }

    /// What went wrong in a stage's job before the stage was submitted again.
    fn setback(&self, stage: StageId, submission: EventId) -> Option<EventId> {
        let EventKind::StageSubmitted { attempt: 1.., .. } = self.event(submission).kind else { return None };
        let stages = self.index.jobs[&self.stage(stage).job].stages.iter().map(|stage| &self.index.stages[stage]);
        let failures = stages.flat_map(|stage| &stage.attempts).filter(|attempt| attempt.error.is_some());
        let failure =
            failures.filter_map(|attempt| attempt.life.end).map(|end| end.event).filter(|end| *end < submission).max();
        failure.or_else(|| self.last_fault_before(submission))
    }

    fn job_start(&self, stage: StageId) -> EventId {
        self.index.jobs[&self.stage(stage).job].life.start.event
    }

    /// The submission of the stage attempt that a task belongs to.
    pub fn submission(&self, task: TaskId) -> Option<EventId> {
        let Task { info, life, .. } = &self.index.tasks[&task];
        let starts = self.index.stages[&info.stage].attempts.iter().map(|attempt| attempt.life.start.event);
        starts.into_iter().rfind(|start| *start < life.start.event)
    }

    fn plan_before(&self, task: TaskId, event: EventId) -> Option<EventId> {
        let task = &self.index.tasks[&task];
        task.plan.filter(|plan| *plan < event).or(Some(task.life.start.event))
    }

    /// The last step of a plan that an earlier task had computed already.
    pub fn repeated<'s>(&self, plan: EventId, steps: &'s [StepInfo]) -> Option<&'s StepInfo> {
        let was_done = |step: &StepInfo| match self.event(plan).cause.map(|cause| &self.event(cause).kind) {
            Some(EventKind::Dropped { data, .. } | EventKind::NotAdmitted { data, .. }) => {
                *data == BlockId::Rdd { rdd: step.rdd, partition: step.partition }
            }
            Some(EventKind::TaskPlanned { steps, .. }) => {
                steps.iter().any(|earlier| (earlier.rdd, earlier.partition) == (step.rdd, step.partition))
            }
            _ => false,
        };
        steps.iter().rfind(|step| step.origin == Origin::Computed && !self.rdd(step.rdd).internal && was_done(step))
    }
}
