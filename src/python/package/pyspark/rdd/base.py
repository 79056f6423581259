"""What every operator is built from, and an RDD's name, storage and checkpoints."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import index
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NamedTuple

from _rddlab import calls, captives, graph
from _rddlab.graph import Edge, Node, Recipe
from _rddlab.hashing import portable_hash
from _rddlab.records import unpack
from py4j.protocol import Py4JJavaError

from ..files import SparkFiles
from ..storagelevel import StorageLevel

if TYPE_CHECKING:
    from typing_extensions import Self

    from ..context import SparkContext

Function = Callable[..., Any]
MOST_PARTITIONS = 1_000_000
_KINDS = {"shuffle": "ShuffledRDD", "range": "UnionRDD", "grid": "CartesianRDD"}


class Partitioner(NamedTuple):
    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions

    def _kind(self) -> str:
        ranged = type(self.partitionFunc).__name__ == "ByRange"
        return "hash" if self.partitionFunc is portable_hash else "range" if ranged else "custom"


class Base(calls.Holder):
    _recipe: Recipe

    def __init__(self, ctx: Any, recipe: Recipe, partitioner: Partitioner | None = None) -> None:
        self.ctx: SparkContext = ctx
        self.partitioner = partitioner
        self.is_cached = self.is_checkpointed = False
        self._recipe = recipe
        # How the records really lie. `sc.union` keeps this, though it forgets the partitioner.
        self._placement = partitioner
        self._name: str | None = None
        self._level = StorageLevel.NONE
        self._locally_checkpointed = False
        recipe.traits["partitioner"] = partitioner and partitioner._kind()

    def __class_getitem__(cls, item: Any) -> GenericAlias:
        return GenericAlias(cls, item)

    @property
    def context(self) -> SparkContext:
        return self.ctx

    def _then(self, *work: Any, keeps_keys: bool = False, **traits: Any) -> Self:
        """A narrow step, which PySpark would fuse with those around it."""
        recipe = Recipe(self._recipe.width, **traits).follow(self._recipe, work)
        rdd = type(self)(self.ctx, recipe, self.partitioner if keeps_keys else None)
        rdd._placement = self._placement if keeps_keys else None
        return rdd

    def _meeting(
        self,
        count: int,
        edges: Sequence[Edge],
        *work: Any,
        partitioner: Partitioner | None = None,
        pipelined: bool = False,
        **traits: Any,
    ) -> Self:
        """An RDD with partitions of its own."""
        if count > MOST_PARTITIONS:
            raise ValueError(f"this makes {count:,} partitions, and an RDD can have at most {MOST_PARTITIONS:,}")
        return type(self)(self.ctx, Recipe(lambda: count, **traits).fix(work, edges, pipelined), partitioner)

    def _run(
        self,
        *work: Any,
        partitions: Sequence[int] | None = None,
        growth: str = "bounded",
        sealed: bool = False,
        save: dict[str, Any] | None = None,
        purpose: str | None = None,
        checkpoints: bool = True,
    ) -> list[Any]:
        """Runs a job, and gives each partition's result."""
        context, session = self.ctx, self.ctx._session
        context._check_running()
        node, code = self._recipe.sealed() if sealed else self._recipe.fused(), graph.capture(work)
        asked = None if partitions is None else list(map(index, partitions))
        if stray := [partition for partition in asked or () if not 0 <= partition < self.getNumPartitions()]:
            raise Py4JJavaError(f"there is no partition {stray[0]}: this RDD has {self.getNumPartitions()}")
        distinct = asked and list(dict.fromkeys(asked))
        session.surround_tasks(context._task_environment, SparkFiles._root, context._properties)
        notes = [note for note in (purpose, captives.copying_note(captives.captives(work[1:]))) if note]
        fields = {"partitions": distinct, "growth": growth, "save": save, "notes": notes, "checkpoints": checkpoints}
        job, outcome = session.run_job(node, code, **fields)
        context._job_groups[job] = context.getLocalProperty("spark.jobGroup.id")
        if isinstance(outcome, Py4JJavaError):
            raise outcome
        session.history.note_job(node, distinct)
        if checkpoints:
            session.history.note_checkpoints(node, is_fused=not sealed and self._recipe.fusable)
        if asked and distinct:
            outcome = list(map(dict(zip(distinct, outcome, strict=True)).__getitem__, asked))
        return list(map(unpack, outcome))

    def _gather(self, *work: Any, **options: Any) -> list[Any]:
        return [record for part in self._run(*work, **options) for record in part]

    def getNumPartitions(self) -> int:
        return self._recipe.width()

    def id(self) -> int:
        return self._recipe.serial

    def name(self) -> str | None:
        return self._name or None

    def setName(self, name: str) -> Self:
        self._name = name
        if name:
            self._recipe.rename(str(name))
        return self

    def __repr__(self) -> str:
        return _titles(self._recipe, self._name)[0]

    def toDebugString(self) -> bytes:
        """The lineage, indented at each shuffle, as Spark prints it."""
        lines, seen = [], set()
        unvisited = [(self._recipe.sealed(), "", f"({self.getNumPartitions()}) ")]
        while unvisited:
            node, margin, lead = unvisited.pop()
            level = f" [{self._level}]" if self.is_cached else " []"
            for title in _titles(node.recipe, node.recipe.name):
                lines.append(margin + lead + title + level)
                margin, lead = margin + {"(": " ", "+": "    "}.get(lead[0], ""), "|  "
            for edge in reversed(node.edges if node not in seen and not self._is_cut(node) else ()):
                lead = f"+-({edge.parent.recipe.width()}) " if edge.shuffle else "|  "
                unvisited.append((edge.parent, margin, lead))
            seen.add(node)
        return "\n".join(lines).encode()

    @calls.operator
    def cache(self) -> Self:
        return self.persist(StorageLevel.MEMORY_ONLY)

    @calls.operator
    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        if not isinstance(storageLevel, StorageLevel):
            raise TypeError("storageLevel must be of type pyspark.StorageLevel")
        disk, memory, off_heap, deserialized, replicas = storageLevel._fields()
        if not 1 <= replicas < 40:
            raise Py4JJavaError(f"the replication is {replicas}; it should be from 1 to 39")
        if self._level not in (StorageLevel.NONE, storageLevel) and not self._locally_checkpointed:
            raise Py4JJavaError("Cannot change storage level of an RDD that has one; call unpersist() first")
        node = self._recipe.set_apart(stops_fusing=True)
        if self._level == StorageLevel.NONE and (disk or memory):
            places = {"memory": bool(memory), "disk": bool(disk), "off_heap": bool(off_heap)}
            level = {**places, "serialized": not deserialized, "replicas": replicas}
            node.persisted = True
            self.ctx._session.tell(node, "persist", level=level)
            self._level, self.ctx._persisted[self] = storageLevel, None  # type: ignore[index]
        self.is_cached = True
        return self

    @calls.operator
    def unpersist(self, blocking: bool = False) -> Self:
        self._forget_level()
        return self

    def _forget_level(self) -> None:
        node = self._recipe.sealed()
        if self._level != StorageLevel.NONE:
            self.ctx._session.tell(node, "unpersist")
        self._level, self.is_cached = StorageLevel.NONE, False
        self.ctx._persisted.pop(self, None)  # type: ignore[call-overload]
        node.persisted = False
        self.ctx._session.history.forget_blocks(node)
        self._recipe.fusable = self._recipe.pipelined and not self.is_checkpointed

    def getStorageLevel(self) -> StorageLevel:
        return StorageLevel(*self._level._fields())

    @calls.operator
    def checkpoint(self) -> None:
        if self.ctx.getCheckpointDir() is None:
            raise Py4JJavaError("Checkpoint directory has not been set; first call sc.setCheckpointDir(folder)")
        self.is_checkpointed = True
        self._mark_for_checkpoint(local=False)

    @calls.operator
    def localCheckpoint(self) -> None:
        # PySpark goes on fusing operators with this RDD unless it is cached too, so most actions pass it by.
        self._mark_for_checkpoint(local=True)
        self._locally_checkpointed = True
        plain = StorageLevel.MEMORY_AND_DISK_DESER if self._level == StorageLevel.NONE else self._level
        self._level = StorageLevel(True, *plain._fields()[1:])

    def _mark_for_checkpoint(self, local: bool) -> None:
        node, session = self._recipe.set_apart(stops_fusing=not local), self.ctx._session
        node.checkpoint = "local" if local else node.checkpoint or "reliable"
        node.persisted |= local
        session.tell(node, "checkpoint", local=local, met=self._recipe in session.history.met)

    def isCheckpointed(self) -> bool:
        return (self.is_checkpointed or self._locally_checkpointed) and self._is_cut(self._recipe.sealed())

    def isLocallyCheckpointed(self) -> bool:
        return self._locally_checkpointed

    def getCheckpointFile(self) -> str | None:
        saved = self.isCheckpointed() and not self._locally_checkpointed
        return f"{self.ctx.getCheckpointDir()}/rdd-{self.id()}" if saved else None

    def _is_cut(self, node: Node) -> bool:
        return node.marked and node.id is not None and self.ctx._session.ask("is_cut", rdd=node.id)[0]["cut"]

    @calls.operator
    def cleanShuffleDependencies(self, blocking: bool = False) -> None:
        self.ctx._session.tell(self._recipe.sealed(), "clean_shuffles")


def _titles(recipe: Recipe, name: str | None) -> list[str]:
    edges = () if recipe.is_step or recipe.kinds else recipe.sealed().edges
    links = ["shuffle" if edge.shuffle else next(iter(edge.link)) for edge in edges]
    kinds = recipe.kinds or [_KINDS.get(links[0], "PythonRDD") if links else "PythonRDD"]
    call, lead = recipe.call, f"{name} " if name else ""
    return [f"{lead}{kind}[{recipe.serial}] at {call.operator} at {call.file}:{call.line}" for kind in kinds]
