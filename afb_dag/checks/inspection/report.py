"""What `afb check` finds in one file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from afb_dag.model.findings import Finding

Status = Literal["passed", "failed", "not_run"]
_ORDER = {"error": 0, "warning": 1, "info": 2}


@dataclass(frozen=True)
class Check:
    """One group of checks. `summary` says what was looked at, or why it could not be."""

    name: str
    status: Status
    summary: str
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class BodyFigures:
    """`mass_kg` is what the engine would use. The collider's errors are None where they were not measured."""

    name: str
    mass_kg: float | None
    colliders: int
    collider_excess_mm: float | None
    collider_missing_mm: float | None


@dataclass(frozen=True)
class Report:
    """`size_m` is the visual surface's bounding box, in the file's own axes."""

    format: str
    checks: tuple[Check, ...]
    bodies: tuple[BodyFigures, ...] = ()
    moving_joints: int = 0
    size_m: tuple[float, ...] | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for check in self.checks for finding in check.findings)

    @property
    def passed(self) -> bool:
        """Whether no check failed. Some may not have run."""
        return all(check.status != "failed" for check in self.checks)


def judged(name: str, summary: str, findings: Iterable[Finding]) -> Check:
    """A check that ran, with its gravest findings first."""
    ordered = tuple(
        sorted(dict.fromkeys(map(Finding.without_item, findings)), key=lambda finding: _ORDER[finding.severity])
    )
    return Check(name, "failed" if ordered and ordered[0].severity == "error" else "passed", summary, ordered)


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"
