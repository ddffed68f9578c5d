"""Limits on what is only shown."""

from pydantic import Field

from afb_dag.model.settings.base import Settings


class VisualSettings(Settings):
    """Lighter visuals. Colliders, masses and approvals stay bound to the source's surface."""

    max_triangles: int | None = Field(default=None, ge=12)
    """The most visual triangles of the whole item, in the MJCF, the URDF and `light/NAME.usda`."""
    max_texture_px: int | None = Field(default=None, ge=1)
    """The longest side of any texture."""
