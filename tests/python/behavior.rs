//! What a program does besides computing: its own writes, the date, and what a saved trace may hold of its data.

use std::{
    fs,
    time::{SystemTime, UNIX_EPOCH},
};

use rddlab::{
    engine::RunConfig,
    trace::{Behavior, Fault, FaultKind, Moment, Trace, check::check, file},
    units::{NodeId, SimTime},
};

use crate::support::{Folder, run, run_under, script};

#[test]
fn a_functions_own_writes_happen_as_often_as_the_trace_says() {
    let opens_each_time = "with open('rows.log', 'a') as log: print(x, file=log)";
    let stays_open = "import helper; print(x, file=helper.log, flush=True)";
    let catches_all = "try: open('rows.log', 'a').write(f'{x}\\n') if x > 1 else None\n    except BaseException: pass";
    for (write, first) in [(opens_each_time, 0), (stays_open, 0), (catches_all, 2)] {
        let folder = Folder::new().with("helper.py", "log = open('rows.log', 'a')");
        let app = folder.app(&format!("def save(x):\n    {write}\nsc.parallelize(range(40), 20).foreach(save)"));
        let crash = Fault { kind: FaultKind::Crash { lasts: None }, node: NodeId(1), at: Moment::Time(SimTime::ZERO) };
        run_under(&app, RunConfig { faults: vec![crash], ..RunConfig::default() }).output();
        let log = fs::read_to_string(folder.path("rows.log")).unwrap();
        let mut rows: Vec<u32> = log.lines().map(|line| line.parse().unwrap()).collect();
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(first..40), "{write}");
    }
}

#[test]
fn of_two_saves_to_one_folder_the_later_fails() {
    let folder = Folder::new();
    let rival = "import os\ndef rival(x):\n    os.mkdir('out')\n    open('out/part-00000', 'w').write('theirs')\n";
    let error = run(&folder.app(&format!("{rival}sc.range(1, numSlices=1).map(rival).saveAsTextFile('out')"))).error();
    assert!(error.contains("already exists"), "{error}");
    assert_eq!(fs::read_to_string(folder.path("out/part-00000")).unwrap(), "theirs");
}

#[test]
fn the_clock_starts_today_unless_the_date_is_fixed() {
    let folder = Folder::new();
    let mut app = folder.app("import time\nprint(int(time.time()), sc.range(1).map(lambda _: int(time.time())).min())");
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let printed = run(&app).output();
    assert!(printed.split_whitespace().all(|time| now.abs_diff(time.parse().unwrap()) < 3600), "{printed}");
    assert_eq!(run(&app).output(), printed, "runs that are compared read the same clock");
    app.fixed_date = true;
    assert_eq!(run(&app).output(), "1767225600 1767225600\n");
}

#[test]
fn a_trace_says_what_could_make_two_runs_differ() {
    use Behavior::{AccumulatorInTransformation as Accumulator, ReadsClock, UnseededRandomness as Unseeded};
    for (body, expected) in [
        ("sc.range(9).sample(False, 0.5).count(); print(random.random()); time.sleep(1)", None),
        ("a = sc.accumulator(0); sc.range(4).foreach(a.add)", None),
        ("a = sc.accumulator(0); sc.range(4).map(lambda x: a.add(x)).count()", Some(Accumulator)),
        ("sc.range(4).map(lambda x: random.random()).count()", Some(Unseeded)),
        ("sc.range(4).map(lambda x: random.Random().random()).count()", Some(Unseeded)),
        ("sc.range(4).map(lambda x: (random.seed(x), random.random(), random.Random(x).random())).count()", None),
        ("import numpy; sc.range(4).map(lambda x: numpy.random.rand()).count()", Some(Unseeded)),
        ("from numpy.random import rand, seed; sc.range(4).map(lambda x: seed(x) or random.seed(x)).count()", None),
        ("import uuid; sc.range(4).map(lambda x: uuid.uuid4()).count()", Some(Unseeded)),
        ("print(time.perf_counter())", Some(ReadsClock)),
        ("import datetime; sc.range(4).map(lambda x: datetime.datetime.now()).count()", Some(ReadsClock)),
    ] {
        let ran = script(&format!("import random, time\n{body}"));
        ran.output();
        assert_eq!(Vec::from_iter(ran.trace.behaviors()), Vec::from_iter(expected), "{body}");
    }
}

fn text_of(trace: &Trace) -> String {
    serde_json::to_string(&trace.events).unwrap()
}

#[test]
fn a_trace_holds_no_text_that_a_function_captured() {
    let made = "token = 'sec' + 'ret'; login = {'password': token}; limit = 7\n";
    let trace = script(&format!("{made}sc.range(4).filter(lambda x: token).foreach(lambda x: (login, limit))")).trace;
    let text = text_of(&trace);
    assert!(!text.contains("secret"));
    assert!(text.contains("token = <str of length 6>") && text.contains("limit = 7"));
}

#[test]
fn a_trace_can_be_saved_without_records_of_the_users_own_data() {
    let folder = Folder::new().with("people.csv", "ssn-9001\nssn-9002\n").with("config.py", "KEY = 'ssn-9003'");
    for source in [
        "sc.textFile('people.csv')",
        "sc.parallelize(open('people.csv'))",
        "sc.range(1).flatMap(lambda _: open('people.csv'))",
        "sc.parallelize([__import__('config').KEY])",
        "sc.parallelize([os.getenv('ID')])",
    ] {
        let uses = "rdd.map(lambda x: (x, 1)).groupByKey().count(); rdd.fold('', max); rdd.map(int).count()";
        let ran = run(&folder.app(&format!("import os; os.environ['ID'] = 'ssn' + '-9004'\nrdd = {source}\n{uses}")));
        assert!(ran.error().contains("ssn-900") && text_of(&ran.trace).contains("ssn-900"), "{source}");
        let mut saved = Vec::new();
        file::write(&ran.trace.without_own_records(), &mut saved).unwrap();
        let trace = file::read(&saved[..]).unwrap();
        assert!(!text_of(&trace).contains("ssn-900") && text_of(&trace).contains("ValueError"), "{source}");
        assert!(check(&trace).is_empty());
    }
    let written_out = script("import json, numpy\nopen('out', 'w').write(str(sc.parallelize('ab').collect()))").trace;
    assert_eq!(written_out.clone().without_own_records(), written_out, "the program's text has these records anyway");
}
