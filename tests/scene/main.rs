//! Replays and their pictures, checked as numbers.

mod charts;
mod legibility;
mod programs;
mod replay;
mod robustness;
mod shows;
mod views;
