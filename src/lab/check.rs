//! Holds a scenario to its `[expect]`.

use super::{Halt, Lab, expect, field::json};
use crate::{
    replay::report::Bill,
    scenario::{Place, Scenario},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Unmet {
    /// What was expected, and what happened.
    pub message: String,
    /// The line of `[expect]`, if it was one.
    pub place: Option<Place>,
}

impl Lab {
    /// Besides `[expect]`, each run that it mentions must meet all its faults, and finish unless `status` is expected.
    /// No run prints or leaves files.
    pub fn check(&self, scenario: &Scenario) -> Result<Vec<Unmet>, Halt> {
        let tests = expect::read(scenario)?;
        let readings = || tests.iter().flat_map(expect::Test::readings);
        readings().try_for_each(|reading| reading.run.clone().map(drop))?;
        let runs: Vec<_> = [scenario].into_iter().chain(&scenario.compared).collect();
        let needed: Vec<_> =
            (0..runs.len()).filter(|&run| run == 0 || readings().any(|it| it.run == Ok(run))).collect();
        let found = self.side_by_side(needed.len(), |index| {
            let run = needed[index];
            let reference = if run == 0 { scenario } else { super::plan::reference(&scenario.compared) };
            self.bill(runs[run], reference, readings().any(|it| it.run == Ok(run) && it.field.needs_bill()))
        })?;

        let mut bills = vec![serde_json::Value::Null; runs.len()];
        let mut unmet = Vec::new();
        for (&run, bill) in needed.iter().zip(&found) {
            bills[run] = json(bill);
            let status_expected =
                tests.iter().any(|test| test.subject.run == Ok(run) && test.subject.field.is("status"));
            let upsets = upsets(runs[run], bill, status_expected).map(|message| Unmet { message, place: None });
            unmet.extend(upsets.filter(|upset| !unmet.contains(upset)).collect::<Vec<_>>());
        }
        unmet.extend(tests.iter().filter(|test| !test.holds(&bills)).map(|test| Unmet {
            message: format!("expected {} = {}, but {}", test.line.field, test.line.wanted, test.found(&bills)),
            place: Some(test.line.wanted_place.clone()),
        }));
        Ok(unmet)
    }
}

fn upsets<'a>(run: &'a Scenario, bill: &'a Bill, status_expected: bool) -> impl Iterator<Item = String> + 'a {
    let error = bill.report.error.iter().filter(move |_| !status_expected);
    error.map(|error| format!("{} failed: {error}", run.name())).chain(super::missed_faults(run, &bill.report))
}
