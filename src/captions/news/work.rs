//! The news of a run that goes well: steps, jobs, shuffles and the cache.

use super::CaptionBuilder;
use crate::{
    captions::{
        CaptionKind,
        namer::{Namer, node},
        sentence::{place, refusal},
    },
    index::{Subject, skew},
    trace::*,
    units::{
        Bytes, EventId, JobId, RddId, ShuffleId, SimTime, TaskId,
        words::{agree, counted, distinct, list, number},
    },
};

/// Screen seconds for one RDD to appear, and for a whole batch at most.
const STEP: f64 = 0.8;
const BATCH: f64 = 4.8;

fn end_of(namer: &Namer, job: JobId) -> SimTime {
    namer.index.jobs[&job].life.until(namer.index.latest())
}

impl CaptionBuilder<'_> {
    pub(super) fn read(&mut self, id: EventId, event: &Event) {
        use EventKind::*;
        let namer = self.namer;
        match &event.kind {
            RddDefined(info) => self.definitions(id, info),
            JobStarted(job) => self.action(id, job),

            StageSkipped { stage, reason } if self.fresh("skip", *reason as usize) => {
                let why = match reason {
                    SkipReason::OutputExists => format!("an earlier job left its {} on disk", namer.leavings(*stage)),
                    SkipReason::NotNeeded => "what follows it is already kept".into(),
                };
                let news = self.report(
                    CaptionKind::Skip,
                    72,
                    id,
                    [format!("Stage {stage} is skipped: {why}."), format!("Stage {stage} is skipped.")],
                );
                (news.still, news.until) = (2.0, end_of(&namer, namer.stage(*stage).job));
            }
            TaskPlanned { task, steps, repeats } => self.plan(id, *task, steps, *repeats),
            PhaseStarted { task, phase, flows, .. } => self.phase(id, *task, *phase, flows),
            TaskStarted(task) if task.speculative => {
                self.races.insert((task.stage, task.partition));
                if !self.fresh("speculation", 0) {
                    return;
                }
                let wording =
                    format!("Task {} is slow, so a second copy races it on {}.", task.partition, node(task.node));
                self.report(CaptionKind::Speculation, 86, id, [wording]);
            }
            TaskStarted(task) => self.first_wave(id, task),
            TaskEnded { task, outcome } => self.ending(id, *task, outcome),
            &Stored { data: BlockId::Rdd { rdd, .. }, medium, .. } if self.fresh(place(medium), self.fold(rdd)) => {
                let (name, level) = (namer.name(rdd), namer.index.rdds[&rdd].level.last().flatten());
                let wording = match medium {
                    Medium::Disk if level.is_some_and(|level| level.memory) => {
                        format!("What memory cannot hold of {name} goes to disk.")
                    }
                    _ => format!("Each partition of {name} is kept {} once computed.", place(medium)),
                };
                self.report(CaptionKind::Caching, 78, id, [wording, format!("{name} is kept {}.", place(medium))])
                    .focus = Some(Subject::Rdd(rdd));
            }
            &Dropped {
                node: at,
                data,
                reason: reason @ (DropReason::Evicted | DropReason::EvictedForExecution),
                ..
            } if self.fresh("eviction", reason as usize) => {
                let (who, what) = (node(at), namer.data(data));
                let need = match (reason, namer.index.newcomer(id)) {
                    (DropReason::EvictedForExecution, _) => " so that a task can aggregate".into(),
                    (_, Some(BlockId::Rdd { rdd, .. })) if what.contains(&format!("of {} (", namer.name(rdd))) => {
                        " for a later round".into()
                    }
                    (_, Some(BlockId::Rdd { rdd, .. })) => format!(" to make room for {}", namer.name(rdd)),
                    _ => String::new(),
                };
                let wordings = [
                    format!("{who} is full: it evicts {what}{need}."),
                    format!("{who} is full: it evicts {what}."),
                    format!("{who} is full, and evicts a block."),
                ];
                self.report(CaptionKind::Eviction, 88, id, wordings).still = 1.0;
            }
            &NotAdmitted { node: at, data, reason, .. } if self.fresh("refusal", reason as usize) => {
                let (who, what, why) = (node(at), namer.data(data), refusal(reason));
                let wordings = [
                    format!("{who} turns away {what}: {why}."),
                    format!("{who} turns a block away: {why}."),
                    format!("{who} has no room for {what}."),
                ];
                self.report(CaptionKind::Refusal, 87, id, wordings).still = 1.0;
            }
            TransferStarted { purpose: purpose @ (Purpose::Checkpoint | Purpose::Rereplication), flows }
                if self.fresh("transfer", *purpose as usize) =>
            {
                let (weight, wording) = match (purpose, flows.first().map(|flow| flow.data)) {
                    (Purpose::Checkpoint, Some(BlockId::Saved { rdd, .. })) => {
                        (84, format!("A checkpoint of {} is written in the background.", namer.name(rdd)))
                    }
                    (Purpose::Checkpoint, _) => (84, "A checkpoint is written in the background.".into()),
                    _ => (45, "Surviving replicas are copied, to replace the lost ones.".into()),
                };
                self.report(CaptionKind::Replication, weight, id, [wording]);
            }
            &LineageCut { rdd, reliable } if self.fresh("cut", reliable.into()) => {
                let why = if reliable { "its checkpoint replaces them" } else { "only executors hold it now" };
                let wording = format!("{} forgets its parents: {why}.", namer.name(rdd));
                let news = self.report(CaptionKind::Caching, 80, id, [wording]);
                (news.still, news.peak) = (2.0, news.time);
            }
            IterationStarted { iteration: 3 } if self.fresh("iteration", 3) => self.second_iteration(id),
            _ => {}
        }
    }

    /// The same for all the RDDs that one step of a loop makes.
    fn fold(&self, rdd: RddId) -> usize {
        self.namer.index.rdds[&rdd].fold
    }

    /// The RDDs defined from here to the next job: first those that are new, then the loop's further rounds.
    fn definitions(&mut self, id: EventId, first: &RddInfo) {
        let index = self.namer.index;
        let is_new = |rdd: RddId| index.folds[index.rdds[&rdd].fold].members[0] == rdd;
        let jobs = index.jobs.partition_point(|_, job| job.life.start.event < id);
        let new = is_new(first.rdd);
        if !self.fresh(if new { "steps" } else { "rounds" }, jobs) {
            return;
        }
        let next_job = index.jobs.get_index(jobs).map(|(_, job)| job.life.start);
        let batch = index.rdds[index.rdds.partition_point(|_, rdd| rdd.defined.event < id)..].values();
        let batch = batch.take_while(|rdd| next_job.is_none_or(|job| rdd.defined < job));
        let batch: Vec<_> = batch.map(|rdd| &rdd.info).filter(|rdd| !rdd.internal && is_new(rdd.rdd) == new).collect();
        let rounds = distinct(batch.iter().map(|rdd| rdd.site.iteration)).len();
        let operators = distinct(batch.iter().map(|rdd| self.namer.operator(rdd.rdd)));
        let (weight, wordings) = if new && !batch.is_empty() {
            let verb = agree(operators.len(), "records a step", "record steps");
            let named = |most| format!("{} only {verb}. Nothing runs yet.", list(&operators, most));
            (
                if jobs == 0 { 90 } else { 66 },
                vec![named(3), named(2), "Transformations only record steps. Nothing runs yet.".into()],
            )
        } else if rounds > 1 {
            (64, vec![format!("The loop records {rounds} more rounds. Still nothing runs.")])
        } else {
            return;
        };
        let news = self.report(CaptionKind::Transformation, weight, id, wordings);
        news.until = next_job.map_or(index.end(), |job| job.time);
        (news.focus, news.still) = (None, (STEP * batch.len() as f64).min(if new { BATCH } else { BATCH / 2.0 }));
    }

    fn action(&mut self, id: EventId, job: &JobInfo) {
        let namer = self.namer;
        let previous = job.job.0.checked_sub(1).map(|before| namer.job(JobId(before)));
        let partial = |job: &JobInfo| job.partitions.len() < namer.rdd(job.rdd).partitions as usize;
        let goes_on =
            previous.is_some_and(|before| before.site == job.site && before.rdd == job.rdd && partial(before));
        let topic = namer.hidden_purpose(job).unwrap_or(if goes_on { "more" } else { "action" });
        if !self.fresh(topic, job.site.line as usize) {
            return;
        }
        let (action, line) = (namer.on_line(&job.action, &CallSite::default()), namer.on_line(&job.action, &job.site));
        let all = counted(namer.rdd(job.rdd).partitions, "partition");
        let size = match namer.strategy().is_hadoop() {
            true => namer.hadoop_jobs(job.job),
            false => format!("a job of {}", counted(namer.index.jobs[&job.job].stages.len(), "stage")),
        };
        let (weight, wordings) = match namer.hidden_purpose(job) {
            Some(purpose) => (84, vec![format!("{action} is not lazy: it runs a job {purpose}.")]),
            None if goes_on => {
                let more = job.partitions.len();
                (82, vec![format!("{action} needs more records: another job tries {more} of {all}.")])
            }
            None if partial(job) => {
                (80, vec![format!("{line} starts a job on just {} of {all}.", job.partitions.len())])
            }
            None => (
                if job.job.0 == 0 && !namer.strategy().is_hadoop() { 88 } else { 79 },
                vec![format!("{line} is an action: it starts {size}."), format!("{action} starts {size}.")],
            ),
        };
        let news = self.report(CaptionKind::Action, weight, id, wordings);
        (news.still, news.until) = (2.0, end_of(&namer, job.job));
    }

    /// The first task of a stage that starts from a source. Other stages are told by their shuffle or their cache.
    fn first_wave(&mut self, id: EventId, task: &TaskInfo) {
        let namer = self.namer;
        let (stage, steps) = (&namer.index.stages[&task.stage], namer.index.steps(&namer.index.tasks[&task.task]));
        if stage.tasks.first() != Some(&task.task) {
            return;
        }
        if stage.info.kind == StageKind::Setup && self.fresh("setup", 0) {
            self.report(
                CaptionKind::Tasks,
                58,
                id,
                ["Every job first waits for a setup task in a new JVM.".to_owned()],
            );
        }
        let is_source = |step: &StepInfo| step.origin == Origin::Computed && namer.rdd(step.rdd).parents.is_empty();
        if !steps.iter().any(is_source) || !self.fresh("wave", self.fold(stage.info.rdd)) {
            return;
        }
        let tasks = stage.attempts.first().map_or(0, |attempt| attempt.tasks);
        let (count, operators) = (counted(tasks, "task"), namer.pipeline(steps));
        let named = namer.rdd(steps[0].rdd).name.is_some().then(|| namer.name(steps[0].rdd));
        let source = named.map_or("a partition".into(), |name| format!("a partition of {name}"));
        let piped = |what: &str, most| match operators.split_first() {
            Some((_, rest @ [_, ..])) => {
                format!("{count} {} {what} through {}.", agree(tasks, "streams", "each stream"), list(rest, most))
            }
            _ => format!("{count} {} {what}.", agree(tasks, "reads", "each read")),
        };
        let wordings = [
            piped(&source, 3),
            piped("a partition", 3),
            piped("a partition", 2),
            format!("Stage {} runs {count}.", task.stage),
        ];
        self.report(CaptionKind::Tasks, if task.task.0 == 0 { 94 } else { 66 }, id, wordings);
    }

    fn plan(&mut self, id: EventId, task: TaskId, steps: &[StepInfo], repeats: Option<Repeat>) {
        let namer = self.namer;
        let hadoop = namer.strategy().is_hadoop();
        for step in steps {
            let name = || namer.name(step.rdd);
            let (kind, weight, wordings) = match step.origin {
                Origin::Cached { medium: Medium::Disk, .. } if self.fresh("reread", self.fold(step.rdd)) => (
                    CaptionKind::CacheHit,
                    77,
                    [
                        format!("{} is read back from disk, not computed again.", name()),
                        format!("{} is read back from disk.", name()),
                    ],
                ),
                Origin::Cached { medium: Medium::Memory | Medium::OffHeap, .. }
                    if self.fresh("hit", self.fold(step.rdd)) =>
                {
                    (
                        CaptionKind::CacheHit,
                        77,
                        [
                            format!("{} now comes from memory, with no recomputing.", name()),
                            format!("{} now comes from memory.", name()),
                        ],
                    )
                }
                Origin::Saved { .. }
                    if namer.strategy() == Strategy::Hadoop && self.fresh("reload", namer.task(task).stage.index()) =>
                {
                    (
                        CaptionKind::Tasks,
                        88,
                        [
                            "Nothing stays in memory: each job reads its input from disk.".into(),
                            "Each job reads its input from disk.".into(),
                        ],
                    )
                }
                _ => continue,
            };
            let news = self.report(kind, weight, id, wordings);
            news.focus = Some(Subject::Rdd(step.rdd));
            if kind == CaptionKind::CacheHit {
                news.until = end_of(&namer, namer.stage(namer.task(task).stage).job);
            }
        }
        let (why, topic) = match repeats {
            Some(Repeat::Uncached) if !hadoop => ("nothing kept it", "uncached"),
            Some(Repeat::Evicted) => ("it was evicted", "evicted"),
            Some(Repeat::NotAdmitted) => ("it found no room", "refused"),
            _ => return,
        };
        if self.fresh(topic, 0)
            && let Some(&StepInfo { rdd, partition, .. }) = namer.repeated(id, steps)
        {
            let named = format!("Partition {partition} of {} is computed again: {why}.", namer.name(rdd));
            let news =
                self.report(CaptionKind::Tasks, 90, id, [named, format!("A partition is computed again: {why}.")]);
            news.focus = Some(Subject::Partition { rdd, partition });
        }
    }

    fn phase(&mut self, id: EventId, task: TaskId, phase: Phase, flows: &[Flow]) {
        let namer = self.namer;
        if phase == Phase::Spill && self.fresh("spill", 0) {
            let wording = format!("A task on {} outgrows its memory, and spills to disk.", node(namer.task(task).node));
            // Every Hadoop map sorts in a small buffer, so there a spill is routine.
            let weight = if namer.strategy().is_hadoop() { 30 } else { 82 };
            self.report(CaptionKind::Spill, weight, id, [wording, "A task spills to disk.".into()]);
        }
        let Some(first) = flows.first() else { return };
        let copies = || flows.iter().filter(|flow| flow.data == first.data).count();
        match (phase, first.data) {
            (Phase::Fetch, BlockId::Buckets(shuffle) | BlockId::MapOutput { shuffle, .. }) => self.shuffle(id, shuffle),
            (Phase::Write, BlockId::Saved { rdd, .. }) if self.fresh("save", namer.task(task).stage.index()) => {
                let (name, copies) = (namer.name(rdd), counted(copies(), "copy"));
                let wording = match first.to {
                    Place::Memory(_) => format!("{name} is converted, and saved in an in-memory file system."),
                    _ if namer.strategy().is_hadoop() => {
                        format!("Each job writes its output to disk, in {copies}.")
                    }
                    _ => format!("{name} is saved to disk, in {copies}."),
                };
                self.report(CaptionKind::Replication, 85, id, [wording]);
            }
            (Phase::Write, _) => {
                let replica = |flow: &&Flow| {
                    matches!(flow.data, BlockId::Rdd { .. } | BlockId::MapOutput { .. }) && flow.crosses_network()
                };
                if flows.iter().any(|flow| replica(&flow)) && self.fresh("replica", 0) {
                    let wording = "A task is done only once a second node has a copy.".to_owned();
                    self.report(CaptionKind::Replication, 85, id, [wording]);
                }
            }
            _ => {}
        }
    }

    fn shuffle(&mut self, id: EventId, shuffle: ShuffleId) {
        let namer = self.namer;
        let Some(known) = namer.index.shuffle(shuffle) else { return };
        let Some(child) = known.child.filter(|child| self.fresh("shuffle", self.fold(*child))) else { return };
        let sizes = namer.index.reducer_sizes(shuffle, namer.index.latest());
        let total: Bytes = sizes.iter().copied().sum();
        let (operator, reducers) = (namer.operator(child), counted(namer.rdd(child).partitions, "reducer"));
        let dealt = known.dealt.last().unwrap_or_default();
        let (before, after) = (number(dealt.records_in), number(dealt.records_out));
        let plain = format!("{operator} shuffles {total} to {reducers}.");
        let (weight, full) = match (skew(sizes), known.heavy_keys(1).first()) {
            _ if sizes.is_empty() => (74, format!("{operator} is a shuffle to {reducers}.")),
            (Some((_, share)), None) => (90, format!("{operator} is skewed: one reducer gets {share}%.")),
            (Some((_, share)), Some((key, _))) => {
                (90, format!("{operator} is skewed: one reducer gets {share}%. Top key: {key}"))
            }
            _ if dealt.records_out < dealt.records_in => {
                (75, format!("{operator} combines {before} records into {after}, then shuffles."))
            }
            _ => {
                (74, format!("{operator} is a shuffle: {reducers} {} {total}.", agree(sizes.len(), "fetches", "fetch")))
            }
        };
        self.report(CaptionKind::Shuffle, weight, id, [full, plain]).focus = Some(Subject::Shuffle(shuffle));
    }

    fn ending(&mut self, id: EventId, task: TaskId, outcome: &Outcome) {
        let namer = self.namer;
        let info = namer.task(task);
        let (weight, wordings) = match outcome {
            Outcome::Failed { error } if self.fresh("throw", 0) => {
                (90, vec![format!("A task on {} fails: {}.", node(info.node), error.summary())])
            }
            Outcome::FetchFailed { from, .. } if self.fresh("fetch", 0) => {
                let from = from.map_or(String::new(), |from| format!(" from {}", node(from)));
                (70, vec![format!("A fetch{from} fails: the missing shuffle files must be remade.")])
            }
            Outcome::Killed { .. } if self.races.contains(&(info.stage, info.partition)) && self.fresh("race", 0) => {
                let loser =
                    if info.speculative { "The original wins; the copy" } else { "The copy wins; the original" };
                let wasted = namer.index.tasks[&task].life.elapsed(namer.index.latest());
                (86, vec![format!("{loser} is killed after {wasted} of work.")])
            }
            _ => return,
        };
        let kind =
            if matches!(outcome, Outcome::Killed { .. }) { CaptionKind::Speculation } else { CaptionKind::TaskFailure };
        self.report(kind, weight, id, wordings).still = 1.0;
    }

    fn second_iteration(&mut self, id: EventId) {
        let index = self.namer.index;
        let [(first, _), (second, _), (third, _), ..] = index.iterations[..] else { return };
        if index.faults.first().is_some_and(|fault| fault.event < third.event) {
            return;
        }
        let (first, second) = (second.time - first.time, third.time - second.time);
        let wording = match second.seconds() / first.seconds() {
            0.9..1.1 => format!("Each iteration repeats the same steps, in about {second}."),
            _ => format!("Iteration 2 took {second}, against {first} for the first."),
        };
        let news = self.report(CaptionKind::Repeat, 62, id, [wording]);
        // It stays up while the same steps repeat.
        (news.focus, news.until) = (None, index.end());
    }
}
