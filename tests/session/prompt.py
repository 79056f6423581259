"""`rddlab shell` on a terminal."""

import os
import unittest

import pexpect

from .support import BINARY, PATIENCE, all_end, family, folder, wait_until


class Prompt(unittest.TestCase):
    def test_a_person_can_break_a_cluster_interrupt_a_job_and_leave(self):
        home = folder(self)
        variables = {**os.environ, "TERM": "dumb", "PYTHON_HISTORY": str(home / "history"), "HOME": str(home)}
        words = ["shell", "--set", "cluster.nodes=3"]
        shell = pexpect.spawn(str(BINARY), words, cwd=home, env=variables, encoding="utf-8", timeout=PATIENCE)
        self.addCleanup(shell.close, force=True)

        def answer(keys=""):
            shell.send(keys)
            shell.expect_exact(">>> ")
            return shell.before.replace("\r", "")

        self.assertIn("3 simulated nodes", answer())
        answer("kept = sc.range(9, numSlices=3).cache()\n")
        self.assertRegex(answer("kept.sum()\n"), r"\n36\njob 0 \(sum\) took .* 1 stage, 3 tasks")
        self.assertIn("destroyed 1 cached block", answer("rddlab.kill(1)\n"))
        self.assertRegex(answer("kept.sum()\n"), r"\n36\n.*1 recomputed")
        self.assertIn("\n3\n", answer("kept.getNumPart\t\n"))

        answer("def inverse(n):\n    return 1 / n\n\n")
        self.assertIn("line 7, in inverse\n    return 1 / n\n", answer("kept.map(inverse).sum()\n"))
        self.assertIn("SyntaxError", answer("kept.sum(]\n"))

        shell.sendline("kept.foreach(lambda n: open('spinning', 'w').close() or all(iter(lambda: 1, 0)))")
        wait_until((home / "spinning").exists)
        self.assertIn("KeyboardInterrupt", answer("\x03"))
        self.assertIn("\n9\n", answer("kept.count()\n"))

        processes = family(shell.pid)
        shell.sendeof()
        shell.expect(pexpect.EOF)
        self.assertEqual(shell.wait(), 0)
        all_end(processes)
