"""PySpark's daemon, less the housekeeping between tasks that takes ten times as long as a tiny task does."""

import gc
import importlib

import pyspark.worker  # noqa: F401 (imported once, before the workers are forked)

from pyspark import daemon

if __name__ == "__main__":
    importlib.invalidate_caches = lambda: None
    gc.freeze()
    daemon.manager()
