//! The runs on screen, made from new traces and from what is kept of the runs that they replace.

use std::sync::Arc;

use super::{Earlier, Kept};
use crate::{
    index::{Replica, TraceIndex},
    report::{CostReport, Report},
    scenario::{Diagnostic, Draft, Override, Scenario},
    scene::Show,
    trace::{BlockId, EventKind, Trace},
    units::SimTime,
};

/// What a run and the one kept beside it are called.
const EDITED: [&str; 2] = ["after the edit", "before the edit"];

/// Why the runs are made, which decides what is kept of the old ones and where the playhead goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Opened,
    /// A fault was added by hand, at about this time of the run that leads.
    Fault(SimTime),
    /// A point of the Risk view was clicked, which gives this run its crash. The curves still hold.
    Picked(usize),
    Setting,
    /// Undo or redo.
    Revised,
    /// Other strategies were chosen.
    Compared,
    Typed,
    /// The program was changed, or a file was saved elsewhere. The previous run stays beside the new one.
    Edited,
    /// Only to stand beside the runs that follow.
    Earlier,
    /// A last run was added, under another system. It is shown from its start.
    OtherSystem,
    /// The real runs take the place of their replays. Nothing moves.
    Confirmed,
}

pub struct Runs {
    pub show: Show,
    /// How many of the show's runs are the document's own, and not kept from before.
    pub own: usize,
    /// Traces with no recording have neither.
    pub draft: Option<Draft>,
    pub scenario: Option<Scenario>,
    /// What the runs that are kept from before were made from.
    pub earlier: Option<Earlier>,
    pub kept_costs: Vec<CostReport>,
}

/// Runs that new ones replace.
#[derive(Clone, Default)]
pub struct Old {
    runs: Vec<Arc<TraceIndex>>,
    draft: Option<Draft>,
}

impl Runs {
    pub fn own(&self) -> &[Arc<TraceIndex>] {
        &self.show.runs[..self.own]
    }

    pub fn as_old(&self) -> Old {
        Old { runs: self.own().to_vec(), draft: self.draft.clone() }
    }

    pub fn fail_by_themselves(&self) -> bool {
        self.own().iter().all(|run| run.faults.is_empty() && matches!(run.ending(run.latest()), Some(Err(_))))
    }

    /// Whether a fault that destroys has struck, but found nothing that was needed or had a second copy.
    pub fn is_unharmed(&self) -> bool {
        self.own().iter().all(|run| {
            let is_spared = run.totals.recomputed == 0 && run.ending(run.latest()) == Some(Ok(()));
            let mut lost = run.damage.iter().flat_map(|damage| &damage.lost).map(|&copy| &run.copies[copy]);
            let has_copies = lost.any(|copy| {
                let is_twin =
                    |other: &Replica| other.node != copy.node && other.life.start.time <= copy.life.until(run.latest());
                matches!(copy.data, BlockId::Rdd { .. } | BlockId::MapOutput { .. })
                    && run.copies_of(copy.data).any(is_twin)
            });
            is_spared && !has_copies && run.damage.iter().any(|damage| damage.kind.destroys())
        })
    }
}

#[derive(Clone)]
pub struct Order {
    pub draft: Draft,
    pub cause: Cause,
    pub old: Old,
    /// Whether replays of the new runs are on screen already.
    pub is_previewed: bool,
}

pub(super) fn index(mut traces: Vec<Trace>, Order { draft, cause, old, .. }: Order) -> Result<Box<Runs>, Diagnostic> {
    let (own, Old { runs: mut old, draft: old_draft }) = (traces.len(), old);
    // An edit is worth comparing only between two working versions of one program.
    if cause == Cause::Edited {
        let is_comparable = |before: &Arc<TraceIndex>| {
            traces
                .first()
                .is_some_and(|new| working_program(new).is_some_and(|it| Some(it) == working_program(before.trace())))
        };
        old.retain(is_comparable);
    }
    // The first event holds only a run's name and text.
    let differ = |a: &Trace, b: &Trace| a.events.get(1..) != b.events.get(1..);
    if let (Cause::Edited, [new], [before]) = (cause, &traces[..], &old[..])
        && differ(new, before.trace())
    {
        traces.push(before.trace().clone());
        for (trace, label) in traces.iter_mut().zip(EDITED) {
            if let Some(EventKind::RunStarted(run)) = trace.events.first_mut().map(|event| &mut event.kind) {
                run.label = label.into();
            }
        }
    }
    let runs = Vec::from_iter(traces.into_iter().map(|trace| Arc::new(TraceIndex::new(trace))));
    // A program that stops before its first job leaves nothing to look at, so it is an error, unless a lesson means it.
    let is_a_step = draft.is_lesson() && draft.overrides.iter().all(|it| matches!(it, Override::Step { .. }));
    if !is_a_step
        && runs[..own].iter().all(|run| run.jobs.is_empty() && run.faults.is_empty())
        && let Some(Err(error)) = runs.first().and_then(|run| run.ending(run.latest()))
    {
        return Err(error.diagnostic(runs[0].run().map_or(&[], |run| &run.sources)));
    }
    let before = |run: &Arc<TraceIndex>| {
        let twin = old.iter().find(|before| before.label() == run.label() || (own, old.len()) == (1, 1));
        twin.filter(|before| differ(before.trace(), run.trace())).cloned()
    };
    let keeps_previous = matches!(cause, Cause::Fault(_) | Cause::Setting | Cause::Edited) && runs.len() == own;
    let previous: Vec<_> = if keeps_previous { runs.iter().map(before).collect() } else { Vec::new() };
    let kept = match runs.len() == own {
        true => previous.iter().any(Option::is_some).then_some(Kept::Behind),
        false => Some(Kept::BeforeTheEdit),
    };
    let earlier = old_draft.zip(kept).map(|(draft, kept)| Earlier { draft, kept });
    let kept_costs = runs[own..].iter().map(|run| Report::new(run.trace()).into()).collect();
    let show = Show { previous, ..Show::new(runs) };
    Ok(Box::new(Runs { show, own, scenario: Scenario::new(&draft).ok(), draft: Some(draft), earlier, kept_costs }))
}

/// The name of its first source file, unless it failed.
fn working_program(trace: &Trace) -> Option<&str> {
    let EventKind::RunStarted(run) = &trace.events.first()?.kind else { return None };
    Report::new(trace).is_ok().then(|| run.sources.first().map_or("", |source| &*source.name))
}
