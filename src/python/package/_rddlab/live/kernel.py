"""A session in IPython: a picture beneath each cell, RDDs that display, and lines known by their cell."""

from __future__ import annotations

import linecache
import re
from types import FrameType
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.rdd import RDD

from ..common.failure import explain
from ..common.process import show_source
from ..driver import calls
from ..driver.control import Refusal
from .session import LiveSession, print_text

# What %time and %timeit call the code that they compile.
_TIMED = ("<timed ", "<magic-timeit")


def _cell_numbers(compiler: Any) -> dict[str, int]:
    """The number of each cell, by the file name of its code. IPython has kept this itself since version 8."""
    numbers: dict[str, int] = getattr(compiler, "_filename_map", {})
    name_of = compiler.get_code_name

    def noting(raw_code: str, transformed_code: str, number: int) -> str:
        name: str = name_of(raw_code, transformed_code, number)
        numbers[name] = number
        return name

    if not hasattr(compiler, "_filename_map"):
        compiler.get_code_name = noting
    return numbers


class Kernel:
    def __init__(self, shell: Any, session: LiveSession) -> None:
        self._session = session
        self._numbers = _cell_numbers(shell.compile)
        self._text = ""
        session.draws = hasattr(shell, "kernel")
        session.display = shell.display_pub.publish if session.draws else print_text
        if session.draws:
            RDD._repr_svg_ = lambda rdd: session.lineage(rdd)  # type: ignore[attr-defined]
        session.name_of = self._name
        calls.place = self._place
        for kind in (Py4JJavaError, Refusal):
            kind._render_traceback_ = lambda error: self._traceback(error)  # type: ignore[union-attr]
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", lambda result: session.recap())
        # The cell that imports rddlab has begun already.
        request = getattr(shell, "parent_header", {})
        self._enter(request.get("content", {}).get("code", ""), request.get("metadata", {}).get("cellId"))

    def _before(self, cell: Any) -> None:
        self._enter(cell.raw_cell, getattr(cell, "cell_id", None))

    def _enter(self, text: str, identity: str | None) -> None:
        self._text, self._session.cell = text, identity or text

    def _name(self, file: str) -> str:
        return f"In [{self._numbers[file]}]" if file in self._numbers else file

    def _place(self, frame: FrameType) -> tuple[str, int]:
        file, line, text = frame.f_code.co_filename, frame.f_lineno or 0, None
        if file.startswith(_TIMED):
            while frame.f_back and frame.f_code.co_filename not in self._numbers:
                frame = frame.f_back
            whole = self._text.lstrip().startswith("%%")
            file = frame.f_code.co_filename
            line, text = (line + 1, f"# {self._text.lstrip()}") if whole else (frame.f_lineno or 0, None)
        name = self._name(file)
        if name != file and (text or name not in linecache.cache):
            show_source(name, text or "".join(linecache.getlines(file)))
        return name, line

    def _traceback(self, error: Exception) -> list[str]:
        """The user's own lines, in place of IPython's frames and ours."""
        way = error.__traceback__
        while way and way.tb_next and way.tb_frame.f_code.co_filename not in self._numbers:
            way = way.tb_next
        text = explain(error.with_traceback(way))
        return re.sub(r'File "(.*?)"', lambda found: f'File "{self._name(found[1])}"', text).splitlines()
