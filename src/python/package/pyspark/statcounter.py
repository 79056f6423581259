"""Count, mean, variance and extremes in one pass. Values may be numbers or numpy arrays."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from typing import Any

_PLAIN = (bool, int, float)


def _numpy() -> Any:
    """With numpy installed, PySpark's extremes and deviations are numpy's numbers. It is slow to load, so wait."""
    try:
        import numpy
    except ImportError:
        return None
    return numpy


class StatCounter:
    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.n = 0
        self.mu: Any = 0.0
        # The sum of squared distances from the mean.
        self.m2: Any = 0.0
        self.maxValue: Any = -math.inf
        self.minValue: Any = math.inf
        for value in () if values is None else values:
            self.merge(value)

    def merge(self, value: Any) -> StatCounter:
        """Welford's update."""
        distance = value - self.mu
        self.n += 1
        self.mu = self.mu + distance / self.n
        self.m2 = self.m2 + distance * (value - self.mu)
        self._widen(value, value)
        return self

    def mergeStats(self, other: StatCounter) -> StatCounter:
        """Chan's update. It moves the larger side's mean when the sides are lopsided, which rounds less."""
        if not isinstance(other, StatCounter):
            raise TypeError(f"Can only merge StatCounter but got {type(other)}")
        if not self.n or not other.n:
            vars(self).update(vars(other if other.n else self))
            return self
        mine, theirs, distance = self.n, other.n, other.mu - self.mu
        both = mine + theirs
        if mine > 10 * theirs:
            mean = self.mu + distance * theirs / both
        elif theirs > 10 * mine:
            mean = other.mu - distance * mine / both
        else:
            mean = (self.mu * mine + other.mu * theirs) / both
        self.n, self.mu, self.m2 = both, mean, self.m2 + (other.m2 + distance * distance * mine * theirs / both)
        self._widen(other.minValue, other.maxValue)
        return self

    def _widen(self, low: Any, high: Any) -> None:
        if (type(low) in _PLAIN and type(self.minValue) in _PLAIN) or not (numpy := _numpy()):
            if low < self.minValue or low != low:
                self.minValue = low
            if high > self.maxValue or high != high:
                self.maxValue = high
        else:
            self.minValue, self.maxValue = numpy.minimum(self.minValue, low), numpy.maximum(self.maxValue, high)

    def _extreme(self, value: Any) -> Any:
        return numpy.float64(value) if self.n and type(value) in _PLAIN and (numpy := _numpy()) else value

    def copy(self) -> StatCounter:
        return copy.deepcopy(self)

    def count(self) -> int:
        return self.n

    def mean(self) -> Any:
        return self.mu

    def sum(self) -> Any:
        return self.n * self.mu

    def min(self) -> Any:
        return self._extreme(self.minValue)

    def max(self) -> Any:
        return self._extreme(self.maxValue)

    def variance(self) -> Any:
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> Any:
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> Any:
        return (_numpy() or math).sqrt(self.variance())

    def sampleStdev(self) -> Any:
        return (_numpy() or math).sqrt(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, Any]:
        """As in PySpark, `sample=False` gives the sample's deviation and variance, and `True` the population's."""
        spread = (self.stdev, self.variance) if sample else (self.sampleStdev, self.sampleVariance)
        readers = (self.count, self.mean, self.sum, self.min, self.max, *spread)
        names = ("count", "mean", "sum", "min", "max", "stdev", "variance")
        return {name: read() for name, read in zip(names, readers, strict=True)}

    def __repr__(self) -> str:
        if type(self.mu) is float and type(self.m2) is float and self.m2 >= 0:  # the same text, without loading numpy
            stdev, high, low = math.sqrt(self.variance()), float(self.maxValue), float(self.minValue)
        else:
            stdev, high, low = self.stdev(), self.max(), self.min()
        return f"(count: {self.n}, mean: {self.mu}, stdev: {stdev}, max: {high}, min: {low})"
