use rand::{SeedableRng, rngs::ChaCha8Rng};
use rddlab::{
    lab::Lab,
    report::Report,
    scenario::{Draft, Override, Scenario},
    trace::{EventKind, Trace},
};

pub struct Run {
    pub printed: String,
    pub report: Report,
    pub trace: Trace,
}

/// `name` is a workload or a shipped scenario, and each of `set` is `KEY=VALUE`.
pub fn scenario(name: &str, set: &[&str]) -> Scenario {
    let changes = set.iter().map(|change| Override::Set((*change).into()));
    Scenario::new(&Draft::open(name).unwrap().with(changes)).unwrap()
}

pub fn run(name: &str, set: &[&str]) -> Run {
    try_run(name, set).unwrap()
}

pub fn try_run(name: &str, set: &[&str]) -> Result<Run, String> {
    let (trace, report) = Lab::default().run(&scenario(name, set), None).map_err(|halt| halt.to_string())?;
    let prints = trace.events.iter().filter_map(|event| match &event.kind {
        EventKind::Printed { text, .. } => Some(text.as_str()),
        _ => None,
    });
    Ok(Run { printed: prints.collect(), report, trace })
}

/// What the workload prints for a file called `data.txt`, or why it refuses it.
pub fn on_file(name: &str, content: impl AsRef<[u8]>, set: &[&str]) -> Result<String, String> {
    run_on_file(name, content, set).map(|run| run.printed)
}

pub fn run_on_file(name: &str, content: impl AsRef<[u8]>, set: &[&str]) -> Result<Run, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.txt");
    std::fs::write(&path, content).unwrap();
    let input = format!("input.path={}", path.display());
    let run = try_run(name, &[set, &[&input]].concat())?;
    assert_eq!(run.report.error, None);
    Ok(run)
}

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn lines<T>(rows: impl IntoIterator<Item = T>, write: impl Fn(T) -> String) -> String {
    rows.into_iter().map(|row| write(row) + "\n").collect()
}
