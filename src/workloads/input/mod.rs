//! What the workloads read: the user's file if there is one, and otherwise generated text of the same form.
//!
//! Both go through the same parser. A row that cannot be read ends the run, with its file and line.

mod generate;
mod ruler;
mod source;
mod table;

use std::sync::Arc;

pub use generate::Graph;
pub use ruler::Ruler;
pub use source::{Batches, Rows};
use source::{Head, lines, rows};
use table::{Column, Fields, Table, number};

use super::{Args, Param};
use crate::{
    api::{Context, Rdd, Result, Text},
    record,
};

pub const TEXT: &str = "any text";
pub const LOG: &str = "a log, one message a line";
pub const NAMES: &str = "a name a row";
pub const LINKS: &str = "a link a row: source, target";
pub const ROADS: &str = "an edge a row: source, target and, if not 1, its length";
pub const POINTS: &str = "a point a row: its coordinates";
pub const LABELLED_POINTS: &str = "a point a row: its label (1 and 0, or 1 and -1) and its coordinates";
pub const PAGE_VIEWS: &str = "a page a row: project, title, views";

/// Workloads that read points have this parameter.
pub const DIMENSIONS: Param = Param::count("dimensions", 10, [1, 1_000], "the coordinates of a generated point");

/// Workloads that walk a graph have this one. See [`start`].
pub const START: Param = Param::text("start", "", "the vertex to start from; the first row's source if empty");

pub const fn skew(default: f64) -> Param {
    Param::number("skew", default, [0.0, 10.0], "how unevenly generated links choose their targets; 0 is evenly")
}

const SOURCE: Column = &["source", "src", "from", "fromnodeid", "sourceid", "node1", "origin"];
const TARGET: Column = &["target", "dst", "to", "tonodeid", "targetid", "node2", "destination", "dest"];
const LENGTH: Column = &["length", "weight", "distance", "cost"];
const LABEL: Column = &["label", "class", "target", "outcome"];
const NAME: Column = &["name", "names", "firstname"];
const PROJECT: Column = &["project", "domain", "domaincode", "language"];
const TITLE: Column = &["title", "page", "pagetitle"];
const VIEWS: Column = &["views", "countviews", "count", "requests"];

pub type Point = Arc<[f64]>;

#[derive(Clone, Debug)]
pub struct PageViews {
    pub project: Text,
    pub title: Text,
    pub views: u64,
}
record!(PageViews { project, title, views });

/// Lines of prose.
#[track_caller]
pub fn text(sc: &Context, args: &Args) -> Result<Rdd<Text>> {
    lines(sc, args, &|row| row.words())
}

/// Lines of prose that arrive in `count` batches.
pub fn text_batches<'a>(sc: &'a Context, args: &Args, count: u32) -> Result<Batches<'a>> {
    Batches::new(sc, args, count, &|row| row.words())
}

/// Lines of a log. Generated ones hold a level, a component, a message and a time, with tabs between them.
#[track_caller]
pub fn log(sc: &Context, args: &Args) -> Result<Rdd<Text>> {
    lines(sc, args, &|row| row.log())
}

/// A list of names, or a table's column of them.
#[track_caller]
pub fn names(sc: &Context, args: &Args) -> Result<Rdd<Text>> {
    let names = rows(sc, args, &|row| row.name(), &[NAME], Head::First, |table| {
        let [name] = table.places([NAME])?;
        Ok(move |row: &Fields| filled(row, name, NAME))
    });
    Ok(names?.rdd)
}

/// Lines in no order.
#[track_caller]
pub fn unsorted(sc: &Context, args: &Args) -> Result<Rdd<Text>> {
    lines(sc, args, &|row| row.sort_record())
}

/// Pairs of source and target.
#[track_caller]
pub fn links(sc: &Context, args: &Args) -> Result<Rdd<(Text, Text)>> {
    Ok(graph(sc, args, Graph::DEFAULT)?.rdd)
}

/// As [`links`], with the shape to generate.
#[track_caller]
pub fn graph(sc: &Context, args: &Args, shape: Graph) -> Result<Rows<(Text, Text)>> {
    rows(sc, args, &|row| row.link(shape), &[SOURCE, TARGET], Head::First, |table| {
        let places = table.places([SOURCE, TARGET])?;
        Ok(move |row: &Fields| ends(row, places))
    })
}

