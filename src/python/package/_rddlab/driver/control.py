"""What the `rddlab` module asks of the engine, whoever started whom."""

from __future__ import annotations

import contextlib
import os

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext, TaskContext

from ..common import paths
from ..common.channel import Header
from . import calls, session

_chosen: dict[str, str] = {}
# What the context's own SparkConf asks for.
_claimed: dict[str, str] = {}


class Refusal(ValueError):
    """A call that cannot be carried out, and has changed nothing."""


def driver() -> session.Session:
    if TaskContext.get():
        raise RuntimeError("only the driver can call rddlab; to strike during a job, give the fault a moment with at=")
    return session.active()


def call(kind: str, fields: object = None) -> tuple[Header, list[bytes]]:
    request: Header = {kind: {} if fields is None else fields}
    try:
        return driver().ask("call", **request)
    except Py4JJavaError as refusal:
        raise Refusal(str(refusal)) from None


def configure(changes: dict[str, str | None]) -> None:
    global _chosen
    settings = {key: value for key, value in {**_chosen, **changes}.items() if value is not None}
    with calls.lock, getattr(driver(), "defer_interrupts", contextlib.nullcontext)():
        reply, _ = call("configure", {**_claimed, **settings})
        if "parallelism" not in reply:
            return  # a run that is being marked keeps its cluster
        _chosen = settings
        driver().start_over(reply["parallelism"])
        paths.install(reply["mappings"])
        if context := SparkContext._active_spark_context:
            context._follow_cluster()


def configure_unless_chosen(settings: dict[str, str]) -> None:
    global _claimed
    before, _claimed = _claimed, settings
    try:
        configure({})
    except Refusal:
        _claimed = before
        raise


def trace(records: bool) -> bytes:
    return call("trace", {"sources": driver().sources(), "records": records})[1][0]


def save(path: str, records: bool) -> None:
    if not path.lower().endswith(".rddtrace"):
        raise Refusal(f"{path} is no name for a trace\nhelp: end it with .rddtrace")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise Refusal(f"cannot write {path}: there is no folder {folder}")
    draft, packed = f"{path}.{os.getpid()}.part", trace(records)
    try:
        with open(draft, "wb") as file:
            file.write(packed)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)
