use serde_json::Value;

use crate::support::{PAGERANK, Workdir, number};

fn each<'a>(costs: &'a Value, field: &str) -> Vec<&'a str> {
    costs.as_array().unwrap().iter().map(|cost| cost[field].as_str().unwrap()).collect()
}

#[test]
fn with_no_list_all_seven_strategies_run_and_agree() {
    let dir = Workdir::with("s.toml", PAGERANK);
    dir.succeeds("compare s.toml --fault crash:1@50% --report r.json").prints("the same answer");
    let costs = dir.json("r.json");
    let seven = ["lineage", "checkpoint", "auto-checkpoint", "replicate", "restart", "hadoop", "hadoop-binmem"];
    assert_eq!(each(&costs, "strategy"), seven);
    assert_eq!(each(&costs, "answer"), [costs[0]["answer"].as_str().unwrap(); 7]);
}

#[test]
fn it_says_when_a_run_was_too_short_for_a_checkpoint() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let compare = "compare s.toml --strategies lineage,checkpoint --set recovery.checkpoint_interval";
    dir.succeeds(&format!("{compare}=1h")).prints("No checkpoint was added by checkpoint:");
    assert!(!dir.succeeds(&format!("{compare}=1ms")).out.contains("No checkpoint was"));
}

#[test]
fn a_cost_report_is_the_report_of_that_run_and_of_the_run_without_faults() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let mut cost = dir.report("compare s.toml --strategies lineage,hadoop --fault crash:1@50%")[1].take();
    let extras = cost.as_object_mut().unwrap();
    assert_eq!(extras.remove("recovery_check").unwrap(), "same");
    let (mut baseline, _) = (extras.remove("without_faults").unwrap(), extras.remove("losses"));
    assert_eq!(cost, dir.report("run s.toml --strategy hadoop --fault crash:1@50%"));
    let mut real = dir.report("run s.toml --strategy hadoop");
    assert_eq!((&baseline["replayed"], baseline["answer"].is_null()), (&true.into(), true));
    for report in [&mut baseline, &mut real] {
        report
            .as_object_mut()
            .unwrap()
            .retain(|field, _| !["replayed", "answer", "printed", "unknown"].contains(&field.as_str()));
    }
    assert_eq!(baseline, real);
}

#[test]
fn each_fault_is_charged_what_it_added_to_those_before_it() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let seconds = |faults: &str| number(&dir.report(&format!("run s.toml {faults}"))["seconds"]);
    let (late, early) = ("--fault crash:1@80%", "--fault slow:2@10%");
    let (baseline, one, both) = (seconds(""), seconds(early), seconds(&format!("{late} {early}")));
    let costs = dir.report(&format!("compare s.toml --strategies lineage {late} {early}"));
    let losses = costs[0]["losses"].as_array().unwrap().iter();
    let losses: Vec<_> = losses.map(|loss| (number(&loss["faults"][0]), number(&loss["seconds"]))).collect();
    assert_eq!(losses, [(1.0, one - baseline), (0.0, both - one)]);
}

#[test]
fn the_verdict_names_the_winner_and_the_real_cause() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let verdict =
        |line: &str| dir.succeeds(line).out.lines().find(|line| line.contains(" wins in ")).unwrap().to_owned();
    let cause = |line: &str, winner: &str, because: &str| {
        let verdict = verdict(line);
        assert!(verdict.starts_with(winner) && verdict.contains(because), "{verdict}");
    };
    cause("compare s.toml --strategies restart,lineage --fault executor-crash:1@90%", "lineage", "to faults");
    cause("compare s.toml --strategies hadoop,lineage --set input.size=1MB", "lineage", "MapReduce jobs");
    cause("compare s.toml --strategies replicate,lineage --set cluster.network=5MB/s", "lineage", "copies");
}

#[test]
fn named_settings_compare_under_their_names() {
    let text = r#"
        compare = [{ name = "all cached", set = {} }, { name = "no cache", set = { cluster.cache = "0%" } }]
        rdd = [{ name = "A", storage_level = "MEMORY_ONLY" }]
        action = [{ times = 3 }]
    "#;
    let dir = Workdir::with("s.toml", text);
    dir.succeeds("compare s.toml --report r.json").prints("all cached wins").prints("finds 0 partitions in its cache");
    assert_eq!(each(&dir.json("r.json"), "label"), ["all cached", "no cache"]);
    assert_eq!(each(&dir.report("compare s.toml --strategy hadoop"), "strategy"), ["hadoop", "hadoop"]);
}

#[test]
fn a_strategy_on_the_command_line_joins_those_that_the_file_compares() {
    let dir = Workdir::with("s.toml", format!("compare = [\"lineage\", \"hadoop\"]\n{PAGERANK}"));
    assert_eq!(each(&dir.report("compare s.toml --strategy restart"), "label"), ["restart", "lineage", "hadoop"]);
    assert_eq!(each(&dir.report("compare s.toml --strategies restart"), "label"), ["restart"]);
}

#[test]
fn programs_compare_under_their_files_names() {
    let dir = Workdir::with("a.toml", PAGERANK).and("b.toml", PAGERANK.replace("iterations = 3", "iterations = 1"));
    dir.succeeds("compare a.toml b.toml --report r.json").prints("b.toml wins").prints("The answers differ");
    assert_eq!(each(&dir.json("r.json"), "label"), ["a.toml", "b.toml"]);
}

#[test]
fn a_run_that_fails_never_wins() {
    let compare =
        r#"compare = [{ name = "doomed", set = { fault = [{ kind = "driver-crash", at = "1s" }] } }, "hadoop"]"#;
    let ran = Workdir::with("s.toml", format!("{compare}\n{PAGERANK}")).run("compare s.toml").exits(1);
    ran.prints("hadoop wins").prints("because doomed did not finish").says("doomed failed");
}

#[test]
fn a_list_of_one_run_is_not_replaced_by_every_strategy() {
    let reports = Workdir::with("s.toml", format!("compare = ['hadoop']{PAGERANK}")).report("compare s.toml");
    assert_eq!(Vec::from_iter(reports.as_array().unwrap().iter().map(|it| &it["strategy"])), ["hadoop"]);
}
