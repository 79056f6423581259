//! `rddlab list`.

use clap::ValueEnum;

use super::{Exit, Outcome, Terminal};
use crate::{
    cluster::Profile,
    scenario::{self, BuiltIn, FaultSpec},
    trace::{FaultKind, Strategy},
    workloads,
};

#[derive(clap::Args)]
pub(super) struct List {
    /// What to list [default: scenarios and workloads]
    topic: Option<Topic>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Topic {
    Scenarios,
    Lessons,
    Labs,
    Workloads,
    /// The keys under [params] of each workload
    Params,
    Strategies,
    Faults,
    /// The keys of the cluster and its software, under each profile
    Settings,
}

impl List {
    pub fn execute(&self, terminal: &Terminal) -> Outcome {
        for topic in self.topic.map_or(vec![Topic::Scenarios, Topic::Workloads], |topic| vec![topic]) {
            let (heading, rows) = topic.listing();
            terminal.paragraph();
            terminal.say(heading);
            terminal.table(rows, usize::MAX);
        }
        if self.topic.is_none() {
            terminal.say(
                "\n`rddlab NAME` opens one. `rddlab list` also takes lessons, labs, params, strategies, faults and settings.",
            );
        }
        Ok(Exit::Success)
    }
}

impl Topic {
    fn listing(self) -> (&'static str, Vec<Vec<String>>) {
        let workloads = workloads::all().iter();
        match self {
            Self::Scenarios => ("Scenarios", scenarios(|_| true)),
            Self::Lessons => ("Lessons", scenarios(BuiltIn::is_lesson)),
            Self::Labs => {
                let labs = scenario::templates().into_iter().filter(|lab| lab.name.contains('/'));
                let rows = labs.filter_map(|lab| Some(vec![lab.name.clone(), lab.title()?]));
                ("Labs, of which `rddlab new NAME` makes a copy", rows.collect())
            }
            Self::Workloads => ("Workloads", workloads.map(|it| vec![it.name.into(), it.summary.into()]).collect()),
            Self::Params => {
                let rows = workloads.flat_map(|workload| {
                    workload
                        .params
                        .iter()
                        .map(|it| vec![workload.name.into(), format!("{} = {}", it.name, it.default()), it.help.into()])
                });
                ("Parameters, with their defaults", rows.collect())
            }
            Self::Strategies => {
                ("Strategies", Strategy::ALL.map(|it| vec![it.to_string(), it.summary().into()]).into())
            }
            Self::Faults => {
                let rows = FaultKind::defaults()
                    .map(|it| vec![it.name().into(), FaultSpec::options(&it).join(", "), it.effect().into()]);
                ("Faults, with their options", rows.into())
            }
            Self::Settings => ("Settings", settings()),
        }
    }
}

fn scenarios(wanted: fn(&BuiltIn) -> bool) -> Vec<Vec<String>> {
    scenario::built_in().into_iter().filter(wanted).map(|found| vec![found.name.clone(), found.title()]).collect()
}

fn settings() -> Vec<Vec<String>> {
    let profiles: Vec<_> = Profile::names().filter_map(Profile::named).collect();
    let mut rows = vec![["cluster.profile"].into_iter().chain(Profile::names()).map(str::to_owned).collect()];
    for (key, _) in Profile::default().entries() {
        let values = profiles.iter().filter_map(|profile| profile.entries().find(|(other, _)| *other == key));
        rows.push([key.clone()].into_iter().chain(values.map(|(_, value)| value.to_string())).collect());
    }
    rows
}
