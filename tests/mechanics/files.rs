//! Files that are read from memory: by way of the operating system's page cache, or of `hadoop-binmem`'s conversion.

use rddlab::{
    api::{Context, Rdd},
    trace::*,
};

use crate::{lesson::*, log::*};

/// How many of the last job's reads came from disk, and how many from memory.
fn reads_of_a_count(sc: &Context, rdd: &Rdd<i32>) -> (usize, usize) {
    let before = Log::so_far(sc).flows(Phase::Read).len();
    rdd.count().unwrap();
    let reads = Log::so_far(sc).flows(Phase::Read).split_off(before);
    let from_disk = reads.iter().filter(|flow| matches!(flow.from, Place::Disk(_))).count();
    (from_disk, reads.len() - from_disk)
}

fn with_page_cache(share: f64) -> Lesson {
    Lesson::on(1, 1).set("cluster.page_cache", share)
}

#[test]
fn a_file_is_read_from_disk_once_and_then_from_the_page_cache() {
    let seconds = [(0.0, (4, 0)), (1.0, (0, 4))].map(|(share, second_read)| {
        let sc = with_page_cache(share).start();
        let input = file(&sc, 4, 100);
        assert_eq!([reads_of_a_count(&sc, &input), reads_of_a_count(&sc, &input)], [(4, 0), second_read]);
        Log::finish(sc).seconds()
    });
    assert!((seconds[0] - seconds[1] - 4.0).abs() < 0.5, "400 MB at 100 MB/s are saved: {seconds:?}");
}

#[test]
fn a_scan_of_a_file_larger_than_the_page_cache_never_hits_it() {
    let sc = with_page_cache(0.15).start();
    let input = file(&sc, 4, 100);
    assert_eq!([reads_of_a_count(&sc, &input), reads_of_a_count(&sc, &input)], [(4, 0), (4, 0)]);
    Log::finish(sc);
}

#[test]
fn the_page_cache_has_only_the_memory_that_cached_blocks_leave() {
    for (cached, second_read) in [(false, (0, 15)), (true, (15, 0))] {
        let sc = with_page_cache(1.0).start();
        let other = file(&sc, 9, 100);
        if cached { other.cache() } else { other }.count().unwrap();
        let input = file(&sc, 15, 100);
        input.count().unwrap();
        assert_eq!(reads_of_a_count(&sc, &input), second_read, "of 2 GB, 900 MB are cached: {cached}");
        Log::finish(sc);
    }
}

#[test]
fn the_page_cache_outlives_an_executor_but_not_its_machine() {
    let machine = FaultKind::Crash { lasts: lasting(1.0) };
    for (fault, second_read) in [(FaultKind::ExecutorCrash { lasts: lasting(1.0) }, (0, 2)), (machine, (2, 0))] {
        let sc = with_page_cache(1.0).start();
        let input = file(&sc, 2, 100);
        input.count().unwrap();
        strike(&sc, fault, 0);
        assert_eq!(reads_of_a_count(&sc, &input), second_read);
        Log::finish(sc);
    }
}

#[test]
fn hadoop_uses_the_page_cache_unless_its_setting_says_not() {
    for (uses, second_read) in [(true, (0, 2)), (false, (2, 0))] {
        let sc = with_page_cache(1.0).strategy(Strategy::Hadoop).set("hadoop.page_cache", uses).start();
        let input = file(&sc, 2, 100);
        input.count().unwrap();
        assert_eq!(reads_of_a_count(&sc, &input), second_read);
        Log::finish(sc);
    }
}

fn binmem(nodes: u32) -> Lesson {
    Lesson::on(nodes, 1).strategy(Strategy::HadoopBinmem).set("hadoop.speculation", false)
}

/// The partitions of which the in-memory file system holds a copy, on one node or on any.
fn converted(sc: &Context, rdd: &Rdd<i32>, on: Option<u32>) -> Vec<u32> {
    let copies = Log::so_far(sc).copies();
    let is_held = |&partition: &u32| {
        let wanted = (BlockId::Saved { rdd: rdd.id(), partition }, Medium::RamDisk);
        copies.keys().any(|&(data, node, medium)| (data, medium) == wanted && on.is_none_or(|on| on == node))
    };
    (0..100).filter(is_held).collect()
}

#[test]
fn binmem_converts_the_first_persisted_descendant_once_and_then_reads_it_from_memory() {
    let sc = binmem(2).start();
    let (input, calls) = (file(&sc, 4, 10), sc.counter());
    let tally = calls.clone();
    let parsed = input.inspect(move |_| tally.add(1)).cache();
    let later = parsed.map(|n| n + 1).cache();
    later.count().unwrap();
    assert_eq!([&input, &parsed, &later].map(|rdd| converted(&sc, rdd, None).len()), [0, 4, 0]);
    assert_eq!((reads_of_a_count(&sc, &later), calls.value()), ((0, 4), 400));

    let log = Log::finish(sc);
    let setups = |job| log.tasks_of(job).filter(|task| task.kind == StageKind::Setup).count();
    assert_eq!([setups(0), setups(1)], [2, 1], "the conversion is a MapReduce job of its own");
}

#[test]
fn binmem_converts_the_input_itself_if_nothing_is_persisted_and_never_a_list_of_the_drivers() {
    let sc = binmem(2).start();
    let (input, list) = (file(&sc, 4, 10), sc.parallelize(0..10, 2).cache());
    input.map(|n| n + 1).count().and(list.count()).unwrap();
    assert_eq!([converted(&sc, &input, None).len(), converted(&sc, &list, None).len()], [4, 0]);
    Log::finish(sc);
}

#[test]
fn what_binmem_cannot_fit_in_memory_goes_to_disk() {
    let sc = binmem(1).start();
    let input = file(&sc, 25, 100);
    input.count().unwrap();
    assert_eq!(reads_of_a_count(&sc, &input), (5, 20), "2 GB of the 2.5 GB fit");
    Log::finish(sc);
}

#[test]
fn binmem_replicates_what_it_converts_so_a_crash_costs_no_second_conversion() {
    let sc = binmem(4).start();
    let parsed = file(&sc, 8, 10).map(|n| n + 1).cache();
    parsed.count().unwrap();
    assert_eq!([0, 1, 2, 3].map(|node| converted(&sc, &parsed, Some(node)).len()), [6; 4]);
    strike(&sc, CRASH, 1);
    assert_eq!(reads_of_a_count(&sc, &parsed), (0, 8));
    assert_eq!(Log::finish(sc).computed(1, &parsed), NONE);
}
