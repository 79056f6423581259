"""The exceptions by which PySpark programs know a failed job."""
