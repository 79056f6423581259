//! Random clusters and random faults.

use std::sync::LazyLock;

use rand::{RngExt, seq::IndexedRandom};
use rddlab::{
    cluster::{NodeOverride, Profile},
    engine::{Eviction, Settings},
    trace::*,
    units::*,
};

use crate::Random;

static PROFILES: LazyLock<Vec<Settings>> = LazyLock::new(|| {
    Profile::names().map(|name| Settings::from_profile(&Profile::named(name).unwrap()).unwrap()).collect()
});

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

fn megabytes(random: &mut Random, choices: &[u64]) -> Bytes {
    Bytes(pick(random, choices) * 1_000_000)
}

fn seconds(random: &mut Random, choices: &[f64]) -> SimSpan {
    SimSpan::from_seconds(pick(random, choices))
}

pub fn settings(random: &mut Random, weight: f64) -> Settings {
    let mut settings = PROFILES.choose(random).unwrap().clone();
    let Settings { cluster, dfs, spark, hadoop, recovery, .. } = &mut settings;
    cluster.nodes = pick(random, &[1, 2, 2, 3, 3, 4, 4, 5, 6, 20]);
    cluster.cores = random.random_range(1..4);
    cluster.racks = random.random_range(1..=cluster.nodes.min(3));
    cluster.nodes_per_host = pick(random, &[1, 1, 1, 2]);
    cluster.memory = megabytes(random, &[60, 300, 1_000, 8_000, 8_000]);
    // Room for a few blocks of this program, each of a few records.
    cluster.cache = random.random_bool(0.5).then(|| Bytes(pick(random, &[0, 150, 400, 1_000])) * weight);
    cluster.off_heap = megabytes(random, &[0, 30, 1_000]);
    cluster.driver_memory = megabytes(random, &[200, 100_000, 100_000, 100_000, 100_000]);
    cluster.rack_uplink = random.random_bool(0.3).then_some(Rate(3e7));
    cluster.page_cache = pick(random, &[0.0, 0.0, 0.5]);
    if random.random_bool(0.3) {
        cluster.node.push(NodeOverride {
            id: NodeId(random.random_range(0..cluster.nodes)),
            cores: Some(random.random_range(1..5)),
            memory: Some(megabytes(random, &[100, 4_000])),
            disk: Some(Rate(pick(random, &[2e7, 5e8]))),
            network: Some(Rate(pick(random, &[2e7, 5e8]))),
            speed: Some(pick(random, &[0.1, 3.0])),
            rack: None,
        });
    }
    dfs.replicas = pick(random, &[1, 2, 3, 3, 3]);
    dfs.dead_after = seconds(random, &[2.0, 630.0]);
    spark.eviction = pick(random, &[Eviction::Lru, Eviction::Lru, Eviction::Fifo, Eviction::FewestUses]);
    spark.locality_wait = seconds(random, &[0.0, 3.0, 3.0]);
    spark.task_attempts = pick(random, &[2, 4, 4, 4]);
    spark.stage_attempts = pick(random, &[2, 4, 4, 4]);
    spark.speculation = random.random_bool(0.3);
    (spark.speculation_quantile, spark.speculation_multiplier) = (0.5, 1.2);
    spark.shuffle_service = random.random_bool(0.3);
    spark.refill_replicas = random.random_bool(0.7);
    (hadoop.map_slots, hadoop.reduce_slots) = pick(random, &[(0, 0), (2, 2), (1, 1)]);
    hadoop.slow_start = pick(random, &[0.0, 0.05, 0.05, 1.0]);
    hadoop.speculation_age = seconds(random, &[4.0, 60.0]);
    recovery.detection = seconds(random, &[0.0, 0.3, 3.0, 3.0]);
    recovery.real_timeouts = random.random_bool(0.15);
    recovery.checkpoint_interval = seconds(random, &[0.0, 2.0, 20.0]);
    recovery.expected_mtbf = seconds(random, &[0.1, 20.0]);
    recovery.restarts = pick(random, &[2, 10]);
    settings
}

/// A fault aimed at a run that has been seen: often at a node that matters, and often while it recovers.
pub fn fault(random: &mut Random, seen: &Trace) -> Fault {
    let last_fault = seen.events.iter().rposition(|event| matches!(event.kind, EventKind::FaultFired { .. }));
    let recovery = seen.events.iter().position(
        |event| matches!(event.kind, EventKind::TaskPlanned { repeats: Some(repeat), .. } if repeat.after_fault()),
    );
    let later = &seen.events[pick(random, &[None, last_fault, last_fault, recovery, recovery]).unwrap_or(0)..];
    let tasks = later.iter().filter_map(|event| match &event.kind {
        EventKind::TaskStarted(task) => Some(task),
        _ => None,
    });
    let task = tasks.collect::<Vec<_>>().choose(random).copied();
    let gaps: Vec<_> = later.windows(2).filter(|pair| pair[0].time < pair[1].time).collect();
    let within = if last_fault.is_some() && random.random_bool(0.7) { gaps.len().min(6) } else { gaps.len() };
    let time = gaps[..within].choose(random).map_or(later[0].time, |gap| {
        // A tie with another event is as likely as a moment between two.
        gap[0].time + (gap[1].time - gap[0].time) * pick(random, &[0.0, 0.01, 0.5, 1.0])
    });
    let at = match (random.random_range(0..10), task) {
        (0, _) => Moment::Job(JobId(random.random_range(0..4))),
        (1, _) => Moment::Iteration(random.random_range(1..3)),
        (2 | 3, Some(task)) => Moment::Stage(task.stage, pick(random, &[0.0, 0.3, 0.6, 1.0])),
        _ => Moment::Time(time),
    };
    let any = NodeId(random.random_range(0..seen.run().unwrap().nodes.len() as u32));
    let node = task.filter(|_| random.random_bool(0.7)).map_or(any, |task| task.node);
    Fault { kind: kind(random, seen.end() - SimTime::ZERO), node, at }
}

fn kind(random: &mut Random, run: SimSpan) -> FaultKind {
    let lasts = random.random_bool(0.6).then(|| seconds(random, &[0.0, 0.2, 1.0, 3.0, 10.0, 100.0]));
    let times = pick(random, &[1, 1, 2, 5]);
    match random.random_range(0..60) {
        0..12 => FaultKind::Crash { lasts },
        12..19 => FaultKind::ExecutorCrash { lasts },
        19..24 => FaultKind::DiskLoss,
        24..28 => FaultKind::DropBlock { rdd: None, partition: None },
        28..32 => FaultKind::DropMapOutput { shuffle: None, partition: None },
        32..35 => FaultKind::Slow { factor: pick(random, &[2.0, 10.0]), lasts },
        35..43 => FaultKind::NetworkPartition { lasts },
        43..45 => FaultKind::RackCrash { lasts },
        45..48 => FaultKind::TaskError { times },
        48..52 => FaultKind::FetchError { times },
        52..55 => FaultKind::MemorySqueeze { keep: pick(random, &[0.0, 0.1, 0.5]), lasts },
        55 => FaultKind::DriverCrash,
        56..58 => FaultKind::Join,
        _ => FaultKind::RandomCrashes { mtbf: run * pick(random, &[0.5, 2.0]) + seconds(random, &[10.0]), lasts },
    }
}
