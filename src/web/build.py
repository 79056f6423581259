"""Builds the site: the simulator, Python for the page, and the book. Any plain web server can host the folder.

A tool that is not on the search path is installed under `target/tools`.
"""

import argparse
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "target" / "tools"
SITE = ROOT / "target" / "site"
TARGET = "wasm32-unknown-unknown"
FOR_BROWSERS = ["--locked", "--features=web", f"--target={TARGET}", "--profile=web"]
MODULES = ["simulator", "exporter"]
STACK_BYTES = 16 << 20
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]

RUST = "1.96.0"
DEFLATE = "0.9.0"
MDBOOK = "0.5.2"
PYODIDE = "314.0.8"
PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"]
WHEELS = {"cloudpickle": "3.1.3", "numpy": "2.6.0"}
WHEEL_PLATFORM = ["--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32"]


def run(*command: str | Path, folder: Path = ROOT, quiet: bool = False) -> str:
    """Gives what it prints if `quiet`."""
    program = shutil.which(command[0]) or sys.exit(f"error: {command[0]} is needed; install it and put it on PATH")
    done = subprocess.run([program, *command[1:]], cwd=folder, text=True, stdout=subprocess.PIPE if quiet else None)
    if done.returncode:
        sys.exit(f"error: this failed: {' '.join(map(str, command))}")
    return done.stdout or ""


def prefer(prefix: Path) -> None:
    os.environ["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"


def from_conda_forge(name: str, *packages: str) -> None:
    prefix = TOOLS / name
    if not (prefix / "bin").exists():
        run("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", *packages, quiet=True)
    prefer(prefix)


def from_crates(crate: str, program: str, version: str) -> None:
    prefix = TOOLS / f"{crate}-{version}"
    if not shutil.which(program, path=prefix / "bin"):
        run("cargo", "install", "--locked", "--debug", "--root", prefix, "--bin", program, f"{crate}@{version}")
    prefer(prefix)


def find_rust() -> None:
    if Path(run("rustc", "--print", "target-libdir", "--target", TARGET, quiet=True).strip()).exists():
        return
    ask_rustup = shutil.which("rustup") and not (TOOLS / "rust").exists()
    if not ask_rustup or subprocess.call(["rustup", "target", "add", TARGET], cwd=ROOT) != 0:
        from_conda_forge("rust", f"rust={RUST}", f"rust-std-{TARGET}={RUST}")


def find_wasm_bindgen() -> None:
    """The program must be of just the library's version."""
    [version] = re.findall(r'name = "wasm-bindgen"\nversion = "(.*)"', (ROOT / "Cargo.lock").read_text("utf-8"))
    if not shutil.which("wasm-bindgen") or version not in run("wasm-bindgen", "--version", quiet=True).split():
        from_crates("wasm-bindgen-cli", "wasm-bindgen", version)


def packed(module: bytes) -> bytes:
    """As gzip, by libdeflate, which gives 4% less than zlib."""
    folder = TOOLS / f"deflate-{DEFLATE}-{sys.implementation.cache_tag}"
    if not folder.exists():
        run(*PIP, "install", "--quiet", "--target", folder, f"deflate=={DEFLATE}")
    sys.path.insert(0, str(folder))
    return bytes(importlib.import_module("deflate").gzip_compress(module, 12))


def add_module(site: Path, name: str) -> None:
    build = ["cargo", "rustc", *FOR_BROWSERS, f"--bin={name}"]
    link = ["--", f"-Clink-arg=-zstack-size={STACK_BYTES}"]
    messages = run(*build, "--message-format=json-render-diagnostics", *link, quiet=True).splitlines()
    [module] = filter(None, (json.loads(message).get("executable") for message in messages))
    lean = ["--no-typescript", "--remove-name-section", "--remove-producers-section"]
    run("wasm-bindgen", "--target=web", *lean, "--out-dir", site, module)
    bound = site / f"{name}_bg.wasm"
    (site / f"{name}.wasm.packed").write_bytes(packed(bound.read_bytes()))
    bound.unlink()


def add_simulator(site: Path) -> None:
    find_rust()
    find_wasm_bindgen()
    for name in MODULES:
        add_module(site, name)
    shutil.copytree(ROOT / "src" / "web" / "static", site, dirs_exist_ok=True)
    for file in ["src/python/pyodide.js", "LICENSE", "assets/OFL.txt"]:
        shutil.copy(ROOT / file, site)


def add_python(site: Path) -> None:
    kept = TOOLS / "-".join(["pyodide", PYODIDE, *WHEELS.values()])
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            fetch_python(Path(scratch)).rename(kept)
    shutil.copytree(kept, site / "pyodide")


def fetch_python(scratch: Path) -> Path:
    fetched = scratch / "fetched"
    fetched.mkdir()
    archive = run("npm", "pack", "--silent", f"pyodide@{PYODIDE}", folder=scratch, quiet=True).strip()
    with tarfile.open(scratch / archive) as package:
        for name in PYODIDE_FILES:
            member = package.extractfile(f"package/{name}") or sys.exit(f"error: {archive} has no file {name}")
            (fetched / name).write_bytes(member.read())
    download = [*PIP, "download", "--quiet", "--no-deps", "--only-binary=:all:", *WHEEL_PLATFORM]
    for name, version in WHEELS.items():
        run(*download, f"{name}=={version}", folder=scratch)
        next(scratch.glob(f"{name}-*.whl")).rename(fetched / f"{name}.whl")
    return fetched


def add_book(site: Path) -> None:
    if not shutil.which("mdbook"):
        if shutil.which("micromamba"):
            from_conda_forge("mdbook", f"mdbook={MDBOOK}")
        else:
            from_crates("mdbook", "mdbook", MDBOOK)
    run("mdbook", "build", ROOT / "book", "--dest-dir", site / "book")


def build() -> Path:
    """The old site stays until the new one is whole."""
    TOOLS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SITE.parent) as scratch:
        draft = Path(scratch) / "site"
        draft.mkdir()
        for add in [add_python, add_book, add_simulator]:
            add(draft)
        shutil.rmtree(SITE, ignore_errors=True)
        return draft.rename(SITE)


def lint() -> None:
    find_rust()
    run("cargo", "clippy", *FOR_BROWSERS, "--lib", *(f"--bin={name}" for name in MODULES), "--", "-D", "warnings")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lint", action="store_true", help="build nothing: run clippy on the browser's code")
    if parser.parse_args().lint:
        lint()
    else:
        print(f"Built. To try it: python3 -m http.server --bind 127.0.0.1 --directory {build()}")
