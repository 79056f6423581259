//! Whatever the reader accepts, every viewer must take.

use std::{io, sync::LazyLock};

use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};
use rddlab::{
    advice::advise,
    captions::explain,
    export::{self},
    formats::{self, dot, perfetto, spark},
    index::RunIndex,
    index::{Selection, Subject},
    lab::Lab,
    report::{CostReport, Report, verdict},
    scenario::Scenario,
    scene::{Framing, Show, View},
    trace::{
        BlockId, Event, Strategy, Trace,
        check::{check, well_formed},
        file,
    },
    units::*,
};
use serde_json::Value;

use crate::{Random, fuzz, jumble};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/format-1");

/// One under each strategy, and the fixtures. That of the program has every kind of event, so it is drawn most.
static SOUND: LazyLock<Vec<Trace>> = LazyLock::new(|| {
    let scenario = Scenario::open(format!("{FIXTURES}/workload.toml")).unwrap();
    let mut traces = Lab::default().traces(&Strategy::ALL.map(|strategy| scenario.under(strategy))).unwrap();
    let saved = ["program", "program", "program", "faults", "measured"];
    traces.extend(saved.map(|name| file::load(format!("{FIXTURES}/{name}.rddtrace").as_ref()).unwrap()));
    traces
});

/// Changes one value somewhere inside.
fn garble(random: &mut Random, value: &mut Value) {
    match value {
        Value::Object(fields) => {
            let place = random.random_range(0..fields.len().max(1));
            fields.values_mut().nth(place).into_iter().for_each(|field| garble(random, field));
        }
        Value::Array(items) if !items.is_empty() => {
            match (random.random_range(0..6), random.random_range(0..items.len())) {
                (0, _) => items.clear(),
                (1, place) => items.push(items[place].clone()),
                (2, _) => items.shuffle(random),
                (_, place) => garble(random, &mut items[place]),
            }
        }
        _ if random.random_bool(0.1) => *value = Value::Null,
        Value::Bool(flag) => *flag = !*flag,
        Value::String(text) => *text = jumble(random, "<b>|&|word", 6).repeat(*[1, 1, 300].choose(random).unwrap()),
        Value::Number(number) if number.is_f64() => {
            *value = (*[0.0, -1.0, 1e-300, 1e308].choose(random).unwrap()).into()
        }
        _ => *value = (*[0, 0, 1, 2, 3, 7, 2_000, u32::MAX.into(), u64::MAX].choose(random).unwrap()).into(),
    }
}

fn damage(random: &mut Random, events: &mut Vec<Event>) {
    let [mut place, other] = [(); 2].map(|()| random.random_range(0..events.len()));
    // Rare kinds of event get as much damage as common ones.
    if random.random() {
        let kind = |event: &Event| std::mem::discriminant(&event.kind);
        let firsts = (0..events.len()).filter(|&at| events[..at].iter().all(|it| kind(it) != kind(&events[at])));
        place = *Vec::from_iter(firsts).choose(random).unwrap();
    }
    match random.random_range(0..60) {
        0 => events.truncate(place.max(other) + 1),
        1 => {
            let time = *[events[place].time, SimTime::MAX].choose(random).unwrap();
            events[place..].iter_mut().for_each(|event| event.time = time);
        }
        2..10 => events[place].cause = Some(EventId::from_index(other % place.max(1))),
        10..18 => events[place].kind = events[other].kind.clone(),
        18..26 => events[other].kind = events[place].kind.clone(),
        _ => {
            let mut value = serde_json::to_value(&events[place].kind).unwrap();
            garble(random, &mut value);
            serde_json::from_value(value).into_iter().for_each(|kind| events[place].kind = kind);
        }
    }
}

fn subject(random: &mut Random, events: usize) -> Subject {
    let [id, partition] = [8, 3].map(|below| random.random_range(0..below));
    let subjects = [
        Subject::Rdd(RddId(id)),
        Subject::Partition { rdd: RddId(id), partition },
        Subject::Job(JobId(partition)),
        Subject::Stage(StageId(id)),
        Subject::Task(TaskId(id * 3 + partition)),
        Subject::Shuffle(ShuffleId(partition)),
        Subject::Node(NodeId(partition)),
        Subject::Driver,
        Subject::Copy { node: NodeId(partition), data: BlockId::Rdd { rdd: RddId(id), partition } },
        Subject::Line { source: 0, line: id * 2 },
        Subject::Event(EventId::from_index(random.random_range(0..events))),
    ];
    *subjects.choose(random).unwrap()
}

fn view_in_every_way(random: &mut Random, trace: Trace, beside: &Trace) {
    check(&trace);
    advise(&trace, &RunIndex::of(&trace.events)).iter().for_each(|advice| _ = advice.to_string());
    let events = trace.events.len();
    let traces = if random.random_bool(0.3) { vec![trace, beside.clone()] } else { vec![trace] };
    let costs = Vec::from_iter(traces.iter().map(|trace| CostReport::from(Report::new(trace))));
    verdict(&costs);
    let show = Show { costs, ..Show::of(traces) };
    let run = &show.runs[0];
    (0..events).for_each(|event| _ = explain(run, Subject::Event(EventId::from_index(event)), run.latest()));
    let mut log = Vec::new();
    dot::write(run, &mut io::sink())
        .and(perfetto::write(run, &mut io::sink()))
        .and(spark::write(run, &mut log))
        .unwrap();
    formats::read(&log).ok();
    for view in View::ALL {
        let cue = show.cue(show.track.length() * random.random_range(0.0..1.2));
        let subject = Some(subject(random, events)).filter(|subject| subject.is_in(run));
        let selection = subject.map(|subject| Selection { run: 0, subject });
        let framing = Framing { view, selection, unfolded: random.random(), ..Framing::default() };
        export::svg(&show.draw(&framing, &cue));
    }
}

#[test]
fn a_damaged_trace_that_is_accepted_can_be_checked_reported_explained_exported_and_drawn() {
    let changed = fuzz(60, |random| {
        let sound = SOUND.choose(random).unwrap();
        let mut trace = sound.clone();
        for _ in 0..60 {
            let mut damaged = trace.clone();
            damage(random, &mut damaged.events);
            trace = if well_formed(&damaged).is_ok() { damaged } else { trace };
        }
        let changed = trace != *sound;
        view_in_every_way(random, trace, sound);
        changed
    });
    assert!(changed > 0.9, "{changed}");
}

#[test]
fn a_file_with_bytes_changed_is_read_or_refused_with_a_fix() {
    let packed = std::fs::read(format!("{FIXTURES}/program.rddtrace")).unwrap();
    let text = io::read_to_string(flate2::read::MultiGzDecoder::new(&packed[..])).unwrap();
    fuzz(300, |random| {
        let mut bytes = if random.random() { packed.clone() } else { text.clone().into_bytes() };
        let reach = if random.random() { 60 } else { bytes.len() };
        let start = random.random_range(0..reach);
        let end = bytes.len().min(start + random.random_range(0..6));
        bytes.splice(start..end, jumble(random, "null|true|[[[[|\u{1f}", 3).bytes());
        file::read(&bytes[..]).inspect_err(|error| assert!(error.to_string().contains("; "), "{error}")).is_ok()
    });
}
