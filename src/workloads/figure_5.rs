//! The stages of the paper's Figure 5

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result};

fn run(sc: &Context, args: &Args) -> Result<()> {
    sc.print(input::text(sc, args)?.count()?);
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "figure-5",
    summary: "The stages of the paper's Figure 5",
    input: input::TEXT,
    params: &[Param::partitions(8), Param::rows(2_000)],
    source: &[source!("figure_5.rs")],
    run,
};
