//! Sliders that rerun as they move.

use std::ops::RangeInclusive;

use egui::{Sides, Slider, SliderClamping, Ui};

use crate::{
    index::TraceIndex,
    scenario::{Override, Program, Scenario, Target},
    trace::Strategy,
    ui::{
        command::Edit,
        keys::Claim,
        state::State,
        widgets::{
            buttons::Commands,
            stepper,
            style::{self, bold},
        },
    },
    units::{Bytes, SimSpan},
};

/// A count's slider ends here unless more is typed, so that a short drag is a small change.
const USUAL_MOST: f64 = 64.0;

/// One slider, and the keys of the scenario that it sets.
struct Dial {
    name: &'static str,
    keys: Vec<String>,
    unit: Unit,
    range: RangeInclusive<f64>,
    value: f64,
    /// Where the slider of a count ends.
    reach: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Count,
    Bytes,
    Percent,
    Seconds,
}

impl Dial {
    fn text(&self) -> String {
        match self.unit {
            Unit::Count => format!("{:.0}", self.value),
            Unit::Bytes => Bytes(self.value as u64).to_string(),
            Unit::Percent => format!("{:.0}%", self.value),
            Unit::Seconds => SimSpan::from_seconds(self.value).to_string(),
        }
    }
}

fn dials(scenario: &Scenario, text: &str, run: &TraceIndex) -> Vec<Dial> {
    let dial = |name, key: &str, unit, range: RangeInclusive<f64>, value: f64| Dial {
        name,
        keys: vec![key.to_owned()],
        unit,
        range: range.start().min(value)..=range.end().max(value),
        value,
        reach: value.max(USUAL_MOST),
    };
    let cluster = &scenario.settings.cluster;
    let faults = scenario.faults.iter().filter(|fault| fault.kind.targets_a_node());
    let struck = faults.filter_map(|fault| if let Target::Node(node) = fault.node { Some(node) } else { None });
    // The cluster must keep every node that the scenario names.
    let fewest = struck.chain(cluster.node.iter().map(|node| node.id)).map(|node| node.0 + 1).max().unwrap_or(1);
    let mut dials = vec![
        dial("Nodes", "cluster.nodes", Unit::Count, f64::from(fewest)..=1000.0, cluster.nodes.into()),
        dial("Cores per node", "cluster.cores", Unit::Count, 1.0..=32.0, cluster.cores.into()),
        dial("Memory per node", "cluster.memory", Unit::Bytes, 1e7..=5e11, cluster.memory.as_f64()),
    ];
    match (scenario.cache_share, cluster.cache) {
        (Some(share), _) => {
            dials.push(dial("Room in the cache", "cluster.cache", Unit::Percent, 0.0..=100.0, share * 100.0))
        }
        (_, Some(size)) => dials.push(dial("Cache per node", "cluster.cache", Unit::Bytes, 1e3..=5e11, size.as_f64())),
        _ if run.rdds.values().any(|rdd| rdd.level.last().is_some()) => {
            dials.push(dial("Room in the cache", "cluster.cache", Unit::Percent, 0.0..=100.0, 100.0));
        }
        _ => {}
    }
    if scenario.runs().iter().any(|run| run.strategy == Strategy::Checkpoint) {
        let interval = scenario.settings.recovery.checkpoint_interval.seconds();
        dials.push(dial("Checkpoint every", "recovery.checkpoint_interval", Unit::Seconds, 0.01..=3600.0, interval));
    }
    let partitions = |key: &str, value: u32| dial("Partitions", key, Unit::Count, 1.0..=2000.0, value.into());
    let first = run.rdds.first().map_or(1, |(_, rdd)| rdd.info.partitions);
    match &scenario.program {
        Program::Workload(workload, args) => {
            dials.extend(
                workload.param("partitions").map(|_| partitions("params.partitions", args.count("partitions"))),
            );
            let iterations = workload.param("iterations").map(|_| args.count("iterations").into());
            dials.extend(
                iterations.map(|count| dial("Iterations", "params.iterations", Unit::Count, 1.0..=100.0, count)),
            );
        }
        Program::Python { .. } => {
            let table = text.parse::<toml::Table>().unwrap_or_default();
            let set = table.get("conf").and_then(|conf| conf.get("spark.default.parallelism")?.as_integer());
            let default = partitions("conf.spark.default.parallelism", set.map_or(first, |count| count as u32));
            dials.push(Dial { name: "Default partitions", ..default });
        }
        Program::Recorded(_) => {}
        Program::Blackboard(_) => {
            let table = text.parse::<toml::Table>().unwrap_or_default();
            let rdds = table.get("rdd").and_then(toml::Value::as_array).into_iter().flatten().enumerate();
            let keys = rdds
                .filter(|(_, rdd)| rdd.get("parents").is_none())
                .map(|(index, _)| format!("rdd.{index}.partitions"));
            dials.push(Dial { name: "Partitions of each source", keys: keys.collect(), ..partitions("", first) });
        }
    }
    dials
}

#[derive(Default)]
pub(super) struct Setup {
    dials: Vec<Dial>,
}

impl Setup {
    pub(super) fn show(&mut self, ui: &mut Ui, state: &State, out: &mut Commands) -> Claim {
        let workspace = &state.workspace;
        let (Some(scenario), Some(document), Some(runs)) =
            (workspace.scenario(), &workspace.document, workspace.runs())
        else {
            ui.weak("The settings appear once the scenario has run.");
            return Claim::Nobody;
        };
        // While a run is on its way, or was cancelled, the controls are ahead of the runs.
        let is_ahead = workspace.is_dragging() || workspace.queue.is_working() || workspace.stale().is_some();
        if self.dials.is_empty() || !is_ahead {
            self.dials = dials(scenario, document.text(), &runs.show.runs[0]);
        }
        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().item_spacing.y = 0.0;
        // The part of the rail that is filled.
        ui.visuals_mut().selection.bg_fill = ui.visuals().weak_text_color();
        let mut claim = Claim::Nobody;
        for dial in &mut self.dials {
            let before = dial.text();
            ui.add_space(12.0);
            let (least, mut most) = dial.range.clone().into_inner();
            if dial.unit == Unit::Count {
                let mut count = dial.value as u32;
                stepper::show(ui, dial.name, &mut count, least as u32..=most as u32, 1.0, "");
                (dial.value, dial.reach) = (count.into(), dial.reach.max(count.into()));
                most = most.min(dial.reach);
            } else {
                Sides::new().show(ui, |ui| ui.label(dial.name), |ui| ui.label(bold(&before)));
            }
            let slider = Slider::new(&mut dial.value, least..=most).show_value(false).clamping(SliderClamping::Edits);
            let slider = slider.logarithmic(dial.unit != Unit::Percent).trailing_fill(true);
            let rail = ui.scope(|ui| {
                if !style::is_for_fingers(ui.ctx()) {
                    ui.spacing_mut().interact_size.y = 24.0;
                }
                ui.add(if matches!(dial.unit, Unit::Count | Unit::Percent) { slider.integer() } else { slider })
                    .accessible_name(dial.name)
            });
            let response = rail.inner;
            if response.has_focus() {
                claim = Claim::Slider;
            }
            if dial.text() != before {
                out.push(Edit::Drag(
                    dial.keys.iter().map(|key| Override::Set(format!("{key}={}", dial.text()))).collect(),
                ));
            }
        }
        claim
    }
}
