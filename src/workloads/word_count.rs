//! The commonest words of a text.

use std::cmp::Reverse;

use super::{Args, Param, Workload, input};
use crate::api::{Auto, Context, Growth, Result, Text};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let lines = input::text(sc, args)?;
    let words = lines.flat_map_into(|line, words| words.extend(line.split_whitespace().map(Text::new)));
    let pairs = words.named("words").map(|word| (word, 1_u64)).named("pairs");
    let counts = pairs.reduce_by_key(|a, b| a + b, Auto).named("counts");
    // More text repeats the same words.
    counts.with_growth(Growth::Bounded);

    let top = args.count("top") as usize;
    for (word, count) in counts.take_ordered(top, |(word, count)| (Reverse(*count), word.clone()))? {
        sc.print(format!("{word} {count}"));
    }
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "word-count",
    summary: "The commonest words of a text",
    input: input::TEXT,
    params: &[Param::top(10), Param::partitions(8), Param::rows(2_000)],
    source: &[source!("word_count.rs")],
    run,
};
