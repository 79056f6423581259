//! Where a table's data starts, and what the names in its header mean.

use super::dialect::{Separator, most};
use crate::workloads::Args;

/// Titles and column names can take up this many rows.
pub(super) const MOST_HEADINGS: usize = 5;
/// A header may add one to a column's name, as in `Source URL`.
const SUFFIXES: [&str; 8] = ["", "id", "node", "nodeid", "vertex", "page", "url", "name"];

/// A column that a workload reads, by the names that headers give it. The first is the one that messages use.
pub(super) type Column = &'static [&'static str];

/// How many rows lie above the data. The last of them is the header, and any others are titles.
pub(super) enum Headings {
    /// The header has names that the workload or the user knows.
    Named(usize),
    Unnamed(usize),
    /// The first row may be a header or data.
    Unclear,
}

/// `columns` is empty for a workload that reads points.
pub(super) fn find(
    rows: &[Vec<String>],
    width: usize,
    separator: Separator,
    columns: &[Column],
    args: &Args,
) -> Headings {
    let (Some(first), None | Some(true)) = (rows.first(), args.header) else { return Headings::Unnamed(0) };
    let top = || rows.iter().take(MOST_HEADINGS);
    if let Some(at) = top().position(|row| has_known_names(row, columns, args)) {
        return Headings::Named(at + 1);
    }
    let later = &rows[(rows.len() / 2).min(MOST_HEADINGS)..];
    let numeric = Vec::from_iter((0..width).filter(|&at| most(later, |row| has_number(row, at))));
    // A vertex or a project comes up again in other rows, and a column's name does not.
    let recurs = |row: &Vec<String>| {
        let shares_a_field = |other: &Vec<String>| other.iter().any(|field| !field.is_empty() && row.contains(field));
        !columns.is_empty() && rows.iter().any(|other| other != row && other.len() == width && shares_a_field(other))
    };
    let is_words = |row: &&Vec<String>| !numeric.is_empty() && numeric.iter().all(|&at| !has_number(row, at));
    let words = top().take_while(|row| is_words(row) && !(row.len() == width && recurs(row))).count();
    if words > 0 {
        return Headings::Unnamed(words);
    }
    if args.header == Some(true) {
        let is_full = |row: &Vec<String>| row.len() == width && row.last().is_some_and(|name| !name.is_empty());
        return Headings::Named(top().position(is_full).unwrap_or(0) + 1);
    }
    let is_year = |field: &String| field.parse().is_ok_and(|year: u32| (1900..=2100).contains(&year));
    let holds_years = |row: &Vec<String>| numeric.iter().all(|&at| row.get(at).is_some_and(is_year));
    let may_be_header = counts_from_zero(first) && separator != Separator::WhiteSpace
        || holds_years(first) && !most(later, holds_years)
        || !columns.is_empty() && (numeric.is_empty() || numeric.iter().any(|&at| !has_number(first, at)));
    let is_table = rows.len() > 1 && width > 1 && first.len() == width;
    if is_table && may_be_header && !recurs(first) { Headings::Unclear } else { Headings::Unnamed(0) }
}

fn has_known_names(row: &[String], columns: &[Column], args: &Args) -> bool {
    let is_known = |name: &&String| columns.iter().flat_map(|column| *column).any(|known| means(name, known));
    let is_asked = |name: &String| name.parse::<usize>().is_err() && args.columns.iter().any(|it| same(it, name));
    row.iter().filter(is_known).count() >= columns.len().clamp(1, 2)
        || row.iter().any(is_asked)
        || row.split_first().is_some_and(|(index, names)| index.is_empty() && counts_from_zero(names))
}

/// As pandas names columns that have no names.
fn counts_from_zero(row: &[String]) -> bool {
    row.len() > 1 && row.iter().enumerate().all(|(at, name)| *name == at.to_string())
}

/// Also true of a number that is badly written, which must be reported and not taken for a column's name.
pub(super) fn has_number(row: &[String], at: usize) -> bool {
    row.get(at)
        .is_some_and(|field| field.contains(|c: char| c.is_ascii_digit()) && !field.starts_with(char::is_alphabetic))
}

pub(super) fn means(name: &str, known: &str) -> bool {
    plain(name).strip_prefix(known).is_some_and(|rest| SUFFIXES.contains(&rest))
}

pub(super) fn same(name: &str, other: &str) -> bool {
    !name.is_empty() && plain(name) == plain(other)
}

/// In lower case, with only its letters and digits.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
