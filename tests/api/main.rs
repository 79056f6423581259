//! The Rust API, text splits, and the four workloads of the paper's first sections.

mod as_spark;
mod evaluation;
mod functions;
mod misuse;
mod shown;
mod splits;
mod support;
mod workloads;
