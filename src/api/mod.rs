//! The typed RDD API, which behaves as Scala Spark's does.
