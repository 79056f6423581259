//! A core runs one task at a time, a dead node runs none, and only a fault kills a node.

use foldhash::HashMap;

use super::{Guard, Verdict, World, require};
use crate::{trace::*, units::*};

#[derive(Default)]
pub struct Nodes {
    cores: HashMap<(NodeId, u32), TaskId>,
    states: HashMap<NodeId, State>,
    /// Nodes that died, or got a task while dead, in this instant.
    suspects: Vec<NodeId>,
}

#[derive(Default)]
struct State {
    running: u32,
    /// It has been out of order, and the driver has not noticed yet.
    unnoticed: bool,
    /// The driver has noticed, and the node has not come back.
    written_off: bool,
    last_trouble: Option<EventId>,
}

fn runs_tasks(health: Health) -> bool {
    matches!(health, Health::Up | Health::Unreachable)
}

impl<'t> Guard<'t> for Nodes {
    fn see(&mut self, world: &World<'t>, id: EventId, kind: &'t EventKind) -> Verdict {
        let settled = if world.opens_an_instant(id) { self.settle(world) } else { Ok(()) };
        settled.and(self.follow(world, id, kind))
    }
}

impl Nodes {
    fn settle(&mut self, world: &World) -> Verdict {
        for node in self.suspects.drain(..) {
            let idle = runs_tasks(world.health(node)) || self.states[&node].running == 0;
            require!(idle, DeadNode, "time passes while node {node} is dead and still runs a task");
        }
        Ok(())
    }

    fn follow(&mut self, world: &World, id: EventId, kind: &EventKind) -> Verdict {
        use EventKind::*;
        match *kind {
            TaskStarted(TaskInfo { task, node, slot, .. }) => {
                let state = self.states.entry(node).or_default();
                state.running += 1;
                self.suspects.extend((!runs_tasks(world.health(node))).then_some(node));
                let other = self.cores.insert((node, slot), task).unwrap_or(task);
                require!(other == task, Cores, "task {task} takes core {slot} of node {node}, where task {other} runs");
                require!(
                    !state.written_off,
                    DeadNode,
                    "task {task} goes to node {node}, which the driver knows is lost"
                );
            }
            PhaseStarted { task, .. } => {
                let node = world.task(task).info.node;
                require!(runs_tasks(world.health(node)), DeadNode, "task {task} works on node {node}, which is dead");
            }
            TaskEnded { task, ref outcome } if world.task(task).running => {
                let (started, &TaskInfo { node, slot, .. }) = (world.task(task).started, world.task(task).info);
                let (state, up) = (self.states.entry(node).or_default(), world.health(node) == Health::Up);
                state.running -= 1;
                self.cores.remove(&(node, slot));
                match outcome {
                    Outcome::Succeeded => {
                        require!(up, DeadNode, "task {task} succeeds on node {node}, which is dead or out of reach");
                    }
                    Outcome::Lost => require!(
                        !up || state.unnoticed
                            || state.last_trouble > Some(started)
                            || matches!(world.kind(world.cause(id)), FaultFired { .. }),
                        Cause,
                        "task {task} is lost, but nothing has happened to its node {node}"
                    ),
                    _ => {}
                }
            }
            NodeChanged { node, health: Health::Up } => self.states.entry(node).or_default().written_off = false,
            NodeChanged { node, .. } => {
                let state = self.states.entry(node).or_default();
                (state.unnoticed, state.last_trouble) = (true, Some(id));
                self.suspects.push(node);
                // Real Spark also lets idle executors go.
                let explained = follows_a_fault(world, id) || world.logged().is_some();
                require!(explained, Cause, "node {node} fails, but no fault is the cause");
            }
            LossDetected { node } => {
                let (state, up) = (self.states.entry(node).or_default(), world.health(node) == Health::Up);
                let real = std::mem::take(&mut state.unnoticed) || !up;
                state.written_off = !up;
                require!(real, Cause, "the driver notices the loss of node {node}, which was not lost");
            }
            Dropped { node, data, reason: DropReason::Lost, .. } => {
                let name = || world.name(data);
                require!(follows_a_fault(world, id), Cause, "node {node} loses {}, but no fault is the cause", name());
            }
            _ => {}
        }
        Ok(())
    }
}

fn follows_a_fault(world: &World, id: EventId) -> bool {
    use EventKind::*;
    matches!(world.kind(world.cause(id)), FaultFired { .. } | NodeChanged { .. } | LossDetected { .. })
}
