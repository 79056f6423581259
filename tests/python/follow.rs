//! Where each record came from, held to a plain evaluation in which every record carries its input lines.
//!
//! The same random programs run in Rust and in Python, under any strategy and with a crash.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    sync::{Arc, Mutex},
};

use rand::{RngExt, SeedableRng};
use rddlab::{
    api::{Auto, Context, Order, Rdd, print_from_task},
    engine::{Engine, RunConfig},
    index::TraceIndex,
    provenance::{Graph, Target, Tracking},
    trace::{EventKind, Part, RecordId, Strategy, Trace},
    units::{JobId, TaskId},
};

use crate::{
    conformance::crash,
    support::{Folder, run_under, script},
};

type Random = rand::rngs::ChaCha8Rng;
type Pair = (i64, i64);
type Lines = BTreeSet<u64>;
type Plain = Vec<(Pair, Lines)>;

/// Each takes the RDDs `a` and `b`, and a number of partitions `n`.
const OPERATORS: [&str; 24] = [
    "a.map(lambda p: ((p[0] + p[1]) % 7, p[0]))",
    "a.mapValues(lambda v: v + 1)",
    "a.filter(lambda p: p[1] % 3 > 0)",
    "a.flatMap(lambda p: [(p[0] + i, p[1]) for i in range(p[1] % 3)])",
    "a.flatMapValues(lambda v: range(v % 3))",
    "a.reduceByKey(lambda v, w: (v + w) % 100, n)",
    "a.groupByKey(n).mapValues(len)",
    "a.distinct(n)",
    "a.partitionBy(n)",
    "a.sortByKey(False, n)",
    "a.repartition(n)",
    "a.coalesce(n)",
    "a.map(lambda p: p).cache()",
    "saved(a.map(lambda p: p))",
    "a.zipWithIndex().keys()",
    "a.zip(a.values()).map(lambda z: (z[0][0], z[1]))",
    "a.union(b)",
    "a.join(b, n).mapValues(lambda j: (j[0] + 2 * j[1]) % 100)",
    "a.partitionBy(n).join(b.partitionBy(n), n).mapValues(lambda j: (j[0] + 2 * j[1]) % 100)",
    "a.fullOuterJoin(b, n).mapValues(lambda j: ((j[0] or 0) + 2 * (j[1] or 0)) % 100)",
    "a.cogroup(b, n).mapValues(lambda g: len(g[0]) + len(g[1]))",
    "a.subtractByKey(b.filter(lambda p: p[0] % 2 > 0), n)",
    "a.intersection(b)",
    "a.cartesian(b.filter(lambda p: p[1] % 10 == 0)).map(lambda c: (c[0][0], c[1][1])).coalesce(n)",
];

fn in_rust(operator: usize, a: &Rdd<Pair>, b: &Rdd<Pair>, n: u32) -> Rdd<Pair> {
    let mix = |(v, w): Pair| (v + 2 * w) % 100;
    match operator {
        0 => a.map(|(k, v)| ((k + v) % 7, k)),
        1 => a.map_values(|v| v + 1),
        2 => a.filter(|(_, v)| v % 3 > 0),
        3 => a.flat_map_into(|(k, v), out| out.extend((0..v % 3).map(|i| (k + i, v)))),
        4 => a.flat_map_values(|v| 0..v % 3),
        5 => a.reduce_by_key(|v, w| (v + w) % 100, n),
        6 => a.group_by_key(n).map_values(|group| group.len() as i64),
        7 => a.distinct(n),
        8 => a.partition_by(n),
        9 => a.sort_by_key(Order::Descending, n).unwrap(),
        10 => a.repartition(n),
        11 => a.coalesce(n),
        12 => a.map(|pair| pair).cache(),
        13 => a.map(|pair| pair).checkpoint(),
        14 => a.zip_with_index().unwrap().keys(),
        15 => a.zip(&a.values()).map(|((k, _), v)| (k, v)),
        16 => a.union(b),
        17 => a.join(b, n).map_values(mix),
        18 => a.partition_by(n).join(&b.partition_by(n), n).map_values(mix),
        19 => a.full_outer_join(b, n).map_values(move |(v, w)| mix((v.unwrap_or(0), w.unwrap_or(0)))),
        20 => a.cogroup(b, n).map_values(|(v, w)| (v.len() + w.len()) as i64),
        21 => a.subtract_by_key(&b.filter(|(k, _)| k % 2 > 0), n),
        22 => a.intersection(b, Auto),
        _ => a.cartesian(&b.filter(|(_, v)| v % 10 == 0)).map(|((k, _), (_, w))| (k, w)).coalesce(n),
    }
}

