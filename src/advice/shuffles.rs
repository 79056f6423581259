//! Shuffles that move more than they need to, or into ever more partitions.

use foldhash::HashMap;

use super::{Advice, FEW_RECORDS, Facts, Kind, Remedy, by_line, facts::Rdd};
use crate::{
    trace::{Edge, Narrow},
    units::{Bytes, RddId, three_digits, words::counted},
};

/// Functions that can be applied to part of a group at a time, and those that need all of it.
const FOLDS: [&str; 9] = ["sum", "fsum", "len", "count", "max", "min", "mean", "reduce", "fold"];
const NEEDS_ALL: [&str; 7] = ["sorted", "sort", "sort_unstable", "median", "percentile", "combinations", "join"];
/// How much of a program is read to see what one call does.
const LONGEST_CALL: usize = 40;
/// The rounds of growth that make a trend.
const TREND: usize = 4;

pub(super) fn no_combiner(facts: &Facts) -> Vec<Advice> {
    let groups = facts.rdds.values().filter(|rdd| matches!(rdd.info.operator.as_str(), "groupByKey" | "groupBy"));
    let wasteful = groups.filter_map(|group| {
        let (shuffle, parent, _) = group.wide_parents().find(|(.., combines)| !combines)?;
        let (records, keys) = (facts.rdds.get(&parent)?.total_records(), group.total_records());
        let worth_it = records >= FEW_RECORDS && (1..=records / 2).contains(&keys) && is_only_folded(facts, group);
        worth_it.then_some((&group.info.site, (group, facts.shuffled(shuffle), records, keys)))
    });
    let advice = by_line(wasteful).map(|(site, all)| {
        let (group, _, records, keys) = all[0];
        let finding = format!(
            "{} shuffled {}, {} values for each key, and each group is then only folded into one value.",
            group.info.operator,
            all.iter().map(|shuffle| shuffle.1).sum::<Bytes>(),
            three_digits((records / keys) as f64)
        );
        let fix = "Use reduceByKey or aggregateByKey, which send one value for each key of a partition.";
        Advice::new(Kind::NoCombiner, site, finding, fix)
    });
    advice.collect()
}

/// The trace cannot say what a function does, so this goes by its words, and by whether its results hold collections.
fn is_only_folded(facts: &Facts, group: &Rdd) -> bool {
    let folds = |child: &Rdd| {
        let text = function_text(facts, child).unwrap_or_default();
        let uses = |names: &[&str]| words(&text).any(|word| names.contains(&word));
        let mut results = child.samples.values().copied().flatten();
        matches!(child.info.operator.as_str(), "map" | "mapValues")
            && uses(&FOLDS)
            && !uses(&NEEDS_ALL)
            && !results.any(|record| record.contains(['[', '{', '<']))
    };
    let mut children = group.children.iter().filter_map(|child| facts.rdds.get(child));
    !group.acted_on && !group.children.is_empty() && children.all(folds)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The argument of the call that made an RDD, with the bodies of the Python functions that it names.
fn function_text(facts: &Facts, rdd: &Rdd) -> Option<String> {
    let site = &rdd.info.site;
    let source = &facts.run.sources.iter().find(|source| *source.name == *site.file)?.text;
    let lines: Vec<_> = source.lines().skip(site.line.checked_sub(1)? as usize).take(LONGEST_CALL).collect();
    let text = lines.join("\n");
    let start = lines.first()?.find(".group").filter(|at| lines[0][*at..].contains(".map")).unwrap_or(0);
    let call = text[start..].split_once(".map")?.1.split_once('(')?.1;
    let mut depth = 1;
    let end = call.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    })?;
    let bodies = words(&call[..end]).filter_map(|name| {
        let (before, after) = source.split_once(&format!("def {name}("))?;
        let indent = before.len() - before.trim_end_matches([' ', '\t']).len();
        let is_inside = move |line: &&str| line.trim().is_empty() || line.len() - line.trim_start().len() > indent;
        Some(after.lines().take(1).chain(after.lines().skip(1).take(LONGEST_CALL).take_while(is_inside)))
    });
    Some([&call[..end]].into_iter().chain(bodies.flatten()).collect::<Vec<_>>().join("\n"))
}

