"""Compiles functions with numba, and keeps the result on disk for as long as it is right."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.core.compiler_lock import global_compiler_lock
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
    else:
        dispatcher.compile = partial(_compile_in_turn, dispatcher, dispatcher.compile)


def _compile_in_turn(dispatcher: Any, load_or_compile: Callable[[Any], Any], signature: Any) -> Any:
    """Workers need the same function at the same moment. One compiles it, and the others then load it.

    A function's lock is taken before those of the functions that it calls, so no two processes wait for each other.
    """
    path = Path(dispatcher.stats.cache_path, f"{dispatcher.py_func.__module__}.{dispatcher.__name__}.lock")
    with global_compiler_lock, ExitStack() as held:
        # Without the lock, as on a full disk, only time is lost.
        with suppress(OSError):
            if not dispatcher.is_compiling:
                fcntl.flock(held.enter_context(path.open("ab")), fcntl.LOCK_EX)
        return load_or_compile(signature)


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
