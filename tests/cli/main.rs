//! From a user's file to a trace: scenarios, the lab and the command line.

mod as_spark;
mod bad_input;
mod blackboard;
// Elsewhere there is always a display, on which its examples would open windows.
#[cfg(target_os = "linux")]
mod book;
mod built_in;
mod check;
mod compare;
mod drafts;
mod faults;
mod follow;
mod format_1;
mod grading;
#[path = "../python/interpreter.rs"]
mod interpreter;
mod labs;
mod marks;
mod outputs;
mod pictures;
mod policies;
mod profiles;
mod programs;
mod replays;
mod risk;
mod run;
mod runner;
mod scales;
mod streaming;
mod support;
mod sweep;
