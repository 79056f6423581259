"""Runs a program under spark-submit, held to the master and the event log that `rddlab submit` chose.

A program's own settings beat spark-submit's flags, so these are laid over them again as each context starts.
"""

import json
import os
import sys
import types
from typing import Any

# What would send a session to a Spark Connect server.
CONNECT_OPTIONS = ["spark.remote", "spark.api.mode"]
CONNECT_VARIABLES = ["SPARK_REMOTE", "SPARK_API_MODE", "SPARK_CONNECT_MODE", "SPARK_CONNECT_MODE_ENABLED", "MASTER"]


def hold_contexts(pinned: dict[str, str]) -> None:
    context = sys.modules["pyspark"].SparkContext
    start = context._initialize_context

    def held(self: Any, conf: Any) -> Any:
        for key, value in pinned.items():
            conf.set(key, value)
        self.master = pinned["spark.master"]
        return start(self, conf)

    context._initialize_context = held


def hold_sessions(method: str) -> None:
    builder = sys.modules["pyspark.sql"].SparkSession.Builder
    build = getattr(builder, method, None)

    def held(self: Any) -> Any:
        for option in CONNECT_OPTIONS:
            self._options.pop(option, None)
        for variable in CONNECT_VARIABLES:
            os.environ.pop(variable, None)
        return build and build(self)

    # This would refuse a Connect server beside the master, before either could be dropped.
    builder._validate_startup_urls = lambda _: None
    if build:
        setattr(builder, method, held)


def run(path: str) -> None:
    main = types.ModuleType("__main__")
    main.__file__ = path
    sys.modules["__rddlab_launch__"], sys.modules["__main__"] = sys.modules["__main__"], main
    sys.path[0] = os.path.dirname(path)
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
    exec(code, main.__dict__)


__import__("pyspark.sql")
hold_contexts(json.loads(os.environ.pop("RDDLAB_PINNED")))
hold_sessions("getOrCreate")
hold_sessions("create")
# An import of a module that is None fails, which stops a program that reaches for Connect's client itself.
sys.modules["pyspark.sql.connect.session"] = None  # type: ignore[assignment]
sys.argv = sys.argv[1:]
run(sys.argv[0])
