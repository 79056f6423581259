//! An event queue, shared bandwidth and keyed randomness. It knows nothing of Spark.
