//! Live sessions, tried from the Python that starts them. Each module here holds `unittest` cases.

#[path = "../python/interpreter.rs"]
mod interpreter;

use std::process::Command;

fn cases_pass(module: &str) {
    let mut command = Command::new(interpreter::python());
    command.args(["-m", "unittest", &format!("tests.session.{module}")]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let output = command.env("RDDLAB", env!("CARGO_BIN_EXE_rddlab")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn notebooks_run_in_a_real_jupyter_kernel() {
    cases_pass("jupyter");
}

#[test]
fn the_same_calls_work_in_a_program_that_rddlab_runs() {
    cases_pass("programs");
}

/// Python has terminals to test with only there.
#[cfg(unix)]
#[test]
fn the_shell_works_on_a_terminal() {
    cases_pass("prompt");
}
