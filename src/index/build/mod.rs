//! Reads each event of a trace into the tables of a [`TraceIndex`].

mod lineage;
mod storage;
mod tasks;

pub(super) use lineage::Loops;

use super::{Attempt, History, IncidentKind, Job, Life, Node, Stage, Stamp, TraceIndex};
use crate::{
    trace::{Event, EventKind, NodeInfo, StageInfo, StageKind},
    units::{EventId, StageId},
};

impl TraceIndex {
    pub(super) fn index_from(&mut self, first: usize) {
        let events = std::mem::take(&mut self.trace.events);
        for (index, event) in events.iter().enumerate().skip(first) {
            self.end = self.end.max(event.time);
            self.index(Stamp { event: EventId::from_index(index), time: self.end }, event, &events);
        }
        self.trace.events = events;
    }

    fn index(&mut self, now: Stamp, event: &Event, events: &[Event]) -> Option<()> {
        let id = now.event;
        self.records.add(id, &event.kind);
        match &event.kind {
            EventKind::RunStarted(run) => run.nodes.iter().for_each(|node| self.add_node(now, node)),
            EventKind::NodeJoined(node) => self.add_node(now, node),
            EventKind::NodeChanged { node, health } => self.nodes.get_mut(node)?.healths.set(id, *health),
            EventKind::NodeSlowed { node, factor } => self.nodes.get_mut(node)?.slowdowns.set(id, *factor),
            EventKind::LossDetected { node } => self.nodes.get_mut(node)?.detections.push(id),
            EventKind::MemoryResized { node, pool, cache } => self.nodes.get_mut(node)?.sizes.set(id, (*pool, *cache)),
            EventKind::ExecutionMemory { node, bytes } => {
                self.nodes.get_mut(node)?.storage.update(id, |storage| storage.execution = *bytes);
            }
            EventKind::FaultFired { .. } => self.faults.push(now),
            EventKind::Printed { .. } => self.prints.push(id),
            EventKind::Noted { about, .. } => {
                self.notes.push(id);
                self.notes_by_subject.entry(*about).or_default().push(id);
            }
            EventKind::IterationStarted { iteration } => self.iterations.push((now, *iteration)),

            EventKind::RddDefined(info) => self.add_rdd(now, info),
            EventKind::RddNamed { rdd, name } => self.rdds.get_mut(rdd)?.info.name = Some(name.clone()),
            EventKind::Persisted { rdd, level } => self.rdds.get_mut(rdd)?.level.set(id, Some(*level)),
            EventKind::Unpersisted { rdd } => self.rdds.get_mut(rdd)?.level.set(id, None),
            EventKind::LineageCut { rdd, reliable } => self.rdds.get_mut(rdd)?.cut = Some((now, *reliable)),
            EventKind::Sampled { rdd, partition, .. } => {
                self.rdds
                    .get_mut(rdd)?
                    .partitions
                    .change(*partition, id, |piece| piece.sample = piece.sample.or(Some(id)));
            }
            EventKind::Bucketed(bucketing) => self.add_bucketing(id, bucketing)?,
            EventKind::ShuffleSized { shuffle, .. } => self.shuffles.get_mut(shuffle)?.sized.set(id, id),

            EventKind::JobStarted(info) => {
                let (info, life) = ((**info).clone(), Life::from(now));
                let job = Job { info, life, error: None, stages: Vec::new(), returned: History::default() };
                self.rdds.get_mut(&job.info.rdd)?.acted_on = true;
                self.jobs.entry(job.info.job).or_insert(job);
            }
            EventKind::JobEnded { job, error } => {
                let job = self.jobs.get_mut(job)?;
                (job.life.end, job.error) = (Some(now), error.clone());
            }
            EventKind::StagePlanned(info) => self.add_stage(now, info),
            EventKind::StageSkipped { stage, reason } => self.stages.get_mut(stage)?.skipped = Some((now, *reason)),
            EventKind::StageSubmitted { stage, partitions, .. } => {
                let attempt = Attempt { life: Life::from(now), tasks: partitions.len() as u32, error: None };
                self.stages.get_mut(stage)?.attempts.push(attempt);
                self.claim_rdds(id, *stage, true)?;
            }
            EventKind::StageEnded { stage, error, .. } => {
                let attempt = self.stages.get_mut(stage)?.attempts.iter_mut().rfind(|it| it.life.end.is_none())?;
                (attempt.life.end, attempt.error) = (Some(now), error.clone());
            }

            EventKind::TaskStarted(info) => self.start_task(now, info)?,
            EventKind::TaskPlanned { task, steps, repeats } => self.plan_task(now, *task, steps, *repeats, events)?,
            EventKind::PhaseStarted { task, phase, flows } => self.start_phase(now, *task, *phase, flows)?,
            EventKind::TaskEnded { task, outcome } => self.end_task(now, *task, outcome, events)?,

            &EventKind::Stored { node, data, medium, bytes, records } => {
                self.store(now, node, data, medium, bytes, records)?;
            }
            &EventKind::Dropped { node, data, medium, reason } => self.drop_copy(now, node, data, medium, reason)?,
            &EventKind::NotAdmitted { node, data, .. } => self.incident(now, node, IncidentKind::Refused, data)?,
            EventKind::TransferStarted { .. } => self.transfers.push(Life::from(now)),
            EventKind::TransferEnded { .. } => {
                let index = self.transfers.binary_search_by_key(&event.cause?, |life| life.start.event).ok()?;
                self.transfers[index].end = Some(now);
            }
            _ => {}
        }
        Some(())
    }

    fn add_node(&mut self, joined: Stamp, info: &NodeInfo) {
        self.nodes.entry(info.node).or_insert_with(|| Node {
            info: info.clone(),
            joined,
            healths: History::default(),
            slowdowns: History::default(),
            detections: Vec::new(),
            sizes: History::default(),
            storage: History::default(),

            lanes: Vec::new(),
            free_lanes: Default::default(),
            resident: Vec::new(),
            incidents: Vec::new(),
        });
    }

    fn add_stage(&mut self, planned: Stamp, info: &StageInfo) {
        if let Some(job) = self.jobs.get_mut(&info.job) {
            job.stages.push(info.stage);
        }
        if let StageKind::Map { shuffle } = info.kind {
            self.add_shuffle(shuffle, info.rdd, None, false);
        }
        self.stages.entry(info.stage).or_insert_with(|| Stage {
            info: info.clone(),
            planned,
            skipped: None,
            attempts: Vec::new(),
            tasks: Vec::new(),
            progress: History::default(),
        });
        self.claim_rdds(planned.event, info.stage, false);
    }

    /// Makes a stage the latest of each of its RDDs. Of the stages that one job only plans, the first counts.
    fn claim_rdds(&mut self, event: EventId, stage: StageId, runs: bool) -> Option<()> {
        let info = &self.stages.get(&stage).filter(|stage| stage.computes())?.info;
        for id in &info.rdds {
            let rdd = self.rdds.get_mut(id)?;
            rdd.home.get_or_insert(stage);
            let holder = rdd.stage.last().and_then(|holder| self.stages.get(&holder));
            if runs || holder.is_none_or(|holder| holder.info.job != info.job) {
                rdd.stage.set(event, stage);
            }
        }
        Some(())
    }
}

impl Stage {
    pub fn computes(&self) -> bool {
        self.info.kind.computes()
    }
}
