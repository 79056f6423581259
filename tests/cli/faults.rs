use std::collections::{BTreeMap, BTreeSet};

use rddlab::{
    lab::Lab,
    trace::{BlockId, DropReason, EventKind, FaultKind, Moment},
    units::{Bytes, NodeId, SimSpan, StageId},
};

use crate::support::{PAGERANK, Workdir, number, scenario, simulate};

fn with_fault(lines: &str) -> String {
    format!("{PAGERANK}\n[[fault]]\n{lines}\n")
}

#[test]
fn every_kind_of_fault_needs_only_its_name_a_node_and_a_moment() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let answer = dir.report("run s.toml")["answer"].clone();
    for kind in FaultKind::defaults() {
        let options = if matches!(kind, FaultKind::RandomCrashes { .. }) { ",mtbf=1min,lasts=5s" } else { "" };
        let flags = format!("--set cluster.racks=2 --fault {}:1@30%{options} --report r.json", kind.name());
        let ran = dir.run(&format!("run s.toml {flags}"));
        let report = dir.json("r.json");
        assert_eq!(report["faults"][0]["kind"], if options.is_empty() { kind.name() } else { "crash" });
        if kind == FaultKind::DriverCrash {
            ran.exits(1);
        } else {
            ran.exits(0);
            assert_eq!(report["answer"], answer, "{}", kind.name());
        }
    }
}

#[test]
fn options_and_moments_reach_the_engine() {
    let (trace, _) =
        simulate(&with_fault("kind = \"slow\"\nnode = 2\nat = \"stage 1 at 50%\"\nfactor = 8\nlasts = \"2 min\""));
    let fault = &trace.run().unwrap().faults[0];
    assert_eq!(fault.kind, FaultKind::Slow { factor: 8.0, lasts: Some(SimSpan::from_seconds(120.0)) });
    assert_eq!((fault.node, fault.at), (NodeId(2), Moment::Stage(StageId(1), 0.5)));
}

#[test]
fn half_way_is_half_of_the_same_strategys_run_without_faults() {
    let dir = Workdir::with("s.toml", PAGERANK);
    for strategy in ["lineage", "hadoop"] {
        let baseline = number(&dir.report(&format!("run s.toml --strategy {strategy}"))["seconds"]);
        let faulted = dir.report(&format!("run s.toml --strategy {strategy} --fault crash:1@50%"));
        assert!((number(&faulted["faults"][0]["seconds"]) - baseline / 2.0).abs() < 1e-6);
    }
}

#[test]
fn the_report_counts_what_a_crash_destroyed() {
    let (trace, report) = simulate(&with_fault("node = 1\nat = \"iteration 3\""));
    let lost = |wanted: fn(&BlockId) -> bool| {
        let dropped = |kind: &EventKind| matches!(kind, EventKind::Dropped { data, reason: DropReason::Lost, .. } if wanted(data));
        trace.events.iter().filter(|event| dropped(&event.kind)).count() as u64
    };
    let fault = &report.faults[0];
    assert_eq!((fault.kind.as_str(), fault.node), ("crash", Some(NodeId(1))));
    assert_eq!(fault.lost_blocks, 1, "four partitions of links lie on four nodes");
    assert_eq!(fault.lost_map_outputs, lost(|data| matches!(data, BlockId::MapOutput { .. })));
    assert_eq!(fault.detected.map(|detected| (detected - fault.seconds).round()), Some(3.0));
    assert!(report.recomputed_tasks > 0 && report.recomputed_seconds > 0.0);
}

#[test]
fn the_busiest_node_is_the_one_with_most_to_lose() {
    let text = with_fault("node = \"busiest\"\nat = \"iteration 2\"\n[[cluster.node]]\nid = 2\ncores = 8\nspeed = 4");
    let (trace, report) = simulate(&text.replace("partitions = 4", "partitions = 12"));
    let mut held = BTreeMap::<NodeId, Bytes>::new();
    for event in trace.events.iter().take_while(|event| !matches!(event.kind, EventKind::FaultFired { .. })) {
        if let EventKind::Stored { node, data: BlockId::Rdd { .. } | BlockId::MapOutput { .. }, bytes, .. } = event.kind
        {
            *held.entry(node).or_default() += bytes;
        }
    }
    assert_eq!(held.iter().max_by_key(|(_, bytes)| **bytes).map(|(node, _)| *node), Some(NodeId(2)));
    assert_eq!(report.faults[0].node, Some(NodeId(2)));
}

