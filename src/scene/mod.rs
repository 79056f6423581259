//! A moment of a replay to a display list. Every view and chart is drawn here, once.
//!
//! [`draw`] keeps no state and reads no clock, so scrubbing to a moment gives the picture that playing to it gives.

mod canvas;
pub mod chart;
mod cluster;
mod code;
mod compare;
mod compose;
mod emphasis;
mod excerpt;
mod geometry;
mod heading;
mod inspector;
mod lineage;
mod list;
mod marks;
mod numbers;
mod page;
mod run;
mod shuffle;
mod table;
mod tables;
mod text;
pub mod theme;
mod timeline;

pub use compose::draw;
pub use excerpt::Excerpt;
pub use geometry::{Curve, Point, Rect, Size, point, rect};
pub use list::{Align, Hatch, Scene, Shape, Stroke, Target, Text, TimeAxis};
pub use page::{Framing, Page, View};
pub use text::{Face, Font};
pub use theme::{Color, Palette, Theme};
