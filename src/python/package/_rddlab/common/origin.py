"""Whose code a frame runs: the user's, a library's, or this package's."""

import os

HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
USER, LIBRARY, OURS = range(3)
_STANDARD = (os.path.dirname(os.__file__) + os.sep, "<frozen ")


class _Origins(dict[str, int]):
    def __missing__(self, file: str) -> int:
        installed = file.startswith(_STANDARD) or "site-packages" in file or "dist-packages" in file
        origin = self[file] = OURS if file.startswith(HOME + os.sep) else LIBRARY if installed else USER
        return origin


# By a code object's file name.
origins = _Origins()
