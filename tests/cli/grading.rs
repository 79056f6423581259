//! `rddlab check` on a lab.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use quick_xml::{Reader, events::Event};
use serde_json::json;

use crate::support::Workdir;

const LAB: &str = r#"
program = "job.py"
grading.hidden = "staff/checks.toml"

[[check]]
name = "small"
points = 1.5
set.args = ["small.txt"]
expect.output = 6

[[check]]
name = "one job"
hint = "Count the actions."
set.args = ["small.txt"]
expect.jobs = "<= 1"

[[check]]
name = "crash"
set = { args = ["large.txt"], fault = [{ node = 1, at = "50%" }] }
expect = { output = 60, faults = 1 }
"#;
const HIDDEN: &str = r#"
[[check]]
name = "unseen"
points = 4
set.args = ["staff/unseen.txt"]
expect.output = { file = "staff/answer.txt" }
"#;
const START: &str =
    "import os, sys\nfrom pyspark import SparkContext\nnumbers = SparkContext().textFile(sys.argv[1]).map(int)\n";
const FINISH: &str = "print(numbers.sum())\n";

fn lab() -> Workdir {
    let dir = Workdir::with("lab.toml", LAB).and("job.py", format!("{START}{FINISH}"));
    let dir = dir.and("small.txt", "1\n2\n3\n").and("large.txt", "10\n20\n30\n");
    dir.and("staff/checks.toml", HIDDEN).and("staff/unseen.txt", "7\n8\n").and("staff/answer.txt", "\u{feff}15\r\n")
}

/// Right, but for what it does first on the large input.
fn upset_by(statement: &str) -> String {
    format!("{START}if 'large' in sys.argv[1]:\n    {statement}\n{FINISH}")
}

#[test]
fn hidden_checks_count_only_where_their_file_is() {
    let dir = lab();
    dir.succeeds("check lab.toml").prints("ok   small (1.5/1.5)").prints("job.py: 7.5/7.5");
    dir.succeeds("check lab.toml --check unseen").prints("job.py: 4/4");
    assert_eq!(dir.succeeds("run lab.toml --check 3").out, "60\n");
    fs::remove_dir_all(dir.path("staff")).unwrap();
    dir.succeeds("check lab.toml").prints("job.py: 3.5/3.5").says("hidden checks are left out");
}

#[test]
fn a_failed_check_says_what_happened_and_points_at_the_moment() {
    let dir = lab().and("my job.py", format!("{START}numbers.count()\nnumbers.count()\n{FINISH}"));
    let ran = dir.run("check lab.toml 'my job.py' --check 2").exits(1);
    let ran = ran.prints("expected jobs = \"<= 1\", but jobs has 3").prints("hint: Count the actions.");
    let line = ran.out.lines().find_map(|line| line.trim().strip_prefix("see it: rddlab ")).unwrap();
    dir.succeeds(&format!("render {line} --out moment.svg"));

    let (flags, moment) = line.split_once(" --at ").unwrap();
    let second_job_starts = dir.report(&format!("run {flags}"))["jobs"][0]["seconds"].as_f64().unwrap();
    let moment: f64 = moment.trim_end_matches('s').parse().unwrap();
    assert!((moment - second_job_starts).abs() < 0.01, "{moment} against {second_job_starts}");
}

#[test]
fn a_runaway_costs_only_the_check_that_it_runs_away_in() {
    let mut upsets = vec![
        ("sys.exit(3)", "sys.exit(3)"),
        ("sys.exit()", "expected 1 line of output, and got 0"),
        ("os._exit(9)", "ended unexpectedly"),
        ("exec('def')", "SyntaxError"),
        ("os.system('echo hello')", "starts the process `echo hello`"),
    ];
    if cfg!(target_os = "linux") {
        upsets.push(("bytearray(3_000_000_000)", "MemoryError"));
    }
    for (statement, message) in upsets {
        let dir = lab().and("job.py", upset_by(statement));
        dir.run("check lab.toml").exits(1).prints("FAIL crash").prints(message).prints("job.py: 6.5/7.5");
    }
}

