"""What the test commands share: virtual environments, the rddlab binary and real Spark."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SPARK = "pyspark==4.3.0"


def environment(*requirements, folder=ROOT / ".venv"):
    """The Python of a virtual environment, after pip has installed these into it."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # Debian's Python cannot put pip into a new environment without a further package, so its own pip does the work.
    own_pip = importlib.util.find_spec("ensurepip") is not None
    if not python.exists():
        venv.create(folder, with_pip=own_pip, symlinks=os.name != "nt")
    pip = [python, "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--quiet", "--disable-pip-version-check", *requirements], check=True)
    return python


def rddlab(profile="dev"):
    """The binary that RDDLAB names, or else a fresh build."""
    if "RDDLAB" in os.environ:
        return Path(os.environ["RDDLAB"]).absolute()
    build = ["cargo", "build", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
    messages = subprocess.run(build, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return Path(next(filter(None, (json.loads(message).get("executable") for message in messages))))


def real_spark():
    """spark-submit, and the variables to run it with. Unless SPARK_SUBMIT names one, it is installed under `target`."""
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        sys.exit("error: real Spark needs Java 17 or later; install it, and put `java` on PATH")
    if "SPARK_SUBMIT" in os.environ:
        submit = Path(os.environ["SPARK_SUBMIT"]).absolute()
    else:
        python = environment(SPARK, "cloudpickle", "numpy", folder=ROOT / "target" / "spark-venv")
        submit = python.with_name("spark-submit.cmd" if os.name == "nt" else "spark-submit")
    # A virtual environment's Spark needs that environment's Python, whether or not it is active.
    python = shutil.which("python", path=submit.parent) or os.environ.get("PYSPARK_PYTHON", sys.executable)
    return submit, {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": python}
