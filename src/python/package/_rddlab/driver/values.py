"""Which values from the driver a function uses, and which earlier jobs' results they were worked out from.

The second is read from the program's text, by following a variable back through the statements that set it.
"""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..common.channel import Header
from .calls import Call

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_CHANGERS = {"add", "append", "extend", "insert", "setdefault", "update"}
# The latest job that each line of the program ran, itself or through a function, and its action.
_jobs: dict[tuple[str, int], tuple[int, str]] = {}


class _Write(NamedTuple):
    names: tuple[str, ...]
    reads: frozenset[str]
    lines: range
    # The lines of its block, if it replaces the value. Later lines of that block cannot see an earlier one.
    replaces_in: range
    # The lines of the outermost loop around it.
    loop: range


class _Scope(NamedTuple):
    lines: range
    parameters: frozenset[str]
    writes: list[_Write]


class _Source(NamedTuple):
    # The module's, and then each function's, outer ones first.
    scopes: list[_Scope]
    # By line and name of method: the variable that takes the result, and the first argument.
    calls: dict[tuple[int, str], tuple[str, ast.expr]]


def note_job(call: Call, job: int) -> None:
    _jobs.update(dict.fromkeys(call.places, (job, call.operator)))


def forget_jobs() -> None:
    _jobs.clear()


def uses(call: Call, names: Iterable[str], broadcasts: Iterable[Any]) -> list[Header]:
    """As the engine spells them. A variable that owes nothing to any job is left out."""
    found = {each._id: each._use for each in broadcasts}
    copied = [{"name": name, "jobs": _origins(call, [name])} for name in names]
    return [*found.values(), *(use for use in copied if use["jobs"])]


def argument(call: Call) -> Header:
    """The jobs behind the first argument of a call, under the name that the program gives to the call's result."""
    file, line = call.places[-1] if call.places else ("", 0)
    found = _source(file).calls.get((line, call.operator))
    if found is None:
        return {"name": "", "jobs": []}
    name, value = found
    called = {node.attr for node in ast.walk(value) if isinstance(node, ast.Attribute)}
    ran = [job for job, action in _ran(file, _lines(value, value)) if action in called]
    return {"name": name, "jobs": ran or _origins(call, sorted(_read(value)))}


def _ran(file: str, lines: range) -> list[tuple[int, str]]:
    """The latest job that these lines ran, if any."""
    return sorted(_jobs[file, line] for line in lines if (file, line) in _jobs)[-1:]


def _origins(call: Call, names: Sequence[str]) -> list[int]:
    if not call.places or not _jobs:
        return []
    (file, line), (outer_file, outer_line) = call.places[-1], call.places[0]
    jobs, seen, unvisited = set(), set(), [(name, line) for name in names]
    while unvisited:
        name, line = unvisited.pop()
        scope = _scope(file, line)
        if not any(name in write.names for write in scope.writes) and name not in scope.parameters:
            # It is global, and has the value that it had where the program entered this function.
            scope, line = _source(file).scopes[0], outer_line if outer_file == file else line
        for write in _reaching(scope, name, line):
            if write not in seen:
                seen.add(write)
                ran = [job for job, _ in _ran(file, write.lines)]
                jobs.update(ran)
                unvisited += [(read, write.lines[0]) for read in write.reads if not ran]
    return sorted(jobs)


def _reaching(scope: _Scope, name: str, line: int) -> list[_Write]:
    """The statements whose value of a variable a line may see."""
    writes = [write for write in scope.writes if name in write.names]
    start = max((write.lines[0] for write in writes if write.lines[-1] < line and line in write.replaces_in), default=0)
    before = [write for write in writes if start <= write.lines[0] and write.lines[-1] < line]
    return before + [write for write in writes if write.lines[-1] >= line in write.loop and start not in write.loop]


def _scope(file: str, line: int) -> _Scope:
    scopes = _source(file).scopes
    return next((scope for scope in reversed(scopes) if line in scope.lines), scopes[0])


def _source(file: str) -> _Source:
    return _parse(file, len(linecache.getlines(file)))


@lru_cache(maxsize=64)
def _parse(file: str, length: int) -> _Source:
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError, RecursionError):
        tree = ast.parse("")
    source = _Source([_Scope(range(length + 1), frozenset(), list(_writes(tree.body, range(0))))], {})
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            parameters = frozenset(each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg))
            source.scopes.append(_Scope(_lines(node, node), parameters, list(_writes(node.body, range(0)))))
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            names[node.value] = node.targets[0].id
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            source.calls[node.func.end_lineno or node.lineno, node.func.attr] = names.get(node, ""), node.args[0]
    return source


def _lines(first: ast.stmt | ast.expr, last: ast.stmt | ast.expr) -> range:
    return range(first.lineno, (last.end_lineno or last.lineno) + 1)


def _writes(block: list[ast.stmt], loop: range) -> Iterator[_Write]:
    for statement in block:
        if isinstance(statement, _FUNCTIONS):
            continue
        inner = loop or (_lines(statement, statement) if isinstance(statement, ast.For | ast.While) else loop)
        targets, value = _sides(statement)
        names = tuple(name for target in targets for name in _written(target))
        if names and value:
            plain = all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
            replaces = plain and isinstance(statement, ast.Assign | ast.AnnAssign | ast.For)
            sees = statement.body if isinstance(statement, ast.For) else block
            lines = _lines(statement, value)
            yield _Write(
                names, frozenset(_read(value)), lines, _lines(sees[0], sees[-1]) if replaces else range(0), inner
            )
        for part in ("body", "orelse", "finalbody"):
            yield from _writes(getattr(statement, part, []), inner)


def _sides(statement: ast.stmt) -> tuple[list[ast.expr], ast.expr | None]:
    """What a statement changes, and what it works that out from."""
    if isinstance(statement, ast.Assign):
        return statement.targets, statement.value
    if isinstance(statement, ast.AugAssign | ast.AnnAssign):
        return [statement.target], statement.value
    if isinstance(statement, ast.For):
        return [statement.target], statement.iter
    call = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in _CHANGERS:
        return [call.func], call
    return [], None


def _written(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Tuple | ast.List):
        yield from (name for part in target.elts for name in _written(part))
    elif isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        yield from _written(target.value)


def _read(value: ast.AST) -> set[str]:
    """What a function inside it captures does not count, nor do a comprehension's own variables."""
    nodes, unvisited = [], [value]
    while unvisited:
        nodes.append(unvisited.pop())
        unvisited += [child for child in ast.iter_child_nodes(nodes[-1]) if not isinstance(child, _FUNCTIONS)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return {name.id for name in names} - {name.id for name in names if isinstance(name.ctx, ast.Store)}
