"""Serializers that a program may name. Records travel as pickles whichever it chooses."""

import marshal
import pickle
from typing import Any

import cloudpickle


class CPickleSerializer:
    def dumps(self, obj: object) -> bytes:
        return bytes(cloudpickle.dumps(obj))

    def loads(self, obj: bytes) -> Any:
        return pickle.loads(obj)


class MarshalSerializer:
    dumps = staticmethod(marshal.dumps)
    loads = staticmethod(marshal.loads)


PickleSerializer = CloudPickleSerializer = CPickleSerializer
