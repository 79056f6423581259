//! Replays and their pictures, checked as numbers.

mod charts;
mod legibility;
mod programs;
mod questions;
mod replay;
mod robustness;
mod shows;
mod views;
