use proptest::test_runner::{Config, RngSeed};
use rddlab::{
    api::{Context, Rdd, Record},
    engine::{Engine, RunConfig},
    trace::{EventKind, Fault, FaultKind, Moment, Strategy, Trace},
    units::{NodeId, SimTime},
};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn context(strategy: Strategy, faults: Vec<Fault>) -> Context {
    Context::new(Engine::new(RunConfig { strategy, faults, ..RunConfig::default() }))
}

pub fn crash(node: u32, seconds: f64) -> Fault {
    let at = Moment::Time(SimTime::from_seconds(seconds));
    Fault { kind: FaultKind::Crash { lasts: None }, node: NodeId(node), at }
}

/// What `pick` finds in the events, in order.
pub fn found<T>(trace: &Trace, pick: impl Fn(&EventKind) -> Option<T>) -> Vec<T> {
    trace.events.iter().filter_map(|event| pick(&event.kind)).collect()
}

pub fn printed(trace: &Trace) -> String {
    found(trace, |kind| if let EventKind::Printed { text, .. } = kind { Some(text.clone()) } else { None }).concat()
}

pub fn digests(trace: &Trace) -> Vec<u64> {
    found(trace, |kind| if let EventKind::Answered { digest } = kind { Some(*digest) } else { None })
}

/// The task count of each stage that ran.
pub fn stages(trace: &Trace) -> Vec<usize> {
    found(
        trace,
        |kind| if let EventKind::StageSubmitted { partitions, .. } = kind { Some(partitions.len()) } else { None },
    )
}

pub fn lengths<T: Record>(rdd: &Rdd<T>) -> Vec<usize> {
    rdd.map_partitions(|records| [records.count()]).collect().unwrap()
}

pub fn sorted<T: Ord>(records: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut records = Vec::from_iter(records);
    records.sort();
    records
}
