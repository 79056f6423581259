"""Seeds what a program leaves unseeded in `random` and numpy, so that a run can be repeated."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from . import behavior
from .imports import after_import

_seed = _handed_out = 0


class _SharedGenerator:
    """The one behind a module's own functions, such as `random.random`."""

    def __init__(self, seed: Callable[[], None], state: Callable[[], object]) -> None:
        self._seed, self._state = seed, state
        self.restart()
        _shared.append(self)

    def restart(self) -> None:
        self._seed()
        self._first_state, self.seeded_by_program = self._state(), False

    def drew_unseeded(self) -> bool:
        return not self.seeded_by_program and self._state() != self._first_state


_shared: list[_SharedGenerator] = []


def install() -> None:
    after_import("random", _patch_random)
    after_import("numpy.random", _patch_numpy)


def restart(seed: int) -> None:
    """Starts the driver's draws, or one task attempt's."""
    global _seed, _handed_out
    _seed, _handed_out = seed, 0
    for generator in _shared:
        generator.restart()


def note_unseeded_draws() -> None:
    """After a task, whose next attempt would draw other numbers. The driver draws the same in every run."""
    if behavior.RANDOMNESS not in behavior.observed and (_handed_out or any(each.drew_unseeded() for each in _shared)):
        behavior.observed.add(behavior.RANDOMNESS)


def _fresh_seed(bits: int = 0) -> int:
    global _handed_out
    _handed_out += 1
    return _handed_out << 64 | _seed


def _patch_random(random: Any) -> None:
    seed_exactly = random.Random.seed
    shared = _SharedGenerator(lambda: seed_exactly(random.random.__self__, _seed), random.getstate)

    def seed(self: Any, a: Any = None, version: int = 2) -> None:
        # tempfile's names must differ between runs.
        unseeded = a is None and not _called_by_tempfile()
        seed_exactly(self, _fresh_seed() if unseeded else a, version)
        shared.seeded_by_program |= self is random.random.__self__ and not unseeded

    random.Random.seed = seed
    random.seed = random.random.__self__.seed


def _patch_numpy(random: Any) -> None:
    random.bit_generator.randbits = _fresh_seed
    seed_exactly, state = random.seed, random.get_state
    # The first draw renews all the words of the state.
    shared = _SharedGenerator(
        lambda: seed_exactly(divmod(_seed, 2**32)), lambda: state(legacy=False)["state"].get("key", (0, 0))[1]
    )

    def seed(seed: Any = None) -> None:
        seed_exactly(seed)
        shared.seeded_by_program = seed is not None

    # So that it is pickled by name.
    seed.__module__, seed.__qualname__ = random.__name__, "seed"
    random.seed = seed


def _called_by_tempfile() -> bool:
    maker = sys._getframe(2).f_back
    return maker is not None and maker.f_globals.get("__name__") == "tempfile"
