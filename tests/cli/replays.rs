//! Which runs are real and which are replays, and what is said of each.

use rddlab::{
    lab::{Lab, Request, Update},
    scenario::{Draft, Override},
};
use serde_json::{Value, json};

use crate::support::{PAGERANK, Workdir};

const START: &str = "import os, random, sys, time\nfrom pyspark import SparkContext\nsc = SparkContext()\n";
/// Any crash after the first job destroys something that a later one needs.
const ROUNDS: &str = "for _ in range(4): total = kept.map(lambda pair: pair[1]).sum()\nprint(total)";
const CRASH: &str = "--fault crash:1@50%";

fn job(before: &str, function: &str) -> Workdir {
    let kept = format!("kept = sc.parallelize(range(400), 8).map({function}).reduceByKey(max).mapValues(abs).cache()");
    Workdir::with("job.py", format!("{START}{before}\n{kept}\n{ROUNDS}\n"))
}

fn plain(before: &str) -> Workdir {
    job(before, "lambda n: (n % 40, n)")
}

fn numbers(report: &Value) -> Value {
    json!(
        ["seconds", "tasks", "recomputed_tasks", "bytes", "faults", "jobs", "peak_cached"].map(|field| &report[field])
    )
}

#[test]
fn a_saved_trace_replays_as_its_program_would_run_and_needs_no_python() {
    for (dir, file) in [(plain(""), "job.py"), (Workdir::with("s.toml", PAGERANK), "s.toml")] {
        dir.succeeds(&format!("run {file} --trace t.rddtrace"));
        let changes = [
            "",
            CRASH,
            "--strategy hadoop --fault crash:busiest@60%",
            "--strategy restart --fault 'crash:1@job 2' --set cluster.memory=2GB",
        ];
        for changes in changes {
            let mut replay = dir.command(&format!("run t.rddtrace {changes} --report replay.json"));
            let output = replay.env("PYSPARK_PYTHON", "none-such").output().unwrap();
            assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
            let (replay, real) = (dir.json("replay.json"), dir.report(&format!("run {file} {changes}")));
            assert_eq!(numbers(&replay), numbers(&real), "{file} {changes}");
            assert_eq!(
                (&replay["replayed"], &replay["answer"], &real["replayed"]),
                (&json!(true), &Value::Null, &json!(false))
            );
        }
        let compared = dir.succeeds(&format!("compare t.rddtrace --strategies lineage,hadoop {CRASH}"));
        assert!(!compared.prints("replayed").out.contains("same answer"));
    }
}

#[test]
fn a_lesson_on_a_recording_is_checked_and_drawn_but_never_has_an_answer() {
    let dir = plain("");
    dir.succeeds("run job.py --trace t.rddtrace");
    let lesson = "recording = 't.rddtrace'\n[[fault]]\nkind = 'crash'\nnode = 1\nat = '50%'\n[expect]\n";
    let dir = dir.and("job.py", "raise SystemExit(3)").and("l.toml", format!("{lesson}recomputed_tasks = '> 0'"));
    dir.succeeds("check l.toml");
    dir.succeeds("render l.toml --view data --out l.svg");
    for line in ["answer = '!= 0'", "answer = '== without_faults.answer'", "output = '15180'"] {
        dir.write("bad.toml", format!("{lesson}{line}")).run("check bad.toml").exits(1);
    }
}

