//! What each kind of fault destroys, and what it leaves.

use rddlab::{
    api::{Context, Rdd},
    trace::*,
    units::{JobId, NodeId, SimSpan, StageId},
};

use crate::{
    lesson::*,
    log::*,
    recovery::{iterate, iterated},
};

#[test]
fn every_kind_of_fault_fires_and_all_but_the_drivers_death_leave_the_answer() {
    let answer = iterated(&Lesson::on(4, 2)).0;
    for (kind, strategy) in FaultKind::defaults().iter().flat_map(|kind| Strategy::ALL.map(|each| (kind, each))) {
        let lesson = Lesson::on(4, 2).set("cluster.racks", 2).strategy(strategy);
        let sc = lesson.fault(kind.clone(), 1, Moment::Iteration(3)).start();
        let result = iterate(&sc).ok();
        let log = Log::finish(sc);
        assert_eq!(result.as_ref(), (*kind != FaultKind::DriverCrash).then_some(&answer), "{kind:?} under {strategy}");
        assert_eq!(
            log.times_of(|kind| matches!(kind, EventKind::FaultMissed { .. })).len(),
            0,
            "{kind:?} under {strategy}"
        );
    }
}

/// Each of four nodes holds an input split, a block in memory, a block on disk and a map output.
/// Gives how many of each of these a fault on node 1 destroys.
fn destroyed(kind: FaultKind) -> [usize; 4] {
    let sc = Lesson::on(4, 1).set("cluster.racks", 2).set("dfs.replicas", 1).start();
    let in_memory = file(&sc, 4, 10).cache().named("in memory");
    let on_disk = in_memory.map(|n| n + 1).persist(StorageLevel::DISK_ONLY);
    sums(&on_disk, 4).count().unwrap();
    strike(&sc, kind, 1);
    let lost = Log::finish(sc).dropped(DropReason::Lost);
    let blocks_of = |kept: &Rdd<i32>| (0..4).filter(|&partition| lost.contains(&block(kept, partition))).count();
    let inputs = lost.iter().filter(|data| matches!(data, BlockId::Input { .. })).count();
    let outputs = lost.iter().filter(|data| matches!(data, BlockId::MapOutput { .. })).count();
    [inputs, blocks_of(&in_memory), blocks_of(&on_disk), outputs]
}

#[test]
fn each_fault_destroys_its_own_share_of_files_memory_disk_blocks_and_map_output() {
    let named = |name: &str, partition| FaultKind::DropBlock { rdd: Some(name.into()), partition };
    let output = |shuffle, partition| FaultKind::DropMapOutput { shuffle, partition };
    let cases = [
        (CRASH, [1, 1, 1, 1]),
        (FaultKind::RackCrash { lasts: None }, [2, 2, 2, 2]),
        (EXECUTOR_CRASH, [0, 1, 1, 1]),
        (FaultKind::DiskLoss, [1, 0, 1, 1]),
        (named("in memory", None), [0, 1, 0, 0]),
        (named("in memory", Some(3)), [0; 4]),
        (named("no such name", None), [0; 4]),
        (output(None, None), [0, 0, 0, 1]),
        (output(Some(0), None), [0, 0, 0, 1]),
        (output(Some(1), None), [0; 4]),
        (output(Some(0), Some(4)), [0; 4]),
        (FaultKind::NetworkPartition { lasts: lasting(1.0) }, [0; 4]),
        (FaultKind::NetworkPartition { lasts: None }, [0, 1, 1, 1]),
        (FaultKind::Slow { factor: 3.0, lasts: None }, [0; 4]),
    ];
    for (kind, expected) in cases {
        assert_eq!(destroyed(kind.clone()), expected, "{kind:?}");
    }
}

/// Runs so many tasks of ten seconds.
fn busy(lesson: Lesson, tasks: u32) -> Log {
    let sc = lesson.start();
    assert_eq!(taking(&sc.parallelize(0..tasks, tasks), |_| 10.0).count().unwrap(), u64::from(tasks));
    Log::finish(sc)
}

fn near(seconds: f64, expected: f64) -> bool {
    (seconds - expected).abs() < 0.01
}

