"""Settings for mesh verification and repair."""

from typing import Annotated, Literal

from pydantic import Field

from afb_dag.model.settings.base import AnyCase, NonNegative, Positive, Settings

Count = Annotated[int, Field(ge=0)]
Percent = Annotated[float, Field(ge=0, le=100)]
OpenShells = Annotated[Literal["auto", "fill", "thicken"], AnyCase]


class RepairSettings(Settings):
    """The repairs that choose a shape. An item fails if it needs one that is refused."""

    every_body: bool = False
    """Whether a robot's link is repaired even where the source states its inertial. Any other key here does so too."""
    fill_holes: bool = True
    """Whether holes and cracks may be closed."""
    thicken_sheets: bool = True
    """Whether a surface that encloses nothing may become a wall."""
    rebuild: bool = True
    """Whether the solid may be rebuilt on a grid from winding numbers, when nothing else gives one."""
    open_shells: OpenShells = "auto"
    """Whether every open shell is filled, every one is thickened, or each is judged by its openings."""
    sheet_thickness_mm: Positive | None = None
    """The wall that a sheet becomes. By default 1% of the sheet's longest side."""
    fill_voids: bool | None = None
    """Whether to drop surface that faces a hidden void, so that the item is solid. Unset, a large void is a warning."""
    remove_fragments_below_mm: Positive | None = None
    """Leave loose pieces with a shorter longest side out of the solid. By default all are kept."""


class ProfileLimits(Settings):
    """The thresholds that both profiles have. Null sets no limit."""

    max_components: Annotated[int, Field(ge=1)] | None = None
    """Separate pieces of surface in one body. A cavity's wall counts as one."""
    min_triangle_quality: Annotated[float, Field(ge=0, le=1)] | None = None
    """Of the worst triangle, from 0 (no area) to 1 (equilateral)."""


class ClosedSurfaceLimits(ProfileLimits):
    """Thresholds for each body's solid, which must also be free of every defect."""

    max_displacement_mm: NonNegative | None = None
    """How far a repair may put surface from where there was some."""
    max_view_lost_percent: Percent | None = 5.0
    """The share of a fixed view in which the solid lacks surface that the source shows."""
    max_view_added_percent: Percent | None = None
    """The share of a fixed view in which the solid shows surface that the source lacks."""


class AppearanceLimits(ProfileLimits):
    """Thresholds for each body's unrepaired surface."""

    max_boundary_loops: Count | None = None
    """Holes and open rims."""
    max_non_manifold_edges: Count | None = None
    """Edges with more than two faces."""
    max_non_manifold_vertices: Count | None = None
    """Vertices at which separate fans of faces meet."""
    max_inconsistent_edges: Count | None = None
    """Edges whose two faces are wound against each other."""
    max_inverted_shells: Count | None = None
    """Closed shells that face inward and are not a cavity's wall."""
    max_self_intersections: Count | None = None
    """Pairs of faces that cross or touch."""
    max_duplicate_faces: Count | None = None
    """Faces that repeat another, in either direction."""
    max_interior_faces: Count | None = None
    """Faces buried in the enclosed volume."""
    max_degenerate_faces: Count | None = None
    """Faces without area."""


class MeshLimits(Settings):
    """Mesh thresholds, by profile."""

    simulation_closed_surface: ClosedSurfaceLimits = ClosedSurfaceLimits()
    """For items that need a solid."""
    appearance_mesh: AppearanceLimits = AppearanceLimits()
    """For items that are only rendered."""
