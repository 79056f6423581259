//! Whatever Python says, the engine answers or ends the run. It never panics, hangs or takes memory on trust.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use rayon::prelude::*;
use rddlab::{
    engine::{Engine, RunConfig},
    python::{Application, DriverSession, Message},
};
use serde_json::{Value, json};

use crate::support::{Folder, run, script};

const EVERY_REQUEST: &str = "
import sys, time
lines = sc.textFile('words.txt', 2).persist(StorageLevel.MEMORY_AND_DISK_2)
factor, total = sc.broadcast(2), sc.accumulator(0)
pairs = lines.flatMap(str.split).map(lambda word: (word, factor.value)).reduceByKey(max).setName('pairs')
sc.setCheckpointDir('kept')
pairs.checkpoint()
pairs.foreach(lambda pair: total.add(1))
numbers = sc.parallelize(range(4), 2)
mixed = numbers.cartesian(numbers).union(pairs).coalesce(2)
mixed.localCheckpoint()
mixed.saveAsTextFile('saved')
time.sleep(1)
print(mixed.take(1), pairs.isCheckpointed(), sys.stdin.read())
sc.statusTracker().getJobInfo(0), sc.statusTracker().getStageInfo(0)
lines.unpersist(), factor.unpersist()
sys.exit(3)
";

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..env::var("PROPTEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

/// All that a real driver says, over pipes of the test's own.
fn recorded_messages(app: &Application) -> Vec<Message> {
    let mut engine = rddlab::recording::Recorder::from(Engine::new(RunConfig::default()));
    let mut session = DriverSession::open(app.clone(), engine.config()).unwrap();
    let boot = format!("{}/boot.py", session.start_message().header::<Value>().unwrap()["package"].as_str().unwrap());
    let mut command = Command::new(crate::interpreter::python());
    command.args([&boot, "driver"]).current_dir(&app.folder);
    let mut driver = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (driver.stdin.take().unwrap(), BufReader::new(driver.stdout.take().unwrap()));
    output.skip_until(b'\n').unwrap();
    session.start_message().write(&mut input).unwrap();
    let mut heard = Vec::new();
    while let Ok(message) = Message::read(&mut output) {
        if let Some(reply) = session.handle(&mut engine, &message).unwrap() {
            reply.write(&mut input).unwrap();
        }
        heard.push(message);
    }
    driver.wait().unwrap();
    assert!(session.finish(&mut engine, None).unwrap_err().to_string().contains("sys.exit(3)"));
    heard
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// Texts only grow, so no path leads out of the test's folder.
fn mutated(message: &Message, random: &mut ChaCha8Rng) -> Message {
    let odd = json!([0, 0, 1, 2, 3, 7, 255, u32::MAX, u64::MAX, -1, 1e300, null, true, [], [0, 0], [9]]);
    let (mut header, mut blobs) = (message.header::<Value>().unwrap(), message.blobs.clone());
    let mut leaves = leaves(&mut header);
    match random.random_range(0..=leaves.len() + 1).checked_sub(2).map(|index| leaves.swap_remove(index)) {
        Some(Value::String(text)) => text.push_str(["*", "{é", "[", "\0"].choose(random).unwrap()),
        Some(Value::Bool(flag)) => *flag ^= true,
        Some(leaf) => *leaf = odd.as_array().unwrap().choose(random).unwrap().clone(),
        None => blobs.truncate(random.random_range(0..=blobs.len())),
    }
    Message::new(&header, blobs)
}

#[test]
fn no_request_of_a_driver_breaks_the_engine() {
    let folder = Folder::new().with("words.txt", "a b\nb c\n");
    let app = folder.app(EVERY_REQUEST);
    let script = recorded_messages(&app);
    let outcomes = seeds(24).into_par_iter().flat_map_iter(|seed| {
        let (mut random, mut engine) =
            (ChaCha8Rng::seed_from_u64(seed), rddlab::recording::Recorder::from(Engine::new(RunConfig::default())));
        let mut session = DriverSession::open(app.clone(), engine.config()).unwrap();
        let mut accepted = Vec::new();
        for message in &script {
            // A mutant that is accepted takes the message's place, and later requests build on it.
            let replaced = (0..random.random_range(0..3)).any(|_| {
                accepted.push(session.handle(&mut engine, &mutated(message, &mut random)).is_ok());
                accepted.ends_with(&[true])
            });
            if !replaced {
                session.handle(&mut engine, message).ok();
            }
        }
        engine.finish(None);
        accepted
    });
    let outcomes: Vec<bool> = outcomes.collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn no_report_of_a_worker_breaks_the_engine() {
    let lying = "
import random, sys
def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield from [(value, key)] if type(value[key]) in (int, float) else places(value[key])
def lie(number):
    from _rddlab.common.channel import Channel
    post, draw = Channel.post, random.Random(number)
    def post_wrongly(self, report, blobs):
        Channel.post = post
        holder, key = draw.choice(list(places(report)))
        holder[key] = draw.choice([0, 1, 7, 2**32 - 1, 2**63, 2**64 - 1] if type(holder[key]) is int else [-1e9, 1e300])
        post(self, report, blobs)
    if TaskContext.get().partitionId() == 0 and Channel.post.__name__ == 'post':
        Channel.post = post_wrongly
for attempt in range(8):
    number = int(sys.argv[1]) * 8 + attempt
    pairs = sc.parallelize('abca', 2).map(lambda key: number % 2 and lie(number) or (key, 1)).cache()
    try:
        pairs.groupByKey().mapValues(lambda group: number % 2 or lie(number)).collect()
    except Exception:
        pass
    print(attempt)
";
    let finished = seeds(16).into_par_iter().map(|seed| {
        let folder = Folder::new();
        let mut app = folder.app(lying);
        app.args.push(seed.to_string());
        run(&app).printed().lines().count()
    });
    let finished: Vec<_> = finished.collect();
    assert!(finished.iter().any(|&jobs| jobs > 0) && finished.iter().any(|&jobs| jobs < 8), "{finished:?}");
}

#[test]
fn a_damaged_message_is_refused_or_no_larger_than_its_bytes() {
    let whole = Message::new(&json!({"answer": {}}), vec![vec![1; 9].into(), vec![].into()]).to_bytes();
    assert!((0..whole.len()).all(|end| Message::read(&mut &whole[..end]).is_err()));
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..2_000 {
        let mut bytes = whole.clone();
        bytes[random.random_range(0..whole.len())] = random.random();
        if let Ok(message) = Message::read(&mut &bytes[..]) {
            assert!(bytes.starts_with(&message.to_bytes()));
        }
    }
}

#[test]
fn a_worker_that_dies_among_tiny_tasks_fails_only_the_task_that_killed_it() {
    let ran = script(
        "
import os
def fragile(number):
    if number == 250 and TaskContext.get().attemptNumber() == 0:
        os._exit(1)
    return TaskContext.get().attemptNumber() and number
print(sc.parallelize(range(600), 600).map(fragile).filter(bool).collect())",
    );
    assert_eq!(ran.output(), "[250]\n");
}
