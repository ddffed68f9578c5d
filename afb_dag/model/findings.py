"""What a check tells the user."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Spot:
    """Where the report's viewer shows a finding.

    `point_m` is in the frame of `body`, or of the item where no body is named; without a point, the whole body is
    meant. `coordinates` pose the joints, in radians or metres, and those left out are at rest.
    """

    body: str | None = None
    point_m: tuple[float, ...] | None = None
    coordinates: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Finding:
    """A defect or a remark. One of severity `error` fails its item.

    `code` is stable and in snake case. `message` is a whole sentence that stands alone, `place` names a body,
    part, joint or point, and `remedy` says what to do next. Where that speaks of item.yaml, `source_remedy` says what
    to change in the source file itself. `spot` is the place as the viewer takes it, and is set with `at`.
    """

    code: str
    severity: Severity
    message: str
    remedy: str = ""
    expected: str = ""
    actual: str = ""
    place: str = ""
    source_remedy: str = field(default="", compare=False)
    spot: Spot | None = field(default=None, compare=False, kw_only=True)

    @classmethod
    def restored(cls, fields: Mapping[str, Any]) -> "Finding":
        """From the JSON of `dataclasses.asdict`."""
        finding = cls(**{key: value for key, value in fields.items() if key != "spot"})
        spot = fields.get("spot")
        return finding.at(spot["body"], spot["point_m"], dict(spot["coordinates"])) if spot else finding

    def at(
        self, body: str | None, point_m: Iterable[float] | None = None, coordinates: Mapping[str, Any] | None = None
    ) -> "Finding":
        """The same finding with a `Spot`."""
        point = None if point_m is None else tuple(map(float, point_m))
        pose = tuple((joint, float(value)) for joint, value in (coordinates or {}).items())
        return replace(self, spot=Spot(body, point, pose))

    def without_item(self) -> "Finding":
        """As it is told of a file that is judged alone, and has no item.yaml."""
        return replace(self, remedy=self.source_remedy or self.remedy)

    def published(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key not in ("source_remedy", "spot")}
