//! A lesson's words, with the numbers of its runs in place of its placeholders.

use serde_json::Value;

use super::{
    Unmet, check,
    expect::Reading,
    field::{Unit, json, number},
};
use crate::{
    report::{CostReport, Figure},
    scenario::{AnswerKind, Diagnostic, Passage, Place, Scenario, Step},
    trace::Trace,
    units::{Bytes, three_digits},
};

/// Stands for a number whose run is still to come.
const UNKNOWN: &str = "…";

/// What one step says, in Markdown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    pub say: Option<String>,
    /// Its question, or its exercise.
    pub prompt: Option<String>,
    pub answers: Vec<ScriptedAnswer>,
    pub otherwise: Option<String>,
    pub outcome: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptedAnswer {
    /// With its unit, if it is a number.
    pub label: String,
    pub is_right: bool,
    pub why: String,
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
    /// `scenario` is that of the step with this option. `costs` are those of its [`Scenario::runs`], or none yet.
    pub fn new(
        step: &Step,
        option: Option<usize>,
        scenario: &Scenario,
        costs: &[CostReport],
    ) -> Result<Self, Diagnostic> {
        let fill = |passage: &Passage| fill_in(passage, scenario, costs);
        let (question, exercise) = (step.question.as_ref(), step.exercise.as_ref());
        let mut answers = Vec::new();
        for (question, answer) in question.iter().flat_map(|it| it.answers.iter().map(move |answer| (it, answer))) {
            let mut label = fill(&answer.label)?;
            if question.kind == AnswerKind::Number && !costs.is_empty() && leading_number(&label).is_none() {
                return Err(answer.label.place.error("this is not a number").help("write it like 6, or \"{tasks}\""));
            }
            if let Some(unit) = question.unit.as_ref().filter(|unit| !label.ends_with(*unit)) {
                label = format!("{label} {unit}");
            }
            answers.push(ScriptedAnswer { label, is_right: answer.is_right, why: fill(&answer.why)? });
        }
        let variant = exercise.zip(option).and_then(|(exercise, option)| exercise.options.get(option));
        Ok(Self {
            say: step.say.as_ref().map(fill).transpose()?,
            prompt: question.map(|it| &it.ask).or(exercise.map(|it| &it.task)).map(fill).transpose()?,
            answers,
            otherwise: step.otherwise.as_ref().map(fill).transpose()?,
            outcome: variant.map(|variant| fill(&variant.outcome)).transpose()?,
        })
    }

    pub fn right_answers(&self) -> impl Iterator<Item = &ScriptedAnswer> {
        self.answers.iter().filter(|answer| answer.is_right)
    }

    /// The listed answer that a typed number is. The right one wins a tie.
    pub fn answer_numbered(&self, typed: &str) -> Option<usize> {
        let typed = leading_number(typed)?;
        let alike = (0..self.answers.len()).filter(|&nth| leading_number(&self.answers[nth].label) == Some(typed));
        alike.max_by_key(|&nth| self.answers[nth].is_right)
    }
}

/// "1,200 tasks" gives 1200. A comma that cannot separate thousands is a decimal comma, as in "1,5".
pub fn leading_number(text: &str) -> Option<f64> {
    let word = text.split_whitespace().next()?;
    let is_three_digits = |group: &str| group.split('.').next().is_some_and(|whole| whole.len() == 3);
    let comma = if word.split(',').skip(1).all(is_three_digits) { "" } else { "." };
    word.replace(',', comma).parse().ok().filter(|number: &f64| number.is_finite())
}

/// How a student's own edit compares with what an exercise expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    Done,
    Failed,
    OtherOutput,
    OtherNumbers,
}

impl Attempt {
    /// `model` is the scenario of the model edit. `costs` are of the student's runs, and `trace` is of the first.
    pub fn judge(model: &Scenario, costs: &[CostReport], trace: &Trace) -> Result<Self, Diagnostic> {
        // Readings count the scenario's own run first, for which a comparison shows its first.
        let own = costs.first().filter(|_| !model.compared.is_empty());
        let unmet = check::judge(model, &own.into_iter().chain(costs).cloned().enumerate().collect(), trace)?;
        let is_output = |unmet: &Unmet| model.output.as_ref().is_some_and(|it| unmet.place.as_ref() == Some(&it.place));
        Ok(match unmet[..] {
            [] => Self::Done,
            _ if costs.iter().any(|cost| !cost.report.is_ok()) => Self::Failed,
            _ if unmet.iter().any(is_output) => Self::OtherOutput,
            _ => Self::OtherNumbers,
        })
    }
}

/// Finds misspelt placeholders before anything runs. It stops at the first step that changes the run.
pub(super) fn read(scenario: &Scenario) -> Result<(), Diagnostic> {
    let Some(lesson) = scenario.lesson.as_ref().filter(|_| !scenario.draft().is_at_a_step()) else { return Ok(()) };
    let mut own = lesson.steps.iter().enumerate().take_while(|(step, _)| lesson.run_of(*step, None).is_none());
    own.try_for_each(|(_, step)| Script::new(step, None, scenario, &[]).map(drop))
}

/// A text with its placeholders filled from the costs of the scenario's runs, if those have come.
pub fn fill_in(passage: &Passage, scenario: &Scenario, costs: &[CostReport]) -> Result<String, Diagnostic> {
    let value = |placeholder: &Placeholder| {
        // Readings count the scenario's own run first, which a comparison does not show.
        let unshown = (!scenario.compared.is_empty()).then_some(Value::Null);
        let values = Vec::from_iter(unshown.into_iter().chain(costs.iter().map(json)));
        if costs.is_empty() { Ok(UNKNOWN.to_owned()) } else { placeholder.value(scenario, &values) }
    };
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
        let minus = if amount < 0.0 { "-" } else { "" };
        Ok(match self.first.field.unit() {
            Some(Unit::Bytes) => format!("{minus}{}", Bytes(amount.abs() as u64)),
            Some(Unit::Seconds) => Figure::Seconds(amount).to_string(),
            _ => three_digits(amount),
        })
    }
}
