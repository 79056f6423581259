//! A workload's parameters, and the values that one run gives them.

use std::path::PathBuf;

use toml::Value;

use crate::units::{Bytes, Diagnostic};

/// One key of a scenario's `[params]` table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Param {
    pub name: &'static str,
    pub help: &'static str,
    kind: Kind,
    repeats: Repeats,
}

/// The tasks that run once more for each step of a parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeats {
    Nothing,
    /// One for each of `params.partitions`.
    Partitions,
    /// One for each partition of the input.
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Count { default: u32, least: u32, most: u32 },
    Number { default: f64, least: f64, most: f64 },
    Flag { default: bool },
    Choice { default_first: &'static [&'static str] },
    Text { default: &'static str },
}

impl Param {
    const fn new(name: &'static str, help: &'static str, kind: Kind) -> Self {
        Self { name, help, kind, repeats: Repeats::Nothing }
    }

    pub const fn count(name: &'static str, default: u32, [least, most]: [u32; 2], help: &'static str) -> Self {
        Self::new(name, help, Kind::Count { default, least, most })
    }

    pub const fn number(name: &'static str, default: f64, [least, most]: [f64; 2], help: &'static str) -> Self {
        Self::new(name, help, Kind::Number { default, least, most })
    }

    pub const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::new(name, help, Kind::Flag { default })
    }

    /// The first choice is the default.
    pub const fn choice(name: &'static str, choices: &'static [&'static str], help: &'static str) -> Self {
        Self::new(name, help, Kind::Choice { default_first: choices })
    }

    pub const fn text(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self::new(name, help, Kind::Text { default })
    }

    /// Every workload has this one.
    pub const fn partitions(default: u32) -> Self {
        Self::count("partitions", default, [1, 100_000], "the fewest partitions that the input is cut into")
    }

    /// Every workload that generates its input has this one.
    pub const fn rows(default: u32) -> Self {
        Self::count("rows", default, [1, 50_000_000], "the real lines to generate when there is no input file")
    }

    pub const fn iterations(default: u32) -> Self {
        Self::count("iterations", default, [1, 10_000], "how many times the loop runs").repeating(Repeats::Input)
    }

    pub const fn repeating(self, repeats: Repeats) -> Self {
        Self { repeats, ..self }
    }

    pub const fn top(default: u32) -> Self {
        Self::count("top", default, [1, 100_000_000], "the most lines of the result to print")
    }

    pub fn default(&self) -> Value {
        match self.kind {
            Kind::Count { default, .. } => default.into(),
            Kind::Number { default, .. } => default.into(),
            Kind::Flag { default } => default.into(),
            Kind::Choice { default_first } => default_first[0].into(),
            Kind::Text { default } => default.into(),
        }
    }

    /// The values that it takes, such as "a whole number from 1 to 100".
    pub fn allowed(&self) -> String {
        match self.kind {
            Kind::Count { least, most, .. } => format!("a whole number from {least} to {most}"),
            Kind::Number { least, most, .. } => format!("a number from {least} to {most}"),
            Kind::Flag { .. } => "true or false".into(),
            Kind::Choice { default_first } => format!("one of \"{}\"", default_first.join("\", \"")),
            Kind::Text { .. } => "text in quotes".into(),
        }
    }

    /// The value in the parameter's own type, or a message that says what would do.
    pub fn check(&self, value: &Value) -> Result<Value, Diagnostic> {
        let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
        let checked = match (self.kind, value) {
            (Kind::Count { least, most, .. }, _) => number
                .filter(|n| n.fract() == 0.0 && (least.into()..=most.into()).contains(n))
                .map(|n| Value::Integer(n as i64)),
            (Kind::Number { least, most, .. }, _) => number.filter(|n| (least..=most).contains(n)).map(Value::Float),
            (Kind::Flag { .. }, Value::Boolean(_)) | (Kind::Text { .. }, Value::String(_)) => Some(value.clone()),
            // A page may well be called 7.
            (Kind::Text { .. }, Value::Integer(whole)) => Some(whole.to_string().into()),
            (Kind::Choice { default_first }, Value::String(text)) => {
                default_first.contains(&text.as_str()).then(|| value.clone())
            }
            _ => None,
        };
        checked.ok_or_else(|| {
            Diagnostic::new(format!("params.{} is {value}", self.name)).help(format!("choose {}", self.allowed()))
        })
    }
}

/// What a run of a workload is given. Its getters panic on a name that the workload did not declare.
#[derive(Clone, Debug, PartialEq)]
pub struct Args {
    /// The scenario's `input.path`: a file, folder or glob. Without it the workload generates its input.
    pub path: Option<PathBuf>,
    /// The scenario's `input.size`: what the input stands for.
    pub size: Option<Bytes>,
    /// The scenario's `input.columns`: those of a table to read, by their names or their numbers from 1.
    pub columns: Vec<String>,
    /// The scenario's `input.header`: whether a table has one. If it does not say, the first rows must show it.
    pub header: Option<bool>,
    /// What the workload's input should hold.
    pub(super) holds: &'static str,
    values: Vec<(Param, Value)>,
}

impl Args {
    /// The defaults, on generated input.
    pub fn new(workload: &super::Workload) -> Self {
        let values = workload.params.iter().map(|param| (*param, param.default())).collect();
        Self { path: None, size: None, columns: Vec::new(), header: None, holds: workload.input, values }
    }

    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), Diagnostic> {
        let Some((param, slot)) = self.values.iter_mut().find(|(param, _)| param.name == name) else {
            let names: Vec<_> = self.values.iter().map(|(param, _)| param.name).collect();
            return Err(Diagnostic::new(format!("this workload has no parameter {name:?}"))
                .help(format!("it has {}", names.join(", "))));
        };
        *slot = param.check(value)?;
        Ok(())
    }

    /// A floor on the tasks of the run, where files are cut into blocks of this size.
    pub fn fewest_tasks(&self, block: Bytes) -> u64 {
        let (partitions, blocks) =
            (|| u64::from(self.count("partitions")), super::input::generated_blocks(self, block));
        let tasks = self.values.iter().map(|(param, _)| match param.repeats {
            Repeats::Nothing => 0,
            Repeats::Partitions => partitions() * u64::from(self.count(param.name)),
            Repeats::Input => partitions().max(blocks).saturating_mul(self.count(param.name).into()),
        });
        tasks.max().unwrap_or(0)
    }

    pub fn count(&self, name: &str) -> u32 {
        self.get(name, Value::as_integer) as u32
    }

    pub fn number(&self, name: &str) -> f64 {
        self.get(name, Value::as_float)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name, Value::as_bool)
    }

    /// Text, or a choice.
    pub fn text(&self, name: &str) -> &str {
        self.get(name, Value::as_str)
    }

    fn get<'a, T>(&'a self, name: &str, typed: fn(&'a Value) -> Option<T>) -> T {
        let value = self.values.iter().find(|(param, _)| param.name == name);
        value.and_then(|(_, value)| typed(value)).unwrap_or_else(|| panic!("no parameter {name:?} of that type"))
    }
}
