//! Each way of being wrong that the checker guards against.

use rddlab::{
    trace::{
        EventKind::*,
        check::{MAX_VIOLATIONS, Rule, check},
        *,
    },
    units::*,
};

use crate::damage::*;

/// A test of whether an event's kind has this shape.
macro_rules! is {
    ($pattern:pat $(if $guard:expr)?) => {
        |kind: &EventKind| matches!(kind, $pattern $(if $guard)?)
    };
}

/// A change to an event whose kind has this shape.
macro_rules! edit {
    ($pattern:pat $(if $guard:expr)? => $change:expr) => {
        |event: &mut Event| match &mut event.kind {
            $pattern $(if $guard)? => {
                $change;
                true
            }
            _ => false,
        }
    };
}

fn cite(wanted: impl Fn(&EventKind) -> bool, cause: Option<EventId>) -> impl FnMut(&mut Event) -> bool {
    move |event| wanted(&event.kind).then(|| event.cause = cause).is_some()
}

const DOWN: EventKind = NodeChanged { node: NodeId(1), health: Health::Down };

#[test]
fn sound_traces_pass() {
    for strategy in Strategy::ALL {
        assert_eq!(check(&sound(strategy)), [], "{strategy}");
    }
}

#[test]
fn a_violation_names_its_event_and_time_and_there_are_never_too_many() {
    let damaged = spark().nodes(|node| node.cache = Bytes(1));
    let first = damaged.find(is!(Stored { medium: Medium::Memory, .. }));
    let violations = check(&damaged.0);
    let time = damaged.0.events[first.index()].time;
    assert!(violations[0].to_string().starts_with(&format!("event {first} ({time}): node ")), "{}", violations[0]);
    assert_eq!(violations.len(), MAX_VIOLATIONS);
}

#[test]
fn an_id_that_names_nothing_is_caught() {
    spark().first(edit!(TaskStarted(task) => task.node = NodeId(4))).breaks(Rule::Reference, "no node 4");
    spark().first(edit!(TaskStarted(task) => task.slot = 2)).breaks(Rule::Reference, "no slot 2");
    spark().first(edit!(TaskStarted(task) => task.stage = StageId(9))).breaks(Rule::Reference, "no stage 9");
    spark().first(edit!(TaskStarted(task) => task.partition = 8)).breaks(Rule::Reference, "no partition 8");
    spark().first(edit!(TaskStarted(task) => task.task = TaskId(5))).breaks(Rule::Reference, "task 0 is due");
    spark().first(edit!(TaskEnded { task, .. } => *task = TaskId(99))).breaks(Rule::Reference, "no task 99");
    spark().first(edit!(TaskPlanned { steps, .. } => steps[0].rdd = RddId(99))).breaks(Rule::Reference, "no RDD 99");
    spark().first(edit!(ShuffleSized { shuffle, .. } => shuffle.0 = 9)).breaks(Rule::Reference, "no shuffle 9");
    spark().first(edit!(FaultFired { fault, .. } => *fault = 9)).breaks(Rule::Reference, "no fault 9");
    spark().first(edit!(RddDefined(rdd) if rdd.rdd.0 == 1 => rdd.partitions = 9)).breaks(Rule::Reference, "not fit");
}

#[test]
fn a_count_past_its_limit_is_caught() {
    spark().first(edit!(RddDefined(rdd) => rdd.partitions = u32::MAX)).breaks(Rule::Reference, "over the limit");
    spark().first(edit!(StagePlanned(stage) => stage.tasks = u32::MAX)).breaks(Rule::Reference, "over the limit");
    spark().nodes(|node| node.slots = u32::MAX).breaks(Rule::Reference, "over the limit");
    spark().nodes(|node| node.disk = Rate(0.0)).breaks(Rule::Reference, "not a positive number");
    spark().first(edit!(IterationStarted { iteration } => *iteration = u32::MAX)).breaks(Rule::Reference, "iteration");
}

#[test]
fn an_event_without_an_earlier_cause_is_caught() {
    spark().first(cite(is!(TaskStarted(_)), None)).breaks(Rule::Cause, "no cause");
    let own = spark().find(is!(TaskStarted(_)));
    spark().first(cite(is!(TaskStarted(_)), Some(own))).breaks(Rule::Cause, "does not come before");
    let early = |event: &mut Event| ends_first_job(&event.kind).then(|| event.time = SimTime::ZERO).is_some();
    spark().first(early).breaks(Rule::Cause, "time runs backwards");
}

