"""Builds rddlab for Windows, and runs tests and the window under Wine, with CPython for Windows.

It needs rustup, micromamba, and Debian's wine, wine64, gcc-mingw-w64-x86-64 and xvfb.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.install.window import expect, open_window
from tests.tools import ROOT

TARGET = "x86_64-pc-windows-gnu"
COMPILER = "x86_64-w64-mingw32-gcc"
PYTHON = "3.12"
PACKAGES = ["cloudpickle", "numpy", "pandas", "matplotlib", "h5py", "pyarrow", "psutil"]
# Wine starts a process slowly, so these are the modules in which the system matters.
MODULES = {
    "python": ["conformance", "files", "sandbox"],
    "cli": ["faults", "grading", "streaming"],
}
HOME = ROOT / "target" / "windows"
VARIABLES = {
    **{name: value for name, value in os.environ.items() if name not in ("PYSPARK_PYTHON", "VIRTUAL_ENV")},
    "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER": "wine",
    "WINEDEBUG": "-all",
    "WINEPREFIX": str(HOME / "wine"),
    "WINEPATH": f"Z:{HOME / 'python'}",
    # numpy needs Microsoft's C library, which comes with this Python.
    "WINEDLLOVERRIDES": "ucrtbase=n,b",
}
# Rust's standard library calls this function, which Wine 8 lacks.
RANDOM_BYTES = """#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
"""
# Wine 8 lacks what these need, and Python can do without them.
START_UP = "import _winapi, sys\ndel _winapi.CopyFile2\nsys.modules['_wmi'] = None\n"


def run(*command, given=""):
    # Under Wine, Python cannot start if its output is a file.
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    done = subprocess.run(command, cwd=ROOT, env=VARIABLES, input=given, **options)
    print(done.stdout, end="", flush=True)
    expect(done.returncode == 0, f"`{' '.join(map(str, command))}` ended with {done.returncode}")


def install_wine():
    run("wine", "winecfg", "-v", "win10")
    library = HOME / "wine/drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        run(COMPILER, "-shared", "-x", "c", "-", "-o", library, given=RANDOM_BYTES)


def install_python():
    home = HOME / "python"
    if home.exists():
        return
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        draft = Path(scratch) / "python"
        run("micromamba", "create", "-yq", "--platform=win-64", "-p", draft, "-c", "conda-forge", f"python={PYTHON}")
        # What it put here for pip would hide `Lib`, since Windows ignores the case of a name.
        shutil.rmtree(draft / "lib", ignore_errors=True)
        wheels = ["--platform=win_amd64", f"--python-version={PYTHON}", "--only-binary=:all:", *PACKAGES]
        run(sys.executable, "-m", "pip", "install", "--quiet", "--target", draft / "Lib/site-packages", *wheels)
        (draft / "Lib/site-packages/sitecustomize.py").write_text(START_UP)
        draft.rename(home)


def main():
    argparse.ArgumentParser(prog="python3 -m tests.windows", description=__doc__).parse_args()
    for tool in ["rustup", "micromamba", "wine", COMPILER]:
        expect(shutil.which(tool), f"{tool} is not installed")
    HOME.mkdir(parents=True, exist_ok=True)
    run("rustup", "target", "add", TARGET)
    install_wine()
    install_python()
    for test, modules in MODULES.items():
        run("cargo", "test", "--locked", "--target", TARGET, "--test", test, "--", *(f"{name}::" for name in modules))
    # Wine keeps the display that it started with.
    run("wineserver", "--wait")
    program = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / TARGET / "debug/rddlab.exe"
    with tempfile.TemporaryDirectory() as folder:
        open_window(["wine", program], Path(folder), VARIABLES)
    print("ok     the tests and the window, under Wine")


if __name__ == "__main__":
    main()
