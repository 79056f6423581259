//! The scenarios that ship inside the program.

use include_dir::{Dir, include_dir};

static SCENARIOS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// What opens when no file is named.
pub const FIRST: &str = "pagerank-loses-a-node";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    /// Its path under `scenarios/`, without `.toml`.
    pub name: String,
    pub text: &'static str,
}

impl BuiltIn {
    pub fn title(&self) -> String {
        let table = self.text.parse::<toml::Table>().unwrap_or_default();
        table.get("title").and_then(toml::Value::as_str).unwrap_or(&self.name).to_owned()
    }
}

/// [`FIRST`], then the others beside it, then those in folders.
pub fn built_in() -> Vec<BuiltIn> {
    let (mut found, mut folders) = (Vec::new(), vec![&SCENARIOS]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        found.extend(folder.files().filter_map(|file| {
            let name = file.path().to_str()?.strip_suffix(".toml")?.replace('\\', "/");
            Some(BuiltIn { name, text: file.contents_utf8()? })
        }));
    }
    found.sort_by_cached_key(|scenario| (scenario.name != FIRST, scenario.name.contains('/'), scenario.name.clone()));
    found
}
