"""What a check tells the user."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["info", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """A defect or a remark. One of severity `error` fails its item.

    `code` is stable and in snake case. `message` is a whole sentence that stands alone, `place` names a body,
    part, joint or point, and `remedy` says what to do next.
    """

    code: str
    severity: Severity
    message: str
    remedy: str = ""
    expected: str = ""
    actual: str = ""
    place: str = ""
