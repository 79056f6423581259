"""Threads that start with their maker's local properties."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from .context import SparkContext


def inheritable_thread_target(f: Any) -> Any:
    if not callable(f):
        return inheritable_thread_target  # given a session, it is a decorator
    context = SparkContext._active_spark_context
    inherited = dict(context._properties) if context else {}

    @wraps(f)
    def target(*args: Any, **options: Any) -> Any:
        if context:
            context._properties.update(inherited)
        return f(*args, **options)

    return target


class InheritableThread(threading.Thread):
    def __init__(self, target: Callable[..., Any], *args: Any, session: object = None, **kwargs: Any) -> None:
        super().__init__(None, inheritable_thread_target(target), *args, **kwargs)