#[test]
fn a_node_that_returns_has_its_files_and_nothing_else() {
    let sc = Lesson::on(2, 1).set("dfs.replicas", 1).start();
    let cached = file(&sc, 2, 10).persist(StorageLevel::DISK_ONLY);
    cached.count().unwrap();
    strike(&sc, FaultKind::Crash { lasts: lasting(4.0) }, 1);
    assert_eq!(Log::so_far(&sc).cached_on(1, &cached), NONE);
    assert_eq!(cached.count().unwrap(), 200);
    assert_eq!(Log::finish(sc).cached_on(1, &cached), [1]);
}

#[test]
fn a_crash_for_good_during_an_outage_keeps_the_node_down() {
    let log =
        busy(Lesson::on(2, 1).fault(FaultKind::Crash { lasts: lasting(10.0) }, 1, at(1.0)).fault(CRASH, 1, at(5.0)), 4);
    assert!(log.tasks.iter().all(|task| task.info.node == NodeId(0) || task.start < 1.0));
}

#[test]
fn a_slow_node_is_slow_only_while_it_lasts() {
    let log = busy(Lesson::on(1, 1).fault(FaultKind::Slow { factor: 4.0, lasts: lasting(8.0) }, 0, at(5.0)), 2);
    assert!(near(log.tasks[0].end, 16.0) && near(log.seconds(), 26.0), "{:?}", log.tasks);
}

#[test]
fn a_short_partition_only_delays_and_a_long_one_loses_the_node() {
    let cut_off =
        |seconds| busy(Lesson::on(2, 1).fault(FaultKind::NetworkPartition { lasts: lasting(seconds) }, 1, at(9.0)), 2);
    let (short, long) = (cut_off(2.0), cut_off(30.0));
    assert!(short.tasks.len() == 2 && near(short.seconds(), 11.0), "{:?}", short.tasks);
    assert!(long.tasks.len() == 3 && near(long.seconds(), 22.0), "{:?}", long.tasks);
}

#[test]
fn task_errors_are_retried_up_to_the_limit() {
    let erring = |times| Lesson::on(1, 1).fault(FaultKind::TaskError { times }, 0, at(0.0));
    assert_eq!(busy(erring(3), 1).tasks.len(), 4);
    let sc = erring(4).start();
    assert!(sc.parallelize([1], 1).count().unwrap_err().to_string().contains("failed 4 times"));
    assert_eq!(sc.parallelize([1], 1).count().unwrap(), 1, "a failed job does not end the program");
    Log::finish(sc);
}

#[test]
fn a_squeeze_evicts_the_oldest_blocks_and_the_room_comes_back() {
    let sc = Lesson::on(1, 1).set("cluster.memory", "200 MB").start();
    let cached = file(&sc, 8, 10).cache();
    cached.count().unwrap();
    strike(&sc, FaultKind::MemorySqueeze { keep: 0.35, lasts: lasting(1.0) }, 0);
    assert_eq!(Log::so_far(&sc).in_memory(&cached), [5, 6, 7]);
    cached.count().unwrap();
    assert_eq!(Log::finish(sc).in_memory(&cached).len(), 8);
}

#[test]
fn a_node_that_joins_takes_work_at_once() {
    let log = busy(Lesson::on(1, 1).fault(FaultKind::Join, 0, at(5.0)), 4);
    assert!(log.tasks[1].info.node == NodeId(1) && near(log.tasks[1].start, 5.0) && near(log.seconds(), 25.0));
}

fn failure_of(sc: Context) -> String {
    assert!(taking(&sc.parallelize(0..4, 4), |_| 10.0).count().is_err());
    Log::finish(sc).error().expect("the run has failed")
}

#[test]
fn nothing_survives_the_driver_or_the_last_node() {
    for strategy in Strategy::ALL {
        let lesson = Lesson::on(2, 1).strategy(strategy);
        assert!(failure_of(lesson.clone().fault(FaultKind::DriverCrash, 0, at(5.0)).start()).contains("driver"));
        let all_dead = lesson.fault(CRASH, 0, at(5.0)).fault(CRASH, 1, at(6.0));
        assert!(failure_of(all_dead.start()).contains("every node is dead"), "{strategy}");
    }
}