#[test]
fn damage_that_no_fault_did_is_caught() {
    let start = Some(EventId(0));
    spark().first(cite(|kind| *kind == DOWN, start)).breaks(Rule::Cause, "fails, but no fault");
    spark().first(cite(is!(Dropped { reason: DropReason::Lost, .. }), start)).breaks(Rule::Cause, "but no fault");
    spark().first(cite(is!(TransferEnded { .. }), start)).breaks(Rule::Cause, "starts none");
    spark().after(ends_first_job, LossDetected { node: NodeId(3) }).breaks(Rule::Cause, "was not lost");
    let vanish = edit!(TaskEnded { outcome: outcome @ Outcome::Succeeded, .. } => *outcome = Outcome::Lost);
    spark().first(vanish).breaks(Rule::Cause, "nothing has happened to its node");
}

#[test]
fn starting_or_ending_twice_or_never_is_caught() {
    Damaged(Trace::default()).breaks(Rule::Lifecycle, "does not open with the start");
    spark().without(is!(RunEnded { .. })).breaks(Rule::Lifecycle, "has not ended");
    spark().after(is!(RunEnded { .. }), nothing()).breaks(Rule::Lifecycle, "goes on");
    spark().without(ends_first_job).breaks(Rule::Lifecycle, "job 0 never did");
    spark().twice(ends_first_job).breaks(Rule::Lifecycle, "job 0 ends a second time");
    spark().twice(is!(StageSubmitted { .. })).breaks(Rule::Lifecycle, "submitted a second time");
    spark().twice(is!(StageEnded { .. })).breaks(Rule::Lifecycle, "ends, but it is not running");
    spark().twice(is!(TaskEnded { .. })).breaks(Rule::Lifecycle, "ends a second time");
    spark().without(is!(TaskEnded { outcome: Outcome::Killed { .. }, .. })).breaks(Rule::Lifecycle, "still running");
    spark().twice(is!(TransferEnded { .. })).breaks(Rule::Lifecycle, "transfer ends a second time");
    spark().without(is!(TransferEnded { .. })).breaks(Rule::Lifecycle, "still under way");
    spark().twice(is!(Stored { .. })).breaks(Rule::Lifecycle, "already holds");
    let late = PhaseStarted { task: TaskId(0), phase: Phase::Compute, flows: Vec::new(), interrupted: false };
    spark().after(ends_first_job, late).breaks(Rule::Lifecycle, "goes on after it has ended");
}

#[test]
fn work_that_nobody_asked_for_or_nobody_did_is_caught() {
    spark().without(is!(StageSubmitted { .. })).breaks(Rule::Lifecycle, "which is not running");
    let fewer = edit!(StageSubmitted { partitions, .. } => partitions.pop());
    spark().first(fewer).breaks(Rule::Lifecycle, "never asked for");
    let fail = edit!(TaskEnded { outcome: it @ Outcome::Succeeded, .. } => *it = Outcome::Failed { error: TaskFailure::Other("".into()).into() });
    spark().first(fail).breaks(Rule::Lifecycle, "stage 0 succeeds, but no task finished");
    spark().first(fail).breaks(Rule::Lifecycle, "job 0 succeeds, but no task finished");
}

#[test]
fn a_task_before_its_inputs_is_caught() {
    spark().without(is!(Stored { data: BlockId::MapOutput { .. }, .. })).breaks(Rule::Inputs, "before every map task");
    spark().without(is!(PhaseStarted { phase: Phase::Read, .. })).breaks(Rule::Inputs, "before it has read the input");
    spark().without(is!(TaskPlanned { .. })).breaks(Rule::Inputs, "without a plan");
    let reads = |flows: &[Flow], wanted: fn(&BlockId) -> bool| flows.first().is_some_and(|flow| wanted(&flow.data));
    let cached =
        is!(PhaseStarted { phase: Phase::Read, flows, .. } if reads(flows, |data| matches!(data, BlockId::Rdd { .. })));
    spark().without(cached).breaks(Rule::Inputs, "before it has read the cached");
    let saved = is!(PhaseStarted { phase: Phase::Read, flows, .. } if reads(flows, |data| matches!(data, BlockId::Saved { .. })));
    spark().without(saved).breaks(Rule::Inputs, "before it has read the saved");
    for strategy in [Strategy::Lineage, Strategy::Hadoop] {
        let short = edit!(PhaseStarted { phase: Phase::Fetch, flows, .. } => flows.pop());
        Damaged(sound(strategy)).first(short).breaks(Rule::Inputs, "has fetched only");
    }
}

