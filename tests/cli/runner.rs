use std::sync::{Arc, Mutex, atomic::Ordering::Relaxed};

use rddlab::{
    lab::{Lab, Request, RunError, Runner, Update},
    report::Report,
    scenario::{Draft, Override},
    units::Bytes,
};

use crate::support::{PAGERANK, Workdir, scenario};

fn answers(runner: &mut Runner, request: Request) -> Vec<Update> {
    runner.send(request);
    std::iter::from_fn(|| runner.wait()).collect()
}

#[test]
fn a_request_gives_traces_and_then_costs_in_messages_that_survive_serialization() {
    let draft = Draft::typed(format!("compare = [\"lineage\", \"hadoop\"]\n{PAGERANK}"));
    let request = Request::Run(draft.with([Override::Fault("crash:1@50%".to_owned())]));
    let request = serde_json::from_str(&serde_json::to_string(&request).unwrap()).unwrap();
    let updates = answers(&mut Runner::start(|| {}), request);
    assert_eq!(serde_json::from_str::<Vec<Update>>(&serde_json::to_string(&updates).unwrap()).unwrap(), updates);

    let [Update::Traces(runs), Update::Costs(costs)] = &updates[..] else { panic!("{updates:?}") };
    assert_eq!(runs.len(), 2);
    for (run, cost) in runs.iter().zip(costs) {
        assert_eq!(Report::new(&run.trace), cost.report);
        assert!(cost.seconds_lost().is_some());
    }
}

#[test]
fn a_new_request_cancels_the_one_before_and_a_wrong_one_is_rejected() {
    let mut runner = Runner::start(|| {});
    runner.send(Request::Run(Draft::typed(PAGERANK.replace("iterations = 3", "iterations = 10000"))));
    let updates = answers(&mut runner, Request::Run(Draft::typed("workload = \"pagernak\"")));
    assert!(matches!(&updates[..], [Update::Rejected(diagnostic)] if diagnostic.message.contains("pagernak")));
    assert!(!runner.is_busy());
}

#[test]
fn a_changed_input_shows_in_the_bill_after_forget() {
    let dir = Workdir::with("s.toml", "workload = \"word-count\"\ninput.path = \"w.txt\"\n[[fault]]\nnode = 1")
        .and("w.txt", "a");
    let (mut runner, request) = (Runner::start(|| {}), Request::Run(Draft::open(dir.path("s.toml")).unwrap()));
    answers(&mut runner, request.clone());
    let _desk = dir.and("w.txt", "b");
    runner.send(Request::Forget);
    let Some(Update::Costs(costs)) = answers(&mut runner, request).pop() else { panic!("bills come last") };
    assert_eq!(costs[0].baseline().unwrap().answer, costs[0].report.answer);
}

#[test]
fn killing_one_more_node_costs_one_more_run() {
    let (ended, mut lab) = (Arc::new(Mutex::new(Vec::new())), Lab::default());
    let seen = ended.clone();
    // Each run of this program ends one job.
    lab.listener = Some(Arc::new(move |progress| seen.lock().unwrap().push(progress.jobs)));
    let mut runs = |faults: &str| {
        lab.answer(&Request::Run(Draft::typed(format!("{PAGERANK}{faults}"))), &mut |_| {});
        let mut jobs = std::mem::take(&mut *ended.lock().unwrap());
        jobs.dedup();
        jobs.iter().sum::<u64>()
    };
    let first = "[[fault]]\nnode = 1\nat = \"30%\"\n";
    assert_eq!(runs(first), 2, "the run, and the run without faults");
    assert_eq!(runs(&format!("{first}[[fault]]\nnode = 2\nat = \"60%\"\n")), 1);
}

#[test]
fn a_run_that_fits_the_budget_alone_finishes_however_many_share_it() {
    let lesson = scenario(&format!("compare = [\"lineage\", \"restart\", \"checkpoint\"]\n{PAGERANK}"));
    let within = |budget: u64| {
        let mut lab = Lab::default();
        lab.limits.real_bytes = Bytes(budget);
        lab
    };
    let alone = |budget| lesson.runs().iter().filter_map(|run| within(budget).run(run, None).unwrap().1.error).next();
    assert!(alone(1_000).unwrap().contains("real records on the simulated nodes"));
    let enough = (10..30).map(|power| 1 << power).find(|budget| alone(*budget).is_none()).unwrap();
    assert!(within(enough).costs(lesson.runs(), None).unwrap().iter().all(|cost| cost.report.is_ok()));
}

#[test]
fn a_cancelled_run_is_not_remembered() {
    let (lesson, mut lab) = (scenario(PAGERANK), Lab::default());
    let cancel = lab.cancel.clone();
    lab.listener = Some(Arc::new(move |_| cancel.store(true, Relaxed)));
    assert_eq!(lab.costs(lesson.runs(), None), Err(RunError::Cancelled));
    lab.listener = None;
    lab.cancel.store(false, Relaxed);
    assert!(lab.costs(lesson.runs(), None).unwrap()[0].report.is_ok());
}