#[test]
fn an_endless_loop_is_stopped_in_the_driver_and_in_a_task() {
    for statement in ["while True: pass", "numbers.foreach(lambda _: sum(iter(int, 1)))"] {
        let dir = lab().and("job.py", upset_by(statement));
        dir.run("check lab.toml --check crash --set grading.timeout=1s").exits(1).prints("endless loop");
    }
}

#[cfg(unix)]
#[test]
fn no_process_or_folder_outlives_a_run_its_time_out_or_the_marker() {
    let alive = "import os\nos.write(3, b'\\n')\n";
    // One long call of compiled code, during which Python cannot notice that the marker has gone.
    const SPIN: &str = "sum(iter(int, 1))";
    for (rest, timeout, signal) in
        [("", 300, None), (SPIN, 5, None), (SPIN, 300, Some("INT")), (SPIN, 300, Some("KILL"))]
    {
        let dir = lab().and("job.py", format!("{alive}{rest}"));
        let marker = dir.command(&format!("check lab.toml --check small --set grading.timeout={timeout}s"));
        // A submission may not open a file outside its folder for writing, so it inherits the pipe.
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"exec "$0" "$@" 3>"$ALIVE""#]).arg(marker.get_program()).args(marker.get_args());
        dir.leaves_nothing(shell.current_dir(dir.path("")), signal);
    }
}

#[cfg(unix)]
#[test]
fn in_a_class_a_run_that_was_out_of_time_gets_a_second_try() {
    // Its runs share the file's position, so only the first finds something to read.
    let slow_once = format!("{START}while os.read(3, 1): sum(iter(int, 1))\n{FINISH}");
    let dir = lab().and("slow.py", slow_once).and("byte", "x");
    let marker = dir.command("check lab.toml slow.py job.py --check small --set grading.timeout=8s");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"exec "$0" "$@" 3<byte"#]).arg(marker.get_program()).args(marker.get_args());
    let done = shell.current_dir(dir.path("")).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
}

#[test]
fn results_are_on_disk_while_a_later_check_still_runs() {
    let dir = lab().and("job.py", upset_by("while True: pass"));
    let mut command = dir.command("check lab.toml --gradescope results.json --set grading.timeout=5min");
    let mut grader = command.env("TMPDIR", dir.path("staff")).stdout(Stdio::null()).spawn().unwrap();
    let (started, first_passed) = (Instant::now(), || dir.json("results.json")["tests"][0]["status"] == "passed");
    while !(dir.path("results.json").exists() && first_passed()) && started.elapsed() < Duration::from_secs(120) {
        thread::sleep(Duration::from_millis(50));
    }
    grader.kill().and_then(|()| grader.wait()).unwrap();
    let tests = &dir.json("results.json")["tests"];
    assert_eq!((&tests[0]["score"], &tests[2]["score"]), (&json!(1.5), &json!(0.0)));
    assert_eq!(tests[2]["output"], "marking stopped before this check ran");
    assert_eq!((&tests[0]["visibility"], &tests[3]["visibility"]), (&json!("visible"), &json!("after_published")));
}

#[test]
fn a_submission_finds_its_input_and_nothing_else_of_the_lab() {
    let list = "raise SystemExit(sorted(os.path.join(top, name) for top, _, names in os.walk('.') for name in names))";
    let dir = lab().and("mine.py", format!("{START}{list}"));
    let ran = dir.run("check lab.toml mine.py --check unseen").exits(1).prints("mine.py'").prints("unseen.txt'");
    assert!(["answer.txt", "checks.toml", "small.txt"].iter().all(|name| !ran.out.contains(name)), "{}", ran.out);
}

