//! A trace to the state at any moment, its explanations and its report.

pub mod report;
pub mod story;
