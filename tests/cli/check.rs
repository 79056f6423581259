use rddlab::{
    lab::{self, Lab},
    scenario::{Draft, Override},
    trace::{EventKind, file},
    units::Bytes,
};

use crate::support::{PAGERANK, Workdir, scenario, simulate};

#[test]
fn every_form_of_expectation_can_hold_and_can_fail() {
    let lab = Lab::default();
    for (right, wrong) in [
        ("tasks = 13", "tasks = 12"),
        ("tasks = \"<= 13\"", "tasks = \"< 13\""),
        ("tasks = \">= 13, < 14\"", "tasks = \">= 1, != 13\""),
        ("tasks = \"within 10% of 14\"", "tasks = \"within 5% of 14\""),
        ("status = \"ok\"", "status = \"!= ok\""),
        ("seconds = \"> 1s\"", "seconds = \"> 1 day\""),
        ("bytes.shuffled = \"within 1% of 700 MB\"", "bytes.shuffled = \"> 1 GB\""),
        ("jobs = 2", "jobs = 3"),
        ("measured = false", "measured = true"),
        ("notes = 0", "notes = 1"),
        ("jobs.1.stages = [3, 4]", "jobs.1.stages = [4, 3]"),
        ("\"jobs[-1].skipped\" = 1", "jobs.7.skipped = 0"),
        ("seconds = \"< 0.9 * hadoop.seconds\"", "seconds = \"< 0.001 * hadoop.seconds\""),
        ("answer = \"== hadoop.answer\"", "answer = \"!= hadoop.answer\""),
        ("hadoop.bytes.replicated = \"> 0\"", "bytes.replicated = \"> 0\""),
        ("\"two nodes\".nodes = 2", "\"two nodes\".nodes = \"nodes\""),
        ("seconds = \"without_faults.seconds\"", "losses = \"> 0\""),
    ] {
        let compare = r#"compare = ["hadoop", { name = "two nodes", set = { cluster.nodes = 2 } }]"#;
        let unmet =
            |line| lab.check(&scenario(&format!("workload = \"figure-5\"\n{compare}\n[expect]\n{line}"))).unwrap();
        assert_eq!(unmet(right), [], "{right}");
        assert_eq!(unmet(wrong).len(), 1, "{wrong}");
    }
}

#[test]
fn an_unmet_expectation_exits_1_with_its_line_and_what_happened() {
    let dir = Workdir::with("s.toml", "workload = \"figure-5\"\n[expect]\nevictions = 0\ntasks = \"<= 3\"\n");
    let ran = dir.run("check s.toml").exits(1).prints("s.toml:4: expected tasks = \"<= 3\", but tasks is 13");
    assert!(!ran.out.contains("evictions"));
    dir.succeeds("check s.toml --set expect.tasks=13");
}

#[test]
fn a_run_that_fails_passes_only_if_that_was_expected() {
    let doomed = format!("{PAGERANK}\n[[fault]]\nkind = \"driver-crash\"\n");
    let dir = Workdir::with("a.toml", &doomed).and("b.toml", format!("{doomed}[expect]\nstatus = \"failed\""));
    dir.run("check a.toml b.toml").exits(1).prints("FAIL a.toml").prints("ok   b.toml").prints("1 passed, 1 failed");
}

#[test]
fn bad_input_in_one_file_does_not_hide_the_others() {
    Workdir::with("bad.toml", "seed = 1").run("check bad.toml figure-5").exits(2).prints("ok   figure-5");
}

#[test]
fn a_sound_trace_passes_and_an_impossible_one_exits_1() {
    let dir = Workdir::new();
    let (mut trace, _) = simulate(PAGERANK);
    file::save(&trace, &dir.path("good.rddtrace")).unwrap();
    let EventKind::RunStarted(run) = &mut trace.events[0].kind else { panic!("a trace starts with its run") };
    run.nodes.iter_mut().for_each(|node| node.cache = Bytes(1));
    file::save(&trace, &dir.path("bad.rddtrace")).unwrap();

    dir.succeeds("check good.rddtrace");
    dir.succeeds("run figure-5 --trace any.name");
    dir.succeeds("check any.name");
    dir.run("check bad.rddtrace").exits(1).prints("FAIL bad.rddtrace").prints("event ");
    dir.run("check good.rddtrace --fault crash:1@50%").exits(2).says("finished run");
}

#[test]
fn an_expectation_on_a_run_that_is_not_compared_stops_only_check() {
    let dir = Workdir::with("s.toml", "workload = \"figure-5\"\ncompare = [\"hadoop\"]\nexpect.hadoop.jobs = 2");
    dir.succeeds("check s.toml");
    dir.succeeds("compare s.toml --strategies restart");
    dir.run("check s.toml --set compare=restart").exits(2).says("no compared run `hadoop`");
}

#[test]
fn the_reports_lineage_table_is_not_taken_for_a_compared_strategy() {
    let fields = "lineage = { rdds = '> 5', bytes = '> 0', data_bytes = '> 0', seconds = '< hadoop.seconds' }";
    let text = format!("workload = 'figure-5'\ncompare = ['lineage', 'hadoop']\n[expect]\n{fields}");
    Workdir::with("s.toml", text).succeeds("check s.toml").prints("4 expectations");
}

#[test]
fn a_near_miss_shows_the_digits_that_differ() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let seconds = dir.report("run s.toml")["seconds"].as_f64().unwrap();
    let ran = dir.run(&format!("check s.toml --set expect.seconds={seconds:.1}")).exits(1);
    ran.prints(&format!("seconds is {seconds} (")).prints("within 1% of");
}

#[test]
fn a_number_keeps_its_tolerance_before_a_full_stop_or_a_unit() {
    for (printed, expected, holds) in [
        ("rank: 1.43130001.", "rank: 1.4313.", true),
        ("rank: 1.44.", "rank: 1.4313.", false),
        ("1.43130001km", "1.4313km", true),
        ("1.4313km", "1.4313m", false),
        ("There are 10000001.", "There are 10000000.", false),
        ("[3. 4.]", "[3.0000001 4.0]", true),
        ("10.0.0.1.", "10.0.0.10.", false),
    ] {
        let dir = Workdir::with("line.txt", printed).and("s.toml", "workload = 'sort'\ninput.path = 'line.txt'");
        let draft = Draft::open(dir.path("s.toml")).unwrap();
        let lines = Override::List { key: "expect.output".into(), values: vec![expected.into()] };
        let unmet = Lab::default().check(&lab::prepare(&draft.with([lines])).unwrap()).unwrap();
        assert_eq!(unmet.is_empty(), holds, "{printed}: {unmet:?}");
    }
}
