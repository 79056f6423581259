"""Runs every test, after installing what they need into .venv. With --lint, also the formatters and linters."""

import argparse
import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))

TESTS = [["cargo", "test", "--locked", "--no-fail-fast"]]
LINTS = [
    ["cargo", "fmt", "--check"],
    ["cargo", "clippy", "--locked", "--all-targets", "--", "-D", "warnings"],
    [PYTHON, "-m", "ruff", "check", "."],
    [PYTHON, "-m", "ruff", "format", "--check", "."],
    [PYTHON, "-m", "mypy"],
]


def install() -> bool:
    # Debian's Python cannot put pip into a new environment without a further package, so its own pip does the work.
    own_pip = importlib.util.find_spec("ensurepip") is not None
    if not Path(PYTHON).exists():
        venv.create(VENV, with_pip=own_pip, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", PYTHON]
    return passes([*pip, "install", "--quiet", "--disable-pip-version-check", "-r", "tests/requirements.txt"])


def passes(command: list[str]) -> bool:
    print(f"\n== {' '.join(command)}", flush=True)
    try:
        return subprocess.call(command, cwd=ROOT, env={**os.environ, "PYSPARK_PYTHON": PYTHON}) == 0
    except FileNotFoundError:
        print(f"{command[0]} is not installed", flush=True)
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lint", action="store_true", help="also run rustfmt, clippy, ruff and mypy")
    commands = TESTS + (LINTS if parser.parse_args().lint else [])
    if not install():
        return 1
    results = [(passes(command), command) for command in commands]
    print()
    for passed, command in results:
        print("ok    " if passed else "FAILED", " ".join(command))
    return 0 if all(passed for passed, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main())
