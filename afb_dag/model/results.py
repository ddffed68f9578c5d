"""What a stage returns, and the cache that it may use for its expensive steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, ParamSpec, Protocol, TypeVar

from afb_dag.model.findings import Finding

T = TypeVar("T")
P = ParamSpec("P")
Figure = float | int | str | bool


@dataclass(frozen=True, eq=False)
class Result(Generic[T]):
    """A stage's output. Later stages see only `record`, so a change to the rest recomputes only the package.

    `figures` become catalogue columns and Dagster metadata. `evidence` is published as `evidence/ASSET.json`.
    `files` go into the package under their relative paths; the first PNG under `evidence/` is the asset's picture.
    """

    record: T
    findings: tuple[Finding, ...] = ()
    figures: Mapping[str, Figure] = field(default_factory=dict)
    evidence: object = None
    files: Mapping[str, bytes] = field(default_factory=dict)


class Memo(Protocol):
    """Calls a pure module-level function, or reuses its stored value for the same code and argument content."""

    def __call__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...


def uncached(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """The `Memo` for use outside a build."""
    return function(*args, **kwargs)
