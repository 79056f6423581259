//! What weighs on the driver: large functions, large results and long lineage.

use super::{Advice, Facts, Kind, Remedy, by_line};
use crate::{
    trace::{Repeat, Strategy},
    units::{Bytes, SimSpan},
};

const LARGE_RESULT: Bytes = Bytes(50_000_000);
/// In the program's own steps.
const LONG_LINEAGE: u32 = 100;

pub(super) fn large_closure(facts: &Facts) -> Vec<Advice> {
    let advice = by_line(facts.closures.iter().copied()).map(|(site, sizes)| {
        let largest = sizes.iter().copied().max().unwrap_or_default();
        let total = match sizes.len() {
            1 => String::new(),
            times => format!(", and was packed {times} times: {} in all", sizes.into_iter().sum::<Bytes>()),
        };
        let finding = format!("this function carries {largest} of the driver's values{total}.");
        let fix = "They are sent again with each stage that uses it. Send them once, with sc.broadcast.";
        Advice::new(Kind::LargeClosure, site, finding, fix)
    });
    advice.collect()
}

pub(super) fn large_collect(facts: &Facts) -> Vec<Advice> {
    let results = facts.tasks.iter().filter_map(|task| Some((facts.job_of(task)?, task)));
    let collected = results.filter(|(job, _)| job.action.starts_with("collect"));
    let advice = by_line(collected.map(|(job, task)| (&job.site, (job, task)))).filter_map(|(site, all)| {
        let bytes = Some(all.iter().map(|(_, task)| task.result).sum::<Bytes>()).filter(|sum| *sum >= LARGE_RESULT)?;
        let sending = SimSpan::from_seconds(all.iter().map(|(_, task)| task.reporting).sum());
        let action = &all[0].0.action;
        let finding = format!("{action} brought {bytes} into the driver's memory, which took {sending} of core time.");
        let fix = "Reduce or filter it on the cluster, look at it with take, or save it to files.";
        Some(Advice::new(Kind::LargeCollect, site, finding, fix))
    });
    advice.collect()
}

pub(super) fn long_lineage(facts: &Facts) -> Vec<Advice> {
    // The other strategies bound a loss in their own ways.
    let acted_on = facts.rdds.values().filter(|rdd| rdd.acted_on && facts.run.strategy == Strategy::Lineage);
    let deepest = acted_on.max_by_key(|rdd| rdd.depth).filter(|rdd| rdd.depth >= LONG_LINEAGE);
    let advice = deepest.map(|rdd| {
        let redone = facts.tasks.iter().filter(|task| task.repeats.is_some_and(Repeat::after_fault));
        let redone: f64 = redone.map(|task| task.seconds()).sum();
        let spent = SimSpan::from_seconds(facts.tasks.iter().map(|task| task.seconds()).sum());
        let cost = match redone > 0.0 {
            true => format!("Faults made the run repeat {} of core time.", SimSpan::from_seconds(redone)),
            false => format!("A loss can reach back through all of it, into the run's {spent} of core time."),
        };
        let finding =
            format!("the lineage of {} is {} steps long, with no checkpoint. {cost}", rdd.called(), rdd.depth);
        let fix = "Cache and checkpoint it every ten rounds or so. A cache alone does not shorten the lineage.";
        Advice {
            remedy: (redone > 0.0).then_some(Remedy::Checkpoints),
            ..Advice::new(Kind::LongLineage, &rdd.info.site, finding, fix)
        }
    });
    advice.into_iter().collect()
}
