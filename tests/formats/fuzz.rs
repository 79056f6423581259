//! No log, however damaged, makes reading it or anything after that panic, hang or allocate without bound.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use rayon::prelude::*;
use rddlab::{
    advice::advise,
    formats::{self, dot, perfetto, spark},
    index::RunIndex,
    report::Report,
    scene::Show,
    scene::View,
    trace::check::check,
};
use serde_json::{Value, json};

use crate::support::*;

/// Returns how many of the cases opened. `RDDLAB_CASES` sets their number.
fn fuzz(cases: u64, damaged: impl Fn(&mut ChaCha8Rng) -> Vec<u8> + Sync) -> usize {
    let cases = std::env::var("RDDLAB_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let opens = |&seed: &u64| {
        let case = std::panic::AssertUnwindSafe(|| {
            let random = &mut ChaCha8Rng::seed_from_u64(seed);
            let Ok(trace) = formats::read(&damaged(random)) else { return false };
            let _ = (check(&trace), Report::new(&trace), advise(&trace, &RunIndex::of(&trace.events)));
            let show = Show::of([trace]);
            [spark::write, perfetto::write, dot::write].choose(random).unwrap()(&show.runs[0], &mut Vec::new())
                .unwrap();
            (0..3).for_each(|_| _ = words(&show, *View::ALL.choose(random).unwrap(), random.random()));
            true
        });
        std::panic::catch_unwind(case).unwrap_or_else(|_| panic!("seed {seed}"))
    };
    (0..cases).into_par_iter().filter(opens).count()
}

#[test]
fn damaged_bytes_are_read_or_refused() {
    let files = ["words.lz4", "words.lzf", "words.snappy", "words.zstd"].map(bytes);
    fuzz(200, |random| {
        let mut file = files.choose(random).unwrap().clone();
        for _ in 0..random.random_range(1..4) {
            // Headers are few, so half of the damage goes to the first.
            let reach = if random.random() { 32.min(file.len()) } else { file.len() };
            let at = random.random_range(0..reach);
            match random.random_range(0..4) {
                0 => file.truncate(at + 1),
                1 => file[at] = 0xff,
                _ => file[at] = random.random(),
            }
        }
        file
    });
}

/// The numbers, flags and texts in an event.
fn leaves<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|field| leaves(field, found)),
        Value::Array(items) => items.iter_mut().for_each(|item| leaves(item, found)),
        leaf => found.push(leaf),
    }
}

#[test]
fn events_that_contradict_each_other_are_read_or_refused() {
    let mut logs = ["words", "crash", "mixed"].map(events);
    for event in logs.iter_mut().flatten() {
        for part in ["", "/Task Info", "/Stage Info"] {
            let fields = event.pointer_mut(part).and_then(Value::as_object_mut).into_iter();
            fields.for_each(|it| it.retain(|key, _| key != "Accumulables" && key != "Task Executor Metrics"));
        }
    }
    let opened = fuzz(150, |random| {
        let mut events = logs.choose(random).unwrap().clone();
        for _ in 0..random.random_range(1..40) {
            let (at, other) = (random.random_range(0..events.len()), random.random_range(0..events.len()));
            match random.random_range(0..8) {
                0 => drop(events.remove(at)),
                1 => events.swap(at, other),
                2 => events.insert(at, events[other].clone()),
                _ => {
                    let mut found = Vec::new();
                    leaves(&mut events[at], &mut found);
                    let leaf = found.swap_remove(random.random_range(0..found.len()));
                    *leaf = match (&*leaf, leaf.as_i64()) {
                        (_, Some(time @ 1_000_000_000..)) => {
                            json!(
                                [0, -1, i64::MIN, i64::MAX, time.saturating_sub(9000), time.saturating_add(9000)]
                                    .choose(random)
                            )
                        }
                        (_, Some(number)) => json!([0, 1, 2, 3, 40, number.saturating_add(1), 1 << 31].choose(random)),
                        (Value::Bool(flag), _) => json!(!flag),
                        _ => json!(
                            ["", "0", "1", "rdd_1_1", "FetchFailed", "ExecutorLostFailure", "ShuffleMapTask"]
                                .choose(random)
                        ),
                    };
                }
            }
        }
        text(&events).into_bytes()
    });
    assert!(opened >= 50, "only {opened} opened, so little was tried");
}

#[test]
fn a_small_log_that_claims_a_huge_run_is_refused_before_anything_is_made_of_it() {
    let events = events("words");
    let job = events.iter().position(|event| is(event, "JobStart")).unwrap();
    let mut claims = events[..job].to_vec();
    for id in 0..200 {
        let mut job = events[job].clone();
        (job["Job ID"], job["Stage Infos"][0]["Stage ID"]) = (json!(id), json!(id));
        job["Stage Infos"][0]["Number of Tasks"] = json!(1_000_000);
        job["Stage Infos"][0]["RDD Info"][0]["Number of Partitions"] = json!(1_000_000);
        claims.push(job);
    }
    assert!(matches!(formats::read(text(&claims).as_bytes()), Err(formats::Error::TooLarge(_))));
}
