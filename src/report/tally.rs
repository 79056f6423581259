//! One pass over a trace, adding up its report.

use std::{collections::BTreeMap, hash::Hasher};

use foldhash::{HashMap, HashSet};
use siphasher::sip::SipHasher13;

use super::{FORMAT, FiredFault, JobReport, Report, Status, Traffic, clock::Clock, holdings::Holdings};
use crate::{
    trace::{
        About, BlockId, DropReason, Event, EventKind, Flow, Medium, Origin, Outcome, Phase, Place, Purpose, RddInfo,
        StageInfo, StageKind, Trace,
    },
    units::{Bytes, EventId, JobId, RddId, ShuffleId, SimTime, StageId, TaskId},
};

#[derive(Default)]
pub(super) struct Tally<'t> {
    trace_end: SimTime,
    report: Report,
    answer: SipHasher13,
    clock: Clock,
    holdings: Holdings,
    rdds: HashMap<RddId, &'t RddInfo>,
    stages: HashMap<StageId, Stage<'t>>,
    shuffles: HashSet<ShuffleId>,
    jobs: HashMap<JobId, usize>,
    /// Only real Spark runs several at once.
    open_jobs: BTreeMap<JobId, OpenJob>,
    iteration: Option<OpenIteration>,
    running: HashMap<TaskId, Running<'t>>,
    transfers: HashMap<EventId, (Purpose, &'t [Flow])>,
    /// Each firing, and each event that passes its damage on, with the firing's place in the report.
    blame: HashMap<EventId, usize>,
}

struct Stage<'t> {
    info: &'t StageInfo,
    submitted: bool,
}

struct OpenJob {
    started: SimTime,
    iteration: Option<u32>,
    has_launched: bool,
}

struct OpenIteration {
    number: u32,
    started: SimTime,
    /// When work that belongs to it last ended.
    worked_until: Option<SimTime>,
}

struct Running<'t> {
    start: EventId,
    started: SimTime,
    counts: bool,
    recomputed: bool,
    phase: Phase,
    flows: &'t [Flow],
}

impl<'t> Tally<'t> {
    pub fn of(trace: &'t Trace) -> Report {
        let mut tally = Self { trace_end: trace.end(), ..Self::default() };
        tally.report.error = Some("the trace stops before the run's end".to_owned());
        for (id, event) in trace.iter() {
            tally.clock.advance(event.time);
            tally.program(event);
            tally.fault(id, event);
            tally.task(id, event);
            tally.storage(id, event);
        }
        tally.finish()
    }

    fn finish(mut self) -> Report {
        while let Some(&job) = self.open_jobs.keys().next() {
            self.end_job(job, self.trace_end);
        }
        if let Some(last) = self.iteration {
            self.report.iterations.push((last.worked_until.unwrap_or(self.trace_end) - last.started).seconds());
        }
        let mut report = self.report;
        report.jobs.iter_mut().for_each(|job| job.stages.sort_unstable());
        report.format = FORMAT;
        report.seconds = self.trace_end.seconds();
        report.answer = format!("{:016x}", self.answer.finish());
        (report.core_seconds, report.seconds_spent) = (self.clock.core_seconds, self.clock.spent());
        report.peak_memory = self.holdings.peak_memory;
        report.peak_cached = self.holdings.peak_cached;
        if report.lineage.data_bytes == Bytes::ZERO {
            report.lineage.data_bytes = self.holdings.largest_dataset();
        }
        report
    }

