//! A table's layout: its dialect, its header and its columns.
//!
//! The first lines of the input settle it, once, on the driver. Every task then reads rows the same way.
//! What could be read in two ways is refused, with the setting or the edit that decides it.

use std::{borrow::Cow, collections::BTreeSet};

use super::{
    dialect::{Dialect, Fields, is_hashtag, is_row, most},
    header::{self, Column, Headings, MOST_HEADINGS, has_number, means, plain, same},
};
use crate::{
    units::{Diagnostic, clipped},
    workloads::Args,
};

/// How many rows settle the layout.
pub(super) const HEAD_ROWS: usize = 1_000;
/// How many columns a message names.
const MOST_NAMED: usize = 8;
const ROW_NUMBERS: [&str; 7] = ["", "id", "index", "row", "no", "rownames", "unnamed0"];
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "mean", "average"];

/// What a workload reads from which columns.
pub(super) type Roles = Vec<(&'static str, Vec<usize>)>;

#[derive(Debug)]
pub(super) struct Table {
    dialect: Dialect,
    /// The lines above the data. A folder's files may each repeat them.
    pub headings: Vec<String>,
    /// Empty if there is no header.
    names: Vec<String>,
    /// All that a header may call the workload's columns.
    usual_names: Vec<&'static str>,
    /// The columns of `input.columns`, in its order.
    pub chosen: Vec<usize>,
    /// Whether `#word` stands in a later column, which shows that it is data at the start of a line too.
    has_hashtags: bool,
    /// What a row should hold.
    holds: &'static str,
    /// The first line of data.
    pub first_line: Option<String>,
    /// The first rows of data.
    pub head: Vec<Vec<String>>,
    pub width: usize,
}

impl Table {
    /// `lines` are the first for which [`is_row`] holds. An error comes with the line at fault.
    pub fn new<'a>(lines: &'a [String], columns: &[Column], args: &Args) -> Result<Self, (&'a str, Diagnostic)> {
        // Titles need not look like the table, so the later rows decide.
        let later = &lines[(lines.len() / 2).min(MOST_HEADINGS)..];
        let dialect = Dialect::detect(lines, later, columns.len());
        let width = usual_width(dialect, later, lines);
        let split = |line| Vec::from_iter(dialect.split(line, width).into_iter().map(Cow::into_owned));
        let (lines, mut head): (Vec<&str>, Vec<_>) = (lines.iter().map(|line| (line.as_str(), split(line))))
            .filter(|(line, row)| row.len() == width || !is_hashtag(line.trim_start()))
            .unzip();

        let is_markup =
            |text: String| text.starts_with('{') && text.contains(':') || text.starts_with('<') && text.contains("</");
        if args.columns.is_empty() && most(&head, |row| is_markup(row.concat())) {
            let fix = format!("save it as CSV, with {}", args.holds);
            return Err((lines[0], Diagnostic::new("this looks like JSON or XML").help(fix)));
        }
        let (count, is_named) = match header::find(&head, width, dialect.separator, columns, args) {
            Headings::Named(count) => (count, true),
            Headings::Unnamed(count) => (count, false),
            Headings::Unclear => {
                let fix = "add --set input.header=true if it names the columns, or input.header=false if it is data";
                return Err((lines[0], Diagnostic::new("this row could be a header or data").help(fix)));
            }
        };
        let mut names = head.drain(..count).next_back().unwrap_or_default();
        // R leaves the column of row names out of its header.
        if names.len() != width && (is_named || names.len() > 1 && names.len() + 1 == width) {
            let problem = format!("this header has {} names, and the rows have {width} fields", names.len());
            let fix = "give every column a name, or start the line with `# ` if it is a title";
            return Err((lines[count - 1], Diagnostic::new(problem).help(fix)));
        } else if names.len() != width {
            names.clear();
        }
        let mut table = Self {
            dialect,
            headings: lines[..count].iter().map(|&line| line.into()).collect(),
            names,
            usual_names: columns.concat(),
            chosen: Vec::new(),
            has_hashtags: head.iter().flat_map(|row| row.iter().skip(1)).any(|field| is_hashtag(field)),
            holds: args.holds,
            first_line: lines.get(count).map(|&line| line.into()),
            head,
            width,
        };
        if let [first, ..] = lines[count..] {
            table.chosen = table.choose(&args.columns).map_err(|problem| (first, problem))?;
        }
        if columns.is_empty() && table.ends_with_sums() {
            return Err((lines[lines.len() - 1], row_of_totals().help("remove it, or move it up if it is data")));
        }
        Ok(table)
    }

    fn choose(&self, asked: &[String]) -> Result<Vec<usize>, Diagnostic> {
        let find = |wanted: &String| {
            // By number first, since pandas' names for columns are numbers from 0.
            let numbered = wanted.parse::<usize>().ok().and_then(|it| it.checked_sub(1)).filter(|&at| at < self.width);
            numbered.or_else(|| self.names.iter().position(|name| same(name, wanted))).ok_or_else(|| {
                let fix = format!("choose input.columns from {}", self.list(&Vec::from_iter(0..self.width)));
                Diagnostic::new(format!("there is no column `{}`", clip(wanted))).help(fix)
            })
        };
        let chosen: Vec<usize> = asked.iter().map(find).collect::<Result<_, _>>()?;
        if BTreeSet::from_iter(&chosen).len() < chosen.len() {
            return Err(Diagnostic::new("input.columns has a column twice").help("name each once"));
        }
        Ok(chosen)
    }

    /// As a spreadsheet does whose totals have no label.
    fn ends_with_sums(&self) -> bool {
        let Some((last, above @ [_, _, _, ..])) = self.head.split_last() else { return false };
        let value = |row: &Vec<String>, at: usize| row.get(at).and_then(|field| field.parse::<f64>().ok());
        let is_sum = |(at, total): (usize, f64)| {
            let sum: f64 = above.iter().filter_map(|row| value(row, at)).sum();
            (sum - total).abs() < 1e-9 * total.abs()
        };
        let totals = Vec::from_iter((0..self.width).filter_map(|at| Some((at, value(last, at)?))));
        totals.len() > 1 && totals.into_iter().all(is_sum)
    }

    /// Such as "columns `Age`, `Income`", or without a header, "columns 2, 3".
    pub fn list(&self, places: &[usize]) -> String {
        let name = |&at: &usize| match self.names.get(at).filter(|name| !name.is_empty()) {
            Some(name) => format!("`{}`", clip(name)),
            None => (at + 1).to_string(),
        };
        let names = Vec::from_iter(places.iter().take(MOST_NAMED).map(name)).join(", ");
        match places.len() {
            1 => format!("column {names}"),
            ..=MOST_NAMED => format!("columns {names}"),
            count => format!("columns {names} and {} more", count - MOST_NAMED),
        }
    }

    /// Tells the user which columns are read as what.
    pub fn describe(&self, roles: &Roles) -> Result<String, Diagnostic> {
        let mut is_read = vec![false; self.width];
        roles.iter().flat_map(|(_, places)| places).for_each(|&at| is_read[at] = true);
        if self.chosen.iter().any(|&at| !is_read[at]) {
            return Err(
                Diagnostic::new("input.columns names too many").help(format!("this workload reads {}", self.holds))
            );
        }
        let read = roles.iter().map(|(role, places)| format!("the {role} from {}", self.list(places)));
        let read = Vec::from_iter(read).join(" and ");
        Ok(match Vec::from_iter((0..self.width).filter(|&at| !is_read[at])) {
            rest if rest.is_empty() => format!("read {read}"),
            rest => format!("read {read}, and left out {} (input.columns chooses)", self.list(&rest)),
        })
    }

    pub fn has_header(&self) -> bool {
        !self.names.is_empty()
    }

    /// Where the header puts a column.
    pub fn named(&self, column: Column) -> Option<usize> {
        let find = |fits: fn(&str, &str) -> bool| {
            column.iter().find_map(|known| self.names.iter().position(|name| fits(name, known)))
        };
        find(same).or_else(|| find(means)).filter(|at| !self.chosen.contains(at))
    }

    /// Where each column is: where the user or the header says, or else in the first place left.
    /// `other` is known to hold something else.
    pub fn places<const N: usize>(&self, columns: [Column; N], other: Option<usize>) -> Result<[usize; N], Diagnostic> {
        let names = columns.map(|column| column[0]).join(", ");
        if self.width < N {
            let fix = "put spaces, tabs or commas between them";
            return Err(Diagnostic::new(format!("a row needs {N} fields ({names})")).help(fix));
        }
        let known: [_; N] = std::array::from_fn(|at| self.chosen.get(at).copied().or_else(|| self.named(columns[at])));
        let unknown = known.iter().filter(|place| place.is_none()).count();
        let mut free = Vec::from_iter((0..self.width).filter(|&at| !known.contains(&Some(at)) && other != Some(at)));
        if free.len() > unknown {
            free.retain(|&at| !self.is_row_number(at));
        }
        if free.len() < unknown || unknown > 0 && free.len() > unknown && self.has_header() {
            let fix = format!("set input.columns to {N} of {}", self.list(&Vec::from_iter(0..self.width)));
            return Err(Diagnostic::new(format!("the header does not say where to find the {names}")).help(fix));
        }
        Ok(known.map(|place| place.unwrap_or_else(|| free.remove(0))))
    }

    pub fn is_row_number(&self, at: usize) -> bool {
        at == 0 && self.names.first().is_some_and(|name| ROW_NUMBERS.contains(&plain(name).as_str()))
    }

    /// Such as `CustomerID` or `user_id`, but not `acid`.
    pub fn is_id(&self, at: usize) -> bool {
        let ends_in_id = |name: &String| {
            let stem = |ending| name.strip_suffix(ending).map(|stem: &str| stem.chars().next_back().unwrap_or(' '));
            stem("id").is_some_and(|last| !last.is_alphabetic())
                || stem("ID").or(stem("Id")).is_some_and(|last| !last.is_uppercase())
        };
        self.is_row_number(at) || self.names.get(at).is_some_and(ends_in_id)
    }

    pub fn holds_numbers(&self, at: usize) -> bool {
        let filled: Vec<_> =
            self.head.iter().filter(|row| row.get(at).is_some_and(|field| !field.is_empty())).collect();
        most(&filled, |row| has_number(row, at))
    }

    /// A line's fields, or `None` if it holds no data.
    pub fn row<'a>(&self, line: &'a str) -> Result<Option<Fields<'a>>, Diagnostic> {
        if !is_row(line) || self.headings.iter().any(|heading| heading == line) {
            return Ok(None);
        }
        check_utf_8(line)?;
        let fields = self.dialect.split(line, self.width);
        let starts_with_hashtag = is_hashtag(line.trim_start());
        if starts_with_hashtag && fields.len() != self.width {
            return Ok(None);
        }
        if starts_with_hashtag && !self.has_hashtags {
            let problem = format!("{:?} could be data or the start of a comment", clip(&fields[0]));
            return Err(Diagnostic::new(problem).help("put a space after the # of a comment, or quote the field"));
        }
        if self.dialect.leaves_quote_open(line) {
            return Err(Diagnostic::new("a quote is not closed").help("keep each quoted field on one line"));
        }
        if fields.len() != self.width {
            let count = format!("{} field{}", fields.len(), if fields.len() == 1 { "" } else { "s" });
            return Err(Diagnostic::new(format!("this row has {count} where the others have {}", self.width)).help(
                format!(
                    "write {}. Quote a field that holds a separator, and start a line with `# ` if it is no data",
                    self.holds
                ),
            ));
        }
        if let Some(at) = label_of_totals(&fields).filter(|at| !self.chosen.contains(at)) {
            let fix = format!("remove it, or if column {} is data, name it in input.columns", at + 1);
            return Err(row_of_totals().help(fix));
        }
        // The next file of a folder may begin with a header of its own.
        let names = || self.names.iter().map(String::as_str).chain(self.usual_names.iter().copied());
        let is_name = |field: &Cow<str>| names().any(|name| name.eq_ignore_ascii_case(field));
        let has_word = || fields.iter().any(|field| field.starts_with(char::is_alphabetic));
        if self.names.len() < 2 || !fields.iter().all(is_name) || !has_word() {
            Ok(Some(fields))
        } else if self.names.iter().zip(&fields).all(|(name, field)| name.eq_ignore_ascii_case(field)) {
            Ok(None)
        } else {
            let fix = format!("make it `{}`, with its columns in that order", clip(&self.names.join(",")));
            Err(Diagnostic::new("this header is not the first file's").help(fix))
        }
    }
}

