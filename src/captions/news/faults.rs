//! The news of each fault: the blow, what it destroyed, and the recovery.

use super::{CaptionBuilder, MOST_OF_A_KIND, UNDER_WAY};
use crate::{
    captions::{
        CaptionKind,
        namer::{Namer, node},
    },
    index::{At, Stamp, Subject, Task, TraceIndex},
    trace::*,
    units::{
        EventId, RddId,
        words::{agree, counted, distinct, list},
    },
};

/// What one fault destroyed, by kind.
#[derive(Default)]
struct Damage {
    first: Option<EventId>,
    blocks: Vec<(RddId, u32)>,
    shuffle_files: usize,
    replicas: usize,
    tasks: usize,
}

impl Damage {
    /// The blocks, shuffle files and tasks, in ever fewer words. They are empty if there were none.
    fn wordings(&self, namer: &Namer) -> [String; 3] {
        let names = distinct(self.blocks.iter().map(|(rdd, _)| namer.name(*rdd)));
        let lost = |blocks: String, tasks: usize| {
            let others = [(self.shuffle_files, "shuffle file"), (tasks, "running task")];
            let others = others.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
            let mut losses: Vec<String> = others.collect();
            // A list of names goes last, where its "and" cannot be misread.
            match names.len() {
                0 => {}
                1 => losses.insert(0, blocks),
                _ => losses.push(blocks),
            }
            list(&losses, 3)
        };
        let blocks = match self.blocks[..] {
            [(_, partition)] => format!("partition {partition} of {}", names[0]),
            [(first, _), .., (last, _)] if first != last && names.len() == 1 => {
                format!("{} from the rounds of {}", counted(self.blocks.len(), "partition"), names[0])
            }
            _ => format!("{} of {}", counted(self.blocks.len(), "partition"), list(&names, 2)),
        };
        [lost(blocks.clone(), self.tasks), lost(blocks, 0), lost(counted(self.blocks.len(), "block"), self.tasks)]
    }
}

/// A fault, and what it is known to have destroyed by `at`, from the fullest wording to the shortest.
pub fn aftermath(index: &TraceIndex, fault: Stamp, at: At) -> Vec<String> {
    let namer = Namer::new(index);
    let Some(EventKind::FaultFired { kind, node, .. }) = index.kind(fault.event) else { return Vec::new() };
    let blow = format!("{} at {}.", namer.fault(fault.event, kind, *node), fault.time);
    let damage = damage(&namer, fault.event);
    let mut wordings = match damage.first {
        _ if *kind == FaultKind::DriverCrash => vec![format!("{blow} Only files in reliable storage remain.")],
        Some(first) if at.has_seen(first) => {
            let losses = damage.wordings(&namer).into_iter().filter(|lost| !lost.is_empty());
            losses.map(|lost| format!("{blow} Lost: {lost}.")).collect()
        }
        _ => Vec::new(),
    };
    wordings.push(blow);
    wordings
}

