//! An event queue, shared bandwidth and keyed randomness. It knows nothing of Spark.

mod queue;
mod random;
mod share;

pub use queue::Queue;
pub use random::Key;
pub use share::{Leg, LinkId, Links, TransferId};
