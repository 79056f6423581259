//! What a lost node costs under each strategy.

use rddlab::{
    api::{Auto, Context},
    trace::*,
    units::JobId,
};

use crate::{lesson::*, log::*};

#[test]
fn losing_a_node_recomputes_what_it_held_and_what_that_needs_and_nothing_else() {
    for node in 0..4 {
        let sc = Lesson::on(4, 2).start();
        let parsed = file(&sc, 8, 10).map(|n| n * 2);
        let totals = sums(&parsed, 8);
        let kept = totals.map_values(|total| total + 1).cache();
        let unrelated = sums(&file(&sc, 8, 10), 8).cache();
        let answer = kept.collect().unwrap();
        unrelated.count().unwrap();
        let before = Log::so_far(&sc);
        let (blocks, outputs) = (before.cached_on(node, &kept), before.map_outputs_on(node, 0));
        assert!(!blocks.is_empty() && !outputs.is_empty());

        strike(&sc, CRASH, node);
        assert_eq!(kept.collect().unwrap(), answer);
        let log = Log::finish(sc);
        assert_eq!([log.computed(2, &kept), log.computed(2, &totals)], [blocks.clone(), blocks.clone()]);
        assert_eq!((log.computed(2, &parsed), log.computed(2, &unrelated)), (outputs.clone(), vec![]));
        let repeats = log.tasks_of(2).filter(|task| task.repeats == Some(Repeat::Lost)).count();
        assert_eq!((repeats, log.last_job()), (blocks.len() + outputs.len(), vec![outputs.len(), 8]));
    }
}

#[test]
fn recovery_stops_at_a_cached_parent_that_survived() {
    let sc = Lesson::on(4, 1).start();
    let (numbers, calls) = numbers(&sc);
    let child = numbers.persist(StorageLevel::MEMORY_ONLY_2).map(|n| n + 1).cache();
    child.count().unwrap();
    let held = Log::so_far(&sc).cached_on(2, &child);
    strike(&sc, CRASH, 2);
    child.count().unwrap();
    assert_eq!((held.len(), calls.value()), (1, 100));
    assert_eq!(Log::finish(sc).computed(1, &child), held);
}

/// Five rounds of a join and a sum, with an action in each.
pub fn iterate(sc: &Context) -> rddlab::api::Result<Vec<(i32, i32)>> {
    let links = file(sc, 8, 20).map(|n| (n % 10, n % 7)).partition_by(8).cache().named("links");
    let mut ranks = links.reduce_by_key(i32::max, Auto);
    for _ in sc.iterations(5) {
        let shares = links.join(&ranks, Auto).map(|(page, (to, rank))| ((page + to) % 10, rank % 1000));
        ranks = shares.reduce_by_key(|a, b| a + b, 8).cache();
        ranks.count()?;
    }
    ranks.collect()
}

pub fn iterated(lesson: &Lesson) -> (Vec<(i32, i32)>, Log) {
    let sc = lesson.start();
    (iterate(&sc).unwrap(), Log::finish(sc))
}

#[test]
fn a_fault_changes_nothing_before_it_and_never_the_answer() {
    let answer = iterated(&Lesson::on(4, 2)).0;
    for strategy in Strategy::ALL {
        let lesson = Lesson::on(4, 2).strategy(strategy).set("recovery.checkpoint_interval", "2s");
        let calm = iterated(&lesson).1;
        for share in [0.1, 0.5, 0.9] {
            let moment = calm.seconds() * share;
            let (result, rough) = iterated(&lesson.clone().fault(CRASH, 1, at(moment)));
            let fired = rough.events.iter().position(|event| matches!(event.kind, EventKind::FaultFired { .. }));
            let fired = fired.unwrap();
            assert!(rough.events[1..fired] == calm.events[1..fired], "{strategy} at {share}");
            assert!(calm.events[fired].time >= rough.events[fired].time, "{strategy} at {share}");
            assert_eq!(result, answer, "{strategy} at {share}");
        }
    }
}

#[test]
fn one_thread_and_many_write_the_same_file() {
    let written = |strategy, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let lesson = Lesson::on(4, 2).strategy(strategy).fault(CRASH, 1, Moment::Iteration(3));
            let mut bytes = Vec::new();
            file::write(&Trace { events: iterated(&lesson).1.events }, &mut bytes).unwrap();
            bytes
        })
    };
    for strategy in Strategy::ALL {
        assert!(written(strategy, 1) == written(strategy, 5), "{strategy}");
    }
}

fn redone(log: &Log) -> Vec<&Task> {
    log.tasks.iter().filter(|task| task.repeats.is_some_and(Repeat::after_fault)).collect()
}

fn late_crash(strategy: Strategy) -> Log {
    let lesson = Lesson::on(4, 2).strategy(strategy).set("recovery.checkpoint_interval", "1s");
    iterated(&lesson.fault(CRASH, 1, Moment::Job(JobId(4)))).1
}

#[test]
fn a_late_crash_costs_restart_the_most_work_then_lineage_then_checkpoints_and_replicas_none() {
    let strategies = [Strategy::Restart, Strategy::Lineage, Strategy::Checkpoint, Strategy::Replicate];
    let tasks = strategies.map(|strategy| redone(&late_crash(strategy)).len());
    assert!(tasks[0] > tasks[1] && tasks[1] > tasks[2] && tasks[3] == 0, "{tasks:?}");
}

#[test]
fn with_replicas_a_crash_reruns_only_the_tasks_that_were_running() {
    let lesson = Lesson::on(4, 2).strategy(Strategy::Replicate);
    let seconds = iterated(&lesson).1.seconds();
    for tenth in 1..10 {
        let log = iterated(&lesson.clone().fault(CRASH, 1, at(seconds * f64::from(tenth) / 10.0))).1;
        let work = |task: &Task| (task.info.stage, task.info.partition);
        let cut_short: Vec<_> = log.tasks.iter().filter(|task| task.outcome == Some(Outcome::Lost)).map(work).collect();
        assert!(redone(&log).into_iter().all(|task| cut_short.contains(&work(task))), "at {tenth}0%");
    }
}

#[test]
fn a_restart_runs_every_job_again_but_counts_nothing_twice() {
    let sc = Lesson::on(4, 1).strategy(Strategy::Restart).start();
    let (numbers, calls) = numbers(&sc);
    let totals = sums(&numbers, 4).cache();
    totals.count().unwrap();
    strike(&sc, CRASH, 1);
    assert_eq!((totals.count().unwrap(), calls.value()), (10, 100));
    assert_eq!(Log::finish(sc).jobs(), [vec![4, 4], vec![4, 4, 4]]);
}

#[test]
fn a_restart_writes_an_earlier_jobs_files_under_that_job() {
    let sc = Lesson::on(4, 1).strategy(Strategy::Restart).start();
    let cached = numbers(&sc).0.cache();
    cached.save().unwrap();
    strike(&sc, CRASH, 1);
    assert_eq!(cached.coalesce(1).count().unwrap(), 100);

    let log = Log::finish(sc);
    assert_eq!(log.jobs(), [vec![4], vec![4, 1]]);
    assert!(log.copies().keys().all(|(data, ..)| !matches!(data, BlockId::Output { job: JobId(1), .. })));
}