impl CaptionBuilder<'_> {
    pub(super) fn faults(&mut self) {
        let namer = self.namer;
        let mut faults: Vec<(EventId, u32)> = Vec::new();
        for stamp in &namer.index.faults {
            if let EventKind::FaultFired { fault, .. } = namer.event(stamp.event).kind {
                faults.push((stamp.event, fault));
            }
        }
        // The fault added last comes first, as it is the one that someone has just caused by hand.
        faults.sort_by_key(|&(event, fault)| (std::cmp::Reverse(fault), event));
        let recomputed = namer.index.tasks.values().filter(|task| task.recomputed());
        let recomputed: Vec<(Option<EventId>, &Task)> =
            recomputed.map(|task| (namer.fault_behind(task), task)).collect();
        for (rank, &(id, _)) in faults.iter().take(MOST_OF_A_KIND).enumerate() {
            let weight = 130 - 10 * rank as i32;
            let EventKind::FaultFired { kind, node, .. } = &namer.event(id).kind else { continue };
            let blow = namer.fault(id, kind, *node);
            let wording = match kind {
                FaultKind::DriverCrash => format!("{blow}, and the lineage with it."),
                _ => format!("{blow}."),
            };
            self.report(CaptionKind::Fault, weight, id, [wording]).still = 1.0;
            let redone: Vec<&Task> =
                recomputed.iter().filter(|(fault, _)| *fault == Some(id)).map(|(_, task)| *task).collect();
            self.loss(id, weight - 25, redone.first().copied());
            self.recovery(weight - 15, &redone);
            self.back_to_normal(weight - 55, id, &redone);
        }
    }

    fn loss(&mut self, fault: EventId, weight: i32, first_redone: Option<&Task>) {
        let namer = self.namer;
        let damage = damage(&namer, fault);
        let Some(first) = damage.first else { return };
        let [named, data, brief] = damage.wordings(&namer);
        let focus = namer.subject(fault);
        let who = match (focus, &namer.event(fault).kind) {
            (_, EventKind::FaultFired { kind: FaultKind::RackCrash { .. }, .. }) => "The rack".into(),
            (Some(Subject::Node(at)), _) => node(at),
            _ => "The cluster".into(),
        };
        let harmless = first_redone.is_none() && damage.tasks == 0 && namer.error().is_none();
        let outcome = if harmless { " Nothing is redone." } else { "" };
        let wordings = match named.is_empty() {
            true => vec![format!("{who} lost only {} of files.{outcome}", counted(damage.replicas, "replica"))],
            false => [&named, &data, &brief]
                .map(|lost| format!("{who} lost {lost}.{outcome}"))
                .into_iter()
                .chain([format!("{who} lost {brief}.")])
                .collect(),
        };
        let news = self.report(CaptionKind::Loss, weight, first, wordings);
        (news.focus, news.still) = (focus, 3.0);
        news.until = first_redone.map_or(news.time, |task| task.life.start.time);
    }

    /// The first whole iteration after a recovery, beside the one that the fault struck.
    fn back_to_normal(&mut self, weight: i32, fault: EventId, redone: &[&Task]) {
        let index = self.namer.index;
        let Some(recovered) = redone.iter().filter_map(|task| task.life.end).max() else { return };
        let struck = index.iterations.partition_point(|(start, _)| start.event < fault).saturating_sub(1);
        let [(start, number), (next, _), (after, _), ..] = index.iterations[struck..] else { return };
        let (slow, usual) = (next.time - start.time, after.time - next.time);
        if recovered.event < next.event && slow > usual && index.faults.iter().all(|it| !(next..after).contains(it)) {
            let wording = format!("Recovered: iteration {number} took {slow}, and the next takes {usual}.");
            let news = self.report(
                CaptionKind::Repeat,
                weight,
                next.event,
                [wording, format!("Recovered: back to {usual} an iteration.")],
            );
            (news.focus, news.until) = (None, index.end());
        }
    }

    fn recovery(&mut self, weight: i32, redone: &[&Task]) {
        let namer = self.namer;
        let Some(first) = redone.first() else { return };
        let (count, run) = (counted(redone.len(), "task"), agree(redone.len(), "runs", "run"));
        let at = At { time: first.life.start.time, seen: first.life.start.event.index() };
        let steps = redone.iter().flat_map(|task| namer.index.steps(task));
        let rebuilt = steps.filter(|step| {
            let state = namer.index.rdds[&step.rdd].partitions.state(step.partition, at);
            step.origin == Origin::Computed && state.status == crate::index::Status::Lost
        });
        let names = distinct(rebuilt.clone().map(|step| namer.name(step.rdd)));
        let rebuilt = rebuilt.into_iter().next();
        let plain = format!("Only what was lost is redone: {count} {run} again.");
        let wordings = if namer.strategy() == Strategy::Restart {
            vec![format!("With no recovery, everything starts over: {count} {run} again.")]
        } else if redone.iter().all(|task| task.repeats == Some(Repeat::Interrupted)) {
            vec![format!("Only the interrupted work is redone: {count} {run} again.")]
        } else if namer.strategy().is_hadoop() {
            vec![format!("Earlier jobs are safe on disk. {count} of this one {run} again."), plain]
        } else if !names.is_empty() {
            vec![format!("Only the lost partitions of {} are rebuilt, by {count}.", list(&names, 2)), plain]
        } else {
            vec![plain]
        };
        let news = self.report(CaptionKind::Recovery, weight, first.life.start.event, wordings);
        if let Some(step) = rebuilt {
            news.focus = Some(Subject::Partition { rdd: step.rdd, partition: step.partition });
        }
        news.still = 1.5;
        news.until = redone.iter().filter_map(|task| task.life.end).map(|end| end.time).max().unwrap_or(news.time);
        // With most of the hatched work in sight, and the last of it under way.
        let life = redone.last().map_or(first.life, |task| task.life);
        news.peak = life.start.time + life.elapsed(namer.index.latest()) * UNDER_WAY;
    }
}

fn damage(namer: &Namer, fault: EventId) -> Damage {
    let mut damage = Damage::default();
    let (time, after) = (namer.event(fault).time, namer.trace().events[fault.index()..].iter());
    for (id, event) in (fault.index()..).map(EventId::from_index).zip(after.take_while(|event| event.time == time)) {
        match event.kind {
            _ if event.cause != Some(fault) => continue,
            EventKind::Dropped { data, reason: DropReason::Lost, .. } => match data {
                BlockId::Rdd { rdd, partition } => damage.blocks.push((rdd, partition)),
                BlockId::MapOutput { .. } => damage.shuffle_files += 1,
                BlockId::Broadcast(_) => continue,
                _ => damage.replicas += 1,
            },
            EventKind::TaskEnded { task, .. }
                if namer.index.task(task).is_some_and(|task| task.life.start.event < fault) =>
            {
                damage.tasks += 1
            }
            _ => continue,
        }
        damage.first.get_or_insert(id);
    }
    damage
}
