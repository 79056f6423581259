//! The simulator's kernel, and the engine as a whole.

mod sharing;
mod survival;
