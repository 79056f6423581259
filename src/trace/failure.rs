//! Why a task, a stage, a job or a run failed, and the words for each.
//!
//! Code decides by these types, and never by their text. `Other` holds a reason that came as text alone, from Spark's
//! event log or from a trace of format 1.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BlockId, SourceFile, Unsupported, UserError, user_error::key_line};
use crate::units::{Bytes, Diagnostic, NodeId, StageId, diagnostic::Place};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum TaskFailure {
    /// The program's own function threw.
    #[error("{0}")]
    User(Box<UserError>),
    #[error("a fault made the task throw on node {node}")]
    Injected { node: NodeId },
    #[error(
        "out of memory: the values of one key in {rdd} take {}, and node {node} has {}.{} Combine them as they come, \
         with reduceByKey or aggregateByKey",
        size.needed, size.limit, size.remark()
    )]
    OutOfMemory { rdd: String, node: NodeId, size: Overflow },
    /// A file with no replica in reach, or a block whose lineage a local checkpoint cut.
    #[error("{}", input_lost(rdd, *block))]
    InputLost { rdd: String, block: BlockId },
    /// Only a job's failure holds this. The task itself ends as `Outcome::Lost`.
    #[error("node {node} was lost")]
    ExecutorLost { node: NodeId },
    /// The real file behind its split could not be read.
    #[error("{0}")]
    Unreadable(Box<Diagnostic>),
    #[error(
        "Python worker exited unexpectedly ({status}); the usual causes are a crash in compiled code, a call of \
         os._exit, or too little real memory"
    )]
    WorkerCrashed { status: String },
    #[error("{0}")]
    Other(String),
}

fn input_lost(rdd: &str, block: BlockId) -> String {
    match block {
        BlockId::Rdd { partition, .. } => format!(
            "partition {partition} of {rdd} is lost, and its local checkpoint cut the lineage that could rebuild it"
        ),
        BlockId::Input { partition, .. } | BlockId::Saved { partition, .. } => {
            format!("no replica of block {partition} of {rdd} is left in HDFS")
        }
        _ => "its input is lost".into(),
    }
}

/// Records that do not fit in memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overflow {
    /// What they stand for.
    pub needed: Bytes,
    pub real: Bytes,
    pub limit: Bytes,
}

impl Overflow {
    fn remark(self) -> String {
        let Self { real, limit, .. } = self;
        match real > limit {
            true => String::new(),
            false => format!(" The real records take {real}: only the scaled input is too large."),
        }
    }
}

/// Why the driver stopped a task, or a whole attempt of a stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum KillReason {
    #[error("another copy finished first")]
    AnotherAttemptSucceeded,
    #[error("the job no longer needs it")]
    JobFinished,
    #[error("the job failed")]
    JobFailed,
    #[error("the program starts again")]
    Restart,
    #[error("its output is indeterminate, so all of it is made again")]
    IndeterminateStage,
    /// Of Hadoop's reducers.
    #[error("its maps lost their input")]
    MapInputLost,
    /// Of Hadoop's maps.
    #[error("its reducers have finished")]
    ReducersFinished,
    #[error("{0}")]
    Other(Box<str>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum StageFailure {
    #[error("a task could not fetch the map output of {rdd}")]
    FetchFailed { rdd: String },
    #[error("{0}")]
    Killed(KillReason),
    #[error("{0}")]
    Other(String),
}

/// A program may catch any of these but `Run`, and go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum JobFailure {
    /// A task used up its attempts. `error` is that of the last.
    #[error("task {partition} of stage {stage} failed {}: {error}", times(*attempts))]
    TaskFailed { stage: StageId, partition: u32, attempts: u32, error: TaskFailure },
    #[error("stage {stage} failed {attempts} times in a row to fetch the map output of {rdd}")]
    FetchFailed { stage: StageId, attempts: u32, rdd: String },
    #[error(
        "map output of {rdd} was lost, and a second run may partition its records differently. Results already returned \
         cannot be rolled back; checkpoint before the repartition"
    )]
    Indeterminate { rdd: String },
    #[error(
        "out of memory: {action} has brought {} to the driver, which can take {}.{} Save the RDD or take a few records \
         instead, or raise cluster.driver_memory",
        size.needed, size.limit, size.remark()
    )]
    ResultTooLarge { action: String, size: Overflow },
    #[error("{rdd} has {partitions} partitions, so there is no partition {partition}")]
    NoSuchPartition { rdd: String, partitions: u32, partition: u32 },
    /// The whole run is over.
    #[error("{0}")]
    Run(Box<RunFailure>),
    #[error("{0}")]
    Other(String),
}

