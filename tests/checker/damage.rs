//! Sound traces, and ways to damage them.

use std::sync::LazyLock;

use rddlab::{
    trace::{
        check::{Rule, check},
        *,
    },
    units::{EventId, JobId, SimSpan},
};

use crate::lesson::*;

/// A run with a little of everything: a cache too small, a crash with a return, a retry, a straggler and repairs.
fn eventful(strategy: Strategy) -> Trace {
    let lesson = Lesson::on(4, 2).strategy(strategy).set("cluster.cache", "65 MB").set("dfs.dead_after", "2s");
    let sc = lesson
        .set("spark.speculation", true)
        .set("spark.speculation_quantile", 0.5)
        .set("recovery.checkpoint_interval", "0s")
        .fault(FaultKind::TaskError { times: 1 }, 0, at(0.0))
        .fault(FaultKind::ExecutorCrash { lasts: lasting(0.1) }, 2, at(0.1))
        .fault(FaultKind::Crash { lasts: lasting(20.0) }, 1, Moment::Iteration(2))
        .start();
    let input = file(&sc, 8, 20).map(|n| n + 1).cache();
    let totals = sums(&input, 4);
    for _ in sc.iterations(2) {
        input.count().and(totals.count()).unwrap();
    }
    strike(&sc, EXECUTOR_CRASH, 2);
    totals.count().unwrap();
    let rival = file(&sc, 12, 20).cache();
    rival.count().and(rival.count()).and(input.count()).unwrap();
    input.map(|n| (n, n)).group_by_key(2).count().unwrap();
    let kept = numbers(&sc).0.persist(StorageLevel::OFF_HEAP).checkpoint();
    kept.count().and(kept.unpersist().count()).unwrap();
    taking(&numbers(&sc).0, |partition| if partition == 0 { 100.0 } else { 1.0 }).count().unwrap();
    sc.sleep(SimSpan::from_seconds(1.0));
    sc.finish(None)
}

static TRACES: LazyLock<[Trace; 7]> = LazyLock::new(|| Strategy::ALL.map(eventful));

pub fn sound(strategy: Strategy) -> Trace {
    TRACES.iter().find(|trace| trace.run().unwrap().strategy == strategy).unwrap().clone()
}

/// Stands in for an event that is taken out, so that the others keep their numbers.
pub fn nothing() -> EventKind {
    EventKind::Printed { text: String::new(), task: None }
}

pub struct Damaged(pub Trace);

pub fn spark() -> Damaged {
    Damaged(sound(Strategy::Lineage))
}

impl Damaged {
    pub fn find(&self, wanted: impl Fn(&EventKind) -> bool) -> EventId {
        self.0.iter().find(|(_, event)| wanted(&event.kind)).expect("the trace has such an event").0
    }

    /// Changes the first event for which `change` returns true.
    pub fn first(mut self, change: impl FnMut(&mut Event) -> bool) -> Self {
        assert!(self.0.events.iter_mut().any(change), "the trace has no such event");
        self
    }

    pub fn each(mut self, change: impl FnMut(&mut Event)) -> Self {
        self.0.events.iter_mut().for_each(change);
        self
    }

    pub fn replace(mut self, wanted: impl Fn(&EventKind) -> bool, with: EventKind) -> Self {
        let id = self.find(wanted);
        self.0.events[id.index()].kind = with;
        self
    }

    pub fn without(self, wanted: impl Fn(&EventKind) -> bool) -> Self {
        self.replace(wanted, nothing())
    }

    /// Adds an event just after another, with that as its cause.
    pub fn after(mut self, wanted: impl Fn(&EventKind) -> bool, kind: EventKind) -> Self {
        let id = self.find(wanted);
        let later = self.0.events.iter_mut().filter_map(|event| event.cause.as_mut());
        later.filter(|cause| **cause > id).for_each(|cause| cause.0 += 1);
        let time = self.0.events[id.index()].time;
        self.0.events.insert(id.index() + 1, Event { time, cause: Some(id), kind });
        self
    }

    /// Tells an event a second time, with the same cause.
    pub fn twice(self, wanted: impl Fn(&EventKind) -> bool) -> Self {
        let id = self.find(&wanted);
        let original = self.0.events[id.index()].clone();
        let mut doubled = self.after(wanted, nothing());
        doubled.0.events[id.index() + 1] = original;
        doubled
    }

    pub fn nodes(self, change: impl Fn(&mut NodeInfo)) -> Self {
        self.first(|event| match &mut event.kind {
            EventKind::RunStarted(run) => {
                run.nodes.iter_mut().for_each(&change);
                true
            }
            _ => false,
        })
    }

    #[track_caller]
    pub fn breaks(self, rule: Rule, words: &str) {
        let violations = check(&self.0);
        let caught = violations.iter().any(|violation| violation.rule == rule && violation.message.contains(words));
        assert!(caught, "expected {rule:?} with {words:?}, but got {violations:#?}");
    }
}

pub fn ends_first_job(kind: &EventKind) -> bool {
    matches!(kind, EventKind::JobEnded { job: JobId(0), .. })
}
