use std::collections::BTreeMap;

use rddlab::{
    formats::{self, dot, perfetto, spark},
    index::TraceIndex,
    report::Report,
    trace::{Strategy, Trace},
};
use serde_json::Value;

use crate::{
    dir::{PAGERANK, simulate},
    support::*,
};

const ODD: &str = "\"a\" \\N &amp; <b>\n{é}";

fn exported(trace: &Trace, write: fn(&TraceIndex, &mut dyn std::io::Write) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&TraceIndex::new(trace.clone()), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn run(strategy: Strategy, fault: &str) -> (Trace, Report) {
    let rest = format!("[input]\nsize = '1 GB'\n[spark]\nspeculation = true\n[[fault]]\nnode = 1\nat = '30%'\n{fault}");
    simulate(&format!("title = {ODD:?}\nstrategy = '{strategy}'\n{PAGERANK}\n{rest}"))
}

#[test]
fn an_exported_log_reads_back_with_the_same_work_and_is_never_called_measured() {
    let faults =
        ["kind = 'executor-crash'", "kind = 'slow'\nfactor = 50", "kind = 'task-error'", "kind = 'network-partition'"];
    let cases = Strategy::ALL.map(|strategy| (strategy, "kind = 'crash'")).into_iter();
    let mut speculated = 0;
    for (strategy, fault) in cases.chain(faults.map(|fault| (Strategy::Lineage, fault))) {
        let (trace, ours) = run(strategy, fault);
        let log = exported(&trace, spark::write);
        assert!(log.lines().all(|line| line.starts_with("{\"Event\":\"SparkListener")));
        let read = formats::read(log.as_bytes()).unwrap();
        let (back, before, after) = (Report::new(&read), TraceIndex::new(trace), TraceIndex::new(read));
        let work = |index: &TraceIndex| {
            let task = |task: &rddlab::index::Task| {
                (task.info.stage, task.info.partition, task.info.speculative, task.succeeded())
            };
            Vec::from_iter(index.tasks.values().map(task))
        };
        assert_eq!(work(&after), work(&before), "{strategy}, {fault}");
        assert!(!back.measured && back.title.starts_with(ODD));
        assert_eq!(back.bytes.shuffled, ours.bytes.shuffled, "{strategy}, {fault}");
        if strategy == Strategy::Lineage {
            let counts = |it: &Report| (jobs(it), it.failed_tasks, it.speculative_tasks);
            assert_eq!(counts(&back), counts(&ours), "{fault}");
            speculated += back.speculative_tasks;
        }
    }
    assert!(speculated > 0);
}

#[test]
fn a_real_log_survives_being_exported() {
    for name in ["words", "crash", "mixed", "rough"] {
        let (index, before) = read(&events(name));
        let after = Report::new(&sound(formats::read(exported(index.trace(), spark::write).as_bytes())));
        let counts =
            |it: &Report| (jobs(it), it.tasks, it.recomputed_tasks, it.evictions, it.bytes.shuffled, it.measured);
        assert_eq!(counts(&after), counts(&before), "{name}");
    }
}

#[test]
fn what_a_task_fetched_before_it_died_is_exported_too() {
    let mut died = 0;
    for (strategy, share) in
        [Strategy::Lineage, Strategy::Hadoop].into_iter().flat_map(|it| (4..9).map(move |n| (it, n)))
    {
        let rest = format!("[input]\nsize = '5 GB'\n[[fault]]\nnode = 1\nat = '{share}5%'");
        let (trace, ours) = simulate(&format!("strategy = '{strategy}'\n{PAGERANK}\n{rest}"));
        let back = Report::new(&formats::read(exported(&trace, spark::write).as_bytes()).unwrap());
        assert_eq!(back.bytes.shuffled, ours.bytes.shuffled, "{strategy} at {share}5%");
        died += ours.failed_tasks;
    }
    assert!(died > 5);
}

/// The rules of the trace event format: each slice has a named thread of its own process, and those on a thread nest.
#[test]
fn perfettos_slices_nest_and_hold_every_job_and_task() {
    let traces = [
        run(Strategy::Hadoop, "kind = 'crash'").0,
        read(&events("mixed")).0.trace().clone(),
        read(&events("crash")[..90]).0.trace().clone(),
    ];
    for trace in traces {
        let json: Value = serde_json::from_str(&exported(&trace, perfetto::write)).unwrap();
        let (events, index) = (json["traceEvents"].as_array().unwrap(), TraceIndex::new(trace));
        let count = |category: &str| events.iter().filter(|event| event["cat"] == category).count();
        assert_eq!(["job", "task", "fault"].map(count), [index.jobs.len(), index.tasks.len(), index.faults.len()]);
        assert!(events[0]["args"]["name"].as_str().unwrap().contains(&index.run().unwrap().title));

        let number = |event: &Value, key| event[key].as_u64().unwrap();
        let threads = events.iter().filter(|event| event["name"] == "thread_name");
        let mut open: BTreeMap<_, _> = threads.map(|it| (number(it, "tid"), (number(it, "pid"), Vec::new()))).collect();
        for slice in events.iter().filter(|event| event["ph"] == "X") {
            let (process, ends) = open.get_mut(&number(slice, "tid")).unwrap();
            let (start, end) = (number(slice, "ts"), number(slice, "ts") + number(slice, "dur"));
            ends.retain(|&outer| outer > start);
            assert!(*process == number(slice, "pid") && ends.iter().all(|&outer| end <= outer), "{slice}");
            assert_eq!(ends.len(), usize::from(slice["cat"] == "phase"), "{slice}");
            ends.push(end);
        }
    }
}

#[test]
fn a_graph_has_every_rdd_and_edge_and_its_labels_stay_text() {
    let (trace, report) = run(Strategy::Lineage, "kind = 'crash'");
    let (graph, index) = (exported(&trace, dot::write), TraceIndex::new(trace));
    let count = |part: &str| graph.lines().filter(|line| line.contains(part)).count();
    assert_eq!(count(" partition"), index.rdds.len());
    assert_eq!(count(" -> "), index.rdds.values().map(|rdd| rdd.info.parents.len()).sum::<usize>());
    assert_eq!(count("label=shuffle") as u64, report.shuffles);
    assert!(graph.contains(r#"label="\"a\" \\N &amp;amp; <b> {é} (lineage, simulated)""#), "{graph}");
}
