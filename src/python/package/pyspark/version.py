"""The release of PySpark whose behaviour this package follows."""

__version__ = "4.3.0"
