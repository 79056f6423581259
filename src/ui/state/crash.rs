//! Faults by hand: which node they strike, and when, so that there is something to lose.

use super::{Cause, Stale, State};
use crate::{
    index::{Selection, Subject, TraceIndex},
    lab,
    scenario::{FaultSpec, Override, Target, When},
    scene::{Show, risk::CrashId},
    trace::{FaultKind, Health, Moment},
    ui::command::{Edit, Look},
    units::{NodeId, SimTime},
};

const CRASH: FaultKind = FaultKind::Crash { lasts: None };

impl State {
    /// The node that is selected, or that the selection is on.
    pub fn selected_node(&self) -> Option<NodeId> {
        self.node_of(self.viewport.framing.selection?)
    }

    pub fn node_of(&self, selection: Selection) -> Option<NodeId> {
        node_of(self.playback.as_ref()?.show(), selection)
    }

    /// In any of the document's runs, at the playhead.
    pub fn is_alive(&self, node: NodeId) -> bool {
        let Some((runs, playback)) = self.workspace.runs().zip(self.playback.as_ref()) else { return false };
        let (cue, mut runs) = (playback.cue(), runs.own().iter().enumerate());
        runs.any(|(nth, run)| run.node(node).is_none_or(|it| it.health(run.at(cue.at(nth).time)) != Health::Down))
    }

    pub(super) fn kill(&mut self) {
        let framing = &self.viewport.framing;
        if framing.selection.is_some_and(|it| it.subject == Subject::Driver) {
            return self.strike(FaultKind::DriverCrash, None);
        }
        self.strike(CRASH, self.selected_node().or_else(|| self.node_of(framing.hover?)));
    }

    /// With no node named, it strikes the one with most to lose.
    pub(super) fn strike(&mut self, kind: FaultKind, named: Option<NodeId>) {
        let Some((runs, playback)) = self.workspace.runs().zip(self.playback.as_ref()) else { return };
        if matches!(self.workspace.stale(), Some(Stale::Failed(_))) || runs.fail_by_themselves() {
            return self.tell("The program fails by itself. Mend its error first, and run it again.");
        }
        let (show, leading) = (playback.show(), self.viewport.leading_run().min(runs.own - 1));
        let (run, now) = (&show.runs[leading], playback.cue().at(leading).time);
        let is_running = runs.own().iter().enumerate().any(|(nth, run)| playback.cue().at(nth).time < run.end());
        let named = named.filter(|_| kind.targets_a_node());
        if let Some(node) = named.filter(|node| !self.is_alive(*node)) {
            return self.tell(format!("Node {node} is dead already."));
        }
        let aimed = match is_running && (named.is_some() || !kind.targets_a_node()) {
            true => Some((named.unwrap_or_default(), now)),
            false => aim(run, named, now),
        };
        let Some((node, time)) = aimed else {
            return self.tell("No node that is still up runs a task, so there is nothing to break.");
        };
        let is_moved = time != now;
        // What the user left open stays open, so that the fault follows edits and is fair to every strategy.
        let is_free = now >= run.end() && kind.targets_a_node() && runs.own().iter().all(|it| it.faults.is_empty());
        let (target, at) = match is_moved && is_free {
            true => (named.map_or(Target::Busiest, Target::Node), When::Needed),
            false => (Target::Node(node), moment(show, leading, time)),
        };
        let why = if now < run.end() { "At this step there is nothing to lose" } else { "The run was over" };
        let what = if kind == CRASH { format!("the crash of node {node}") } else { "the fault".to_owned() };
        // A selection would fade the damage, and its inspector would cover part of it.
        self.look(Look::Select(None));
        self.carry_out(Edit::Change(vec![fault(kind, target, at)], Cause::Fault(time)).into());
        if is_moved {
            self.tell(format!("{why}, so {what} comes {}.", if time < now { "earlier" } else { "later" }));
        }
    }

    /// Its crash takes the place of the scenario's faults, as one step to undo.
    pub(super) fn watch(&mut self, CrashId { curve, moment }: CrashId) -> Option<()> {
        let runs = self.workspace.runs()?;
        let risk = runs.show.risk.as_deref()?.as_ref().ok()?;
        let (curve, scenario) = (risk.curves.get(curve)?, runs.scenario.as_ref()?);
        let fault = lab::fault_of(risk, curve.crashes.get(moment)?);
        let mut changes = vec![no_faults(), Override::Fault(fault.to_string())];
        let run = scenario.runs().iter().position(|run| run.name() == curve.label);
        if run.is_none() {
            changes.extend([Override::Set("compare=[]".into()), Override::Strategy(curve.strategy.to_string())]);
        }
        self.look(Look::Select(None));
        self.carry_out(Edit::Change(changes, Cause::Picked(run.unwrap_or(0))).into());
        Some(())
    }
}

pub(super) fn no_faults() -> Override {
    Override::Set("fault=[]".into())
}

pub(super) fn fault(kind: FaultKind, node: Target, at: When) -> Override {
    Override::Fault(FaultSpec { kind, node, at }.to_string())
}

/// The node that a selection is, or is on.
pub(super) fn node_of(show: &Show, selection: Selection) -> Option<NodeId> {
    match selection.subject {
        Subject::Node(node) | Subject::Copy { node, .. } => Some(node),
        Subject::Task(task) => Some(show.runs.get(selection.run)?.task(task)?.info.node),
        _ => None,
    }
}

/// A node and a time, now or near it, at which needed work is lost.
fn aim(run: &TraceIndex, named: Option<NodeId>, now: SimTime) -> Option<(NodeId, SimTime)> {
    let survivors = run.nodes.values().filter(|node| node.health(run.latest()) == Health::Up);
    let nodes = named.map_or_else(|| survivors.map(|node| node.info.node).collect(), |node| vec![node]);
    let is_running = now < run.end();
    let at_once = run.most_at_stake(now, &nodes).filter(|_| is_running);
    let near = (is_running && now > SimTime::ZERO).then(|| now.seconds() / run.end().seconds());
    at_once.map(|node| (node, now)).or_else(|| run.costly_crash(&nodes, near))
}

/// A moment of one run, for a fault that strikes all. Runs that are lined up meet it at the same share of their way.
fn moment(show: &Show, run: usize, time: SimTime) -> When {
    let calm = show.costs.get(run).and_then(|cost| cost.baseline()).map(|calm| calm.seconds);
    let calm = calm.or(show.runs[run].faults.is_empty().then(|| show.runs[run].end().seconds()));
    let share = calm.map(|calm| time.seconds() / calm).filter(|share| show.clocks.is_lined_up() && *share < 1.0);
    share.map_or(When::Exactly(Moment::Time(time)), When::Share)
}