fn times(count: u32) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum RunFailure {
    #[error("the run was cancelled")]
    Cancelled,
    #[error("the driver crashed, and the lineage was lost with it")]
    DriverCrashed,
    #[error("every node is dead, so no task can run")]
    NoExecutors,
    #[error("the cluster can make no more progress")]
    Stalled,
    #[error("the program was restarted {restarts} times and never finished")]
    TooManyRestarts { restarts: u32 },
    #[error("{0}")]
    Limit(Limit),
    /// The program gave up at a failed job.
    #[error("{0}")]
    Job(Box<JobFailure>),
    /// An exception that a Python program did not catch. `job` is there if a failed job raised it.
    #[error("{}", error.in_full())]
    Uncaught { error: Box<UserError>, job: Option<Box<JobFailure>> },
    /// The program called `sys.exit` with something other than 0 or `None`.
    #[error("{message}")]
    Exited { code: i32, message: String },
    /// The program cannot start, or asks for what cannot be done.
    #[error("{0}")]
    BadInput(Box<Diagnostic>),
    /// A run that nobody asked for was about to reach outside its private folder. Its trace must not be used.
    #[error("the program {effect}{}", place.as_ref().map_or(String::new(), |place| format!(" at {place}")))]
    Stopped { effect: Effect, place: Option<String> },
    /// What runs the program's functions broke down.
    #[error("{0}")]
    FrontEnd(Box<Diagnostic>),
    #[error("{0}")]
    Other(String),
}

/// Something that a program does which cannot be undone or contained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    #[error("starts the process `{0}`")]
    Process(String),
    #[error("opens a connection to {0}")]
    Socket(String),
    #[error("opens the database {0} for writing")]
    Database(String),
    #[error("uses the compiled library {0}")]
    Library(String),
    #[error("writes to {0}")]
    File(String),
}

/// A bound that keeps a run within what a computer can simulate and show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Events(usize),
    /// Of one RDD.
    Partitions {
        operator: String,
        asked: u32,
        limit: u32,
    },
    /// Of all RDDs and stages.
    AllPartitions(u64),
    /// The partitions that one task of `rdd` computes.
    Steps {
        rdd: String,
        limit: usize,
    },
    /// Of the real records on the simulated nodes.
    RealMemory(Bytes),
    RandomCrashes(u32),
}

impl From<&Limit> for Diagnostic {
    fn from(limit: &Limit) -> Self {
        const FEWER: &str = "use fewer partitions or iterations";
        let (message, help) = match limit {
            Limit::Events(limit) => (format!("the run passed the limit of {limit} events"), FEWER),
            Limit::Partitions { operator, asked, limit } => {
                (format!("{operator} asks for {asked} partitions, and the limit is {limit}"), "use fewer")
            }
            Limit::AllPartitions(limit) => {
                (format!("the program's RDDs and stages passed the limit of {limit} partitions in all"), FEWER)
            }
            Limit::Steps { rdd, limit } => (
                format!("a task of {rdd} would compute more than {limit} partitions"),
                "cache an RDD that is used twice, or checkpoint",
            ),
            Limit::RealMemory(limit) => (
                format!("the real records on the simulated nodes passed the limit of {limit}"),
                "use a smaller input, and scale it with input.size",
            ),
            Limit::RandomCrashes(limit) => {
                (format!("the run passed the limit of {limit} random crashes"), "raise their mtbf")
            }
        };
        Self::new(message).help(help)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Diagnostic::from(self).in_a_line())
    }
}

impl TaskFailure {
    /// From text alone, which may be a traceback.
    pub fn from_text(text: String) -> Self {
        UserError::from_traceback(&text).map_or(Self::Other(text), |error| Self::User(error.into()))
    }

    /// What the program's own function threw, if that is why.
    pub fn thrown(&self) -> Option<&UserError> {
        if let Self::User(error) = self { Some(error) } else { None }
    }

    /// One line with no full stop, as every `summary` here is.
    pub fn summary(&self) -> String {
        first_line(self)
    }
}

impl StageFailure {
    pub fn summary(&self) -> String {
        if let Self::Other(text) = self { first_line(key_line(text)) } else { first_line(self) }
    }
}

