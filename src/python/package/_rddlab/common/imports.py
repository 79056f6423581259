"""Keeps `pyspark` ours whatever a program does to `sys.path`, and acts when certain modules load."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from .origin import HOME

_PACKAGES = ("_rddlab", "pyspark", "py4j", "findspark", "rddlab")
# Other names under which PySpark has offered a module.
_ALIASES = {
    "pyspark.cloudpickle": "cloudpickle",
    "pyspark.core": "pyspark",
    "pyspark.errors.exceptions": "pyspark.errors",
    "pyspark.errors.exceptions.base": "pyspark.errors",
    "pyspark.errors.exceptions.captured": "pyspark.errors",
    "pyspark.sql.context": "pyspark.sql.session",
    "pyspark.sql.utils": "pyspark.errors",
    **{f"pyspark.core.{name}": f"pyspark.{name}" for name in ("broadcast", "context", "files", "rdd", "status")},
}
_before: dict[str, Callable[[str], None]] = {}
_after: dict[str, Callable[[Any], None]] = {}


def before_import(name: str, act: Callable[[str], None]) -> None:
    _before[name] = act


def after_import(name: str, act: Callable[[Any], None]) -> None:
    if name in sys.modules:
        act(sys.modules[name])
    else:
        _after[name] = act


class _Forwarding:
    """Loads a module whose attributes come from a function."""

    def __init__(self, attribute: Callable[[str], Any]) -> None:
        self._attribute = attribute

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__dict__["__getattr__"] = self._attribute


class _CachingLoader(SourceFileLoader):
    """Keeps our own modules' bytecode, whatever the user wants for theirs."""

    def get_code(self, fullname: str) -> CodeType | None:
        wanted, sys.dont_write_bytecode = sys.dont_write_bytecode, False
        try:
            return super().get_code(fullname)
        finally:
            sys.dont_write_bytecode = wanted


class Finder:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] in _PACKAGES:
            spec = PathFinder.find_spec(name, [HOME] if path is None else path)
            if spec and spec.origin:
                spec.loader = _CachingLoader(name, spec.origin)
            return spec or _alias_or_placeholder(name)
        if name in _before:
            _before.pop(name)(name)
        if name not in _after:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not cls)
        spec = next(filter(None, others), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_act(module: ModuleType) -> None:
                load(module)
                # All the modules of a zip file share one loader.
                if module.__name__ == name:
                    _after[name](module)

            spec.loader.exec_module = load_and_act  # type: ignore[method-assign]
        return spec


def _alias_or_placeholder(name: str) -> ModuleSpec | None:
    from . import unsupported

    loader: Any
    if name in _ALIASES:
        original = __import__(_ALIASES[name], fromlist=["*"])
        loader = _Forwarding(lambda attribute: getattr(original, attribute))
    elif unsupported.covers(name):
        loader = _Forwarding(lambda attribute: unsupported.member(name, attribute))
    else:
        return None
    return ModuleSpec(name, loader, is_package=True)
