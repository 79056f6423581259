//! The checker is shown to catch what it guards against, and the trace file to refuse what it cannot hold.

mod damage;
mod file;
#[allow(dead_code)]
#[path = "../mechanics/lesson.rs"]
mod lesson;
mod rules;
