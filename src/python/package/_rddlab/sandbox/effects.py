"""Tells its listeners of each effect on the world outside this process, just before it happens.

Python's audit events show what Python itself does. Compiled code shows nothing, so to load any that `allowed` does not
know counts as an effect.
"""

from __future__ import annotations

import builtins
import importlib
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import EXTENSION_SUFFIXES
from types import FrameType
from typing import Any

from ..common.imports import after_import
from ..common.origin import HOME, OURS, USER, origins
from ..common.paths import of_uri
from . import allowed

# The kinds of effect, as the engine spells them. To read a file is no effect, but listeners hear of it too.
PROCESS, SOCKET, DATABASE, LIBRARY, FILE, READ = "process", "socket", "database", "library", "file", "read"
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
OWN_STREAMS = (os.devnull, "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2")

_listeners: list[Callable[[str, str], None]] = []


def listen(listener: Callable[[str, str], None]) -> None:
    """The listener gets the kind of effect, and the command, address, path or library."""
    _listeners.append(listener)
    if len(_listeners) == 1:
        sys.addaudithook(_audit)
        after_import("pyarrow", _watch_arrow_imports)
        for module, (kind, names) in _UNAUDITED.items():
            after_import(module, partial(_watch_functions, kind, names))


def report(kind: str, what: str) -> None:
    for listener in _listeners:
        listener(kind, what)


def report_loaded_libraries() -> None:
    """Those that a start-up file imported."""
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).endswith(tuple(EXTENSION_SUFFIXES)):
            _import(name, module.__file__)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event in _EVENTS:
        _EVENTS[event](*args)


def _caller(*skipped: str) -> str:
    """The nearest module on the stack that is neither this package nor one of `skipped`."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if origins[frame.f_code.co_filename] != OURS and module.partition(".")[0] not in skipped:
            return module
        frame = frame.f_back
    return ""


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    return os.fsdecode(value) if isinstance(value, str | bytes | os.PathLike) else str(value)


def _open(path: Any, mode: object, flags: int) -> None:
    if not isinstance(path, int):
        if flags & WRITING:
            _change(path)
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            report(READ, _text(path))


def _change(*paths: Any) -> None:
    for path in [_text(path) for path in paths if not isinstance(path, int)]:
        if path not in OWN_STREAMS and not path.startswith(HOME + os.sep):
            report(FILE, path)


def _process(command: object) -> None:
    if not allowed.may_start_process(_caller("subprocess", "os")):
        report(PROCESS, _text(command))


def _signal(process: int, number: int) -> None:
    if process != os.getpid() and (number or os.name == "nt"):
        report(PROCESS, f"kill {process}")


def _connect(address: object) -> None:
    # On Windows, `socketpair` connects this process to itself.
    if address and not sys._getframe(3).f_code.co_name.endswith("socketpair"):
        report(SOCKET, ":".join(map(_text, address[:2])) if isinstance(address, tuple) else _text(address))


def _bind(socket: object, address: Any) -> None:
    # Libraries take a spare local port to learn whether IPv6 works.
    if not (isinstance(address, tuple) and address[:2] in (("127.0.0.1", 0), ("::1", 0))):
        _connect(address)


def database_file(name: str) -> tuple[str, str]:
    """The path and the query, if SQLite takes `name` as a URI."""
    if not name.startswith("file:"):
        return name, ""
    from urllib.parse import unquote, urlsplit

    uri = urlsplit(name)
    return of_uri(unquote(uri.path)), uri.query


def _database(name: Any) -> None:
    path, query = database_file(_text(name))
    if path not in ("", ":memory:") and "mode=memory" not in query:
        report(READ if "mode=ro" in query else DATABASE, path)


def _import(module: str, file: str | None, *search: object) -> None:
    # The file is given only as compiled code is loaded. What is built into the interpreter has none.
    compiled = file is not None or module in sys.builtin_module_names
    if compiled and not allowed.may_load(module, _caller("importlib", "_frozen_importlib", "pyarrow")):
        known = allowed.is_exception(module) or module.startswith("_")
        report(LIBRARY, module if known else module.partition(".")[0])


def _ctypes(name: object) -> None:
    # `ctypes` opens Python's own library as it is imported.
    if (caller := _caller("ctypes")) != "importlib._bootstrap" and not allowed.may_call_c(caller):
        report(LIBRARY, _text(name or "of C"))


def _watch_arrow_imports(_: object) -> None:
    """Once pandas has loaded pyarrow, another import of it loads nothing, and so raises no audit event."""
    import_statement, import_module = builtins.__import__, importlib.import_module

    def check(name: str) -> None:
        if name.partition(".")[0] == "pyarrow" and not allowed.may_use_arrow(_caller("importlib", "pyarrow")):
            report(LIBRARY, "pyarrow")

    def checked_statement(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if not level and fromlist != []:  # pickle passes an empty list
            check(name)
        return import_statement(name, globals, locals, fromlist, level)

    def checked_module(name: str, package: str | None = None) -> Any:
        check(name)
        return import_module(name, package)

    builtins.__import__, importlib.import_module = partial(checked_statement), partial(checked_module)


def _watch_functions(kind: str, names: tuple[str, ...], module: Any) -> None:
    def watched(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        (_process if kind == PROCESS else _change)(args[0] if args else function.__name__)
        return function(*args, **options)

    for name in filter(partial(hasattr, module), names):
        setattr(module, name, partial(watched, getattr(module, name)))


def is_own_data(kind: str, what: str) -> bool:
    """Whether this could bring the user's own data into the program."""
    if kind == READ:
        return origins[what] == USER and what not in OWN_STREAMS and not _is_copying()
    return kind != FILE


