//! Pregel on RDDs. Each superstep makes a new RDD of vertices: a join delivers the messages, and a `flatMap` sends
//! the next ones. A vertex sleeps until a message wakes it, and the program ends when none is sent.

use crate::{
    api::{Key, Partitioner, Rdd, Record, Result},
    units::Diagnostic,
};

/// What each vertex does.
pub trait VertexProgram: 'static {
    type Id: Key;
    /// A vertex's value and its edges.
    type State: Record;
    type Message: Record;

    /// Merges two messages to one vertex, before they travel.
    fn combine(a: Self::Message, b: Self::Message) -> Self::Message;
    /// Updates a vertex that got a message, and returns those that it sends.
    fn compute(state: &mut Self::State, message: Self::Message) -> Vec<(Self::Id, Self::Message)>;
}

/// The vertices once they all sleep. It is an error if they still talk after `most_supersteps`.
pub fn run<P: VertexProgram>(
    vertices: &Rdd<(P::Id, P::State)>,
    first_messages: &Rdd<(P::Id, P::Message)>,
    most_supersteps: u32,
) -> Result<Rdd<(P::Id, P::State)>> {
    let partitioner = vertices.partitioner().unwrap_or_else(|| Partitioner::hash(vertices.num_partitions()));
    let mut vertices = vertices.partition_by(partitioner.clone());
    let mut messages = first_messages.reduce_by_key(P::combine, partitioner.clone());
    let mut previous = None;
    let sc = first_messages.context();
    for _ in sc.iterations(most_supersteps) {
        let woken = vertices.left_outer_join(&messages, partitioner.clone()).named("woken");
        let step = woken.map_values(|(mut state, message)| {
            let sent = message.map(|message| P::compute(&mut state, message)).unwrap_or_default();
            (state, sent)
        });
        step.named("superstep").cache();
        vertices = step.map_values(|(state, _)| state).named("vertices");
        messages = step.flat_map(|(_, (_, sent))| sent).reduce_by_key(P::combine, partitioner.clone());
        let awake = messages.named("messages").count()?;
        previous.replace(step).inspect(|step| drop(step.unpersist()));
        if awake == 0 {
            return Ok(vertices);
        }
    }
    Err(Diagnostic::new(format!("vertices still send messages after {most_supersteps} supersteps"))
        .help("allow more")
        .into())
}

pub(super) const SOURCE: (&str, &str) = source!("pregel.rs");
