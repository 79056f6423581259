//! Whether runs gave the same answer. It is said only of real runs, and after a fault only if something was recomputed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{CostReport, Report};
use crate::{trace::Behavior, units::words::list};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    Same,
    /// The actions gave the same results, and the drivers printed different text.
    OutputDiffers,
    AnswersDiffer,
}

impl Agreement {
    /// `None` unless both finished, and have an answer.
    pub fn between(a: &Report, b: &Report) -> Option<Self> {
        [a, b].iter().all(|report| report.is_ok() && report.knows("answer")).then(|| match a.answer == b.answer {
            true if a.printed == b.printed => Self::Same,
            true => Self::OutputDiffers,
            false => Self::AnswersDiffer,
        })
    }

    pub(super) fn among(finished: &[&Report]) -> Option<Self> {
        let (first, others) = finished.split_first()?;
        let worst =
            others.iter().map(|other| Self::between(first, other)).collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let is_tested =
            finished.iter().all(|it| it.faults.is_empty()) || finished.iter().any(|it| it.recomputed_tasks > 0);
        (worst != Self::Same || is_tested).then_some(worst)
    }
}

/// What can be said of the runs' answers, if anything.
pub fn answer_sentence(costs: &[&CostReport]) -> Option<String> {
    let finished: Vec<_> = costs.iter().copied().filter(|cost| cost.report.is_ok()).collect();
    let reports: Vec<_> = finished.iter().map(|cost| &cost.report).collect();
    let changed = |how| {
        finished.iter().filter(move |cost| cost.recovery_check == Some(how)).map(|cost| cost.report.label.clone())
    };
    let checked = changed(Agreement::Same).count();
    let difference = match (Agreement::among(&reports), finished.iter().filter_map(|cost| cost.recovery_check).max()) {
        (among, Some(how @ Agreement::AnswersDiffer)) => {
            let differ = if among == Some(how) { "The answers differ. " } else { "" };
            format!("{differ}The faults changed the answer of {}", list(&Vec::from_iter(changed(how)), 3))
        }
        (Some(Agreement::AnswersDiffer), _) => "The answers differ".to_owned(),
        (Some(Agreement::OutputDiffers), _) | (_, Some(Agreement::OutputDiffers)) => {
            "The actions gave the same results, but the printed output differs".to_owned()
        }
        _ if reports.iter().any(|report| report.replayed) => {
            return Some("The answers were not checked, as a replay runs none of the program's code.".to_owned());
        }
        _ if checked > 0 => return Some("Every run that finished gave the same answer as without faults.".to_owned()),
        (Some(Agreement::Same), _) => return Some("Every run that finished gave the same answer.".to_owned()),
        _ if reports.iter().any(|report| !report.faults.is_empty())
            && reports.iter().all(|it| it.recomputed_tasks == 0) =>
        {
            return Some("Nothing had to be computed again, so recovery was not tested.".to_owned());
        }
        _ => return None,
    };
    let all = finished.iter().flat_map(|cost| [&cost.report].into_iter().chain(cost.baseline()));
    let behaviors: BTreeSet<Behavior> = all.flat_map(|report| &report.behaviors).copied().collect();
    let reasons: Vec<_> = behaviors.into_iter().map(|behavior| behavior.description().to_owned()).collect();
    let reason = if reasons.is_empty() { String::new() } else { format!(" The program {}.", list(&reasons, 3)) };
    Some(format!("{difference}.{reason}"))
}
