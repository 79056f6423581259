"""From the paths that a program names to paths on this computer."""

from __future__ import annotations

import builtins
import io
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

_URI = r"(?s)([A-Za-z][A-Za-z0-9+.-]+):(//[^/]*)?(/.*)?"
_mappings: list[tuple[list[str], str]] = []
# How to give a mapping, which is otherwise in a session or a window.
remedy = "add --map '{folder}=FOLDER'"


def install(mappings: list[tuple[str, str]]) -> None:
    """Mappings also apply to Python's own file functions, which programs use beside Spark's."""
    _mappings[:] = sorted(((_parts(prefix), folder) for prefix, folder in mappings), key=lambda pair: -len(pair[0]))
    if mappings:
        builtins.open = io.open = translating(io.open, mapped, "file")
        for name in (
            "open",
            "stat",
            "lstat",
            "access",
            "listdir",
            "scandir",
            "chdir",
            "mkdir",
            "remove",
            "unlink",
            "rmdir",
        ):
            setattr(os, name, translating(getattr(os, name), mapped))
        os.makedirs = translating(os.makedirs, mapped, "name")


def translating(function: Callable[..., Any], translate: Callable[[str], str], keyword: str = "path") -> Any:
    """`function`, with its first argument translated if that is a path."""

    def call(*args: Any, **options: Any) -> Any:
        if not args and keyword in options:
            args = (options.pop(keyword),)
        if args and isinstance(args[0], str | bytes | os.PathLike) and options.get("dir_fd") is None:
            given = os.fsdecode(args[0])
            if (translated := translate(given)) != given:
                args = (translated, *args[1:])
        return function(*args, **options)

    return partial(call)  # like a built-in function, a partial does not bind as a method


def local(path: str) -> str:
    """The path on this computer. One on another file system that no mapping covers stays as it is."""
    place = mapped(path)
    uri = re.fullmatch(_URI, path.replace(os.sep, "/")) if place == path and ":" in path else None
    if not uri or uri[1].lower() != "file":
        return place
    host = uri[2] if uri[2] and uri[2].endswith(":") else ""
    return of_uri(host[1:] + (uri[3] or "/"))


def of_uri(path: str) -> str:
    """A URI's path has a slash before a Windows drive."""
    return path[1:] if os.name == "nt" and path[2:3] == ":" else path


def split_command(command: str) -> list[str]:
    """Its words, without their quotes. On Windows a backslash is part of a path."""
    import shlex

    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", "" if os.name == "nt" else "\\"
    return list(words)


def is_remote(path: str) -> bool:
    return ":" in path and re.fullmatch(_URI, path) is not None


def mapping_help(path: str) -> str:
    """The advice as the last line of an exception's text."""
    return f"\nhelp: {advice}" if (advice := mapping_advice(path)) else ""


def mapping_advice(path: str) -> str | None:
    """How to map the folder of a path that seems to be another computer's, or else nothing."""
    folder = re.sub(r"(?<=[^/\\])[/\\]+[^/\\]+[/\\]*$", "", path)
    foreign = is_remote(path) or (re.match(r"/|[A-Za-z]:[/\\]", path) and not os.path.isdir(folder))
    return f"to use a local folder instead, {remedy.format(folder=folder)}" if foreign else None


def _parts(path: str) -> list[str]:
    """A path's steps, the same for all the ways to spell it."""
    path = path.replace("\\", "/")
    if uri := re.fullmatch(_URI, path):
        scheme = re.sub("^s3[an]$", "s3", uri[1].lower())
        # HDFS's host only says where the name node is, whereas a bucket is part of the name.
        host = "" if scheme == "hdfs" or (scheme == "file" and not (uri[2] or "").endswith(":")) else uri[2] or ""
        path = ("" if scheme == "file" else f"{scheme}:") + host + (uri[3] or "/")
        path = re.sub("^/+(?=[A-Za-z]:)", "", path)
    first, *rest = path.split("/")
    return [first, *filter(None, rest)]


def covers(folder: str) -> bool:
    """Whether a mapping leads to the folder, or to anything inside it."""
    parts = _parts(folder)
    return any(prefix[: len(parts)] == parts[: len(prefix)] for prefix, _ in _mappings)


def mapped(path: str) -> str:
    parts = _parts(path) if _mappings and path else []
    for prefix, folder in _mappings:
        # A path that is mapped already stays, even if its folder lies under the prefix.
        if parts[: len(prefix)] == prefix and not (path + os.sep).startswith(folder + os.sep):
            return os.path.join(folder, *parts[len(prefix) :])
    return path
