//! What a program can learn of its jobs, stages and shuffles, read from the trace so far.

use serde_json::{Value, json};

use crate::{
    engine::Engine,
    trace::{Edge, Event, EventKind, JobFailure, Outcome},
    units::{Bytes, JobId, RddId, StageId},
};

/// Its stages and how it ended.
pub(super) fn of_job(events: &[Event], wanted: JobId) -> Option<Value> {
    let (mut stages, mut status) = (Vec::new(), None);
    for event in events {
        match &event.kind {
            EventKind::StagePlanned(stage) if stage.job == wanted => stages.push(stage.stage),
            EventKind::JobEnded { job, error } if *job == wanted => {
                status = Some(if error.is_some() { "FAILED" } else { "SUCCEEDED" });
            }
            _ => {}
        }
    }
    Some(json!([stages, status?]))
}

/// Its attempt, its name, and its tasks: all, running, succeeded and failed.
pub(super) fn of_stage(events: &[Event], wanted: StageId) -> Option<Value> {
    let (mut action, mut planned, mut last_attempt) = (None, None, 0);
    let (mut tasks, mut succeeded, mut failed) = (Vec::new(), 0, 0);
    for event in events {
        match &event.kind {
            EventKind::JobStarted(job) if planned.is_none() => action = Some(job),
            EventKind::StagePlanned(stage) if stage.stage == wanted => planned = Some(stage.tasks),
            EventKind::StageSubmitted { stage, attempt, .. } if *stage == wanted => last_attempt = *attempt,
            EventKind::TaskStarted(task) if task.stage == wanted => tasks.push(task.task),
            EventKind::TaskEnded { task, outcome } if tasks.binary_search(task).is_ok() => {
                *if *outcome == Outcome::Succeeded { &mut succeeded } else { &mut failed } += 1;
            }
            _ => {}
        }
    }
    let name = action.map(|job| format!("{} at {}:{}", job.action, job.site.file, job.site.line));
    Some(json!([last_attempt, name, planned?, 0, succeeded, failed]))
}

/// For each partition of a shuffled RDD, whether the maps wrote anything for it.
pub(super) fn filled(engine: &Engine, rdd: RddId) -> Option<Vec<bool>> {
    let Edge::Wide { shuffle: wanted, .. } = engine.lineage().parents(rdd).first()?.edge else { return None };
    engine.events().iter().rev().find_map(|event| match &event.kind {
        EventKind::ShuffleSized { shuffle, reducers } if *shuffle == wanted => {
            Some(reducers.iter().map(|&bytes| bytes > Bytes::ZERO).collect())
        }
        _ => None,
    })
}

pub(super) fn failure(events: &[Event], wanted: JobId) -> Option<Box<JobFailure>> {
    events.iter().rev().find_map(|event| match &event.kind {
        EventKind::JobEnded { job, error } if *job == wanted => error.clone(),
        _ => None,
    })
}
