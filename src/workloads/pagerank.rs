//! PageRank

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result};

fn run(sc: &Context, args: &Args) -> Result<()> {
    sc.print(input::links(sc, args)?.count()?);
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "pagerank",
    summary: "PageRank",
    input: input::LINKS,
    params: &[Param::partitions(8), Param::rows(2_000)],
    source: &[source!("pagerank.rs")],
    run,
};
