//! Bad input: where it is, what is wrong, and how to fix it.

use std::{fmt, io, ops::Range, path::Path, sync::Arc};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::{
    disk::{Disk, splits::nearby},
    units::clipped,
};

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

    pub fn mistake(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { place: Some(self.clone()), ..Diagnostic::new(message) }
    }

    /// As [`Diagnostic::explained`].
    pub fn explained(&self, text: &str) -> Diagnostic {
        Diagnostic { place: Some(self.clone()), ..Diagnostic::explained(text) }
    }

    /// `found` is not one of `known`, which are each a `what`.
    pub fn unknown<S: AsRef<str>>(&self, what: &str, found: &str, known: impl IntoIterator<Item = S>) -> Diagnostic {
        const MOST_LISTED: usize = 30;
        let known: Vec<_> = known.into_iter().collect();
        let names: Vec<_> = known.iter().map(AsRef::as_ref).collect();
        let mistake = self.mistake(format!("there is no {what} `{}`", clipped(found, LONGEST_NAME)));
        match synonym(found, &names).or_else(|| nearest(found, &names)) {
            Some(name) => mistake.help(format!("did you mean `{name}`?")),
            None if names.is_empty() => mistake.help("there are none to choose from here; remove it"),
            None if names.len() > MOST_LISTED => {
                mistake.help(format!("choose from {}, ...", names[..MOST_LISTED].join(", ")))
            }
            None => mistake.help(format!("choose from {}", names.join(", "))),
        }
    }

    /// The file that this place names could not be read.
    pub fn unreadable(&self, path: &Path, error: &io::Error) -> Diagnostic {
        let shown = path.display();
        match error.kind() {
            io::ErrorKind::NotFound => {
                let mistake = self.mistake(format!("there is no file `{shown}`"));
                match nearby(&Disk, path) {
                    _ if path.iter().any(|part| part == "~") => {
                        mistake.help("`~` is not expanded here; write the full path")
                    }
                    Some(other) => mistake.help(format!("did you mean `{}`?", other.display())),
                    None if self.file.is_some() => mistake.help("a relative path starts from the scenario's folder"),
                    None => mistake.help("a relative path starts from the current folder"),
                }
            }
            io::ErrorKind::InvalidData => {
                self.mistake(format!("`{shown}` is not UTF-8 text")).help("save it with the encoding UTF-8")
            }
            _ => self.mistake(format!("cannot read `{shown}`: {error}")).help("name a file that you can open"),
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

    /// From another module's message, which gives its fix after "help: " or "; ".
    pub fn explained(text: &str) -> Self {
        let one_line = || text.split_once("; ").filter(|_| !text.contains('\n'));
        match text.rsplit_once("\nhelp: ").or_else(one_line) {
            Some((cause, fix)) => Self::new(cause).help(fix),
            None => Self::new(text),
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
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

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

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
pub(super) fn synonym(found: &str, names: &[impl AsRef<str>]) -> Option<&'static str> {
    let (_, meant) = SYNONYMS.iter().find(|(word, _)| word.eq_ignore_ascii_case(found))?;
    names.iter().any(|name| name.as_ref() == *meant).then_some(meant)
}
