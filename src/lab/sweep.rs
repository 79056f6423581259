//! A grid of runs, as a table and as lines to plot.

use std::io;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    Lab, RunError,
    batch::{Batch, Wanted},
    check::Need,
    field::{Field, Unit, json, number},
};
use crate::{
    report::{CostReport, Figure},
    scenario::{DataKey, Diagnostic, Place, Scenario},
    units::{Bytes, words::counted},
};

const RUNS_AT_ONCE: usize = 1_024;
/// Few enough for the lab to remember their recordings.
const PROGRAMS_AT_ONCE: usize = 32;

/// The fields of the report that every sweep's table has.
const COLUMNS: [&str; 17] = [
    "status",
    "seconds",
    "faults",
    "tasks",
    "recomputed_tasks",
    "recomputed_seconds",
    "evictions",
    "not_admitted",
    "bytes.shuffled",
    "bytes.network",
    "bytes.disk_written",
    "bytes.replicated",
    "bytes.spilled",
    "peak_memory",
    "answer",
    "error",
    "replayed",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub title: String,
    /// The keys that vary. The first is the plot's horizontal axis.
    pub keys: Vec<String>,
    /// Fields of the report.
    pub columns: Vec<String>,
    /// The field that is plotted.
    pub y: String,
    pub rows: Vec<Row>,
    /// About faults whose moment never came.
    pub warnings: Vec<String>,
    /// Of the first run that has any.
    pub notes: Vec<String>,
}

/// One run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Of the keys, as they were written.
    pub values: Vec<String>,
    /// Of the columns.
    pub cells: Vec<String>,
    pub finished: bool,
    /// Nothing if the run failed.
    pub y: Option<f64>,
}

/// One line of the plot: the runs that differ only in the first key and the seed.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub label: String,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// As it was written.
    pub x: String,
    /// One for each seed whose run finished.
    pub ys: Vec<f64>,
    pub failed: usize,
}

/// The field to plot, under its name.
pub(super) fn plotted(scenario: &Scenario) -> Result<(String, Field), Diagnostic> {
    let (name, place) = scenario.sweep.y.clone().unwrap_or_else(|| ("seconds".to_owned(), Place::whole(None, "")));
    match Field::parse(&name, &place)? {
        (field, example) if number(&example).is_some() => Ok((name, field)),
        _ => Err(place.error("this field is not a number").help("plot one such as seconds or bytes.shuffled")),
    }
}

impl Lab {
    /// Checks every cell of the grid before it runs any. No run prints or leaves files.
    pub fn sweep(&self, scenario: &Scenario) -> Result<Sweep, RunError> {
        let grid = &scenario.sweep;
        if grid.axes.is_empty() {
            let help = "add one, as in --vary cluster.nodes=2,4,8, or give the scenario a [sweep] table";
            return Err(Diagnostic::new("this sweep has no key to vary").help(help).into());
        }
        let (y, plotted) = plotted(scenario)?;
        let keys: Vec<_> = grid.axes.iter().map(|axis| axis.key.clone()).collect();
        let mut columns: Vec<_> = ["strategy", "seed"].into_iter().chain(COLUMNS).map(str::to_owned).collect();
        columns.extend((!columns.contains(&y)).then(|| y.clone()));
        columns.retain(|column| !keys.contains(column));
        let fields = columns.iter().map(|name| Field::parse(name, &Place::whole(None, name)).map(|(field, _)| field));
        let fields = fields.collect::<Result<Vec<_>, _>>()?;

        (0..grid.runs()).try_for_each(|run| scenario.at(&grid.cell(run)).map(drop))?;
        let wanted = if plotted.need() == Need::Report { Wanted::Report } else { Wanted::Costs };
        let row = |cell: Vec<usize>, run: &Scenario, cost: CostReport| {
            let found = json(&cost);
            let cells = fields.iter().map(|field| match field.of(&found) {
                None => String::new(),
                Some(serde_json::Value::String(text)) => text.clone(),
                Some(serde_json::Value::Array(entries)) => entries.len().to_string(),
                Some(number) => number.to_string(),
            });
            let missed = super::missed_faults(run, &cost.report).next();
            let row = Row {
                finished: cost.report.is_ok(),
                values: grid.axes.iter().zip(cell).map(|(axis, value)| axis.values[value].clone()).collect(),
                cells: cells.collect(),
                y: plotted.of(&found).and_then(number).filter(|_| cost.report.is_ok()),
            };
            (row, missed, cost.report.notes)
        };
        let mut rows = Vec::new();
        for first in (0..grid.runs()).step_by(RUNS_AT_ONCE) {
            let runs = (first..grid.runs())
                .take(RUNS_AT_ONCE)
                .map(|run| scenario.at(&grid.cell(run)))
                .collect::<Result<Vec<_>, _>>()?;
            rows.extend(
                self.each_cost(&runs, wanted, |index, cost| row(grid.cell(first + index), &runs[index], cost))?,
            );
        }
        let (rows, missed, notes): (_, Vec<_>, Vec<_>) = rows.into_iter().collect();
        let notes = notes.into_iter().find(|notes| !notes.is_empty()).unwrap_or_default();
        let missed: Vec<_> = missed.into_iter().flatten().collect();
        let runs = counted(missed.len(), "run");
        let warnings = missed.first().map(|first| format!("{runs} missed a fault; in the first, {first}"));
        Ok(Sweep {
            title: scenario.title.clone(),
            keys,
            columns,
            y,
            rows,
            warnings: warnings.into_iter().collect(),
            notes,
        })
    }