    fn program(&mut self, event: &'t Event) {
        let report = &mut self.report;
        match &event.kind {
            EventKind::RunStarted(run) => {
                report.title.clone_from(&run.title);
                report.label = if run.label.is_empty() { run.strategy.to_string() } else { run.label.clone() };
                (report.strategy, report.seed) = (run.strategy, run.seed);
                report.nodes = run.nodes.len() as u32;
                report.cores = run.nodes.iter().map(|node| u64::from(node.cores)).sum();
            }
            EventKind::RunEnded { error } => {
                report.status = if error.is_some() { Status::Failed } else { Status::Ok };
                report.error = error.as_ref().map(ToString::to_string);
            }
            EventKind::Answered { digest } => self.answer.write(&digest.to_le_bytes()),
            EventKind::Noted { about: About::Run, text } => report.notes.push(text.clone()),
            EventKind::Restarted => report.restarts += 1,
            EventKind::RddDefined(rdd) => {
                let recipe = (&rdd.operator, rdd.site.line, rdd.partitions, &rdd.partitioner, &rdd.parents);
                report.lineage.rdds += 1;
                report.lineage.bytes += Bytes(serde_json::to_vec(&recipe).map_or(0, |json| json.len() as u64));
                report.lineage.data_bytes += rdd.input.unwrap_or_default();
                self.rdds.insert(rdd.rdd, rdd);
            }
            EventKind::JobStarted(job) => {
                self.jobs.insert(job.job, report.jobs.len());
                report.jobs.push(JobReport { action: job.action.clone(), line: job.site.line, ..JobReport::default() });
                let open = OpenJob { started: event.time, iteration: job.site.iteration, has_launched: false };
                self.open_jobs.insert(job.job, open);
            }
            EventKind::JobEnded { job, .. } => self.end_job(*job, event.time),
            EventKind::StagePlanned(info) => {
                self.stages.insert(info.stage, Stage { info, submitted: false });
                if let Some(job) = self.job_of(info) {
                    job.skipped += 1;
                }
            }
            EventKind::StageSubmitted { stage, partitions, .. } => {
                let Some(stage) = self.stages.get_mut(stage).filter(|stage| !stage.submitted) else { return };
                stage.submitted = true;
                let info = stage.info;
                if let StageKind::Map { shuffle } = info.kind {
                    report.shuffles += u64::from(self.shuffles.insert(shuffle));
                }
                report.hadoop_jobs += u64::from(info.kind == StageKind::Setup);
                if let Some(job) = self.job_of(info) {
                    job.skipped = job.skipped.saturating_sub(1);
                    job.stages.push(partitions.len() as u32);
                }
            }
            EventKind::StageEnded { stage, .. } => {
                let rdd = self.stages.get(stage).and_then(|stage| self.rdds.get(&stage.info.rdd));
                self.worked_in(rdd.and_then(|rdd| rdd.site.iteration), event.time);
            }
            EventKind::IterationStarted { iteration } => {
                // An iteration that opens a job pays for planning it, so that equal rounds take equal time.
                let started = self
                    .open_jobs
                    .values()
                    .next_back()
                    .filter(|job| !job.has_launched)
                    .map_or(event.time, |job| job.started);
                let next = OpenIteration { number: *iteration, started, worked_until: None };
                if let Some(last) = self.iteration.replace(next) {
                    report.iterations.push((started - last.started).seconds());
                }
            }
            _ => {}
        }
    }

    fn job_of(&mut self, stage: &StageInfo) -> Option<&mut JobReport> {
        self.report.jobs.get_mut(*self.jobs.get(&stage.job)?).filter(|_| stage.kind.computes())
    }

    fn end_job(&mut self, job: JobId, time: SimTime) {
        if let Some(open) = self.open_jobs.remove(&job) {
            self.report.jobs[self.jobs[&job]].seconds = (time - open.started).seconds();
            self.worked_in(open.iteration, time);
        }
    }

    fn worked_in(&mut self, iteration: Option<u32>, until: SimTime) {
        if let Some(open) = self.iteration.as_mut().filter(|open| Some(open.number) == iteration) {
            open.worked_until = Some(until);
        }
    }

    fn task(&mut self, id: EventId, event: &'t Event) {
        let (report, time) = (&mut self.report, event.time);
        match &event.kind {
            EventKind::TaskStarted(task) => {
                let counts = self.stages.get(&task.stage).is_none_or(|stage| stage.info.kind.computes());
                report.tasks += u64::from(counts);
                report.speculative_tasks += u64::from(counts && task.speculative);
                let running =
                    Running { start: id, started: time, counts, recomputed: false, phase: Phase::Launch, flows: &[] };
                self.clock.enter(running.phase);
                self.running.insert(task.task, running);
                if let Some(job) = self.open_jobs.values_mut().next_back() {
                    job.has_launched = true;
                }
            }
            EventKind::TaskPlanned { task, steps, repeats } => {
                let Some(running) = self.running.get_mut(task) else { return };
                let cached = steps.iter().filter(|step| matches!(step.origin, Origin::Cached { .. }));
                report.cache_hits += cached.count() as u64;
                if running.counts && !running.recomputed && repeats.is_some_and(|repeat| repeat.after_fault()) {
                    running.recomputed = true;
                    report.recomputed_tasks += 1;
                }
            }
            EventKind::PhaseStarted { task, phase, flows } => {
                let Some(running) = self.running.get_mut(task) else { return };
                if !event.cuts_short(running.start) {
                    report.bytes.add(running.flows, running.phase == Phase::Write);
                }
                self.clock.leave(running.phase);
                self.clock.enter(*phase);
                (running.phase, running.flows) = (*phase, flows);
            }
            EventKind::TaskEnded { task, outcome } => {
                let Some(running) = self.running.remove(task) else { return };
                self.clock.leave(running.phase);
                if !event.cuts_short(running.start) {
                    report.bytes.add(running.flows, running.phase == Phase::Write);
                }
                let failed = !matches!(outcome, Outcome::Succeeded | Outcome::Killed { .. });
                report.failed_tasks += u64::from(running.counts && failed);
                if running.recomputed {
                    report.recomputed_seconds += (time - running.started).seconds();
                }
            }
            _ => {}
        }
    }

