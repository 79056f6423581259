//! Live sessions, tried from the Python that starts them. Each module here holds `unittest` cases.

use std::process::Command;

fn cases_pass(module: &str) {
    let python = std::env::var_os("PYSPARK_PYTHON").unwrap_or(if cfg!(windows) { "python" } else { "python3" }.into());
    let mut command = Command::new(&python);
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