/// How an RDD's records lie, if they lie by key.
#[derive(Clone, Copy)]
struct Layout<'f> {
    partitions: u32,
    /// The step that made Spark forget.
    forgotten_at: Option<&'f Rdd<'f>>,
}

pub(super) fn lost_partitioner(facts: &Facts) -> Vec<Advice> {
    let mut layouts = HashMap::default();
    let mut needless = Vec::new();
    for (id, rdd) in &facts.rdds {
        layouts.extend(layout(facts, rdd, &layouts).map(|layout| (*id, layout)));
        let operator = rdd.info.operator.to_lowercase();
        let by_key = operator.ends_with("join") || operator == "cogroup" || operator.ends_with("bykey");
        for (shuffle, parent, _) in rdd.wide_parents().filter(|_| by_key && !operator.starts_with("sort")) {
            let (Some(layout), Some(parent)) = (layouts.get(&parent), facts.rdds.get(&parent)) else { continue };
            // PySpark's join is of a union, whose partitions it takes over.
            let would_stay = [layout.partitions, parent.info.partitions].contains(&rdd.info.partitions);
            let map = layout.forgotten_at.filter(|_| would_stay && parent.total_records() >= FEW_RECORDS);
            needless.extend(map.map(|map| (&map.info.site, (map, rdd, facts.shuffled(shuffle)))));
        }
    }
    let advice = by_line(needless).map(|(site, all)| {
        let (map, user, bytes) = (all[0].0.info, all[0].1.info, all.iter().map(|shuffle| shuffle.2).sum::<Bytes>());
        let finding = format!(
            "{} kept the keys but dropped the partitioner, so {} on line {} shuffled {bytes} that already lay by key.",
            map.operator, user.operator, user.site.line
        );
        Advice::new(Kind::LostPartitioner, site, finding, "Use mapValues, which keeps the partitioner.")
    });
    advice.collect()
}

fn layout<'f>(facts: &Facts, rdd: &'f Rdd, known: &HashMap<RddId, Layout<'f>>) -> Option<Layout<'f>> {
    let info = rdd.info;
    if let Some(partitioner) = &info.partitioner {
        return (partitioner == "hash").then_some(Layout { partitions: info.partitions, forgotten_at: None });
    }
    let parents: Vec<_> = info.parents.iter().map(|parent| known.get(&parent.rdd).copied()).collect::<Option<_>>()?;
    let first = *parents.first()?;
    let forgotten_at = parents.iter().find_map(|parent| parent.forgotten_at);
    let same_keys = || facts.rdds.get(&info.parents[0].rdd).is_some_and(|parent| has_the_same_keys(rdd, parent));
    match info.parents[0].edge {
        Edge::Narrow(Narrow::Range { .. }) if parents.iter().all(|parent| parent.partitions == first.partitions) => {
            Some(Layout { forgotten_at, ..first })
        }
        Edge::Narrow(Narrow::OneToOne) if info.operator == "filter" => Some(first),
        Edge::Narrow(Narrow::OneToOne) if same_keys() => {
            let is_to_blame = !info.internal && info.operator == "map";
            Some(Layout { forgotten_at: forgotten_at.or(is_to_blame.then_some(rdd)), ..first })
        }
        _ => None,
    }
}

fn has_the_same_keys(rdd: &Rdd, parent: &Rdd) -> bool {
    let both = rdd.samples.iter().filter_map(|(partition, own)| Some(own.iter().zip(*parent.samples.get(partition)?)));
    let mut pairs = both.flatten().peekable();
    pairs.peek().is_some() && pairs.all(|(own, earlier)| key(own).is_some() && key(own) == key(earlier))
}

/// The first member of a pair, as it is printed.
fn key(record: &str) -> Option<&str> {
    let (inside, mut depth) = (record.strip_prefix('(')?, 0);
    let end = inside.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    });
    Some(&inside[..end?])
}

pub(super) fn growing_partitions(facts: &Facts) -> Vec<Advice> {
    let looped = facts.rdds.values().filter(|rdd| rdd.info.site.iteration.is_some() && !rdd.records.is_empty());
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
