"""The exceptions by which PySpark programs know a failed job."""


class Py4JError(Exception):
    pass


class Py4JNetworkError(Py4JError):
    pass


class Py4JJavaError(Py4JError):
    """What Spark's JVM would have thrown: a failed job, a missing file, a refused change."""

    # A failed job's text holds the task's traceback and the program's lines.
    names_its_lines = False

    @property
    def java_exception(self) -> "Py4JJavaError":
        return self

    def getMessage(self) -> str:
        return str(self)

    toString = getMessage
