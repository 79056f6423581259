//! The Python that the tests start by themselves.

pub fn python() -> String {
    std::env::var("PYSPARK_PYTHON").unwrap_or(if cfg!(windows) { "python" } else { "python3" }.into())
}
