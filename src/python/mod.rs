//! PySpark programs on the engine: messages to and from CPython, and the `pyspark` package that sends them.
//!
//! The program runs in a driver process, which describes RDDs and asks for jobs. Tasks run in worker processes.
//! The engine decides everything in between.

mod conf;
mod job;
mod program;
mod stdin;
mod submit;

pub use job::{Failure, Job};
pub use program::Program;
pub use stdin::StandardInput;
pub use submit::Submit;

use crate::engine::Engine;

/// Runs the program to its end. The caller finishes the engine, with the failure's text if there is one.
///
/// Standard output goes to [`Engine::print`]. No process outlives the call.
pub fn run(_job: &Job, _engine: &mut Engine) -> Result<(), Failure> {
    todo!()
}
