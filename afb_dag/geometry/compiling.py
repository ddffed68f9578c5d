"""Compiles functions with numba, and keeps the result on disk for as long as it is right."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def compiler(**options: object) -> Callable[[Function], Function]:
    """Numba watches only a function's own file, not the functions and constants that it imports and builds in.

    Its cache goes by the function's name, so the name takes on a checksum of all the code that it could use.
    """

    def compile_function(function: Function) -> Function:
        function.__qualname__ += f"_{_checksum(function.__module__)}"
        dispatcher = njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
        if is_jitted(dispatcher):
            _enable_caching(dispatcher)
        return cast(Function, dispatcher)

    return compile_function


def _enable_caching(dispatcher: Any) -> None:
    """Numba raises where it can write neither beside the code nor in the home folder.

    A build then has a folder for it in its own cache. Any other process compiles afresh.
    """
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        spare = os.environ.get("AFB_SPARE_CACHE")
        if spare and spare != config.CACHE_DIR:
            config.CACHE_DIR = spare
            _enable_caching(dispatcher)


@cache
def _checksum(module_name: str) -> str:
    """Covers the module's text, the constants that it imports, and the modules whose compiled functions it imports."""
    module = sys.modules[module_name]
    checksum = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for value in list(vars(module).values()):
        if is_jitted(value) and value.py_func.__module__ != module_name:
            checksum.update(_checksum(value.py_func.__module__).encode())
        elif isinstance(value, int | float | tuple):
            checksum.update(repr(value).encode())
        elif isinstance(value, np.ndarray):
            checksum.update(value.tobytes())
    return checksum.hexdigest()[:8]


compiled = compiler()
internal = compiler(no_cpython_wrapper=True)
"""For functions that only compiled code calls. Leaving out the Python wrapper halves their compile time."""
inlined = compiler(inline="always")
as_int = cast(Callable[[object], int], np.int64)
"""Gives numba a plain 64-bit integer where it would infer a literal or an unsigned one."""
