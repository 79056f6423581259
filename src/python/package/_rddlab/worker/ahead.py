"""Keeps a task that is computed ahead of its turn from having effects, as its result may be thrown away.

Once any task has had an effect, or has been about to, the engine sends each task only when its turn comes.
"""

from __future__ import annotations

import os

from ..common.channel import Channel
from ..sandbox import effects


class EffectGuard:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.is_ahead = self.has_effects = False
        effects.listen(self._before_effect)

    def _before_effect(self, kind: str, what: str) -> None:
        if kind == effects.READ or (kind == effects.FILE and _is_bytecode(what)):
            return
        self.has_effects = True
        if self.is_ahead:
            # The function could catch an exception.
            try:
                self._channel.post(None)
                self._channel.flush()
            finally:
                os._exit(0)


def _is_bytecode(path: str) -> bool:
    return "__pycache__" in path or ".pyc" in os.path.basename(path)
