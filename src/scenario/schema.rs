//! The JSON Schema with which an editor completes and checks a scenario.

use serde_json::{Map, Value, json};

use super::{
    keys::{self, Key, Shape},
    settings::SECTIONS,
};
use crate::{cluster::Profile, workloads};

/// Draft 7. It knows every key and the type of its value; only `rddlab check` knows ranges and units.
pub fn json_schema() -> Value {
    let mut top = properties(&[keys::TOP_KEYS, keys::TOP_TABLES].concat());
    top.extend(SECTIONS.map(|section| (section.to_owned(), settings(section))));
    let mut schema = table(top);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "rddlab scenario".into();
    schema
}

impl Shape {
    pub(super) fn schema(&self) -> Value {
        match *self {
            Self::Text => json!({"type": "string"}),
            Self::Amount => json!({"type": ["string", "number"]}),
            Self::Whole => json!({"type": "integer"}),
            Self::Number => json!({"type": ["number", "string"], "pattern": "^[0-9.]+ *%?$"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Choice(names) => json!({"enum": names()}),
            // A lone value is a list of one.
            Self::List(entry) => json!({"anyOf": [{"type": "array", "items": entry.schema()}, entry.schema()]}),
            Self::Either(shapes) => json!({"anyOf": Vec::from_iter(shapes.iter().map(Self::schema))}),
            Self::Table(keys) => table(properties(keys)),
            Self::Open => json!({"type": "object"}),
            Self::Made(make) => make(),
        }
    }

    fn of(default: &toml::Value) -> Self {
        match default {
            toml::Value::Integer(_) => Self::Whole,
            toml::Value::Float(_) => Self::Number,
            toml::Value::Boolean(_) => Self::Flag,
            toml::Value::Array(_) => Self::List(&Self::Table(keys::NODE)),
            _ => Self::Amount,
        }
    }

    fn described(&self, help: &str) -> Value {
        let mut schema = self.schema();
        schema["description"] = help.into();
        schema
    }
}

pub(super) fn properties(keys: &[Key]) -> Map<String, Value> {
    keys.iter().map(|key| (key.name.to_owned(), key.shape.described(key.help))).collect()
}

pub(super) fn table(properties: Map<String, Value>) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

/// The parameters of any one workload.
pub(super) fn params() -> Value {
    let tables = workloads::all().iter().map(|workload| {
        let params = workload.params.iter();
        table(params.map(|it| (it.name.to_owned(), Shape::of(&it.default()).described(it.help))).collect())
    });
    json!({"anyOf": Vec::from_iter(tables)})
}

fn settings(section: &str) -> Value {
    let mut own = properties(if section == "cluster" { &[keys::PROFILE] } else { &[] });
    for (key, default) in Profile::default().entries() {
        if let Some((_, name)) = key.split_once('.').filter(|(table, _)| *table == section) {
            own.insert(name.to_owned(), Shape::of(default).described(&format!("By default, {default}")));
        }
    }
    table(own)
}
