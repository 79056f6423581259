"""PySpark on a simulated cluster that you can break.

Importing this makes `pyspark` be rddlab's, in this Python only. The calls below also work under `rddlab run`, where
those that draw do nothing.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import Any

# A program that rddlab started has its engine already.
if "_rddlab" not in sys.modules:
    from ._launch import launch

    launch()

__all__ = ["configure", "fault", "kill", "pictures", "report", "save", "show", "window"]

_SHORT_KEYS = {
    **{name: f"cluster.{name}" for name in ("nodes", "cores", "memory", "cache", "racks", "profile")},
    "size": "input.size",
}


def kill(node: int | str = "busiest", *, at: str | None = None, lasts: str | None = None) -> None:
    """Crashes a node now: its number from 0, "busiest" or "random". With `lasts="30s"` it comes back, empty."""
    fault("crash", node, at=at, lasts=lasts)


def fault(kind: str, node: int | str = "busiest", *, at: str | None = None, **options: object) -> None:
    """Fires any fault of `rddlab list faults`, as in `fault("slow", 2, factor=8)`.

    It lands now, or waits for a moment such as `at="stage 4 at 50%"`.
    """
    given = {"kind": kind, "node": node, "at": at, **options}
    _control().call("fault", {key: str(value) for key, value in given.items() if value is not None})


def configure(settings: Mapping[str, object] | None = None, /, **named: object) -> None:
    """Starts a new cluster: every node up, nothing cached, the clock at 0. `sc` and its RDDs go on working.

    It takes `strategy`, `seed`, `nodes`, `cores`, `memory`, `cache`, `racks`, `profile`, `size` and `paths`, or any
    dotted key of `rddlab list settings`, as in `configure({"spark.speculation": True})`. Earlier choices stay,
    until they are set to `None`.
    """
    chosen: list[tuple[str, object]] = []
    for key, value in {**(settings or {}), **named}.items():
        inner = value.items() if isinstance(value, Mapping) else ()
        chosen += [(f"{key}.{name}", item) for name, item in inner] or [(_SHORT_KEYS.get(key, key), value)]
    _control().configure({key: _written(value) for key, value in chosen})


def report() -> dict[str, Any]:
    """What this cluster has done so far, with the fields of `rddlab run --report`."""
    return dict(_control().call("report")[0]["report"])


def save(path: str | os.PathLike[str], *, records: bool = False) -> None:
    """Writes this cluster's trace so far, for the window, `rddlab render` and `rddlab export`.

    It holds records of your own data only with `records=True`.
    """
    _control().save(os.fspath(path), bool(records))


def window() -> None:
    """Opens this cluster's trace so far in the window, and returns."""
    if live := _live():
        live.open_window()


def show(view: str = "overview", at: str | None = None) -> None:
    """Draws any view of `rddlab render` beneath the cell, as it is now or `at` a moment such as "fault" or "2s"."""
    if live := _live():
        live.show(view, at)


def pictures(on: bool = True) -> None:
    """Whether each cell that runs a job shows it, and RDDs display as their lineage."""
    if live := _live():
        live.pictures = on


def _written(value: object) -> str | None:
    return None if value is None else str(value).lower() if type(value) is bool else str(value)


def _control() -> Any:
    from _rddlab.driver import control

    return control


def _live() -> Any:
    session = _control().driver()
    return session if session.is_live else None
