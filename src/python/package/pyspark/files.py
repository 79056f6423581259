"""The files that `SparkContext.addFile` has handed out."""

import os


class SparkFiles:
    _root = ""

    def __init__(self) -> None:
        raise NotImplementedError("SparkFiles has only class methods")

    @classmethod
    def get(cls, filename: str) -> str:
        return os.path.abspath(os.path.join(cls.getRootDirectory(), filename))

    @classmethod
    def getRootDirectory(cls) -> str:
        assert cls._root, "SparkFiles needs a SparkContext"
        return cls._root
