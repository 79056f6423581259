//! Shuffles that move more than they need to, or into ever more partitions.

use foldhash::HashMap;

use super::{Advice, FEW_RECORDS, Facts, Kind, Remedy, by_line, wide_parents};
use crate::{
    index::Rdd,
    trace::{Edge, Narrow, OperatorKind},
    units::{Bytes, RddId, three_digits, words::counted},
};

/// Groups count as shrunk if what leaves their stage is less than this share of what it fetched.
const SHRUNK: f64 = 0.1;
/// The rounds of growth that make a trend.
const TREND: usize = 4;

pub(super) fn no_combiner(facts: &Facts) -> Vec<Advice> {
    let groups = facts.index.rdds.values().filter(|rdd| rdd.info.kind() == OperatorKind::Group && !rdd.acted_on);
    let wasteful = groups.filter_map(|group| {
        let (shuffle, parent, _) = wide_parents(group).find(|(.., combines)| !combines)?;
        let (records, keys) = (facts.records(facts.rdd(parent)?), facts.records(group));
        let worth_it = records >= FEW_RECORDS && (1..=records / 2).contains(&keys) && is_only_shrunk(facts, group);
        worth_it.then_some((&group.info.site, (group, facts.shuffled(shuffle), records, keys)))
    });
    let advice = by_line(wasteful).map(|(site, all)| {
        let (group, _, records, keys) = all[0];
        let finding = format!(
            "{} shuffled {}, {} values for each key, yet under a tenth of that left the next stage.",
            group.info.operator,
            all.iter().map(|shuffle| shuffle.1).sum::<Bytes>(),
            three_digits((records / keys) as f64)
        );
        let fix = "Can the result for a key be built a value at a time, as a sum, a count or a maximum can? Then use reduceByKey \
                   or aggregateByKey, which send one value for each key of a partition.";
        Advice::new(Kind::NoCombiner, site, finding, fix)
    });
    advice.collect()
}

/// Whether only maps read the groups, and little of them leaves their stage or is cached there.
fn is_only_shrunk(facts: &Facts, group: &Rdd) -> bool {
    let id = group.info.rdd;
    let later = facts.index.rdds[facts.index.rdds.get_index_of(&id).unwrap_or(0)..].values();
    let children = later.filter(|rdd| rdd.info.parents.iter().any(|parent| parent.rdd == id));
    let is_map = |rdd: &Rdd| matches!(rdd.info.kind(), OperatorKind::Map | OperatorKind::MapValues);
    let is_plain = |rdd: &Rdd| is_map(rdd) && rdd.level.last().is_none();
    let tasks = group.stage.last().into_iter().flat_map(|stage| &facts.index.stages[&stage].tasks);
    let tasks = tasks.map(|task| &facts.index.tasks[task]);
    let (input, output): (Bytes, Bytes) = (tasks.clone().map(|it| it.input).sum(), tasks.map(|it| it.output).sum());
    group.children > 0 && children.take(group.children as usize).all(is_plain) && output < input * SHRUNK
}

/// An RDD whose records were once hash-partitioned, and have not moved since.
#[derive(Clone, Copy)]
struct Layout<'f> {
    partitions: u32,
    /// The step that made Spark forget.
    forgotten_at: Option<&'f Rdd>,
}

