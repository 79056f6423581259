//! A moment of a replay to a display list. Every view and chart is drawn here, once.
//!
//! [`draw`] keeps no state and reads no clock, so scrubbing to a moment gives the picture that playing to it gives.
#![allow(dead_code)]

mod canvas;
pub mod chart;
mod geometry;
mod list;
mod numbers;
mod page;
mod text;
pub mod theme;

pub use geometry::{Curve, Point, Rect, Size, point, rect};
pub use list::{Align, Hatch, Scene, Shape, Stroke, Target, Text, TimeAxis};
pub use page::{Page, View};
pub use text::{Face, Font};
pub use theme::{Color, Palette, Theme};

/// The whole page: title, caption, view and key.
pub fn draw(page: &Page) -> Scene {
    let mut canvas = canvas::Canvas::new(page.size, theme::PAGE, page.theme);
    canvas.note(&page.cue.caption, canvas.area);
    canvas.finish(page.cue.caption.clone())
}
