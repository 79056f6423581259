//! `rddlab submit`.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::atomic::Ordering::Relaxed,
};

use super::{
    Exit, Outcome, Terminal,
    changes::{Changes, Conf},
    compare,
    outputs::{OutputKind, ReservedFiles},
    real_cluster::RealCluster,
    run::summary,
};
use crate::{
    formats::spark::submit::{Spark, Submission},
    lab::RunError,
    python::Program,
    report::Report,
    scenario::{Diagnostic, Place, Scenario},
    trace::file,
};

#[derive(clap::Args)]
#[command(after_help = "spark-submit's flags, such as --conf, --py-files and --executor-memory, are passed on.")]
pub(super) struct Submit {
    /// A PySpark program
    file: PathBuf,
    /// The program's own arguments; put `--` before them if any starts with a dash
    args: Vec<String>,
    /// The one master to connect to, such as local[4], local-cluster[2,1,1024] or yarn
    // It is here for the help alone, as spark-submit's flags are taken out before these are read.
    #[arg(long, value_name = "URL")]
    master: Option<String>,
    /// Write the measured run's trace here
    #[arg(long, value_name = "T.rddtrace")]
    trace: Option<PathBuf>,
    /// Write the measured run's report here, as JSON
    #[arg(long, value_name = "R.json")]
    report: Option<PathBuf>,
    /// Simulate the program first, and list how the real run differs
    #[arg(long)]
    compare: bool,
}

impl Submit {
    pub fn execute(&self, master: Option<&str>, conf: &Conf, terminal: &Terminal) -> Outcome {
        let master = master.filter(|master| !master.is_empty()).ok_or_else(|| {
            let help = "add --master 'local[4]', or the URL of your cluster; no file or variable can choose it";
            Diagnostic::new("`submit` needs a master on its command line").help(help)
        })?;
        let draft = Changes::default().draft(&self.file, &self.args, conf)?;
        let program = self.program(conf)?;
        // Real Spark takes properties that a simulation refuses, and needs no scenario.
        let named = Scenario::new(&draft).map(|scenario| scenario.inputs()).unwrap_or_default();
        let mut reserved = ReservedFiles::new(self.args.iter().map(PathBuf::from).chain(named));
        let simulation =
            self.compare.then(|| RealCluster::of_master(master).simulation(draft, &self.file)).transpose()?;
        let (trace_file, report_file) = (
            reserved.claim_any("--trace", &self.trace, OutputKind::Trace)?,
            reserved.claim_any("--report", &self.report, OutputKind::Report)?,
        );
        let spark = Spark::find().map_err(|error| Diagnostic::from(&error))?;

        // First, so that the files which the real run saves are not in its way.
        let mut lab = reserved.lab(terminal);
        lab.pass_stdin = false;
        let simulated = simulation.map(|simulation| lab.run(&simulation, None)).transpose()?;
        terminal.note(&format!("Submitting {} to {master}", self.file.display()));

        let submission = Submission { program: &self.file, source: program.source(), args: &self.args, master, conf };
        let (mut out, go_on) = (io::stdout(), || !lab.cancel.load(Relaxed));
        let submitted =
            spark.submit(submission, &mut |bytes| _ = out.write_all(bytes).and_then(|()| out.flush()), &go_on);
        let submitted = submitted.map_err(|error| Diagnostic::from(&error))?.ok_or(RunError::Cancelled)?;
        let trace = match submitted.trace {
            Some(Ok(trace)) => trace,
            unread => {
                let why = unread.and_then(Result::err).map_or("Spark wrote no event log".into(), |it| it.to_string());
                terminal.note(&format!("warning: there is no trace, as {why}"));
                let owed = trace_file.is_some() || report_file.is_some() || self.compare;
                return Ok(Exit::Exited(submitted.exit_code.max(owed.into())));
            }
        };
        if submitted.applications > 1 {
            terminal
                .note(&format!("warning: the program started {} contexts; this is the last", submitted.applications));
        }
        let report = Report::new(&trace);
        terminal.note(&summary(&report));
        trace_file.map(|output| output.write(|out| file::write(&trace, out))).transpose()?;
        report_file.map(|output| output.write_json(&report)).transpose()?;
        if let Some((ours, our_report)) = simulated {
            let differences = compare::differences(vec![trace, ours], [&report, &our_report]);
            differences.iter().for_each(|text| terminal.note(&format!("\n{text}")));
            our_report
                .error
                .iter()
                .for_each(|error| terminal.note(&format!("The simulation failed:\n{}", error.trim_end())));
        }
        Ok(Exit::Exited(submitted.exit_code))
    }

    fn program(&self, conf: &Conf) -> Result<Program, Diagnostic> {
        let place = Place::argument("", &self.file.to_string_lossy());
        if !self.file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("py")) {
            let help = "name a .py file; `jupyter nbconvert --to script` makes one of a notebook";
            return Err(place.error("real Spark runs only a PySpark script").help(help));
        }
        if conf.get("spark.submit.deployMode").is_some_and(|mode| mode != "client") {
            let help = "leave out --deploy-mode, or use spark-submit itself and open its event log with `rddlab LOG`";
            return Err(Diagnostic::new("a driver on the cluster would leave its output and its log there").help(help));
        }
        Program::read(&self.file).map_err(|error| error.at(&place))
    }
}
