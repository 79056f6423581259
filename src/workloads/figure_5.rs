//! The lineage of the RDD paper's Figure 5. With B in memory, the job on G runs two of its three stages.

use rand::RngExt;

use super::{Args, Workload};
use crate::{
    api::{Context, Random, Result},
    units::Bytes,
};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let size = args.size.unwrap_or(Bytes(700_000_000));
    let file = |parts: u64| sc.standing_for(Bytes((size.0 / 7 * parts).max(1)));

    let a = file(3).generate(3, pairs).named("A");
    let b = a.group_by_key(3).cache().named("B");
    sc.print(format!("B has {} keys", b.count()?));

    let c = file(2).generate(2, pairs).named("C");
    let d = c.map(|(key, value)| (key, value * 10)).named("D");
    let e = file(2).generate(2, pairs).named("E");
    let f = d.union(&e).named("F");
    let g = b.join(&f, 3).named("G");
    sc.print(format!("G has {} records", g.count()?));
    Ok(())
}

/// A partition of letters with digits.
fn pairs(_: u32, random: &mut Random) -> Vec<(char, u32)> {
    (0..24).map(|_| (random.random_range('a'..='x'), random.random_range(1..=9))).collect()
}

pub const WORKLOAD: Workload = Workload {
    name: "figure-5",
    summary: "The three stages of the paper's Figure 5, one of them skipped",
    input: "",
    params: &[],
    source: &[source!("figure_5.rs")],
    run,
};
