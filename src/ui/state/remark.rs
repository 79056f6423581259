//! What to tell the user of new runs, where the picture alone would puzzle them.

use super::{Cause, runs::Runs};
use crate::{
    index::TraceIndex,
    scenario::{FaultSpec, Target, When},
    scene::Show,
    units::words::node,
};

/// `before` is what they replace.
pub(super) fn on(runs: &Runs, before: Option<&Show>, cause: Cause) -> Option<String> {
    let faults = runs.scenario.as_ref().map_or(&[][..], |scenario| &scenario.faults);
    let struck = |run: &TraceIndex| run.damage.first()?.node;
    match (cause, runs.own(), faults) {
        (Cause::Fault(_), ..) if runs.is_unharmed() => {
            Some("That destroyed nothing that was still needed. Undo it, and let “Kill a node” choose the node.".into())
        }
        (Cause::OtherSystem, [spark, hadoop], _) => {
            let [own, other] = [spark, hadoop].map(|run| run.ending(run.latest())?.ok().map(|()| run.end()));
            let times = format!("{} takes {}, and {} {}.", hadoop.name(), other?, spark.name(), own?);
            let is_aimed = matches!(faults, [FaultSpec { at: When::Needed, .. }]);
            let fair = if is_aimed { " The fault strikes each while its node holds needed work." } else { "" };
            Some(format!("{times}{fair} Press Next to see why."))
        }
        (Cause::Typed | Cause::Edited | Cause::Setting, [first, ..], [FaultSpec { node: Target::Busiest, .. }]) => {
            let (now, then) = (struck(first)?, struck(before?.runs.first()?)?);
            (now != then).then(|| format!("The fault strikes the node with most to lose, which is now {}.", node(now)))
        }
        _ => None,
    }
}
