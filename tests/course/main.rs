//! Lessons, the chapters made from them, and advice.

mod advice;
mod book;
mod lessons;
mod support;
#[cfg(feature = "window")]
mod window;
