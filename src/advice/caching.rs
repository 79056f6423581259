//! Work that a cache would have saved, and caches that saved none.

use foldhash::HashMap;

use super::{Advice, FEW_RECORDS, FEW_SECONDS, Facts, Kind, NOTABLE_SHARE, Remedy, by_line, called};
use crate::{
    index::{Rdd, Table},
    trace::{BlockId, EventKind, JobPurpose, Origin, Repeat},
    units::{Bytes, SimSpan, words::counted},
};

/// A partition that a task computed although an earlier one had.
struct Again<'f> {
    rdd: &'f Rdd,
    records: u64,
    /// The task's working time, shared among its steps by their records.
    seconds: f64,
    lacked_room: bool,
}

pub(super) fn computed_again(facts: &Facts) -> Vec<Advice> {
    let working: f64 = facts.tasks.iter().map(|task| task.working.seconds()).sum();
    let advice = by_line(repeats(facts).map(|again| (&again.rdd.info.site, again))).filter_map(|(site, all)| {
        let seconds: f64 = all.iter().map(|again| again.seconds).sum();
        let records = all.iter().fold(0, |sum, again| again.records.saturating_add(sum));
        if seconds < NOTABLE_SHARE * working || seconds < FEW_SECONDS && records < 10 * FEW_RECORDS {
            return None;
        }
        let (name, partitions) = (called(all[0].rdd), counted(all.len(), "time"));
        let cost = format!("about {} of core time, {:.0}% of all the work", span(seconds), 100.0 * seconds / working);
        Some(if all.iter().any(|again| again.lacked_room) {
            let finding =
                format!("{name} does not fit in the cache. A partition was computed again {partitions}: {cost}.");
            let fix = "Persist it as MEMORY_AND_DISK, keep less of it, or give the nodes more memory.";
            Advice::new(Kind::CacheTooSmall, site, finding, fix).or_set(Remedy::MoreMemory)
        } else {
            let finding = format!("nothing keeps {name}. A partition of it was computed again {partitions}: {cost}.");
            Advice::new(Kind::Uncached, site, finding, "Call cache() on it before its first action.")
        })
    });
    advice.collect()
}

fn span(seconds: f64) -> SimSpan {
    SimSpan::from_seconds(seconds)
}

/// For each task, the last of the program's own steps that it repeated, which is the one to keep; or the
/// last that was to be kept and found no room.
fn repeats<'f>(facts: &'f Facts) -> impl Iterator<Item = Again<'f>> {
    // The most records that each partition has given. A `take` computes only the first few.
    let mut done = HashMap::<_, u64>::default();
    // A sort's sampling is part of the sort.
    let tasks = facts
        .tasks
        .iter()
        .filter(|task| facts.job_of(task).is_some_and(|job| job.info.purpose() != JobPurpose::SampleKeys));
    tasks.filter_map(move |task| {
        let computed = || facts.steps(task).iter().filter(|step| step.origin == Origin::Computed);
        let repeated = computed().filter_map(|step| {
            let earlier = done.get(&(step.rdd, step.partition)).copied();
            done.insert((step.rdd, step.partition), step.records.max(earlier.unwrap_or(0)));
            Some((step.rdd, step.records.min(earlier?)))
        });
        let repeated: Vec<_> = repeated.collect();
        let lacked_room = match task.repeats? {
            Repeat::Uncached => false,
            Repeat::Evicted | Repeat::NotAdmitted => true,
            _ => return None,
        };
        let mut own = repeated.iter().rev().filter_map(|(rdd, records)| Some((facts.rdd(*rdd)?, *records)));
        let (rdd, records) =
            own.find(|(rdd, _)| if lacked_room { rdd.level.last().is_some() } else { !rdd.info.internal })?;
        let is_in_the_driver = rdd.info.parents.is_empty() && rdd.info.input.is_none();
        let size = |records: u64| 1.0 + records as f64;
        let share = repeated.iter().map(|step| size(step.1)).sum::<f64>()
            / computed().map(|step| size(step.records)).sum::<f64>();
        // Two stages that run at once may both compute a block that neither has stored yet.
        let is_being_cached = !lacked_room && rdd.level.last().is_some();
        (facts.is_substantial(task) && !is_in_the_driver && !is_being_cached).then_some(Again {
            rdd,
            records,
            seconds: task.working.seconds() * share,
            lacked_room,
        })
    })
}

pub(super) fn unread(facts: &Facts) -> Vec<Advice> {
    let mut blocks = Table::<_, HashMap<u32, Bytes>>::default();
    for copy in &facts.index.copies {
        if let BlockId::Rdd { rdd, partition } = copy.data {
            blocks.entry(rdd).or_default().entry(partition).or_insert(copy.bytes);
        }
    }
    // A local checkpoint is kept in blocks too, and a run that failed might have read its cache later.
    let finished = matches!(facts.trace.events.last().map(|it| &it.kind), Some(EventKind::RunEnded { error: None }));
    let kept = blocks.keys().filter_map(|rdd| facts.rdd(*rdd)).filter(|rdd| finished && rdd.cut.is_none());
    // Then its blocks were gone or on their way, and the cache was no mistake.
    let was_needed_again = |rdd| facts.used(rdd).is_some_and(|used| used.times_computed > used.records.len() as u64);
    let unread = by_line(kept.map(|rdd| (&rdd.info.site, rdd))).filter(|(_, rdds)| {
        rdds.iter().all(|rdd| rdd.cache_hits == 0 && !was_needed_again(rdd))
            && rdds.iter().any(|rdd| facts.records(rdd) >= FEW_RECORDS)
    });
    let advice = unread.map(|(site, rdds)| {
        let bytes: Bytes = rdds.iter().flat_map(|rdd| blocks[&rdd.info.rdd].values().copied()).sum();
        let finding = format!("{} is cached, but no task read the cache. Its blocks took {bytes}.", called(rdds[0]));
        Advice::new(Kind::UnreadCache, site, finding, "A cache pays only from the second use. Remove this one.")
    });
    advice.collect()
}