fn plainly(operator: usize, a: &Plain, b: &Plain) -> Plain {
    let each = |f: &dyn Fn(Pair) -> Vec<Pair>| {
        a.iter().flat_map(|(pair, lines)| f(*pair).into_iter().map(|made| (made, lines.clone()))).collect()
    };
    let both = [&a[..], b].concat();
    let gathered = |records: &Plain, key: fn(Pair) -> Pair, f: &dyn Fn(Pair, &[i64]) -> Pair| -> Plain {
        let mut groups = BTreeMap::<Pair, (Vec<i64>, Lines)>::new();
        for (pair, lines) in records {
            let group = groups.entry(key(*pair)).or_default();
            group.0.push(pair.1);
            group.1.extend(lines);
        }
        groups.into_iter().map(|(key, (values, lines))| (f(key, &values), lines)).collect()
    };
    let paired = |f: &dyn Fn(Pair, Pair) -> Option<Pair>| -> Plain {
        let pairs = a.iter().flat_map(|left| b.iter().map(move |right| (left, right)));
        pairs.filter_map(|(left, right)| Some((f(left.0, right.0)?, &left.1 | &right.1))).collect()
    };
    let joined = || paired(&|(k, v), (j, w)| (k == j).then_some((k, (v + 2 * w) % 100)));
    let lacks = |records: &Plain, key| records.iter().all(|((other, _), _)| *other != key);
    let has = |records: &Plain, pair: &Pair| records.iter().any(|(other, _)| other == pair);
    match operator {
        0 => each(&|(k, v)| vec![((k + v) % 7, k)]),
        1 => each(&|(k, v)| vec![(k, v + 1)]),
        2 => each(&|(k, v)| if v % 3 > 0 { vec![(k, v)] } else { vec![] }),
        3 => each(&|(k, v)| (0..v % 3).map(|i| (k + i, v)).collect()),
        4 => each(&|(k, v)| (0..v % 3).map(|i| (k, i)).collect()),
        5 => {
            gathered(a, |(k, _)| (k, 0), &|(k, _), all| (k, all.iter().copied().reduce(|v, w| (v + w) % 100).unwrap()))
        }
        6 => gathered(a, |(k, _)| (k, 0), &|(k, _), all| (k, all.len() as i64)),
        7 => gathered(a, |pair| pair, &|pair, _| pair),
        8..=15 => a.clone(),
        16 => both,
        17 | 18 => joined(),
        19 => {
            let left: Plain = each(&|(k, v)| if lacks(b, k) { vec![(k, v % 100)] } else { vec![] });
            let right =
                b.iter().filter(|((k, _), _)| lacks(a, *k)).map(|((k, w), lines)| ((*k, 2 * w % 100), lines.clone()));
            [joined(), left, right.collect()].concat()
        }
        20 => gathered(&both, |(k, _)| (k, 0), &|(k, _), all| (k, all.len() as i64)),
        21 => each(&|(k, v)| if k % 2 == 0 || lacks(b, k) { vec![(k, v)] } else { vec![] }),
        22 => {
            let all = gathered(&both, |pair| pair, &|pair, _| pair);
            all.into_iter().filter(|(pair, _)| has(a, pair) && has(b, pair)).collect()
        }
        _ => paired(&|(k, _), (_, w)| (w % 10 == 0).then_some((k, w))),
    }
}

struct Program {
    input: Vec<Pair>,
    splits: u32,
    /// An operator, its two RDDs and its partitions. RDD 0 is the input, and every later one is collected.
    steps: Vec<(usize, usize, usize, u32)>,
    expected: Vec<Plain>,
    /// No RDD can be too large to show whole.
    is_small: bool,
}

