//! Quantities as people write them: "8 GB", "1.5 min", "100 MB/s".

use std::{fmt::Display, str::FromStr};

use serde::{Deserialize, Deserializer, de};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} {problem}; write it like {example:?}")]
pub struct UnitError {
    pub text: String,
    pub problem: String,
    pub example: &'static str,
}

/// Reads "NUMBER UNIT" as a multiple of the smallest unit. Units match in any case.
pub(super) fn quantity(text: &str, units: &[(&str, f64)], example: &'static str) -> Result<f64, UnitError> {
    let error = |problem: String| UnitError { text: text.to_owned(), problem, example };
    let trimmed = text.trim();
    let number = trimmed.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    let unit = trimmed[number.len()..].to_lowercase();
    let Ok(number) = number.trim().replace('_', "").parse::<f64>() else {
        return Err(error("is not a number with a unit".into()));
    };
    let scale = match units.iter().find(|(names, _)| names.split(' ').any(|name| name == unit)) {
        Some((_, scale)) => *scale,
        None if unit.is_empty() && number == 0.0 => 0.0,
        None if unit.is_empty() => return Err(error("has no unit".into())),
        None => return Err(error(format!("has the unknown unit {unit:?}"))),
    };
    match number * scale {
        value if value < 0.0 => Err(error("is negative".into())),
        // Leaves room to add a few without overflow.
        value if value < 2e18 => Ok(value),
        _ => Err(error("is too large".into())),
    }
}

/// A number with three significant digits, or all its whole digits if it has more.
pub fn three_digits(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 | 99.95.. => 0,
        9.995.. => 1,
        0.9995.. => 2,
        small => (2.0 - libm::log10(small).floor()).min(12.0) as usize,
    };
    let text = format!("{value:.decimals$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// The first `most` characters, with an ellipsis if there were more.
pub fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// For `#[serde(deserialize_with)]`: a quantity written with its unit.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<T, D::Error> {
    Written::deserialize(deserializer)?.text().parse().map_err(de::Error::custom)
}

/// As [`parsed`], where "none" stands for no value.
pub fn optional<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<Option<T>, D::Error> {
    match Written::deserialize(deserializer)?.text() {
        text if text == "none" => Ok(None),
        text => text.parse().map(Some).map_err(de::Error::custom),
    }
}

/// Bare numbers get as far as the parser, whose message asks for the unit.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number with its unit, in quotes")]
enum Written {
    Text(String),
    Number(f64),
}

impl Written {
    fn text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
        }
    }
}
