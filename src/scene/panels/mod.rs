//! What is shown only when it is asked for: the code, the inspector and Spark's tables.

pub(super) mod code;
pub(super) mod inspector;
pub(super) mod tables;
