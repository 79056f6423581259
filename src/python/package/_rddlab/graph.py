"""From the RDDs that a program holds to the RDDs that the engine runs.

PySpark fuses a chain of narrow operators into one function, and pickles it each time something builds on the
chain. So one RDD can run with different captured values, or be fused past its own cache. The engine's RDDs never
change. A `Recipe` is therefore the program's RDD, and it has a `Node` for each distinct way in which it was captured.
Nearly always that is one.
"""

from __future__ import annotations

import itertools
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from py4j.protocol import Py4JJavaError
from pyspark import broadcast
from pyspark.errors import PySparkException

from . import calls, captives
from .channel import Header
from .records import pack

_serials = itertools.count()
# Recipes that the engine has not heard of, by serial.
unseen: dict[int, Recipe] = {}


class Code(NamedTuple):
    packed: bytes
    broadcasts: tuple[broadcast.Broadcast[Any], ...]


def capture(work: tuple[Any, ...]) -> Code:
    """Pickles a function of this package with its arguments, among which are the user's functions."""
    variables = captives.captives(work[1:])
    captives.name_accumulators(variables)
    broadcast.pickled.clear()
    try:
        return Code(pack(work), tuple(broadcast.pickled))
    except (pickle.PickleError, Py4JJavaError):
        raise
    except Exception as error:
        name = captives.unpicklable(variables)
        text = f"Could not serialize object{f' `{name}`' if name else ''}: {type(error).__name__}: {error}"
        advice = "a task gets a copy of all that its function uses; make such objects inside it, with mapPartitions"
        raise pickle.PicklingError(text if isinstance(error, PySparkException) else f"{text}\nhelp: {advice}") from None


class Edge(NamedTuple):
    parent: Node
    # As the engine spells a narrow dependency; for a shuffle, whether it combines.
    link: Any = "one_to_one"
    shuffle: Code | None = None


class Node:
    def __init__(self, recipe: Recipe, code: Code, edges: Sequence[Edge]) -> None:
        self.recipe, self.code, self.edges = recipe, code, edges
        self.id: int | None = None
        # Persisted or checkpointed, so that an operator which was fused past it must not read it.
        self.marked = False
        self.used = False
        self.notes: list[str] = []
        # Messages about it, for each engine that it is defined to.
        self.told: list[Header] = []


class Recipe:
    def __init__(self, width: Callable[[], int], notes: Sequence[str] = (), **traits: Any) -> None:
        self.serial = next(_serials)
        self.call = calls.current()
        # Lazy, since a missing file is no error until something needs it.
        self.width = width
        self.notes = list(notes)
        # Fields of the engine's definition, such as its growth.
        self.traits = traits
        self.name: str | None = None
        self.internal = True
        self.on_rename: Callable[[Recipe], None] = lambda recipe: None
        # For a source: its part of the definition, and its slices.
        self.source: Callable[[], tuple[Header, list[bytes]]] | None = None
        self.nodes: list[Node] = []
        self.fusable = False
        # The classes that Spark would print for it, outermost first, if its edges do not tell.
        self.kinds: tuple[str, ...] = ()
        self._work: tuple[Any, ...] = ()
        self._parent: Recipe | None = None
        self._base: Node | None = None
        self._sealed: Node | None = None
        unseen[self.serial] = self

    def fix(self, work: tuple[Any, ...], edges: Sequence[Edge] = ()) -> Recipe:
        """Makes it a source or a meeting of parents, whose functions are captured now."""
        self._sealed = Node(self, capture(work), edges)
        self.nodes.append(self._sealed)
        return self

    def follow(self, parent: Recipe, work: tuple[Any, ...]) -> Recipe:
        """Makes it a narrow step, whose function is captured when something needs it."""
        self._work, self.fusable = work, True
        if parent.fusable:
            self._parent = parent
        else:
            self._base = parent.sealed()
        return self

    @property
    def is_step(self) -> bool:
        return bool(self._work)

    def rename(self, name: str) -> None:
        self.name = name
        self.on_rename(self)

    def sealed(self, fresh: bool = False) -> Node:
        """The RDD itself, captured once and for all. With `fresh`, a first capture shares no node that has run."""
        if self._sealed is None:
            self._sealed = self._captured(fresh)
        return self._sealed

    def fused(self) -> Node:
        """The RDD as an operator that is added now sees it."""
        return self._captured(False) if self.fusable else self.sealed()

    def _captured(self, fresh: bool) -> Node:
        chain = [self]
        while chain[-1]._parent:
            chain.append(chain[-1]._parent)
        node = chain[-1]._base
        assert node is not None
        for recipe in reversed(chain):
            node = recipe._node_after(node, fresh and recipe is self)
        return node

    def _node_after(self, parent: Node, fresh: bool) -> Node:
        try:
            code = capture(self._work)
        except pickle.PicklingError as error:
            # The traceback ends at whatever needed the function, which may be far from it.
            if self.call is not calls.current():
                error.args = (f"{error}\n  transformation: {self.call.quote()}",)
            raise
        alike = [node for node in self.nodes if node.edges[0].parent is parent and node.code == code]
        for node in alike:
            if not node.marked and not (fresh and node.used):
                return node
        node = Node(self, code, [Edge(parent)])
        if frozen := captives.freezing_note(captives.captives(self._work[1:]), calls.current().line):
            node.notes.append(frozen)
        if any(other.marked for other in alike):
            node.notes.append("PySpark fused this step into the next one, so its kept copy is not used here.")
        elif self.nodes and not alike:
            node.notes.append("PySpark captured this step again, after a value that the chain uses had changed.")
        self.nodes.append(node)
        return node


def ancestors(node: Node, wanted: Callable[[Node], bool]) -> list[Node]:
    """The node and its ancestors, as far back as they are wanted, in the program's order."""
    found, unvisited = {}, [node]
    while unvisited:
        node = unvisited.pop()
        if node not in found and wanted(node):
            found[node] = node.recipe.serial
            unvisited += [edge.parent for edge in node.edges]
    return sorted(found, key=found.__getitem__)
