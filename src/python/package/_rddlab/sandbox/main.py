"""Confines a run that nobody asked for. Its files go to a private folder, and it stops before any other effect."""

from __future__ import annotations

import json
import os
import sys
from functools import partial
from io import FileIO

# The real function: `os` is about to get one that looks through the overlay.
from os import replace
from types import FrameType

from ..common.imports import after_import
from ..common.origin import USER, origins
from . import databases, effects, files
from .overlay import Overlay

_LONGEST_NAME = 100

overlay: Overlay | None = None
# Folders that the asked run has saved since this program's runs began.
_saved_since: list[str] = []


def install(private: str, root: str, saved: list[str]) -> None:
    global overlay
    view = overlay = Overlay(private, root)
    _saved_since.extend(saved)
    sys.dont_write_bytecode = True
    files.redirect(view)
    after_import("sqlite3", partial(databases.redirect, view))
    effects.listen(partial(_stop_unless_contained, view, private))
    effects.report_loaded_libraries()


def destination(folder: str) -> str:
    """Where a save really goes. A real folder is not in its way if the asked run would not have met it."""
    if overlay is None:
        return folder
    if folder in _saved_since and not overlay.is_written(folder):
        overlay.hide(folder)
    return overlay.upper(folder)


def _stop_unless_contained(view: Overlay, private: str, kind: str, what: str) -> None:
    """Ends the process, since the program could catch an exception. The engine finds the reason in a file."""
    if kind == effects.READ or (kind in (effects.FILE, effects.DATABASE) and view.is_private(what)):
        return
    try:
        what = " ".join(what.split())
        what = what if len(what) <= _LONGEST_NAME else what[:_LONGEST_NAME] + "…"
        reason = json.dumps({"effect": {kind: what}, "place": _place()}, ensure_ascii=False)
        with FileIO(draft := os.path.join(private, f"stopped-{os.getpid()}"), "w") as file:
            file.write(reason.encode(errors="replace"))
        replace(draft, os.path.join(private, "stopped"))
    finally:
        os._exit(1)


def _place() -> str | None:
    frame: FrameType | None = sys._getframe()
    while frame and (origins[frame.f_code.co_filename] != USER or frame.f_code.co_filename.startswith("<")):
        frame = frame.f_back
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else None