impl Program {
    fn new(seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let is_small = !seed.is_multiple_of(4);
        let (rows, keys, most) = if is_small { (random.random_range(1..16), 6, 24) } else { (700, 300, 2_500) };
        let input = Vec::from_iter((0..rows).map(|_| (random.random_range(0..keys), random.random_range(0..30))));
        let mut expected = vec![Plain::from_iter(input.iter().zip(1..).map(|(pair, line)| (*pair, [line].into())))];
        let mut steps = Vec::new();
        while steps.len() < 5 {
            let [a, b] = [expected.len().saturating_sub(2), 0].map(|first| random.random_range(first..expected.len()));
            // Each operator comes first in some program.
            let operator =
                if steps.is_empty() && random.random_bool(0.8) { seed as usize } else { random.random_range(0..999) };
            let made = plainly(operator % OPERATORS.len(), &expected[a], &expected[b]);
            if made.len() <= most {
                steps.push((operator % OPERATORS.len(), a, b, random.random_range(1..5)));
                expected.push(made);
            }
        }
        Self { input, splits: random.random_range(1..5), steps, expected, is_small }
    }

    fn folder(&self) -> Folder {
        Folder::new().with("in.txt", String::from_iter(self.input.iter().map(|(k, v)| format!("{k} {v}\n"))))
    }

    fn python(&self) -> String {
        let mut text =
            "sc.setCheckpointDir('saved')\ndef saved(rdd):\n    rdd.checkpoint()\n    return rdd\n".to_owned();
        writeln!(text, "r = [sc.textFile('in.txt', {}).map(lambda line: tuple(map(int, line.split())))]", self.splits)
            .unwrap();
        for (operator, a, b, n) in &self.steps {
            writeln!(text, "a, b, n = r[{a}], r[{b}], {n}\nr.append({})\nr[-1].collect()", OPERATORS[*operator])
                .unwrap();
        }
        text
    }

    fn run_python(&self, config: RunConfig) -> Trace {
        let ran = run_under(&self.folder().app(&self.python()), config);
        ran.output();
        ran.trace
    }

    fn run_rust(&self, config: RunConfig) -> Trace {
        let (sc, folder) = (Context::new(Engine::new(config)), self.folder());
        let mut rdds = vec![sc.text_file(folder.path("in.txt"), self.splits).unwrap().map(|line| {
            let (k, v) = line.split_once(' ').unwrap();
            (k.parse().unwrap(), v.parse().unwrap())
        })];
        for &(operator, a, b, n) in &self.steps {
            rdds.push(in_rust(operator, &rdds[a], &rdds[b], n));
            rdds[rdds.len() - 1].collect().unwrap();
        }
        sc.finish(None)
    }
}

fn collects(trace: &Trace) -> Vec<(JobId, Vec<u32>)> {
    let jobs = trace.events.iter().filter_map(|event| match &event.kind {
        EventKind::JobStarted(job) if job.action == "collect" => Some((job.job, job.partitions.clone())),
        _ => None,
    });
    jobs.collect()
}

