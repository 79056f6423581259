//! Shortest paths from one vertex, in Pregel's style: a vertex that hears of a shorter path tells its neighbours.

use super::{
    Args, Param, Workload, input,
    pregel::{self, VertexProgram},
};
use crate::{
    api::{Auto, Context, Result, Text},
    units::Diagnostic,
};

struct ShortestPaths;

impl VertexProgram for ShortestPaths {
    type Id = Text;
    /// The best distance so far, and each edge's target and length.
    type State = (f64, Vec<(Text, f64)>);
    type Message = f64;

    fn combine(a: f64, b: f64) -> f64 {
        a.min(b)
    }

    fn compute((best, edges): &mut Self::State, offered: f64) -> Vec<(Text, f64)> {
        if offered >= *best {
            return Vec::new();
        }
        *best = offered;
        edges.iter().map(|(target, length)| (target.clone(), offered + length)).collect()
    }
}

fn run(sc: &Context, args: &Args) -> Result<()> {
    let input = input::roads(sc, args)?;
    let start = input::start(args, &input.head[0].0);
    // A vertex that no edge leaves needs a record too.
    let ends = input.rdd.named("edges").flat_map(|(source, edge)| [(edge.0.clone(), None), (source, Some(edge))]);
    let graph = ends.group_by_key(Auto).map_values(|edges| (f64::INFINITY, edges.into_iter().flatten().collect()));
    let first = sc.parallelize([(start.clone(), 0.0)], 1);

    let vertices = pregel::run::<ShortestPaths>(&graph.named("graph"), &first, args.count("supersteps"))?;

    let reached = vertices.map_values(|(best, _)| best).filter(|(_, best)| best.is_finite()).named("reached");
    let count = reached.count()?;
    if count == 0 {
        return Err(Diagnostic::new(format!("the graph has no vertex {start:?}"))
            .help("set params.start to one of its vertices")
            .into());
    }
    sc.print(format!("{count} vertices can be reached from {start}; the farthest:"));
    for (vertex, distance) in reached.take_ordered(args.count("top") as usize, |(id, far)| (-far, id.clone()))? {
        sc.print(format!("{vertex} {}", (distance * 1e6).round() / 1e6));
    }
    Ok(())
}

pub const WORKLOAD: Workload = Workload {
    name: "shortest-paths",
    summary: "Shortest paths on a small Pregel library",
    input: input::ROADS,
    params: &[
        input::START,
        Param::count("supersteps", 1_000, [1, 100_000], "the run fails if it needs more"),
        Param::top(10),
        Param::partitions(8),
        Param::rows(1_000),
    ],
    source: &[source!("shortest_paths.rs"), pregel::SOURCE],
    run,
};
