"""The `rddlab` module under `rddlab run`, `compare` and `check`."""

import json
import unittest

from .support import NOTEBOOK, command, folder

JOB = """import rddlab, pyspark
print("before")
rddlab.configure(nodes=6, strategy="restart")
rddlab.fault("join")
print(pyspark.SparkContext().range(8).count())
"""


class Programs(unittest.TestCase):
    def setUp(self):
        self.folder = folder(self)
        (self.folder / "job.py").write_text(JOB)

    def report(self, *words):
        ran = command(*words, "--report", "report.json", cwd=self.folder)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout, json.loads((self.folder / "report.json").read_text())

    def test_the_notebook_loses_its_node_here_too(self):
        printed, report = self.report("run", NOTEBOOK, "--trace", "whole.rddtrace")
        self.assertEqual(printed.count("[(0, 161700), (1, 166650)]"), 2)
        self.assertEqual(([fault["node"] for fault in report["faults"]], report["recomputed_tasks"]), ([2], 1))
        self.assertEqual(command("check", "crash.rddtrace", "whole.rddtrace", cwd=self.folder).returncode, 0)

    def test_a_program_configures_what_the_command_line_leaves_open(self):
        printed, report = self.report("run", "job.py")
        self.assertEqual((printed, report["nodes"], report["strategy"]), ("before\n8\n", 6, "restart"))
        _, report = self.report("run", "job.py", "--set", "cluster.nodes=3")
        self.assertEqual((report["nodes"], report["strategy"]), (3, "restart"))
        _, reports = self.report("compare", "job.py", "--strategies", "lineage,hadoop")
        self.assertEqual([(it["nodes"], it["strategy"]) for it in reports], [(6, "lineage"), (6, "hadoop")])

    def test_a_submission_cannot_change_its_cluster(self):
        lab = 'program = "job.py"\n[[check]]\nname = "as set"\nexpect = { nodes = 4, strategy = "lineage" }\n'
        (self.folder / "lab.toml").write_text(lab)
        marked = command("check", "lab.toml", cwd=self.folder)
        self.assertEqual(marked.returncode, 0, marked.stdout + marked.stderr)
