use rddlab::{
    captions::{Explanation, explain},
    export::parse_subject,
    index::{Subject, TraceIndex},
    trace::{DropReason, EventKind, Repeat},
    units::{SimTime, TaskId},
};

use crate::lessons::*;

fn ask(run: &TraceIndex, subject: &str) -> Explanation {
    explain(run, parse_subject(subject, run).unwrap(), run.latest())
}

fn chain(explanation: &Explanation) -> Vec<&str> {
    explanation.chain.iter().map(|reason| reason.text.as_str()).collect()
}

fn first_task(run: &TraceIndex, repeats: Repeat) -> Explanation {
    let task = run.tasks.values().find(|task| task.repeats == Some(repeats)).expect("a task repeats for that reason");
    explain(run, Subject::Task(task.info.task), run.latest())
}

fn first_event(run: &TraceIndex, is_wanted: impl Fn(&EventKind) -> bool) -> Explanation {
    let (event, _) = run.trace().iter().find(|(_, event)| is_wanted(&event.kind)).expect("such an event happens");
    explain(run, Subject::Event(event), run.latest())
}

/// Every task's chain runs backwards and ends at an action or a fault; at a fault, if the task redoes lost work.
pub fn check_every_chain(run: &TraceIndex) {
    for task in run.tasks.values() {
        let why = explain(run, Subject::Task(task.info.task), run.latest());
        assert!(why.chain.windows(2).all(|pair| pair[0].event > pair[1].event), "{why:#?}");
        let kinds = || why.chain.iter().filter_map(|reason| run.kind(reason.event));
        let blames_fault = kinds().any(|kind| matches!(kind, EventKind::FaultFired { .. }));
        let blames_action = kinds().any(|kind| matches!(kind, EventKind::JobStarted(_)));
        assert!(blames_fault || blames_action && !task.recomputed(), "{why:#?}");
    }
    let rdds = run.rdds.keys().flat_map(|&rdd| [Subject::Rdd(rdd), Subject::Partition { rdd, partition: 0 }]);
    let copies = run.copies.iter().map(|copy| Subject::Copy { node: copy.node, data: copy.data });
    let others = rdds.chain(copies.step_by(5)).chain(run.stages.keys().map(|&stage| Subject::Stage(stage)));
    let others = others.chain(run.nodes.keys().map(|&node| Subject::Node(node))).chain([Subject::Driver]);
    let others = others.chain(run.jobs.keys().map(|&job| Subject::Job(job)));
    for subject in others.chain(run.shuffles.keys().map(|&shuffle| Subject::Shuffle(shuffle))) {
        for time in [SimTime::ZERO, SimTime::from_nanos(run.end().nanos() / 2), run.end()] {
            let what = explain(run, subject, run.at(time));
            assert!(!what.facts.is_empty() || !what.chain.is_empty(), "{subject:?} at {time}");
        }
    }
}

#[test]
fn an_ordinary_task_runs_because_of_its_stage_and_its_action() {
    let why = ask(&show(TOTALS, &[]).runs[0], "task:0");
    let [plan, stage, action] = chain(&why)[..] else { panic!("{why:#?}") };
    assert!(plan.ends_with("set out to compute lines and pairs."), "{plan}");
    assert_eq!(stage, "Stage 0, which writes pairs to shuffle files for reduceByKey, began with 4 tasks.");
    assert_eq!(action, "count on line 24 started job 0.");
}

#[test]
fn a_task_in_the_second_wave_says_that_it_waited_for_a_core() {
    assert_says(&ask(&show(TOTALS, &[]).runs[0], "task:2").facts, "to start, for a core to come free.");
}

#[test]
fn a_recomputed_task_leads_back_through_the_lost_block_to_the_crash() {
    let why = first_task(&show(TOTALS, &["crash:1@job 2"]).runs[0], Repeat::Lost);
    let [task, noticed, loss, crash] = chain(&why)[..] else { panic!("{why:#?}") };
    assert_eq!(noticed, "The driver noticed that Node 1 was gone.");
    assert!(task.ends_with("on Node 0 recomputed lines and pairs, to replace lost data."), "{task}");
    assert!(loss.starts_with("Node 1 lost partition") && loss.ends_with("of pairs, which was in memory."), "{loss}");
    assert_eq!(crash, "Node 1 crashed.");
}

#[test]
fn a_finished_stage_that_runs_again_shows_the_failed_fetch_and_the_death_as_one_chain() {
    let why = ask(&show(TOTALS, &["crash:1@stage 1"]).runs[0], "stage:0");
    let chain = chain(&why);
    assert_eq!(chain[0], "Stage 0 ran again, for 2 of 4 partitions.");
    assert_says(&chain, "shuffle file it needed");
    assert_eq!(chain[chain.len() - 1], "Node 1 crashed.");
}

