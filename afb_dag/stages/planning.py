"""The stage that writes the files for motion planners."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from afb_dag.model.findings import Finding
from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import Figure, Memo, Result
from afb_dag.model.settings.joints import PlanningSettings
from afb_dag.model.wording import millimetres
from afb_dag.physics.articulation.kinematics import moving_joints

if TYPE_CHECKING:
    from afb_dag.formats.planning_files import Spheres

_STANDOUT_RESOLUTION = 0.1
"""As a share of a body's largest radius. The measurement resolves a small part of this."""


@dataclass(frozen=True)
class SphereFit:
    """`standout_m` bounds how far any point of a body's spheres lies from that body."""

    spheres: int
    standout_m: float


@dataclass(frozen=True)
class PlanningEvidence:
    """`disabled` counts the pairs of the SRDF by their reason, and `checked` those that are left to the planner."""

    disabled: dict[str, int]
    checked: int
    spheres: dict[str, SphereFit] = field(default_factory=dict)


def planning(physics: ItemPhysics, memo: Memo, *, name: str, planning: PlanningSettings) -> Result[None]:
    """The pairs of links that a motion planner need not check, and spheres that enclose each link."""
    jointed = bool(moving_joints(physics.mechanism))
    if not physics.colliders or not (jointed or planning.spheres):
        return Result(None)
    # Imported here because they load numba, which a rigid item does not need at this stage.
    from afb_dag.formats.exported import ExportedItem
    from afb_dag.formats.planning_files import sphere_files, srdf_file
    from afb_dag.physics.planning.pairs import disabled_pairs
    from afb_dag.physics.planning.spheres import enclosing_spheres

    item = ExportedItem(name, physics.scene, physics.mechanism, {}, physics.masses)
    shapes = {body: collider.shapes for body, collider in physics.colliders.items()}
    disabled = memo(disabled_pairs, physics.scene, physics.mechanism, shapes)
    checked = len(shapes) * (len(shapes) - 1) // 2 - len(disabled)
    files = srdf_file(item, disabled)
    figures: dict[str, Figure] = {"pairs_to_check": checked}
    findings = []
    fits = {}
    if planning.spheres:
        spheres = memo(enclosing_spheres, {body: physics.meshes[body].source for body in shapes}, planning.spheres)
        files |= sphere_files(item, spheres)
        fits = _fits(physics, spheres, memo)
        findings.append(_standing_out(fits))
        figures["sphere_standout_mm"] = 1000 * max(fit.standout_m for fit in fits.values())
    return Result(None, tuple(findings), figures, PlanningEvidence(Counter(disabled.values()), checked, fits), files)


def _fits(physics: ItemPhysics, spheres: "Spheres", memo: Memo) -> dict[str, SphereFit]:
    from afb_dag.physics.collision.measure import largest_errors

    fits = {}
    for body, members in spheres.items():
        resolution = _STANDOUT_RESOLUTION * max(sphere.size_m[0] for sphere in members)
        excess = memo(largest_errors, physics.meshes[body].source, members, resolution)[0]
        fits[body] = SphereFit(len(members), excess.bound_m)
    return fits


def _standing_out(fits: dict[str, SphereFit]) -> Finding:
    worst = max(fits, key=lambda body: fits[body].standout_m)
    distance = millimetres(fits[worst].standout_m)
    count = sum(fit.spheres for fit in fits.values())
    message = f"{count} spheres enclose every body. They stand out by at most {distance}, which is at {worst}."
    return Finding("spheres_stand_out", "info", message, "More spheres fit closer.", actual=distance, place=worst)
