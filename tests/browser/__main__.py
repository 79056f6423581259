"""Builds the site and tests it in headless Chromium: python3 -m tests.browser [PYTEST'S ARGUMENTS]

RDDLAB_SITE names a site that is built already. Without `chromium` on the search path, Playwright fetches its own.
"""

import os
import shutil
import subprocess
import sys

from tests.tools import ROOT, environment, rddlab

python = environment(
    "playwright==1.66.1", "pytest==9.2.0", "cloudpickle", "numpy", folder=ROOT / "target" / "browser-venv"
)
if not shutil.which("chromium"):
    subprocess.run([python, "-m", "playwright", "install", "chromium"], check=True)
if "RDDLAB_SITE" not in os.environ and subprocess.call([sys.executable, ROOT / "src" / "web" / "build.py"]):
    sys.exit(1)
given = {"RDDLAB_SITE": str(ROOT / "target" / "site"), **os.environ, "RDDLAB": str(rddlab())}
pytest = [python, "-m", "pytest", "-p", "no:cacheprovider", "tests/browser", *sys.argv[1:]]
sys.exit(subprocess.call(pytest, cwd=ROOT, env={**given, "PYSPARK_PYTHON": str(python)}))
