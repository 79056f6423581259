//! A run's report, and the bill that compares runs.
