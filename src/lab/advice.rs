//! Tries the advice whose fix is a setting, in a run that prints nothing and leaves no files.

use serde::{Deserialize, Serialize};

use super::{
    Lab, RunError,
    batch::{Batch, Wanted},
};
use crate::{
    advice::Remedy,
    index::RunIndex,
    report::{Agreement, Figure, Report},
    scenario::{Program, Scenario},
    trace::Trace,
    units::SimSpan,
};

/// A run that handled more real records than this is slow to repeat, so its settings are named and not tried.
const MOST_REAL_RECORDS: f64 = 2e6;
/// A saving below this share of the run is none.
const NOISE: f64 = 0.02;

/// A remedy, and the run that it has to beat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    remedy: Remedy,
    /// Absent if that run failed, or is slow to repeat.
    before: Option<Report>,
}

impl Trial {
    pub fn new(trace: &Trace, index: &RunIndex, remedy: Remedy) -> Self {
        let steps = index.tasks.values().flat_map(|task| task.steps_in(trace));
        let real_records: f64 = steps.map(|step| step.records as f64 / step.weight.max(1.0)).sum();
        let before = (real_records <= MOST_REAL_RECORDS).then(|| Report::of(trace, index));
        Self { remedy, before: before.filter(Report::is_ok) }
    }
}

impl Lab {
    /// A sentence on what the remedy does for `run`, if this kind of program has such a setting.
    pub fn try_remedy(&self, run: &Scenario, trial: &Trial) -> Result<Option<String>, RunError> {
        let Some(setting) = setting(run, trial.remedy) else { return Ok(None) };
        let Ok(mut changed) = run.with_setting(&setting) else { return Ok(None) };
        if let (Program::Python { job, .. }, Program::Python { job: first, .. }) = (&mut changed.program, &run.program)
        {
            // A clone knows what the first run saved, and does not find it in its way.
            let conf = std::mem::take(&mut job.conf);
            job.clone_from(first);
            job.conf = conf;
        }
        let flag = format!("`--set {setting}`");
        let untried = Ok(Some(format!("Try {flag}.")));
        let Some(before) = &trial.before else { return untried };
        let batch = Batch::new(self, std::slice::from_ref(&changed), Wanted::Report);
        let after = match batch.plan(&changed, run).and_then(|plan| batch.numbers(&plan)) {
            Ok(after) if after.report.is_ok() && (!after.report.replayed || changed.data_key() == run.data_key()) => {
                after.report.clone()
            }
            Err(RunError::Cancelled) => return Err(RunError::Cancelled),
            _ => return untried,
        };
        let (saved, time) = (before.seconds - after.seconds, Figure::Seconds(after.seconds));
        let verdict = match saved > NOISE * before.seconds {
            true => format!("saves {} ({:.0}%)", SimSpan::from_seconds(saved), 100.0 * saved / before.seconds),
            false => "is no faster".to_owned(),
        };
        let differs = Agreement::between(before, &after) == Some(Agreement::AnswersDiffer);
        let caveat = if differs { " Its answer is not exactly the same." } else { "" };
        Ok(Some(format!("Tried {flag}: the run takes {time}, which {verdict}.{caveat}")))
    }
}

/// As `--set` takes it.
fn setting(run: &Scenario, remedy: Remedy) -> Option<String> {
    let cluster = &run.settings.cluster;
    Some(match (remedy, &run.program) {
        (Remedy::MoreMemory, _) if run.cache_share.is_some() || cluster.cache.is_some() => "cluster.cache=none".into(),
        (Remedy::MoreMemory, _) => format!("cluster.memory={}", cluster.memory * 2.0).replace(' ', ""),
        (Remedy::Speculation, _) if !run.settings.spark.speculation => "spark.speculation=true".into(),
        (Remedy::Checkpoints, _) => "strategy=auto-checkpoint".into(),
        (Remedy::InputPartitions(count), Program::Workload(..)) => format!("params.partitions={count}"),
        (Remedy::ShufflePartitions(count), Program::Python { .. }) => format!("conf.spark.default.parallelism={count}"),
        _ => return None,
    })
}
