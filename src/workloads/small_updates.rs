//! What RDDs fit badly: a few updates at a time to a large table. An RDD cannot change, so each round rewrites the
//! whole table. A shared-memory store touches only the rows that change.

use std::cmp::Reverse;

use super::{Args, Param, Workload, input, shared_memory};
use crate::{
    api::{Auto, Context, Result, serialized_size},
    units::Bytes,
};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let input = input::page_views(sc, args)?;
    let (rounds, updates) = (args.count("iterations"), args.count("updates"));
    let rows = input.rdd.map(|page| ((page.project, page.title), page.views));
    let mut table = rows.reduce_by_key(|a, b| a + b, Auto).named("table").cache();
    sc.print(format!("{} counters", table.count()?));

    // Each update is one more view of a page from the top of the log.
    let mut visits = input.head.iter().cycle().map(|page| ((page.project.clone(), page.title.clone()), 1_u64));
    for _ in sc.iterations(rounds) {
        let changes = sc.parallelize(visits.by_ref().take(updates as usize), 1).named("changes");
        let next = table.cogroup(&changes, Auto).map_values(|(views, more)| views.iter().chain(&more).sum::<u64>());
        next.named("table").cache().count()?;
        std::mem::replace(&mut table, next).unpersist();
    }
    let top = table.take_ordered(args.count("top") as usize, |(page, views)| (Reverse(*views), page.clone()))?;
    top.iter().for_each(|((project, title), views)| sc.print(format!("{project} {title} {views}")));

    let update = Bytes(serialized_size(&input.head[0]));
    let load = shared_memory::Load { table: input.size, update, updates: updates.into(), rounds: rounds.into() };
    sc.print(shared_memory::comparison(&load, &sc.config().settings));
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "small-updates",
    summary: "Small updates to shared state, beside formulas for RAMCloud-style and Piccolo-style stores",
    input: input::PAGE_VIEWS,
    params: &[
        Param::count("updates", 100, [1, 1_000_000], "the counters that change in each round"),
        Param::iterations(5),
        Param::top(3),
        Param::partitions(8),
        Param::rows(2_000),
    ],
    source: &[source!("small_updates.rs")],
    run,
};