#[test]
fn a_plan_that_does_not_follow_the_lineage_is_caught() {
    spark().first(edit!(TaskPlanned { steps, .. } => steps.remove(0))).breaks(Rule::Inputs, "without partition");
    spark().first(edit!(TaskPlanned { steps, .. } => steps.pop())).breaks(Rule::Inputs, "does not end in");
    let cut = LineageCut { rdd: RddId(1), reliable: true };
    spark().after(is!(JobStarted(_)), cut).breaks(Rule::Inputs, "lineage has been cut");
}

/// Evicts the first copy of this shape just after an event, and says nothing more.
fn spirit_away(stored: impl Fn(&EventKind) -> bool, after: impl Fn(&EventKind) -> bool) -> Damaged {
    let trace = spark();
    let Stored { node, data, medium, .. } = trace.0.events[trace.find(stored).index()].kind else { unreachable!() };
    trace.after(after, Dropped { node, data, medium, reason: DropReason::Evicted })
}

#[test]
fn a_read_of_lost_data_is_caught() {
    let block = is!(Stored { data: BlockId::Rdd { .. }, .. });
    spirit_away(block, ends_first_job).breaks(Rule::LostData, "which did not have it");
    let output = is!(Stored { data: BlockId::MapOutput { .. }, .. });
    spirit_away(output, is!(ShuffleSized { .. })).breaks(Rule::LostData, "has been gone since");
    let remembered = edit!(PhaseStarted { phase: Phase::Read, flows, .. } => flows[0].from = flows[0].to);
    spark().first(remembered).breaks(Rule::LostData, "which did not have it");
    let misplaced = edit!(TransferStarted { flows, .. } => flows[0].from = flows[0].to);
    spark().first(misplaced).breaks(Rule::LostData, "which did not have it");
    spark().twice(is!(Dropped { .. })).breaks(Rule::LostData, "does not hold");
}

#[test]
fn data_from_nowhere_is_caught() {
    let conjured = |data| Stored { node: NodeId(0), data, medium: Medium::Disk, bytes: Bytes(1), records: 1 };
    let rdd = RddId(1);
    for data in [BlockId::Rdd { rdd, partition: 0 }, BlockId::Saved { rdd, partition: 0 }] {
        spark().after(is!(JobStarted(_)), conjured(data)).breaks(Rule::LostData, "no task has just made it");
    }
    let output = conjured(BlockId::MapOutput { shuffle: ShuffleId(0), map: 0 });
    spark().after(ends_first_job, output).breaks(Rule::LostData, "no task has just made it");
    let skip = edit!(TransferStarted { flows, .. } if flows.len() == 3 => flows.remove(1));
    Damaged(sound(Strategy::Checkpoint)).first(skip).breaks(Rule::LostData, "has not reached");
}

#[test]
fn work_on_a_dead_node_is_caught() {
    let dies = |health| {
        let fault = FaultFired { fault: 0, kind: FaultKind::DiskLoss, node: None };
        spark()
            .after(is!(JobStarted(_)), fault)
            .after(is!(FaultFired { node: None, .. }), NodeChanged { node: NodeId(3), health })
    };
    for health in [Health::Down, Health::ExecutorDown] {
        dies(health).breaks(Rule::DeadNode, "works on node 3");
        dies(health).breaks(Rule::DeadNode, "node 3 is dead, but stores");
    }
    dies(Health::Unreachable).breaks(Rule::DeadNode, "succeeds on node 3");
    let noticed = LossDetected { node: NodeId(3) };
    dies(Health::Down).after(is!(NodeChanged { .. }), noticed).breaks(Rule::DeadNode, "knows is lost");
    spark().without(is!(TaskEnded { outcome: Outcome::Lost, .. })).breaks(Rule::DeadNode, "still runs a task");
}

#[test]
fn data_that_outlives_its_node_is_caught() {
    for dead in [1, 2] {
        let lost = is!(Dropped { node, medium: Medium::Memory, reason: DropReason::Lost, .. } if node.0 == dead);
        spark().without(lost).breaks(Rule::DeadNode, "not lost");
    }
    let output = is!(Dropped { node: NodeId(1), data: BlockId::MapOutput { .. }, reason: DropReason::Lost, .. });
    spark().without(output).breaks(Rule::DeadNode, "not lost");
}

#[test]
fn a_core_used_twice_is_caught() {
    spark().first(edit!(TaskStarted(task) if task.slot == 1 => task.slot = 0)).breaks(Rule::Cores, "takes core 0");
}