#[test]
fn a_class_gives_one_table_which_is_the_same_on_any_number_of_cores() {
    let right = format!("{START}{FINISH}");
    let notebook = json!({"cells": [{"cell_type": "code", "source": right}]}).to_string();
    let dir = lab().and("class/ada.py", &right).and("class/bo.ipynb", notebook).and("class/cy.py", "print 6");
    let dir = dir.and("class/di/work/job.py", "import helper").and("class/di/work/helper.py", &right);
    let dir = dir.and("class/ed.zip", "").and("class/flo/notes.txt", "").and("class/.DS_Store", "");
    dir.run("check lab.toml class --csv marks.csv").exits(1).prints("6 marked, 3 with full marks");
    let table = dir.read("marks.csv");
    let starts = [
        "submission,score,out of,small,one job,crash,unseen,first failure",
        "ada.py,7.5,7.5,1.5,1,1,4,",
        "bo.ipynb,7.5,",
        "cy.py,0,7.5,0,0,0,0,",
        "di,7.5,",
        "ed.zip,0,",
        "flo,0,7.5,0,0,0,0,there is no file named job.py here",
    ];
    assert_eq!(table.lines().count(), starts.len());
    assert!(table.lines().zip(starts).all(|(row, start)| row.starts_with(start)), "{table}");
    dir.command("check lab.toml class --csv again.csv").env("RAYON_NUM_THREADS", "1").output().unwrap();
    assert_eq!(dir.read("again.csv"), table);
    for handed_in in ["ada.py", "ed.zip"] {
        dir.run(&format!("check lab.toml class --csv class/{handed_in}")).exits(2).says("already reads");
    }
    dir.run("check lab.toml class --gradescope r.json").exits(2).says("one submission");
}

