//! The commonest words of a text

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result};

fn run(sc: &Context, args: &Args) -> Result<()> {
    sc.print(input::text(sc, args)?.count()?);
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "word-count",
    summary: "The commonest words of a text",
    input: input::TEXT,
    params: &[Param::partitions(8), Param::rows(2_000)],
    source: &[source!("word_count.rs")],
    run,
};
