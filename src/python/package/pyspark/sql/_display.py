"""Tables and schemas, laid out as Spark prints them."""

from __future__ import annotations

import datetime
import decimal
import math
import struct
import unicodedata
from collections.abc import Iterator
from typing import Any

from .types import ArrayType, DataType, DecimalType, FloatType, MapType, Row, StructType

_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"})
_NARROWEST = 3


def table(schema: StructType, rows: list[Row], limit: int, vertical: bool) -> str:
    def clipped(text: str) -> str:
        text = text.translate(_ESCAPES)
        return text if not 0 < limit < len(text) else text[:limit] if limit < 4 else text[: limit - 3] + "..."

    names = [name.translate(_ESCAPES) for name in schema.names]
    body = [[clipped(_text(value, field.dataType)) for value, field in zip(row, schema, strict=True)] for row in rows]
    if vertical:
        return _one_below_another(names, body)
    widths = [max(_NARROWEST, *map(_width, column)) for column in zip(names, *body, strict=True)]
    rule = f"+{'+'.join('-' * width for width in widths)}+\n"
    head, *lines = (
        f"|{'|'.join(_padded(text, width, limit > 0) for text, width in zip(row, widths, strict=True))}|\n"
        for row in (names, *body)
    )
    return "".join([rule, head, rule, *lines, rule])


def _one_below_another(names: list[str], body: list[list[str]]) -> str:
    left = max([_NARROWEST, *map(_width, names)])
    right = max([_NARROWEST, *(_width(text) for row in body for text in row)])
    lines = []
    for number, row in enumerate(body):
        lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
        lines += [f" {_padded(name, left)} | {_padded(text, right)} " for name, text in zip(names, row, strict=True)]
    return "\n".join(lines or ["(0 rows)"]) + "\n"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF" and ord(letter) < 0x10000) for letter in text)


def _padded(text: str, width: int, to_the_right: bool = False) -> str:
    room = " " * (width - _width(text))
    return room + text if to_the_right else text + room


def _text(value: Any, kind: DataType) -> str:
    if value is None:
        return "NULL"
    if isinstance(kind, StructType):
        return "{" + ", ".join(_text(item, field.dataType) for item, field in zip(value, kind, strict=True)) + "}"
    if isinstance(kind, ArrayType):
        return "[" + ", ".join(_text(item, kind.elementType) for item in value) + "]"
    if isinstance(kind, MapType):
        pairs = (f"{_text(key, kind.keyType)} -> {_text(item, kind.valueType)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(kind, DecimalType):
        return f"{value:.{kind.scale}f}"
    if isinstance(value, float):
        return _java_number(value, isinstance(kind, FloatType))
    if isinstance(value, bytes | bytearray):
        return f"[{value.hex(' ').upper()}]"
    if isinstance(value, datetime.datetime) and value.microsecond:
        return str(value).rstrip("0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _java_number(value: float, single: bool) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if single:
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next(short for short in shorter if struct.pack("f", short) == struct.pack("f", value))
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, _, exponent = f"{decimal.Decimal(repr(value)).normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def schema_lines(kind: DataType, margin: str = " |") -> Iterator[str]:
    members: list[tuple[str, DataType, str, bool]] = []
    if isinstance(kind, StructType):
        members = [(field.name, field.dataType, "nullable", field.nullable) for field in kind]
    elif isinstance(kind, ArrayType):
        members = [("element", kind.elementType, "containsNull", kind.containsNull)]
    elif isinstance(kind, MapType):
        members = [
            ("key", kind.keyType, "", False),
            ("value", kind.valueType, "valueContainsNull", kind.valueContainsNull),
        ]
    for name, inner, flag, is_set in members:
        title = inner.simpleString() if isinstance(inner, DecimalType) else inner.typeName()
        yield f"{margin}-- {name}: {title}" + (f" ({flag} = {str(is_set).lower()})" if flag else "")
        yield from schema_lines(inner, margin + "    |")
