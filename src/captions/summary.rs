//! Captions for what is no single event: a stretch without news, and the result.

use std::ops::Range;

use super::{
    namer::Namer,
    words::{fit, fit_error},
};
use crate::{
    trace::EventKind,
    units::{
        SimTime, three_digits,
        words::{counted, list},
    },
};

/// Runs whose times differ by less than this factor are called level.
const LEVEL: f64 = 1.02;

/// `events` are those of each run that pass during the stretch.
pub(super) fn gap(runs: &[Namer], events: &[Range<usize>]) -> String {
    let busy = runs.iter().zip(events).filter(|(run, events)| events.start + 1 < run.trace().events.len());
    let busy: Vec<_> = busy.map(|(run, events)| (run.label(), progress(run, events))).collect();
    match &busy[..] {
        [] => "The clock runs on.".into(),
        [(_, (span, pace))] if runs.len() == 1 => fit([format!("The cluster works through {span}{pace}.")]),
        [(label, (span, pace))] => fit([format!("{label} goes on through {span}{pace}."), format!("{label} goes on.")]),
        [(a, (first, _)), (b, (second, _))] => {
            fit([format!("{a} goes through {first}, and {b} through {second}."), format!("{a} and {b} go on.")])
        }
        _ => format!("{} go on, each at its own pace.", counted(busy.len(), "run")),
    }
}

/// "iterations 3 to 5" or "stage 4", and how long each takes if there are several.
fn progress(run: &Namer, events: &Range<usize>) -> (String, String) {
    let index = run.index;
    let moment = |seen| crate::index::At { time: SimTime::ZERO, seen };
    let (before, after) = (moment(events.start), moment(events.end));
    let (noun, numbers): (_, Vec<u32>) = match index.iteration(after) {
        Some(last) => ("iteration", vec![index.iteration(before).unwrap_or(1), last]),
        None => {
            let overlaps = |attempt: &crate::index::Attempt| attempt.life.started(after) && !attempt.life.ended(before);
            (
                "stage",
                index.stages.values().filter(|it| it.attempts.iter().any(overlaps)).map(|it| it.info.stage.0).collect(),
            )
        }
    };
    let starts = index.iterations.iter().map(|(start, _)| start).filter(|start| events.contains(&start.event.index()));
    let mut lengths: Vec<_> = starts.clone().zip(starts.skip(1)).map(|(start, next)| next.time - start.time).collect();
    lengths.sort();
    let pace = lengths.get(lengths.len() / 2).map_or(String::new(), |median| format!(", at about {median} each"));
    let span = match (numbers.iter().min(), numbers.iter().max()) {
        (Some(first), Some(last)) if last - first > 1 => format!("{noun}s {first} to {last}"),
        (Some(first), Some(last)) if last > first => format!("{noun}s {first} and {last}"),
        (Some(only), _) => format!("{noun} {only}"),
        _ => "a stretch with no task".into(),
    };
    (span, pace)
}

pub(super) fn result(runs: &[Namer]) -> String {
    if let Some(run) = runs.iter().find(|run| run.index.is_cut_short(run.index.latest())) {
        return format!("The log stops at {}, before the application's end.", run.trace().end());
    }
    if let Some(real) = runs.iter().find(|run| run.trace().is_measured())
        && let Some(ours) = runs.iter().find(|run| !run.trace().is_measured())
        && runs.iter().all(|run| run.error().is_none())
    {
        let (measured, simulated) = (real.trace().end(), ours.trace().end());
        return format!("Real Spark took {measured}, with its start-up. The simulation estimates {simulated}.");
    }
    let mut finished: Vec<&Namer> = runs.iter().filter(|run| run.error().is_none()).collect();
    finished.sort_by_key(|run| run.trace().end());
    let failed = runs.iter().find_map(|run| Some((run, run.error()?)));
    match (&finished[..], failed) {
        ([], None) => "Nothing has run yet.".into(),
        ([], Some((run, error))) if runs.len() == 1 => {
            fit_error([format!("Failed at {}: {error}.", run.trace().end())])
        }
        ([], Some((_, error))) => fit_error([format!("Every run failed: {error}.")]),
        ([only], None) => alone(only),
        (finished, Some((run, error))) => {
            let others = list(&Vec::from_iter(finished.iter().map(|run| quoted(run))), 2);
            fit_error([format!("{others} finished, but {} failed: {error}.", quoted(run))])
        }
        ([fastest, .., slowest], None) => compared(runs, fastest, slowest),
    }
}

