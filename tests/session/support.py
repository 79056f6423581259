"""A user's folder, and the processes that a session leaves."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from tests.tools import ROOT, rddlab

BINARY = rddlab()
NOTEBOOK = ROOT / "tests" / "session" / "crash.ipynb"
PATIENCE = 120


def folder(case):
    """Lasts as long as the case, or its class."""
    made = Path(tempfile.mkdtemp(prefix="a user's ")).resolve()
    (case.addClassCleanup if isinstance(case, type) else case.addCleanup)(shutil.rmtree, made, ignore_errors=True)
    return made


def command(*words, cwd):
    return subprocess.run([BINARY, *words], cwd=cwd, capture_output=True, encoding="utf-8", timeout=PATIENCE)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def family(pid):
    return psutil.Process(pid).children(recursive=True)


def all_end(processes):
    assert processes
    wait_until(lambda: not any(map(is_running, processes)))
