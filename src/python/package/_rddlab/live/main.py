"""`rddlab shell`: Python's prompt on a live session, with `sc` ready."""

from __future__ import annotations

import ast
import builtins
import code
import contextlib
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from rddlab._launch import launch

_FILE = "<prompt>"
_BANNER = """\
rddlab on Python {python}: {nodes} simulated nodes, under {strategy}.
`sc` and `spark` are ready. rddlab.kill(2) crashes a node, rddlab.window() shows it all, and help(rddlab) says more."""


def main() -> None:
    launch(*sys.argv[2:])
    import rddlab

    from ..driver import calls, control
    from ..notebook.runner import provide_spark
    from .session import print_text

    live: Any = control.driver()
    live.display = print_text

    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, rddlab=rddlab)
    sys.argv, sys.path[0], calls.main_file = [""], "", "PySparkShell"
    provide_spark(vars(module))
    if sys.stdin.isatty():
        # Line editing, completion and history, as Python's own prompt sets them up.
        with contextlib.suppress(Exception):
            sys.__interactivehook__()
    banner = _BANNER.format(python=sys.version.split()[0], **rddlab.report())
    Prompt(vars(module), live.recap).interact(banner, "")


class Prompt(code.InteractiveConsole):
    """All that was typed is one text, so that errors and the window can quote its lines."""

    def __init__(self, scope: dict[str, Any], after_each: Callable[[], None]) -> None:
        super().__init__(scope, _FILE)
        self._after_each = after_each
        self._typed = self._statement = ""

    def runsource(self, source: str, filename: str = _FILE, symbol: str = "single") -> bool:
        self._statement = source
        return super().runsource(source, filename, symbol)

    def runcode(self, code: CodeType) -> None:
        from ..common import process
        from ..driver import calls

        statement = self._statement.rstrip()
        tree = ast.increment_lineno(ast.parse(statement), self._typed.count("\n"))
        if not tree.body:
            return
        self._typed += f"{statement}\n"
        process.show_source(_FILE, self._typed)
        calls.note_loops(_FILE, tree)
        super().runcode(compile(ast.Interactive(tree.body), _FILE, "single", dont_inherit=True))
        self._after_each()

    def showtraceback(self) -> None:
        from ..common.failure import explain

        sys.last_type, sys.last_value, way = sys.exc_info()
        assert sys.last_value and way
        sys.last_traceback = way.tb_next
        print(explain(sys.last_value.with_traceback(way.tb_next)), file=sys.stderr)
