//! TOML values that remember where they were written, whether in a file or on the command line.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

use indexmap::IndexMap;
use toml::{
    Spanned, Value,
    de::{DeTable, DeValue},
};

use super::{Diagnostic, Place};
use crate::units::UnitError;

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// Where its key is written, or else its value.
    pub key: Place,
    pub place: Place,
    pub item: Item,
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    Scalar(Value),
    List(Vec<Node>),
    /// In the order written.
    Table(IndexMap<String, Node>),
}

impl Node {
    pub fn new(place: &Place, item: Item) -> Self {
        Self { key: place.clone(), place: place.clone(), item }
    }

    pub fn document(whole: &Place) -> Result<Self, Diagnostic> {
        let table = DeTable::parse(whole.text()).map_err(|error| syntax_error(whole, &error))?;
        Self::convert(whole, &Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }

    /// A value as typed on a command line, where text needs no quotes.
    pub fn loose(place: &Place) -> Self {
        let parsed = DeValue::parse(place.text()).ok().filter(|value| value.span().len() == place.span.len());
        parsed.and_then(|value| Self::convert(place, &value).ok()).unwrap_or_else(|| Self::verbatim(place))
    }

    pub fn verbatim(place: &Place) -> Self {
        Self::new(place, Item::Scalar(place.text().into()))
    }

    fn convert(whole: &Place, value: &Spanned<DeValue<'_>>) -> Result<Self, Diagnostic> {
        let place = whole.part(value.span());
        let too_large = || place.error("this number is too large").help("choose a smaller one");
        let item = match value.get_ref() {
            DeValue::String(text) => Item::Scalar(text.as_ref().into()),
            DeValue::Boolean(flag) => Item::Scalar((*flag).into()),
            DeValue::Datetime(_) => Item::Scalar(place.text().into()),
            DeValue::Float(number) => Item::Scalar(number.as_str().parse::<f64>().map_err(|_| too_large())?.into()),
            DeValue::Integer(number) => {
                Item::Scalar(i64::from_str_radix(number.as_str(), number.radix()).map_err(|_| too_large())?.into())
            }
            DeValue::Array(values) => {
                Item::List(values.iter().map(|value| Self::convert(whole, value)).collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => {
                let mut entries = IndexMap::new();
                for (key, value) in table {
                    let node = Self { key: whole.part(key.span()), ..Self::convert(whole, value)? };
                    entries.insert(key.get_ref().to_string(), node);
                }
                entries.sort_by_key(|_, node| node.key.span.start);
                Item::Table(entries)
            }
        };
        Ok(Self::new(&place, item))
    }

    pub fn value(&self) -> Value {
        match &self.item {
            Item::Scalar(value) => value.clone(),
            Item::List(nodes) => Value::Array(nodes.iter().map(Self::value).collect()),
            Item::Table(entries) => {
                Value::Table(entries.iter().map(|(key, node)| (key.clone(), node.value())).collect())
            }
        }
    }

    /// A number in quotes is still that number.
    pub fn unquoted(&self) -> Value {
        self.text().map_or_else(|_| self.value(), |text| Self::loose(&Place::whole(None, text.trim())).value())
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.item {
            Item::Table(entries) => entries.get(key),
            _ => None,
        }
    }

    /// Reads a key if it is there.
    pub fn read<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Self) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        self.get(key).map(read).transpose()
    }

    pub fn required(&self, key: &str, example: &str) -> Result<&Self, Diagnostic> {
        self.get(key).ok_or_else(|| {
            self.place.error(format!("`{key}` is missing here")).help(format!("add a line like {key} = {example}"))
        })
    }

    pub fn entries(&self) -> Result<&IndexMap<String, Self>, Diagnostic> {
        match &self.item {
            Item::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table of keys", "{ key = value }")),
        }
    }

    /// Holds a table to its keys.
    pub fn only(&self, what: &str, known: &[impl AsRef<str>]) -> Result<(), Diagnostic> {
        match self.entries()?.iter().find(|(key, _)| !known.iter().any(|known| known.as_ref() == *key)) {
            Some((key, node)) => Err(super::unknown_key(&node.key, what, key, known)),
            None => Ok(()),
        }
    }

    /// A lone value is a list of one.
    pub fn list(&self) -> &[Self] {
        match &self.item {
            Item::List(nodes) => nodes,
            _ => std::slice::from_ref(self),
        }
    }

    /// The list under a key, which is empty if there is none.
    pub fn each(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::list)
    }

