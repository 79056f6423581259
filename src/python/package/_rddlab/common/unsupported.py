"""The parts of PySpark that are not RDDs. Importing one works; using one says what to do instead."""

from __future__ import annotations

from typing import Any, NoReturn

QUERIES = (
    "SQL and DataFrame queries",
    "take the DataFrame's .rdd, and use map, filter, reduceByKey, join and sortBy; toDF() leads back",
)
LEARNING = ("MLlib and ML", "write the algorithm with map and reduce over numpy arrays, or collect() the data for it")
STREAMS = ("streams", "loop over the batches, and make an RDD of each with sc.parallelize or sc.textFile")
FORMATS = ("Hadoop's and Spark SQL's file formats", "use text, CSV, JSON or pickle files")
READER_OPTIONS = (
    "this option of spark.read",
    "read with sc.textFile or sc.binaryFiles, and parse the records in a map",
)
RESOURCES = ("resource profiles", "leave it out, and set the cluster's size in the scenario")
JVM = ("the JVM", "leave it out; Python's os and shutil modules work on the same files")
PROFILES = ("Python profiles", "look at the tasks' times in the window or the report")
BARRIERS = ("messages between running tasks", "collect() the values, and broadcast them to the next stage")

_MODULES = {
    "pyspark.ml": LEARNING,
    "pyspark.mllib": LEARNING,
    "pyspark.pandas": QUERIES,
    "pyspark.profiler": PROFILES,
    "pyspark.resource": RESOURCES,
    "pyspark.sql.streaming": STREAMS,
    "pyspark.sql": QUERIES,
    "pyspark.streaming": STREAMS,
    "py4j": JVM,
}
# What `import *` brings from pyspark.sql.functions. It leaves out the names that would hide Python's own.
_FUNCTIONS = (
    "array asc avg broadcast col collect_list collect_set column concat count countDistinct desc explode expr "
    "length lit lower mean rank regexp_extract regexp_replace row_number split struct to_date trim udf upper when"
)


class UnsupportedError(NotImplementedError):
    """A part of PySpark that rddlab leaves out."""


def refuse(name: str, area: tuple[str, str]) -> NoReturn:
    raise UnsupportedError(f"{name} is not available: rddlab runs RDDs, and leaves out {area[0]}\nhelp: {area[1]}")


class _Inert:
    """Takes any call and does nothing. Programs reach into the JVM to quieten its logs and to set credentials."""

    def __getattr__(self, attribute: str) -> _Inert:
        return self

    def __call__(self, *args: object) -> _Inert:
        return self


class Missing:
    """Can be imported, passed around and used in annotations, but not called."""

    def __init__(self, name: str, area: tuple[str, str]) -> None:
        self._name, self._area = name, area

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        if self._area is JVM and attribute in ("log4j", "hadoopConfiguration"):
            return _Inert()
        return Missing(f"{self._name}.{attribute}", self._area)

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        refuse(self._name, self._area)

    __getitem__ = __mro_entries__ = __call__


def _area(module: str) -> tuple[str, str] | None:
    return next((area for name, area in _MODULES.items() if f"{module}.".startswith(f"{name}.")), None)


def covers(module: str) -> bool:
    return _area(module) is not None


def member(module: str, name: str) -> Any:
    if name == "__all__":
        return _FUNCTIONS.split() if module == "pyspark.sql.functions" else []
    area = _area(module)
    if area is None or name.startswith("_"):
        raise AttributeError(name)
    return Missing(f"{module}.{name}", area)