#[test]
fn a_job_waits_for_the_last_node_if_it_will_return() {
    let log = busy(Lesson::on(1, 1).fault(FaultKind::Crash { lasts: lasting(100.0) }, 0, at(5.0)), 1);
    assert!(near(log.seconds(), 115.0));
}

#[test]
fn losing_every_replica_of_the_input_fails_the_job() {
    let sc = Lesson::on(2, 1).set("dfs.replicas", 1).start();
    let input = file(&sc, 2, 10);
    strike(&sc, FaultKind::DiskLoss, 1);
    assert!(input.count().unwrap_err().to_string().contains("no replica"));
    Log::finish(sc);
}

#[test]
fn random_crashes_come_at_their_mean_rate_and_alike_for_every_strategy() {
    let crashes = |strategy| {
        let kind = FaultKind::RandomCrashes { mtbf: SimSpan::from_seconds(100.0), lasts: lasting(1.0) };
        let sc = Lesson::on(4, 1).strategy(strategy).fault(kind, 0, at(0.0)).start();
        sc.sleep(SimSpan::from_seconds(100_000.0));
        Log::finish(sc).timed(|kind| if let EventKind::FaultFired { node, .. } = kind { *node } else { None })
    };
    let met = crashes(Strategy::Lineage);
    assert!((900..1100).contains(&met.len()), "{} crashes", met.len());
    assert!((0..4).all(|node| met.iter().filter(|crash| crash.1 == NodeId(node)).count() > 200));
    assert_eq!(crashes(Strategy::Hadoop), met);
}

#[test]
fn a_fault_can_wait_for_a_job_a_stage_or_an_iteration_and_may_wait_in_vain() {
    let moments = [Moment::Job(JobId(1)), Moment::Stage(StageId(2), 0.5), Moment::Iteration(4), Moment::Iteration(9)];
    let harmless = |lesson: Lesson, moment| lesson.fault(DROP_BLOCK, 0, moment);
    let sc = moments.into_iter().fold(Lesson::on(1, 1), harmless).start();
    for _ in sc.iterations(4) {
        taking(&sc.parallelize(0..2, 2), |_| 10.0).count().unwrap();
    }

    let log = Log::finish(sc);
    let fired = log.times_of(|kind| matches!(kind, EventKind::FaultFired { .. }));
    assert_eq!(fired.iter().map(|time| time.round()).collect::<Vec<_>>(), [20.0, 50.0, 60.0]);
    assert_eq!(log.times_of(|kind| *kind == EventKind::FaultMissed { fault: 3 }).len(), 1);
}

#[test]
fn a_task_does_not_wait_for_ever_on_the_peer_that_passes_it_a_broadcast() {
    for node in 0..3 {
        let cut_off = Lesson::on(3, 1).fault(FaultKind::NetworkPartition { lasts: None }, node, at(0.5));
        let sc = cut_off.set("cluster.network", "1 kB/s").start();
        let table = sc.broadcast(vec![1; 1000]);
        assert_eq!(sc.parallelize(0..3_usize, 3).map(move |n| table.value()[n]).sum().unwrap(), 3);
        Log::finish(sc);
    }
}

#[test]
fn a_fetch_merged_from_many_nodes_survives_the_loss_of_any() {
    let faults = [CRASH, FaultKind::NetworkPartition { lasts: None }, FaultKind::DiskLoss];
    for (strategy, fault) in
        [Strategy::Lineage, Strategy::Hadoop].into_iter().flat_map(|s| faults.clone().map(|f| (s, f)))
    {
        let run = |lesson: Lesson| {
            let sc = lesson.strategy(strategy).start();
            assert_eq!(file(&sc, 20, 100).map(|n| (n, n)).partition_by(2).count().unwrap(), 2000);
            Log::finish(sc)
        };
        let calm = run(Lesson::on(20, 1));
        let merged = calm.times_of(|kind| {
            matches!(kind, EventKind::PhaseStarted { flows, .. } if flows.iter().any(|flow| flow.from == Place::Many))
        });
        assert!(strategy.is_hadoop() || !merged.is_empty());
        for node in [0, 1, 7, 19] {
            run(Lesson::on(20, 1).fault(fault.clone(), node, at(merged.first().unwrap_or(&20.0) + 1.0)));
        }
    }
}
