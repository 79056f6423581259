"""A session that a kernel or a prompt has started. That Python is the user's, so as little as can be is changed."""

from __future__ import annotations

import sys
from subprocess import Popen

from ..common.channel import Header
from ..common.imports import Finder
from ..common.origin import OURS, origins


def begin(engine: Popen[bytes], start: Header, binary: str) -> None:
    _take_over_pyspark()
    from . import kernel
    from .link import Link
    from .session import LiveSession

    origins[sys.modules["rddlab"].__file__ or ""] = OURS
    session = LiveSession(Link(engine), start, binary)
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        kernel.Kernel(shell, session)


def _take_over_pyspark() -> None:
    loaded = [name for name in sys.modules if name.partition(".")[0] in ("pyspark", "py4j", "findspark")]
    if "pyspark" in loaded:
        print(
            "warning: pyspark was imported before rddlab, and the names taken from it so far are real Spark's\n"
            "help: put `import rddlab` first, and run the imports of pyspark again",
            file=sys.stderr,
        )
    for name in loaded:
        del sys.modules[name]
    sys.meta_path.insert(0, Finder)
