//! The scenarios, labs and templates that ship inside the program.

use std::{
    io,
    path::{Path, PathBuf},
};

use include_dir::{Dir, File, include_dir};

use crate::{
    disk::{self, embedded},
    trace::file::EXTENSION,
};

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/templates");
static SCENARIOS: Dir<'_> = {
    // The macro has no filter, but it builds each folder with whatever `include_dir::Dir::new` is in scope.
    mod include_dir {
        pub use ::include_dir::{DirEntry, File};

        pub struct Dir;

        impl Dir {
            /// Leaves out every folder named `staff`, where a lab keeps its solution and hidden answers.
            #[expect(clippy::new_ret_no_self, reason = "the macro chooses the name")]
            pub const fn new<'a>(path: &'a str, entries: &'a [DirEntry<'a>]) -> ::include_dir::Dir<'a> {
                let secret = matches!(path.as_bytes(), [.., b'/', b's', b't', b'a', b'f', b'f']);
                ::include_dir::Dir::new(path, if secret { &[] } else { entries })
            }
        }
    }
    include_dir!("$CARGO_MANIFEST_DIR/scenarios")
};
const LABS: &str = "labs";
const LESSONS: &str = "lessons/";

/// What opens when no file is named.
pub const FIRST: &str = "start";
/// What is printed in its place where there is no display.
pub const FIRST_COMPARISON: &str = "pagerank-loses-a-node";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    /// Its path under `scenarios/`, without `.toml`.
    pub name: String,
    pub text: &'static str,
}

impl BuiltIn {
    pub fn is_lesson(&self) -> bool {
        self.name.starts_with(LESSONS)
    }

    /// A lesson's number is only its place in the course, so a name with another number, or with none, finds it too.
    pub(super) fn is_called(&self, name: &str) -> bool {
        fn unnumbered(name: &str) -> Option<&str> {
            let name = name.strip_prefix(LESSONS)?;
            Some(
                name.split_once('-').filter(|(number, _)| number.parse::<u32>().is_ok()).map_or(name, |(_, rest)| rest),
            )
        }
        self.name == name || (self.is_lesson() && unnumbered(&self.name) == unnumbered(name))
    }

    pub fn title(&self) -> String {
        self.heading().title
    }

    pub fn heading(&self) -> Heading {
        let table = self.text.parse::<toml::Table>().unwrap_or_default();
        let of_lesson = |key| table.get("lesson")?.get(key)?.as_str().map(str::to_owned);
        Heading {
            title: table.get("title").and_then(toml::Value::as_str).unwrap_or(&self.name).to_owned(),
            chapter: of_lesson("chapter").unwrap_or_default(),
            topic: of_lesson("topic").unwrap_or_default(),
        }
    }
}

/// What a list says of a scenario. Only a lesson has a chapter and a topic.
pub struct Heading {
    pub title: String,
    pub chapter: String,
    pub topic: String,
}

/// [`FIRST`], then the others beside it, then those in folders.
pub fn built_in() -> Vec<BuiltIn> {
    let files = embedded(&SCENARIOS).into_iter().filter(|file| !file.path().starts_with(LABS));
    let mut found = Vec::from_iter(files.filter_map(|file| {
        let name = file.path().to_str()?.strip_suffix(".toml")?.replace('\\', "/");
        Some(BuiltIn { name, text: file.contents_utf8()? })
    }));
    found.sort_by_cached_key(|scenario| (scenario.name != FIRST, scenario.name.contains('/'), scenario.name.clone()));
    found
}

/// A recording that ships, by its file's name.
pub(super) fn recording(path: &Path) -> Option<&'static [u8]> {
    let files = embedded(&SCENARIOS).into_iter().filter(|file| file.path().extension() == Some(EXTENSION.as_ref()));
    files.filter(|file| file.path().file_name() == path.file_name()).map(File::contents).next()
}

/// What `rddlab new` makes.
pub struct Template {
    pub name: String,
    /// By their paths in a folder; or one file, with an empty path.
    pub files: Vec<(PathBuf, &'static [u8])>,
}

impl Template {
    pub fn is_folder(&self) -> bool {
        self.files.len() > 1
    }

    /// For one that is a folder.
    pub fn write_folder(&self, folder: &Path) -> io::Result<()> {
        disk::write_folder(folder, self.files.iter().map(|(name, contents)| (name.to_string_lossy().into(), *contents)))
    }

    /// Of a lab.
    pub fn title(&self) -> Option<String> {
        let (_, text) = self.files.iter().find(|(path, _)| path == Path::new("lab.toml"))?;
        Some(BuiltIn { name: self.name.clone(), text: str::from_utf8(text).ok()? }.title())
    }
}

/// A scenario, a lesson, a policy and a lab to fill in, the programs of students' questions, and then the students' part of each lab that ships.
pub fn templates() -> Vec<Template> {
    let single = ["scenario.toml", "lesson.toml", "policy.py"].into_iter().filter_map(|name| {
        let (file, (name, _)) = TEMPLATES.get_file(name).zip(name.split_once('.'))?;
        Some(Template { name: name.to_owned(), files: vec![(PathBuf::new(), file.contents())] })
    });
    let labs = TEMPLATES.dirs().chain(SCENARIOS.get_dir(LABS).into_iter().flat_map(Dir::dirs));
    let labs = labs.map(|folder| {
        let inside =
            |file: &'static File<'_>| Some((file.path().strip_prefix(folder.path()).ok()?.into(), file.contents()));
        let files = embedded(folder).into_iter().filter_map(inside).collect();
        Template { name: folder.path().to_string_lossy().into_owned(), files }
    });
    single.chain(labs).collect()
}