#[test]
fn a_skipped_stage_names_the_job_whose_files_it_uses() {
    let why = ask(&show(TOTALS, &[]).runs[0], "stage:2");
    assert_eq!(chain(&why)[0], "Stage 2 was skipped: job 0 left its shuffle files on disk.");
    assert_says(&why.facts, "no cache hit");
}

#[test]
fn an_eviction_names_the_block_that_needed_the_room_and_explains_the_recomputation() {
    let run = &show(CROWDED, &[]).runs[0];
    let evicted = "Node 0 evicted partition 0 of old to make room for partition 0 of new.";
    let eviction = first_event(run, |kind| matches!(kind, EventKind::Dropped { reason: DropReason::Evicted, .. }));
    assert_eq!(chain(&eviction)[0], evicted);
    assert_says(&chain(&eviction), "started job 1.");
    assert_says(&chain(&first_task(run, Repeat::Evicted)), evicted);
}

#[test]
fn a_refusal_gives_the_rule_that_turned_the_block_away() {
    let why = first_event(&show(CROWDED, &[]).runs[0], |kind| matches!(kind, EventKind::NotAdmitted { .. }));
    assert_says(&chain(&why)[..1], "a block may not evict its own RDD");
}

#[test]
fn a_marked_rdd_is_not_stored_until_a_task_computes_it() {
    let run = &show(TOTALS, &[]).runs[0];
    let pairs = parse_subject("rdd:pairs", run).unwrap();
    let before = explain(run, pairs, run.jobs[0].life.start.before());
    assert_says(&before.facts, "Its storage level is MEMORY_ONLY, with 0 of 4 stored");
    assert_says(&before.facts, "Nothing of it has run");
    assert_says(&explain(run, pairs, run.latest()).facts, "with 4 of 4 stored in memory");
}

#[test]
fn a_join_says_which_side_moves_and_why() {
    let facts = ask(&show("workload = \"figure-5\"", &[]).runs[0], "rdd:G").facts;
    assert_says(&facts, "B stays put: it is already partitioned this way.");
    assert_says(&facts, "F is shuffled: it has no partitioner");
}

#[test]
fn a_partition_counts_its_computations_and_shows_real_records() {
    let run = &show(TOTALS, &[]).runs[0];
    assert_says(&ask(run, "partition:totals:0").facts, "computed twice");
    let cached = ask(run, "partition:pairs:0");
    assert_says(&cached.facts, "computed once, reused once");
    assert!(!cached.records.is_empty());
}

#[test]
fn a_dead_node_points_at_its_fault_only_once_it_has_died() {
    let run = &show(TOTALS, &["crash:1@job 2"]).runs[0];
    assert_eq!(chain(&ask(run, "node:1")), ["Node 1 crashed."]);
    let earlier = explain(run, parse_subject("node:1", run).unwrap(), run.faults[0].before());
    assert_says(&earlier.facts, "In memory: 2 blocks");
    assert!(earlier.chain.is_empty());
}

#[test]
fn what_a_run_does_not_have_is_said_not_to_be_there() {
    let run = &show(TOTALS, &[]).runs[0];
    assert_eq!(explain(run, Subject::Task(TaskId(9_999)), run.latest()).title, "Not in this run");
}

fn python(lines: &str) -> rddlab::scene::Show {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("job.py");
    std::fs::write(&path, format!("from pyspark import SparkContext\nsc = SparkContext()\n{lines}")).unwrap();
    show(&format!("program = {:?}", path.to_str().unwrap()), &[])
}

#[test]
fn a_bug_in_a_map_is_tied_to_its_record_its_line_and_the_action() {
    let show = python("numbers = sc.parallelize(['1', 'nine'], 1).map(int)\nnumbers.collect()\n");
    let facts = ask(&show.runs[0], "task:0").facts;
    assert_says(&facts, "The record that broke it: 'nine'");
    assert_says(&facts, "map on line 3 did not run until collect on line 4 asked for a result.");
    assert_says(&[&show.track.steps.last().unwrap().text], "ValueError: invalid literal");
}

#[test]
fn a_pyspark_join_says_why_it_moves_even_a_partitioned_side() {
    let program = "a = sc.parallelize([(1, 1)]).partitionBy(3)\nb = sc.parallelize([(1, 2)])\nboth = a.join(b, 3)\nboth.count()\n";
    assert_says(&ask(&python(program).runs[0], "rdd:both").facts, "a is shuffled despite its partitioner");
}
