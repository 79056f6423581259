"""Spark properties."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from .errors import PySparkRuntimeError


class SparkConf:
    # What spark-submit and `setSystemProperty` gave. As in PySpark, it shows once a context has been made.
    _defaults: ClassVar[dict[str, str]] = {}

    def __init__(self, loadDefaults: bool = True, _jvm: None = None, _jconf: None = None) -> None:
        self._values = dict(self._defaults) if loadDefaults else {}

    def set(self, key: str, value: object) -> SparkConf:
        self._values[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: object) -> SparkConf:
        return self if self.contains(key) else self.set(key, value)

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> SparkConf:
        self._values.update((key, str(value)) for key, value in pairs)
        return self

    def setMaster(self, value: str) -> SparkConf:
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> SparkConf:
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> SparkConf:
        return self.set("spark.home", value)

    def setExecutorEnv(
        self, key: str | None = None, value: str | None = None, pairs: Iterable[tuple[str, str]] | None = None
    ) -> SparkConf:
        if (key is None) == (pairs is None):
            raise PySparkRuntimeError("give either a key and a value, or a list of pairs", "KEY_VALUE_PAIR_REQUIRED")
        chosen = [(key, value)] if pairs is None else pairs
        return self.setAll((f"spark.executorEnv.{name}", text) for name, text in chosen)

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        return self._values.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._values.items())

    def contains(self, key: str) -> bool:
        return key in self._values

    def toDebugString(self) -> str:
        return "\n".join(f"{key}={value}" for key, value in sorted(self._values.items()))
