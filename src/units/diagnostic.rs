//! Bad input: where it is, what is wrong, and how to fix it.

use std::{fmt, ops::Range, sync::Arc};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::clipped;

/// Only so much of a name is quoted, or compared with others.
const LONGEST_NAME: usize = 80;
/// Words that people reach for, each with the one that a scenario takes.
const SYNONYMS: [(&str, &str); 6] = [
    ("spark", "lineage"),
    ("mapreduce", "hadoop"),
    ("kill", "crash"),
    ("nodes", "node"),
    ("cache", "storage_level"),
    ("persist", "storage_level"),
];

/// A stretch of a scenario's text, or of the command line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// `None` for the command line.
    pub file: Option<Arc<str>>,
    /// All of the file or argument.
    pub source: Arc<str>,
    /// Byte offsets in `source`, on character boundaries.
    pub span: Range<usize>,
}

impl Place {
    pub fn whole(file: Option<&str>, source: &str) -> Self {
        Self { file: file.map(Arc::from), source: source.into(), span: 0..source.len() }
    }

    /// `value`, as it follows `flag` on the command line.
    pub fn argument(flag: &str, value: &str) -> Self {
        let line = Self::whole(None, &[flag, if flag.is_empty() { "" } else { " " }, value].concat());
        line.part(line.source.len() - value.len()..line.source.len())
    }

    pub fn text(&self) -> &str {
        self.source.get(self.span.clone()).unwrap_or_default()
    }

    /// From 1.
    pub fn line(&self) -> u32 {
        1 + self.source.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count() as u32
    }

    /// The stretch at these offsets from this one's start.
    pub fn part(&self, range: Range<usize>) -> Self {
        let start = self.source.floor_char_boundary(self.span.start + range.start);
        let end = self.source.ceil_char_boundary(self.span.start + range.end).max(start);
        Self { span: start..end, ..self.clone() }
    }

    /// One of its lines, from 1.
    pub fn of_line(&self, line: u32) -> Self {
        let mut lines = self.text().split_inclusive('\n');
        let start = lines.by_ref().take(line.saturating_sub(1) as usize).map(str::len).sum();
        self.part(start..start + lines.next().map_or(0, str::len))
    }

    /// One of its characters, from 1, or else its last.
    pub fn of_column(&self, column: usize) -> Self {
        let start = self.text().trim_end().char_indices().take(column).last().map_or(0, |(at, _)| at);
        self.part(start..start + 1)
    }

    pub fn trim(&self) -> Self {
        let text = self.text();
        let start = text.len() - text.trim_start().len();
        self.part(start..start + text.trim().len())
    }

    /// The trimmed stretches on either side of the first `separator`.
    pub fn split_once(&self, separator: char) -> Option<(Self, Self)> {
        let at = self.text().find(separator)?;
        Some((self.part(0..at).trim(), self.part(at + separator.len_utf8()..self.span.len()).trim()))
    }

    /// The trimmed stretches between commas, but for commas in quotes or brackets.
    pub fn split_list(&self) -> Vec<Self> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        let (mut quote, mut depth) = (None, 0u32);
        for (at, letter) in self.text().char_indices() {
            match (letter, quote) {
                ('"' | '\'', None) => quote = Some(letter),
                (_, Some(open)) => quote = quote.filter(|_| letter != open),
                ('[' | '{' | '(', _) => depth += 1,
                (']' | '}' | ')', _) => depth = depth.saturating_sub(1),
                (',', _) if depth == 0 => pieces.push(self.part(std::mem::replace(&mut start, at + 1)..at).trim()),
                _ => {}
            }
        }
        pieces.push(self.part(start..self.span.len()).trim());
        pieces
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self)
    }

    /// `found` is not one of `known`, which are each a `what`.
    pub fn unknown<S: AsRef<str>>(&self, what: &str, found: &str, known: impl IntoIterator<Item = S>) -> Diagnostic {
        const MOST_LISTED: usize = 30;
        let known: Vec<_> = known.into_iter().collect();
        let names: Vec<_> = known.iter().map(AsRef::as_ref).collect();
        let error = self.error(format!("there is no {what} `{}`", clipped(found, LONGEST_NAME)));
        match synonym(found, &names).or_else(|| nearest(found, &names)) {
            Some(name) => error.help(format!("did you mean `{name}`?")),
            None if names.is_empty() => error.help("there are none to choose from here; remove it"),
            None if names.len() > MOST_LISTED => {
                error.help(format!("choose from {}, ...", names[..MOST_LISTED].join(", ")))
            }
            None => error.help(format!("choose from {}", names.join(", "))),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub message: String,
    pub help: Option<String>,
    pub place: Option<Place>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, place: None }
    }

    pub fn at(self, place: &Place) -> Self {
        Self { place: Some(place.clone()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn in_a_line(&self) -> String {
        self.help.iter().fold(self.message.clone(), |message, help| format!("{message}; {help}"))
    }

    /// Several lines, with the text at fault underlined.
    pub fn render(&self, colour: bool) -> String {
        let snippet = self.place.as_ref().map(|place| {
            Snippet::source(&*place.source)
                .path(place.file.as_deref())
                .line_numbering(place.file.is_some())
                .annotation(AnnotationKind::Primary.span(place.span.clone()))
        });
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(snippet)
            .elements(self.help.as_deref().map(|help| Level::HELP.message(help.replace(char::is_control, " "))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// The message and the help. Only [`Diagnostic::render`] shows the place.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for Diagnostic {}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Diagnostic {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

/// The name that `found` is most likely a slip for: one a few edits away, or else the only one that it is part of.
pub fn nearest<'a>(found: &str, names: &[&'a str]) -> Option<&'a str> {
    let plain = |name: &str| clipped(name, LONGEST_NAME).to_lowercase().replace(['-', '_', ' '], "");
    let found = plain(found);
    let distances = names.iter().map(|&name| (strsim::damerau_levenshtein(&found, &plain(name)), name));
    let close = distances
        .min_by_key(|(edits, name)| (*edits, name.len().abs_diff(found.len())))
        .filter(|(edits, _)| edits * 3 <= found.len().max(2) + 1);
    let holders: Vec<_> = names.iter().filter(|name| found.len() > 2 && plain(name).contains(&found)).collect();
    close.map(|(_, name)| name).or_else(|| (holders.len() == 1).then(|| *holders[0]))
}

/// The one of `names` that means what `found` does.
pub fn synonym(found: &str, names: &[impl AsRef<str>]) -> Option<&'static str> {
    let (_, meant) = SYNONYMS.iter().find(|(word, _)| word.eq_ignore_ascii_case(found))?;
    names.iter().any(|name| name.as_ref() == *meant).then_some(meant)
}
