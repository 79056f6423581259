//! A word count that is small enough to see every record of.

use super::{Args, Workload};
use crate::api::{Context, Random, Result, Text};

const LINES: [&str; 3] = ["deer bear river", "car car river", "deer car bear"];

fn run(sc: &Context, _: &Args) -> Result<()> {
    let lines = sc.generate_text(3, line).named("lines");
    let words = lines.flat_map(split).named("words");
    let pairs = words.map(|word| (word, 1_u64)).named("pairs");
    let counts = pairs.reduce_by_key(|a, b| a + b, 3).named("counts");
    for (word, count) in counts.collect()? {
        sc.print(format!("{word} {count}"));
    }
    Ok(())
}

/// Each block of the file holds one line.
fn line(block: u32, _: &mut Random) -> String {
    LINES[block as usize].into()
}

fn split(line: Text) -> Vec<Text> {
    line.split(' ').map(Text::new).collect()
}

pub const WORKLOAD: Workload = Workload {
    name: "three-lines",
    summary: "A word count of three lines",
    input: "",
    params: &[],
    source: &[source!("three_lines.rs")],
    run,
};
