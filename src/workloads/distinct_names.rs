//! How many different names start with each letter? Two programs give the same answer at very different costs.

use super::{Args, Param, Workload, input};
use crate::api::{Auto, Context, Growth, Rdd, Result, Text};

/// Sends every name, repeats and all, to its letter's reducer, which must hold them all at once.
fn badly(names: &Rdd<Text>) -> Rdd<(char, usize)> {
    let pairs = names.map(|name| (initial(&name), name)).named("pairs");
    let groups = pairs.group_by_key(Auto).with_growth(Growth::Swells).named("groups");
    groups.map_values(|names| std::collections::BTreeSet::from_iter(names).len())
}

/// Drops repeats before anything moves, and then only counts.
fn well(names: &Rdd<Text>) -> Rdd<(char, usize)> {
    let unique = names.distinct(Auto).with_growth(Growth::Bounded).named("unique");
    let ones = unique.map(|name| (initial(&name), 1)).named("ones");
    ones.reduce_by_key(|a, b| a + b, Auto)
}

fn run(sc: &Context, args: &Args) -> Result<()> {
    let names = input::names(sc, args)?.named("names");
    let counts = if args.text("written") == "badly" { badly(&names) } else { well(&names) };
    for (letter, count) in counts.with_growth(Growth::Bounded).named("counts").collect_as_map()? {
        sc.print(format!("{letter} {count}"));
    }
    Ok(())
}

fn initial(name: &str) -> char {
    name.chars().flat_map(char::to_uppercase).next().unwrap_or(' ')
}

pub const WORKLOAD: Workload = Workload {
    name: "distinct-names",
    summary: "Distinct names for each first letter, written badly and well",
    input: input::NAMES,
    params: &[
        Param::choice("written", &["badly", "well"], "groupByKey, or distinct and reduceByKey"),
        Param::partitions(8),
        Param::rows(8_000),
    ],
    source: &[source!("distinct_names.rs")],
    run,
};
