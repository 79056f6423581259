# ruff: noqa: F401
import json
import time
from collections import namedtuple
from datetime import date
from operator import add
from pathlib import Path
from zlib import crc32

from pyspark import SparkConf, SparkContext, StorageLevel
from pyspark.accumulators import AddingAccumulatorParam
from pyspark.resultiterable import ResultIterable

Point = namedtuple("Point", "x y")


def text(value):
    """As `repr`, but blind to the order inside a group, a set or a dictionary."""
    if isinstance(value, ResultIterable | frozenset | dict):
        return "{" + ", ".join(sorted(map(text, value.items() if isinstance(value, dict) else value))) + "}"
    if isinstance(value, tuple | list):
        return type(value).__name__ + "(" + ", ".join(map(text, value)) + ")"
    return repr(value)


def number(value):
    return crc32(text(value).encode()) % 23 - 5


def tidy(records):
    return sorted(records, key=text)


def spy(name, computed):
    def passing(partition, records):
        computed.add([f"{name}:{partition}"])
        return records

    return passing


def show(promise, action, computed):
    """Prints an action's result, how much of its order Spark promises, and the partitions computed since the last."""
    try:
        result = action()
        if promise.startswith("partitions"):
            result = [list(map(text, partition)) for partition in result]
        else:
            result = list(map(text, result)) if promise == "bag" else text(result)
    except ValueError:
        promise, result = "value", "ValueError"
    print(json.dumps({"promise": promise, "result": result, "computed": sorted(computed.value)}))
    computed.value = []
