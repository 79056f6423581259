//! `rddlab sweep`.

use std::path::PathBuf;

use super::{
    Exit, Outcome, Terminal,
    changes::{Changes, Conf},
    outputs::{OutputKind, ReservedFiles},
    render,
};
use crate::{
    export,
    lab::{self, Point},
    scenario::Override,
    scene::{Size, Theme, chart},
    units::words::counted,
};

const PLOT_SIZE: Size = Size::new(1280.0, 720.0);

#[derive(clap::Args)]
pub(super) struct Sweep {
    /// A scenario, a PySpark program or notebook, or a built-in name
    file: PathBuf,
    /// The program's own arguments; put `--` before them if any starts with a dash
    args: Vec<String>,
    /// Any dotted key and its values, as in cluster.nodes=2,4,8 or seed=1..20; the first is the plot's x axis
    #[arg(long, value_name = "KEY=a,b,c")]
    vary: Vec<String>,
    /// Run each cell of the grid under each of these strategies
    #[arg(long, value_name = "a,b", conflicts_with = "strategy")]
    strategies: Option<String>,
    /// Run each cell with this many seeds, and plot their spread
    #[arg(long, value_name = "N")]
    seeds: Option<String>,
    /// The field of the report to plot [default: seconds]
    #[arg(long, value_name = "FIELD")]
    y: Option<String>,
    /// Write the table here, as CSV with a row for each run [default: stdout]
    #[arg(long, value_name = "T.csv")]
    out: Option<PathBuf>,
    /// Draw the plot here, as SVG or PNG
    #[arg(long, value_name = "P.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    changes: Changes,
}

impl Sweep {
    pub fn execute(&self, conf: &Conf, terminal: &Terminal) -> Outcome {
        let keyed = [("seeds", &self.seeds), ("y", &self.y)].into_iter().filter_map(|(name, value)| {
            Some(Override::Flag { flag: format!("--{name}"), key: format!("sweep.{name}"), value: value.clone()? })
        });
        let strategies = self.strategies.clone().or(self.changes.strategy.clone()).map(Override::SweptStrategies);
        let grid = self.vary.iter().cloned().map(Override::Vary).chain(strategies);
        let scenario = lab::prepare(&self.changes.draft(&self.file, &self.args, conf)?.with(grid.chain(keyed)))?;
        let mut reserved = ReservedFiles::new(scenario.sweep_inputs()?);
        let table = reserved.claim_any("--out", &self.out, OutputKind::SweepTable)?;
        let plot = self.plot.as_ref().map(|path| render::picture(&mut reserved, "--plot", path)).transpose()?;

        let mut lab = reserved.lab(terminal);
        lab.numbers_only = true;
        let sweep = lab.sweep(&scenario)?;
        match table {
            Some(output) => {
                output.write(|out| sweep.write_csv(out))?;
                terminal.say(&format!("{}: {}\n", sweep.title, sweep.y));
                terminal.table(means(&sweep), 1);
            }
            None => {
                let mut csv = Vec::new();
                sweep.write_csv(&mut csv).expect("memory takes any write");
                terminal.print(&String::from_utf8_lossy(&csv));
            }
        }
        if let Some(output) = plot {
            let scene = chart::draw(&export::sweep_chart(&sweep), PLOT_SIZE, Theme::default());
            export::save(&scene, &output.path).map_err(render::run_error)?;
        }
        terminal.notes(&sweep.notes);
        sweep.warnings.iter().for_each(|warning| terminal.note(&format!("warning: {warning}")));
        // A sweep may go looking for the point at which runs begin to fail.
        let failed = sweep.rows.iter().filter(|row| !row.finished).count();
        if failed > 0 {
            let runs = counted(sweep.rows.len(), "run");
            terminal.note(&format!("warning: {failed} of {runs} failed; the column `error` says why"));
        }
        Ok(Exit::success_if(failed < sweep.rows.len()))
    }
}

/// A row for each value of the first key, and a column for each line of the plot.
fn means(sweep: &lab::Sweep) -> Vec<Vec<String>> {
    let series = sweep.series();
    let cell = |point: &Point| match (point.mean(), point.failed) {
        (None, 0) => "-".to_owned(),
        (None, _) => "failed".to_owned(),
        (Some(mean), 0) => sweep.figure(mean).to_string(),
        (Some(mean), failed) => format!("{} ({failed} failed)", sweep.figure(mean)),
    };
    let names = series.iter().map(|line| if line.label.is_empty() { &sweep.y } else { &line.label });
    let header = sweep.keys.iter().take(1).chain(names).cloned().collect();
    let xs = series.iter().take(1).flat_map(|line| &line.points).enumerate();
    let rows = xs.map(|(row, point)| {
        [point.x.clone()].into_iter().chain(series.iter().filter_map(|line| line.points.get(row)).map(cell)).collect()
    });
    [header].into_iter().chain(rows).collect()
}
