//! What showing records and following one cost: `cargo bench --bench records [-- PART-OF-A-NAME]`.
//!
//! Each program runs in turn with no record watched and as usual, and its best time of each counts. It exits 1 if
//! the usual run of a large input is more than 5% slower.

use std::{
    fs,
    path::Path,
    process::ExitCode,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng};
use rddlab::{
    api::Context,
    engine::{Engine, RunConfig},
    provenance::{Graph, Target, Tracking},
    python,
    scenario::{Draft, Program, Scenario},
};

/// As in the program itself.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PASSES: usize = 9;
const GOAL: f64 = 0.05;
/// A Python program or a workload, the words on each line of its input, and all its words.
const CASES: [(&str, usize, usize); 7] = [
    ("wordcount.py", 10, 1_000_000),
    ("join.py", 2, 1_000_000),
    ("sort.py", 2, 1_000_000),
    ("pagerank.py", 2, 200_000),
    ("word-count", 10, 10_000_000),
    ("sort", 2, 2_000_000),
    ("pagerank", 2, 2_000_000),
];

fn scenario(folder: &Path, (name, width, words): (&str, usize, usize)) -> Scenario {
    let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(7);
    // Low numbers are common at the end of a line, as words and the targets of links are.
    let mut word = |column| match column {
        0 => random.random_range(0..words / 20).to_string(),
        _ => format!(" {}", ((words / 20) as f64 * random.random::<f64>().powi(3)) as usize),
    };
    let input = folder.join("input.txt");
    let lines = (0..words / width).map(|_| (0..width).map(&mut word).collect::<String>() + "\n");
    fs::write(&input, String::from_iter(lines)).unwrap();
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bench/programs").join(name);
    let text = match program.exists() {
        true => format!("program = {program:?}\nargs = [{input:?}]"),
        false => format!("workload = {name:?}\ninput.path = {input:?}"),
    };
    Scenario::new(&Draft::typed(text)).unwrap()
}

fn time(scenario: &Scenario, tracking: Tracking) -> Duration {
    let start = Instant::now();
    let engine = Engine::new(RunConfig { tracking, ..RunConfig::default() });
    match &scenario.program {
        Program::Workload(workload, args) => (workload.run)(&Context::new(engine), args).unwrap(),
        Program::Python { job, .. } => python::run(job, &mut engine.into()).unwrap(),
        Program::Blackboard(_) | Program::Recorded(_) => unreachable!(),
    }
    start.elapsed()
}

fn main() -> ExitCode {
    let only = std::env::args().skip(1).find(|word| !word.starts_with("--")).unwrap_or_default();
    let (folder, mut missed) = (tempfile::tempdir().unwrap(), false);
    println!(
        "| Program | Words | Nothing watched, s | As usual, s | Cost | All watched, s |\n|---|--:|--:|--:|--:|--:|"
    );
    for case in CASES.into_iter().filter(|case| case.0.contains(&only)) {
        let scenario = scenario(folder.path(), case);
        let passes =
            (0..PASSES).map(|_| [Tracking::Nothing, Tracking::Shown].map(|tracking| time(&scenario, tracking)));
        let best = passes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]).unwrap();
        let graph = Arc::new(Mutex::new(Graph::new(&Target::Text("(7, 7)".into()))));
        let [bare, usual, all] =
            [best[0], best[1], time(&scenario, Tracking::Follow(graph))].map(|it| it.as_secs_f64());
        let cost = usual / bare - 1.0;
        println!("| {} | {} | {bare:.3} | {usual:.3} | {:.1}% | {all:.2} |", case.0, case.2, 100.0 * cost);
        missed |= cost > GOAL;
    }
    ExitCode::from(u8::from(missed))
}