/// Each edge's source, then its target and length.
#[track_caller]
pub fn roads(sc: &Context, args: &Args) -> Result<Rows<(Text, (Text, f64))>> {
    rows(sc, args, &|row| row.road(), &[SOURCE, TARGET], Head::First, |table| {
        let places = table.places([SOURCE, TARGET])?;
        let length = table.places([SOURCE, TARGET, LENGTH]).ok().map(|[.., length]| length);
        Ok(move |row: &Fields| {
            let (source, target) = ends(row, places)?;
            match length.map_or(Ok(1.0), |at| number(&row[at]))? {
                ..0.0 => Err("a length cannot be negative; write 0 or more".into()),
                length => Ok((source, (target, length))),
            }
        })
    })
}

/// The columns that hold numbers. Generated points lie in `clusters` clouds.
///
/// Their `head` is drawn from all of a file, which may be sorted by class.
#[track_caller]
pub fn points(sc: &Context, args: &Args, clusters: u32) -> Result<Rows<Point>> {
    let dimensions = args.count("dimensions");
    rows(sc, args, &|row| row.point(dimensions, clusters), &[], Head::Spread, |table| {
        let places = coordinates(table, table.named(LABEL))?;
        Ok(move |row: &Fields| places.iter().map(|&at| number(&row[at])).collect())
    })
}

/// Labels of 1 or -1, with their points. Their `head` is as that of [`points`].
#[track_caller]
pub fn labelled_points(sc: &Context, args: &Args) -> Result<Rows<(f64, Point)>> {
    let dimensions = args.count("dimensions");
    if args.path.is_none() && args.flag("binary") {
        return source::binary(sc, args, |row| row.draw_labelled_point(dimensions));
    }
    rows(sc, args, &|row| row.labelled_point(dimensions), &[], Head::Spread, |table| {
        let [first] = table.places([LABEL])?;
        let labels = |at: &usize| table.head.iter().all(|row| row.get(*at).is_none_or(|field| label(field).is_ok()));
        // Spark's and LIBSVM's files put the label first, and most spreadsheets last.
        let unnamed = || [table.named(&["y"]), Some(first), Some(table.width - 1)].into_iter().flatten().find(labels);
        let at = table.named(LABEL).or_else(unnamed).unwrap_or(first);
        let places = coordinates(table, Some(at))?;
        Ok(move |row: &Fields| {
            Ok((label(&row[at])?, places.iter().map(|&at| number(&row[at])).collect::<Result<_, _>>()?))
        })
    })
}

#[track_caller]
pub fn page_views(sc: &Context, args: &Args) -> Result<Rows<PageViews>> {
    rows(sc, args, &|row| row.page_views(), &[PROJECT, TITLE, VIEWS], Head::First, |table| {
        let [project, title, views] = table.places([PROJECT, TITLE, VIEWS])?;
        Ok(move |row: &Fields| match number(&row[views])? {
            count @ 0.0..=4e9 if count.fract() == 0.0 => Ok(PageViews {
                project: filled(row, project, PROJECT)?,
                title: filled(row, title, TITLE)?,
                views: count as u64,
            }),
            count => Err(format!("{count} is no count of views; write a whole number from 0 to 4000000000")),
        })
    })
}

pub fn start(args: &Args, first: &Text) -> Text {
    Some(args.text("start")).filter(|start| !start.is_empty()).map_or_else(|| first.clone(), Text::new)
}

fn ends(row: &Fields, [source, target]: [usize; 2]) -> Result<(Text, Text), String> {
    Ok((filled(row, source, SOURCE)?, filled(row, target, TARGET)?))
}

fn filled(row: &Fields, at: usize, column: Column) -> Result<Text, String> {
    match &*row[at] {
        "" => Err(format!("the {} is missing; fill it in, or remove the row", column[0])),
        field => Ok(Text::new(field)),
    }
}

fn label(field: &str) -> Result<f64, String> {
    match (number(field), field.to_lowercase().as_str()) {
        (Ok(1.0), _) | (_, "true" | "yes") => Ok(1.0),
        (Ok(0.0 | -1.0), _) | (_, "false" | "no") => Ok(-1.0),
        _ => Err(format!(
            "{:?} is no label; put 1 and 0, or 1 and -1, in the first or last column, or in one named label",
            table::clip(field)
        )),
    }
}

fn coordinates(table: &Table, label: Option<usize>) -> Result<Vec<usize>, String> {
    let wanted = |&at: &usize| Some(at) != label && !table.is_row_number(at) && table.holds_numbers(at);
    match Vec::from_iter((0..table.width).filter(wanted)) {
        places if places.is_empty() => {
            Err("no column holds coordinates; write each point as numbers, like 1.5 -2".into())
        }
        places => Ok(places),
    }
}