fn check(seed: u64, run: fn(&Program, RunConfig) -> Trace) {
    let program = Program::new(seed);
    let config = |tracking| RunConfig {
        strategy: Strategy::ALL[seed as usize % Strategy::ALL.len()],
        faults: Vec::from_iter(seed.is_multiple_of(3).then(|| crash(1, 0.4))),
        tracking,
        ..RunConfig::default()
    };
    let graph = Arc::new(Mutex::new(Graph::default()));
    let (all_watched, shown) =
        (run(&program, config(Tracking::Follow(graph.clone()))), run(&program, config(Tracking::Shown)));
    assert_eq!(all_watched.end(), shown.end(), "seed {seed}: watching changed the time");
    let (graph, jobs, index) = (graph.lock().unwrap(), collects(&shown), TraceIndex::new(shown));
    let (records, at) = (&index.records, index.latest());
    let follow = |id| graph.follow(&Target::Record(id));
    let case = format!("seed {seed}:\n{}", program.python());

    assert_eq!(jobs.len(), program.steps.len(), "{case}");
    let mut reached = BTreeMap::<RecordId, BTreeSet<RecordId>>::new();
    for ((job, partitions), expected) in jobs.iter().zip(&program.expected[1..]) {
        let expected = expected.iter().map(|(pair, lines)| (format!("{pair:?}"), lines.clone()));
        let mut expected = Vec::from_iter(expected);
        for part in partitions.iter().map(|&partition| Part::Result { job: *job, partition }) {
            let positions = (0..).step_by(if program.is_small { 1 } else { 97 });
            for (id, ancestry) in positions.map_while(|at| Some((part.record(at), follow(part.record(at))?))) {
                let lines = ancestry.inputs.iter().map(|input| {
                    let (file, before) = input.file.as_ref().unwrap();
                    let line = file.line(input.id.position, before.unwrap());
                    let (k, v) = program.input[line as usize - 1];
                    assert_eq!(input.text, format!("{k} {v}"), "{case}");
                    reached.entry(input.id).or_default().insert(id);
                    line
                });
                let found = (ancestry.results[0].1.clone(), Lines::from_iter(lines));
                let position = expected.iter().position(|expected| *expected == found);
                expected.swap_remove(position.unwrap_or_else(|| panic!("{found:?} in {id:?} is wrong, with {case}")));
                assert!(ancestry.widened_before.is_empty(), "{case}");

                // The trace names no line that is wrong, and misses none without saying so.
                if let Some(record) = records.get(id, at) {
                    let origins = records.origins(id, at);
                    let lines = Lines::from_iter(origins.records.iter().filter_map(|id| records.line(*id, at)?.line));
                    assert!(record.text == found.0 && lines.is_subset(&found.1), "{id:?} in {case}");
                    assert!(origins.incomplete || lines == found.1, "{id:?} in {case}");
                    assert!(!(origins.incomplete && program.is_small), "{id:?} in {case}");
                } else {
                    assert!(!program.is_small, "{id:?} is not shown, with {case}");
                }
            }
        }
        assert!(expected.is_empty() || !program.is_small, "{expected:?} are missing, with {case}");
    }

    let is_collected = |id: &RecordId| matches!(id.part, Part::Result { job, .. } if jobs.iter().any(|it| it.0 == job));
    for (line, results) in reached.iter().filter(|_| program.is_small) {
        let in_full = follow(*line).unwrap().results.into_iter().map(|(id, _)| id);
        assert_eq!(&BTreeSet::from_iter(in_full.filter(is_collected)), results, "{case}");
        assert_eq!(
            &BTreeSet::from_iter(records.reached(*line, at).records.into_iter().filter(is_collected)),
            results,
            "{case}"
        );
    }
}

/// `RDDLAB_CASES` sets how many programs run.
fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("RDDLAB_CASES").map_or(quick, |cases| cases.parse().unwrap())
}

#[test]
fn every_result_of_a_rust_program_is_traced_to_exactly_its_lines() {
    seeds(120).for_each(|seed| check(seed, Program::run_rust));
}

#[test]
fn every_result_of_a_python_program_is_traced_to_exactly_its_lines() {
    // In the last, a restart runs a finished job again.
    seeds(24).chain([60]).for_each(|seed| check(seed, Program::run_python));
}

#[test]
fn the_few_records_of_a_large_run_connect_from_every_map_to_the_driver() {
    let words = "words = sc.parallelize(range(9000), 3).filter(lambda n: n % 7 == 3).map(lambda n: (n, 1))\n";
    for tail in ["reduceByKey(max, 2)", "groupByKey(2).mapValues(len)", "partitionBy(2)", "sortByKey(False, 2)"] {
        let index = TraceIndex::new(script(&format!("{words}words.{tail}.collect()")).trace);
        let (records, at) = (&index.records, index.latest());
        let mut partitions = records.parts(at).filter(|shown| matches!(shown.part, Part::Partition { .. }));
        assert!(partitions.all(|shown| shown.records.len() <= 14 && shown.hidden() > Some(0)), "{tail}");
        let last = collects(index.trace())[0].0;
        let results = records.parts(at).filter(|shown| matches!(shown.part, Part::Result { job, .. } if job == last));
        let results = results.flat_map(|shown| shown.records.iter().map(|record| shown.part.record(record.position)));
        let sources = results.flat_map(|id| records.origins(id, at).records).filter_map(|id| match id.part {
            Part::Partition { rdd, partition } if rdd.0 == 0 => Some(partition),
            _ => None,
        });
        assert_eq!(BTreeSet::from_iter(sources).len(), 3, "{tail}");
    }
}

