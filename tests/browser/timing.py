"""The browser's part of the benchmark: python3 -m tests.bench browser. It holds answers, never times."""

import os
import time

from tests.bench import inputs
from tests.bench.bench import PROGRAMS, figure, row, table
from tests.browser.support import on_desktop


def timed(name, work):
    start = time.perf_counter()
    result = work()
    row(name, figure(time.perf_counter() - start))
    return result


def test_timing(visit, tmp_path):
    def first_picture():
        tab = visit()
        assert tab.settled()["reports"]
        return tab

    table("In Chromium, served from this computer", "Seconds")
    tab = timed("The first picture", first_picture)
    timed("A lesson's runs", lambda: tab.run("lessons/18-lineage-recovery")["reports"])
    program = (PROGRAMS / "wordcount.py").read_text()
    scenario = 'program = "job.py"\nargs = ["words.txt"]'
    for count, remark in (5_000, ", with loading Python"), (5_000, ", again"), (1_000_000, ""):
        inputs.write(tmp_path / "words.txt", "words", count, int(os.environ["RDDLAB_SEED"]))
        files = {"job.toml": scenario, "job.py": program, "words.txt": (tmp_path / "words.txt").read_text()}
        ran = timed(f"wordcount on {count:,} words{remark}", lambda files=files: tab.run("job.toml", files))
        assert "".join(ran["printed"]) == on_desktop(tmp_path, "run", PROGRAMS / "wordcount.py", "words.txt").stdout