#[test]
fn a_students_text_stays_text() {
    let dir = lab().and("class/=1+1&.py", r#"print('</failure><b>]]>&\x00\x1b\uffff')"#);
    dir.run("check lab.toml class --check small --csv m.csv --junit j.xml --gradescope g.json").exits(1);
    assert!(dir.read("m.csv").contains("\n'=1+1&.py,0,"));
    let test = &dir.json("g.json")["tests"][0];
    assert!(test["output"].as_str().unwrap().contains("<b>") && test["output_format"] == "text");

    let xml = dir.read("j.xml");
    assert!(xml.contains("&lt;b&gt;") && xml.contains("=1+1&amp;.py") && !xml.contains(['\0', '\x1b', '\u{ffff}']));
    let (mut reader, mut opened) = (Reader::from_str(&xml), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(_) => opened += 1,
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(opened, ["testsuites", "testsuite", "testcase", "properties", "failure"].len());
}

#[test]
fn nobody_gets_zero_for_a_broken_lab_or_machine() {
    let dir = lab();
    let output =
        dir.command("check lab.toml --csv marks.csv").env("PYSPARK_PYTHON", "no-such-python").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    dir.run("check lab.toml --set check.0.expect.shufles=1").exits(2).says("did you mean `shuffles`");
    dir.run("check lab.toml --check smal").exits(2).says("did you mean `small`");
    dir.run("check lab.toml nobody.py").exits(2).says("no file");
    lab().and("staff/checks.toml", "# to do").run("check lab.toml").exits(2).says("holds no check");
    lab().and("staff/answer.txt", "\n").run("check lab.toml").exits(2).says("answer.txt").says("is empty");
    fs::remove_file(dir.path("staff/answer.txt")).unwrap();
    dir.run("check lab.toml --csv marks.csv").exits(2).says("answer.txt");
    assert!(!dir.path("marks.csv").exists());
}

#[test]
fn output_is_compared_without_regard_to_order_spacing_or_the_last_digits() {
    let dir = Workdir::with("job.py", "import sys\nprint(*sys.argv[1:], sep='\\n')");
    for (wanted, printed, holds) in [
        (r#"["a 1", "b 2.5"]"#, vec!["b\t2.5000001", "", " a  1.0"], true),
        (r#"["a 1", "b 2.5"]"#, vec!["a 1", "b 2.5001"], false),
        (r#"["a 1", "a 1", "b 2"]"#, vec!["a 1", "b 2", "b 2"], false),
        (r#"["a 1", "b 2"]"#, vec!["a 2", "b 1"], false),
        (r#""a 1\rb 2\r""#, vec!["b 2", "a 1"], true),
        ("90071992547409930", vec!["90071992547409931"], false),
        (r#"["1.0 5.0", "1.0000001 3.0"]"#, vec!["1.0000001 5.0", "1.0 3.0"], true),
        (r#"{ lines = "0.5", tolerance = 0.01 }"#, vec!["0.509"], true),
        (r#"{ lines = "0.5", tolerance = 0.01 }"#, vec!["nan"], false),
        (r#"{ lines = ["a", "b"], ordered = true }"#, vec!["b", "a"], false),
        (r#""[('a', 1), ('b', 2)]""#, vec!["[('b', 2), ('a', 1)]"], true),
        (r#""[('a', 1), ('b', 2)]""#, vec!["[('b', 1), ('a', 2)]"], false),
    ] {
        fs::write(dir.path("s.toml"), format!("program = 'job.py'\nargs = {printed:?}\nexpect.output = {wanted}"))
            .unwrap();
        assert_eq!(dir.run("check s.toml").code, i32::from(!holds), "{wanted} against {printed:?}");
    }
}

#[test]
fn scenarios_that_are_no_labs_give_junit_too() {
    let dir = Workdir::with("s.toml", "workload = 'figure-5'\nexpect.shuffles = 0");
    dir.run("check figure-5 s.toml --junit j.xml").exits(1).prints("see it: rddlab s.toml --at ");
    assert!(dir.read("j.xml").contains(r#"<testsuites name="rddlab" tests="2" failures="1""#));
}

#[test]
fn the_gradescope_package_marks_a_submission_and_closes_its_secrets() {
    let linux = [&b"\x7fELF"[..], &[0; 14], &[0x3e, 0]].concat();
    let dir = lab().and(".linux", linux).and(".windows", "MZ");
    dir.run("package lab.toml --binary .windows").exits(2).says("Linux");
    dir.succeeds("package lab.toml --binary .linux").prints("7.5 points, over 1 GB of memory and over 2 min");
    let mut unzip = std::process::Command::new(crate::interpreter::python());
    assert!(
        unzip
            .args(["-m", "zipfile", "-e", "autograder.zip", "source"])
            .current_dir(dir.path(""))
            .status()
            .unwrap()
            .success()
    );
    assert!(dir.path("source/setup.sh").exists());

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        // As Gradescope runs it, but here, and without the other user, which takes root.
        let script = dir.read("source/run_autograder").replace("cd /autograder", "");
        let script = script.replace("--user rddlab-student", "").replace("PYSPARK_PYTHON=/usr/bin/python3", "");
        let script = script.replace("/usr/local/bin/rddlab", "\"$0\"");
        let dir = dir.and("submission/mine.py", format!("{START}{FINISH}"));
        let dir = dir.and("results/stdout", "").and("submission_metadata.json", "{}");
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", &script, env!("CARGO_BIN_EXE_rddlab")]).current_dir(dir.path(""));
        assert!(bash.output().unwrap().status.success());
        assert_eq!(dir.json("results/results.json")["tests"][3]["score"], 4.0);
        for secret in ["source", "results", "submission_metadata.json"] {
            assert_eq!(fs::metadata(dir.path(secret)).unwrap().permissions().mode() & 0o077, 0, "{secret}");
        }
    }
}

#[test]
fn a_package_never_leaves_out_the_hidden_checks() {
    for hidden in ["../checks.toml", ".staff/checks.toml"] {
        let dir = Workdir::with("lab/lab.toml", LAB.replace("staff/checks.toml", hidden)).and("lab/job.py", "");
        let dir = dir.and(&format!("lab/{hidden}"), "[[check]]\nname = 'unseen'");
        dir.run("package lab/lab.toml").exits(2).says("would lack").says("checks.toml");
    }
}

#[test]
fn results_never_replace_a_file_that_a_glob_or_a_computed_path_reads() {
    let dir = lab().and("lab.toml", LAB.replace("large.txt", "data/*")).and("data/part", "60\n").and("old.xml", "");
    dir.run("check lab.toml --csv data/part").exits(2).says("already reads");
    let dir = dir.and("reader.py", "open('data/' + 'part').read()").and("idle.py", "");
    dir.run("check idle.py reader.py --junit data/part").exits(2).says("would replace");
    assert_eq!(dir.read("data/part"), "60\n");
    dir.succeeds("check idle.py reader.py --junit old.xml");
    assert!(dir.read("old.xml").contains(r#"tests="2" failures="0""#));
}
