"""Makes Python's file functions look through an overlay, so that a sandboxed program sees its own changes."""

from __future__ import annotations

import builtins
import importlib
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..common.paths import translating
from . import effects
from .overlay import Overlay


def redirect(view: Overlay) -> None:
    real_open, real_os_open, real_replace, real_scandir = io.open, os.open, os.replace, os.scandir

    def to_open(path: str, flags: int) -> str:
        if view.is_pipe(path):
            effects.report(effects.SOCKET, f"the pipe {path}")  # what is read from it is gone for the next run
        if not flags & effects.WRITING:
            return view.to_read(path)
        return view.to_write(path, keep=not flags & os.O_TRUNC or bool(flags & os.O_EXCL))

    def open_file(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        if isinstance(file, int):
            return real_open(file, mode, *args, **options)
        flags = os.O_TRUNC if "w" in mode else os.O_RDWR if {*mode} & {*"ax+"} else os.O_RDONLY
        stream = real_open(to_open(os.fsdecode(file), flags), mode, *args, **options)
        buffer: Any = getattr(stream, "buffer", stream)
        getattr(buffer, "raw", buffer).name = os.fspath(file)
        return stream

    def open_descriptor(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        return real_os_open(to_open(os.fsdecode(path), flags) if dir_fd is None else path, flags, mode, dir_fd=dir_fd)

    def rename(src: Any, dst: Any) -> None:
        src, dst = os.fsdecode(src), os.fsdecode(dst)
        real_replace(view.copy_up(src), view.to_write(dst, keep=False))
        view.hide(src)
        view.hide(dst)

    def scandir(path: Any = ".") -> Any:
        return real_scandir(path) if isinstance(path, int) else _Listing(os.fsdecode(path), view)

    replacements: dict[str, Callable[..., Any]] = {
        "open": open_descriptor,
        "rename": rename,
        "replace": rename,
        "scandir": scandir,
        "listdir": lambda path=".": [entry.name for entry in scandir(path)],
        "mkdir": lambda path, mode=0o777: view.make_folder(os.fsdecode(path)),
        "remove": lambda path: view.remove(os.fsdecode(path)),
        "unlink": lambda path: view.remove(os.fsdecode(path)),
        "rmdir": lambda path: view.remove(os.fsdecode(path), folder=True),
    }
    for name, replacement in replacements.items():
        setattr(os, name, partial(replacement))
    translations = {
        view.to_read: ("stat", "lstat", "access", "readlink", "listxattr", "getxattr"),
        view.to_write: ("chmod", "chown", "utime", "truncate", "chflags", "setxattr", "removexattr"),
        view.to_enter: ("chdir",),
    }
    for translate, names in translations.items():
        for name in filter(partial(hasattr, os), names):
            setattr(os, name, translating(getattr(os, name), translate))
    for name in ("exists", "lexists", "isdir", "isfile"):
        setattr(os.path, name, translating(getattr(os.path, name), view.to_read))
    builtins.open = io.open = partial(open_file)
    if sys.platform == "win32":
        # Where it finds this, shutil copies a file without opening it.
        vars(__import__("_winapi")).pop("CopyFile2", None)
    if "shutil" in sys.modules:  # a start-up file imported it, so it has chosen ways that the overlay lacks
        importlib.reload(sys.modules["shutil"])


class _Entry:
    """What `os.scandir` yields."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(os.lstat(self.path).st_mode)

    def is_junction(self) -> bool:
        return False


class _Listing(Iterator[_Entry]):
    def __init__(self, folder: str, view: Overlay) -> None:
        self._entries = (_Entry(folder, name) for name in view.names(folder))

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> _Listing:
        return self

    def close(self, *exception: object) -> None:
        self._entries.close()

    __exit__ = close
