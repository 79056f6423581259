"""PySpark in the page: the same package and engine as on a desktop, on Pyodide."""

import json
import shutil
import subprocess
import sys
import textwrap

import pytest
from tests.browser.desktop import on_desktop
from tests.tools import ROOT

CASES = ROOT / "tests" / "python" / "cases"
LABS = ROOT / "scenarios" / "labs"
BEYOND_A_BROWSER = ["api_local_iterator_pipe", "job_components"]
INEXACT = {
    # The answer is a digest of every digit. `sum` rounds less from Python 3.12 on, and numpy's `exp` follows the chip.
    "job_logistic_regression": ["answer"],
    "job_pagerank_partitioned": ["answer"],
    "numpy_gradient_descent": ["answer"],
    # Python 3.14 raises another class of error for a local function that it cannot pickle.
    "api_what_reaches_tasks": ["printed"],
}
# Simulated seconds follow the lines that a task runs, which differ between versions of Python.
COUNTED = ["status", "answer", "tasks", "recomputed_tasks", "evictions", "bytes"]


def files_in(folder):
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {name: data.decode() if data.isascii() else data for name, data in files.items()}


def shape(report):
    return [{"stages": job["stages"], "skipped": job["skipped"]} for job in report["jobs"]]


def counts(report):
    return {"jobs": shape(report), **{field: report[field] for field in COUNTED}}


def desktop_report(folder, file):
    on_desktop(folder, "run", file, "--report", "report.json")
    return json.loads((folder / "report.json").read_text("utf-8"))


def script(tab, body, files=None):
    """Runs a program that has `sc`, and gives what it printed and its error."""
    text = "from pyspark import *\nsc = SparkContext()\n" + textwrap.dedent(body)
    outcome = tab.run("job.py", {"job.py": text, **(files or {})})
    return outcome["printed"], outcome["reports"][0].get("error")


def test_every_recorded_case_gives_sparks_output_and_jobs_and_the_desktops_counts(visit, tmp_path):
    tab, names = visit(), sorted(path.stem for path in CASES.glob("*.out"))
    files = files_in(CASES)
    common = {path: data for path, data in files.items() if path.split(".")[0] not in names}
    unlike = []
    assert len(names) > 50
    for name in names:
        outcome = tab.run(f"{name}.py", {**common, f"{name}.py": files[f"{name}.py"], "out/.keep": ""})
        [report] = outcome["reports"]
        if name in BEYOND_A_BROWSER:
            assert "cannot start a thread or another program" in report["error"]
            continue
        # What tasks print is no part of Spark's standard output, and one case ends with some.
        recorded = (CASES / f"{name}.out").read_text("utf-8")
        report["printed"] = outcome["printed"][: len(recorded)]
        assert report["status"] == "ok", report["error"]
        assert shape(report) == json.loads(files[f"{name}.jobs.json"]), name
        folder = shutil.copytree(CASES, tmp_path / name)
        (folder / "out").mkdir()
        desktop = {**desktop_report(folder, f"{name}.py"), "printed": recorded}
        fields = {"printed", *COUNTED}.difference(INEXACT.get(name, []))
        unlike += [(name, field, report[field], desktop[field]) for field in fields if report[field] != desktop[field]]
    assert unlike == []


def test_every_lab_gives_the_desktops_counts_with_a_node_killed(visit, tmp_path):
    tab = visit()
    for lab in sorted(LABS.iterdir()):
        folder = shutil.copytree(lab, tmp_path / lab.name)
        if (solution := folder / "staff" / "solution").is_dir():
            shutil.copytree(solution, folder, dirs_exist_ok=True)
        else:
            shutil.copy(solution.with_suffix(".py"), folder / "job.py")
        with open(folder / "lab.toml", "a", encoding="utf-8") as scenario:
            scenario.write('\n[[fault]]\nkind = "crash"\nnode = 1\nat = "stage 0 at 50%"\n')
        [report] = tab.run("lab.toml", files_in(folder))["reports"]
        desktop = desktop_report(folder, "lab.toml")
        assert report["status"] == "ok" and report["faults"], lab.name
        assert counts(report) == counts(desktop), lab.name
        assert report["seconds"] == pytest.approx(desktop["seconds"], rel=0.05), lab.name


