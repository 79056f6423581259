//! A lecturer's DAG, written as `[[rdd]]` and `[[action]]` tables, and run on generated records.

mod perform;

use foldhash::HashMap;

use super::{Diagnostic, Draft, keys, program::size, tree::Node};
use crate::{
    trace::{SourceFile, StorageLevel},
    units::Bytes,
};

const MAX_TABLES: usize = 10_000;
const DEFAULT_PARTITIONS: u32 = 4;
const MAX_PARTITIONS: u32 = 10_000;

#[derive(Clone, Debug)]
pub struct Blackboard {
    source: SourceFile,
    rdds: Vec<Step>,
    actions: Vec<Call>,
}

/// All that decides its run, which leaves out the text: adding a fault changes that.
/// The text around the tables may differ.
impl PartialEq for Blackboard {
    fn eq(&self, other: &Self) -> bool {
        (&self.rdds, &self.actions) == (&other.rdds, &other.actions)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Step {
    name: String,
    line: u32,
    operator: (&'static str, Operator),
    parents: Vec<usize>,
    partitions: Option<u32>,
    size: Option<Bytes>,
    level: Option<StorageLevel>,
    checkpoint: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Call {
    line: u32,
    action: Action,
    rdd: usize,
    times: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    File,
    Parallelize,
    Map,
    MapValues,
    FlatMap,
    Filter,
    Union,
    Coalesce,
    Repartition,
    PartitionBy,
    GroupByKey,
    ReduceByKey,
    SortByKey,
    Join,
    Cogroup,
}

pub(super) const OPERATORS: [(&str, Operator); 19] = [
    ("textFile", Operator::File),
    ("parallelize", Operator::Parallelize),
    ("map", Operator::Map),
    ("mapPartitions", Operator::Map),
    ("mapValues", Operator::MapValues),
    ("flatMap", Operator::FlatMap),
    ("filter", Operator::Filter),
    ("sample", Operator::Filter),
    ("union", Operator::Union),
    ("coalesce", Operator::Coalesce),
    ("repartition", Operator::Repartition),
    ("partitionBy", Operator::PartitionBy),
    ("groupByKey", Operator::GroupByKey),
    ("groupBy", Operator::GroupByKey),
    ("reduceByKey", Operator::ReduceByKey),
    ("aggregateByKey", Operator::ReduceByKey),
    ("sortByKey", Operator::SortByKey),
    ("join", Operator::Join),
    ("cogroup", Operator::Cogroup),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Count,
    Collect,
    First,
    Reduce,
    Unpersist,
}

pub(super) const ACTIONS: [(&str, Action); 5] = [
    ("count", Action::Count),
    ("collect", Action::Collect),
    ("first", Action::First),
    ("reduce", Action::Reduce),
    ("unpersist", Action::Unpersist),
];

impl Operator {
    /// The fewest parents, the most, and how to say so.
    fn parents(self) -> (usize, usize, &'static str) {
        match self {
            Self::File | Self::Parallelize => (0, 0, "no parents"),
            Self::Union => (2, usize::MAX, "two parents or more"),
            Self::Join | Self::Cogroup => (2, 2, "two parents"),
            _ => (1, 1, "one parent"),
        }
    }

    /// Its partitions are those of its parents.
    fn inherits_partitions(self) -> bool {
        matches!(self, Self::Map | Self::MapValues | Self::FlatMap | Self::Filter | Self::Union)
    }
}

type Names<'a> = HashMap<&'a str, usize>;

impl Blackboard {
    /// The scenario's own text, whose tables are the lines of the program.
    pub fn source(&self) -> SourceFile {
        self.source.clone()
    }

    pub(super) fn read(root: &Node, draft: &Draft) -> Result<Self, Diagnostic> {
        let (tables, calls) = (root.each("rdd"), root.each("action"));
        if let Some(extra) = tables.get(MAX_TABLES).or(calls.get(MAX_TABLES)) {
            return Err(extra.place.error(format!("a DAG has at most {MAX_TABLES} of these")).help("write a program"));
        }
        let line_ends: Vec<_> = draft.text.match_indices('\n').map(|(at, _)| at).collect();
        let line = |table: &Node| {
            let place = &table.get("name").or(table.get("operator")).unwrap_or(table).place;
            place.file.as_ref().map_or(0, |_| 1 + line_ends.partition_point(|&end| end < place.span.start) as u32)
        };

        let (mut rdds, mut names, mut counts) = (Vec::new(), Names::default(), Vec::new());
        for table in tables {
            rdds.push(read_step(table, line(table), &names, &mut counts)?);
            let name = table.required("name", "\"A\"")?;
            if names.insert(name.text()?, rdds.len() - 1).is_some() {
                return Err(name.place.error("an RDD above has this name").help("give each its own"));
            }
        }
        if rdds.is_empty() {
            return Err(root.place.error("this DAG has no RDDs").help("add an [[rdd]] table with a name"));
        }

        let mut actions = Vec::new();
        for table in calls {
            table.only("[[action]] key", keys::ACTION)?;
            let nearest_above = rdds.partition_point(|step| step.line <= line(table)).checked_sub(1);
            actions.push(Call {
                line: line(table),
                action: table
                    .read("operator", |name| spelt(name, "action", &ACTIONS))?
                    .map_or(Action::Count, |it| it.1),
                rdd: table.read("rdd", |name| known(name, &names))?.or(nearest_above).unwrap_or(rdds.len() - 1),
                times: table.read("times", |times| times.whole(1..=10_000))?.unwrap_or(1),
            });
        }
        if actions.is_empty() {
            let mut is_leaf = vec![true; rdds.len()];
            rdds.iter().flat_map(|step| &step.parents).for_each(|&parent| is_leaf[parent] = false);
            let leaves = (0..rdds.len()).filter(|&rdd| is_leaf[rdd]);
            actions.extend(leaves.map(|rdd| Call { line: rdds[rdd].line, action: Action::Count, rdd, times: 1 }));
        }
        Ok(Self { source: SourceFile { name: draft.name.clone(), text: draft.text.clone() }, rdds, actions })
    }
}

/// `counts` holds the partitions of each RDD so far, where the tables alone settle them.
fn read_step(table: &Node, line: u32, names: &Names<'_>, counts: &mut Vec<Option<u32>>) -> Result<Step, Diagnostic> {
    table.only("[[rdd]] key", keys::RDD)?;
    let parents = table.each("parents").iter().map(|parent| known(parent, names)).collect::<Result<Vec<_>, _>>()?;
    let named = table.read("operator", |name| spelt(name, "operator", &OPERATORS))?;
    let (name, operator) = named.unwrap_or(if parents.is_empty() { OPERATORS[0] } else { OPERATORS[2] });
    let (fewest, most, wanted) = operator.parents();
    if !(fewest..=most).contains(&parents.len()) {
        let place = &table.get("parents").or(table.get("operator")).unwrap_or(table).place;
        let help = "list the RDDs above that it reads, as in parents = [\"A\"], or choose another operator";
        return Err(place.error(format!("{name} takes {wanted}")).help(help));
    }

    let partitions = table.read("partitions", |count| count.whole(1..=MAX_PARTITIONS))?;
    if matches!(operator, Operator::Coalesce | Operator::Repartition) {
        table.required("partitions", "2")?;
    }
    let given: Option<Vec<_>> = parents.iter().map(|&parent| counts[parent]).collect();
    let count = match (operator, given.as_deref()) {
        (Operator::File | Operator::Parallelize, _) => partitions.or(Some(DEFAULT_PARTITIONS)),
        // These may get fewer than they ask for.
        (Operator::Coalesce | Operator::SortByKey, _) => None,
        (_, Some(&[only])) if operator.inherits_partitions() || partitions.is_none() => Some(only),
        _ => partitions.filter(|_| !operator.inherits_partitions()),
    };
    if let Some(node) = table.get("partitions").filter(|_| operator.inherits_partitions() && count != partitions) {
        let whose =
            count.map_or("the partitions that it reads".into(), |count| format!("its parent's {count} partitions"));
        let message = format!("{name} is narrow, so it has {whose}");
        return Err(node.place.error(message).help("remove this line, or add a repartition or a coalesce"));
    }
    counts.push(count);

    let level = |node: &Node| {
        let text = node.text()?;
        text.parse().map_err(|_| node.place.unknown("storage level", text, StorageLevel::ALL.map(|it| it.to_string())))
    };
    Ok(Step {
        name: table.required("name", "\"A\"")?.string()?,
        line,
        operator: (name, operator),
        parents,
        partitions,
        size: table.read("size", size)?,
        level: table.read("storage_level", level)?,
        checkpoint: table.read("checkpoint", Node::flag)?.unwrap_or(false),
    })
}

fn known(name: &Node, names: &Names<'_>) -> Result<usize, Diagnostic> {
    let text = name.text()?;
    names.get(text).copied().ok_or_else(|| {
        let mut above: Vec<_> = names.iter().collect();
        above.sort_by_key(|(_, index)| **index);
        name.place.unknown("earlier RDD named", text, above.into_iter().map(|(name, _)| name))
    })
}

/// Takes Python's spelling and Rust's: `reduceByKey` or `reduce_by_key`.
fn spelt<T: Copy>(name: &Node, what: &str, choices: &[(&'static str, T)]) -> Result<(&'static str, T), Diagnostic> {
    let text = name.text()?;
    let plain = text.replace(['_', '-'], "");
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(&plain));
    found.copied().ok_or_else(|| name.place.unknown(what, text, choices.iter().map(|(known, _)| known)))
}
