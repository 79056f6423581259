//! Hadoop writes each shuffled or cogrouped RDD to the file system, so its plan is a chain of MapReduce jobs:
//! a setup task, map stages, a stage that reduces and saves, and a cleanup task.

use std::{collections::BTreeSet, ops::Range};

use super::job_tracker::slow_start;
use crate::{
    engine::{
        Env,
        rdds::Rdds,
        scheduler::{
            DagScheduler, Driver, JobRequest, Pipeline, Planner, StageDraft, StageGraph, StageInput, StageState,
            visible_inputs,
        },
    },
    trace::{Edge, Narrow, StageKind},
    units::{RddId, SimSpan, StageId},
};

pub struct MapReducePlanner {
    pub converts_input: bool,
}

impl Planner for MapReducePlanner {
    /// Hadoop can bring records together only in a reducer, even if they are already partitioned alike.
    fn on_rdd_defined(&self, rdds: &mut Rdds, rdd: RddId) {
        for (index, parent) in rdds.parents(rdd).to_vec().into_iter().enumerate() {
            let alike =
                parent.edge == Edge::Narrow(Narrow::OneToOne) && rdds.partitions(parent.rdd) == rdds.partitions(rdd);
            if alike && rdds.spec(rdd).cogroup {
                rdds.lineage.forward(rdd, index);
            }
        }
        rdds[rdd].materialized = rdds.shuffles_into(rdd).count() > 0;
    }

    /// A competent programmer puts the last maps inside the last reducer, and saves a job.
    fn on_job(&self, driver: &mut Driver, job: &JobRequest, new_rdds: Range<usize>) -> Option<RddId> {
        let rdds = &mut driver.env.rdds;
        for source in new_rdds.map(RddId::from_index).filter(|_| self.converts_input) {
            if rdds.input_split(source, 0).is_some() {
                let converted = first_persisted(rdds, source).unwrap_or(source);
                (rdds[converted].materialized, rdds[converted].in_ram_disk) = (true, true);
            }
        }
        let mut rdd = job.spec.rdd;
        while rdds.partitions(rdd) as usize == job.spec.partitions.len() && !rdds[rdd].in_ram_disk {
            if rdds[rdd].materialized {
                return rdds.files(rdd).all(|file| driver.backend.locations().replicas(file).is_empty()).then_some(rdd);
            }
            let [parent] = rdds.parents(rdd) else { break };
            rdd = Some(parent.rdd).filter(|_| parent.edge == Edge::Narrow(Narrow::OneToOne))?;
        }
        None
    }

    /// A MapReduce job takes map stages up to and including the next stage of another kind.
    fn add_stages(&self, graph: &mut StageGraph, env: &mut Env, job: &JobRequest, drafts: Vec<StageDraft>) {
        let mut maps = Vec::new();
        for last in drafts {
            if let StageKind::Map { .. } = last.kind {
                maps.push(last);
                continue;
            }
            let (rdd, inputs) = (last.rdd, maps.iter().chain([&last]).flat_map(|draft| &draft.pipeline.inputs));
            let files = inputs.copied().filter(|input| matches!(input, StageInput::Files(_))).collect();
            let single_task = |kind, inputs, iteration| StageDraft {
                kind,
                rdd,
                saves: None,
                makes: None,
                pipeline: Pipeline { rdds: Vec::new(), inputs },
                iteration,
            };
            let setup = graph.add(env, job, single_task(StageKind::Setup, files, last.iteration), None);
            maps.drain(..).for_each(|draft| _ = graph.add(env, job, draft, Some(setup)));
            let last = graph.add(env, job, last, Some(setup));
            graph[last].cleanup =
                Some(graph.add(env, job, single_task(StageKind::Cleanup, Vec::new(), None), Some(last)));
        }
    }

    fn missing_parents(&self, dag: &mut DagScheduler, driver: &mut Driver, id: StageId) -> Vec<StageId> {
        let (stage, is_unfinished) = (&dag.stages[id], |dag: &DagScheduler, driver: &Driver, stage: StageId| {
            !dag.stages[stage].is_complete(driver.backend.locations())
        });
        let inputs = if stage.spec.kind.computes() {
            visible_inputs(driver, stage.spec.rdd, stage.spec.saves)
        } else {
            stage.spec.inputs.clone()
        };
        let mut missing = Vec::from_iter(stage.after.filter(|&after| is_unfinished(dag, driver, after)));
        for input in inputs {
            // A MapReduce job's output may be read only after its cleanup.
            let cleanup = dag.stages.maker(input).and_then(|maker| dag.stages[maker].cleanup);
            if let Some(busy) = cleanup.filter(|&cleanup| dag.stages[cleanup].state != StageState::Idle) {
                missing.push(busy);
            } else if !input.is_available(driver.env, driver.backend.locations()) {
                let maker = dag.stage_for(driver, input, id);
                missing.push(
                    dag.stages[maker].cleanup.filter(|&cleanup| is_unfinished(dag, driver, cleanup)).unwrap_or(maker),
                );
            }
        }
        missing
    }

    /// Slow start: reducers begin to copy once a few maps are done.
    fn may_start(&self, dag: &DagScheduler, env: &Env, stage: StageId, missing_parents: &[StageId]) -> bool {
        missing_parents.iter().all(|&parent| {
            dag.stages[parent]
                .spec
                .shuffle()
                .is_some_and(|shuffle| dag.stages[stage].spec.early_fetches.contains(&shuffle))
                && dag.tasks.pool.running(parent).is_some_and(|maps| slow_start(env, maps))
        })
    }

    /// From a MapReduce job's submission until its setup task can start. The job's other stages follow that one.
    fn start_delay(&self, graph: &StageGraph, env: &Env, setup: StageId) -> SimSpan {
        if graph[setup].spec.kind != StageKind::Setup {
            return SimSpan::ZERO;
        }
        let stages = (setup.0 + 1..).map_while(|id| graph.get(StageId(id)).filter(|stage| stage.after == Some(setup)));
        let maps: usize =
            stages.filter(|stage| stage.spec.early_fetches.is_empty()).map(|stage| stage.spec.tasks).sum();
        env.settings.costs.hadoop_job + env.settings.costs.hadoop_dispatch * maps as f64
    }
}

/// The first persisted RDD that only narrow steps make from a source.
fn first_persisted(rdds: &Rdds, source: RddId) -> Option<RddId> {
    let mut next = BTreeSet::from([source]);
    while let Some(rdd) = next.pop_first() {
        if rdds[rdd].level.is_some() {
            return Some(rdd);
        }
        next.extend(rdds.children(rdd).iter().filter(|&&child| rdds.shuffles_into(child).next().is_none()));
    }
    None
}