#[test]
fn the_record_on_which_a_task_threw_is_shown_with_its_line() {
    let text = String::from_iter((1..=900).map(|n| if n == 700 { "1 x\n".into() } else { format!("1 {n}\n") }));
    let app = "sc.textFile('in.txt', 1).flatMap(str.split).map(int).sum()";
    let python = run_under(&Folder::new().with("in.txt", text).app(app), RunConfig::default()).trace;
    let (sc, folder) = (Context::default(), Folder::new().with("in.txt", "1 2\n1 x\n1 3\n"));
    let words = sc.text_file(folder.path("in.txt"), 1).unwrap().flat_map_into(|line, words| {
        words.extend(line.split(' ').map(String::from));
    });
    words.try_map(|word| word.parse::<u32>()).sum().unwrap_err();
    for (trace, text, line) in [(python, "'x'", 700), (sc.finish(None), "\"x\"", 2)] {
        let index = TraceIndex::new(trace);
        let (records, at) = (&index.records, index.latest());
        let failed = records.failed(TaskId(0)).unwrap();
        assert_eq!(records.get(failed, at).unwrap().text, text);
        let lines = records.origins(failed, at).records.into_iter().filter_map(|id| records.line(id, at)?.line);
        assert_eq!(Vec::from_iter(lines), [line]);
    }
}

#[test]
fn watching_calls_functions_as_often_and_in_the_same_order() {
    let body = "
def seen(tag, f):
    return lambda *args: print(tag, args) or f(*args)
pairs = sc.parallelize(range(300), 2).flatMap(seen('a', lambda n: [n] * (n % 3))).filter(seen('b', lambda n: n % 5))
pairs.keyBy(seen('c', lambda n: n % 250)).reduceByKey(seen('d', max), 2, seen('e', int)).sortBy(seen('f', str)).take(210)";
    let in_rust = |config| {
        let sc = Context::new(Engine::new(config));
        let seen = |tag: char| move |n: &usize| print_from_task(format!("{tag}{n}"));
        let copies = sc.parallelize(0..900, 2).inspect(seen('a')).flat_map(|n| vec![n; n % 3]).inspect(seen('b'));
        let kept = copies.filter(|n| n % 5 > 0).inspect(seen('c'));
        kept.take(250).and(kept.count()).unwrap();
        sc.finish(None)
    };
    let in_python = |config| run_under(&Folder::new().app(body), config).trace;
    for run in [&in_rust as &dyn Fn(RunConfig) -> Trace, &in_python] {
        let [bare, usual, all] =
            [Tracking::Nothing, Tracking::Shown, Tracking::Follow(Arc::default())].map(|tracking| {
                let events = run(RunConfig { tracking, ..RunConfig::default() }).events.into_iter();
                Vec::from_iter(
                    events.filter(|it| matches!(it.kind, EventKind::Printed { .. })).map(|it| (it.time, it.kind)),
                )
            });
        assert!(bare.len() > 2 && bare == usual && bare == all);
    }
}

#[test]
fn a_long_loop_shows_a_bounded_number_of_records_a_round() {
    let sc = Context::default();
    let mut pairs = sc.parallelize((0..1600).map(|n| (n, n)), 8);
    (0..60).for_each(|_| pairs = pairs.map(|(k, v)| (k + 1, v)).partition_by(8));
    pairs.count().unwrap();
    let index = TraceIndex::new(sc.finish(None));
    let shown = Vec::from_iter(index.records.parts(index.latest()).map(|shown| shown.records.len()));
    assert!(shown.iter().sum::<usize>() < 60_000 && shown.iter().rev().take(50).all(|count| (1..=25).contains(count)));
}