impl JobFailure {
    /// The error of the task that ended it.
    pub fn task(&self) -> Option<&TaskFailure> {
        if let Self::TaskFailed { error, .. } = self { Some(error) } else { None }
    }

    pub fn summary(&self) -> String {
        match self {
            Self::Run(failure) => failure.summary(),
            Self::Other(text) => first_line(key_line(text)),
            _ => first_line(self),
        }
    }
}

impl RunFailure {
    pub fn bad_input(diagnostic: impl Into<Diagnostic>) -> Self {
        Self::BadInput(Box::new(diagnostic.into()))
    }

    pub fn front_end(diagnostic: impl Into<Diagnostic>) -> Self {
        Self::FrontEnd(Box::new(diagnostic.into()))
    }

    /// From text alone, which may be a traceback.
    pub fn from_text(text: String) -> Self {
        let uncaught = |error: UserError| Self::Uncaught { error: error.into(), job: None };
        UserError::from_traceback(&text).map_or(Self::Other(text), uncaught)
    }

    /// The failed job at which the program ended.
    pub fn job(&self) -> Option<&JobFailure> {
        match self {
            Self::Job(job) | Self::Uncaught { job: Some(job), .. } => Some(job),
            _ => None,
        }
    }

    /// What the program's own code threw: in a task if that is where it began, and otherwise in the driver.
    pub fn thrown(&self) -> Option<&UserError> {
        match self {
            Self::Uncaught { error, job: None } => Some(error),
            _ => self.job()?.task()?.thrown(),
        }
    }

    /// What the program needs and rddlab lacks, if that is why it stopped.
    pub fn unsupported(&self) -> Option<Unsupported> {
        self.thrown()?.unsupported
    }

    /// Whether real Spark has what rddlab lacked.
    pub fn needs_spark(&self) -> bool {
        self.unsupported().is_some_and(|lacked| lacked != Unsupported::Notebook)
    }

    /// The lines of `file` that led to it. The one that raised it comes first.
    pub fn lines_in(&self, file: &str) -> Vec<u32> {
        let driver = if let Self::Uncaught { error, .. } = self { Some(&**error) } else { None };
        let frames = self.thrown().into_iter().chain(driver).flat_map(|error| error.frames.iter().rev());
        let lines = frames.filter(|frame| frame.file == file).map(|frame| frame.line);
        lines.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// With the line that raised it as its place, if that is in one of `sources`.
    pub fn diagnostic(&self, sources: &[SourceFile]) -> Diagnostic {
        let place = |source: &SourceFile| {
            Some(Place::whole(Some(&source.name), &source.text).of_line(*self.lines_in(&source.name).first()?).trim())
        };
        Diagnostic { place: sources.iter().find_map(place), ..self.clone().into() }
    }

    /// The summary of a diagnostic, whose message may be a traceback.
    pub fn summary_of(diagnostic: &Diagnostic) -> String {
        Self::from_text(diagnostic.message.clone()).summary()
    }

    /// Where a task's error ended the run, that error says it best.
    pub fn summary(&self) -> String {
        match (self, self.job()) {
            (_, Some(JobFailure::TaskFailed { error, .. })) if !matches!(error, TaskFailure::ExecutorLost { .. }) => {
                error.summary()
            }
            (_, Some(job)) => job.summary(),
            (Self::Uncaught { error, .. }, None) => first_line(error),
            _ => first_line(self),
        }
    }
}

fn first_line(text: impl fmt::Display) -> String {
    let text = text.to_string();
    let line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or("no reason given");
    line.trim().trim_end_matches('.').to_owned()
}

impl From<Limit> for RunFailure {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl From<RunFailure> for JobFailure {
    fn from(failure: RunFailure) -> Self {
        Self::Run(Box::new(failure))
    }
}

impl From<JobFailure> for RunFailure {
    fn from(failure: JobFailure) -> Self {
        if let JobFailure::Run(failure) = failure { *failure } else { Self::Job(Box::new(failure)) }
    }
}

impl From<RunFailure> for Diagnostic {
    fn from(failure: RunFailure) -> Self {
        match failure {
            RunFailure::BadInput(diagnostic) | RunFailure::FrontEnd(diagnostic) => *diagnostic,
            RunFailure::Limit(limit) => Self::from(&limit),
            RunFailure::Uncaught { error, .. } => Self { help: error.help, ..Self::new(error.traceback) },
            other => Self::new(other.to_string()),
        }
    }
}
