//! Replays and their pictures, checked as numbers.

mod charts;
mod index;
mod legibility;
mod programs;
mod questions;
mod robustness;
mod shows;
mod views;
