//! What the workloads read: the user's file if there is one, and otherwise generated text of the same form.
//!
//! Both go through the same parser. A row that cannot be read ends the run, with its file and line.

mod dialect;
mod generate;
mod header;
mod ruler;
mod source;
mod table;

use std::{collections::BTreeSet, sync::Arc};

use dialect::Fields;
pub use generate::Graph;
use header::Column;
pub use ruler::Ruler;
pub use source::{Batches, Rows, generated_blocks};
use source::{Head, lines, rows};
use table::{Roles, Table, clip};

use super::{Args, Param};
use crate::{
    api::{Context, Rdd, Result, Text},
    record,
    units::Diagnostic,
};

pub const TEXT: &str = "any text";
pub const LOG: &str = "a log, one message a line";
pub const NAMES: &str = "a name a row";
pub const LINKS: &str = "a link a row: source, target";
pub const ROADS: &str = "an edge a row: source, target and, if not 1, its length";
pub const POINTS: &str = "a point a row: its coordinates";
pub const LABELLED_POINTS: &str = "a point a row: its label (1 and 0, or 1 and -1) and its coordinates";
pub const PAGE_VIEWS: &str = "a page a row: project, title, views";

/// Whether input of this form has columns.
pub fn is_table(form: &str) -> bool {
    !["", TEXT, LOG].contains(&form)
}

/// Workloads that read points have this parameter.
pub const DIMENSIONS: Param = Param::count("dimensions", 10, [1, 1_000], "the coordinates of a generated point");

/// Workloads that walk a graph have this one. See [`start`].
pub const START: Param = Param::text("start", "", "the vertex to start from; the first row's source if empty");

pub const fn skew(default: f64) -> Param {
    Param::number("skew", default, [0.0, 10.0], "how unevenly generated links choose their targets; 0 is evenly")
}

const SOURCE: Column = &["source", "src", "from", "node1", "origin"];
const TARGET: Column = &["target", "dst", "to", "node2", "destination", "dest"];
const LENGTH: Column = &["length", "weight", "distance", "cost", "miles", "km"];
const LABEL: Column = &["label", "class", "target", "outcome"];
const NAME: Column = &["name", "names", "firstname", "givenname", "fullname", "lastname", "surname"];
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
        let [name] = table.places([NAME], None)?;
        Ok((roles(&[NAME], &[name]), move |row: &Fields| filled(row, name, NAME)))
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
        let places = link_places(table)?;
        Ok((roles(&[SOURCE, TARGET], &places), move |row: &Fields| ends(row, places)))
    })
}

/// Each edge's source, then its target and length.
#[track_caller]
pub fn roads(sc: &Context, args: &Args) -> Result<Rows<(Text, (Text, f64))>> {
    rows(sc, args, &|row| row.road(), &[SOURCE, TARGET], Head::First, |table| {
        let places = link_places(table)?;
        let length = length_place(table, places)?;
        Ok((roles(&[SOURCE, TARGET, LENGTH], &[&places, length.as_slice()].concat()), move |row: &Fields| {
            let (source, target) = ends(row, places)?;
            match length.map_or(Ok(1.0), |at| number(&row[at]))? {
                ..0.0 => Err(Diagnostic::new("a length cannot be negative").help("write 0 or more")),
                length => Ok((source, (target, length))),
            }
        }))
    })
}

/// The columns that hold numbers. Generated points lie in `clusters` clouds.
///
/// Their `head` is drawn from all of a file, which may be sorted by class.
#[track_caller]
pub fn points(sc: &Context, args: &Args, clusters: u32) -> Result<Rows<Point>> {
    let dimensions = args.count("dimensions");
    rows(sc, args, &|row| row.point(dimensions, clusters), &[], Head::Spread, |table| {
        let places = coordinates(table, &table.chosen, table.named(LABEL))?;
        Ok((vec![("coordinates", places.clone())], move |row: &Fields| point(row, &places)))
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
        let at = label_place(table)?;
        let places = coordinates(table, table.chosen.get(1..).unwrap_or_default(), Some(at))?;
        let roles = vec![("label", vec![at]), ("coordinates", places.clone())];
        Ok((roles, move |row: &Fields| Ok((label(&row[at])?, point(row, &places)?))))
    })
}

#[track_caller]
pub fn page_views(sc: &Context, args: &Args) -> Result<Rows<PageViews>> {
    rows(sc, args, &|row| row.page_views(), &[PROJECT, TITLE, VIEWS], Head::First, |table| {
        let places @ [project, title, views] = table.places([PROJECT, TITLE, VIEWS], None)?;
        Ok((roles(&[PROJECT, TITLE, VIEWS], &places), move |row: &Fields| match number(&row[views])? {
            count @ 0.0..=4e9 if count.fract() == 0.0 => Ok(PageViews {
                project: filled(row, project, PROJECT)?,
                title: filled(row, title, TITLE)?,
                views: count as u64,
            }),
            count => Err(Diagnostic::new(format!("{count} is no count of views"))
                .help("write a whole number from 0 to 4000000000")),
        }))
    })
}

pub fn start(args: &Args, first: &Text) -> Text {
    Some(args.text("start")).filter(|start| !start.is_empty()).map_or_else(|| first.clone(), Text::new)
}

fn roles(columns: &[Column], places: &[usize]) -> Roles {
    columns.iter().zip(places).map(|(column, &at)| (column[0], vec![at])).collect()
}

