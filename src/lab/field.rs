//! The fields of a cost report, by their dotted names.

use std::sync::LazyLock;

use serde_json::Value;

use super::check::Need;
use crate::{
    report::{Agreement, CostReport, FiredFault, JobReport, Loss, Report},
    scenario::{Diagnostic, Place},
    trace::Behavior,
    units::NodeId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Bytes,
    Seconds,
}

/// Without positions in lists. Other numbers are counts.
const UNITS: &[(&str, Unit)] = &[
    ("seconds", Unit::Seconds),
    ("iterations", Unit::Seconds),
    ("recomputed_seconds", Unit::Seconds),
    ("core_seconds", Unit::Seconds),
    ("seconds_spent.*", Unit::Seconds),
    ("faults.seconds", Unit::Seconds),
    ("faults.detected", Unit::Seconds),
    ("jobs.seconds", Unit::Seconds),
    ("losses.seconds", Unit::Seconds),
    ("bytes.*", Unit::Bytes),
    ("peak_memory", Unit::Bytes),
    ("peak_cached", Unit::Bytes),
    ("faults.lost_bytes", Unit::Bytes),
    ("lineage.bytes", Unit::Bytes),
    ("lineage.data_bytes", Unit::Bytes),
];

/// Such as `bytes.shuffled`, `jobs.0.stages` or `iterations.-1`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field(Vec<String>);

impl Field {
    /// Also returns an example of the field's value.
    pub fn parse(dotted: &str, place: &Place) -> Result<(Self, Value), Diagnostic> {
        let steps: Vec<_> = dotted.replace('[', ".").replace(']', "").split('.').map(str::to_owned).collect();
        static EXAMPLE: LazyLock<Value> = LazyLock::new(|| json(&example()));
        let mut value = &*EXAMPLE;
        for (depth, step) in steps.iter().enumerate() {
            let parent = steps[..depth].join(".");
            value = match value {
                Value::Object(fields) => {
                    fields.get(step).ok_or_else(|| place.unknown("field of the report named", step, fields.keys()))?
                }
                Value::Array(entries) if step.parse::<i64>().is_ok() => &entries[0],
                Value::Array(_) => {
                    let help = format!("pick an entry, as in `{parent}.0` for the first or `{parent}.-1` for the last");
                    return Err(place.error(format!("`{parent}` is a list")).help(help));
                }
                _ => return Err(place.error(format!("`{parent}` has no parts")).help(format!("write `{parent}`"))),
            };
        }
        Ok((Self(steps), value.clone()))
    }

    /// `None` if a list has no such entry, or the field has no value in this run.
    pub fn of<'a>(&self, cost: &'a Value) -> Option<&'a Value> {
        let found = self.0.iter().try_fold(cost, |value, step| match (value, step.parse::<isize>()) {
            (Value::Array(entries), Ok(index @ ..0)) => entries.get(entries.len().checked_add_signed(index)?),
            (Value::Array(entries), Ok(index)) => entries.get(index as usize),
            _ => value.get(step),
        });
        found.filter(|value| !value.is_null())
    }

    pub fn unit(&self) -> Option<Unit> {
        let names = self.own().iter().filter(|step| step.parse::<i64>().is_err()).map(String::as_str);
        let dotted = Vec::from_iter(names).join(".");
        let table = dotted.split('.').next().map(|table| format!("{table}.*"));
        UNITS.iter().find(|(name, _)| *name == dotted || Some(*name) == table.as_deref()).map(|(_, unit)| *unit)
    }

    /// What it takes to know it.
    pub fn need(&self) -> Need {
        match (self.0[0].as_str(), self.own().first().map(String::as_str)) {
            ("without_faults", Some("answer" | "printed")) => Need::BaselineAnswer,
            ("without_faults" | "losses" | "recovery_check", _) => Need::Costs,
            _ => Need::Report,
        }
    }

    /// Within the report that it belongs to.
    fn own(&self) -> &[String] {
        if self.0[0] == "without_faults" { &self.0[1..] } else { &self.0 }
    }

    pub fn is(&self, name: &str) -> bool {
        self.0 == [name]
    }
}

pub(super) fn json(cost: &CostReport) -> Value {
    serde_json::to_value(cost).expect("a report has only text for keys")
}

/// A list counts as its length.
pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_array().map(|entries| entries.len() as f64))
}

/// A cost report with a value in every field.
fn example() -> CostReport {
    let report = Report {
        error: Some(String::new()),
        faults: vec![FiredFault { node: Some(NodeId(0)), detected: Some(0.0), ..FiredFault::default() }],
        notes: vec![String::new()],
        behaviors: vec![Behavior::ReadsClock],
        missed_faults: vec![0],
        jobs: vec![JobReport { stages: vec![0], ..JobReport::default() }],
        iterations: vec![0.0],
        ..Report::default()
    };
    CostReport {
        without_faults: Some(Box::new(report.clone())),
        report,
        recovery_check: Some(Agreement::Same),
        losses: vec![Loss { faults: vec![0], seconds: 0.0 }],
    }
}
