use std::process::Stdio;

use crate::support::{PAGERANK, Workdir, number};

const COUNT: &str = "workload = \"word-count\"\n[input]\npath = \"words.txt\"\n";
const WORDS: &str = "to be or\nnot to be\nto\n";
const COUNTS: &str = "to 3\nbe 2\nnot 1\nor 1\n";

#[test]
fn stdout_holds_the_programs_output_and_nothing_else() {
    let dir = Workdir::with("count.toml", COUNT).and("words.txt", WORDS);
    for flags in ["", "--strategy hadoop", "--fault crash:1@50%", "--strategy hadoop --fault crash:busiest@50%"] {
        assert_eq!(dir.succeeds(&format!("run count.toml {flags}")).says("finished in").out, COUNTS, "{flags}");
    }
}

#[test]
fn a_path_starts_from_the_scenario_in_a_file_and_from_here_on_the_command_line() {
    let dir = Workdir::with("é lab/count.toml", COUNT).and("é lab/words.txt", WORDS).and("words.txt", "here\n");
    assert_eq!(dir.succeeds("run 'é lab/count.toml'").out, COUNTS);
    assert_eq!(dir.succeeds("run 'é lab/count.toml' --set input.path=words.txt").out, "here 1\n");
    assert_eq!(dir.succeeds("run word-count --set input.path=words.txt").out, "here 1\n");
}

#[test]
fn a_scenario_saved_on_windows_reads_the_same() {
    let dir = Workdir::with("count.toml", format!("\u{feff}{}", COUNT.replace('\n', "\r\n"))).and("words.txt", WORDS);
    assert_eq!(dir.succeeds("run count.toml").out, COUNTS);
}

#[test]
fn capitals_in_a_name_and_quotes_round_a_number_change_nothing() {
    let loose = PAGERANK.replace("pagerank", "PageRank").replace("= 3", "= \"3\"").replace("= 1", "= \" 1\"");
    let dir = Workdir::with("clean.toml", PAGERANK).and("loose.toml", loose);
    let clean = dir.report("run clean.toml --strategy hadoop --fault crash:busiest@5s");
    assert_eq!(dir.report("run clean.toml --fault crash:n2@5s")["faults"][0]["node"], 2);
    assert_eq!(dir.report("run loose.toml --strategy Hadoop --fault Crash:Busiest@5S"), clean);
}

#[test]
fn the_report_of_figure_5_has_four_tasks_then_three_and_a_skipped_stage() {
    let report = Workdir::new().report("run figure-5");
    assert_eq!(
        (&report["format"], &report["status"], &report["strategy"]),
        (&1.into(), &"ok".into(), &"lineage".into())
    );
    assert_eq!(report["jobs"][1]["stages"], serde_json::json!([3, 4]));
    assert_eq!(report["jobs"][1]["skipped"], 1);
    assert_eq!((&report["tasks"], &report["recomputed_tasks"]), (&13.into(), &0.into()));
    assert_eq!(report["bytes"]["replicated"], 0);
}

#[test]
fn the_reports_times_add_up() {
    let dir = Workdir::with("s.toml", PAGERANK);
    for strategy in ["lineage", "hadoop"] {
        let report = dir.report(&format!("run s.toml --strategy {strategy} --fault crash:1@50%"));
        let seconds = number(&report["seconds"]);
        let spent: f64 = report["seconds_spent"].as_object().unwrap().values().map(number).sum();
        assert!((spent - seconds).abs() < 1e-6, "{spent} of {seconds}");
        let jobs: f64 = report["jobs"].as_array().unwrap().iter().map(|job| number(&job["seconds"])).sum();
        assert!((jobs - seconds).abs() < 1e-6, "{jobs} of {seconds}");
        let iterations: Vec<_> = report["iterations"].as_array().unwrap().iter().map(number).collect();
        assert_eq!(iterations.len(), 3);
        assert!(iterations.iter().all(|round| *round > 0.0) && iterations.iter().sum::<f64>() < seconds);
    }
}

#[test]
fn set_reaches_every_table() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let report = dir.report("run s.toml --set cluster.nodes=7 --set params.iterations=2 --set seed=9 --set title=2027");
    assert_eq!((&report["nodes"], &report["seed"], &report["title"]), (&7.into(), &9.into(), &"2027".into()));
    assert_eq!(report["iterations"].as_array().unwrap().len(), 2);

    let seconds = |flags: &str| number(&dir.report(&format!("run s.toml {flags}"))["seconds"]);
    let plain = seconds("");
    assert!(seconds("--set cluster.disk=1MB/s") > 2.0 * plain);
    assert!(seconds("--set costs.spark_task=60s") > plain + 60.0);
    assert!(seconds("--set cluster.profile=cloud") < plain);
    assert!(seconds("--set cluster.node.id=0 --set cluster.node.speed=0.1") > 2.0 * plain);
}

#[test]
fn one_thread_and_many_write_the_same_files() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let files = ["1", "4"].map(|threads| {
        let mut command = dir.command("run s.toml --fault crash:busiest@60% --trace t.rddtrace --report r.json");
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        (std::fs::read(dir.path("t.rddtrace")).unwrap(), dir.read("r.json"))
    });
    assert!(files[0] == files[1]);
}

#[test]
fn a_cluster_with_every_node_dead_fails_and_still_leaves_its_report_and_trace() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let crashes: String = (0..4).map(|node| format!(" --fault crash:{node}@50%")).collect();
    let ran = dir.run(&format!("run s.toml{crashes} --report r.json --trace t.rddtrace")).exits(1).says("failed");
    assert_eq!(ran.out, "");
    assert_eq!(dir.json("r.json")["status"], "failed");
    dir.succeeds("check t.rddtrace");
}

#[test]
fn a_closed_pipe_is_no_error_and_the_report_is_still_written() {
    let dir = Workdir::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = dir.command("run word-count --report r.json").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(dir.json("r.json")["status"], "ok");
}

#[test]
fn a_title_cannot_drive_the_terminal() {
    let dir = Workdir::with("s.toml", "title = \"a\\u001b[2Jb\"\nworkload = \"figure-5\"");
    assert!(!dir.succeeds("run s.toml").err.contains('\u{1b}'));
    assert!(!dir.succeeds("compare s.toml --strategies lineage").out.contains('\u{1b}'));
}

#[test]
fn list_names_what_can_be_typed() {
    let dir = Workdir::new();
    dir.succeeds("list").prints("pagerank-loses-a-node").prints("word-count");
    dir.succeeds("list params").prints("iterations = 10");
    dir.succeeds("list strategies").prints("hadoop-binmem");
    dir.succeeds("list faults").prints("factor=5");
    dir.succeeds("list settings").prints("spark.locality_wait");
}
