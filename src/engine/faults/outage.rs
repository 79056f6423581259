//! A node goes down, the driver notices, and the node may return. These are three separate moments.

use super::FaultTimer;
use crate::{
    engine::{
        Env, Simulation, Timer,
        scheduler::TaskEnd,
        storage::{Replica, is_file},
    },
    trace::{DropReason, EventKind, Health, Medium, RunFailure},
    units::{EventId, NodeId, SimSpan, SimTime},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    Crash,
    Executor,
    Partition,
}

pub fn take_down(sim: &mut Simulation, node: NodeId, outage: Outage, lasts: Option<SimSpan>, cause: EventId) {
    let health = match outage {
        Outage::Crash => Health::Down,
        Outage::Executor => Health::ExecutorDown,
        Outage::Partition => Health::Unreachable,
    };
    match sim.executors.nodes.health(node) {
        // A node that is struck again in the same way returns when both faults are over.
        present if present == health => {
            let returns = sim.executors.nodes.faults[node.index()].returns;
            if returns.is_some_and(|returns| sim.env.now + lasts.unwrap_or(SimSpan::MAX) > returns) {
                plan_return(sim, node, lasts, cause);
                end_if_no_node_is_left(sim);
            }
            return;
        }
        present if present != Health::Up && outage != Outage::Crash => return,
        _ => set_health(sim, node, health, cause),
    }
    let (env, executors) = (&mut sim.env, &mut sim.executors);
    let storage = executors.nodes.blocks.store.node(node);
    (storage.epoch, storage.disk_epoch) =
        (storage.epoch + 1, storage.disk_epoch + u32::from(outage != Outage::Executor));
    if outage != Outage::Partition {
        executors.kill_executor(env, node, outage == Outage::Crash || !env.framework.shuffle_service, cause);
    }
    let store = &mut executors.nodes.blocks.store;
    if outage != Outage::Executor {
        let files = store.on_node(node).into_iter().map(|held| held.0).filter(|&block| is_file(block));
        env.after(env.settings.dfs.dead_after, Timer::ReplicasExpired(files.collect(), cause));
    }
    if outage == Outage::Crash {
        store.node(node).page_cache = Default::default();
        for (file, at) in store.on_node(node) {
            let kept = store
                .remove(env, file, at, DropReason::Lost, cause)
                .filter(|_| lasts.is_some() && at.medium == Medium::Disk);
            store.node(node).offline_files.extend(kept.map(|(_, data)| (file, data)));
        }
    }
    let (noticed, unnoticed) = (time_of_notice(env, outage), &mut executors.nodes.faults[node.index()].unnoticed);
    if unnoticed.is_none_or(|earlier| noticed < earlier.1) {
        *unnoticed = Some((cause, noticed));
        env.at(noticed, Timer::Fault(FaultTimer::Detect(node)));
    }
    plan_return(sim, node, lasts, cause);
}

fn plan_return(sim: &mut Simulation, node: NodeId, lasts: Option<SimSpan>, cause: EventId) {
    let faults = &mut sim.executors.nodes.faults[node.index()];
    (faults.outage, faults.returns) = (cause, lasts.map(|lasts| sim.env.now + lasts));
    if let Some(time) = faults.returns {
        sim.env.at(time, Timer::Fault(FaultTimer::Return(node, cause)));
    }
}

fn set_health(sim: &mut Simulation, node: NodeId, health: Health, cause: EventId) {
    let nodes = &mut sim.executors.nodes;
    nodes.cluster.set_health(sim.env.now, node, health);
    nodes.blocks.store.set_unreachable(node, health == Health::Unreachable);
    nodes.blocks.store.needs_recheck.get_or_insert(cause);
    sim.env.record(cause, EventKind::NodeChanged { node, health });
}

fn time_of_notice(env: &Env, outage: Outage) -> SimTime {
    let (recovery, (silence, sweep)) = (&env.settings.recovery, env.framework.node_timeout);
    match recovery.real_timeouts && !(outage == Outage::Executor && env.framework.notices_dead_executor) {
        true => env.tick(silence, sweep, SimSpan::ZERO),
        false => env.now + recovery.detection,
    }
}

pub fn detect_if_due(sim: &mut Simulation, node: NodeId) {
    if sim.executors.nodes.faults[node.index()].unnoticed.is_some_and(|unnoticed| unnoticed.1 <= sim.env.now) {
        handle_executor_lost(sim, node);
        end_if_no_node_is_left(sim);
    }
}

/// The driver learns what the executor held and ran.
fn handle_executor_lost(sim: &mut Simulation, node: NodeId) {
    let Some((fault, _)) = sim.executors.nodes.faults[node.index()].unnoticed.take() else { return };
    let detected = sim.env.record(fault, EventKind::LossDetected { node });
    sim.dag.tasks.pool.set_registered(node, false);
    if sim.executors.nodes.health(node) == Health::Unreachable {
        // It is alive, but the driver will never speak to it again.
        sim.executors.nodes.blocks.store.node(node).epoch += 1;
        sim.executors.nodes.blocks.store.needs_recheck.get_or_insert(detected);
        sim.executors.kill_executor(&mut sim.env, node, true, detected);
    }
    let lost = sim.executors.nodes.blocks.store.report_losses(node);
    sim.report_lost_blocks(&lost, detected);
    for task in sim.dag.tasks.pool.tasks_where(|_, run| run.node == node) {
        let Some(update) = sim.executors.remove_lost(task) else { continue };
        if let TaskEnd::ExecutorLost { begun: true } = update.end {
            sim.dag.note_lost_work(detected);
        }
        sim.in_driver(|dag, driver| dag.handle_task_completion(driver, update));
    }
}

pub fn end_if_no_node_is_left(sim: &mut Simulation) {
    let may_get_one =
        || sim.faults.awaits_a_new_node() || sim.executors.nodes.faults.iter().any(|node| node.returns.is_some());
    if !sim.dag.jobs.is_empty() && sim.dag.tasks.pool.registered == 0 && !may_get_one() {
        sim.env.end_run(RunFailure::NoExecutors);
    }
}

pub fn bring_back(sim: &mut Simulation, node: NodeId, cause: EventId) {
    let nodes = &mut sim.executors.nodes;
    nodes.faults[node.index()].returns = None;
    if nodes.health(node) == Health::Unreachable {
        nodes.faults[node.index()].unnoticed = None;
    }
    // A new executor registers, and that tells the driver of the old one's death.
    handle_executor_lost(sim, node);
    set_health(sim, node, Health::Up, cause);
    let store = &mut sim.executors.nodes.blocks.store;
    for (file, data) in std::mem::take(&mut store.node(node).offline_files) {
        store.add(&mut sim.env, file, Replica::disk(node), &data, cause);
    }
    sim.executors.wake(&mut sim.env, |_| true);
    sim.in_driver(|dag, driver| dag.tasks.executor_registered(driver, node));
}