    /// Every value below this table that is not itself a table, under its dotted key.
    pub fn leaves(&self) -> Result<Vec<(String, &Self)>, Diagnostic> {
        let mut leaves = Vec::new();
        for (key, node) in self.entries()? {
            match node.item {
                Item::Table(_) => {
                    leaves.extend(node.leaves()?.into_iter().map(|(rest, leaf)| (format!("{key}.{rest}"), leaf)));
                }
                _ => leaves.push((key.clone(), node)),
            }
        }
        Ok(leaves)
    }

    /// A number counts as the text that it is written with.
    pub fn text(&self) -> Result<&str, Diagnostic> {
        match &self.item {
            Item::Scalar(Value::String(text)) => Ok(text),
            Item::Scalar(_) => Ok(self.place.text()),
            _ => Err(self.place.error("expected one value here").help("give just one, without brackets")),
        }
    }

    pub fn string(&self) -> Result<String, Diagnostic> {
        self.text().map(str::to_owned)
    }

    pub fn flag(&self) -> Result<bool, Diagnostic> {
        self.text().ok().and_then(|text| text.parse().ok()).ok_or_else(|| self.expected("true or false", "true"))
    }

    pub fn whole<T: TryFrom<i64> + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Result<T, Diagnostic> {
        let number = match &self.item {
            Item::Scalar(Value::Integer(number)) => Some(*number),
            Item::Scalar(Value::Float(number)) if number.fract() == 0.0 && number.abs() < 1e15 => Some(*number as i64),
            Item::Scalar(Value::String(text)) => text.trim().parse().ok(),
            _ => None,
        };
        let number = number.ok_or_else(|| self.expected("a whole number", "4"))?;
        self.within(T::try_from(number).ok(), range)
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64, Diagnostic> {
        let number = match &self.item {
            Item::Scalar(Value::Integer(number)) => Some(*number as f64),
            Item::Scalar(Value::Float(number)) => Some(*number),
            Item::Scalar(Value::String(text)) => share(text).or_else(|| text.trim().parse().ok()),
            _ => None,
        };
        self.within(Some(number.ok_or_else(|| self.expected("a number", "0.5"))?), range)
    }

    /// A size, a time or a rate.
    pub fn quantity<T: FromStr<Err = UnitError>>(&self) -> Result<T, Diagnostic> {
        self.text()?.parse().map_err(|error: UnitError| {
            self.place.error(format!("this {}", error.problem)).help(format!("write it like {:?}", error.example))
        })
    }

    /// The one of `choices` that this names.
    pub fn choice<T, S: AsRef<str>>(
        &self,
        what: &str,
        choices: impl IntoIterator<Item = T>,
        name: impl Fn(&T) -> S,
    ) -> Result<T, Diagnostic> {
        let (text, mut choices) = (self.text()?, Vec::from_iter(choices));
        match choices.iter().position(|choice| name(choice).as_ref().eq_ignore_ascii_case(text.trim())) {
            Some(index) => Ok(choices.swap_remove(index)),
            None => Err(self.place.unknown(what, text, choices.iter().map(name))),
        }
    }

    fn within<T: PartialOrd + Display>(&self, number: Option<T>, range: RangeInclusive<T>) -> Result<T, Diagnostic> {
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let help = format!("choose a value from {} to {}", range.start(), range.end());
            self.place.error("this number is out of range").help(help)
        })
    }

    fn expected(&self, what: &str, example: &str) -> Diagnostic {
        self.place.error(format!("expected {what} here")).help(format!("write it like {example}"))
    }
}

/// "75%" as 0.75.
pub(super) fn share(text: &str) -> Option<f64> {
    text.trim().strip_suffix('%')?.trim().parse::<f64>().ok().map(|percent| percent / 100.0)
}

fn syntax_error(whole: &Place, error: &toml::de::Error) -> Diagnostic {
    let place = whole.part(error.span().unwrap_or(0..0));
    let line = whole.text().lines().nth(place.line() as usize - 1).unwrap_or_default();
    let help = if error.message().contains("recurs") {
        "nest tables, lists and dotted keys at most 80 deep"
    } else if line.starts_with("```") {
        "remove this line, which is Markdown"
    } else if line.contains('\r') {
        "save the file with Unix or Windows line ends"
    } else if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes, as in \"text\""
    } else if line.contains('\u{a0}') {
        "this line holds a no-break space; type a plain one"
    } else if line.contains('\\') {
        "write a Windows path with forward slashes, or in single quotes"
    } else if error.message().contains("duplicate") {
        "set each key once; a table that repeats takes two brackets, as in [[fault]]"
    } else {
        "a scenario is TOML: each line is a [table] or key = value, with text in quotes, as in memory = \"8 GB\""
    };
    place.error(error.message().trim()).help(help)
}
