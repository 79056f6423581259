"""The part of `SparkContext` that makes RDDs: from collections, from files and from other RDDs."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from _rddlab.common import paths, unsupported
from _rddlab.common.channel import Header
from _rddlab.common.records import pack, size
from _rddlab.driver import calls
from _rddlab.driver.graph import LogicalRdd
from _rddlab.driver.session import Session
from _rddlab.worker import sources
from py4j.protocol import Py4JJavaError

from .rdd import RDD, union_of
from .rdd.base import MOST_PARTITIONS

_LARGEST_BATCH = 1024
_HADOOP_READER = unsupported.Missing("reading through a Hadoop input format", unsupported.FORMATS)


class Sources:
    _session: Session
    _parallelism: int
    _batchSize: int
    _stopped: bool
    # Spark keeps the working folder that it started in.
    _folder: str

    @property
    def defaultParallelism(self) -> int:
        return self._parallelism

    @property
    def defaultMinPartitions(self) -> int:
        return min(self._parallelism, 2)

    @calls.operator
    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        count = self._parallelism if numSlices is None else int(numSlices)
        if not 1 <= count <= MOST_PARTITIONS:
            raise ValueError(f"numSlices is {count}; it should be from 1 to {MOST_PARTITIONS:,}")
        if numSlices is None:
            calls.current().note = f"It has {count} partitions: the default parallelism, usually one for each core."
        items = c if isinstance(c, builtins.range) else list(c)
        # A list is cut between its pickled batches, and a range anywhere.
        batch = 1 if items is c else max(1, min(len(items) // count, self._batchSize or _LARGEST_BATCH))
        batches = -(-len(items) // batch)
        borders = [batches * index // count * batch for index in builtins.range(count + 1)]
        rdd = self._collection([items[start:end] for start, end in pairwise(borders)])
        rdd._logical.ends_in_python = rdd._logical.pipelinable = items is c
        rdd._logical.kinds = ("PythonRDD",) * (items is c) + ("ParallelCollectionRDD",)
        return rdd

    @calls.operator
    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD:
        return self.parallelize(builtins.range(*((0, start) if end is None else (start, end)), step), numSlices)

    @calls.operator
    def emptyRDD(self) -> RDD:
        rdd = self._collection([])
        rdd._logical.kinds = ("EmptyRDD",)
        return rdd

    @calls.operator
    def union(self, rdds: Sequence[RDD]) -> RDD:
        return union_of(rdds)

    @calls.operator
    def textFile(self, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        least = f"{minPartitions}, as asked" if minPartitions else f"{self.defaultMinPartitions} by default"
        cut = f"Text is cut into a partition for each block of a file, but at least {least}."
        calls.current().note = "A gzip file cannot be cut, so it is one partition." if str(name)[-3:] == ".gz" else cut
        return self._from_files(name, "lines", minPartitions, sources.text_lines, use_unicode)

    @calls.operator
    def wholeTextFiles(self, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        return self._from_files(path, "whole_text", minPartitions, sources.whole_text, use_unicode)

    @calls.operator
    def binaryFiles(self, path: str, minPartitions: int | None = None) -> RDD:
        return self._from_files(path, "whole_bytes", max(minPartitions or 0, self._parallelism), sources.whole_bytes)

    @calls.operator
    def binaryRecords(self, path: str, recordLength: int) -> RDD:
        if recordLength < 1:
            raise ValueError(f"recordLength is {recordLength}; it should be at least 1")
        return self._from_files(path, "records", 1, sources.fixed_records, recordLength)

    @calls.operator
    def pickleFile(self, name: str, minPartitions: int | None = None) -> RDD:
        return self._from_files(name, "records", minPartitions, sources.pickled_records)

    sequenceFile = hadoopFile = hadoopRDD = newAPIHadoopFile = newAPIHadoopRDD = _HADOOP_READER

    def _check_running(self) -> None:
        if self._stopped:
            raise Py4JJavaError("this SparkContext has been stopped; make a new one, and its RDDs with it")

    def _collection(self, slices: Sequence[Sequence[Any]]) -> RDD:
        packed = [pack(part) for part in slices]
        # Only a range's ends travel with its task, but it is as large an input as the list of its numbers.
        sizes = [size(part if isinstance(part, list) else [0, 0, 0]) for part in slices]
        total = sum(sizes) if all(isinstance(part, list) for part in slices) else size([0]) * sum(map(len, slices))
        return self._source(lambda: len(sizes), lambda: ({"slices": [sizes, total]}, packed), (sources.collection,))

    def _from_files(self, path: str, layout: str, wanted: int | None, *work: Any) -> RDD:
        if not isinstance(path, str):
            raise TypeError(f"a path should be a string, not {type(path).__name__}; try str(path)")
        local = ",".join(map(paths.local, path.split(",")))
        request: Header = {"paths": local, "folder": self._folder, "layout": layout}

        @cache
        def listing() -> Header:
            try:
                count = min(max(int(wanted or self.defaultMinPartitions), 1), 2**31)
                return self._session.ask("list", **request, wanted=count)[0]
            except Py4JJavaError as refusal:
                raise Py4JJavaError(f"{refusal}{paths.mapping_help(path) if local == path else ''}") from None

        rdd = self._source(lambda: listing()["partitions"], lambda: ({"listing": listing()["id"]}, []), work)
        rdd._name, rdd._logical.kinds = path, ("MapPartitionsRDD", "HadoopRDD")
        return rdd

    def _source(
        self, width: Callable[[], int], describe: Callable[[], tuple[Header, list[bytes]]], work: tuple[Any, ...]
    ) -> RDD:
        self._check_running()
        logical = LogicalRdd(width).fix(work)
        logical.source = describe
        return RDD(self, logical)