#[test]
fn a_store_over_capacity_is_caught() {
    spark().nodes(|node| node.cache = Bytes(50_000_000)).breaks(Rule::Memory, "more than it has room for");
    spark().nodes(|node| node.off_heap = Bytes(1)).breaks(Rule::Memory, "off the heap");
    spark().without(is!(Dropped { reason: DropReason::Evicted, .. })).breaks(Rule::Memory, "more than it has room");
    let greedy = edit!(ExecutionMemory { bytes, .. } => *bytes = Bytes(990_000_000));
    spark().first(greedy).breaks(Rule::Memory, "of memory");
    let squeeze = MemoryResized { node: NodeId(0), pool: Bytes(1), cache: Bytes(1) };
    spark().after(ends_first_job, squeeze).breaks(Rule::Memory, "node 0");
}

#[test]
fn a_link_one_percent_over_capacity_is_caught_though_each_flow_alone_would_fit() {
    spark().nodes(|node| node.disk.0 *= 0.99).breaks(Rule::Bandwidth, "disk has moved");
    spark().nodes(|node| node.network.0 *= 0.5).breaks(Rule::Bandwidth, "port has sent");
    spark().nodes(|node| node.network.0 *= 0.5).breaks(Rule::Bandwidth, "port has received");
    spark().each(|event| event.time = SimTime::from_nanos(event.time.nanos() / 100 * 99)).breaks(Rule::Bandwidth, "");
    let slowed = NodeSlowed { node: NodeId(3), factor: 1.01 };
    spark().after(is!(RunStarted(_)), slowed).breaks(Rule::Bandwidth, "node 3's disk");
}

const EXPLAINED: [Repeat; 7] = [
    Repeat::Lost,
    Repeat::Interrupted,
    Repeat::Evicted,
    Repeat::NotAdmitted,
    Repeat::Retry,
    Repeat::Speculation,
    Repeat::Uncached,
];

#[test]
fn a_recomputation_that_gives_no_reason_is_caught() {
    for why in [Repeat::Lost, Repeat::Evicted, Repeat::NotAdmitted, Repeat::Uncached] {
        let hush = edit!(TaskPlanned { repeats, .. } if *repeats == Some(why) => *repeats = None);
        spark().first(hush).breaks(Rule::Recomputation, "gives no reason");
    }
}

#[test]
fn a_recomputation_that_cites_the_wrong_kind_of_event_is_caught() {
    for (strategy, why) in reasons() {
        let cited = is!(TaskPlanned { repeats, .. } if *repeats == Some(why));
        Damaged(sound(strategy)).first(cite(cited, Some(EventId(0)))).breaks(Rule::Recomputation, "no such thing");
    }
    let blamed = edit!(TaskPlanned { repeats: Some(why @ Repeat::Evicted), .. } => *why = Repeat::Lost);
    spark().first(blamed).breaks(Rule::Recomputation, "no such thing");
}

fn reasons() -> impl Iterator<Item = (Strategy, Repeat)> {
    EXPLAINED.map(|why| (Strategy::Lineage, why)).into_iter().chain([(Strategy::Restart, Repeat::RolledBack)])
}

#[test]
fn a_recomputation_that_cites_what_happened_to_other_data_is_caught() {
    let other_input = is!(Dropped { data: BlockId::Input { .. }, reason: DropReason::Lost, .. });
    let (loss, failure) = (spark().find(other_input), spark().find(is!(TaskEnded { outcome: Outcome::Lost, .. })));
    let (start, plan) = (spark().find(is!(TaskStarted(_))), spark().find(is!(TaskPlanned { .. })));
    for (why, cause) in
        [(Repeat::Lost, loss), (Repeat::Retry, failure), (Repeat::Speculation, start), (Repeat::Uncached, plan)]
    {
        let cited = is!(TaskPlanned { repeats, .. } if *repeats == Some(why));
        spark().first(cite(cited, Some(cause))).breaks(Rule::Recomputation, "does not concern that work");
    }
    let misname = |event: &mut Event| {
        if let NotAdmitted { data, .. } = &mut event.kind {
            *data = BlockId::Input { rdd: RddId(0), partition: 0 };
        }
    };
    spark().each(misname).breaks(Rule::Recomputation, "does not concern that work");
}

#[test]
fn recomputing_what_is_at_hand_is_caught() {
    let ignore_the_cache = edit!(TaskPlanned { steps, .. } if matches!(steps[0].origin, Origin::Cached { .. })
        => steps[0].origin = Origin::Computed);
    spark().first(ignore_the_cache).breaks(Rule::Recomputation, "holds it");
}
