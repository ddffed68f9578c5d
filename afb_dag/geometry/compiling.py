"""Compiles functions with numba, and keeps the result on disk for as long as it is right."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]


def compiler(**options: object) -> Callable[[Function], Function]:
    """Numba watches only a function's own file, not those of the functions that it calls and builds in.

    Its cache goes by the function's name, so the name takes on a checksum of all the code that it could call.
    """

    def compile_function(function: Function) -> Function:
        function.__qualname__ += f"_{_checksum(function.__module__.split('.')[1])}"
        return cast(Function, njit(cache=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function))

    return compile_function


@cache
def _checksum(package: str) -> str:
    paths = [_PACKAGE / "geometry/vectors.py", *sorted((_PACKAGE / package).rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:8]


compiled = compiler()
internal = compiler(no_cpython_wrapper=True)
"""For functions that only compiled code calls. Leaving out the Python wrapper halves their compile time."""
inlined = compiler(inline="always")
as_int = cast(Callable[[object], int], np.int64)
"""Gives numba a plain 64-bit integer where it would infer a literal or an unsigned one."""
