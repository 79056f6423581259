//! Where tasks and replicas go: locality, racks, unequal nodes, speculation and repair.

use std::collections::BTreeSet;

use rddlab::{
    api::Auto,
    trace::*,
    units::{NodeId, SimSpan},
};
use toml::toml;

use crate::{lesson::*, log::*};

#[test]
fn delay_scheduling_leaves_a_core_idle_and_then_reads_remotely() {
    let sc = Lesson::on(2, 1).set("cluster.nodes_per_host", 2).start();
    let cached = sc.parallelize(0..100, 1).cache();
    cached.count().unwrap();
    taking(&cached.union(&cached), |_| 7.0).count().unwrap();

    let log = Log::finish(sc);
    let [home, first, second] = &log.tasks[..] else { panic!("{:?}", log.jobs()) };
    assert!((3.0..=4.0).contains(&(second.start - first.start)), "it waited {} s", second.start - first.start);
    assert_eq!((first.info.locality, second.info.locality), (Locality::ProcessLocal, Locality::NodeLocal));
    assert_ne!(second.info.node, home.info.node);
    assert_eq!(second.steps[0].origin, Origin::Cached { node: home.info.node, medium: Medium::Memory });
    assert_eq!(log.holders(block(&cached, 0)).len(), 1, "a remote read leaves no copy");
}

#[test]
fn tasks_go_to_their_input_and_then_to_their_cache() {
    let sc = Lesson::on(6, 1).set("dfs.replicas", 1).start();
    let cached = file(&sc, 12, 10).cache();
    cached.count().and(cached.count()).unwrap();

    let log = Log::finish(sc);
    assert!(log.tasks_of(0).all(|task| task.info.locality == Locality::NodeLocal));
    assert!(log.tasks_of(1).all(|task| task.info.locality == Locality::ProcessLocal));
    assert!(!log.flows(Phase::Read).iter().any(Flow::crosses_network));
}

#[test]
fn a_reducer_goes_to_the_node_that_holds_most_of_its_input() {
    let sc = Lesson::on(8, 1).start();
    let own_key = sc.parallelize(0..8, 8).flat_map(|n| vec![((n + 3) % 8, 1); 50]);
    own_key.group_by_key(8).count().unwrap();
    assert!(!Log::finish(sc).flows(Phase::Fetch).iter().any(Flow::crosses_network));
}

#[test]
fn a_task_that_cannot_have_its_node_tries_its_rack_before_any_other() {
    let sc = Lesson::on(4, 1).set("cluster.racks", 2).set("dfs.replicas", 1).start();
    let split = sc.generate(1, |_, _| 0..10);
    taking(&sc.union(&[split.clone(), split.clone(), split]), |_| 30.0).count().unwrap();

    let log = Log::finish(sc);
    let placed: Vec<_> = log.tasks.iter().map(|task| (task.info.locality, task.info.node.0 / 2)).collect();
    assert_eq!(placed, [(Locality::NodeLocal, 0), (Locality::RackLocal, 0), (Locality::Any, 1)]);
    assert!(log.tasks[1].start >= 3.0 && log.tasks[2].start >= 6.0, "each level has its own wait");
}

#[test]
fn a_file_has_one_replica_at_its_writer_and_two_in_another_rack() {
    let sc = Lesson::on(9, 1).set("cluster.racks", 3).start();
    sc.parallelize(0..90, 9).save().unwrap();

    let log = Log::finish(sc);
    for task in &log.tasks {
        let mut holders = log.holders(BlockId::Output { job: Default::default(), partition: task.info.partition });
        assert!(holders.remove(&task.info.node.0));
        let racks: BTreeSet<_> = holders.iter().map(|node| node / 3).collect();
        assert_eq!((holders.len(), racks.len(), racks.contains(&(task.info.node.0 / 3))), (2, 1, false));
    }
}

#[test]
fn three_replicas_take_as_long_as_the_slowest_hop_and_not_the_sum() {
    let seconds = |replicas: u32| {
        let sc = Lesson::on(3, 1).set("dfs.replicas", replicas).start();
        file(&sc, 1, 1000).save().unwrap();
        Log::finish(sc).seconds()
    };
    assert!((seconds(3) - seconds(1)).abs() < 0.1);
}

#[test]
fn a_thin_uplink_bounds_a_shuffle_between_racks() {
    let sc = Lesson::on(4, 1).set("cluster.racks", 2).set("cluster.rack_uplink", "1 MB/s").start();
    file(&sc, 4, 100).map(|n| (n, n)).partition_by(4).count().unwrap();

    let log = Log::finish(sc);
    let rack = |place: Place| place.node().unwrap().0 / 2;
    let leaving = log.flows(Phase::Fetch).into_iter().filter(|flow| (rack(flow.from), rack(flow.to)) == (0, 1));
    let least = leaving.map(|flow| flow.bytes.as_f64()).sum::<f64>() / 1e6;
    assert!(least > 50.0 && (least..least * 1.5).contains(&log.seconds()), "{} s for {least} MB", log.seconds());
}

