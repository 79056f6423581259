//! A run in words: beats that pace its playback, and explanations that follow each event back to its cause.
//!
//! Every sentence is generated from a trace, in the program's own names. None is written for a scenario.

mod beat;
mod chain;
mod edit;
mod explain;
mod finding;
mod news;
mod pace;
mod sentence;
mod summary;
mod teller;
mod words;

pub use beat::*;
pub use explain::explain;
pub use news::aftermath;
pub use pace::Story;
pub use words::{blamed_lines, gist};
