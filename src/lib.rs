//! Real RDD programs on a simulated cluster that you can break.
//!
//! Each module imports only from those listed before it.

pub mod units;

pub mod trace;

pub mod cluster;

pub mod rdd;

pub mod engine;
