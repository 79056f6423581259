//! The lineage as a Graphviz graph: a box for each RDD, inside the first stage that held it.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::headline;
use crate::{
    index::{Rdd, TraceIndex},
    trace::Edge,
    units::words::counted,
};

/// Graphviz refuses very long strings.
const LONGEST_LINE: usize = 200;

pub fn write(index: &TraceIndex, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph lineage {{")?;
    writeln!(out, "  graph [label={}, labelloc=t, rankdir=LR, fontname=Helvetica];", label([headline(index)]))?;
    writeln!(out, "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica];")?;
    writeln!(out, "  edge [fontname=Helvetica];")?;
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    index.rdds.values().for_each(|rdd| homes.entry(rdd.home).or_default().push(rdd));
    for (home, rdds) in homes {
        match home.and_then(|stage| index.stage(stage)).map(|stage| &stage.info) {
            Some(stage) => {
                writeln!(out, "  subgraph cluster_{} {{", stage.stage)?;
                writeln!(out, "    graph [label=\"job {}, stage {}\", style=dashed];", stage.job, stage.stage)?;
            }
            None => writeln!(out, "  subgraph never_run {{")?,
        }
        rdds.into_iter().try_for_each(|rdd| write_rdd(index, rdd, out))?;
        writeln!(out, "  }}")?;
    }
    for rdd in index.rdds.values() {
        for parent in &rdd.info.parents {
            let look = if matches!(parent.edge, Edge::Wide { .. }) { " [label=shuffle, penwidth=3]" } else { "" };
            writeln!(out, "  rdd_{} -> rdd_{}{look};", parent.rdd, rdd.info.rdd)?;
        }
    }
    writeln!(out, "}}")
}

fn write_rdd(index: &TraceIndex, rdd: &Rdd, out: &mut dyn Write) -> io::Result<()> {
    let info = &rdd.info;
    let level = rdd.level.until(index.latest()).iter().rev().find_map(|(_, level)| *level);
    let lines = [
        info.name.clone(),
        Some(super::call_site(&info.operator, &info.site)),
        Some(counted(info.partitions, "partition")),
        info.partitioner.as_ref().map(|partitioner| format!("{partitioner} partitioner")),
        level.map(|level| level.to_string()),
        rdd.cut.map(|_| "checkpointed".to_owned()),
    ];
    let fill = if level.is_some() { ", fillcolor=\"#b3e2d5\"" } else { "" };
    writeln!(out, "    rdd_{} [label={}{fill}];", info.rdd, label(lines.into_iter().flatten()))
}

/// Graphviz reads both backslashes and HTML entities inside a quoted label.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let plain = |line: String| {
        let line: String = line.chars().take(LONGEST_LINE).map(|it| if it.is_control() { ' ' } else { it }).collect();
        line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", Vec::from_iter(lines.into_iter().map(plain)).join(r"\n"))
}
