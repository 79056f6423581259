//! The built-in programs, one a file, written against [`crate::api`] alone.
