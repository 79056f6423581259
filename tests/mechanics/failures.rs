//! Retries, lost executors and failed fetches, as Spark's scheduler handles them.

use rddlab::{
    api::{Context, Rdd, fail, task_context},
    trace::*,
    units::StageId,
};

use crate::{lesson::*, log::*};

fn is_fetch_failure(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::FetchFailed { .. })
}

#[test]
fn a_task_gets_four_attempts_and_only_the_last_counts() {
    let throwing = |times| {
        let sc = Lesson::on(2, 2).start();
        let (numbers, calls) = numbers(&sc);
        let flaky = numbers.inspect(move |&n| {
            if n == 12 && task_context().unwrap().attempt < times {
                fail("not this time");
            }
        });
        let counted = flaky.count().map_err(|error| error.to_string());
        (counted, calls.value(), Log::finish(sc).ended(|outcome| matches!(outcome, Outcome::Failed { .. })))
    };
    assert_eq!(throwing(3), (Ok(100), 100, 3));
    let (counted, _, failures) = throwing(4);
    assert!(counted.unwrap_err().contains("not this time"));
    assert_eq!(failures, 4);
}

/// Two executors hold two each of four map outputs and of four blocks, and then node 1 is struck.
/// Gives the stages of the next count of the shuffle, and the calls after the next count of the blocks.
fn after_a_loss_between_jobs(lesson: Lesson, level: StorageLevel, fault: FaultKind) -> (Vec<usize>, i64) {
    let sc = lesson.start();
    let shuffled = sums(&numbers(&sc).0, 2);
    let (numbers, calls) = numbers(&sc);
    shuffled.count().and(numbers.persist(level).count()).unwrap();
    let before = Log::so_far(&sc);
    assert_eq!(before.map_outputs_on(1, 0).len(), 2);
    assert_eq!(before.cached_on(1, &numbers).len(), 2 * usize::from(level.replicas));

    strike(&sc, fault, 1);
    assert_eq!(Log::so_far(&sc).tasks.len(), before.tasks.len(), "nothing runs until a job needs it");
    assert_eq!((shuffled.count().unwrap(), numbers.count().unwrap()), (10, 100));
    (Log::finish(sc).jobs().remove(2), calls.value())
}

#[test]
fn a_loss_between_jobs_costs_nothing_until_a_job_needs_the_data() {
    let after = |level| after_a_loss_between_jobs(Lesson::on(2, 2), level, EXECUTOR_CRASH);
    assert_eq!(after(StorageLevel::MEMORY_ONLY), (vec![2, 2], 150));
    assert_eq!(after(StorageLevel::MEMORY_ONLY_2), (vec![2, 2], 100));
}

#[test]
fn the_shuffle_service_outlives_an_executor_but_not_its_host() {
    let served = Lesson::on(2, 2).set("spark.shuffle_service", true);
    let after = |fault| after_a_loss_between_jobs(served.clone(), StorageLevel::MEMORY_ONLY, fault);
    assert_eq!(after(EXECUTOR_CRASH), (vec![2], 150));
    assert_eq!(after(CRASH), (vec![2, 2], 150));
}

#[test]
fn a_loss_during_a_map_stage_resubmits_in_the_same_attempt() {
    let sc = Lesson::on(2, 1).fault(EXECUTOR_CRASH, 1, at(15.0)).start();
    let (numbers, calls) = numbers(&sc);
    assert_eq!(sums(&taking(&numbers, |_| 10.0), 2).count().unwrap(), 10);
    assert_eq!(calls.value(), 125);

    let log = Log::finish(sc);
    assert_eq!(log.jobs(), [[6, 2]]);
    assert_eq!(log.ended(|outcome| *outcome == Outcome::Lost), 1);
    let mut reasons: Vec<_> = log.tasks.iter().filter_map(|task| task.repeats).collect();
    reasons.sort();
    assert_eq!(reasons, [Repeat::Lost, Repeat::Interrupted]);
}

/// Three of four result tasks finish while the last is being launched, and then fetches start to fail.
fn failing_fetches(nodes: &[u32], times: u32) -> (Result<u64, String>, Log) {
    let lesson = Lesson::on(2, 1).set("costs.spark_task", "1s").set("spark.locality_wait", "0s");
    let fault =
        |lesson: Lesson, &node| lesson.fault(FaultKind::FetchError { times }, node, Moment::Stage(StageId(1), 0.75));
    let sc = nodes.iter().fold(lesson, fault).start();
    let reduced = taking(&sums(&numbers(&sc).0, 4), |partition| if partition == 0 { 0.5 } else { 0.0 });
    (reduced.count().map_err(|error| error.to_string()), Log::finish(sc))
}

#[test]
fn one_fetch_failure_drops_a_whole_executor() {
    let (counted, log) = failing_fetches(&[0], 1);
    assert_eq!((counted, log.jobs()), (Ok(10), vec![vec![4, 4, 2, 1]]));
    assert_eq!(log.dropped(DropReason::RolledBack).len(), 2);
    let (failed, again) = (&log.tasks[7], &log.tasks[8]);
    assert!(failed.outcome.as_ref().is_some_and(is_fetch_failure));
    assert!((again.start - failed.end - 0.2).abs() < 1e-6, "the driver gathers failures for 200 ms");
}

#[test]
fn the_fourth_failed_stage_attempt_in_a_row_fails_the_job() {
    let (counted, log) = failing_fetches(&[0, 1], 100);
    assert!(counted.unwrap_err().contains("failed 4 times in a row"));
    assert_eq!(log.ended(is_fetch_failure), 4);
}

