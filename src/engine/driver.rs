//! What a program can do. Only an action, or letting time pass, makes anything happen on the cluster.

use super::{
    Engine, Observer, PROGRAM, RddState, RunConfig, Settings,
    holdings::{Content, Replica},
};
use crate::{
    cluster::{Cluster, Machine, Replicas},
    rdd::{CallSite, Growth, Lineage, RddSpec, SourceKind, StorageLevel},
    trace::{
        About, BlockId, DropReason, Event, EventKind, Limit, Medium, RddInfo, RunFailure, RunInfo, Trace,
        check::MAX_ALL_PARTITIONS,
    },
    units::{BroadcastId, Bytes, Diagnostic, EventId, RddId, SimSpan, SimTime},
};

impl Engine {
    pub fn new(config: RunConfig) -> Self {
        let mut engine = Self {
            now: SimTime::ZERO,
            recorder: Default::default(),
            clock: Default::default(),
            cluster: Cluster::new(&config.settings.cluster),
            executors: Vec::new(),
            lineage: Lineage::default(),
            rdds: Vec::new(),
            broadcasts: Vec::new(),
            holdings: Default::default(),
            shuffles: Vec::new(),
            job: Default::default(),
            job_notes: Vec::new(),
            run_notes: Default::default(),
            tasks: Default::default(),
            counts: Default::default(),
            dispatched: SimTime::ZERO,
            faults: Default::default(),
            background: Default::default(),
            policy: Default::default(),
            history: Default::default(),
            fatal: None,
            config,
        };
        let nodes = (0..engine.cluster.machines().len()).map(|_| engine.add_executor()).collect();
        let config = &engine.config;
        let info = RunInfo {
            title: config.title.clone(),
            label: if config.label.is_empty() { config.strategy.to_string() } else { config.label.clone() },
            strategy: config.strategy,
            seed: config.seed,
            profile: config.settings.profile.clone(),
            nodes,
            sources: config.sources.clone(),
            faults: config.faults.clone(),
            logged: None,
        };
        let kind = EventKind::RunStarted(Box::new(info));
        engine.recorder.events.push(Event { time: SimTime::ZERO, cause: None, kind });
        engine.schedule_faults();
        engine
    }

    pub fn observe(&mut self, observer: Observer) {
        self.recorder.observer = Some(observer);
    }

    pub fn config(&self) -> &RunConfig {
        &self.config
    }

    /// Takes the settings that a program may choose for itself before its first job: Spark's own, the file
    /// system's, and the sizes of memory. The machines stay as they are.
    pub fn reconfigure(&mut self, new: Settings) {
        let settings = &mut self.config.settings;
        (settings.spark, settings.dfs) = (new.spark, new.dfs);
        settings.cluster.driver_memory = new.cluster.driver_memory;
        if std::mem::replace(&mut settings.cluster.memory, new.cluster.memory) != new.cluster.memory {
            self.cluster.set_memory(new.cluster.memory);
        }
        for node in self.nodes() {
            self.resize_memory(node, PROGRAM);
        }
    }

    pub fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    pub fn events(&self) -> &[Event] {
        &self.recorder.events
    }

    pub fn now(&self) -> SimTime {
        self.now
    }

    /// Adds an RDD to the lineage. Nothing runs. Ids count from 0, so a front end can predict them.
    pub fn define(&mut self, spec: RddSpec) -> Result<RddId, RunFailure> {
        let limits = self.config.limits;
        if spec.partitions > limits.partitions {
            return Err(Limit::Partitions {
                operator: spec.operator,
                asked: spec.partitions,
                limit: limits.partitions,
            }
            .into());
        }
        if let Some(fatal) = self.fatal.as_ref().filter(|_| self.recorder.events.len() > limits.events) {
            return Err(fatal.clone());
        }
        self.count_partitions(spec.partitions)?;
        let rdd = self.lineage.add(spec).map_err(RunFailure::bad_input)?;
        let forwards = self.add_forwards(rdd);
        self.rdds.push(RddState { forwards, ..RddState::default() });
        self.shuffles.resize_with(self.lineage.shuffle_count(), Default::default);

        let spec = self.lineage.spec(rdd);
        let file = spec.source.as_ref().filter(|source| source.kind != SourceKind::Driver);
        let splits: Option<Vec<_>> = file.map(|file| file.splits.iter().map(|&split| split * file.weight).collect());
        let info = RddInfo {
            rdd,
            name: spec.name.clone(),
            operator: spec.operator.clone(),
            internal: spec.internal,
            site: spec.site.clone(),
            partitions: spec.partitions,
            partitioner: spec.partitioner.clone(),
            parents: self.lineage.parents(rdd).to_vec(),
            input: splits.as_ref().map(|splits| splits.iter().copied().sum()),
            notes: spec.notes.clone(),
        };
        let defined = self.record(PROGRAM, EventKind::RddDefined(Box::new(info)));
        if let Some(splits) = splits {
            self.place_input(rdd, &splits, defined);
        }
        Ok(rdd)
    }

    /// Keeps the trace to what a viewer can open.
    pub(super) fn count_partitions(&mut self, partitions: u32) -> Result<(), Limit> {
        self.counts.partitions += u64::from(partitions);
        if self.counts.partitions <= MAX_ALL_PARTITIONS {
            return Ok(());
        }
        Err(Limit::AllPartitions(MAX_ALL_PARTITIONS))
    }

