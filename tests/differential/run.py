"""Runs seeded random PySpark programs on rddlab and on real Spark, and fails if any differ.

It needs Java, and a Python with PySpark and cloudpickle. What Spark did is kept, by the program's text, in
target/differential, so that a program costs Spark's time only once.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import comparison
import programs
import pyspark
import real
import simulated

ROOT = Path(__file__).resolve().parents[2]
KEPT = ROOT / "target" / "differential"


def kept_record(program):
    digest = hashlib.sha256(f"{pyspark.__version__} {program.kills} {program.text}".encode()).hexdigest()
    return KEPT / f"{program.name}-{digest[:16]}.json"


def record_on_spark(chosen):
    KEPT.mkdir(parents=True, exist_ok=True)
    new = [program for program in chosen if not kept_record(program).exists()]
    with tempfile.TemporaryDirectory() as folder:
        for done, (program, record) in enumerate(real.record(new, folder), 1):
            draft = Path(KEPT, f"draft-{os.getpid()}")
            draft.write_text(json.dumps(record), encoding="utf-8")
            draft.replace(kept_record(program))
            print(f"Spark has run {done} of {len(new)} programs", end="\r", file=sys.stderr, flush=True)
        os.chdir(ROOT)
