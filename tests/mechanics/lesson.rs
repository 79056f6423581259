//! A blackboard cluster to set up, and the small programs that the lessons share.

use rddlab::{
    api::{Accumulator, Context, Rdd, Record, charge},
    cluster::Profile,
    engine::{Engine, RunConfig, Settings, policy::Policies},
    trace::{Fault, FaultKind, Moment, Strategy},
    units::{Bytes, NodeId, SimSpan, SimTime},
};

pub const CRASH: FaultKind = FaultKind::Crash { lasts: None };
pub const EXECUTOR_CRASH: FaultKind = FaultKind::ExecutorCrash { lasts: None };
pub const DROP_BLOCK: FaultKind = FaultKind::DropBlock { rdd: None, partition: None };

#[derive(Clone)]
pub struct Lesson {
    profile: Profile,
    config: RunConfig,
}

impl Lesson {
    /// Tasks start at once, and a block takes as much memory as disk.
    pub fn on(nodes: u32, cores: u32) -> Self {
        let lesson = Self { profile: Profile::named("blackboard").unwrap(), config: RunConfig::default() };
        let cluster = lesson.set("cluster.nodes", nodes).set("cluster.cores", cores);
        cluster.set("costs.spark_task", "0s").set("costs.object_size", 1.0)
    }

    pub fn set(mut self, key: &str, value: impl Into<toml::Value>) -> Self {
        assert!(self.profile.set(key, value.into()), "there is no setting {key}");
        self
    }

    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.config.strategy = strategy;
        self
    }

    pub fn policies(mut self, set: impl FnOnce(&mut Policies)) -> Self {
        set(&mut self.config.policies);
        self
    }

    pub fn fault(mut self, kind: FaultKind, node: u32, at: Moment) -> Self {
        self.config.faults.push(Fault { kind, node: NodeId(node), at });
        self
    }

    pub fn start(&self) -> Context {
        let settings = Settings::from_profile(&self.profile).unwrap();
        Context::new(Engine::new(RunConfig { settings, ..self.config.clone() }))
    }
}

pub fn at(seconds: f64) -> Moment {
    Moment::Time(SimTime::from_seconds(seconds))
}

pub fn lasting(seconds: f64) -> Option<SimSpan> {
    Some(SimSpan::from_seconds(seconds))
}

pub fn megabytes(count: u64) -> Bytes {
    Bytes(count * 1_000_000)
}

/// Fires a fault between jobs, and gives the driver time to notice.
pub fn strike(sc: &Context, kind: FaultKind, node: u32) {
    sc.inject(kind, NodeId(node)).unwrap();
    sc.sleep(SimSpan::from_seconds(5.0));
}

/// The integers below 100 in four partitions, and how many records have passed through their first `map`.
pub fn numbers(sc: &Context) -> (Rdd<i32>, Accumulator<i64>) {
    let calls = sc.counter();
    let tally = calls.clone();
    (sc.parallelize(0..100, 4).inspect(move |_| tally.add(1)), calls)
}

pub fn pairs(numbers: &Rdd<i32>) -> Rdd<(i32, i32)> {
    numbers.map(|n| (n % 10, 1))
}

pub fn sums(numbers: &Rdd<i32>, partitions: u32) -> Rdd<(i32, i32)> {
    pairs(numbers).reduce_by_key(|a, b| a + b, partitions)
}

/// A file with equal partitions of so many megabytes.
pub fn file(sc: &Context, partitions: u32, each: u64) -> Rdd<i32> {
    sc.standing_for(megabytes(u64::from(partitions) * each)).generate(partitions, |_, _| 0..100)
}

/// Makes each partition of an unweighted RDD take so many seconds more.
pub fn taking<T: Record>(rdd: &Rdd<T>, seconds: impl Fn(u32) -> f64 + Send + Sync + 'static) -> Rdd<T> {
    rdd.map_partitions_with_index(move |partition, records| {
        charge(seconds(partition) * 1e9);
        records
    })
}
