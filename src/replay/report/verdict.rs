//! Who won a comparison, and why, in one sentence.

use super::{Bill, Figure, Report, counted};
use crate::units::three_digits;

/// Runs whose times are this close, as a ratio, are called even.
const TIE: f64 = 1.005;

/// The fastest run that finished. The earlier of equals.
pub fn winner(bills: &[Bill]) -> Option<&Bill> {
    ranked(bills).first().copied()
}

fn ranked(bills: &[Bill]) -> Vec<&Bill> {
    let mut finished: Vec<_> = bills.iter().filter(|bill| bill.report.is_ok()).collect();
    finished.sort_by(|a, b| a.report.seconds.total_cmp(&b.report.seconds));
    finished
}

/// Names the winner, and the largest cause of its lead over the nearest run that is really slower.
pub fn verdict(bills: &[Bill]) -> String {
    let ranked = ranked(bills);
    let Some(best) = ranked.first() else { return "No run finished.".to_owned() };
    let (leaders, slower) =
        ranked.split_at(ranked.partition_point(|bill| bill.report.seconds <= best.report.seconds * TIE));
    let time = best.report.duration();
    let lead = match leaders {
        [_] if bills.len() == 1 => return format!("{} takes {time}.", best.report.label),
        [_] => format!("{} wins in {time}", best.report.label),
        _ => format!("{} tie at {time}", labels(leaders)),
    };
    let failed: Vec<_> = bills.iter().filter(|bill| !bill.report.is_ok()).collect();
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

fn labels(bills: &[&Bill]) -> String {
    let labels: Vec<_> = bills.iter().map(|bill| bill.report.label.as_str()).collect();
    match labels.split_last() {
        Some((last, most)) if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => labels.concat(),
    }
}

/// What `slow` does that costs it most against `fast`.
fn reason(fast: &Bill, slow: &Bill) -> String {
    let gap = slow.report.seconds - fast.report.seconds;
    match (fast.seconds_lost(), slow.seconds_lost(), fast.calm(), slow.calm()) {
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

/// Splits each run's time by what an average core was doing, and explains the part that differs most.
fn standing_cost(fast: &Report, slow: &Report) -> String {
    if slow.cores < fast.cores {
        return format!("has {} against {}", counted(slow.cores, "core"), fast.cores);
    }
    let extra =
        |part: fn(&Report) -> f64| part(slow) / slow.cores.max(1) as f64 - part(fast) / fast.cores.max(1) as f64;
    let idle =
        extra(|run| (run.seconds * run.cores as f64 - run.core_seconds.total()).max(0.0) + run.core_seconds.wait);
    let (ours, theirs) = (&fast.bytes, &slow.bytes);
    let more_hadoop_jobs = slow.hadoop_jobs > fast.hadoop_jobs;
    let spent = |what: &str, part: fn(&Report) -> f64| {
        format!("spends {} of core time {what} against {}", Figure::Seconds(part(slow)), Figure::Seconds(part(fast)))
    };
    let read_again = format!("reads {} from disk against {}", theirs.disk_read, ours.disk_read);
    let rereads = theirs.disk_read > ours.disk_read * 1.1;

    let starting = if more_hadoop_jobs {
        format!("starts {}, with a new JVM for each task", counted(slow.hadoop_jobs, "MapReduce job"))
    } else if slow.tasks > fast.tasks {
        format!("starts {} against {}", counted(slow.tasks, "task"), fast.tasks)
    } else {
        spent("starting tasks", |run| run.core_seconds.overhead)
    };
    let writing = if theirs.replicated > ours.replicated {
        format!("copies {} to other nodes against {}", theirs.replicated, ours.replicated)
    } else if theirs.disk_written > ours.disk_written {
        format!("writes {} to disk against {}", theirs.disk_written, ours.disk_written)
    } else {
        spent("writing", |run| run.core_seconds.write)
    };
    let fetching = if theirs.shuffled > ours.shuffled * 1.1 {
        format!("shuffles {} against {}", theirs.shuffled, ours.shuffled)
    } else {
        spent("fetching map output", |run| run.core_seconds.fetch)
    };
    let reading = if rereads { read_again.clone() } else { spent("reading", |run| run.core_seconds.read) };
    let computing = if slow.cache_hits < fast.cache_hits {
        let again = if rereads { read_again } else { spent("computing", |run| run.core_seconds.compute) };
        format!(
            "finds {} in its cache against {}, and so {again}",
            counted(slow.cache_hits, "partition"),
            fast.cache_hits
        )
    } else if theirs.shuffled > ours.shuffled * 1.1 {
        fetching.clone()
    } else {
        spent("computing", |run| run.core_seconds.compute)
    };
    let busy =
        |run: &Report| 100.0 * (run.core_seconds.total() - run.core_seconds.wait) / (run.seconds * run.cores as f64);
    let idling = format!("keeps its cores busy {:.0}% of the time against {:.0}%", busy(slow), busy(fast));

    // Between Hadoop's jobs the cores stand idle, which is a cost of starting jobs.
    let (idle_between_jobs, idle) = if more_hadoop_jobs { (idle / 2.0, 0.0) } else { (0.0, idle) };
    let causes = [
        (idle, idling),
        (extra(|run| run.core_seconds.overhead) + idle_between_jobs, starting),
        (extra(|run| run.core_seconds.read), reading),
        (extra(|run| run.core_seconds.fetch), fetching),
        (extra(|run| run.core_seconds.write), writing),
        (extra(|run| run.core_seconds.compute), computing),
    ];
    causes.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cause)| cause).unwrap_or_default()
}