    /// Of runs that only supply numbers. Those of one program share its first, which is the only real one.
    pub(super) fn each_cost<T: Send>(
        &self,
        runs: &[Scenario],
        wanted: Wanted,
        keep: impl Fn(usize, CostReport) -> T + Sync,
    ) -> Result<Vec<T>, RunError> {
        let mut programs: Vec<(DataKey, Vec<usize>)> = Vec::new();
        for (index, key) in runs.iter().map(Scenario::data_key).enumerate() {
            match programs.iter_mut().find(|(other, _)| *other == key) {
                Some((_, alike)) => alike.push(index),
                None => programs.push((key, vec![index])),
            }
        }
        let mut kept = Vec::new();
        for programs in programs.chunks(PROGRAMS_AT_ONCE) {
            let indexes: Vec<_> = programs.iter().flat_map(|(_, alike)| alike).copied().collect();
            let some: Vec<_> = indexes.iter().map(|&index| runs[index].clone()).collect();
            let batch = Batch::new(self, &some, wanted);
            batch.start(&some, wanted, &mut None)?;
            kept.extend(batch.in_parallel(some.len(), |position| {
                let plan = batch.plan(&some[position], &some[position])?;
                let report = plan.named(batch.numbers(&plan)?.report.clone());
                let cost = if wanted == Wanted::Costs { batch.cost(&plan, report)? } else { report.into() };
                Ok((indexes[position], keep(indexes[position], cost)))
            })?);
        }
        kept.sort_by_key(|(index, _)| *index);
        Ok(kept.into_iter().map(|(_, kept)| kept).collect())
    }
}

impl Sweep {
    /// A header, and a row for each run.
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(self.keys.iter().chain(&self.columns).map(|name| inert(name)))?;
        for row in &self.rows {
            csv.write_record(row.values.iter().chain(&row.cells).map(|cell| inert(cell)))?;
        }
        csv.flush()
    }

    pub fn series(&self) -> Vec<Series> {
        let mut lines = IndexMap::<String, IndexMap<&str, Point>>::new();
        for row in &self.rows {
            let Some(x) = row.values.first() else { continue };
            let others = self.keys.iter().zip(&row.values).skip(1).filter(|(key, _)| *key != "seed");
            let parts =
                others.map(|(key, value)| if key == "strategy" { value.clone() } else { format!("{key} = {value}") });
            let line = lines.entry(parts.collect::<Vec<_>>().join(", ")).or_default();
            let point = line.entry(x).or_insert_with(|| Point { x: x.clone(), ys: Vec::new(), failed: 0 });
            point.ys.extend(row.y);
            point.failed += usize::from(!row.finished);
        }
        lines.into_iter().map(|(label, points)| Series { label, points: points.into_values().collect() }).collect()
    }

    /// A value of the plotted field, with its unit.
    pub fn figure(&self, value: f64) -> Figure {
        match Field::parse(&self.y, &Place::whole(None, "")) {
            Ok((field, _)) if field.unit() == Some(Unit::Bytes) => Figure::Bytes(Bytes(value as u64)),
            Ok((field, _)) if field.unit() == Some(Unit::Seconds) => Figure::Seconds(value),
            _ => Figure::Count(value.round() as u64),
        }
    }
}

impl Point {
    pub fn mean(&self) -> Option<f64> {
        (!self.ys.is_empty()).then(|| self.ys.iter().sum::<f64>() / self.ys.len() as f64)
    }
}

/// A spreadsheet would run text that starts like a formula. An apostrophe before it keeps it text.
pub(super) fn inert(cell: &str) -> String {
    let formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if formula && !cell.parse().is_ok_and(f64::is_finite) { format!("'{cell}") } else { cell.to_owned() }
}
