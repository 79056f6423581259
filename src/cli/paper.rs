//! `rddlab paper`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use indexmap::IndexSet;

use super::{Exit, Outcome, Terminal, outputs::ReservedFiles};
use crate::{
    export,
    lab::paper::{self, Errors, Figure, Reproduced},
    scenario::{Diagnostic, Override, Place, unreadable},
    scene::{
        Size, Theme,
        chart::{self, Chart, Series, Unit, Value},
    },
    units::three_digits,
};

/// A chapter's measurements lie between these two lines. The rest of it is left as it is.
const MARKS: [&str; 2] = ["<!-- Measured by `rddlab paper --chapter`. -->", "<!-- End of the measurements. -->"];
const CHART_SIZE: Size = Size::new(960.0, 540.0);

type Table = Vec<Vec<String>>;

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
    /// Renew the tables in the book's chapter, and the charts in the folder beside it
    #[arg(long, value_name = "paper.md", conflicts_with_all = ["figures", "set"])]
    chapter: Option<PathBuf>,
}

impl Paper {
    pub fn execute(&self, terminal: &Terminal) -> Outcome {
        let figures = self.chosen()?;
        let report = ReservedFiles::new(self.chapter.clone()).claim_any("--report", &self.report)?;
        let chapter = self.chapter.as_deref().map(Chapter::open).transpose()?;

        let mut points = paper::published();
        points.retain(|point| figures.iter().any(|figure| figure.figure == point.figure));
        let changes: Vec<_> = self.set.iter().cloned().map(Override::Set).collect();
        let points = terminal.lab().reproduce(&points, &changes)?;

        for figure in &figures {
            terminal.say(&format!("{}\n", heading(figure)));
            terminal.table(table(figure, &points), 1);
            terminal.paragraph();
        }
        terminal.table(summary(&points), 1);
        report.map(|report| report.write_json(&points)).transpose()?;
        chapter.map(|chapter| chapter.renew(&figures, &points)).transpose()?;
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

struct Chapter<'a> {
    path: &'a Path,
    before: String,
    after: String,
}

impl<'a> Chapter<'a> {
    fn open(path: &'a Path) -> Result<Self, Diagnostic> {
        let place = Place::argument("--chapter", &path.to_string_lossy());
        let text = fs::read_to_string(path).map_err(|error| unreadable(&place, path, &error))?;
        let parts = text.split_once(MARKS[0]).and_then(|(before, rest)| Some((before, rest.split_once(MARKS[1])?.1)));
        let (before, after) = parts.ok_or_else(|| {
            let help = format!("add the two lines {} and {} where they belong", MARKS[0], MARKS[1]);
            place.error("this file has no place for the measurements").help(help)
        })?;
        Ok(Self { path, before: before.into(), after: after.into() })
    }

    fn renew(&self, figures: &[Figure], points: &[Reproduced]) -> Result<(), Diagnostic> {
        let output = ReservedFiles::new([]).claim("--chapter", self.path)?;
        let unwritten = |error: &dyn std::fmt::Display| output.place.error(format!("cannot write a chart: {error}"));
        let folder = self.path.with_file_name("paper");
        fs::create_dir_all(&folder).map_err(|error| unwritten(&error))?;
        let mut text = markdown(summary(points));
        for figure in figures {
            let (name, heading) = (format!("figure-{}.svg", figure.figure), heading(figure));
            let scene = chart::draw(&chart(figure, points), CHART_SIZE, Theme::default());
            export::save(&scene, &folder.join(&name)).map_err(|error| unwritten(&error))?;
            text += &format!("\n### {heading}\n\n![{heading}](paper/{name})\n\n{}", markdown(table(figure, points)));
        }
        output.write(|out| write!(out, "{}{}\n\n{text}\n{}{}", self.before, MARKS[0], MARKS[1], self.after))
    }
}

fn heading(figure: &Figure) -> String {
    format!("Figure {}: {}", figure.figure, figure.title)
}

fn of<'a>(figure: &'a Figure, points: &'a [Reproduced]) -> impl Iterator<Item = &'a Reproduced> + Clone {
    points.iter().filter(|point| point.published.figure == figure.figure)
}

fn table(figure: &Figure, points: &[Reproduced]) -> Table {
    let row = |point: &Reproduced| {
        let paper = &point.published;
        vec![
            format!("{}, {}", paper.group, paper.series).trim_end_matches(", ").to_owned(),
            format!("{} s", three_digits(paper.seconds)),
            format!("{} s", three_digits(point.seconds)),
            format!("{:+.0}%", (point.error() * 100.0).round() + 0.0),
            if paper.fitted { "fitted" } else { "held out" }.to_owned(),
        ]
    };
    let header = [&figure.groups, "Published", "rddlab", "Error", "Use"].map(String::from).to_vec();
    [header].into_iter().chain(of(figure, points).map(row)).collect()
}

fn summary(points: &[Reproduced]) -> Table {
    let kinds = [("all", None), ("fitted", Some(true)), ("held out", Some(false))];
    let rows = kinds.into_iter().filter_map(|(name, fitted)| {
        let errors = Errors::of(points.iter().filter(|point| fitted.is_none_or(|it| it == point.published.fitted)))?;
        let percent = |share: f64| format!("{:.1}%", share * 100.0);
        Some(vec![name.to_owned(), errors.points.to_string(), percent(errors.median), percent(errors.worst)])
    });
    [["Points", "Count", "Median error", "Worst error"].map(String::from).to_vec()].into_iter().chain(rows).collect()
}

fn markdown(table: Table) -> String {
    let mut lines: Vec<_> = table.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    lines.insert(1, format!("|---|{}\n", "--:|".repeat(table[0].len() - 1)));
    lines.concat()
}

fn chart(figure: &Figure, points: &[Reproduced]) -> Chart {
    let points = of(figure, points).filter(|point| point.published.drawn);
    let groups: IndexSet<_> = points.clone().map(|point| point.published.group.clone()).collect();
    let names: IndexSet<_> = points.clone().map(|point| point.published.series.clone()).collect();
    let value = |name: &str, group: &str| {
        let point = points.clone().find(|point| point.published.group == group && point.published.series == name);
        Value { value: point.map(|it| it.seconds), spread: None, published: point.map(|it| it.published.seconds) }
    };
    let series = |name: String| Series { values: groups.iter().map(|group| value(&name, group)).collect(), name };
    Chart {
        title: heading(figure),
        note: "Bars are rddlab's simulated seconds.".into(),
        x_label: figure.groups.clone(),
        unit: Unit::Seconds,
        series: names.into_iter().map(series).collect(),
        categories: groups.into_iter().collect(),
        ..Chart::default()
    }
}
