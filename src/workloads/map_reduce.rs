//! MapReduce is two RDD operators. Here it inverts a web graph: for each page, which pages link to it?

use std::cmp::Reverse;

use super::{Args, Param, Workload, input};
use crate::api::{Auto, Context, Key, Portable, Rdd, Record, Result, Text};

fn map_reduce<T: Record, K: Key, V: Record, R: Record>(
    input: &Rdd<T>,
    map: impl Fn(T) -> Vec<(K, V)> + Portable,
    reduce: impl Fn(K, Vec<V>) -> R + Portable,
) -> Rdd<R> {
    let pairs = input.flat_map(map).named("pairs");
    let groups = pairs.group_by_key(Auto).named("groups");
    groups.map(move |(key, values)| reduce(key, values))
}

fn run(sc: &Context, args: &Args) -> Result<()> {
    let links = input::links(sc, args)?.named("links");
    let map = |(source, target)| vec![(target, source)];
    let reduce = |target: Text, mut sources: Vec<Text>| {
        sources.sort();
        sources.dedup();
        (target, sources)
    };
    let index = map_reduce(&links, map, reduce).named("index");
    let most_linked = |(page, sources): &(Text, Vec<Text>)| (Reverse(sources.len()), page.clone());
    for (page, sources) in index.take_ordered(args.count("top") as usize, most_linked)? {
        let (shown, rest) = sources.split_at(sources.len().min(5));
        let more = if rest.is_empty() { "" } else { " ..." };
        sc.print(format!("{page} {}: {}{more}", sources.len(), shown.join(" ")));
    }
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "map-reduce",
    summary: "MapReduce as flatMap and groupByKey, inverting a web graph",
    input: input::LINKS,
    params: &[Param::top(10), Param::partitions(8), Param::rows(2_000)],
    source: &[source!("map_reduce.rs")],
    run,
};