#[test]
fn a_trace_without_a_sound_recording_says_what_it_lacks() {
    let old = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/format-1/program.rddtrace")).unwrap();
    let dir = Workdir::with("old.rddtrace", old).and("s.toml", PAGERANK);
    dir.succeeds("compare old.rddtrace");
    dir.run(&format!("run old.rddtrace {CRASH}")).exits(2).says("holds no recording").says("format 1");

    dir.succeeds("run s.toml --trace t.rddtrace");
    let packed = std::fs::File::open(dir.path("t.rddtrace")).unwrap();
    let text = std::io::read_to_string(flate2::read::MultiGzDecoder::new(packed)).unwrap();
    let damaged = text.replacen(r#"\"persist\":["#, r#"\"persist\":[9999"#, 1);
    dir.write("damaged.rddtrace", &damaged).run("run damaged.rddtrace").exits(2).says("damaged");
    let planted = text.replacen(r#"{\"scenario\":\""#, r#"{\"scenario\":\"program = 'job.py'\\n"#, 1);
    assert_ne!(planted, text);
    dir.write("planted.rddtrace", &planted).write("job.py", "open('ran', 'w')").succeeds("run planted.rddtrace");
    assert!(!dir.path("ran").exists());
}

#[test]
fn a_recording_holds_neither_private_records_nor_properties() {
    let text = format!("{START}print(len(sc.textFile('in.txt').map(lambda w: (w, 1)).reduceByKey(max).reduce(max)))");
    let dir = Workdir::with("job.py", text).and("in.txt", "hunter2\nhunter2\n");
    dir.succeeds("run job.py --conf spark.password=swordfish --trace t.rddtrace");
    let packed = std::fs::File::open(dir.path("t.rddtrace")).unwrap();
    let text = std::io::read_to_string(flate2::read::MultiGzDecoder::new(packed)).unwrap();
    assert!(!text.contains("hunter2") && !text.contains("swordfish"));
    dir.succeeds(&format!("run t.rddtrace {CRASH}"));
}

#[test]
fn a_program_that_reaches_outside_runs_once_and_its_what_ifs_are_replays() {
    let dir = plain("os.system('echo once >> log.txt')");
    let ran = dir.succeeds(&format!("run job.py {CRASH} --report r.json")).says("echo once").says("replay");
    assert_eq!((ran.out.as_str(), dir.read("log.txt").lines().count()), ("15180\n", 1));
    assert_eq!(numbers(&dir.json("r.json"))[0], plain("").report(&format!("run job.py {CRASH}"))["seconds"]);

    let compared = dir.succeeds(&format!("compare job.py {CRASH}")).prints("were not checked");
    assert_eq!((compared.out.matches("15180").count(), dir.read("log.txt").lines().count()), (1, 2));
    assert_eq!(dir.report("run job.py --fault 'crash:1@job 2'")["replayed"], false);

    for (done, command) in
        (3..).zip(["render job.py --out p.svg", "check job.py", "sweep job.py --vary cluster.nodes=2,3"])
    {
        dir.run(command).exits(2).says("--run-once");
        assert_eq!(dir.read("log.txt").lines().count(), done, "{command}");
        dir.succeeds(&format!("{command} --run-once"));
    }
    assert_eq!(dir.read("log.txt").lines().count(), 6);
}

#[test]
fn a_run_that_fails_only_in_the_sandbox_places_no_fault() {
    let dir = plain("assert os.environ.get('MPLBACKEND') == 'pdf'");
    let output = dir.command(&format!("run job.py {CRASH} --report r.json")).env("MPLBACKEND", "pdf").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let report = dir.json("r.json");
    assert!(report["replayed"] == true && report["faults"][0]["seconds"].as_f64().unwrap() > 0.1, "{report}");
    dir.run(&format!("run job.py {CRASH}")).exits(1).says("was left out");
}

#[test]
fn a_comparison_gives_each_strategy_the_numbers_and_the_answer_of_its_own_run() {
    let dir = plain("");
    dir.succeeds(&format!("compare job.py {CRASH} --report all.json")).prints("same answer as without faults");
    for compared in dir.json("all.json").as_array().unwrap() {
        let alone = dir.report(&format!("run job.py {CRASH} --strategy {}", compared["strategy"].as_str().unwrap()));
        assert_eq!((numbers(compared), &compared["answer"]), (numbers(&alone), &alone["answer"]));
        assert_eq!(compared["replayed"], false);
    }
    let harmless = dir.succeeds("compare job.py --strategies lineage,replicate --fault slow:1@50%");
    assert!(!harmless.prints("recovery was not tested").out.contains("same answer"));
}

#[test]
fn where_a_fault_changes_the_output_the_reason_is_given() {
    let counts = "seen = sc.accumulator(0)\nimport atexit; atexit.register(lambda: print(seen.value))";
    for (dir, reason) in [
        (job(counts, "lambda n: seen.add(1) or (n % 40, n)"), "accumulator"),
        (job("", "lambda n: (n % 40, random.random())"), "random numbers"),
        (plain("import atexit; atexit.register(lambda start=time.time(): print(time.time() - start))"), "the clock"),
    ] {
        let compared = dir.succeeds(&format!("compare job.py --strategies lineage,restart {CRASH}"));
        assert!(!compared.prints(reason).out.contains("same answer"), "{reason}");
    }
}

#[test]
fn what_a_fault_destroyed_is_computed_again_even_if_nothing_shows_that_the_function_varies() {
    // The sandbox sees no effect in this, and no randomness.
    let dir = job("", "lambda n: (n % 40, os.getpid())");
    dir.succeeds(&format!("compare job.py --strategies lineage,restart {CRASH}"))
        .prints("The faults changed the answer");
}

#[test]
fn the_run_that_was_asked_for_has_its_own_effects_and_messages() {
    let dir = job(
        "",
        "lambda n: (n % 40, n if n else print('hi', file=sys.stderr) or print(n, file=open('log.txt', 'a')) or 0)",
    );
    let ran = dir.succeeds("run job.py --fault slow:1@50% --no-advice");
    assert_eq!((ran.err.matches("hi\n").count(), dir.read("log.txt").as_str()), (1, "0\n"));
}

#[test]
fn a_sweep_runs_a_program_once_for_each_of_its_inputs() {
    let dir = Workdir::with("s.toml", PAGERANK);
    let table = dir.succeeds("sweep s.toml --vary seed=1,2 --vary cluster.nodes=2,3,4").out;
    let replayed: Vec<_> = table.lines().skip(1).map(|row| row.ends_with("true")).collect();
    assert_eq!(replayed.iter().filter(|replayed| !**replayed).count(), 2, "{table}");
}

#[test]
fn the_runner_shows_a_replay_and_then_confirms_it_and_asks_before_a_real_run() {
    let (safe, reaching) = (plain(""), plain("os.system('echo once >> log.txt')"));
    let mut lab = Lab::default();
    let mut answer = |request: fn(Draft) -> Request, dir: &Workdir, faults: &[&str]| {
        let draft = Draft::open(dir.path("job.py")).unwrap();
        let folder =
            Override::Flag { flag: "--set".into(), key: "workdir".into(), value: dir.path("").display().to_string() };
        let mut updates = Vec::new();
        let changes = faults.iter().map(|fault| Override::Fault(fault.to_string())).chain([folder]);
        lab.answer(&request(draft.with(changes)), &mut |update| updates.push(update));
        updates
    };
    assert!(matches!(answer(Request::Run, &safe, &[])[..], [Update::Traces(_), Update::Costs(_)]));
    let updates = answer(Request::Run, &safe, &["crash:1@50%"]);
    let [Update::Replayed(replays), Update::Traces(real), Update::Costs(_)] = &updates[..] else {
        panic!("no replay came first")
    };
    let (replay, real) = (&replays[0].trace, &real[0].trace);
    assert!(replay.run().unwrap().replayed && !real.run().unwrap().replayed && replay.end() == real.end());

    assert!(matches!(answer(Request::Run, &reaching, &[])[..], [Update::Stopped(_)]));
    assert!(matches!(answer(Request::RunOnce, &reaching, &[])[..], [Update::Traces(_), Update::Costs(_)]));
    assert!(matches!(answer(Request::Run, &reaching, &["crash:1@50%"])[..], [Update::Traces(_), Update::Costs(_)]));
    assert_eq!(reaching.read("log.txt").lines().count(), 1);
}
