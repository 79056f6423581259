"""Keeps a run that was not asked for away from the user's files.

Python's file functions look through an overlay, so the program sees its own changes. An audit hook refuses any
change that takes another way. This guards against accidents: it is no sandbox for hostile code.
"""

from __future__ import annotations

import builtins
import errno
import importlib
import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..common.imports import after_import
from ..common.paths import translating
from .overlay import Overlay

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Audit events, each with the positions of the paths that it changes.
_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "os.chown", "os.utime"), (0,)),
    **dict.fromkeys(("os.chflags", "os.setxattr", "os.removexattr"), (0,)),
    **dict.fromkeys(("os.rename", "os.link"), (0, 1)),
    "os.symlink": (1,),
}
_LAUNCHES = ("os.system", "os.exec", "os.spawn", "os.startfile")
_READERS = r"\s*(cat|cut|du|echo|false|grep|head|ls|printf|pwd|tail|tr|true|uname|wc|which)( [^<>;&`$\n]*)?"

overlay: Overlay | None = None
# Commands that this run did not carry out, since they could have changed files.
skipped: list[str] = []
# Folders that the asked run has saved since this program's runs began.
_saved_since: list[str] = []


def install(private: str, root: str, saved: list[str]) -> None:
    global overlay
    view = overlay = Overlay(private, root)
    _saved_since.extend(saved)
    sys.dont_write_bytecode = True
    _redirect_files(view)
    if "shutil" in sys.modules:  # a start-up file imported it, so it has chosen ways that the overlay lacks
        importlib.reload(sys.modules["shutil"])
    os.system = partial(_system, os.system)
    after_import("subprocess", _redirect_commands)
    after_import("sqlite3", partial(_redirect_databases, view))
    sys.addaudithook(partial(_audit, view))


def destination(folder: str) -> str:
    """Where a save really goes. A real folder is not in its way if the asked run would not have met it."""
    if overlay is None:
        return folder
    if (skipped or folder in _saved_since) and not overlay.is_written(folder):
        overlay.hide(folder)
    return overlay.upper(folder)


def _audit(view: Overlay, event: str, args: tuple[Any, ...]) -> None:
    if event == "open":
        changed = [args[0]] if args[2] & _WRITING else []
    elif event in _CHANGES:
        changed = [args[position] for position in _CHANGES[event]]
    elif event in _LAUNCHES and not (event == "os.system" and _only_reads(os.fsdecode(args[0]))):
        raise PermissionError(errno.EPERM, "only the run that was asked for may start this program")
    else:
        return
    for path in changed:
        if not isinstance(path, int) and not view.is_private(os.fsdecode(path)):
            raise PermissionError(errno.EPERM, "only the run that was asked for may change this file", path)


def _redirect_files(view: Overlay) -> None:
    real_open, real_os_open, real_replace, real_scandir = io.open, os.open, os.replace, os.scandir

    def to_open(path: str, flags: int) -> str:
        if not flags & _WRITING:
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


def _redirect_databases(view: Overlay, sqlite3: Any) -> None:
    def private_copy(name: str) -> str:
        scheme, path, query = re.fullmatch(r"(?s)(file:)?(.*?)(\?.*)?", name).groups("")  # type: ignore[union-attr]
        return name if path in ("", ":memory:") else scheme + view.to_write(path) + query

    sqlite3.connect = sqlite3.dbapi2.connect = translating(sqlite3.connect, private_copy, "database")


def _only_reads(command: str) -> bool:
    return all(re.fullmatch(_READERS, part) for part in command.split("|"))


def _system(real: Callable[[str], int], command: str) -> int:
    if _only_reads(command):
        return real(command)
    skipped.append(command)
    return 0


def _redirect_commands(subprocess: Any) -> None:
    start = subprocess.Popen.__init__

    def start_harmlessly(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        command = os.fsdecode(args) if isinstance(args, str | bytes | os.PathLike) else " ".join(map(os.fsdecode, args))
        confined = overlay is not None and overlay.is_private(os.fsdecode(options.get("cwd") or "."))
        if not _only_reads(command) and not (confined and sys._getframe(1).f_code.co_name == "piped"):
            skipped.append(command)
            args, options = "exit 0", {**options, "shell": True, "executable": None, "cwd": None}
        start(self, args, *rest, **options)

    subprocess.Popen.__init__ = start_harmlessly


def confine(words: list[str]) -> tuple[list[str], str | None]:
    """The words and working folder for `pipe`, whose command has to run: it gets copies of the files that it names."""
    if overlay is None:
        return words, None
    confined = []
    for position, word in enumerate(words):
        outside = os.path.isabs(word) and position > 0 and overlay.is_folder(os.path.dirname(word))
        if outside or (not os.path.isabs(word) and os.path.isfile(word)):
            overlay.to_write(word)
        confined.append(overlay.upper(word) if outside else word)
    return confined, overlay.to_write(os.getcwd())
