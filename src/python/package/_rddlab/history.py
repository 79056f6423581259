"""What the jobs so far would have left on Spark, on one machine where nothing fails and memory never runs out.

Which partitions `coalesce` puts together depends on that, and so does whether a checkpoint comes too late. The engine
cannot be asked, as a program's answer must not change with its faults or its strategy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from .graph import Edge, Node, Recipe, ancestors


class History:
    def __init__(self) -> None:
        # The RDDs that Spark's search for checkpoints has met. It never meets one that is fused into another.
        self.met: set[Recipe] = set()
        self._searched: set[Node] = set()
        self._cut: set[Node] = set()
        self._shuffled: set[Node] = set()
        self._blocks: defaultdict[Node, set[int]] = defaultdict(set)
        # Spark's scheduler remembers what was cached as the last stage began, and does not look again.
        self._remembered: dict[Node, set[int]] = {}
        self._coalesced_by_place: set[Recipe] = set()

    def note_job(self, node: Node, partitions: Iterable[int] | None) -> None:
        self._compute(node, _all(node) if partitions is None else set(partitions))

    def note_checkpoints(self, last: Node, is_fused: bool) -> None:
        """After a job, the nearest marked RDDs are saved, unless an earlier search has met them."""
        unvisited = [(last, is_fused)]
        while unvisited:
            node, is_fused = unvisited.pop()
            if not is_fused:
                if node.recipe in self.met:
                    continue
                self.met.add(node.recipe)
            if node.checkpoint:
                if node.checkpoint == "reliable" or self._blocks[node] != _all(node):
                    self._compute(node, _all(node))
                self._cut.add(node)
            elif node not in self._searched:
                self._searched.add(node)
                unvisited += [(edge.parent, edge.fused) for edge in reversed(node.edges)]

    def forget_blocks(self, node: Node) -> None:
        self._blocks.pop(node, None)

    def placed(self, parent: Node, coalesced: Recipe, filled: Callable[[Node], list[bool]]) -> list[bool]:
        """Which partitions would rather run on the executor, as it holds a block or map output that they need."""
        places: dict[Node, set[int]] = {}
        for node in self._stage_of(parent):
            node.recipe.width()  # an earlier `coalesce` chooses first
            found = places[node] = set(self._remembered.get(node, self._blocks.get(node, ())))
            if node in self._cut:
                continue
            if node in self._shuffled:
                found.update(partition for partition, is_filled in enumerate(filled(node)) if is_filled)
            elif node.recipe in self._coalesced_by_place:
                found |= _all(node)
            for edge in node.edges:
                if not edge.shuffle and (behind := places[edge.parent]):
                    found |= _children(node, edge, behind)
        if places[parent]:
            self._coalesced_by_place.add(coalesced)
        return [partition in places[parent] for partition in range(parent.recipe.width())]

    def _stage_of(self, last: Node) -> list[Node]:
        """Parents first."""
        wanted = {last}

        def is_wanted(node: Node) -> bool:
            if node in wanted and node not in self._cut:
                wanted.update(edge.parent for edge in node.edges if not edge.shuffle)
            return node in wanted

        return ancestors(last, is_wanted)

    def _compute(self, last: Node, partitions: set[int]) -> None:
        """The map stages come first."""
        added: list[tuple[Node, set[int]]] = []
        unvisited = [(last, partitions, True)]
        while unvisited:
            node, partitions, in_last_stage = unvisited.pop()
            if node.persisted:
                partitions = partitions - self._blocks[node]
                if in_last_stage:
                    added.append((node, partitions))
                else:
                    self._blocks[node] |= partitions
            for edge in node.edges if partitions and node not in self._cut else ():
                if not edge.shuffle:
                    unvisited.append((edge.parent, _parents(edge, partitions), in_last_stage))
                elif node not in self._shuffled:
                    self._shuffled.add(node)
                    unvisited.append((edge.parent, _all(edge.parent), False))
        self._remembered = {node: set(self._blocks[node]) for node, _ in added}
        for node, partitions in added:
            self._blocks[node] |= partitions


def _all(node: Node) -> set[int]:
    return set(range(node.recipe.width()))


def _parents(edge: Edge, partitions: set[int]) -> set[int]:
    match edge.link:
        case {"range": {"start": start, "count": count}}:
            return {partition for partition in range(count) if start + partition in partitions}
        case {"grid": {"stride": stride, "count": count}}:
            return {partition // stride % count for partition in partitions}
        case {"groups": groups}:
            return {member for partition in partitions for member in groups[partition]}
    return partitions


def _children(node: Node, edge: Edge, partitions: set[int]) -> set[int]:
    if "range" in edge.link:
        return {edge.link["range"]["start"] + partition for partition in partitions}
    return {child for child in _all(node) if _parents(edge, {child}) & partitions}
