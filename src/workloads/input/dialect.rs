//! How a table's lines divide into fields.

use std::{
    borrow::Cow,
    cell::RefCell,
    collections::BTreeMap,
    io::{Cursor, SeekFrom},
};

use smallvec::SmallVec;

const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];
const ARROWS: [&str; 5] = ["-->", "->", "=>", "→", " -- "];
const BRACKETS: [char; 4] = ['(', ')', '[', ']'];

pub(super) type Fields<'a> = SmallVec<[Cow<'a, str>; 4]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    WhiteSpace,
    Char(char),
    /// Between the two ends of a link.
    Arrow(&'static str),
    /// Each line is one value.
    None,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub separator: Separator,
    /// Rows are tuples or lists, as a program prints them.
    is_bracketed: bool,
}

impl Dialect {
    /// The dialect of most of the `later` lines, which lie below any titles. A workload wants so many fields.
    pub fn detect(all: &[String], later: &[String], wanted: usize) -> Self {
        let has_arrow =
            |line: &str, arrow| line.split_once(arrow).is_some_and(|(source, _)| !source.trim().contains(SEPARATORS));
        let arrow = ARROWS.into_iter().find(|arrow| wanted == 2 && most(later, |line| has_arrow(line, *arrow)));
        // In a short file, a footnote may be half of the later lines.
        let is_usual = |&mark: &char| {
            most(later, |line| line.contains(mark)) || mark != '\t' && most(all, |line| line.contains(mark))
        };
        let separator = match (arrow, SEPARATORS.into_iter().find(is_usual)) {
            (Some(arrow), _) => Separator::Arrow(arrow),
            (_, Some(mark)) => Separator::Char(mark),
            _ if wanted == 1 => Separator::None,
            _ => Separator::WhiteSpace,
        };
        let in_brackets = |line: &str| line.starts_with(BRACKETS) && line.trim_end_matches(',').ends_with(BRACKETS);
        Self { separator, is_bracketed: most(later, |line| in_brackets(line.trim())) }
    }

    /// Empty cells beyond `width` are dropped.
    pub fn split(self, mut line: &str, width: usize) -> Fields<'_> {
        if self.is_bracketed {
            line = line.trim().trim_end_matches(',').trim_matches(BRACKETS);
        } else if self.separator == Separator::Char('|') {
            // A Markdown table has a bar at each end.
            line = line.trim().strip_prefix('|').and_then(|rest| rest.strip_suffix('|')).unwrap_or(line);
        }
        let mut fields = match self.separator {
            Separator::Arrow(arrow) => {
                line.split(arrow).map(|end| end.trim_matches([' ', '\t', '"', ';']).into()).collect()
            }
            Separator::WhiteSpace => split_at(' ', line),
            // Files typed by hand mix tabs with spaces.
            Separator::Char('\t') if !line.contains('\t') => split_at(' ', line),
            Separator::Char(mark) => split_at(mark, line),
            Separator::None => split_at('\t', line),
        };
        if self.is_bracketed {
            let bare = |field: &str| field.trim_matches(BRACKETS).trim().trim_matches('\'').to_owned();
            fields.iter_mut().for_each(|field| *field = bare(field).into());
        }
        // Columns lined up with several tabs leave empty cells, and so do spreadsheets at the end of a row.
        if fields.len() > width && self.separator == Separator::Char('\t') {
            fields.retain(|field| !field.is_empty());
        }
        while fields.len() > width && fields.last().is_some_and(|field| field.is_empty()) {
            fields.pop();
        }
        fields
    }

    /// Whether a quoted field goes on in the next line. Between spaces, a lone quote is part of a word.
    pub fn leaves_quote_open(self, line: &str) -> bool {
        let mark = match self.separator {
            Separator::Char(mark) => mark,
            Separator::None => '\t',
            Separator::WhiteSpace | Separator::Arrow(_) => return false,
        };
        line.contains('"') && line.matches('"').count() % 2 == 1 && line.split(mark).any(|field| field.starts_with('"'))
    }
}

/// False of a comment, a Markdown fence, a rule of dashes and a row of empty cells.
pub(super) fn is_row(line: &str) -> bool {
    let text = line.trim_start();
    let is_comment = text.starts_with('#') && !is_hashtag(text) || text.starts_with("% ") || text.starts_with("%%");
    let is_filler = |letter: char| letter.is_whitespace() || SEPARATORS.contains(&letter) || "\"-=:%".contains(letter);
    !is_comment && !text.starts_with("```") && !text.chars().all(is_filler)
}

/// `#python` may be data, where `# python` is a comment.
pub(super) fn is_hashtag(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

pub(super) fn most<T>(rows: &[T], test: impl Fn(&T) -> bool) -> bool {
    rows.iter().filter(|row| test(row)).count() * 2 > rows.len()
}

fn split_at(mark: char, line: &str) -> Fields<'_> {
    // A quote inside a word, as in a page's title, is part of it.
    let pieces = || line.split(mark).map(str::trim);
    if line.contains('"') && pieces().any(|piece| piece.starts_with('"')) && pieces().any(|it| it.ends_with('"')) {
        let record = read_csv(mark, line).unwrap_or_default();
        let fields = record.iter().filter(|field| mark != ' ' || !field.is_empty());
        // After a separator and a space, a quote is still meant as one.
        let bare = |field: &str| field.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(field).into();
        fields.map(|field| Cow::Owned(bare(field.trim()))).collect()
    } else if mark == ' ' {
        line.split_whitespace().take_while(|field| *field != "#").map(Cow::from).collect()
    } else {
        pieces().map(Cow::from).collect()
    }
}

/// Tasks get a line at a time, and building a reader costs far more than reading one, so each thread keeps its own.
fn read_csv(separator: char, line: &str) -> csv::Result<csv::StringRecord> {
    thread_local! {
        static READERS: RefCell<BTreeMap<char, csv::Reader<Cursor<String>>>> = RefCell::default();
    }
    READERS.with_borrow_mut(|readers| {
        let reader = readers.entry(separator).or_insert_with(|| {
            let mut builder = csv::ReaderBuilder::new();
            builder.has_headers(false).flexible(true).delimiter(separator as u8).from_reader(Cursor::default())
        });
        line.clone_into(reader.get_mut().get_mut());
        reader.seek_raw(SeekFrom::Start(0), csv::Position::new())?;
        let mut record = csv::StringRecord::new();
        reader.read_record(&mut record).map(|_| record)
    })
}