pub(super) fn lost_partitioner(facts: &Facts) -> Vec<Advice> {
    let mut layouts = HashMap::default();
    let mut needless = Vec::new();
    for (id, rdd) in &facts.index.rdds {
        layouts.extend(layout(rdd, &layouts).map(|layout| (*id, layout)));
        let by_key = matches!(rdd.info.kind(), OperatorKind::Join | OperatorKind::Group | OperatorKind::Aggregate);
        for (shuffle, parent, _) in wide_parents(rdd).filter(|_| by_key) {
            let (Some(layout), Some(parent)) = (layouts.get(&parent), facts.rdd(parent)) else { continue };
            // PySpark's join is of a union, whose partitions it takes over.
            let would_stay = [layout.partitions, parent.info.partitions].contains(&rdd.info.partitions);
            let place = |partition: u32| partition.checked_rem(layout.partitions);
            let mut moves = facts
                .bucketings(shuffle)
                .flat_map(|map| map.buckets.iter().map(move |bucket| place(bucket.reducer) != place(map.map)));
            let stayed = layout.partitions > 1 && moves.next() == Some(false) && !moves.any(|moved| moved);
            let map = layout.forgotten_at.filter(|_| would_stay && stayed && facts.records(parent) >= FEW_RECORDS);
            needless.extend(map.map(|map| (&map.info.site, (&map.info, &rdd.info, facts.shuffled(shuffle)))));
        }
    }
    let advice = by_line(needless).map(|(site, all)| {
        let ((map, user, _), bytes) = (all[0], all.iter().map(|shuffle| shuffle.2).sum::<Bytes>());
        let finding = format!(
            "{} dropped the partitioner, so {} on line {} shuffled {bytes} that was already partitioned by key.",
            map.operator, user.operator, user.site.line
        );
        let fix = "Does it leave every key as it is? Then use mapValues, which keeps the partitioner.";
        Advice::new(Kind::LostPartitioner, site, finding, fix)
    });
    advice.collect()
}

fn layout<'f>(rdd: &'f Rdd, known: &HashMap<RddId, Layout<'f>>) -> Option<Layout<'f>> {
    let info = &rdd.info;
    if let Some(partitioner) = &info.partitioner {
        return (partitioner == "hash").then_some(Layout { partitions: info.partitions, forgotten_at: None });
    }
    let parents: Vec<_> = info.parents.iter().map(|parent| known.get(&parent.rdd).copied()).collect::<Option<_>>()?;
    let first = *parents.first()?;
    let forgotten_at = parents.iter().find_map(|parent| parent.forgotten_at);
    match info.parents[0].edge {
        Edge::Narrow(Narrow::Range { .. }) if parents.iter().all(|parent| parent.partitions == first.partitions) => {
            Some(Layout { forgotten_at, ..first })
        }
        Edge::Narrow(Narrow::OneToOne) => {
            let is_to_blame = !info.internal && info.kind() == OperatorKind::Map;
            Some(Layout { forgotten_at: forgotten_at.or(is_to_blame.then_some(rdd)), ..first })
        }
        _ => None,
    }
}

pub(super) fn growing_partitions(facts: &Facts) -> Vec<Advice> {
    let looped = facts.index.rdds.values().filter(|rdd| rdd.info.site.iteration.is_some() && facts.used(rdd).is_some());
    let mut lines = by_line(looped.filter(|rdd| !rdd.info.internal).map(|rdd| (&rdd.info.site, rdd)));
    // The lines after the first only inherit its partitions.
    let first = lines.find_map(|(site, mut rounds)| {
        rounds.dedup_by_key(|rdd| rdd.info.site.iteration);
        let counts: Vec<_> = rounds.iter().map(|rdd| rdd.info.partitions).collect();
        let grows = counts.len() >= TREND && counts.is_sorted_by(|earlier, later| earlier < later);
        let cores: u64 = facts.run.nodes.iter().map(|node| u64::from(node.cores)).sum();
        let (first, last) = (counts[0], counts[counts.len() - 1]);
        // Until there are more than the cores can take in two waves, more partitions do no harm.
        (grows && u64::from(last) > 2 * cores).then(|| {
            let finding = format!(
                "{} makes more partitions in each round: {first} in the first, and {last} in round {}. That is {} more \
                 than if they had stayed at {first}.",
                rounds[0].info.operator,
                counts.len(),
                counted(counts.iter().map(|count| u64::from(count - first)).sum::<u64>(), "partition"),
            );
            let fix = "Give the join a number of partitions, or coalesce after the union.";
            Advice::new(Kind::GrowingPartitions, site, finding, fix).or_set(Remedy::ShufflePartitions(first))
        })
    });
    first.into_iter().collect()
}
