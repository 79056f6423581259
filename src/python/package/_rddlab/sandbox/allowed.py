"""The allow-list: compiled code and helper processes that are known to change nothing behind Python's back."""

from __future__ import annotations

import sys

# Their compiled parts only compute, and they write files through Python's `open`.
_PACKAGES = {
    *("numpy", "mkl", "mkl_fft", "mkl_random", "threadpoolctl"),
    *("pandas", "bottleneck", "numexpr", "dateutil", "markupsafe"),
    *("matplotlib", "PIL", "contourpy", "fontTools", "kiwisolver"),
    *("scipy", "sklearn", "regex", "yaml"),
}
# Parts of those packages, and of Python itself, that do reach files, devices or the screen by themselves.
_EXCEPTIONS = (
    *("numpy.ctypeslib", "scipy.io._fast_matrix_market"),
    *("_dbm", "_gdbm", "_tkinter", "_curses", "_msi", "nis", "ossaudiodev", "winsound"),
)
# pandas keeps text in pyarrow's arrays, and never uses the file classes in these modules.
_ARROW_ARRAYS = ("pyarrow.lib", "pyarrow._compute", "pyarrow._hdfsio")
# They run fixed commands that only describe the computer, such as `uname` and `fc-list`.
_DESCRIBERS = (
    *("platform", "uuid", "ctypes.util", "matplotlib.font_manager"),
    *("numpy.testing._private.utils", "joblib.externals.loky.backend.context"),
)


def may_load(module: str, importer: str) -> bool:
    """Whether a compiled module is harmless."""
    if module in _ARROW_ARRAYS:
        return may_use_arrow(importer)
    return is_harmless(module) or (module in sys.stdlib_module_names and not is_exception(module))


def may_use_arrow(importer: str) -> bool:
    """No importer means that a record is being unpickled."""
    return not importer or is_harmless(importer)


def may_call_c(caller: str) -> bool:
    """Whether this module's use of `ctypes` is harmless."""
    return is_harmless(caller) or caller in _DESCRIBERS


def may_start_process(caller: str) -> bool:
    return caller in _DESCRIBERS


def is_harmless(module: str) -> bool:
    return module.partition(".")[0] in _PACKAGES and not is_exception(module)


def is_exception(module: str) -> bool:
    return any(f"{module}.".startswith(f"{name}.") for name in _EXCEPTIONS)
