//! A program is recorded on one cluster, and replayed on another under any strategy and faults.

use std::sync::Arc;

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rddlab::{
    api::Context,
    engine::{Engine, Limits, RunConfig},
    recording::{Detail, Recorder, Recording},
    report::Report,
    trace::{
        EventKind, Strategy, Trace,
        check::{check, well_formed},
    },
    units::SimTime,
};

use crate::{Random, program::Program, setting, variable};

fn config(random: &mut Random, program: &Program, seed: u64) -> RunConfig {
    RunConfig {
        strategy: *Strategy::ALL.choose(random).unwrap(),
        seed,
        settings: setting::settings(random, program.weight),
        limits: Limits { events: 200_000, ..Limits::default() },
        ..RunConfig::default()
    }
}

fn really(program: &Program, recorder: Recorder) -> (Trace, Option<Recording>) {
    let sc = Context::new(recorder);
    program.run(&sc).unwrap();
    sc.finish_recording(None)
}

/// When each task began and ended each phase, where, and on how many records, and what was stored.
fn schedule(trace: &Trace) -> Vec<(SimTime, String)> {
    use EventKind::*;
    let told = trace.events.iter().filter_map(|event| {
        let what = match &event.kind {
            PhaseStarted { task, phase, flows, .. } => format!("{task} {phase:?} {}", flows.len()),
            kind @ (TaskStarted(_) | TaskPlanned { .. } | TaskEnded { .. } | Stored { .. } | Dropped { .. }) => {
                format!("{kind:?}")
            }
            _ => return None,
        };
        Some((event.time, what))
    });
    told.collect()
}

/// Says whether the replay took itself for exact.
fn case(seed: u64) -> bool {
    let mut random = Random::seed_from_u64(seed);
    let program = Program::draw(&mut random, seed.is_multiple_of(3));
    let first = config(&mut random, &program, seed);
    let recorder = Recorder::from(Engine::new(first.clone())).recording(Detail::AllSizes, usize::MAX);
    let (mut recorded, recording) = really(&program, recorder);
    assert!(
        recorded == really(&program, Engine::new(first.clone()).into()).0,
        "seed {seed}: recording changed the run"
    );
    Arc::new(recording.unwrap()).attach(&mut recorded, String::new());
    let (recording, _) = Recording::of(&recorded).unwrap();

    let mut other = config(&mut random, &program, seed);
    other.settings.dfs.block = first.settings.dfs.block;
    let (baseline, _) = really(&program, Engine::new(other.clone()).into());
    other.faults = (0..random.random_range(0..=2)).map(|_| setting::fault(&mut random, &baseline)).collect();
    let (real, _) = really(&program, Engine::new(other.clone()).into());
    let replayed = recording.replay(other, None, &[], &mut |_, _| Ok(())).unwrap();

    assert_eq!(well_formed(&replayed.trace).err(), None, "seed {seed}");
    let report = Report::new(&replayed.trace);
    assert!(report.replayed && !report.knows("answer"), "seed {seed}");
    if replayed.is_exact {
        assert_eq!(check(&replayed.trace).first(), None, "seed {seed}");
        let difference = schedule(&replayed.trace).into_iter().zip(schedule(&real)).find(|(ours, real)| ours != real);
        assert_eq!(difference, None, "seed {seed}");
        let Report { answer, printed, replayed, unknown, .. } = Report::new(&real);
        assert_eq!(Report { answer, printed, replayed, unknown, ..report }, Report::new(&real), "seed {seed}");
    }
    replayed.is_exact
}

#[test]
fn a_replay_gives_the_times_and_counts_of_a_real_rerun() {
    let (first, cases) = (variable("RDDLAB_SEED", 0), variable("RDDLAB_CASES", 300));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let exact = pool.install(|| (first..first + cases).filter(|&seed| case(seed)).count()) as u64;
    println!("{exact} of {cases} replays were exact");
    assert!(cases < 100 || exact * 2 > cases, "only {exact} of {cases} replays were exact, which proves little");
}
