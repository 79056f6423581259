//! Simulated time, bytes, rates and ids, as types that cannot be mixed up, and the one type for bad input.

mod bytes;
pub mod diagnostic;
mod ids;
pub mod text;
mod time;
pub mod words;

pub use bytes::{Bytes, Rate};
pub use diagnostic::Diagnostic;
pub use ids::{BroadcastId, EventId, JobId, NodeId, RddId, ShuffleId, StageId, TaskId};
pub use text::{UnitError, clipped, three_digits};
pub use time::{FineSpan, SimSpan, SimTime};
