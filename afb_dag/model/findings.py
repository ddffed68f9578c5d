"""What a check tells the user."""

from dataclasses import dataclass, field, replace
from typing import Literal

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """A defect or a remark. One of severity `error` fails its item.

    `code` is stable and in snake case. `message` is a whole sentence that stands alone, `place` names a body,
    part, joint or point, and `remedy` says what to do next. Where that speaks of item.yaml, `source_remedy` says what
    to change in the source file itself.
    """

    code: str
    severity: Severity
    message: str
    remedy: str = ""
    expected: str = ""
    actual: str = ""
    place: str = ""
    source_remedy: str = field(default="", compare=False)

    def without_item(self) -> "Finding":
        """As it is told of a file that is judged alone, and has no item.yaml."""
        return replace(self, remedy=self.source_remedy or self.remedy)

    def published(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "source_remedy"}
