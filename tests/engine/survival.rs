//! One iterative program, under every strategy, with every kind of fault at many moments.

use rddlab::{
    api::{self, Context},
    cluster::Profile,
    engine::{Engine, RunConfig, Settings},
    trace::{Fault, FaultKind, Moment, Strategy, Trace, check::check},
    units::{Bytes, NodeId, SimTime},
};

/// Each page passes its score along its links, three times over.
fn spread_scores(sc: &Context) -> api::Result<Vec<(u32, u64)>> {
    let edges = sc.standing_for(Bytes(600_000_000)).generate(6, |partition, _| {
        (0..20u32).map(move |edge| ((partition * 7 + edge) % 24, (edge * edge + partition) % 24))
    });
    let links = edges.group_by_key(6).cache();
    let mut scores = links.map_values(|_| 1u64);
    for _ in sc.iterations(3) {
        let passed = links.join(&scores, 6).flat_map(|(_, (to, score))| to.into_iter().map(move |to| (to, score)));
        scores = passed.reduce_by_key(|a, b| a + b, 6);
        scores.count()?;
    }
    let mut scores = scores.collect()?;
    scores.sort_unstable();
    Ok(scores)
}

fn run(strategy: Strategy, faults: Vec<Fault>) -> (Result<Vec<(u32, u64)>, String>, Trace) {
    let mut profile = Profile::named("blackboard").unwrap();
    profile.set("cluster.racks", 2.into());
    profile.set("recovery.checkpoint_interval", "5s".into());
    let settings = Settings::from_profile(&profile).unwrap();
    let sc = Context::new(Engine::new(RunConfig { strategy, faults, settings, ..RunConfig::default() }));
    let answer = spread_scores(&sc).map_err(|error| error.to_string());
    let trace = sc.finish(answer.clone().err().map(Into::into));
    (answer, trace)
}

#[test]
fn every_strategy_survives_every_fault_but_the_drivers_death() {
    let answer = run(Strategy::Lineage, Vec::new()).0.unwrap();
    let mut problems = Vec::new();
    for strategy in Strategy::ALL {
        let calm = run(strategy, Vec::new()).1.end();
        for (kind, tenth) in
            FaultKind::defaults().into_iter().flat_map(|kind| [1, 3, 5, 8].map(|at| (kind.clone(), at)))
        {
            let at = Moment::Time(SimTime::from_nanos(calm.nanos() / 10 * tenth));
            let (outcome, trace) = run(strategy, vec![Fault { kind: kind.clone(), node: NodeId(1), at }]);
            let as_expected = match &outcome {
                Ok(scores) => *scores == answer && kind != FaultKind::DriverCrash,
                Err(_) => kind == FaultKind::DriverCrash,
            };
            let wrong = (!as_expected).then(|| format!("{outcome:?}"));
            let wrong = wrong.or_else(|| check(&trace).first().map(ToString::to_string));
            problems.extend(wrong.map(|wrong| format!("{strategy}, {} at {tenth}0%: {wrong}", kind.name())));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
