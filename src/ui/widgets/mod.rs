//! The pieces that panels, drawers and dialogs are made of.

pub mod buttons;
pub mod paint;
pub mod style;
pub mod text_box;