/// A name in ordinary words would run into the sentence around it.
fn quoted(run: &Namer) -> String {
    let label = run.index.label();
    let is_words = label.contains(' ') || label.chars().all(char::is_lowercase) && label != run.strategy().name();
    if is_words && !label.is_empty() { format!("“{}”", run.label()) } else { run.label() }
}

fn compared(runs: &[Namer], fastest: &Namer, slowest: &Namer) -> String {
    let (a, b) = (quoted(fastest), quoted(slowest));
    let (quick, slow) = (fastest.trace().end(), slowest.trace().end());
    let each = runs
        .iter()
        .enumerate()
        .map(|(nth, run)| format!("{}{} {}", quoted(run), if nth == 0 { " took" } else { "" }, run.trace().end()));
    let each = list(&Vec::from_iter(each), runs.len());
    // Other programs may well print in another order, but a fault should change nothing.
    let struck_alone = |run: &&Namer| run.index.faults.is_empty() != fastest.index.faults.is_empty();
    let difference = match () {
        _ if runs.iter().any(|run| answers(run).ne(answers(fastest))) => Some("The answers differ."),
        _ if runs.iter().filter(struck_alone).any(|run| output(run).ne(output(fastest))) => Some("The output differs."),
        _ => None,
    };
    if let Some(difference) = difference {
        return fit([format!("{difference} {each}."), format!("{difference} {a} was the fastest."), difference.into()]);
    }
    let answer = if answers(fastest).next().is_some() { " Same answer." } else { "" };
    let factor = slow.seconds() / quick.seconds();
    if !factor.is_finite() || factor < LEVEL {
        return fit([format!("{each}: about the same.{answer}"), format!("All took about {quick}.{answer}")]);
    }
    let factor = three_digits(factor);
    let others = runs.iter().filter(|run| !std::ptr::eq(*run, fastest));
    let others = list(&Vec::from_iter(others.map(|run| run.trace().end().to_string())), 2);
    let among = [&*format!(".{answer}"), "."].map(|end| format!("{a} was fastest: {quick}, against {others}{end}"));
    fit(among.into_iter().filter(|_| runs.len() == 3).chain([
        format!("{a} was {factor}× faster than {b}: {quick} against {slow}.{answer}"),
        format!("{a} was {factor}× faster than {b}.{answer}"),
        format!("{a} was {factor}× faster.{answer}"),
    ]))
}

fn alone(run: &Namer) -> String {
    let counts = run.index.counts.last().unwrap_or_default();
    let (end, tasks) = (run.trace().end(), counted(counts.tasks, "task"));
    match counts.recomputed {
        _ if run.index.rdds.is_empty() => "The program made no RDD, so the cluster had nothing to do.".into(),
        _ if run.index.jobs.is_empty() => "Nothing ran: transformations are lazy, and no action was called.".into(),
        0 => {
            run.finding().unwrap_or(format!("Done in {end}, with {tasks} in {}.", counted(run.index.jobs.len(), "job")))
        }
        redone => format!("Of {tasks}, {redone} redid lost work, and the program was done in {end}."),
    }
}

fn output<'a>(run: &Namer<'a>) -> impl Iterator<Item = u8> + 'a {
    run.index.driver_prints().flat_map(str::bytes)
}

fn answers<'a>(run: &Namer<'a>) -> impl Iterator<Item = u64> + 'a {
    run.trace().events.iter().filter_map(|event| match event.kind {
        EventKind::Answered { digest } => Some(digest),
        _ => None,
    })
}