/// The number of fields in most of the later rows, without columns at the end that are always empty.
fn usual_width(dialect: Dialect, later: &[String], all: &[String]) -> usize {
    let rows = Vec::from_iter(all.iter().map(|line| dialect.split(line, usize::MAX)));
    let later = &rows[all.len() - later.len()..];
    let votes = |rows: &[Fields], width| rows.iter().filter(|row| row.len() == width).count();
    let widths = BTreeSet::from_iter(later.iter().map(Fields::len)).into_iter();
    let width = widths.max_by_key(|&width| (votes(later, width), votes(&rows, width))).unwrap_or(0);
    let filled = rows.iter().filter_map(|row| row.iter().rposition(|field| !field.is_empty()));
    width.min(filled.max().map_or(0, |last| last + 1))
}

/// The column in which a row of numbers starts with a word such as "Total".
fn label_of_totals(fields: &Fields) -> Option<usize> {
    let at = fields.iter().position(|field| !field.is_empty())?;
    let is_label = TOTALS.iter().any(|word| word.eq_ignore_ascii_case(fields[at].trim_end_matches(':')));
    (is_label && fields.iter().any(|field| field.parse::<f64>().is_ok())).then_some(at)
}

fn row_of_totals() -> Diagnostic {
    Diagnostic::new("this looks like a row of totals")
}

/// Reading turns all bytes that are not UTF-8 into one character, which would make different names the same.
pub(super) fn check_utf_8(line: &str) -> Result<(), Diagnostic> {
    if line.is_ascii() || !line.contains(char::REPLACEMENT_CHARACTER) { Ok(()) } else { Err(not_utf_8()) }
}

pub(super) fn not_utf_8() -> Diagnostic {
    Diagnostic::new("this is not UTF-8 text").help("save it as UTF-8 text or CSV")
}

pub(super) fn clip(text: &str) -> String {
    clipped(text, 80)
}