    /// The input is taken to have been in the file system all along, spread evenly.
    fn place_input(&mut self, rdd: RddId, splits: &[Bytes], cause: EventId) {
        let nodes = self.cluster.select(Machine::serves_files);
        let copies = self.config.settings.dfs.replicas as usize;
        for (partition, &bytes) in (0..).zip(splits).filter(|_| !nodes.is_empty()) {
            let mut replicas = Replicas::from_slice(&[nodes[self.counts.splits % nodes.len()]]);
            self.cluster.add_replicas(&mut replicas, copies, self.counts.splits / nodes.len(), Machine::serves_files);
            self.counts.splits += 1;
            for node in replicas {
                let replica = Replica { node, medium: Medium::Disk };
                self.store(BlockId::Input { rdd, partition }, replica, &Content::outside(bytes, 0), cause);
            }
        }
    }

    pub fn rename(&mut self, rdd: RddId, name: &str) {
        if self.lineage.spec_mut(rdd).name.replace(name.to_owned()).is_none_or(|old| old != name) {
            self.record(PROGRAM, EventKind::RddNamed { rdd, name: name.to_owned() });
        }
    }

    pub fn note(&mut self, about: About, text: String) {
        self.record(PROGRAM, EventKind::Noted { about, text });
    }

    /// Something that the user should know of the whole run. The report lists it.
    pub fn note_once(&mut self, text: String) {
        if self.run_notes.insert(text.clone()) {
            self.note(About::Run, text);
        }
    }

    /// Tells of a function's packed size. Spark warns from the same size on.
    pub fn captured(&mut self, bytes: Bytes, site: &CallSite) {
        if bytes >= Bytes(1000 << 10) {
            self.record(PROGRAM, EventKind::ClosureCaptured { bytes, site: site.clone() });
        }
    }

    /// The sentence is recorded as the next job starts.
    pub fn note_next_job(&mut self, text: String) {
        self.job_notes.push(text);
    }

    pub fn set_growth(&mut self, rdd: RddId, growth: Growth) {
        self.lineage.spec_mut(rdd).growth = growth;
    }

    /// Marks an RDD to be kept. It fails if another level is set.
    pub fn persist(&mut self, rdd: RddId, level: StorageLevel) -> Result<(), Diagnostic> {
        let level = self.rdd(rdd).checkpoint.adjust(level);
        match self.rdd(rdd).level {
            Some(old) if old != level && !self.rdd(rdd).checkpoint.is_local() => {
                let name = self.lineage.describe(rdd);
                Err(Diagnostic::new(format!("{name} is already persisted as {old}"))
                    .help(format!("unpersist it before asking for {level}")))
            }
            _ => {
                self.set_level(rdd, Some(level));
                Ok(())
            }
        }
    }

    /// A block never evicts one of higher priority, and evicts the lowest first. The default is 0.
    pub fn set_priority(&mut self, rdd: RddId, priority: i32) {
        self.rdd_mut(rdd).priority = priority;
    }

    pub fn unpersist(&mut self, rdd: RddId) {
        self.set_level(rdd, None);
    }

    pub(super) fn set_level(&mut self, rdd: RddId, level: Option<StorageLevel>) {
        self.remember_level(rdd, level);
        if std::mem::replace(&mut self.rdd_mut(rdd).level, level) == level {
            return;
        }
        if let Some(level) = level {
            self.record(PROGRAM, EventKind::Persisted { rdd, level });
            return;
        }
        let cause = self.record(PROGRAM, EventKind::Unpersisted { rdd });
        for partition in 0..self.partitions(rdd) {
            self.drop_everywhere(BlockId::Rdd { rdd, partition }, DropReason::Unpersisted, cause);
        }
    }

    pub fn storage_level(&self, rdd: RddId) -> Option<StorageLevel> {
        self.rdd(rdd).level
    }

    /// Registers a value that each executor fetches once. The front end keeps the value itself.
    pub fn broadcast(&mut self, bytes: Bytes, site: CallSite) -> BroadcastId {
        let broadcast = BroadcastId::from_index(self.broadcasts.len());
        self.broadcasts.push(bytes);
        self.record(PROGRAM, EventKind::BroadcastMade { broadcast, bytes, site });
        broadcast
    }

    pub fn unpersist_broadcast(&mut self, broadcast: BroadcastId) {
        self.drop_everywhere(BlockId::Broadcast(broadcast), DropReason::Unpersisted, PROGRAM);
    }

    /// Records a digest of what an action returned or saved.
    pub fn answered(&mut self, digest: u64) {
        self.record(self.job.started, EventKind::Answered { digest });
    }

    /// Records standard output of the driver.
    pub fn print(&mut self, text: &str) {
        self.record(PROGRAM, EventKind::Printed { text: text.to_owned(), task: None });
        self.recorder.show();
    }

    /// Lets time pass between jobs. Faults still fire.
    pub fn advance(&mut self, span: SimSpan) {
        self.run_until(self.now + span);
        self.recorder.show();
    }

    /// Why the run can go no further, if so.
    pub fn fatal(&self) -> Option<&RunFailure> {
        self.fatal.as_ref()
    }

    /// Ends the run. It is `failed` if the program says so here, or if it met a fatal error.
    pub fn finish(mut self, error: Option<RunFailure>) -> Trace {
        self.run_until(self.now);
        self.abandon_background(|_, _| true);
        self.record_missed_faults();
        let error = self.fatal.take().or(error).map(Box::new);
        self.record(PROGRAM, EventKind::RunEnded { error });
        self.recorder.show();
        Trace { events: self.recorder.events }
    }
}
