"""A process that runs tasks, one after another, for as long as the engine sends them."""

from __future__ import annotations

import gc
import os
import sys

from pyspark import broadcast
from pyspark.files import SparkFiles

from . import process
from .channel import Channel
from .records import unpack
from .task import Task


def main() -> None:
    channel = Channel.from_standard_streams()
    start, (source,) = channel.receive()
    printed: list[str] = []
    output = process.prepare(channel, start, printed.append)
    process.show_source(start["name"], source.decode(errors="replace"))
    # Tasks make millions of small objects that live until the task ends. Looking through them often is wasted.
    gc.set_threshold(500_000, 5, 5)
    functions: dict[int, bytes] = {}
    properties: dict[str, str] = {}
    while True:
        message, blobs = channel.receive()
        if "preload" in message:
            _preload(message["preload"])
            continue
        if message["surroundings"] is not None:
            sys.path[:], environment, SparkFiles._root, properties = unpack(blobs[message["surroundings"]])
            os.environ.update(environment)
            sys.path_importer_cache.clear()
        functions.update((key, blobs[index]) for key, index in message["functions"])
        broadcast.receive({key: blobs[index] for key, index in message["broadcasts"]})
        report, sent = Task(message, blobs, functions, start["line_seconds"]).run(properties)
        output.settle()
        report["printed"] = "".join(printed)
        if "error" in report:
            # A failed task's prints are never committed, yet they are what its author wants to see.
            report["error"]["detail"]["printed"] = [line[:300] for line in report["printed"].splitlines()[-5:]]
        channel.post(report, sent)
        channel.flush()
        printed.clear()
        del message, blobs, report, sent
        # A task's parts refer to each other. Those of a long task have aged, and only a full collection frees them.
        gc.collect(2 if gc.get_count()[1] else 1)


def _preload(module: str) -> None:
    try:  # noqa: SIM105
        __import__(module)
    except Exception:
        pass  # a task that needs it will say so
