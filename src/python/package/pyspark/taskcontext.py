"""What a running task can learn about itself."""

from __future__ import annotations

from typing import ClassVar, NoReturn

from _rddlab.common import behavior, unsupported

from .errors import PySparkRuntimeError


class TaskContext:
    _running: ClassVar[BarrierTaskContext | None] = None

    def __init__(self, stage: int = 0, partition: int = 0, attempt: int = 0, number: int = 0) -> None:
        self._stage, self._partition, self._attempt, self._number = stage, partition, attempt, number
        self._properties: dict[str, str] = {}

    @staticmethod
    def _begin(stage: int, stage_attempt: int, partition: int, attempt: int, properties: dict[str, str]) -> None:
        # Tasks are computed ahead of their launch, so their numbers cannot count launches.
        number = ((stage * 100 + stage_attempt) * 100 + attempt) * 10**6 + partition
        TaskContext._running = BarrierTaskContext(stage, partition, attempt, number)
        TaskContext._running._properties = properties

    @classmethod
    def get(cls) -> TaskContext | None:
        """None in the driver."""
        return TaskContext._running

    def stageId(self) -> int:
        behavior.note_unrepeatable()
        return self._stage

    def partitionId(self) -> int:
        return self._partition

    def attemptNumber(self) -> int:
        behavior.note_unrepeatable()
        return self._attempt

    def taskAttemptId(self) -> int:
        behavior.note_unrepeatable()
        return self._number

    def getLocalProperty(self, key: str) -> str | None:
        behavior.note_unrepeatable()
        return self._properties.get(key)

    def cpus(self) -> int:
        return 1

    def cpuAmount(self) -> float:
        return 1.0

    def resources(self) -> dict[str, object]:
        return {}


class BarrierTaskContext(TaskContext):
    @classmethod
    def get(cls) -> BarrierTaskContext:
        if TaskContext._running is None:
            raise PySparkRuntimeError("only a task of a barrier stage has this context", "NOT_IN_BARRIER_STAGE")
        return TaskContext._running

    def barrier(self) -> None:
        """Returns at once: tasks share nothing that could tell."""

    def allGather(self, message: str = "") -> NoReturn:
        unsupported.refuse("allGather", unsupported.BARRIERS)

    def getTaskInfos(self) -> NoReturn:
        unsupported.refuse("getTaskInfos", unsupported.BARRIERS)
