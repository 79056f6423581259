//! Who won a comparison, and why, in one sentence.

use super::{CostReport, Figure, Report};
use crate::units::{Bytes, three_digits, words::counted};

/// Runs whose times are this close, as a ratio, are called even.
const TIE: f64 = 1.005;
/// A count this many times another is a difference worth naming.
const MARKED: f64 = 1.1;

/// The runs that finished, fastest first.
fn ranked(costs: &[CostReport]) -> Vec<&CostReport> {
    let mut finished: Vec<_> = costs.iter().filter(|cost| cost.report.is_ok()).collect();
    finished.sort_by(|a, b| a.report.seconds.total_cmp(&b.report.seconds));
    finished
}

/// Names the winner, and the largest cause of its lead over the nearest run that is really slower.
pub fn verdict(costs: &[CostReport]) -> String {
    let ranked = ranked(costs);
    let Some(best) = ranked.first() else { return "No run finished.".to_owned() };
    let (leaders, slower) =
        ranked.split_at(ranked.partition_point(|cost| cost.report.seconds <= best.report.seconds * TIE));
    let time = best.report.duration();
    let lead = match leaders {
        [_] if costs.len() == 1 => return format!("{} takes {time}.", best.report.label),
        [_] => format!("{} wins in {time}", best.report.label),
        _ => format!("{} tie at {time}", labels(leaders)),
    };
    let failed: Vec<_> = costs.iter().filter(|cost| !cost.report.is_ok()).collect();
    match slower.first() {
        Some(rival) => {
            let (name, theirs) = (&rival.report.label, rival.report.duration());
            let margin = match rival.report.seconds / best.report.seconds {
                ratio if !ratio.is_finite() => String::new(),
                ratio if ratio < 1.5 => format!(" ({:.0}% longer)", ((ratio - 1.0) * 100.0).max(1.0)),
                ratio => format!(" ({} times as long)", three_digits((ratio * 10.0).round() / 10.0)),
            };
            format!("{lead}: {name} takes {theirs}{margin}, mainly because it {}.", reason(best, rival))
        }
        None if failed.is_empty() => format!("{lead}."),
        None => format!("{lead}, because {} did not finish.", labels(&failed)),
    }
}

fn labels(costs: &[&CostReport]) -> String {
    let labels: Vec<_> = costs.iter().map(|cost| cost.report.label.as_str()).collect();
    match labels.split_last() {
        Some((last, most)) if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => labels.concat(),
    }
}

/// What `slow` does that costs it most against `fast`.
fn reason(fast: &CostReport, slow: &CostReport) -> String {
    let gap = slow.report.seconds - fast.report.seconds;
    match (fast.seconds_lost(), slow.seconds_lost(), fast.baseline(), slow.baseline()) {
        (Some(ours), Some(theirs), ..) if theirs - ours > gap / 2.0 => {
            let (lost, spared) = (Figure::Seconds(theirs), Figure::Seconds(ours));
            let (redone, fewer) = (slow.report.recomputed_tasks, fast.report.recomputed_tasks);
            let work = format!(", and redoes {} against {fewer}", counted(redone, "task"));
            format!("loses {lost} to faults against {spared}{}", if redone > fewer { &work } else { "" })
        }
        (.., Some(fast), Some(slow)) => standing_cost(fast, slow),
        _ => standing_cost(&fast.report, &slow.report),
    }
}

/// Explains the part of the time that differs most, by the first count that differs enough to account for it.
fn standing_cost(fast: &Report, slow: &Report) -> String {
    if slow.cores < fast.cores {
        return format!("has {} against {}", counted(slow.cores, "core"), fast.cores);
    }
    let (ours, theirs) = (&fast.bytes, &slow.bytes);
    let more = |verb: &str, slow: Bytes, rest: &str, fast: Bytes| {
        (slow > fast * MARKED).then(|| format!("{verb} {slow}{rest} against {fast}"))
    };
    let more_of = |noun: &str, slow: u64, fast: u64| {
        (slow as f64 > fast as f64 * MARKED).then(|| format!("starts {} against {fast}", counted(slow, noun)))
    };
    let jobs = more_of("MapReduce job", slow.hadoop_jobs, fast.hadoop_jobs);
    let tasks = more_of("task", slow.tasks, fast.tasks);
    let copies = more("copies", theirs.replicated, " to other nodes", ours.replicated);
    let spills = more("spills", theirs.spilled, "", ours.spilled);
    let writes = more("writes", theirs.disk_written, " to disk", ours.disk_written);
    let reads = more("reads", theirs.disk_read, " from disk", ours.disk_read);
    let shuffles = more("shuffles", theirs.shuffled, "", ours.shuffled);
    let misses = (slow.cache_hits < fast.cache_hits)
        .then(|| format!("finds {} in its cache against {}", counted(slow.cache_hits, "partition"), fast.cache_hits));
    let busy = |run: &Report| 100.0 * run.core_seconds / (run.seconds * run.cores as f64);
    let idles = (slow.core_seconds < fast.core_seconds * MARKED && busy(slow) * MARKED < busy(fast))
        .then(|| format!("keeps {:.0}% of its cores busy against {:.0}%", busy(slow), busy(fast)));

    let (a, b) = (&fast.seconds_spent, &slow.seconds_spent);
    let parts = [
        (b.overhead - a.overhead, "on overhead", vec![&jobs, &tasks]),
        (b.read - a.read, "reading", vec![&idles, &misses, &reads]),
        (b.fetch - a.fetch, "fetching", vec![&idles, &shuffles]),
        (b.compute - a.compute, "computing", vec![&idles, &misses, &shuffles, &reads]),
        (b.write - a.write, "writing", vec![&idles, &copies, &spills, &writes]),
        (b.wait - a.wait, "waiting", vec![]),
    ];
    let (extra, doing, causes) = parts.into_iter().max_by(|x, y| x.0.total_cmp(&y.0)).unwrap_or_default();
    let cause = causes.into_iter().flatten().next().map(|cause| format!("{cause}, and ")).unwrap_or_default();
    format!("{cause}spends {} more {doing}", Figure::Seconds(extra))
}
