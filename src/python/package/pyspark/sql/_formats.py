"""What tasks do to read CSV and JSON as Spark SQL does by default: a field that does not fit becomes None."""

from __future__ import annotations

import datetime
import decimal
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from _rddlab.worker.narrow import Records
from _rddlab.worker.sources import all_lines, lines_of, whole_text
from _rddlab.worker.step import Step
from _rddlab.worker.watch import MOVED, ONE, SAME, follows

from . import _schemas, types
from .types import DataType, NullType, StringType, StructType

CORRUPT = "_corrupt_record"
Options = dict[str, str]


def is_on(options: Options, name: str) -> bool:
    return options.get(name, "").lower() == "true"


@follows(SAME)
def text_rows(step: Step, whole: bool) -> Records:
    names = ["value"]
    texts = [text for _, text in whole_text(step, True)] if whole else all_lines(step)
    return (types._row(names, (text,)) for text in step.paced(texts))


def _documents(step: Step, options: Options) -> Iterator[tuple[int, list[str]]]:
    """Each piece's place in its file, and its lines; or with `multiLine`, its whole text."""
    if is_on(options, "multiline"):
        return ((0, [text.removeprefix("\ufeff")]) for _, text in whole_text(step, True))
    pieces = [lines_of(data) for _, data in step.pieces]
    step.watch.read(pieces)
    return zip(step.offsets, pieces, strict=True)


def _splitter(options: Options) -> Callable[[str], Iterator[list[str]]]:
    """Splits a text into rows of fields. As in Spark, a field with a stray quote stays as it is, up to a separator."""
    separator = options.get("sep", options.get("delimiter", ",")).replace("\\t", "\t")
    quote, escape = options.get("quote", '"') or "\0", options.get("escape", "\\") or "\0"
    mark, end = re.escape(quote), rf"{re.escape(separator)}|\r\n?|\n|\Z"
    lead, special = re.escape(escape), f"[{re.escape(quote + escape)}]"
    escaped = re.compile(f"{lead}({special})")
    margin = "[ ]*" if is_on(options, "ignoreleadingwhitespace") else ""
    inside = f"(?:{lead}{special}|(?!{lead}{special})[^{mark}])*"
    field = re.compile(f"(?s)(?:{margin}{mark}({inside}){mark}[ ]*|(.*?))({end})")

    def split(text: str) -> Iterator[list[str]]:
        if quote not in text:
            yield from (line.split(separator) for line in lines_of(text.encode()))
            return
        fields = []
        for found in field.finditer(text):
            fields.append(found[2] if found[1] is None else escaped.sub(r"\1", found[1]))
            if found[3] != separator:
                yield fields
                fields = []

    return split


@follows(MOVED)
def csv_fields(step: Step, options: Options, drop_header: bool) -> Records:
    split, comment = _splitter(options), options.get("comment")
    earlier = 0
    for offset, lines in _documents(step, options):
        rows, numbers = [], []
        for number, line in enumerate(lines, earlier):
            for fields in split(line) if line.strip() and not (comment and line.startswith(comment)) else ():
                if fields != [""]:
                    rows.append(fields)
                    numbers.append(number)
        earlier += len(lines)
        step.watch.picked(numbers[drop_header and not offset :])
        for name, strip in (("ignoreleadingwhitespace", str.lstrip), ("ignoretrailingwhitespace", str.rstrip)):
            rows = [list(map(strip, fields)) for fields in rows] if is_on(options, name) else rows
        yield from step.paced(rows[drop_header and not offset :])


def _whole_number(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]+", text):
        raise ValueError(text)
    return int(text)


def _real_number(text: str) -> float:
    if not re.fullmatch(r"(?a)\s*[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|Inf(inity)?)\s*", text):
        raise ValueError(text)
    return float(text)


def _moment(text: str) -> datetime.datetime:
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        raise ValueError(text)
    moment = datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def _day(text: str) -> datetime.date:
    if len(text) > len("2000-01-01"):
        raise ValueError(text)
    return _moment(text).date()


# In the order in which inference tries them.
_READERS: dict[type[DataType], Callable[[str], Any]] = {
    types.IntegerType: _whole_number,
    types.LongType: _whole_number,
    types.DoubleType: _real_number,
    types.DateType: _day,
    types.TimestampType: _moment,
    types.BooleanType: lambda text: {"true": True, "false": False}[text.lower()],
    StringType: str,
    types.ByteType: _whole_number,
    types.ShortType: _whole_number,
    types.FloatType: _real_number,
    types.DecimalType: decimal.Decimal,
}


def _read(text: str, kind: DataType) -> Any:
    try:
        return _schemas.conform(_READERS[type(kind)](text), kind)
    except (ValueError, LookupError, ArithmeticError):
        return None


def csv_types(step: Step, width: int, null: str) -> list[DataType]:
    kinds: list[DataType] = [NullType()] * width
    for fields in step.input:
        for column, text in enumerate(fields[:width]):
            if text not in ("", null) and _read(text, kinds[column]) is None:
                seen = next(kind() for kind in _READERS if _read(text, kind()) is not None)
                kinds[column] = _schemas.merge(kinds[column], seen, widen=True)
    return kinds


@follows(ONE)
def csv_rows(step: Step, schema: StructType, options: Options) -> Records:
    names, kinds, null = schema.names, [field.dataType for field in schema], ("", options.get("nullvalue"))
    for record in step.input:
        texts = [*record, *[""] * len(names)][: len(names)]
        values = [None if text in null else _read(text, kind) for text, kind in zip(texts, kinds, strict=True)]
        if "mode" in options:
            fits = len(record) == len(names) and values.count(None) == sum(text in null for text in texts)
            if not fits and _drops(options, record):
                continue
        yield types._row(names, values)


def _drops(options: Options, record: object) -> bool:
    mode = options.get("mode", "").lower()
    if mode == "failfast":
        raise ValueError(f"the record {record!r} is malformed, and the mode is FAILFAST")
    return mode == "dropmalformed"


@follows(ONE)
def json_objects(step: Step, options: Options) -> Records:
    texts = (
        step.input
        if step.inputs
        else step.watch.counted(step.paced([text for _, lines in _documents(step, options) for text in lines]))
    )
    for record in filter(str.strip, texts):
        try:
            value = json.loads(record)
        except ValueError:
            value = None
        objects = value if isinstance(value, list) else [value]
        if all(isinstance(item, dict) for item in objects):
            yield from objects
        elif not _drops(options, record):
            yield {CORRUPT: record}


def json_type(step: Step) -> DataType:
    kind: DataType = _schemas.merge_all(map(_schemas.infer_json, step.input), widen=True)
    return kind


def json_value(value: Any, kind: DataType) -> Any:
    if isinstance(kind, StructType):
        if not isinstance(value, dict):
            return None
        return types._row(kind.names, [json_value(value.get(field.name), field.dataType) for field in kind])
    if isinstance(kind, types.ArrayType):
        return [json_value(item, kind.elementType) for item in value] if isinstance(value, list) else None
    if isinstance(kind, StringType) and not isinstance(value, str | None):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    if isinstance(kind, types.DateType | types.TimestampType | types.DecimalType) and value is not None:
        return _read(str(value), kind)
    widened = type(value) is int and isinstance(kind, types.DoubleType | types.FloatType)
    return _schemas.conform(float(value) if widened else value, kind)
