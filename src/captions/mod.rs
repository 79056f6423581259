//! A run in words: captions that pace its playback, and explanations that follow each event back to its cause.
//!
//! Every sentence is generated from a trace, in the program's own names. None is written for a scenario.

mod chain;
mod edit;
mod explain;
mod finding;
mod namer;
mod news;
mod pace;
mod sentence;
mod step;
mod summary;
mod words;

pub use explain::explain;
pub use news::aftermath;
pub use pace::CaptionTrack;
pub use step::*;