    fn storage(&mut self, id: EventId, event: &'t Event) {
        let report = &mut self.report;
        match event.kind {
            EventKind::Stored { node, data, medium, bytes, .. } => self.holdings.store(node, data, medium, bytes),
            EventKind::ExecutionMemory { node, bytes } => self.holdings.set_execution(node, bytes),
            EventKind::NotAdmitted { .. } => report.not_admitted += 1,
            EventKind::Dropped { node, data, medium, reason } => {
                let bytes = self.holdings.remove(node, data, medium);
                let evicted = matches!(reason, DropReason::Evicted | DropReason::EvictedForExecution)
                    && matches!((data, medium), (BlockId::Rdd { .. }, Medium::Memory | Medium::OffHeap));
                report.evictions += u64::from(evicted);
                let Some(fault) = self.culprit(event) else { return };
                fault.evicted_blocks += u64::from(evicted);
                if reason == DropReason::Lost {
                    fault.lost_bytes += bytes;
                    match data {
                        BlockId::Rdd { .. } => fault.lost_blocks += 1,
                        BlockId::MapOutput { .. } => fault.lost_map_outputs += 1,
                        BlockId::Input { .. } | BlockId::Saved { .. } | BlockId::Output { .. } => {
                            fault.lost_replicas += 1
                        }
                        _ => {}
                    }
                }
            }
            EventKind::TransferStarted { purpose, ref flows } => {
                self.transfers.insert(id, (purpose, flows));
            }
            EventKind::TransferEnded { completed } => {
                let transfer = event.cause.and_then(|start| self.transfers.remove(&start));
                if let Some((purpose, flows)) = transfer.filter(|_| completed) {
                    report.checkpointed_blocks += u64::from(purpose == Purpose::Checkpoint);
                    report.bytes.add(flows, true);
                }
            }
            _ => {}
        }
    }

    fn fault(&mut self, id: EventId, event: &Event) {
        match &event.kind {
            EventKind::FaultFired { fault, kind, node } => {
                self.blame.insert(id, self.report.faults.len());
                let (kind, seconds) = (kind.name().to_owned(), event.time.seconds());
                self.report.faults.push(FiredFault { fault: *fault, kind, node: *node, seconds, ..Default::default() });
            }
            EventKind::FaultMissed { fault } => self.report.missed_faults.push(*fault),
            EventKind::NodeChanged { .. } | EventKind::MemoryResized { .. } | EventKind::LossDetected { .. } => {
                let Some(&firing) = event.cause.and_then(|cause| self.blame.get(&cause)) else { return };
                self.blame.insert(id, firing);
                if matches!(event.kind, EventKind::LossDetected { .. }) {
                    self.report.faults[firing].detected.get_or_insert(event.time.seconds());
                }
            }
            EventKind::TaskEnded { task, outcome } if *outcome != Outcome::Succeeded => {
                // A task that the driver sent to a node that was dead already never ran.
                let sent_late = |task: &Running| task.phase == Phase::Launch && Some(task.start) > event.cause;
                let ran = !self.running.get(task).is_some_and(sent_late);
                if let Some(fault) = self.culprit(event).filter(|_| ran) {
                    fault.lost_tasks += 1;
                }
            }
            _ => {}
        }
    }

    fn culprit(&mut self, event: &Event) -> Option<&mut FiredFault> {
        self.report.faults.get_mut(*self.blame.get(&event.cause?)?)
    }
}

impl Traffic {
    /// When `writing`, whatever goes to another node is a replica.
    fn add(&mut self, flows: &[Flow], writing: bool) {
        for flow in flows {
            let to_disk = matches!(flow.to, Place::Disk(_));
            let heads = [
                (&mut self.shuffled, matches!(flow.data, BlockId::Buckets(_)) && !to_disk),
                (&mut self.network, flow.crosses_network()),
                (&mut self.disk_read, matches!(flow.from, Place::Disk(_) | Place::Many)),
                (&mut self.disk_written, to_disk),
                (&mut self.replicated, writing && flow.crosses_network() && flow.data != BlockId::Message),
                (&mut self.spilled, flow.data == BlockId::Spill && to_disk),
                (&mut self.collected, flow.data == BlockId::Message && flow.to == Place::Driver),
            ];
            heads.into_iter().filter(|(_, counts)| *counts).for_each(|(head, _)| *head += flow.bytes);
        }
    }
}
