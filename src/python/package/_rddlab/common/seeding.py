"""Seeds what a program leaves unseeded in `random` and numpy, so that a run can be repeated."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .imports import after_import

# Each seeds one module's shared generator, whether that module loaded before the task or during it.
_seeders: list[Callable[[], None]] = []
_seed = _handed_out = 0


def install() -> None:
    after_import("random", _patch_random)
    after_import("numpy.random", _patch_numpy)


def restart(seed: int) -> None:
    """Starts the driver's draws, or one task attempt's."""
    global _seed, _handed_out
    _seed, _handed_out = seed, 0
    for seeder in _seeders:
        seeder()


def _fresh_seed(bits: int = 0) -> int:
    global _handed_out
    _handed_out += 1
    return _handed_out << 64 | _seed


def _add_seeder(seeder: Callable[[], None]) -> None:
    _seeders.append(seeder)
    seeder()


def _patch_random(random: Any) -> None:
    seed_exactly = random.Random.seed

    def seed(self: Any, a: Any = None, version: int = 2) -> None:
        # tempfile's names must differ between runs.
        unseeded = a is None and not _called_by_tempfile()
        seed_exactly(self, _fresh_seed() if unseeded else a, version)

    random.Random.seed = seed
    random.seed = random.random.__self__.seed
    _add_seeder(lambda: random.seed(_seed))


def _patch_numpy(random: Any) -> None:
    random.bit_generator.randbits = _fresh_seed
    _add_seeder(lambda: random.seed(divmod(_seed, 2**32)))


def _called_by_tempfile() -> bool:
    maker = sys._getframe(2).f_back
    return maker is not None and maker.f_globals.get("__name__") == "tempfile"
