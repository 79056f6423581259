//! Small scenarios, and ways to run them.

use rddlab::{
    lab::Lab,
    scenario::{Draft, Override, Scenario},
    scene::Show,
};

/// Four cached partitions on two one-core nodes, shuffled and counted twice.
pub const TOTALS: &str = r#"title = "Totals"

[cluster]
profile = "blackboard"
nodes = 2
cores = 1

[[rdd]]
name = "lines"
partitions = 4
size = "400 MB"

[[rdd]]
name = "pairs"
parents = ["lines"]
storage_level = "MEMORY_ONLY"

[[rdd]]
name = "totals"
operator = "reduceByKey"
parents = ["pairs"]
partitions = 2

[[action]]
rdd = "totals"
times = 2

[[action]]
rdd = "pairs"
"#;

/// Two RDDs that cannot both stay in the cache of one node.
pub const CROWDED: &str = r#"
cluster = { profile = "blackboard", nodes = 1, cores = 1, cache = "30%" }
rdd = [
    { name = "old", partitions = 4, size = "400 MB", storage_level = "MEMORY_ONLY" },
    { name = "new", partitions = 4, size = "400 MB", storage_level = "MEMORY_ONLY" },
]
action = [{ rdd = "old" }, { rdd = "new" }, { rdd = "old" }]
"#;

pub const PAGERANK: &str = r#"
workload = "pagerank"
params = { rows = 300, iterations = 5, partitions = 4 }
cluster = { nodes = 4, cores = 1 }
"#;

/// Each change is `KEY=VALUE`, or else a fault.
pub fn show(text: &str, changes: &[&str]) -> Show {
    let change = |text: &&str| {
        if text.contains('@') { Override::Fault(text.to_string()) } else { Override::Set(text.to_string()) }
    };
    let scenario =
        Scenario::new(&Draft::typed(text).with(changes.iter().map(change))).unwrap_or_else(|it| panic!("{it}"));
    Show::of(Lab::default().traces(scenario.runs()).unwrap())
}

#[track_caller]
pub fn assert_says(sentences: &[impl AsRef<str>], wanted: &str) {
    let all: Vec<_> = sentences.iter().map(AsRef::as_ref).collect();
    assert!(all.iter().any(|sentence| sentence.contains(wanted)), "nothing says {wanted:?} in {all:#?}");
}
