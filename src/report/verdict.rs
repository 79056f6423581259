//! Who won a comparison, and why, in one sentence.

use super::{Comparison, CostReport, Figure, Report};
use crate::{
    trace::Strategy,
    units::{
        Bytes,
        words::{counted, list},
    },
};

/// A count this many times another is a difference worth naming.
const NOTABLE: f64 = 1.1;

/// Names the winner, and the largest cause of its lead over the nearest run that is really slower.
pub fn verdict(costs: &[CostReport]) -> String {
    let comparison = Comparison::of(&Vec::from_iter(costs.iter().map(|cost| &cost.report)));
    let labels = |runs: &[usize]| list(&Vec::from_iter(runs.iter().map(|&run| &costs[run].report.label)), runs.len());
    let Some(best) = comparison.winners.first().map(|&run| &costs[run]) else { return "No run finished.".to_owned() };
    let (winners, time) = (labels(&comparison.winners), best.report.duration());
    let lead = match comparison.winners.len() {
        1 if costs.len() == 1 => return format!("{winners} takes {time}."),
        1 => format!("{winners} wins in {time}"),
        _ => format!("{winners} tie at {time}"),
    };
    match comparison.slower.first().map(|&run| &costs[run]) {
        Some(rival) => {
            let (name, theirs) = (&rival.report.label, rival.report.duration());
            let margin = comparison.margin().map_or(String::new(), |margin| format!(" ({margin})"));
            format!("{lead}: {name} takes {theirs}{margin}, mainly because it {}.", reason(best, rival))
        }
        None if comparison.unfinished.is_empty() => format!("{lead}."),
        None => format!("{lead}, because {} did not finish.", labels(&comparison.unfinished)),
    }
}

/// What the faults cost, kept apart from what the runs cost without them. `None` unless faults struck two runs or more
/// that all finished. `name` words a run's label.
pub fn cost_of_faults(costs: &[CostReport], name: impl Fn(&str) -> String) -> Option<String> {
    let lost = costs.iter().map(CostReport::seconds_lost).collect::<Option<Vec<_>>>()?;
    let calm = costs.iter().map(CostReport::baseline).collect::<Option<Vec<_>>>()?;
    let mut fired = costs.iter().map(|cost| &cost.report.faults);
    let (faults, them) = match fired.clone().map(Vec::len).max().filter(|_| costs.len() > 1)? {
        0 => return None,
        1 if fired.all(|faults| faults.iter().all(|fault| fault.kind == "crash")) => ("The crash", "it"),
        1 => ("The fault", "it"),
        _ => ("The faults", "them"),
    };
    let name = |run: usize| name(&costs[run].report.label);
    if let ([first, second], [ours, theirs]) = (&calm[..], &lost[..]) {
        let cost = format!("{} {} and {} {}", name(0), Figure::Seconds(*ours), name(1), Figure::Seconds(*theirs));
        let times = format!("{} and {}", first.duration(), second.duration());
        return Some(format!("{faults} cost {cost}. Without {them}, they take {times}."));
    }
    let [least, most] = [f64::min, f64::max]
        .map(|pick| Figure::Seconds(lost.iter().copied().reduce(pick).unwrap_or_default()).to_string());
    let spread =
        if least == most { format!("each run {least}") } else { format!("each run between {least} and {most}") };
    Some(format!("{faults} cost {spread}. Without {them}, {}.", Comparison::lead(&calm, name)?))
}

/// Why a strategy with checkpoints can have the numbers of one without.
pub fn unused_checkpoints(costs: &[&CostReport]) -> Option<String> {
    let unused = costs.iter().map(|cost| &cost.report).filter(|report| {
        matches!(report.strategy, Strategy::Checkpoint | Strategy::AutoCheckpoint)
            && report.is_ok()
            && report.checkpointed_blocks == 0
    });
    let labels = Vec::from_iter(unused.map(|report| &report.label));
    (!labels.is_empty()).then(|| format!("No checkpoint was added by {}: none was due.", list(&labels, 2)))
}

/// What `slow` does that costs it most against `fast`.
pub fn reason(fast: &CostReport, slow: &CostReport) -> String {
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
        (slow > fast * NOTABLE).then(|| format!("{verb} {slow}{rest} against {fast}"))
    };
    let more_of = |noun: &str, slow: u64, fast: u64| {
        (slow as f64 > fast as f64 * NOTABLE).then(|| format!("starts {} against {fast}", counted(slow, noun)))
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
    let idles = (slow.core_seconds < fast.core_seconds * NOTABLE && busy(slow) * NOTABLE < busy(fast))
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
