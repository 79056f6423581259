//! The window: it paints scenes, takes input and asks `lab` for runs.
