//! Sorts lines by their bytes. One job samples them to choose ranges, and the next shuffles them all.

use super::{Args, Param, Workload, input};
use crate::api::{Context, Order, Result};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let lines = input::unsorted(sc, args)?;
    let keyed = lines.map(|line| (line, ())).named("keyed");
    let sorted = keyed.sort_by_key(Order::Ascending, lines.num_partitions().max(1))?.named("sorted");
    if args.flag("save") {
        sorted.save()?;
    } else {
        sorted.count()?;
    }
    for (line, ()) in sorted.take(args.count("top") as usize)? {
        sc.print(line);
    }
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "sort",
    summary: "A total sort by sampled ranges: every byte is shuffled, and nothing is reused",
    input: input::TEXT,
    params: &[
        Param::top(10),
        Param::partitions(8),
        Param::rows(2_000),
        Param::flag("save", true, "write the sorted lines to the file system; false only counts them"),
    ],
    source: &[source!("sort.rs")],
    run,
};
