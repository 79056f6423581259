"""The driver's side of a session that goes on from cell to cell."""

from __future__ import annotations

import contextlib
import linecache
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from py4j.protocol import Py4JJavaError

from ..common import behavior, paths
from ..common.channel import Header
from ..common.clock import SECOND, clock, replace
from ..driver import calls, control, graph
from ..driver.session import Session
from .link import Link, on_main_thread

# The window has read its file by then, or has said why it cannot open.
_WINDOW_SECONDS = 2


def print_text(bundle: Header) -> None:
    print(bundle["text/plain"], file=sys.stderr)


class LiveSession(Session):
    is_live = True

    def __init__(self, link: Link, start: Header, binary: str) -> None:
        super().__init__(link, start)  # type: ignore[arg-type]
        self._link, self._binary = link, binary
        self.pictures = True
        # Shows a bundle of text and picture, as Jupyter takes one. A script has nowhere to.
        self.display: Callable[[Header], None] = lambda bundle: None
        self.draws = False
        # What a file of code is called, if that is a cell's.
        self.name_of: Callable[[str], str] = str
        # What tells the running cell from others, and the cell that made the context.
        self.cell: str | None = None
        self._context_cell: str | None = None
        self._stopped = False
        self._files: set[str] = set()
        self._windows: list[subprocess.Popen[bytes]] = []
        calls.main_file = getattr(sys.modules["__main__"], "__file__", "PySparkShell")
        paths.install(start["mappings"])
        paths.remedy = "call rddlab.configure(paths={{{folder!r}: 'FOLDER'}})"
        self._share_clock()
        # This Python is not watched.
        behavior.observed.add(behavior.OWN_DATA)

    def ask(self, kind: str, blobs: Sequence[bytes] = (), **fields: Any) -> tuple[Header, list[bytes]]:
        if kind == "call" and "configure" in fields:
            self.recap()  # the old cluster's last
        reply, blobs = super().ask(kind, blobs, **fields)
        if printed := reply.get("printed"):
            print(printed, end="", file=sys.stderr, flush=True)
        return reply, blobs

    def defer_interrupts(self) -> contextlib.AbstractContextManager[None]:
        return self._link.defer_interrupts()

    def site(self, call: calls.Call) -> Header:
        self._files.add(call.file)
        return super().site(call)

    def sources(self) -> list[Header]:
        texts = {os.path.basename(file): "".join(linecache.getlines(file)) for file in sorted(self._files)}
        return [{"name": name, "text": text} for name, text in texts.items()]

    def before_context(self, active: Any) -> None:
        # Spark would refuse, but whoever runs that cell again wants to start again.
        if active and self.cell and self.cell == self._context_cell:
            active.stop()
        if self._stopped:
            self._stopped = False
            control.configure_unless_chosen({})

    def context_started(self) -> None:
        self._context_cell, self.cell = self.cell, None

    def context_stopped(self) -> None:
        self._stopped = True
        self.ask("dismiss")

    def recap(self) -> None:
        """Shows the jobs and faults since the last recap, if there were any."""
        # Another thread's job must not hold up this cell.
        if not calls.lock.acquire(blocking=False):
            return
        try:
            self._name_rdds()
            recap = self._bundle("recap", drawn=self.pictures and self.draws)
            if recap and self.pictures:
                self.display(recap)
        except RuntimeError:
            pass  # the engine is gone, which any use of it says
        finally:
            calls.lock.release()

    def lineage(self, rdd: Any) -> str | None:
        if not self.pictures:
            return None
        with calls.lock:
            self._name_rdds()
            try:
                drawn = self._bundle("lineage", rdd=self.define(rdd._logical.pipelined()))
            except Exception:
                return None  # such as a missing file, which is for an action to report
        return drawn["image/svg+xml"] if drawn else None

    def show(self, view: str, at: str | None) -> None:
        if not self.draws:
            raise control.Refusal("only a notebook can show a picture\nhelp: call rddlab.window()")
        try:
            self.display(self._bundle("view", view=view, at=at, sources=self.sources()) or {})
        except Py4JJavaError as refusal:
            raise control.Refusal(str(refusal)) from None

    def open_window(self) -> None:
        folder = os.path.join(self.private, f"window-{len(os.listdir(self.private))}")
        os.mkdir(folder)
        control.save(trace := os.path.join(folder, "session.rddtrace"), records=True)
        quiet, apart = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
        with open(os.path.join(folder, "notes"), "w+b") as notes:
            window = subprocess.Popen(
                [self._binary, trace],
                stdin=quiet,
                stdout=quiet,
                stderr=notes,
                start_new_session=True,
                creationflags=apart,
            )
            self._windows = [*(old for old in self._windows if old.poll() is None), window]
            with contextlib.suppress(subprocess.TimeoutExpired):
                window.wait(_WINDOW_SECONDS)
                notes.seek(0)
                if why := notes.read().decode(errors="replace").strip():
                    remedy = "call rddlab.save('session.rddtrace'), and open that file where there is a display"
                    raise control.Refusal(f"{why}\nhelp: {remedy}")

    def _bundle(self, kind: str, **fields: Any) -> Header | None:
        reply, blobs = self.ask(kind, **fields)
        pictures = {"image/svg+xml": blobs[0].decode()} if blobs else {}
        return {"text/plain": reply["text"], **pictures} if reply["text"] else None

    def _name_rdds(self) -> None:
        logical_rdds = [*graph.undefined.values(), *(physical.logical for physical in self._defined.values())]
        calls.name_after_variables(logical_rdds, [vars(sys.modules["__main__"])])

    def _define(self, physical: graph.PhysicalRdd) -> None:
        # Both sides count RDDs, and must count alike.
        with self.defer_interrupts():
            super()._define(physical)

    def _job_error(self, failure: Header, action: calls.Call) -> Py4JJavaError:
        def quoted(frame: re.Match[str]) -> str:
            text = linecache.getline(frame[1], int(frame[2])).strip()
            return f'  File "{self.name_of(frame[1])}", line {frame[2]}{frame[3]}' + (text and f"\n    {text}")

        # Workers do not have the text of cells.
        if detail := failure["thrown"]:
            unquoted = r'(?m)^  File "(.*)", line (\d+)(.*)$(?!\n    )'
            detail["traceback"] = re.sub(unquoted, quoted, detail.get("traceback") or "")
        return super()._job_error(failure, action)

    def _share_clock(self) -> None:
        """To the user's own code, a job takes its simulated time. All else takes its real time."""

        def skewed(real: Callable[[], float], unit: int) -> float:
            skew = clock.now - self._link.waited
            return real() + (skew / unit if unit > 1 else skew)

        def sleep(seconds: float) -> None:
            really_sleep(seconds)
            if on_main_thread():
                with contextlib.suppress(RuntimeError):
                    self.advance(seconds)

        really_sleep = time.sleep
        replace("sleep", sleep)
        for name in ("time", "monotonic", "perf_counter"):
            replace(name, partial(skewed, getattr(time, name), SECOND))
            replace(f"{name}_ns", partial(skewed, getattr(time, f"{name}_ns"), 1))