#[test]
fn compared_runs_lose_the_same_nodes_and_two_faults_take_two() {
    let compare = r#"compare = ["lineage", "hadoop", { name = "big", set = { cluster.nodes = 9 } }]"#;
    let mut first_losses = BTreeSet::new();
    for seed in 1..=4 {
        let faults = with_fault("node = \"random\"\nat = \"20%\"\n[[fault]]\nnode = \"busiest\"\nat = \"40%\"");
        let traces = Lab::default().traces(scenario(&format!("seed = {seed}\n{compare}\n{faults}")).runs()).unwrap();
        let nodes = traces.iter().map(|trace| Vec::from_iter(trace.run().unwrap().faults.iter().map(|it| it.node)));
        let nodes = Vec::from_iter(BTreeSet::from_iter(nodes));
        assert_eq!(nodes.len(), 1, "{nodes:?}");
        assert_ne!(nodes[0][0], nodes[0][1]);
        first_losses.insert(nodes[0][0]);
    }
    assert!(first_losses.len() > 1, "the seed chooses the random node");
}

#[test]
fn a_node_that_joins_can_be_named_by_a_later_fault() {
    let report = Workdir::with("s.toml", PAGERANK).report("run s.toml --fault join@10% --fault crash:4@50%");
    assert_eq!(report["faults"][1]["node"], 4);
}

#[test]
fn a_fault_whose_moment_never_comes_is_a_warning_that_fails_check() {
    let dir = Workdir::with("s.toml", with_fault("node = 1\nat = \"iteration 9\""));
    dir.succeeds("run s.toml").says("warning: the fault crash:1@iteration 9 never fired");
    dir.run("check s.toml").exits(1).prints("never fired");
    dir.succeeds("check s.toml --set fault=[]");
    dir.succeeds("check s.toml --set fault.at=50%");
}

#[test]
fn a_share_of_the_cache_holds_that_share_of_what_the_program_keeps() {
    let kept = |cache: &str| {
        let dag = "[[rdd]]\nname = \"A\"\npartitions = 16\nstorage_level = \"MEMORY_ONLY\"\n[[action]]\ntimes = 2";
        let (_, report) = simulate(&format!("[cluster]\ncache = \"{cache}\"\n{dag}"));
        (report.cache_hits, report.not_admitted > 0)
    };
    assert_eq!(kept("100%"), (16, false));
    assert_eq!(kept("75%"), (12, true));
    assert_eq!(kept("25%"), (4, true));
    assert_eq!(kept("0%"), (0, true));
}

#[test]
fn random_crashes_without_end_stop_at_their_own_limit() {
    let dir = Workdir::with("job.py", "import time\ntime.sleep(1e9)");
    dir.run("run job.py --fault random-crashes@0s,mtbf=1s").exits(1).says("raise their mtbf");
}

#[test]
fn a_task_sent_to_a_dead_node_was_not_destroyed_while_it_ran() {
    let report = Workdir::new().report("run word-count --fault crash:1@0s");
    assert!(number(&report["failed_tasks"]) > 0.0 && report["faults"][0]["lost_tasks"] == 0, "{report}");
}

#[test]
fn a_crash_passes_over_nodes_that_hold_only_empty_partitions() {
    for full in 0..3 {
        let program = format!(
            "from pyspark import SparkContext
few = SparkContext().range(3, numSlices=3).filter(lambda n: n == {full}).cache()
for _ in range(3): few.count()"
        );
        let report = Workdir::with("job.py", program)
            .report("run job.py --set cluster.nodes=3 --set cluster.cores=1 --fault crash");
        assert!(number(&report["faults"][0]["lost_bytes"]) > 0.0, "{}", report["faults"]);
    }
}
