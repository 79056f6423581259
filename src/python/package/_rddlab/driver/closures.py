"""The variables that the user's functions carry along when they are pickled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dis import get_instructions
from functools import lru_cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pyspark.accumulators import Accumulator
from pyspark.broadcast import Broadcast

from ..common.records import pack, preview, size

_SHOWN = 3
_FROZEN = "Its function was frozen on line"


def captured_variables(work: Iterable[object]) -> dict[str, Any]:
    """By name: the data in the closures and globals of the functions among `work`, and of those that they call."""
    found: dict[str, Any] = {}
    unvisited, seen = list(work), set()
    while unvisited:
        function = unvisited.pop()
        if isinstance(function, MethodType):
            found.setdefault("self", function.__self__)
        elif isinstance(function, FunctionType) and function not in seen:
            seen.add(function)
            for name, value in _variables(function):
                if isinstance(value, FunctionType):
                    unvisited.append(value)
                elif not isinstance(value, ModuleType) and not callable(value):
                    found.setdefault(name, value)
    return found


def _variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            continue  # not assigned yet
    # A module's function goes by name, and finds its globals in the worker.
    if function.__module__ == "__main__":
        scope = function.__globals__
        yield from ((name, scope[name]) for name in _global_names(function.__code__) if name in scope)


@lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> list[str]:
    names = [step.argval for step in get_instructions(code) if step.opname == "LOAD_GLOBAL"] if code.co_names else []
    return names + [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _global_names(inner)]


def name_accumulators(variables: dict[str, Any]) -> None:
    for name, value in variables.items():
        if isinstance(value, Accumulator):
            value._name = value._name or name


def freezing_note(variables: dict[str, Any], line: int) -> str | None:
    copies = _copies(variables)
    return f"{_FROZEN} {line}, with {copies}." if copies and line else None


def is_freezing_note(note: str) -> bool:
    return note.startswith(_FROZEN)


def copying_note(variables: dict[str, Any]) -> str | None:
    copies = _copies(variables)
    return copies and f"The driver sends each task its own copy of {copies}. No copy ever comes back."


def copied(variables: dict[str, Any]) -> dict[str, Any]:
    """Those of which each task gets a copy."""
    return {name: value for name, value in variables.items() if not isinstance(value, Accumulator | Broadcast)}


def _copies(variables: dict[str, Any]) -> str | None:
    variables = copied(variables)
    if not variables:
        return None
    values = ", ".join(f"{name} = {_shown(value)}" for name, value in list(variables.items())[:_SHOWN])
    total = sum(size([value]) for value in variables.values())
    return f"{values}{', …' * (len(variables) > _SHOWN)} ({total:,} bytes)"


def _shown(value: object) -> str:
    """No text and no collection's contents, since they may be a password or private data, and traces are shared."""
    if type(value) in (str, bytes, list, tuple, dict, set) and (count := len(value)):  # type: ignore[arg-type]
        return f"<{type(value).__name__} of length {count:,}>"
    is_plain = type(value) in (str, bytes, list, tuple, dict, set, int, float, complex, bool, type(None))
    return preview(value, 24) if is_plain else f"<{type(value).__name__}>"


def unpicklable(variables: dict[str, Any]) -> str | None:
    for name, value in variables.items():
        try:
            pack(value)
        except Exception:
            return name
    return None
