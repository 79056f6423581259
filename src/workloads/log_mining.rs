//! Queries on the errors in a log

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result};

fn run(sc: &Context, args: &Args) -> Result<()> {
    sc.print(input::log(sc, args)?.count()?);
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "log-mining",
    summary: "Queries on the errors in a log",
    input: input::LOG,
    params: &[Param::partitions(8), Param::rows(2_000)],
    source: &[source!("log_mining.rs")],
    run,
};
