//! What each fault costs a run, and whether the faults changed its answer.

use super::{RunError, batch::Batch, plan::RunPlan};
use crate::{
    report::{Agreement, CostReport, Loss, Report},
    units::SimTime,
};

/// Faults past this many are costed together, since each costs a run.
const MAX_COSTED_FAULTS: usize = 8;

impl Batch<'_> {
    /// `report` is that of the whole plan. The runs with fewer faults go up from none, in the order in which they fire.
    pub fn cost(&self, plan: &RunPlan<'_>, report: Report) -> Result<CostReport, RunError> {
        let mut order: Vec<_> = (0..plan.faults.len() as u32).collect();
        if order.len() > 1 {
            let baseline = self.numbers(&plan.baseline())?;
            order.sort_by_cached_key(|&fault| {
                baseline.index.time_of(plan.faults[fault as usize].at).unwrap_or(SimTime::MAX)
            });
        }
        let recovery_check = self.check_recovery(plan, &report)?;
        let counts = Vec::from_iter((0..order.len().min(MAX_COSTED_FAULTS)).chain([order.len()]));
        let fewer = counts[..counts.len() - 1]
            .iter()
            .map(|&count| Ok(self.numbers(&plan.with_only(&order[..count]))?.report.clone()));
        let reports = fewer.chain([Ok(report)]).map(|report| report.map(|report| plan.named(report)));
        let mut reports = reports.collect::<Result<Vec<_>, RunError>>()?;
        let steps = reports.windows(2).zip(counts.windows(2)).filter(|(pair, _)| pair.iter().all(Report::is_ok));
        let losses = steps.map(|(pair, count)| Loss {
            faults: order[count[0]..count[1]].to_vec(),
            seconds: pair[1].seconds - pair[0].seconds,
        });
        Ok(CostReport {
            losses: losses.collect(),
            recovery_check,
            without_faults: reports.first().cloned().map(Box::new),
            report: reports.pop().unwrap_or_default(),
        })
    }

    /// Sets a real run with faults beside a real one without.
    fn check_recovery(&self, plan: &RunPlan<'_>, report: &Report) -> Result<Option<Agreement>, RunError> {
        if plan.faults.is_empty() || report.faults.is_empty() {
            return Ok(None);
        }
        let first = self.lab.cache.known(plan.scenario).baseline;
        let agreement = match first.and_then(|first| Agreement::between(&first, report)) {
            Some(Agreement::Same) => Some(Agreement::Same),
            // That run may have had another strategy, which alone can change an answer.
            _ if report.is_ok() && !report.replayed => {
                Agreement::between(&self.real_numbers(&plan.baseline())?.report, report)
            }
            _ => None,
        };
        Ok(agreement.filter(|&agreement| agreement != Agreement::Same || report.recomputed_tasks > 0))
    }
}
