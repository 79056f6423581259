//! Scenarios, and the flags that change them.

use std::sync::LazyLock;

use rand::{RngExt, seq::IndexedRandom};
use rddlab::{
    cluster::Profile,
    lab::{self, Lab, RunError},
    scenario::{self, Draft, FaultSpec, Override, Scenario},
    trace::{FaultKind, Strategy, check::check},
    workloads,
};

use crate::{NUMBERS, Random, fuzz, jumble, one_of};

const SMALL: &str = "workload = 'pagerank'\nparams = { iterations = 2, partitions = 3, rows = 30 }\n";
const WORDS: &str = "fault|cluster|node|rdd|compare|set|expect|sweep|vary|lesson|check|crash|stage|at|seconds|hadoop";

/// The scenario, unless it is refused as every mistake must be.
fn prepared(draft: &Draft) -> Option<Scenario> {
    let refused = |diagnostic: &scenario::Diagnostic| {
        let shown = diagnostic.to_string();
        assert!(diagnostic.place.is_some() && diagnostic.help.is_some(), "{shown}\n{:?}", draft.overrides);
    };
    lab::prepare(draft).inspect_err(refused).ok()
}

#[test]
fn damaged_text_gives_a_scenario_that_can_be_edited_or_a_message() {
    let accepted = fuzz(1_000, |random| {
        let mut text = scenario::built_in().choose(random).unwrap().text.to_owned();
        let start = text.floor_char_boundary(random.random_range(0..text.len()));
        let end = text.ceil_char_boundary(start + random.random_range(0..8));
        text.replace_range(start..end, &jumble(random, WORDS, 4));
        let mut draft = Draft::typed(text);
        let sound = prepared(&draft).is_some();
        let edited = draft.set("seed", 99).ok().and_then(|()| prepared(&draft));
        assert!(!sound || edited.is_some_and(|edited| edited.seed == 99), "{}", draft.text);
        sound
    });
    assert!(accepted > 0.1, "{accepted}");
}

#[test]
fn any_flag_gives_a_scenario_or_a_message() {
    fuzz(2_000, |random| {
        let flag = [Override::Set, Override::Fault, Override::Vary, Override::Strategies].choose(random).unwrap();
        let text = match random.random() {
            true => jumble(random, WORDS, 10),
            false => format!("{}{}={}", one_of(random, WORDS), jumble(random, WORDS, 2), jumble(random, WORDS, 4)),
        };
        prepared(&Draft::typed(SMALL).with([flag(text)])).is_some()
    });
}

fn fault(random: &mut Random) -> String {
    let mut kind = FaultKind::defaults().choose(random).unwrap().clone();
    let node = one_of(random, "0|1|3|4|random|busiest");
    let at = one_of(random, "0s|1ns|5s|1e9s|0%|50%|100%|iteration 1|iteration 2|job 0|stage 1 at 50%|stage 0 at 100%");
    let mut text = format!("{}:{node}@{at}", kind.name());
    for option in kind.options().iter().filter(|_| random.random()).collect::<Vec<_>>() {
        text += &format!(",{}={}{}", option.name(), one_of(random, NUMBERS), one_of(random, "|s"));
    }
    text
}

#[test]
fn a_fault_is_refused_or_reads_back_as_it_is_written() {
    let read = |text: String| -> Option<FaultSpec> {
        prepared(&Draft::typed(SMALL).with([Override::Fault(text)]))?.faults.pop()
    };
    let accepted = fuzz(500, |random| {
        let Some(fault) = read(fault(random)) else { return false };
        assert_eq!(read(fault.to_string()), Some(fault));
        true
    });
    assert!(accepted > 0.3, "{accepted}");
}

#[test]
fn an_expectation_is_refused_or_judged() {
    const FIELDS: &str = "seconds|tasks|status|answer|jobs|jobs.0.stages|iterations.-1|iterations.-9223372036854775808|\
                          bytes.shuffled|faults.0.detected|losses.0.seconds|hadoop.seconds|error";
    static LAB: LazyLock<Lab> = LazyLock::new(Lab::default);
    let accepted = fuzz(200, |random| {
        let relation = one_of(random, "|<|<=|> |>=|==|!=|within 10% of |within nan% of |within -1% of ");
        let factor = format!("{} * ", one_of(random, NUMBERS));
        let values = [one_of(random, NUMBERS).to_owned(), factor + one_of(random, FIELDS), jumble(random, FIELDS, 4)];
        let line = format!("expect.{}={relation}{}", one_of(random, FIELDS), values.choose(random).unwrap());
        let draft = Draft::typed(format!("{SMALL}compare = ['hadoop']")).with([Override::Set(line)]);
        prepared(&draft).is_some_and(|scenario| LAB.check(&scenario).is_ok())
    });
    assert!(accepted > 0.2, "{accepted}");
}

/// A setting at or near one of its ends, in its own unit.
fn setting(random: &mut Random) -> String {
    let profile = Profile::default();
    let entries = Vec::from_iter(profile.entries());
    let (key, default) = entries.choose(random).unwrap();
    let unit = match default.as_str().map(|text| text.trim_start_matches(|c: char| !c.is_alphabetic())) {
        None if default.is_bool() => return format!("{key}={}", random.random::<bool>()),
        None => "",
        Some(unit) if unit.contains("/s") => "B/s",
        Some(unit) if unit.ends_with(['B', 'e']) => "B",
        Some(_) => "s",
    };
    format!("{key}={}{unit}", one_of(random, NUMBERS))
}

#[test]
fn a_scenario_that_is_accepted_runs_to_a_sound_trace() {
    let accepted = fuzz(150, |random| {
        let workload = workloads::all().choose(random).unwrap();
        let small = [("rows", 20), ("iterations", 2), ("partitions", 3)];
        let small = small.into_iter().filter(|(name, _)| workload.param(name).is_some());
        let mut draft = Draft::open(workload.name)
            .unwrap()
            .with(small.map(|(name, value)| Override::Set(format!("params.{name}={value}"))))
            .with([Override::Strategy(Strategy::ALL.choose(random).unwrap().to_string())]);
        for _ in 0..5 {
            let change =
                if random.random_bool(0.3) { Override::Fault(fault(random)) } else { Override::Set(setting(random)) };
            let changed = draft.clone().with([change]);
            draft = if prepared(&changed).is_some() { changed } else { draft };
        }
        println!("{} {:?}", workload.name, draft.overrides);
        let mut lab = Lab::default();
        (lab.limits.events, lab.limits.partitions) = (10_000, 1_000);
        match lab.run(&prepared(&draft).unwrap(), None) {
            Ok((trace, report)) => {
                assert_eq!(check(&trace), [], "{} {:?}", workload.name, draft.overrides);
                report.is_ok()
            }
            Err(RunError::Diagnostic(diagnostic)) => diagnostic.help.map(|_| false).expect(&diagnostic.message),
            Err(RunError::Cancelled | RunError::Stopped(_)) => unreachable!(),
        }
    });
    assert!(accepted > 0.4, "{accepted}");
}
