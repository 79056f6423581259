"""Stands in for findspark. `pyspark` is already at hand, so whatever path a program names is left alone."""

import os


def find() -> str:
    return os.path.dirname(os.path.abspath(__file__))


def init(
    spark_home: str | None = None, python_path: str | None = None, edit_rc: bool = False, edit_profile: bool = False
) -> None:
    """Does nothing."""


def add_packages(packages: str | list[str]) -> None:
    """Does nothing: there is no JVM."""


add_jars = add_packages