/// Refuses rows that each list a page's neighbours, as `A<tab>B,C` and `1: 2 3` do.
fn link_places(table: &Table) -> Result<[usize; 2], Diagnostic> {
    let places = table.places([SOURCE, TARGET], table.named(LENGTH))?;
    let [sources, targets] =
        places.map(|at| BTreeSet::from_iter(table.head.iter().filter_map(|row| Some(row.get(at)?.as_str()))));
    let is_page = |word: &str| {
        let word = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        sources.contains(word) || word.parse::<u64>().is_ok()
    };
    let joins_targets = |mark: char| {
        !sources.iter().any(|source| source.contains(mark))
            && targets.iter().any(|target| target.contains(mark) && target.split(mark).all(is_page))
    };
    let lists =
        sources.iter().all(|source| source.ends_with(':')) || [',', ';', '|', ' '].into_iter().any(joins_targets);
    if lists && table.chosen.is_empty() {
        let fix = format!("write {LINKS}. To read them as they are, set input.columns");
        return Err(Diagnostic::new("these rows look like lists of neighbours").help(fix));
    }
    Ok(places)
}

/// A header that does not name a length may have a time or a label in its place.
fn length_place(table: &Table, ends: [usize; 2]) -> Result<Option<usize>, Diagnostic> {
    if table.chosen.len() >= 2 {
        return Ok(table.chosen.get(2).copied());
    }
    let other = (0..table.width).find(|&at| !ends.contains(&at) && !table.is_row_number(at));
    match (table.named(LENGTH), other) {
        (None, Some(at)) if table.has_header() => {
            let [source, target, length] = [ends[0] + 1, ends[1] + 1, at + 1];
            Err(Diagnostic::new(format!("{} may not be a length", table.list(&[at]))).help(format!(
                "add --set input.columns={source},{target},{length} if it is, or input.columns={source},{target} for lengths of 1"
            )))
        }
        (named, other) => Ok(named.or(other)),
    }
}

fn label_place(table: &Table) -> Result<usize, Diagnostic> {
    if let Some(at) = table.chosen.first().copied().or_else(|| table.named(LABEL)) {
        return Ok(at);
    }
    let holds_labels = |at: &usize| table.head.iter().all(|row| row.get(*at).is_none_or(|field| label(field).is_ok()));
    let unnamed = Vec::from_iter((0..table.width).filter(|&at| !table.is_id(at)).filter(holds_labels));
    match (table.named(&["y"]).filter(holds_labels), &unnamed[..]) {
        (Some(at), _) | (None, &[at]) => Ok(at),
        (None, []) => Ok((0..table.width).find(|&at| !table.is_id(at)).unwrap_or(0)),
        (None, several) => Err(Diagnostic::new(format!("{} could each be the label", table.list(several)))
            .help(format!("name it, as in --set input.columns={}", several[0] + 1))),
    }
}

fn number(field: &str) -> Result<f64, Diagnostic> {
    let (problem, fix) = match field.parse::<f64>() {
        // Squares and their sums must stay finite.
        Ok(value) if value.abs() <= 1e100 => return Ok(value),
        Ok(value) if value.is_finite() => (format!("{} is too large", clip(field)), "keep it under 1e100"),
        _ if field.is_empty() => ("a number is missing".into(), "fill it in, remove the row"),
        _ => (format!("{:?} is not a number", clip(field)), "write it like -1234.5, with no unit or comma"),
    };
    Err(Diagnostic::new(problem).help(format!("{fix}, or leave its column out with input.columns")))
}

fn point(row: &Fields, places: &[usize]) -> Result<Point, Diagnostic> {
    places.iter().map(|&at| number(&row[at])).collect()
}

fn ends(row: &Fields, [source, target]: [usize; 2]) -> Result<(Text, Text), Diagnostic> {
    Ok((filled(row, source, SOURCE)?, filled(row, target, TARGET)?))
}

fn filled(row: &Fields, at: usize, column: Column) -> Result<Text, Diagnostic> {
    match &*row[at] {
        "" => Err(Diagnostic::new(format!("the {} is missing", column[0])).help("fill it in, or remove the row")),
        field => Ok(Text::new(field)),
    }
}

fn label(field: &str) -> Result<f64, Diagnostic> {
    match (number(field), field.to_lowercase().as_str()) {
        (Ok(1.0), _) | (_, "true" | "yes") => Ok(1.0),
        (Ok(0.0 | -1.0), _) | (_, "false" | "no") => Ok(-1.0),
        _ => Err(Diagnostic::new(format!("{:?} is no label", clip(field)))
            .help("write 1 and 0, or 1 and -1, and if they are in another column, name it in input.columns")),
    }
}

fn coordinates(table: &Table, chosen: &[usize], label: Option<usize>) -> Result<Vec<usize>, Diagnostic> {
    if !chosen.is_empty() {
        return Ok(chosen.to_vec());
    }
    let wanted = |&at: &usize| Some(at) != label && !table.is_id(at) && table.holds_numbers(at);
    match Vec::from_iter((0..table.width).filter(wanted)) {
        places if places.is_empty() => {
            Err(Diagnostic::new("no column holds coordinates").help("write each point as numbers, like 1.5 -2"))
        }
        places => Ok(places),
    }
}