def test_numpys_integers_are_as_wide_as_on_a_desktop_in_the_driver_and_in_tasks(visit):
    tab, program = visit(), ROOT / "tests" / "browser" / "numpy_integers.py"
    desktop = subprocess.run([sys.executable, program], capture_output=True, text=True, check=True).stdout
    printed, error = script(tab, program.read_text("utf-8") + "sc.range(1).count()")
    assert (printed.splitlines(), error) == (desktop.splitlines(), None)
    in_tasks = "import numpy as np\nprint(repr(sc.parallelize([10**6] * 2).map(np.arange).map(np.sum).reduce(np.add)))"
    assert script(tab, in_tasks) == ("np.int64(999999000000)\n", None)


def test_tasks_leave_the_driver_alone_and_a_run_leaves_nothing_to_the_next(visit):
    tab = visit()
    program = """
        import math, os, random, sys, time, helper
        print(sorted(os.listdir(".")), hasattr(math, "mark"), helper.uses)
        random.seed(5)
        expected, seen, start = random.Random(5).random(), [], time.time()
        def meddle(number):
            import colorsys
            seen.append(number)
            helper.uses += 1
            math.tau = random.seed(number)
            return len(seen)
        print(sc.parallelize(range(4), 2).map(meddle).collect(), seen, helper.uses, math.tau > 6)
        print(random.random() == expected, "colorsys" in sys.modules, 0 < time.time() - start < 60)
        math.mark = helper.uses = open("left.txt", "w")
    """
    printed = "['helper.py', 'job.py'] False 0\n[1, 2, 1, 2] [] 0 True\nTrue False True\n"
    for run in range(2):
        assert script(tab, f"{program}\n        # {run}", {"helper.py": "uses = 0"}) == (printed, None)

    has_numbers = "import importlib.util\nprint(bool(importlib.util.find_spec('num' + 'py')))"
    assert script(tab, f"{has_numbers}  # numpy") == ("True\n", None)
    assert script(tab, has_numbers) == ("False\n", None)


@pytest.mark.short
def test_the_driver_its_tasks_and_the_engine_see_the_same_files(visit):
    program = """
        import os
        with open("/tmp/more.txt", "w") as file:
            file.write(open("données/é.txt").read() + "c")
        def note(line):
            with open(f"{line}.seen", "x") as file:
                file.write(line)
            return line.upper()
        for round in range(2):
            sc.textFile("/tmp/more.txt").map(note).saveAsTextFile(f"out/{round}")
            print([open(f"{name}.seen").read() for name in "abc"])
            for name in "abc":
                os.remove(f"{name}.seen")
        print(sc.textFile("out/*").collect())
        sc.textFile("absent.txt").count()
    """
    printed, error = script(visit(), program, {"données/é.txt": "a\nb\n"})
    assert printed == "['a', 'b', 'c']\n" * 2 + "['A', 'B', 'C', 'A', 'B', 'C']\n"
    assert "Input path does not exist" in error


def test_what_a_browser_lacks_or_a_dead_interpreter_fails_one_run_with_its_cause(visit, browser):
    tab = visit()
    endless = "import sys\ndef deep(x):\n    sys.setrecursionlimit(10**7)\n    return list(map(deep, [x]))\n"
    too_deep = "recursion" if browser.name == "firefox" else "stack"
    causes = {
        "import pandas": "help: the browser has only numpy",
        "sc.range(1).foreach(lambda x: __import__('scipy'))": "help: the browser has only numpy",
        "import threading; threading.Thread().start()": "cannot start a thread",
        "input()": "EOFError",
        "import os; os._exit(3)": "ended unexpectedly (exit status: 3)",
        "import os; sc.range(1).foreach(os._exit)": "Python worker exited unexpectedly",
        f"{endless}deep(0)": too_deep,
        f"{endless}sc.range(1).foreach(deep)": too_deep,
    }
    for program, cause in causes.items():
        assert cause in script(tab, program)[1], program
        assert script(tab, f"print(sc.range(5).sum())  # {len(program)}") == ("10\n", None)
