"""IPython's usual magics and shell lines, for a notebook that runs without IPython."""

from __future__ import annotations

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from ..common import unsupported
from ..common.clock import SECOND, clock
from ..common.paths import split_command

# Cells that set up Java and Spark are not needed, and a run installs nothing.
_INSTALLS = (
    r"^\s*(sudo\s+)?(\S*python\S*\s+-m\s+)?(pip3?|conda|mamba|apt|apt-get|brew|yum|update-alternatives|java)\b"
    r"|^\s*(wget|curl|tar|unzip)\b.*spark-\d"
)
_HADOOP_TOOL = r"^\s*(hdfs\s+dfs|hadoop\s+fs)\b"
_SHELL_COMMANDS = ("ls", "cat", "mkdir", "rm", "rmdir", "cp", "mv", "pip", "pip3", "conda")
_COSMETIC = ("matplotlib", "load_ext", "reload_ext", "autoreload", "config", "precision", "xmode", "pdb", "md")


class Magics:
    """It has the methods of `get_ipython()` that magics turn into."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope, self._started = scope, 0

    def show(self, value: object) -> None:
        if value is not None:
            self._scope["_"] = value
            self.display(value)

    def display(self, *values: object, **options: object) -> None:
        for value in values:
            print(repr(value))

    def now(self) -> int:
        return clock.elapsed()

    def timed(self, started: int, value: object) -> object:
        seconds = (self.now() - started) / SECOND
        print(f"Wall time: {seconds:.3g} s" if seconds >= 1 else f"Wall time: {seconds * 1000:.3g} ms")
        return value

    def start(self) -> None:
        self._started = self.now()

    def stop(self) -> None:
        self.timed(self._started, None)

    @contextlib.contextmanager
    def around_cell(self, name: str) -> Iterator[None]:
        started = self.now()
        with contextlib.redirect_stdout(io.StringIO()) if name == "capture" else contextlib.nullcontext():
            yield
        if name in ("time", "timeit"):
            self.timed(started, None)

    def system(self, command: str) -> None:
        print(self._shell(self._expand(command)), end="")

    def getoutput(self, command: str) -> list[str]:
        return self._shell(self._expand(command)).splitlines()

    def run_line_magic(self, name: str, line: str) -> object:
        if name in _SHELL_COMMANDS:
            self.system(f"{name} {line}")
        elif name == "cd":
            os.chdir(os.path.expanduser(self._expand(line).strip("'\"") or "~"))
            print(os.getcwd())
        elif name == "pwd":
            return os.getcwd()
        elif name in ("env", "set_env"):
            key, value = re.fullmatch(r"([^=\s]*)[=\s]*(.*)", self._expand(line)).groups()  # type: ignore[union-attr]
            if not value:
                return os.environ.get(key) if key else dict(os.environ)
            os.environ[key] = value
            print(f"env: {key}={value}")
        elif name == "run":
            path = next(word for word in split_command(self._expand(line)) if not word.startswith("-"))
            with open(path if os.path.exists(path) else f"{path}.py", "rb") as script:
                exec(compile(script.read(), script.name, "exec", dont_inherit=True), self._scope)
        elif name == "pylab":
            exec("import numpy as np, matplotlib.pyplot as plt\nfrom pylab import *", self._scope)
        elif name == "sql":
            unsupported.refuse("%sql", unsupported.QUERIES)
        elif name not in _COSMETIC:
            _note(f"%{name} needs IPython")
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("sh", "bash", "script"):
            print(self._shell(body, "bash" if "bash" in (name, line.strip()) else None), end="")
        elif name in ("writefile", "file"):
            *flags, path = split_command(self._expand(line))
            verb = "Writing" if not os.path.exists(path) else "Appending to" if "-a" in flags else "Overwriting"
            with open(path, "a" if "-a" in flags else "w", encoding="utf-8") as file:
                file.write(body)
            sys.path_importer_cache.clear()
            print(verb, path)
        elif name == "sql":
            unsupported.refuse("%%sql", unsupported.QUERIES)
        elif name not in ("html", "markdown", "latex", "svg", "javascript", "js"):
            _note(f"%%{name} needs IPython")

    def _expand(self, command: str) -> str:
        """Fills in `{expression}` and `$name` from the notebook. What means nothing there is the shell's."""

        def value(found: re.Match[str]) -> str:
            try:
                return str(self._scope[found[2]] if found[2] else eval(found[1], self._scope))
            except Exception:
                return found[0]

        return re.sub(r"(?<!\$)\{([^{}]+)\}|\$(\w+)", value, command)

    def _shell(self, script: str, shell: str | None = None) -> str:
        import shutil
        import subprocess

        kept = []
        for command in script.replace("\\\n", " ").splitlines():
            if re.search(_INSTALLS, command):
                _note(f"`{command.strip()}` installs software")
            elif re.search(_HADOOP_TOOL, command):
                _note(f"`{command.strip()}` needs Hadoop; map its paths to a local folder with --map")
            else:
                kept.append(command)
        if not kept:
            return ""
        options: dict[str, Any] = {"stdout": subprocess.PIPE, "encoding": "utf-8", "errors": "replace"}
        # Windows's shell runs only the first line.
        commands = " & ".join(filter(str.strip, kept)) if os.name == "nt" else "\n".join(kept)
        return str(subprocess.run(commands, shell=True, executable=shell and shutil.which(shell), **options).stdout)


def _note(reason: str) -> None:
    print(f"note: skipped, since {reason}", file=sys.stderr)
