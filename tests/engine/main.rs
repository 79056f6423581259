//! The simulator's kernel, and the engine as a whole.

mod limits;
mod sharing;
mod survival;
