//! Rows of fields, as people save them: with spaces, tabs, commas or semicolons, quotes, comments and a header.
//!
//! The first lines of the input settle its layout, once, on the driver. Every task then reads rows the same way.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::units::clipped;

/// How many rows settle the layout.
pub(super) const HEAD_ROWS: usize = 1_000;
/// Titles and column names can take up this many rows.
const MOST_HEADINGS: usize = 5;
const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];
/// What a spreadsheet saves for a formula that failed. Each starts as a comment does.
const FAILED_CELLS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
pub(super) const NOT_UTF_8: &str = "this is not UTF-8 text; save it as UTF-8 text or CSV";

pub(super) type Fields<'a> = SmallVec<[Cow<'a, str>; 4]>;

/// A column that a workload reads, by the names that headers give it. The first is the one that messages use.
pub(super) type Column = &'static [&'static str];

#[derive(Debug, Default)]
pub(super) struct Table {
    /// `None` is any run of white space.
    separator: Option<char>,
    /// One value a line, of which any spaces are part.
    is_list: bool,
    /// The rows above the data. A folder's files may each repeat them.
    headings: Vec<String>,
    /// From the header, in lower case with only letters and digits. Empty if there is no header.
    pub names: Vec<String>,
    /// The first rows of data.
    pub head: Vec<Vec<String>>,
    pub width: usize,
}

/// Whether a line holds anything but a comment or empty cells.
pub(super) fn is_row(line: &str) -> bool {
    let text = line.trim_start();
    let hashed = text.starts_with('#') && !FAILED_CELLS.iter().any(|cell| text.starts_with(cell));
    let comment = hashed || text.starts_with("% ") || text.starts_with("%%") || text == "%";
    !comment && text.chars().any(|letter| !letter.is_whitespace() && letter != '"' && !SEPARATORS.contains(&letter))
}

/// Reading turns all bytes that are not UTF-8 into one character, which would make different names the same.
pub(super) fn is_garbled(line: &str) -> bool {
    !line.is_ascii() && line.contains(char::REPLACEMENT_CHARACTER)
}

pub(super) fn number(field: &str) -> Result<f64, String> {
    match field.parse::<f64>() {
        // Squares and their sums must stay finite.
        Ok(value) if value.abs() <= 1e100 => Ok(value),
        Ok(value) if value.is_finite() => Err(format!("{} is too large; the limit is 1e100", clip(field))),
        _ if field.is_empty() => Err("a number is missing; fill it in, or remove the row".into()),
        _ => Err(format!("{:?} is not a number; write it like -1234.5, with no unit or comma", clip(field))),
    }
}

pub(super) fn clip(text: &str) -> String {
    clipped(text, 80)
}

impl Table {
    /// `rows` are the first lines for which [`is_row`] holds.
    pub fn new(rows: &[String], columns: &[Column]) -> Self {
        // Titles need not hold the separator, so the later rows choose it.
        let later = &rows[(rows.len() / 2).min(MOST_HEADINGS)..];
        let separator = SEPARATORS.into_iter().find(|&mark| most(later, |row| row.contains(mark)));
        let is_list = separator.is_none() && columns.len() == 1;
        let mut table = Self { separator: separator.or(is_list.then_some('\t')), is_list, ..Self::default() };
        table.head = rows.iter().map(|row| table.split(row).into_iter().map(Cow::into_owned).collect()).collect();
        let later = &table.head[rows.len() - later.len()..];
        let mut widths: Vec<usize> = later.iter().map(Vec::len).collect();
        widths.sort_unstable();
        table.width = widths.get(widths.len() / 2).copied().unwrap_or(0);

        let numeric: Vec<usize> = (0..table.width).filter(|&at| most(later, |row| is_numeric(row, at))).collect();
        let is_header = |row: &[String]| {
            let known = |name: &&String| columns.iter().any(|column| column.contains(&plain(name).as_str()));
            row.iter().filter(known).count() >= columns.len().clamp(1, 2)
        };
        let is_wordy = |row: &[String]| !numeric.is_empty() && numeric.iter().all(|&at| !has_number(row, at));
        let named = table.head.iter().take(MOST_HEADINGS).position(|row| is_header(row)).map(|at| at + 1);
        let wordy = || table.head.iter().take(MOST_HEADINGS).take_while(|row| is_wordy(row)).count();
        let headings = named.unwrap_or_else(wordy);
        table.headings = rows[..headings].to_vec();
        // A rule of dashes may lie under the header.
        let has_names = |row: &Vec<String>| row.iter().any(|name| !plain(name).is_empty());
        let header = table.head.drain(..headings).rfind(has_names).filter(|header| header.len() == table.width);
        table.names = header.iter().flatten().map(|name| plain(name)).collect();
        table
    }

