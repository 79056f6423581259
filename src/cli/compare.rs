//! `rddlab compare`.

use std::path::PathBuf;

use super::{
    Ending, Outcome, Terminal,
    changes::{Changes, Conf},
    outputs::Taken,
    run::fault_lines,
};
use crate::{
    lab,
    replay::report::{BILL_LINES, Bill, Figure, verdict},
    scenario::{Draft, Mistake, Override, Scenario},
    trace::Strategy,
};

#[derive(clap::Args)]
pub(super) struct Compare {
    /// One scenario or program, or several to set against each other
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The programs' own arguments
    #[arg(last = true)]
    args: Vec<String>,
    /// The strategies to run [default for one FILE: its `compare` list, or else all seven]
    #[arg(long, value_name = "a,b")]
    strategies: Option<String>,
    /// Write the list of the runs' reports here, as JSON
    #[arg(long, value_name = "R.json")]
    report: Option<PathBuf>,
    #[command(flatten)]
    changes: Changes,
}

impl Compare {
    pub fn execute(&self, conf: &Conf, terminal: &Terminal) -> Outcome {
        let drafts = self.files.iter().map(|file| self.changes.draft(file, &self.args, conf));
        let mut runs = side_by_side(drafts.collect::<Result<_, _>>()?, self.strategies.as_deref())?;
        if let ([only], None) = (runs.as_slice(), &self.strategies) {
            runs = Strategy::ALL.map(|strategy| only.under(strategy)).into();
        }
        let report = Taken::by(runs.iter().flat_map(Scenario::inputs)).claim_any("--report", &self.report)?;
        let bills = terminal.lab().bills(&runs, terminal.printer())?;
        let ending = show(&bills, &runs, terminal);
        report.map(|output| output.write_json(&bills)).transpose()?;
        Ok(ending)
    }
}

/// The runs that one scenario compares, or else each file's own run. `strategies` multiplies either.
pub(super) fn side_by_side(drafts: Vec<Draft>, strategies: Option<&str>) -> Result<Vec<Scenario>, Mistake> {
    let several = drafts.len() > 1;
    let mut runs = Vec::new();
    for draft in drafts {
        let draft = draft.with(strategies.map(|names| Override::Strategies(names.to_owned())));
        let scenario = lab::prepare(&draft)?;
        let own = if several && strategies.is_none() { std::slice::from_ref(&scenario) } else { scenario.runs() };
        for mut run in own.iter().cloned() {
            if several {
                run.label = if own.len() > 1 { format!("{}, {}", draft.name, run.name()) } else { draft.name.clone() };
            }
            runs.push(run);
        }
    }
    Ok(runs)
}

/// The table, what the faults did, and the verdict. `runs` is empty for bills made from traces.
pub(super) fn show(bills: &[Bill], runs: &[Scenario], terminal: &Terminal) -> Ending {
    let reports = || bills.iter().map(|bill| &bill.report);
    let mut titles: Vec<_> = reports().map(|report| report.title.as_str()).collect();
    titles.dedup();
    terminal.paragraph();
    terminal.say(&format!("{}\n", titles.join(" against ")));
    terminal.table(rows(bills), 1);

    terminal.paragraph();
    for report in reports() {
        fault_lines(report).for_each(|line| terminal.say(&format!("{}: {line}", report.label)));
    }
    terminal.paragraph();
    terminal.say(&verdict(bills));
    let mut answers = reports().filter(|report| report.is_ok()).map(|report| &report.answer);
    if let Some(first) = answers.next().filter(|_| bills.len() > 1) {
        let same = answers.all(|answer| answer == first);
        terminal.say(if same { "Every run that finished gave the same answer." } else { "The answers differ." });
    }

    for (run, report) in runs.iter().zip(reports()) {
        lab::missed_faults(run, report).for_each(|missed| terminal.note(&format!("warning: {missed}")));
    }
    let mut told = Vec::new();
    for (label, error) in reports().filter_map(|report| Some((&report.label, report.error.as_ref()?))) {
        let why = if told.contains(&error) { " in the same way".to_owned() } else { format!("\n{}", error.trim_end()) };
        terminal.note(&format!("error: {label} failed{why}"));
        told.push(error);
    }
    Ending::fine_if(told.is_empty())
}

fn rows(bills: &[Bill]) -> Vec<Vec<String>> {
    let row = |name: &str, cell: &dyn Fn(&Bill) -> Option<String>| {
        let cells = bills.iter().map(|bill| cell(bill).unwrap_or_else(|| "-".to_owned()));
        [name.to_owned()].into_iter().chain(cells).collect::<Vec<_>>()
    };
    let mut rows = vec![row("", &|bill| Some(bill.report.label.clone()))];
    if bills.iter().any(|bill| !bill.report.is_ok()) {
        rows.push(row("Status", &|bill| Some(if bill.report.is_ok() { "ok" } else { "failed" }.to_owned())));
    }
    let mut costed: Vec<_> = bills.iter().flat_map(|bill| &bill.losses).map(|loss| &loss.faults).collect();
    costed.sort();
    costed.dedup();
    for line in &BILL_LINES {
        rows.push(row(line.name, &|bill| (line.figure)(bill).map(|figure| figure.to_string())));
        for faults in costed.iter().filter(|_| line.name == Bill::TIME_LOST && costed.len() > 1) {
            let lost = |bill: &Bill| bill.losses.iter().find(|loss| loss.faults == **faults).map(|loss| loss.seconds);
            rows.push(row(&culprit(bills, faults), &|bill| lost(bill).map(|lost| Figure::Seconds(lost).to_string())));
        }
    }
    rows
}

fn culprit(bills: &[Bill], faults: &[u32]) -> String {
    let [fault] = faults else { return format!("  to the last {}", faults.len()) };
    match bills.iter().flat_map(|bill| &bill.report.faults).find(|fired| fired.fault == *fault) {
        Some(fired) => format!("  to fault {fault}, {}", fired.kind),
        None => format!("  to fault {fault}"),
    }
}