def _is_copying() -> bool:
    """The overlay reads a file before the program adds to it."""
    frame: FrameType | None = sys._getframe()
    while frame and origins[frame.f_code.co_filename] == OURS and frame.f_code.co_name != "to_write":
        frame = frame.f_back
    return bool(frame and frame.f_code.co_name == "to_write")


_UNAUDITED = {
    "_posixsubprocess": (PROCESS, ("fork_exec",)),
    "_posixshmem": (FILE, ("shm_open", "shm_unlink")),
    "os": (FILE, ("mkfifo", "mknod")),
    "readline": (FILE, ("write_history_file",)),
}
# What to do at each audit event, given its arguments.
_EVENTS: dict[str, Callable[..., None]] = {
    "open": _open,
    "import": _import,
    **dict.fromkeys(
        (
            *("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "os.chown", "os.utime", "os.chflags"),
            *("os.setxattr", "os.removexattr", "_winapi.CreateFile", "_winapi.CreateNamedPipe"),
        ),
        lambda path, *_: _change(path),
    ),
    # A link in the private folder would lead out of it, so its target counts as changed.
    **dict.fromkeys(
        ("os.rename", "os.link", "os.symlink", "_winapi.CreateJunction"), lambda old, new, *_: _change(new, old)
    ),
    **dict.fromkeys(
        ("winreg.CreateKey", "winreg.DeleteKey", "winreg.DeleteValue", "winreg.SetValue", "winreg.SaveKey"),
        lambda *_: report(FILE, "the registry"),
    ),
    "syslog.syslog": lambda *_: report(SOCKET, "the system log"),
    **dict.fromkeys(("os.system", "os.startfile", "webbrowser.open"), lambda command, *_: _process(command)),
    **dict.fromkeys(
        ("subprocess.Popen", "os.exec", "os.posix_spawn", "_winapi.CreateProcess"),
        lambda program, command, *_: _process(command or program),
    ),
    "os.spawn": lambda mode, program, command, *_: _process(command),
    **dict.fromkeys(("os.fork", "os.forkpty"), lambda: _process("fork")),
    **dict.fromkeys(("os.kill", "os.killpg"), _signal),
    **dict.fromkeys(("socket.connect", "socket.sendto", "socket.sendmsg"), lambda socket, address: _connect(address)),
    "socket.bind": _bind,
    "socket.getaddrinfo": lambda host, port, *_: _connect((host, port)),
    **dict.fromkeys(
        ("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"), lambda host: _connect(host)
    ),
    "sqlite3.connect": _database,
    "sqlite3.load_extension": lambda connection, path: report(LIBRARY, _text(path)),
    "ctypes.dlopen": _ctypes,
    "ctypes.dlsym": lambda library, name: _ctypes(getattr(library, "_name", None)),
}
