//! A lesson's words, with the numbers of its runs in place of its placeholders.

use std::fmt;

use serde_json::Value;

use super::{
    expect::Reading,
    field::Unit,
    field::{json, number},
};
use crate::{
    report::{CostReport, Figure},
    scenario::{Diagnostic, Lesson, Passage, Place, Scenario},
    units::{Bytes, three_digits},
};

/// What a lesson says. It displays as the whole lesson in plain text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    pub topic: String,
    pub question: String,
    pub setup: Option<String>,
    pub predict: String,
    pub answer: String,
    pub exercise: Option<String>,
}

/// `{field}`, the ratio `{a / b}` or the difference `{a - b}`.
struct Placeholder {
    first: Reading,
    second: Option<(Sign, Reading)>,
    place: Place,
}

#[derive(Clone, Copy)]
enum Sign {
    Over,
    Minus,
}

impl Script {
    /// `cost reports` are those of the scenario's [`Scenario::runs`]. There is no script without a `[lesson]`.
    pub fn new(scenario: &Scenario, costs: &[CostReport]) -> Result<Option<Self>, Diagnostic> {
        // Readings count the scenario's own run first, which a comparison does not show.
        let unshown = (!scenario.compared.is_empty()).then_some(Value::Null);
        let costs: Vec<_> = unshown.into_iter().chain(costs.iter().map(json)).collect();
        let fill = |lesson| Self::filled(scenario, lesson, &|placeholder| placeholder.value(scenario, &costs));
        scenario.lesson.as_ref().map(fill).transpose()
    }

    fn filled(scenario: &Scenario, lesson: &Lesson, value: Filler<'_>) -> Result<Self, Diagnostic> {
        let fill = |passage: &Passage| fill(passage, scenario, value);
        Ok(Self {
            topic: lesson.topic.clone(),
            question: scenario.title.clone(),
            setup: lesson.setup.as_ref().map(fill).transpose()?,
            predict: fill(&lesson.predict)?,
            answer: fill(&lesson.answer)?,
            exercise: lesson.exercise.as_ref().map(fill).transpose()?,
        })
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.topic, self.question)?;
        self.setup.iter().try_for_each(|setup| write!(f, "\n\n{setup}"))?;
        write!(f, "\n\nPredict: {}\n\nAnswer: {}", self.predict, self.answer)?;
        self.exercise.iter().try_for_each(|exercise| write!(f, "\n\nTry: {exercise}"))
    }
}

type Filler<'a> = &'a dyn Fn(&Placeholder) -> Result<String, Diagnostic>;

/// Finds the errors in placeholders that need no run.
pub(super) fn read(scenario: &Scenario) -> Result<(), Diagnostic> {
    scenario.lesson.iter().try_for_each(|lesson| Script::filled(scenario, lesson, &|_| Ok(String::new())).map(drop))
}

fn fill(passage: &Passage, scenario: &Scenario, value: Filler<'_>) -> Result<String, Diagnostic> {
    let (mut filled, mut rest) = (String::new(), passage.text.as_str());
    while let Some(start) = rest.find(['{', '}']) {
        filled.push_str(&rest[..start]);
        rest = &rest[start..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let end = rest[1..].find(['{', '}']).map(|end| end + 2);
        let Some(written) = end.map(|end| &rest[..end]).filter(|it| it.starts_with('{') && it.ends_with('}')) else {
            let word = rest.split(' ').next().unwrap_or(rest);
            let help = "a placeholder is like {seconds}; for a brace itself, write {{ or }}";
            return Err(passage.place_of(word).error("this brace has no partner").help(help));
        };
        let placeholder = Placeholder::parse(&written[1..written.len() - 1], passage.place_of(written), scenario)?;
        filled.push_str(&value(&placeholder)?);
        rest = &rest[written.len()..];
    }
    Ok(filled + rest)
}

impl Placeholder {
    fn parse(text: &str, place: Place, scenario: &Scenario) -> Result<Self, Diagnostic> {
        let signs = [(" / ", Sign::Over), (" - ", Sign::Minus)];
        let sides = signs.into_iter().find_map(|(written, sign)| Some((text.split_once(written)?, sign)));
        let reading = |name: &str| match Reading::parse(name.trim(), &place, scenario)? {
            (_, Value::Object(fields)) => {
                let help = format!("name one of its parts: {}", Vec::from_iter(fields.keys().cloned()).join(", "));
                Err(place.error(format!("`{}` is a table", name.trim())).help(help))
            }
            (_, Value::String(_)) if sides.is_some() => {
                Err(place.error(format!("`{}` is text", name.trim())).help("only numbers divide and subtract"))
            }
            (reading, _) => Ok(reading),
        };
        let (first, second) = match sides {
            Some(((first, second), sign)) => (reading(first)?, Some((sign, reading(second)?))),
            None => (reading(text)?, None),
        };
        Ok(Self { first, second, place })
    }

    fn value(&self, scenario: &Scenario, costs: &[Value]) -> Result<String, Diagnostic> {
        let read = |reading: &Reading| match (reading.run.clone()?, scenario.compared.first()) {
            (0, Some(run)) => {
                let help = format!("put a run's name first, as in {{{}.seconds}}", run.name());
                Err(self.place.error("this lesson compares runs, so a placeholder must say which").help(help))
            }
            (run, _) => costs.get(run).and_then(|cost| reading.field.of(cost)).ok_or_else(|| {
                self.place.error("the run has no such value").help("`rddlab compare --report` writes those it has")
            }),
        };
        let first = read(&self.first)?;
        let Some(mut amount) = number(first) else { return Ok(first.as_str().unwrap_or_default().to_owned()) };
        if let Some((sign, second)) = &self.second {
            match (sign, number(read(second)?).unwrap_or_default()) {
                (Sign::Over, 0.0) => {
                    return Err(self.place.error("this divides by zero").help("give the two numbers apart"));
                }
                (Sign::Over, second) => return Ok(three_digits(amount / second)),
                (Sign::Minus, second) => amount -= second,
            }
        }
        let (field, minus) = (&self.first.field, if amount < 0.0 { "-" } else { "" });
        Ok(match () {
            () if field.unit() == Some(Unit::Bytes) => format!("{minus}{}", Bytes(amount.abs() as u64)),
            () if field.unit() == Some(Unit::Seconds) => Figure::Seconds(amount).to_string(),
            () => three_digits(amount),
        })
    }
}
