//! Files of format 1, which every later version must open. Never change them to make a test pass.

use std::{collections::BTreeSet, fs, io};

use flate2::read::MultiGzDecoder;
use rddlab::trace::{Event, EventKind, Outcome, TaskFailure, file};
use serde_json::Value;

use crate::support::Workdir;

fn dir() -> Workdir {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/format-1")).unwrap().map(Result::unwrap);
    files.fold(Workdir::new(), |dir, file| dir.and(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap()))
}

fn unpacked(dir: &Workdir, name: &str) -> String {
    io::read_to_string(MultiGzDecoder::new(fs::File::open(dir.path(name)).unwrap())).unwrap()
}

/// A later version may add fields.
fn holds(read: &Value, written: &Value) -> bool {
    match (read, written) {
        (Value::Object(read), Value::Object(written)) => {
            written.iter().all(|(key, value)| read.get(key).is_some_and(|read| holds(read, value)))
        }
        (Value::Array(read), Value::Array(written)) => {
            read.len() == written.len() && read.iter().zip(written).all(|(read, written)| holds(read, written))
        }
        _ => read == written,
    }
}

/// Format 1 held each failure as text: a line, or a whole traceback.
fn with_failures_as_text(event: &Event, written: &Value) -> Value {
    let (pointer, text) = match &event.kind {
        EventKind::RunEnded { error: Some(error) } => ("/kind/run_ended/error", error.to_string()),
        EventKind::JobEnded { error: Some(error), .. } => ("/kind/job_ended/error", error.to_string()),
        EventKind::StageEnded { error: Some(error), .. } => ("/kind/stage_ended/error", error.to_string()),
        EventKind::TaskEnded { outcome: Outcome::Killed { reason }, .. } => {
            ("/kind/task_ended/outcome/killed/reason", reason.to_string())
        }
        EventKind::TaskEnded { outcome: Outcome::Failed { error }, .. } => {
            let pointer = "/kind/task_ended/outcome/failed/error";
            let traceback = error.thrown().filter(|thrown| written.pointer(pointer).unwrap() == &thrown.traceback);
            (pointer, traceback.map_or(error.to_string(), |thrown| thrown.traceback.clone()))
        }
        _ => return serde_json::to_value(event).unwrap(),
    };
    let mut value = serde_json::to_value(event).unwrap();
    *value.pointer_mut(pointer).unwrap() = text.into();
    value
}

#[test]
fn the_traceback_of_its_failed_run_becomes_fields() {
    let trace = file::load(&dir().path("failed.rddtrace")).unwrap();
    let Some(EventKind::RunEnded { error: Some(error) }) = trace.events.last().map(|end| &end.kind) else { panic!() };
    assert_eq!(error.summary(), "ValueError: invalid literal for int() with base 10: 'two'");
    assert_eq!(error.lines_in("failed.py")[0], 5);
    let last = trace.events.iter().rev().find_map(|event| match &event.kind {
        EventKind::TaskEnded { outcome: Outcome::Failed { error }, .. } => TaskFailure::thrown(error),
        _ => None,
    });
    assert_eq!(last.map(|thrown| (&*thrown.class, thrown.record.as_deref())), Some(("ValueError", Some("'two'"))));
}

#[test]
fn its_scenarios_run_and_meet_their_expectations() {
    let dir = dir();
    dir.succeeds("check workload.toml blackboard.toml").prints("2 passed");
    dir.succeeds("run faults.toml");
    dir.succeeds("check program.toml").prints("job.py: 2.5/2.5");
    assert_eq!(dir.succeeds("sweep workload.toml").out.lines().count(), 3);
}

#[test]
fn every_field_of_its_forty_kinds_of_event_is_read() {
    let dir = dir();
    let mut kinds = BTreeSet::new();
    for name in ["program.rddtrace", "faults.rddtrace", "measured.rddtrace"] {
        let (trace, text) = (file::load(&dir.path(name)).unwrap(), unpacked(&dir, name));
        for (event, line) in trace.events.iter().zip(text.lines().skip(1)) {
            let written: Value = serde_json::from_str(line).unwrap();
            assert!(holds(&with_failures_as_text(event, &written), &written), "{name}: {line}");
            kinds.insert(written["kind"].as_object().and_then(|kind| kind.keys().next().cloned()));
        }
        dir.succeeds(&format!("check {name}"));
    }
    assert_eq!(kinds.len(), 40);
}

#[test]
fn its_trace_is_checked_reported_and_drawn_without_running_its_program() {
    let dir = dir();
    let planted = unpacked(&dir, "program.rddtrace").replacen("import sys", "open('ran', 'w')", 1);
    let dir = dir.and("planted.rddtrace", planted).and("job.py", "open('ran', 'w')");
    dir.succeeds("check planted.rddtrace");
    dir.succeeds("planted.rddtrace").prints("Every kind of event");
    dir.succeeds("render planted.rddtrace --view code --at start --out code.svg");
    assert!(dir.read("code.svg").contains("ran"));
    let report = &dir.report("compare planted.rddtrace")[0];
    assert_eq!([&report["tasks"], &report["recomputed_tasks"], &report["restarts"]], [26, 6, 1]);
    assert!(!dir.path("ran").exists());
}

#[test]
fn a_newer_cut_off_or_damaged_trace_exits_2_under_every_command() {
    let dir = dir();
    let (text, packed) = (unpacked(&dir, "program.rddtrace"), fs::read(dir.path("program.rddtrace")).unwrap());
    let dir = dir
        .and("newer.rddtrace", text.replacen(r#""format":1"#, r#""format":3"#, 1))
        .and("cut.rddtrace", &packed[..packed.len() / 2])
        .and("damaged.rddtrace", text.replacen(r#""stage":0"#, r#""stage":"#, 1));
    for command in ["", "check", "compare", "render --out p.png"] {
        for (name, cause) in [("newer", "newer rddlab"), ("cut", "is cut off"), ("damaged", "damaged at line")] {
            assert_eq!(dir.run(&format!("{command} {name}.rddtrace")).exits(2).says(cause).says("help:").out, "");
        }
    }
}
