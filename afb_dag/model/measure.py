"""A quantity that was measured against a limit."""

from dataclasses import dataclass
from typing import Literal

from afb_dag.model.findings import Finding, Severity


@dataclass(frozen=True)
class Measure:
    """`quantity` names what was measured, with its unit. Without a `limit`, the measure is only a remark.

    It passes when it is `within` the limit of `predicted`, or `at_most` or `at_least` the limit. NaN meets no limit.
    """

    quantity: str
    measured: float
    predicted: float | None = 0.0
    limit: float | None = None
    relation: Literal["within", "at_most", "at_least"] = "within"

    @property
    def passed(self) -> bool:
        if self.limit is None:
            return True
        if self.relation == "at_most":
            return bool(self.measured <= self.limit)
        if self.relation == "at_least":
            return bool(self.measured >= self.limit)
        return bool(abs(self.measured - (self.predicted or 0.0)) <= self.limit)

    @property
    def allowed(self) -> str:
        """The values that pass, as text."""
        if self.limit is None:
            return "any"
        if self.relation == "within":
            return f"{self.predicted or 0:.4g} ± {self.limit:.3g}"
        if self.relation == "at_least":
            return f"at least {self.limit:g}"
        return f"at most {self.limit:g}" if self.limit else "0"

    def finding(self, code: str, severity: Severity, message: str, remedy: str, place: str = "") -> Finding:
        return Finding(code, severity, message, remedy, self.allowed, f"{self.measured:.4g}", place)

    def published(self) -> dict[str, object]:
        """The form in evidence files, where a limit is a tolerance about `predicted` unless `relation` is given."""
        return {key: value for key, value in vars(self).items() if (key, value) != ("relation", "within")}
