//! What is worth telling in one run: the first time that each thing happens, and each fault.

mod faults;
mod work;

pub use faults::aftermath;
use foldhash::{HashMap, HashSet};

use super::{BeatKind, Subject, teller::Teller};
use crate::{
    replay::{At, Life},
    trace::{EventKind, TaskInfo},
    units::{EventId, SimTime, StageId},
};

/// More news of one kind than this could never fit a lesson.
const MOST_OF_A_KIND: usize = 6;
/// Work is best seen when this share of it is done.
const UNDER_WAY: f64 = 0.6;

#[derive(Clone, Debug)]
pub(super) struct News {
    pub kind: BeatKind,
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
struct Desk<'a> {
    teller: Teller<'a>,
    news: Vec<News>,
    /// What has been reported: for each topic, numbers that tell its cases apart.
    covered: HashMap<&'static str, Vec<usize>>,
    /// The partitions for which a speculative copy has started.
    races: HashSet<(StageId, u32)>,
}

/// `runs` are all those on the clock.
pub(super) fn of(teller: &Teller, runs: &[Teller]) -> Vec<News> {
    let mut desk = Desk { teller: *teller, news: Vec::new(), covered: HashMap::default(), races: HashSet::default() };
    for (id, event) in teller.trace().iter() {
        desk.read(id, event);
    }
    desk.faults();
    desk.finish(runs);
    desk.news
}

impl Desk<'_> {
    /// The end of a run that others outlast.
    fn finish(&mut self, runs: &[Teller]) {
        let (teller, end) = (self.teller, self.teller.trace().end());
        let slowest = runs.iter().max_by_key(|run| run.trace().end()).filter(|run| run.trace().end() > end);
        let Some((slowest, (last, _))) = slowest.zip(teller.trace().iter().next_back()) else { return };
        let behind = match slowest.replay.iteration(slowest.replay.at(end)) {
            Some(iteration) => format!("{} is still in iteration {iteration}", slowest.label()),
            None => format!("{} is still running", slowest.label()),
        };
        let wordings = match teller.error() {
            None => [format!("Done at {end}, while {behind}."), format!("Done at {end}.")],
            Some(error) => [format!("Failed at {end}: {error}."), format!("Failed at {end}.")],
        };
        let is_first = runs.iter().all(|run| run.trace().end() >= end);
        let news =
            self.report(BeatKind::Result, if is_first || teller.error().is_some() { 95 } else { 55 }, last, wordings);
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
        kind: BeatKind,
        weight: i32,
        event: EventId,
        wordings: impl IntoIterator<Item = String>,
    ) -> &mut News {
        let (time, focus) = (self.teller.event(event).time, self.teller.subject(event));
        let until = match focus {
            Some(Subject::Task(task)) => self.stage_end(self.teller.task(task).stage, event),
            Some(Subject::Stage(stage)) => self.stage_end(stage, event),
            _ => {
                let at = At { time, seen: event.index() + 1 };
                self.teller.replay.active_stage.get(at).map_or(time, |stage| self.stage_end(stage, event))
            }
        };
        let peak = match kind {
            BeatKind::Caching => until,
            BeatKind::Repeat => SimTime::MAX,
            _ => self
                .activity(event)
                .map_or(time, |life| time + (life.until(self.teller.replay.latest()) - time) * UNDER_WAY),
        };
        let wordings = wordings.into_iter().collect();
        self.news.push_mut(News { kind, wordings, focus, event: event.index(), time, until, peak, still: 0.0, weight })
    }

    /// The task, phase or transfer that an event starts.
    fn activity(&self, event: EventId) -> Option<Life> {
        let replay = self.teller.replay;
        match self.teller.event(event).kind {
            EventKind::TaskStarted(TaskInfo { task, .. }) | EventKind::TaskPlanned { task, .. } => {
                Some(replay.task(task)?.life)
            }
            EventKind::PhaseStarted { task, .. } => {
                replay.task(task)?.spans().map(|(_, life)| life).find(|life| life.start.event == event)
            }
            _ => replay.transfers.iter().copied().find(|life| life.start.event == event),
        }
    }

    /// The end of the stage's attempt that was under way at an event.
    fn stage_end(&self, stage: StageId, event: EventId) -> SimTime {
        let ends = self.teller.replay.stages[&stage].attempts.iter().filter_map(|attempt| attempt.life.end);
        ends.into_iter().find(|end| end.event >= event).map_or(self.teller.event(event).time, |end| end.time)
    }
}
