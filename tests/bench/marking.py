"""Times `rddlab check` on a class of submissions to each lab.

    cargo build --release && python3 tests/bench/marking.py [LAB...]

The class holds the solution, the starter, a collect()-and-plain-Python answer and a syntax error, as 7 : 1 : 1 : 1.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LABS = ROOT / "scenarios/labs"


def mark(binary: Path, name: str, folder: Path, table: Path) -> float:
    started = time.perf_counter()
    command = [binary, "check", LABS / name / "lab.toml", folder, "--csv", table]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode > 1:
        sys.exit(ended.stderr)
    return time.perf_counter() - started


def measure(binary: Path, name: str, students: int, twice: bool) -> None:
    solution, starter = ((LABS / name / file).read_text() for file in ("staff/solution.py", "job.py"))
    kinds = [solution] * 7 + [starter, (ROOT / f"tests/cli/collecting/{name}.py").read_text(), starter + "def"]
    with tempfile.TemporaryDirectory() as scratch:
        folder, first, second = (Path(scratch, part) for part in ("class", "first.csv", "second.csv"))
        folder.mkdir()
        for student in range(students):
            (folder / f"{student:04}.py").write_text(f"# student {student}\n{kinds[student % len(kinds)]}")
        seconds = mark(binary, name, folder, first)
        full = first.read_text().count(".py,10,10,")
        print(f"{name}: {students} submissions in {seconds:.1f} s, {full} with full marks", flush=True)
        if twice:
            mark(binary, name, folder, second)
            if first.read_bytes() != second.read_bytes():
                sys.exit("the second marking differs")
            print(f"{name}: the second marking is the same", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labs", nargs="*", default=sorted(lab.name for lab in LABS.iterdir()))
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/rddlab")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--twice", action="store_true", help="mark again, and compare the tables")
    options = parser.parse_args()
    for name in options.labs:
        measure(options.binary, name, options.students, options.twice)


if __name__ == "__main__":
    main()
