//! Captions, explanations, exported pictures, and the window as a user drives it.

mod captions;
mod explanations;
mod exports;
mod lessons;
#[cfg(feature = "window")]
mod links;
#[cfg(feature = "window")]
mod window;
