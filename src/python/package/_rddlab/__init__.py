"""What lies behind the `pyspark` package: the driver, the workers, and their link to the engine."""
