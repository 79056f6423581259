//! Three queries on the errors in a log, as in section 2.2.1 of the RDD paper.

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result, Text};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let (level, counted, listed) = (args.text("level"), args.text("count"), args.text("list"));

    let lines = input::log(sc, args)?;
    let errors = lines.filter(mentions(level)).cache().named("errors");
    sc.print(format!("{level}: {}", errors.count()?));

    // These two read only the cached errors.
    let count = errors.filter(mentions(counted)).named(counted).count()?;
    sc.print(format!("{level} and {counted}: {count}"));

    let times = errors.filter(mentions(listed)).named(listed).map(time).named("times").collect()?;
    sc.print(format!("{level} and {listed}: {}", times.len()));
    for time in times.iter().take(args.count("top") as usize) {
        sc.print(time);
    }
    Ok(())
}

fn mentions(word: &str) -> impl Fn(&Text) -> bool + use<> {
    let word = word.to_owned();
    move |line| line.contains(&word)
}

/// The fourth field between tabs, or all of a line that has none.
fn time(line: Text) -> Text {
    line.split('\t').nth(3).unwrap_or(&line).into()
}

pub const WORKLOAD: Workload = Workload {
    name: "log-mining",
    summary: "Three queries on the cached errors of a log",
    input: input::LOG,
    params: &[
        Param::text("level", "ERROR", "the lines that hold this text are cached"),
        Param::text("count", "MySQL", "the second query counts the cached lines that hold this"),
        Param::text("list", "HDFS", "the third query lists the times of the cached lines that hold this"),
        Param::top(10),
        Param::partitions(8),
        Param::rows(2_000),
    ],
    source: &[source!("log_mining.rs")],
    run,
};
