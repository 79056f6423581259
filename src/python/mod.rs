//! PySpark programs on the engine: messages to and from CPython, and the `pyspark` package that sends them.
//!
//! The program runs in a driver process, which describes RDDs and asks for jobs. Tasks run in worker processes.
//! The engine decides everything in between. The Python half is in `package`, and is embedded in the binary.

mod conf;
mod driver;
mod interpreter;
mod job;
mod process;
mod program;
mod request;
mod saving;
mod sources;
mod status;
mod stdin;
mod submit;
mod task;
mod view;
mod wire;
mod workers;

pub use job::{Failure, Job};
pub use program::Program;
pub use stdin::StandardInput;
pub use submit::Submit;

use crate::engine::Engine;

/// Runs the program to its end. The caller finishes the engine, with the failure's text if there is one.
///
/// Standard output goes to [`Engine::print`]. No process outlives the call.
pub fn run(job: &Job, engine: &mut Engine) -> Result<(), Failure> {
    let interpreter = interpreter::Interpreter::prepare(job, engine.config())?;
    driver::Driver::start(job, &interpreter, engine)?.serve()
}
