//! The shipped sweeps.