#[test]
fn faster_and_larger_nodes_take_more_of_the_tasks() {
    let odd = toml! { node = [{ id = 1, speed = 2.0 }, { id = 2, cores = 3 }] };
    let sc = Lesson::on(3, 1).set("cluster.node", odd["node"].clone()).start();
    taking(&sc.parallelize(0..60, 60), |_| 10.0).count().unwrap();

    let log = Log::finish(sc);
    assert_eq!([0, 1, 2].map(|node| log.tasks.iter().filter(|task| task.info.node.0 == node).count()), [10, 20, 30]);
    assert!((log.seconds() - 100.0).abs() < 0.1);
}

#[test]
fn a_small_node_caches_less_and_a_slow_disk_reads_longer() {
    let odd = toml! { node = [{ id = 1, memory = "50 MB", disk = "10 MB/s" }] };
    let lesson = Lesson::on(2, 1).set("cluster.node", odd["node"].clone()).set("dfs.replicas", 1);
    let sc = lesson.set("spark.locality_wait", "1h").start();
    let cached = file(&sc, 8, 10).cache();
    cached.count().unwrap();

    let log = Log::finish(sc);
    assert_eq!([0, 1].map(|node| log.cached_on(node, &cached).len()), [4, 2]);
    assert!(log.tasks.iter().all(|task| (task.end - task.start >= 1.0) == (task.info.node == NodeId(1))));
}

fn with_a_straggler(lesson: Lesson) -> Log {
    let lesson = lesson.set("spark.speculation_quantile", 0.75).set("spark.speculation_multiplier", 1.5);
    let sc = lesson.fault(FaultKind::Slow { factor: 20.0, lasts: None }, 2, at(0.0)).start();
    let (numbers, calls) = numbers(&sc);
    assert_eq!((taking(&numbers, |_| 10.0).count().unwrap(), calls.value()), (100, 100));
    Log::finish(sc)
}

#[test]
fn speculation_is_off_until_asked_for_and_then_the_first_copy_to_finish_wins() {
    let waiting = with_a_straggler(Lesson::on(4, 1));
    assert!(waiting.tasks.len() == 4 && waiting.seconds() >= 200.0);

    let racing = with_a_straggler(Lesson::on(4, 1).set("spark.speculation", true));
    let copy = &racing.tasks[4];
    assert!(copy.info.speculative && copy.succeeded() && copy.repeats == Some(Repeat::Speculation));
    assert!((15.0..16.0).contains(&copy.start), "after 1.5 times the median, not at {} s", copy.start);
    assert_eq!(racing.ended(|outcome| matches!(outcome, Outcome::Killed { .. })), 1);
}

#[test]
fn a_speculative_copy_needs_another_host() {
    let one_host = Lesson::on(4, 1).set("cluster.nodes_per_host", 4).set("spark.speculation", true);
    assert_eq!(with_a_straggler(one_host).tasks.len(), 4);
}

#[test]
fn a_lost_second_copy_of_a_block_is_made_up_for() {
    for (refill, copies) in [(true, 2), (false, 1)] {
        let sc = Lesson::on(3, 1).set("spark.refill_replicas", refill).start();
        let kept = file(&sc, 1, 10).persist(StorageLevel::MEMORY_ONLY_2);
        kept.count().unwrap();
        strike(&sc, CRASH, Log::so_far(&sc).tasks[0].info.node.0);
        assert_eq!(Log::finish(sc).holders(block(&kept, 0)).len(), copies);
    }
}

#[test]
fn the_file_system_restores_replicas_only_after_630_seconds() {
    let sc = Lesson::on(5, 1).fault(CRASH, 1, at(10.0)).start();
    let input = file(&sc, 10, 10);
    sc.sleep(SimSpan::from_seconds(700.0));
    assert_eq!(input.distinct(Auto).count().unwrap(), 100);

    let log = Log::finish(sc);
    let repairs =
        log.times_of(|kind| matches!(kind, EventKind::TransferStarted { purpose: Purpose::Rereplication, .. }));
    assert_eq!(repairs.len(), log.dropped(DropReason::Lost).len());
    assert!((640.0..=643.0).contains(&repairs[0]), "the first repair starts at {} s", repairs[0]);
    assert!((0..10).all(|partition| log.holders(BlockId::Input { rdd: input.id(), partition }).len() == 3));
}

#[test]
fn repairs_that_wait_for_years_behind_a_slow_disk_still_finish() {
    let sc = Lesson::on(5, 1).set("cluster.disk", "1 B/s").fault(CRASH, 1, at(10.0)).start();
    let input = file(&sc, 40, 10);
    sc.sleep(SimSpan::from_seconds(5e9));

    let log = Log::finish(sc);
    assert!((0..40).all(|partition| log.holders(BlockId::Input { rdd: input.id(), partition }).len() == 3));
}
