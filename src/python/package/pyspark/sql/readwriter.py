"""`spark.read`, for text, CSV and JSON."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

from _rddlab.common import unsupported
from _rddlab.driver import calls
from py4j.protocol import Py4JJavaError

from ..errors import AnalysisException
from ..rdd import RDD
from .dataframe import DataFrame
from .types import StringType, StructField, StructType

if TYPE_CHECKING:
    from .session import SparkSession

Paths = str | list[str]


class DataFrameReader:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self._format = "parquet"
        self._schema: Any = None
        self._options: dict[str, str] = {}

    parquet = orc = jdbc = xml = table = unsupported.Missing("this reader", unsupported.FORMATS)

    def format(self, source: str) -> DataFrameReader:
        self._format = source.lower().rpartition(".")[2]
        return self

    def schema(self, schema: StructType | str | None) -> DataFrameReader:
        if isinstance(schema, str):
            from ._schemas import parse_type

            self._schema = parse_type(schema)
        elif schema is not None:
            self._schema = schema
        return self

    def option(self, key: str, value: object) -> DataFrameReader:
        if value is not None:
            self._options[key.lower()] = str(value)
        return self

    def options(self, **options: object) -> DataFrameReader:
        for key, value in options.items():
            self.option(key, value)
        return self

    @calls.operator
    def load(self, path: Paths, format: str | None = None, schema: Any = None, **options: object) -> DataFrame:
        self.format(format or self._format).schema(schema).options(**options)
        if self._format not in ("text", "csv", "json"):
            unsupported.refuse(f"the {self._format} format", unsupported.FORMATS)
        frame: DataFrame = getattr(self, self._format)(path)
        return frame

    @calls.operator
    def text(self, paths: Paths, wholetext: bool = False, **options: object) -> DataFrame:
        from . import _formats

        whole = wholetext or _formats.is_on(self.options(**options)._options, "wholetext")
        rows = self._files(paths, whole, _formats.text_rows, whole)
        return DataFrame(self._spark, rows, StructType([StructField("value", StringType())]))

    @calls.operator
    def csv(self, path: Paths, schema: Any = None, sep: str | None = None, **options: object) -> DataFrame:
        from . import _formats, _schemas

        chosen = self.schema(schema).options(sep=sep, **options)._options
        header, whole = _formats.is_on(chosen, "header"), _formats.is_on(chosen, "multiline")
        fields = self._files(path, whole, _formats.csv_fields, chosen, header)
        schema = self._schema
        if schema is None:
            first: list[str] = next(iter(self._files(path, whole, _formats.csv_fields, chosen, False).take(1)), [])
            names = _column_names(first if header else [""] * len(first))
            kinds: list[Any] = [StringType()] * len(names)
            if _formats.is_on(chosen, "inferschema"):
                seen = fields._run(_formats.csv_types, len(names), chosen.get("nullvalue", ""))
                kinds = [_schemas.settled(_schemas.merge_all(column, widen=True)) for column in zip(*seen, strict=True)]
            schema = StructType(list(map(StructField, names, kinds)))
        return DataFrame(self._spark, fields._then(_formats.csv_rows, schema, chosen), schema)

    @calls.operator
    def json(self, path: Paths | RDD, schema: Any = None, **options: object) -> DataFrame:
        from . import _formats, _schemas

        chosen = self.schema(schema).options(**options)._options
        if isinstance(path, RDD):
            objects = path._then(_formats.json_objects, chosen)
        else:
            objects = self._files(path, _formats.is_on(chosen, "multiline"), _formats.json_objects, chosen)
        schema = self._schema
        if schema is None:
            schema = _schemas.settled(_schemas.merge_all([StructType(), *objects._run(_formats.json_type)], widen=True))
        return DataFrame(self._spark, objects.map(partial(_formats.json_value, kind=schema)), schema)

    def _files(self, paths: Paths, whole: bool, *work: Any) -> RDD:
        for option in ("linesep", "dateformat", "timestampformat", "recursivefilelookup", "pathglobfilter"):
            if option in self._options:
                unsupported.refuse(f"the option {option}", unsupported.READER_OPTIONS)
        if self._options.get("encoding", "utf8").lower().replace("-", "") != "utf8":
            unsupported.refuse("an encoding other than UTF-8", unsupported.READER_OPTIONS)
        context, joined = self._spark.sparkContext, ",".join(paths) if isinstance(paths, list) else paths
        rdd = context._from_files(joined, "whole_table" if whole else "table", context.defaultParallelism, *work)
        try:
            rdd.getNumPartitions()
        except Py4JJavaError as refusal:
            raise AnalysisException(str(refusal), "PATH_NOT_FOUND") from None
        return rdd


def _column_names(header: list[str]) -> list[str]:
    """A blank name, or one that is there twice, gets its column's number."""
    times = Counter(name.lower() for name in header)
    return [f"{name or '_c'}{n}" if not name or times[name.lower()] > 1 else name for n, name in enumerate(header)]
