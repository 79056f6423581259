"""Where a key goes: as PySpark places it on 64-bit CPython 3.11 with PYTHONHASHSEED=0, on any Python."""

from __future__ import annotations

import struct
import sys
from functools import lru_cache
from typing import Any

_MASK = 2**64 - 1
_PRIME = 2**61 - 1
_NO_ADDRESS = 0xFCA86420  # what None hashes to from Python 3.12 on


def portable_hash(x: Any) -> int:
    """The hash by which keys are partitioned. Unlike `hash`, it is the same in every process for None and tuples."""
    kind = type(x)
    if kind in AGREED:
        return hash(x)
    if isinstance(x, tuple):
        mixed = 0x345678
        for item in x:
            mixed = (mixed ^ (hash(item) if type(item) in AGREED else portable_hash(item))) * 1000003 & _MASK >> 1
        return mixed ^ len(x)
    return 0 if x is None else _python_hash(x)


def _python_hash(x: Any) -> int:
    """`hash(x)`, but for what Python hashes by address, which differs between workers."""
    kind = type(x)
    if kind in AGREED:
        return hash(x)
    method: object = kind.__hash__
    if method is str.__hash__ or method is bytes.__hash__:
        return _text_hash(x)
    if method is int.__hash__ or method is float.__hash__:
        return _number_hash(x)
    if x is None or method is object.__hash__:
        return _NO_ADDRESS
    own = hash(x)
    if method is tuple.__hash__ or method is frozenset.__hash__:
        combine = _tuple_hash if isinstance(x, tuple) else _set_hash
        return own if str in AGREED and AGREED.issuperset(map(type, x)) else combine(list(map(_python_hash, x)))
    if hasattr(x, "__dataclass_fields__"):
        fields = tuple([getattr(x, name) for name, field in x.__dataclass_fields__.items() if field.compare])
        return _python_hash(fields) if own == hash(fields) else own
    return own


def _signed(bits: int, instead_of_minus_one: int) -> int:
    bits &= _MASK
    return instead_of_minus_one if bits == _MASK else bits - (bits >> 63 << 64)


def _tuple_hash(members: list[int]) -> int:
    """A simplified xxHash."""
    mixed = seed = 2870177450012600261
    for member in members:
        mixed = mixed + member * 14029467366897019727 & _MASK
        mixed = (mixed << 31 | mixed >> 33) * 11400714785074694791 & _MASK
    return _signed(mixed + (len(members) ^ seed ^ 3527539), 1546275796)


def _set_hash(members: list[int]) -> int:
    mixed = (len(members) + 1) * 1927868237
    for member in members:
        mixed ^= (member ^ 89869747 ^ member << 16) * 3644798167 & _MASK
    return _signed((mixed ^ mixed >> 11 ^ mixed >> 25) * 69069 + 907133923, 590923713)


def _number_hash(number: float) -> int:
    if number != number:
        return 0
    if int in AGREED or number in (float("inf"), float("-inf")):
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
    return _signed(_siphash13(text), -2)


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
AGREED = frozenset(
    ([int, bool] if sys.hash_info.modulus == _PRIME else [])
    + ([str, bytes] if hash("abc") == _text_hash("abc") else [])
)
