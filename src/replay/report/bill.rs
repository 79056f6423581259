//! A run's report beside what the same run costs without its faults.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::units::{Bytes, SimSpan};

/// As JSON, a report with two more fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    #[serde(flatten)]
    pub report: Report,
    /// Unknown for a lone trace in which a fault fired.
    pub without_faults: Option<Box<Report>>,
    /// What each fault added to the run with only the faults before it. They sum to [`Bill::seconds_lost`].
    pub losses: Vec<Loss>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// Positions among the faults asked for. The last faults of a long list are costed together.
    pub faults: Vec<u32>,
    /// Negative if the run got faster, as when a node joins.
    pub seconds: f64,
}

impl From<Report> for Bill {
    fn from(report: Report) -> Self {
        let without_faults = report.faults.is_empty().then(|| Box::new(report.clone()));
        Self { report, without_faults, losses: Vec::new() }
    }
}

impl Bill {
    /// The run without faults, if it is known and finished.
    pub fn calm(&self) -> Option<&Report> {
        self.without_faults.as_deref().filter(|calm| calm.is_ok())
    }

    fn bytes(&self, field: &str, bytes: Bytes) -> Option<Figure> {
        self.report.knows(field).then_some(Figure::Bytes(bytes))
    }

    /// Nothing if the run never finished.
    pub fn seconds_lost(&self) -> Option<f64> {
        self.calm().filter(|_| self.report.is_ok()).map(|calm| self.report.seconds - calm.seconds)
    }
}

/// A number on a bill, which displays with its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Seconds(f64),
    Bytes(Bytes),
    Count(u64),
}

impl Figure {
    pub fn value(self) -> f64 {
        match self {
            Self::Seconds(seconds) => seconds,
            Self::Bytes(bytes) => bytes.as_f64(),
            Self::Count(count) => count as f64,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Seconds(seconds) if seconds < 0.0 => f.pad(&format!("-{}", SimSpan::from_seconds(-seconds))),
            Self::Seconds(seconds) => SimSpan::from_seconds(seconds).fmt(f),
            Self::Bytes(bytes) => bytes.fmt(f),
            Self::Count(count) => count.fmt(f),
        }
    }
}

pub struct BillLine {
    pub name: &'static str,
    pub figure: fn(&Bill) -> Option<Figure>,
}

/// The lines of every bill, for tables and charts.
pub const BILL_LINES: [BillLine; 12] = [
    BillLine { name: "Time", figure: |bill| bill.report.is_ok().then_some(Figure::Seconds(bill.report.seconds)) },
    BillLine { name: "Time without faults", figure: |bill| bill.calm().map(|calm| Figure::Seconds(calm.seconds)) },
    BillLine { name: "Time lost to faults", figure: |bill| bill.seconds_lost().map(Figure::Seconds) },
    BillLine { name: "Tasks", figure: |bill| Some(Figure::Count(bill.report.tasks)) },
    BillLine { name: "Tasks redone", figure: |bill| Some(Figure::Count(bill.report.recomputed_tasks)) },
    BillLine { name: "Core time redone", figure: |bill| Some(Figure::Seconds(bill.report.recomputed_seconds)) },
    BillLine { name: "Replicated", figure: |bill| bill.bytes("bytes.replicated", bill.report.bytes.replicated) },
    BillLine { name: "Shuffled", figure: |bill| Some(Figure::Bytes(bill.report.bytes.shuffled)) },
    BillLine { name: "Written to disk", figure: |bill| Some(Figure::Bytes(bill.report.bytes.disk_written)) },
    BillLine { name: "Peak memory", figure: |bill| bill.bytes("peak_memory", bill.report.peak_memory) },
    BillLine { name: "Size of the lineage", figure: |bill| bill.bytes("lineage.bytes", bill.report.lineage.bytes) },
    BillLine {
        name: "Size of the data",
        figure: |bill| bill.bytes("lineage.data_bytes", bill.report.lineage.data_bytes),
    },
];
