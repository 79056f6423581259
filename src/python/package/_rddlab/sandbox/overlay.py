"""A copy-on-write view of the file system, kept in a private folder.

`files/` holds what the run wrote, under each file's absolute path. `gone/` holds a marker for each path that it
removed, which hides the real one and all below it. The engine reads input through the same two folders.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from io import FileIO

# The real functions: `os` is about to get ones that look through this view.
from os import listdir, lstat, mkdir, rmdir, unlink
from os import stat as real_stat

from ..common.origin import HOME
from .effects import OWN_STREAMS

_MARKER = ".rddlab-gone"


def _mode(path: str, follow: bool = False) -> int:
    try:
        return (real_stat if follow else lstat)(path).st_mode
    except (OSError, ValueError):
        return 0


def _make_folders(path: str) -> None:
    if not _mode(path):
        _make_folders(os.path.dirname(path))
        try:  # noqa: SIM105
            mkdir(path)
        except FileExistsError:
            pass  # another worker was quicker


def _error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


class Overlay:
    def __init__(self, private: str, root: str) -> None:
        self._private, self._root = private, root

    def is_private(self, path: str) -> bool:
        """Whether writing there can do no harm."""
        absolute = os.path.abspath(path)
        return (absolute + os.sep).startswith((self._private + os.sep, HOME + os.sep)) or path in OWN_STREAMS

    def is_pipe(self, path: str) -> bool:
        return path not in OWN_STREAMS and stat.S_ISFIFO(_mode(self.to_read(path), True))

    def upper(self, path: str) -> str:
        return path if self.is_private(path) else self._mirror("files", path)

    def is_written(self, path: str) -> bool:
        return bool(_mode(self.upper(path)))

    def to_read(self, path: str) -> str:
        return self.upper(path) if path and (self.is_written(path) or self._is_hidden(path)) else path

    def to_enter(self, path: str) -> str:
        return path if _mode(path) and not self._is_hidden(path) else self.upper(path)

    def to_write(self, path: str, keep: bool = True) -> str:
        """The private path for a change. With `keep`, it starts as a copy of what is there."""
        if self.is_private(path):
            return path
        if not path or not self.is_folder(os.path.dirname(os.path.abspath(path))):
            raise _error(errno.ENOENT, path)
        source, upper = self.to_read(path), self.upper(path)
        _make_folders(upper if self.is_folder(path) else os.path.dirname(upper))
        mode = _mode(source, True)
        if keep and source != upper and stat.S_ISREG(mode):
            with FileIO(source) as old, FileIO(upper, "w") as new:
                while piece := old.read(1 << 20):
                    new.write(piece)
            os.chmod(upper, stat.S_IMODE(mode))
        return upper

    def exists(self, path: str) -> bool:
        return bool(_mode(self.to_read(path)))

    def is_folder(self, path: str) -> bool:
        return stat.S_ISDIR(_mode(self.to_read(path), True))

    def names(self, folder: str) -> list[str]:
        source = self.to_read(folder)
        names = listdir(source)
        if source != folder and _mode(folder) and not self._is_hidden(folder):
            names = sorted({*names, *listdir(folder)})
        return [name for name in names if self.exists(os.path.join(folder, name))]

    def make_folder(self, path: str) -> None:
        if self.exists(path):
            raise _error(errno.EEXIST, path)
        mkdir(self.to_write(path))

    def remove(self, path: str, folder: bool = False) -> None:
        if not self.exists(path):
            raise _error(errno.ENOENT, path)
        if stat.S_ISDIR(_mode(self.to_read(path))) != folder:
            raise _error(errno.ENOTDIR if folder else errno.EISDIR, path)
        if folder and self.names(path):
            raise _error(errno.ENOTEMPTY, path)
        if self.is_written(path):
            (rmdir if folder else unlink)(self.upper(path))
        self.hide(path)

    def copy_up(self, path: str) -> str:
        """Makes a file or a whole folder private."""
        upper = self.to_write(path)
        if stat.S_ISDIR(_mode(path)) or not _mode(path):
            for name in self.names(path) if self.is_folder(path) else ():
                self.copy_up(os.path.join(path, name))
        return upper

    def hide(self, path: str) -> None:
        if not self.is_private(path):
            marker = self._mirror("gone", path) + _MARKER
            _make_folders(os.path.dirname(marker))
            FileIO(marker, "w").close()

    def _is_hidden(self, path: str) -> bool:
        return any(_mode(self._mirror("gone", place) + _MARKER) for place in _ancestors(os.path.abspath(path)))

    def _mirror(self, side: str, path: str) -> str:
        drive, rest = os.path.splitdrive(os.path.abspath(path))
        letters = "".join(filter(str.isalnum, drive))
        return os.path.normpath(os.path.join(self._root, side, letters, rest.lstrip(os.sep)))


def _ancestors(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) != path:
        yield path
        path = parent
