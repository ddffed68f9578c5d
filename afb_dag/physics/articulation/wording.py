"""Joint coordinates and limits as they appear in messages and in item.yaml."""

import numpy as np

from afb_dag.model.joints import Joint
from afb_dag.model.wording import vector_text


def coordinate_text(joint: Joint, q: float, decimals: int = 1) -> str:
    value, unit = (np.degrees(q), "degrees") if joint.kind == "revolute" else (q * 1e3, "mm")
    return f"{round(value, decimals) + 0.0:.{decimals}f} {unit}"


def range_text(joint: Joint, lower: float, upper: float) -> str:
    return f"{coordinate_text(joint, lower)} to {coordinate_text(joint, upper)}"


def limits_line(joint: Joint, lower: float, upper: float) -> str:
    """The line of item.yaml that sets these limits."""
    if joint.kind == "revolute":
        return f"`limits_deg: {vector_text(np.degrees([lower, upper]), 1)}`"
    return f"`limits_m: {vector_text(np.array([lower, upper]))}`"
