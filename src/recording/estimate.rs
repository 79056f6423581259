//! Stands in for what a recording lacks: a partition that the recorded run never computed, or never kept.

use super::{
    outputs::{Found, Outputs},
    recorder::position,
};
use crate::rdd::{Bucket, Chunk, Input, Sink, StepOutput, StepWork, TaskOutput, TaskPlan};

/// Of a record about which nothing is known.
const RECORD_BYTES: f64 = 32.0;

/// A missing step or sink is taken to be like the first partition's, or else to pass on what it reads. A record is
/// taken to be as large as those that it was made from. `split` gives the size of a source's partition.
pub(super) fn complete(
    mut found: Found,
    plan: &TaskPlan,
    known: &Outputs,
    split: impl Fn(usize) -> Option<u64>,
) -> TaskOutput {
    found.steps.resize(plan.steps.len(), None);
    let mut sizes: Vec<Chunk> = Vec::with_capacity(plan.steps.len());
    for (index, (step, output)) in plan.steps.iter().zip(&mut found.steps).enumerate() {
        let (records, bytes) = match &step.work {
            StepWork::Stored(chunk) => (chunk.records, chunk.bytes),
            StepWork::Compute { inputs, .. } => total(inputs.iter().flat_map(|input| match input {
                Input::Step(parent) => std::slice::from_ref(&sizes[*parent]),
                Input::Shuffle(buckets) => buckets,
            })),
        };
        let output = output.get_or_insert_with(|| {
            let records = split(index).map_or(records, |bytes| (bytes as f64 / RECORD_BYTES) as u64);
            let first = known.step(position(step.rdd.0, 0)).map(|first| StepOutput { kept: None, ..first.clone() });
            first.unwrap_or(StepOutput { records, ..StepOutput::default() })
        });
        let each = if records > 0 { bytes as f64 / records as f64 } else { RECORD_BYTES };
        let guess = || Chunk::empty(output.records, split(index).unwrap_or((each * output.records as f64) as u64));
        let size = output.kept.clone().unwrap_or_else(guess);
        output.kept = step.keep.then(|| size.clone());
        sizes.push(size);
    }
    found.sink.get_or_insert_with(|| sink(plan, known, &sizes[sizes.len() - 1]));
    found.into_output()
}

fn total<'a>(chunks: impl Iterator<Item = &'a Chunk>) -> (u64, u64) {
    chunks.fold((0, 0), |(records, bytes), chunk| (records + chunk.records, bytes + chunk.bytes))
}

fn sink(plan: &TaskPlan, known: &Outputs, last: &Chunk) -> TaskOutput {
    let (Sink::Shuffle { code, .. } | Sink::Action(code)) = &plan.sink else { return TaskOutput::default() };
    if let Some(first) = known.sink(position(code.id, 0)).filter(|first| first.error.is_none()) {
        return TaskOutput { printed: String::new(), notes: Vec::new(), ..first.clone() };
    }
    let Sink::Shuffle { reducers, .. } = plan.sink else {
        return TaskOutput { result: Some(Chunk::empty(1, RECORD_BYTES as u64)), ..TaskOutput::default() };
    };
    let filled = last.records.min(reducers.into());
    let bucket = |reducer| Bucket { reducer, chunk: Chunk::empty(last.records / filled, last.bytes / filled) };
    TaskOutput { buckets: (0..filled as u32).map(bucket).collect(), ..TaskOutput::default() }
}
