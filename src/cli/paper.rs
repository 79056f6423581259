//! `rddlab paper`.

use std::path::PathBuf;

use super::{
    Exit, Outcome, Terminal,
    outputs::{OutputKind, ReservedFiles},
};
use crate::{
    lab::paper::{self, Figure},
    scenario::{Diagnostic, Override, Place},
};

#[derive(clap::Args)]
pub(super) struct Paper {
    /// The numbers of the figures to run [default: all]
    figures: Vec<u32>,
    /// Set a dotted key in every experiment, as in costs.parse_text=50MB/s
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Write every point here, as JSON
    #[arg(long, value_name = "R.json")]
    report: Option<PathBuf>,
}

impl Paper {
    pub fn execute(&self, terminal: &Terminal) -> Outcome {
        let figures = self.chosen()?;
        let report = ReservedFiles::new([]).claim_any("--report", &self.report, OutputKind::PaperReport)?;

        let mut points = paper::published();
        points.retain(|point| figures.iter().any(|figure| figure.figure == point.figure));
        let changes: Vec<_> = self.set.iter().cloned().map(Override::Set).collect();
        let points = terminal.lab().reproduce(&points, &changes)?;

        for figure in &figures {
            terminal.say(&format!("{}\n", figure.heading()));
            terminal.table(figure.table(&points), 1);
            terminal.paragraph();
        }
        terminal.table(paper::summary(&points), 1);
        report.map(|report| report.write_json(&points)).transpose()?;
        Ok(Exit::Success)
    }

    fn chosen(&self) -> Result<Vec<Figure>, Diagnostic> {
        let mut figures = paper::figures();
        if let Some(unknown) = self.figures.iter().find(|&&wanted| figures.iter().all(|known| known.figure != wanted)) {
            let known: Vec<_> = figures.iter().map(|known| known.figure.to_string()).collect();
            let diagnostic = Place::argument("", &unknown.to_string()).error("this figure is not modelled");
            return Err(diagnostic.help(format!("choose from {}", known.join(", "))));
        }
        figures.retain(|figure| self.figures.is_empty() || self.figures.contains(&figure.figure));
        Ok(figures)
    }
}
