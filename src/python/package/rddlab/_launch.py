"""Starts the engine, which says where the rest of rddlab's Python code is."""

from __future__ import annotations

import json
import os
import subprocess
import sys


def launch(binary: str | None = None, *words: str) -> None:
    command = [binary or _find_binary(), "session", "--python", sys.executable, *words]
    # Set apart from the terminal, so that Ctrl-C stops a job and not the engine.
    apart = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        engine = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, creationflags=apart
        )
    except OSError as error:
        raise ImportError(f"cannot start {command[0]}: {error.strerror}\nhelp: install rddlab again") from None
    assert engine.stdout
    if not (greeting := engine.stdout.readline()):
        engine.communicate()
        raise ImportError(f"{command[0]} ended at once\nhelp: its reason is on standard error")
    start = json.loads(greeting)
    sys.path.insert(0, start["package"])
    try:
        from _rddlab import live
    finally:
        sys.path.remove(start["package"])
    live.begin(engine, start, command[0])


def _find_binary() -> str:
    """The one that was installed with this package, whether or not it is on the path."""
    if chosen := os.environ.get("RDDLAB_BINARY"):
        return chosen
    import shutil
    from importlib import metadata

    here = os.path.dirname(os.path.dirname(__file__))
    files = [file for wheel in metadata.distributions(name="rddlab", path=[here]) for file in wheel.files or ()]
    installed = [str(file.locate()) for file in files if file.name in ("rddlab", "rddlab.exe")]
    found = next(filter(os.path.isfile, installed), None) or shutil.which("rddlab")
    if not found:
        raise ImportError("cannot find the rddlab program\nhelp: install rddlab again, or set RDDLAB_BINARY to it")
    return os.path.abspath(found)
