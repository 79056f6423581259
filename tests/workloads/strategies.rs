use rddlab::{
    trace::{EventKind, Strategy, check::check},
    workloads,
};

use crate::support::run;

const FAULTS: &str = r#"fault=[
    { kind = "crash", node = 1, at = "40%" },
    { kind = "executor-crash", node = 2, at = "70%" },
    { kind = "slow", node = 0, at = "20%" },
]"#;

#[test]
fn all_seven_strategies_give_every_workloads_answer_under_the_same_faults() {
    for workload in workloads::all() {
        let mut set = vec!["recovery.checkpoint_interval=5s", "recovery.expected_mtbf=20s"];
        set.extend(workload.param("rows").map(|_| "params.rows=200"));
        set.extend(workload.param("iterations").map(|_| "params.iterations=3"));
        set.extend(workload.param("partitions").map(|_| "params.partitions=6"));
        let calm = run(workload.name, &set);
        assert!(!calm.printed.is_empty());
        for strategy in Strategy::ALL {
            let rough = run(workload.name, &[&set[..], &[FAULTS, &format!("strategy={strategy}")]].concat());
            let case = format!("{} under {strategy}", workload.name);
            assert_eq!(rough.report.error, None, "{case}");
            assert!(rough.report.faults.iter().any(|fault| fault.kind == "crash"), "{case}");
            assert_eq!((&rough.printed, &rough.report.answer), (&calm.printed, &calm.report.answer), "{case}");
            assert_eq!(check(&rough.trace).first().map(ToString::to_string), None, "{case}");
        }
    }
}

#[test]
fn every_rdd_of_a_workload_points_at_a_line_of_its_shown_source() {
    for workload in workloads::all() {
        let (trace, sources) = (run(workload.name, &[]).trace, workload.sources());
        for event in &trace.events {
            let site = match &event.kind {
                EventKind::RddDefined(rdd) => &rdd.site,
                EventKind::JobStarted(job) => &job.site,
                _ => continue,
            };
            let file = sources.iter().find(|source| *source.name == *site.file);
            let line = file.and_then(|file| file.text.lines().nth(site.line as usize - 1));
            assert!(line.is_some_and(|line| line.contains('(')), "{}: {site:?}", workload.name);
        }
    }
}
