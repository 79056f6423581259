//! Beats, captions and chains of causes, generated from any trace.
