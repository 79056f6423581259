use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use rddlab::{
    formats,
    index::TraceIndex,
    report::Report,
    scene::Show,
    scene::{Framing, Shape, View},
    trace::{Trace, check::check},
};
use serde_json::Value;

/// One of the logs that `record.py` made with real Spark.
pub fn log(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/logs").join(name)
}

pub fn bytes(name: &str) -> Vec<u8> {
    fs::read(log(name)).unwrap()
}

pub const CRASH_PARTS: [&str; 2] = ["eventlog_v2_crash/events_1_crash.zstd", "eventlog_v2_crash/events_2_crash.zstd"];

/// The events of `words`, `mixed`, `rough` or `crash`.
pub fn events(name: &str) -> Vec<Value> {
    let packed = if name == "crash" { CRASH_PARTS.map(bytes).concat() } else { bytes(&format!("{name}.zstd")) };
    let (mut rest, mut text) = (&packed[..], String::new());
    while !rest.is_empty() {
        ruzstd::decoding::StreamingDecoder::new(&mut rest).unwrap().read_to_string(&mut text).unwrap();
    }
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn is(event: &Value, name: &str) -> bool {
    event["Event"].as_str().and_then(|own| own.strip_prefix("SparkListener")) == Some(name)
}

pub fn text(events: &[Value]) -> String {
    let line = |event: &Value| {
        let mut fields = event.clone();
        let name = fields.as_object_mut().and_then(|fields| fields.remove("Event")).unwrap_or_default();
        format!("{{\"Event\":{name},{}\n", &fields.to_string()[1..])
    };
    events.iter().map(line).collect()
}

#[track_caller]
pub fn sound(trace: Result<Trace, formats::Error>) -> Trace {
    let trace = trace.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(check(&trace), []);
    trace
}

#[track_caller]
pub fn read(events: &[Value]) -> (TraceIndex, Report) {
    let trace = sound(formats::read(text(events).as_bytes()));
    let report = Report::new(&trace);
    (TraceIndex::new(trace), report)
}

/// The task counts of each job's stages, and how many it skipped.
pub fn jobs(report: &Report) -> Vec<(Vec<u32>, u32)> {
    report.jobs.iter().map(|job| (job.stages.clone(), job.skipped)).collect()
}

/// All the text of a view, at a share of the playback.
pub fn words(show: &Show, view: View, share: f64) -> String {
    let scene = show.draw(&Framing { view, ..Framing::default() }, &show.cue(show.track.length() * share));
    let texts =
        scene.shapes.iter().filter_map(|shape| if let Shape::Text(text) = shape { Some(&*text.text) } else { None });
    Vec::from_iter(texts).join("\n")
}
