//! Run, compare, sweep and check: scenarios to traces.
