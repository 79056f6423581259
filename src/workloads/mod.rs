//! The built-in programs, one a file, written against [`api`](crate::api).
//!
//! Each file holds its program first, as the code view shows it, and its entry in the list last.

pub mod input;
mod params;

pub use params::{Args, Param, Repeats};

use crate::{
    api::{Context, Result},
    trace::SourceFile,
};

/// The calling file's text, under the name that its sites give. The argument is that file's own name.
macro_rules! source {
    ($name:literal) => {
        (file!(), include_str!($name))
    };
}

mod distinct_names;
mod figure_5;
mod haloop;
mod k_means;
mod log_mining;
mod log_queries;
mod logistic_regression;
mod map_reduce;
mod pagerank;
pub mod pregel;
pub mod shared_memory;
mod shortest_paths;
mod skewed_join;
mod small_updates;
mod sort;
mod sql;
mod streaming;
mod three_lines;
mod word_count;

const ALL: &[Workload] = &[
    word_count::WORKLOAD,
    log_mining::WORKLOAD,
    pagerank::WORKLOAD,
    figure_5::WORKLOAD,
    logistic_regression::WORKLOAD,
    k_means::WORKLOAD,
    sort::WORKLOAD,
    log_queries::WORKLOAD,
    distinct_names::WORKLOAD,
    skewed_join::WORKLOAD,
    map_reduce::WORKLOAD,
    sql::WORKLOAD,
    shortest_paths::WORKLOAD,
    haloop::WORKLOAD,
    streaming::WORKLOAD,
    small_updates::WORKLOAD,
    three_lines::WORKLOAD,
];

#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub name: &'static str,
    pub summary: &'static str,
    /// What a user's file should hold. Empty if the workload reads none.
    pub input: &'static str,
    pub params: &'static [Param],
    /// The name and text of each file that its lines are in, its own first.
    source: &'static [(&'static str, &'static str)],
    pub run: fn(&Context, &Args) -> Result<()>,
}

impl Workload {
    pub fn sources(&self) -> Vec<SourceFile> {
        // A checkout on Windows may have changed the line breaks.
        let file = |(name, text): &(&str, &str)| SourceFile { name: (*name).into(), text: text.replace('\r', "") };
        self.source.iter().map(file).collect()
    }

    pub fn param(&self, name: &str) -> Option<&'static Param> {
        self.params.iter().find(|param| param.name == name)
    }
}

pub fn all() -> &'static [Workload] {
    ALL
}

pub fn named(name: &str) -> Option<&'static Workload> {
    ALL.iter().find(|workload| workload.name == name)
}
