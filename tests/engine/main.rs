//! The simulator's kernel, the engine's parts alone, and the engine as a whole.

mod dag_scheduler;
mod delay_scheduling;
mod limits;
mod memory_store;
mod sharing;
mod survival;
