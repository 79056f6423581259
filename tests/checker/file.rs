//! The trace file.

use std::io::{self, Read, Write};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use rddlab::{
    disk::write_whole,
    trace::{
        file::{self, ReadError},
        *,
    },
};
use serde_json::Value;

use crate::damage::sound;

fn packed(trace: &Trace) -> Vec<u8> {
    let mut bytes = Vec::new();
    file::write(trace, &mut bytes).unwrap();
    bytes
}

fn text(trace: &Trace) -> String {
    io::read_to_string(MultiGzDecoder::new(&packed(trace)[..])).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    file::read(bytes.as_ref()).map(drop).unwrap_err().to_string()
}

/// Longer than one gzip member, and than one batch of the reader.
fn long() -> Trace {
    let mut trace = sound(Strategy::Lineage);
    let last = trace.events.pop().unwrap();
    let line = |n| EventKind::Printed { text: format!("{n:200} \"é\u{1f980}\\\n\u{2028}"), task: None };
    trace.events.extend((0..20_000).map(|n| Event { kind: line(n), ..last.clone() }).chain([last.clone()]));
    trace
}

#[test]
fn a_trace_comes_back_as_it_was_written() {
    for trace in Strategy::ALL.map(sound).into_iter().chain([long()]) {
        assert!(file::read(&packed(&trace)[..]).unwrap() == trace);
    }
}

#[test]
fn the_file_is_gzipped_json_lines_behind_a_header_and_has_no_date() {
    let trace = sound(Strategy::Lineage);
    let (text, events) = (text(&trace), trace.events.len());
    assert_eq!(text.lines().next().unwrap(), format!(r#"{{"file":"rddtrace","format":2,"events":{events}}}"#));
    assert_eq!(text.lines().filter(|line| serde_json::from_str::<Value>(line).is_ok()).count(), events + 1);
    assert_eq!(packed(&trace)[4..8], [0; 4]);
}

#[test]
fn an_unpacked_or_resaved_file_gives_the_same_trace() {
    let trace = sound(Strategy::Hadoop);
    let text = text(&trace);
    let mut repacked = GzEncoder::new(Vec::new(), Compression::best());
    repacked.write_all(text.as_bytes()).unwrap();
    let forms =
        [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), text.replace('\n', "\n\n"), format!("\n{text}")];
    let forms = forms.into_iter().chain([text.trim_end().into(), text]).map(String::into_bytes);
    for form in forms.chain([repacked.finish().unwrap()]) {
        assert!(file::read(&form[..]).unwrap() == trace);
    }
}

#[test]
fn a_file_that_is_no_trace_says_so() {
    let others: [&[u8]; 6] =
        [b"", b"title = 1\n", b"\x89PNG\r\n", b"{\"format\": 1}", b"\x1fnot gzip at all", &[0; 9000]];
    for other in others {
        assert!(refusal(other).contains("not an rddlab trace"), "{other:?}");
    }
    assert!(matches!(file::read(io::repeat(b' ')), Err(ReadError::NotATrace)), "an endless file is refused at once");
}

#[test]
fn a_newer_format_asks_for_a_newer_rddlab() {
    let message = refusal(r#"{"file": "rddtrace", "format": 3, "chapters": []}"#);
    assert!(message.contains("format 3") && message.contains("newer rddlab"), "{message}");
}

#[test]
fn a_file_cut_off_anywhere_says_so() {
    let trace = sound(Strategy::Lineage);
    let (packed, text) = (packed(&trace), text(&trace));
    let at_a_line = text.trim_end().rfind('\n').unwrap() + 1;
    let cuts = (1..packed.len()).rev().step_by(397).map(|length| &packed[..length]);
    for cut in cuts.chain([at_a_line, at_a_line + 9, 500].map(|length| &text.as_bytes()[..length])) {
        assert!(refusal(cut).contains("cut off"), "at {}: {}", cut.len(), refusal(cut));
    }
}

#[test]
fn a_flipped_bit_never_gives_another_trace() {
    let trace = sound(Strategy::Lineage);
    let packed = packed(&trace);
    for place in (0..packed.len()).step_by(211) {
        let mut flipped = packed.clone();
        flipped[place] ^= 1 << (place % 8);
        assert!(file::read(&flipped[..]).ok().is_none_or(|read| read == trace), "at {place}");
    }
}

#[test]
fn a_bad_line_is_named() {
    let text = text(&sound(Strategy::Lineage));
    let line = text.lines().position(|line| line.contains("job_started")).unwrap() + 1;
    let message = refusal(text.replacen("job_started", "job_begun", 1));
    assert!(message.contains(&format!("line {line}: unknown variant `job_begun`;")), "{message}");
    let message = refusal(text.replacen(r#""task":0,"stage":0"#, r#""task":0,"stage":77"#, 1));
    assert!(message.contains("there is no stage 77"), "{message}");
    assert!(refusal(text.repeat(2)).contains("announces only"));
}

#[test]
fn a_file_past_a_limit_is_refused_without_reading_it_all() {
    let header = |events: u64| format!("{{\"file\":\"rddtrace\",\"format\":1,\"events\":{events}}}\n");
    assert!(refusal(header(file::MAX_EVENTS + 1)).contains("too large"));
    assert!(refusal(header(file::MAX_EVENTS)).contains("cut off after 0 events"));
    let endless_line = file::read(header(1).as_bytes().chain(io::repeat(b'x'))).map(drop).unwrap_err();
    assert!(endless_line.to_string().contains("line 2 is longer than"), "{endless_line}");
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (path, trace) = (folder.path().join("run.rddtrace"), sound(Strategy::Lineage));
    file::save(&trace, &path).unwrap();
    let failing = |out: &mut dyn Write| out.write_all(&[0; 100_000]).and(Err(io::Error::other("the disk is full")));
    assert!(write_whole(&path, failing).is_err());
    assert!(file::save(&trace, &folder.path().join("missing/run.rddtrace")).is_err());
    assert!(file::load(&path).unwrap() == trace);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
