//! What every view draws with: shapes, text, colours and the canvas. Nothing here knows a view.

pub(super) mod canvas;
pub(super) mod geometry;
pub(super) mod list;
pub(super) mod marks;
pub(super) mod numbers;
pub(super) mod pane;
pub(super) mod table;
pub(super) mod text;
pub mod theme;
