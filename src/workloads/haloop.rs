//! Iterative MapReduce, on HaLoop's descendant query: which pages lie within n links of this one?
//!
//! HaLoop adds three things to Hadoop, and each is a line here: the same partitioning in every iteration, a cache
//! of the input that never changes, and a test for the fixed point.

use super::{Args, Param, Workload, input};
use crate::{
    api::{Context, Partitioner, Result},
    units::Diagnostic,
};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let input = input::graph(sc, args, input::Graph::DEFAULT)?;
    let start = input::start(args, &input.head[0].0);
    let same = Partitioner::hash(input.rdd.num_partitions());
    let links = input.rdd.partition_by(same.clone()).named("links").cache();

    let mut frontier = sc.parallelize([(start.clone(), ())], 1).partition_by(same.clone()).named("start");
    let mut seen = frontier.clone();
    let mut total = 0;
    for hop in sc.iterations(args.count("iterations")) {
        // The first MapReduce step joins, and the second drops the pages that were found before.
        let targets = links.join(&frontier, same.clone()).map(|(_, (target, ()))| (target, ())).named("targets");
        let found = targets.reduce_by_key(|(), ()| (), same.clone()).named("found");
        frontier = found.subtract_by_key(&seen, same.clone()).named("frontier").cache();
        seen = seen.union(&frontier).named("seen");
        let new = frontier.count()?;
        if new == 0 {
            break;
        }
        total += new;
        sc.print(format!("hop {hop}: {new} new"));
    }
    let wanted = start.clone();
    if total == 0 && links.filter(move |(source, target)| [source, target].contains(&&wanted)).count()? == 0 {
        return Err(Diagnostic::new(format!("the graph has no page {start:?}"))
            .help("set params.start to one of its pages")
            .into());
    }
    sc.print(format!("{total} pages found from {start}"));
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "haloop",
    summary: "Iterative MapReduce as in HaLoop: the pages within n links of one",
    input: input::LINKS,
    params: &[
        input::START,
        Param::count("iterations", 10, [1, 10_000], "the most links to follow"),
        Param::partitions(8),
        Param::rows(2_000),
    ],
    source: &[source!("haloop.rs")],
    run,
};
