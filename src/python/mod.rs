//! Messages to and from CPython, and the `pyspark` package that sends them.
