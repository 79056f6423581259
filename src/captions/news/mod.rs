//! What is worth telling in one run: the first time that each thing happens, and each fault.

mod faults;
mod work;

pub use faults::aftermath;
use foldhash::{HashMap, HashSet};

use super::{CaptionKind, namer::Namer};
use crate::{
    index::{At, Life, Subject},
    trace::{EventKind, TaskInfo},
    units::{EventId, SimTime, StageId},
};

/// More news of one kind than this could never fit a lesson.
const MOST_OF_A_KIND: usize = 6;
/// Work is best seen when this share of it is done.
const UNDER_WAY: f64 = 0.6;

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub kind: CaptionKind,
    /// From the fullest to the shortest.
    pub wordings: Vec<String>,
    pub focus: Option<Subject>,
    /// The index of the event that it tells of.
    pub event: usize,
    pub time: SimTime,
    /// When what it tells of is over.
    pub until: SimTime,
    /// When the picture shows it best.
    pub peak: SimTime,
    /// Screen seconds for which the clock stops as it is told.
    pub still: f64,
    /// How much a lesson needs it, up to about 100.
    pub weight: i32,
}

/// Collects one run's news.
struct CaptionBuilder<'a> {
    namer: Namer<'a>,
    news: Vec<Candidate>,
    /// What has been reported: for each topic, numbers that tell its cases apart.
    covered: HashMap<&'static str, Vec<usize>>,
    /// The partitions for which a speculative copy has started.
    races: HashSet<(StageId, u32)>,
}

/// `runs` are all those on the clock.
pub(super) fn of(namer: &Namer, runs: &[Namer]) -> Vec<Candidate> {
    let mut builder =
        CaptionBuilder { namer: *namer, news: Vec::new(), covered: HashMap::default(), races: HashSet::default() };
    for (id, event) in namer.trace().iter() {
        builder.read(id, event);
    }
    builder.faults();
    builder.finish(runs);
    builder.news
}

impl CaptionBuilder<'_> {
    /// The end of a run that others outlast.
    fn finish(&mut self, runs: &[Namer]) {
        let (namer, end) = (self.namer, self.namer.trace().end());
        let slowest = runs.iter().max_by_key(|run| run.trace().end()).filter(|run| run.trace().end() > end);
        let Some((slowest, (last, _))) = slowest.zip(namer.trace().iter().next_back()) else { return };
        let behind = match slowest.index.iteration(slowest.index.at(end)) {
            Some(iteration) => format!("{} is still in iteration {iteration}", slowest.label()),
            None => format!("{} is still running", slowest.label()),
        };
        let wordings = match namer.error() {
            None => [format!("Done at {end}, while {behind}."), format!("Done at {end}.")],
            Some(error) => [format!("Failed at {end}: {error}."), format!("Failed at {end}.")],
        };
        let is_first = runs.iter().all(|run| run.trace().end() >= end);
        let news =
            self.report(CaptionKind::Result, if is_first || namer.error().is_some() { 95 } else { 55 }, last, wordings);
        (news.still, news.until) = (1.0, end);
    }

    /// Whether this case of a topic is still to be reported. From now on it is not.
    fn fresh(&mut self, topic: &'static str, case: usize) -> bool {
        let cases = self.covered.entry(topic).or_default();
        let is_fresh = cases.len() < MOST_OF_A_KIND && !cases.contains(&case);
        cases.extend(is_fresh.then_some(case));
        is_fresh
    }

    fn report(
        &mut self,
        kind: CaptionKind,
        weight: i32,
        event: EventId,
        wordings: impl IntoIterator<Item = String>,
    ) -> &mut Candidate {
        let (time, focus) = (self.namer.event(event).time, self.namer.subject(event));
        let until = match focus {
            Some(Subject::Task(task)) => self.stage_end(self.namer.task(task).stage, event),
            Some(Subject::Stage(stage)) => self.stage_end(stage, event),
            _ => {
                let at = At { time, seen: event.index() + 1 };
                self.namer.index.active_stage.get(at).map_or(time, |stage| self.stage_end(stage, event))
            }
        };
        let peak = match kind {
            CaptionKind::Caching => until,
            CaptionKind::Repeat => SimTime::MAX,
            _ => self
                .activity(event)
                .map_or(time, |life| time + (life.until(self.namer.index.latest()) - time) * UNDER_WAY),
        };
        let wordings = wordings.into_iter().collect();
        self.news.push_mut(Candidate {
            kind,
            wordings,
            focus,
            event: event.index(),
            time,
            until,
            peak,
            still: 0.0,
            weight,
        })
    }

    /// The task, phase or transfer that an event starts.
    fn activity(&self, event: EventId) -> Option<Life> {
        let index = self.namer.index;
        match self.namer.event(event).kind {
            EventKind::TaskStarted(TaskInfo { task, .. }) | EventKind::TaskPlanned { task, .. } => {
                Some(index.task(task)?.life)
            }
            EventKind::PhaseStarted { task, .. } => {
                index.task(task)?.spans().map(|(_, life)| life).find(|life| life.start.event == event)
            }
            _ => index.transfers.iter().copied().find(|life| life.start.event == event),
        }
    }

    /// The end of the stage's attempt that was under way at an event.
    fn stage_end(&self, stage: StageId, event: EventId) -> SimTime {
        let ends = self.namer.index.stages[&stage].attempts.iter().filter_map(|attempt| attempt.life.end);
        ends.into_iter().find(|end| end.event >= event).map_or(self.namer.event(event).time, |end| end.time)
    }
}
