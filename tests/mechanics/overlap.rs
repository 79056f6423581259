//! Several jobs at once.

use rddlab::{
    api::Context,
    index::TraceIndex,
    report::Report,
    trace::{EventKind, JobFailure, RunFailure, Strategy, Trace},
    units::SimSpan,
};

use crate::{lesson::*, log::Log};

fn job_ends(log: &Log) -> Vec<(u32, f64)> {
    let ends = log.timed(|kind| if let EventKind::JobEnded { job, .. } = kind { Some(job.0) } else { None });
    ends.into_iter().map(|(time, job)| (job, time.round())).collect()
}

/// A job of 16 tasks and then one of 2, each task of 10 s, in two pools on four cores.
fn long_and_short(scheduling: &str) -> Vec<(u32, f64)> {
    let sc = Lesson::on(2, 2).set("spark.scheduling", scheduling).start();
    let submit = |pool, tasks| {
        sc.set_pool(pool);
        taking(&sc.parallelize(0..16, tasks), |_| 10.0).count_async().unwrap()
    };
    let (long, short) = (submit("batch", 16), submit("queries", 2));
    assert_eq!((long.get().unwrap(), short.get().unwrap()), (16, 16));
    job_ends(&Log::finish(sc))
}

#[test]
fn fifo_keeps_a_short_job_behind_a_long_one_and_fair_lets_it_by() {
    assert_eq!(long_and_short("fifo"), [(0, 40.0), (1, 50.0)]);
    assert_eq!(long_and_short("fair"), [(1, 10.0), (0, 50.0)]);
}

fn two_jobs_on_one_shuffle(sc: &Context) -> i64 {
    let (numbers, calls) = numbers(sc);
    let sums = sums(&taking(&numbers, |_| 10.0), 2);
    let (count, all) = (sums.count_async().unwrap(), taking(&sums, |_| 10.0).collect_async().unwrap());
    assert_eq!(all.get().unwrap().iter().map(|sum| sum.1).sum::<i32>(), 100);
    assert_eq!(count.get().unwrap(), 10);
    calls.value()
}

#[test]
fn jobs_that_are_active_together_run_a_shared_stage_once() {
    for strategy in Strategy::ALL {
        let sc = Lesson::on(4, 2).strategy(strategy).start();
        assert_eq!(two_jobs_on_one_shuffle(&sc), 100, "{strategy}");
        assert_eq!(
            Log::finish(sc)
                .stages
                .iter()
                .filter(|stage| matches!(stage.kind, rddlab::trace::StageKind::Map { .. }))
                .count(),
            1
        );
    }
}

#[test]
fn both_jobs_survive_a_crash_and_the_index_counts_them() {
    for strategy in Strategy::ALL {
        let sc = Lesson::on(4, 2).strategy(strategy).fault(CRASH, 1, at(12.0)).start();
        two_jobs_on_one_shuffle(&sc);
        let log = Log::finish(sc);
        let ends = Vec::from_iter(std::collections::BTreeMap::from_iter(job_ends(&log)).into_values());
        let report = Report::new(TraceIndex::new(Trace { events: log.events }).trace());
        assert_eq!(report.jobs.iter().map(|job| job.seconds.round()).collect::<Vec<_>>(), ends, "{strategy}");
    }
}

#[test]
fn a_job_runs_while_the_program_sleeps_and_is_cancelled_if_the_run_ends_first() {
    let sc = Lesson::on(2, 1).start();
    let submit = |seconds| taking(&sc.parallelize([1], 1), move |_| seconds).count_async().unwrap();
    let (quick, slow) = (submit(1.0), submit(100.0));
    assert!(!quick.is_completed());
    sc.sleep(SimSpan::from_seconds(5.0));
    assert_eq!((quick.is_completed(), slow.is_completed(), sc.now().seconds()), (true, false, 5.0));
    let errors = Log::finish(sc)
        .all(|kind| if let EventKind::JobEnded { error, .. } = kind { Some(error.clone()) } else { None });
    assert_eq!(errors, [None, Some(Box::new(JobFailure::from(RunFailure::Cancelled)))]);
}
