"""Runs a notebook's cells in order, as Jupyter's "Run All" does. Magics become calls, on the lines where they stood."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from types import CodeType
from typing import Any

from ..common.channel import Header
from ..common.failure import explain, explain_syntax
from ..driver import calls
from .magics import Magics

_MAGICS = "__magics__"
# Cell magics whose body is Python.
_AROUND_PYTHON = ("time", "timeit", "capture", "prun", "pyspark", "spark")


class Notebook:
    def __init__(self, file: str, text: str, cells: list[Header]) -> None:
        self._file, lines = file, text.split("\n")
        self._cells: list[tuple[str, list[CodeType], bool]] = []
        for cell in cells:
            try:
                around, codes = self._compile(lines[cell["start"] :][: cell["lines"]], cell["start"])
                self._cells.append((around, codes, cell["may_fail"]))
            except SyntaxError as error:
                error.text = lines[error.lineno - 1] if error.lineno else None
                if not cell["may_fail"]:
                    raise
                print(explain_syntax(error), file=sys.stderr)

    def run(self, scope: dict[str, Any]) -> None:
        magics = Magics(scope)
        vars(builtins).update({_MAGICS: magics, "display": magics.display, "get_ipython": lambda: magics})
        provide_spark(scope)
        for around, codes, may_fail in self._cells:
            try:
                with magics.around_cell(around):
                    for code in codes:
                        magics.show(eval(code, scope))
            except Exception as error:
                if not may_fail:
                    raise
                print(explain(error), file=sys.stderr)

    def _compile(self, lines: list[str], start: int) -> tuple[str, list[CodeType]]:
        """The cell's magic, and its code. A last expression is compiled apart, so that its value can be shown."""
        first = next((index for index, line in enumerate(lines) if line.strip()), 0)
        lines, start, around = lines[first:], start + first, ""
        if lines and lines[0].startswith("%%"):
            name, _, rest = lines[0][2:].strip().partition(" ")
            if name in _AROUND_PYTHON:
                around, lines = name, ["", *lines[1:]]
            else:
                lines = [f"{_MAGICS}.run_cell_magic({name!r}, {rest!r}, {chr(10).join([*lines[1:], ''])!r})"]
        if (word := "".join(lines).strip()) in ("ls", "pwd"):
            lines = [f"{word} if {word!r} in globals() else {_MAGICS}.run_line_magic({word!r}, '')"]
        if lines and (margin := re.match(r"[ \t]+", lines[0])):
            lines = [line.removeprefix(margin[0]) for line in lines]
        tree = self._parse(lines, start)
        calls.note_loops(self._file, tree)
        shown = tree.body and isinstance(tree.body[-1], ast.Expr) and not lines[-1].rstrip().endswith(";")
        last = tree.body.pop() if shown else None
        codes = [compile(tree, self._file, "exec", dont_inherit=True)]
        if isinstance(last, ast.Expr):
            codes.append(compile(ast.Expression(last.value), self._file, "eval", dont_inherit=True))
        return around, codes

    def _parse(self, lines: list[str], start: int) -> ast.Module:
        """Rewrites only lines that Python rejects, so a % inside a string or an expression is left alone."""
        while True:
            try:
                return ast.parse("\n" * start + "\n".join(lines), self._file)
            except SyntaxError as error:
                failed = min((error.lineno or 1) - 1 - start, len(lines) - 1)
                index = next((at for at in range(failed, -1, -1) if _as_python(lines[at]) is not None), None)
                if index is None:
                    raise
                for later in range(index + 1, len(lines)):
                    if not lines[index].endswith("\\"):
                        break
                    lines[index], lines[later] = f"{lines[index][:-1]} {lines[later]}", ""
                lines[index] = _as_python(lines[index]) or ""


def _as_python(line: str) -> str | None:
    if found := re.fullmatch(r"(\s*)((?:[\w.]+\s*,\s*)*[\w.]+\s*=\s*)?(!|%)(?!=)(.*)", line):
        indent, target, mark, rest = found.groups("")
        name, _, argument = rest.strip().partition(" ")
        if mark == "!":
            return f"{indent}{target}{_MAGICS}.{'getoutput' if target else 'system'}({rest!r})"
        if name in ("time", "timeit"):
            statement = re.sub(r"^(\s*-(?:[nrp]\s*\d+|[qotc]\b))*\s*", "", argument)
            if target or _is_expression(statement):
                return f"{indent}{target}{_MAGICS}.timed({_MAGICS}.now(), ({statement}))"
            return f"{indent}{_MAGICS}.start(); {statement.rstrip(';')}; {_MAGICS}.stop()"
        return f"{indent}{target}{_MAGICS}.run_line_magic({name!r}, {argument.strip()!r})"
    if found := re.fullmatch(r"(\s*)(\?{1,2}[\w.]+|[\w.]+\?{1,2})\s*", line):
        return f"{found[1]}pass"
    if found := re.fullmatch(r"(\s*)((pip3?|conda|ls|cat|cd|pwd|mkdir|rm)\s+[^\s=(].*)", line):
        return _as_python(f"{found[1]}%{found[2]}")
    return None


def _is_expression(text: str) -> bool:
    try:
        return bool(ast.parse(f"({text})", mode="eval"))
    except SyntaxError:
        return False


def provide_spark(scope: dict[str, Any]) -> None:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession, SQLContext

    context = SparkContext(appName="PySparkShell")
    context._provisional = True
    scope.update(sc=context, spark=SparkSession(context), sqlContext=SQLContext(context))