#[test]
fn a_full_cache_hides_lost_map_output() {
    let sc = Lesson::on(1, 2).start();
    let totals = sums(&numbers(&sc).0, 2).cache();
    totals.count().unwrap();
    (0..2).for_each(|_| strike(&sc, FaultKind::DropMapOutput { shuffle: None, partition: None }, 0));
    totals.count().unwrap();
    strike(&sc, DROP_BLOCK, 0);
    assert_eq!(totals.count().unwrap(), 10);

    assert_eq!(Log::finish(sc).jobs(), [vec![4, 2], vec![2], vec![2, 2]]);
}

fn dealt_after_a_shuffle(sc: &Context) -> Rdd<(i32, i32)> {
    sums(&numbers(sc).0, 4).repartition(2)
}

#[test]
fn a_later_job_makes_only_the_missing_part_of_indeterminate_output() {
    let after_losing_one_output = |program: fn(&Context) -> Rdd<(i32, i32)>| {
        let sc = Lesson::on(1, 2).start();
        let dealt = program(&sc);
        let records = dealt.count().unwrap();
        strike(&sc, FaultKind::DropMapOutput { shuffle: None, partition: None }, 0);
        assert_eq!(dealt.count().unwrap(), records);
        Log::finish(sc).last_job()
    };
    assert_eq!(after_losing_one_output(|sc| pairs(&numbers(sc).0).repartition(2)), [1, 2]);
    assert_eq!(after_losing_one_output(dealt_after_a_shuffle), [1, 2]);
}

#[test]
fn indeterminate_output_that_its_own_job_loses_is_made_again_whole() {
    let dealt_again = |program: fn(&Context) -> Rdd<(i32, i32)>, dealing| {
        let reading = Moment::Stage(StageId(dealing + 1), 0.0);
        let sc =
            Lesson::on(1, 1).fault(FaultKind::DropMapOutput { shuffle: None, partition: None }, 0, reading).start();
        assert!(program(&sc).count().unwrap() > 0);
        Log::finish(sc).all(|kind| match kind {
            EventKind::StageSubmitted { stage, partitions, .. } if stage.0 == dealing => Some(partitions.len()),
            _ => None,
        })
    };
    assert_eq!(dealt_again(|sc| pairs(&numbers(sc).0).repartition(2), 0), [4, 1]);
    assert_eq!(dealt_again(dealt_after_a_shuffle, 1), [4, 4]);
}

#[test]
fn results_cannot_be_rolled_back_but_a_checkpoint_avoids_the_need() {
    let lesson =
        |stage| Lesson::on(1, 1).fault(FaultKind::FetchError { times: 1 }, 0, Moment::Stage(StageId(stage), 0.5));
    let sc = lesson(2).start();
    let error = dealt_after_a_shuffle(&sc).count().unwrap_err().to_string();
    assert!(error.contains("checkpoint"), "{error}");
    Log::finish(sc);

    let sc = lesson(5).start();
    let fixed = sums(&numbers(&sc).0, 4).checkpoint();
    assert_eq!(fixed.count().and(fixed.repartition(2).count()).unwrap(), 10);
    assert_eq!(Log::finish(sc).ended(is_fetch_failure), 1);
}

#[test]
fn a_silent_death_costs_minutes_unless_a_task_is_speculated() {
    let run = |lesson: Lesson| {
        let sc = lesson.set("recovery.real_timeouts", true).fault(CRASH, 1, at(5.0)).start();
        assert_eq!(taking(&numbers(&sc).0, |_| 10.0).count().unwrap(), 100);
        Log::finish(sc)
    };
    let patient = run(Lesson::on(4, 1));
    assert!((125.0..=185.0).contains(&patient.tasks[4].start), "retried at {} s", patient.tasks[4].start);
    let eager = run(Lesson::on(4, 1).set("spark.speculation", true).set("spark.speculation_quantile", 0.75));
    assert!(eager.tasks[4].info.speculative && eager.seconds() < 100.0, "it took {} s", eager.seconds());
}

#[test]
fn a_dead_process_is_noticed_in_seconds_even_with_real_timeouts() {
    let sc = Lesson::on(4, 1).set("recovery.real_timeouts", true).fault(EXECUTOR_CRASH, 1, at(5.0)).start();
    taking(&numbers(&sc).0, |_| 10.0).count().unwrap();
    assert_eq!(Log::finish(sc).times_of(|kind| matches!(kind, EventKind::LossDetected { .. })), [8.0]);
}

#[test]
fn a_fetch_that_a_crash_cuts_short_is_not_counted_as_shuffled() {
    let shuffled = |lesson: Lesson| {
        let sc = lesson.start();
        file(&sc, 4, 400).map(|n| (n, n)).group_by_key(4).count().unwrap();
        let trace = sc.finish(None);
        let is_fetch = |kind: &EventKind| matches!(kind, EventKind::PhaseStarted { phase: Phase::Fetch, .. });
        let fetch = trace.events.iter().find(|event| is_fetch(&event.kind)).unwrap().time.seconds();
        (rddlab::report::Report::new(&trace).bytes.shuffled, fetch)
    };
    let (calm, fetch) = shuffled(Lesson::on(4, 1));
    assert_eq!(shuffled(Lesson::on(4, 1).fault(CRASH, 1, at(fetch + 0.1))).0, calm);
}
