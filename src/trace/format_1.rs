//! Opens traces of format 1, in which every failure was a sentence.

use serde_json::{Value, json};

use super::{
    Event, EventKind, JobFailure, KillReason, Outcome, Phase, RunFailure, StageFailure, TaskFailure, UserError,
};

pub(super) fn parse(line: &[u8]) -> serde_json::Result<Event> {
    // Most events have not changed.
    serde_json::from_slice(line).or_else(|_| {
        let mut event: Value = serde_json::from_slice(line)?;
        let mut convert = |pointer, typed: fn(String) -> Value| {
            if let Some(field) = event.pointer_mut(pointer)
                && let Some(text) = field.as_str()
            {
                *field = typed(text.to_owned());
            }
        };
        convert("/kind/run_ended/error", |text| json!(RunFailure::from_text(text)));
        convert("/kind/job_ended/error", |text| json!(JobFailure::Other(text)));
        convert("/kind/stage_ended/error", |text| json!(StageFailure::Other(text)));
        convert("/kind/task_ended/outcome/failed/error", |text| json!(TaskFailure::from_text(text)));
        convert("/kind/task_ended/outcome/killed/reason", |text| json!(KillReason::Other(text.into())));
        serde_json::from_value(event)
    })
}

pub(super) fn complete(events: &mut [Event]) {
    mark_interruptions(events);
    restore_last_error(events);
}

/// A wait had cut a phase short unless its cause was the start of its own task.
fn mark_interruptions(events: &mut [Event]) {
    for index in 0..events.len() {
        let cause = events[index].cause.and_then(|cause| events.get(cause.index()));
        let started =
            cause.and_then(|cause| if let EventKind::TaskStarted(info) = &cause.kind { Some(info.task) } else { None });
        if let EventKind::PhaseStarted { task, phase: Phase::Wait, interrupted, .. } = &mut events[index].kind {
            *interrupted = started != Some(*task);
        }
    }
}

/// Only the run's error held the traceback and the record of the task that failed last.
fn restore_last_error(events: &mut [Event]) {
    let Some((Event { kind: EventKind::RunEnded { error: Some(failure) }, .. }, earlier)) = events.split_last_mut()
    else {
        return;
    };
    let last = earlier.iter_mut().rev().find_map(|event| match &mut event.kind {
        EventKind::TaskEnded { outcome: Outcome::Failed { error }, .. } => Some(error),
        _ => None,
    });
    if let Some((last, thrown)) = last.zip(failure.thrown())
        && thrown.to_string() == last.to_string()
    {
        **last = TaskFailure::User(Box::new(UserError::clone(thrown)));
    }
}
