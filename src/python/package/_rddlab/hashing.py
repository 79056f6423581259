"""Where a key goes: as PySpark places it on 64-bit CPython 3.11 with PYTHONHASHSEED=0, on any Python."""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any

_MASK = 2**64 - 1
_PRIME = 2**61 - 1


def portable_hash(x: Any) -> int:
    """The hash by which keys are partitioned. Unlike `hash`, it is the same in every process for None and tuples."""
    kind = type(x)
    if kind in _AGREED:
        return hash(x)
    if isinstance(x, tuple):
        mixed = 0x345678
        for item in x:
            mixed = (mixed ^ (hash(item) if type(item) in _AGREED else portable_hash(item))) * 1000003 & _MASK >> 1
        return mixed ^ len(x)
    method: object = kind.__hash__
    if method is str.__hash__ or method is bytes.__hash__:
        return _text_hash(x)
    if isinstance(x, int | float) and method in (int.__hash__, float.__hash__):
        return _number_hash(x)
    # Python hashes these by address, which differs between workers.
    if x is None or method is object.__hash__:
        return 0
    own = hash(x)
    if isinstance(x, frozenset) and any(map(_holds_none, x)):
        return sum(map(portable_hash, x)) % _PRIME
    if hasattr(x, "__dataclass_fields__"):
        fields = tuple(getattr(x, name) for name, field in x.__dataclass_fields__.items() if field.compare)
        if _holds_none(fields) and own == hash(fields):
            return portable_hash(fields)
    return own


def hashes(keys: Collection[Any], function: Callable[[Any], int]) -> Iterator[int]:
    direct = function is portable_hash and _AGREED.issuperset(map(type, keys))
    return map(hash if direct else function, keys)


def _holds_none(value: object) -> bool:
    return value is None or (isinstance(value, tuple) and any(map(_holds_none, value)))


def _number_hash(number: float) -> int:
    if number != number:
        return 0
    if number in (float("inf"), float("-inf")):
        return hash(number)
    top, bottom = number.as_integer_ratio()
    size = abs(top) * pow(bottom, -1, _PRIME) % _PRIME
    return size if top >= 0 else -2 if size == 1 else -size


@lru_cache(maxsize=1 << 20)
def _text_hash(text: str | bytes) -> int:
    if not text:
        return 0
    if isinstance(text, str):
        widest = ord(max(text))
        text = text.encode(
            "latin-1" if widest < 256 else "utf-16-le" if widest < 65536 else "utf-32-le", "surrogatepass"
        )
    value = _siphash13(text)
    return -2 if value == _MASK else value - (value >> 63 << 64)


def _siphash13(data: bytes) -> int:
    a, b, c, d = 0x736F6D6570736575, 0x646F72616E646F6D, 0x6C7967656E657261, 0x7465646279746573
    padded = data + bytes(7 - len(data) % 8) + bytes([len(data) & 255])
    words = struct.unpack(f"<{len(padded) // 8}Q", padded)
    for index, word in enumerate((*words, 0, 0, 0)):
        if index == len(words):
            c ^= 255
        d ^= word
        a = a + b & _MASK
        b = (b << 13 & _MASK | b >> 51) ^ a
        c = c + d & _MASK
        d = (d << 16 & _MASK | d >> 48) ^ c
        a = (a << 32 | a >> 32) + d & _MASK
        d = (d << 21 & _MASK | d >> 43) ^ a
        c = c + b & _MASK
        b = (b << 17 & _MASK | b >> 47) ^ c
        c = c << 32 & _MASK | c >> 32
        a ^= word
    return a ^ b ^ c ^ d


# The types for which this interpreter's own hash is the right one, and far quicker.
_AGREED = frozenset(
    ([int, bool] if sys.hash_info.modulus == _PRIME else [])
    + ([str, bytes] if hash("abc") == _text_hash("abc") else [])
)
