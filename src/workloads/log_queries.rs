//! Questions asked one after another of a log of page views, which is loaded once. Each scans all of it.

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result, charge};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let log = input::page_views(sc, args)?.rdd.named("log");
    if args.flag("cache") {
        log.cache();
    }
    sc.print(format!("rows {}", log.count()?));

    let total = log.map(|page| page.views).sum()?;
    sc.print(format!("views of all pages {total}"));

    let title = args.text("title").to_owned();
    let exact = log.filter(move |page| page.title == title).named("exact");
    sc.print(format!("views of {} {}", args.text("title"), exact.map(|page| page.views).sum()?));

    let word = args.text("word").to_owned();
    let partial = log.filter(move |page| contains(&page.title, &word)).named("partial");
    sc.print(format!("views of titles with {} {}", args.text("word"), partial.map(|page| page.views).sum()?));
    Ok(())
}

fn contains(title: &str, word: &str) -> bool {
    // A comparison at each place where the word could start.
    charge(title.len().saturating_sub(word.len()) as f64);
    title.contains(word)
}

pub const WORKLOAD: Workload = Workload {
    name: "log-queries",
    summary: "Interactive scans of a log held in memory",
    input: input::PAGE_VIEWS,
    params: &[
        Param::text("title", "Main_Page", "the title to match exactly"),
        Param::text("word", "Main", "the text to look for inside titles"),
        Param::flag("cache", true, "keep the log in memory"),
        Param::partitions(8),
        Param::rows(4_000),
    ],
    source: &[source!("log_queries.rs")],
    run,
};