    /// Where the header puts a column.
    pub fn named(&self, column: Column) -> Option<usize> {
        column.iter().find_map(|wanted| self.names.iter().position(|name| name == wanted))
    }

    /// Where each column is: where the header says, or else in the first place left. A row number is passed over.
    pub fn places<const N: usize>(&self, columns: [Column; N]) -> Result<[usize; N], String> {
        if self.width < N {
            let names = columns.map(|column| column[0]).join(", ");
            return Err(format!("a row needs {N} fields ({names}); put spaces, tabs or commas between them"));
        }
        let named = columns.map(|column| self.named(column));
        let mut free = (0..).filter(|&at| !(named.contains(&Some(at)) || self.width > N && self.is_row_number(at)));
        Ok(named.map(|place| place.or_else(|| free.next()).unwrap_or(0)))
    }

    pub fn is_row_number(&self, at: usize) -> bool {
        at == 0 && self.names.first().is_some_and(|name| ["", "id", "index", "row"].contains(&name.as_str()))
    }

    pub fn holds_numbers(&self, at: usize) -> bool {
        let filled: Vec<_> =
            self.head.iter().filter(|row| row.get(at).is_some_and(|field| !field.is_empty())).collect();
        most(&filled, |row| has_number(row, at))
    }

    /// A line's fields, or `None` if it holds no data.
    pub fn row<'a>(&self, line: &'a str) -> Result<Option<Fields<'a>>, String> {
        if !is_row(line) || self.headings.iter().any(|heading| heading == line) {
            return Ok(None);
        }
        if is_garbled(line) {
            return Err(NOT_UTF_8.into());
        }
        let fields = self.split(line);
        if fields.len() == self.width {
            return Ok(Some(fields));
        }
        Err(format!(
            "this row has {} {} where the others have {}; complete it, quote a field that holds a separator, \
             or start the line with # if it is no data",
            fields.len(),
            if fields.len() == 1 { "field" } else { "fields" },
            self.width
        ))
    }

    fn split<'a>(&self, line: &'a str) -> Fields<'a> {
        // Files typed by hand mix tabs with spaces.
        let separator = self.separator.filter(|&mark| self.is_list || line.contains(mark));
        let mut fields: Fields = match separator {
            _ if line.contains('"') && self.quotes_a_field(line) => quoted(line, separator.unwrap_or(' ')),
            Some(mark) => line.split(mark).map(|field| field.trim().into()).collect(),
            None => line.split_whitespace().take_while(|field| *field != "#").map(Cow::from).collect(),
        };
        // Columns lined up with several tabs leave empty cells, and so do spreadsheets at the end of a row.
        if fields.len() > self.width && self.width > 0 && separator == Some('\t') {
            fields.retain(|field| !field.is_empty());
        }
        while fields.len() > self.width && fields.last().is_some_and(|field| field.is_empty()) {
            fields.pop();
        }
        fields
    }

    /// A quote inside a word, as in a page's title, is part of it.
    fn quotes_a_field(&self, line: &str) -> bool {
        let pieces = || line.split(self.separator.unwrap_or(' ')).map(str::trim);
        pieces().any(|piece| piece.starts_with('"')) && pieces().any(|piece| piece.ends_with('"'))
    }
}

fn quoted<'a>(line: &str, separator: char) -> Fields<'a> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).delimiter(separator as u8).buffer_capacity(line.len() + 1);
    let record = builder.from_reader(line.as_bytes()).into_records().flatten().next().unwrap_or_default();
    // After a separator and a space, a quote is still meant as one.
    let bare =
        |field: &str| field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field).to_owned();
    let fields = record.iter().filter(|field| separator != ' ' || !field.is_empty());
    fields.map(|field| bare(field.trim()).into()).collect()
}

fn most<T>(rows: &[T], test: impl Fn(&T) -> bool) -> bool {
    rows.iter().filter(|row| test(row)).count() * 2 > rows.len()
}

fn is_numeric(row: &[String], at: usize) -> bool {
    row.get(at).is_some_and(|field| number(field).is_ok())
}

/// Also true of a number that is badly written, which must be reported and not taken for a column's name.
fn has_number(row: &[String], at: usize) -> bool {
    row.get(at)
        .is_some_and(|field| field.contains(|c: char| c.is_ascii_digit()) && !field.starts_with(char::is_alphabetic))
}

fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
