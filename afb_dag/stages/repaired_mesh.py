"""The stage that turns each body's visual surface into a solid."""

from collections.abc import Mapping
from dataclasses import replace

from afb_dag.formats.faults import INCOMPLETE
from afb_dag.geometry.canonical import canonical
from afb_dag.geometry.conformance import place
from afb_dag.geometry.meshes import body_surface
from afb_dag.geometry.repair.solidify import as_it_is, repair, unrepaired
from afb_dag.geometry.repair.voids import void_share
from afb_dag.model.claims import Claim
from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding
from afb_dag.model.names import identifier, unique_identifiers
from afb_dag.model.profiles import has_physics
from afb_dag.model.progress import announced
from afb_dag.model.results import Memo, Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.item import Profile
from afb_dag.model.settings.mesh import RepairSettings
from afb_dag.model.solids import Repair, RepairedMesh
from afb_dag.physics.articulation.kinematics import is_robot
from afb_dag.physics.mass.checks import admissibility

_ALTERNATIVES: Mapping[str, str] = {
    "fill_holes": "`open_shells: thicken` makes walls instead, and `fill_holes: false` refuses it",
    "thicken_sheets": "`sheet_thickness_mm` sets the wall, `open_shells: fill` caps it instead, and "
    "`thicken_sheets: false` refuses it",
    "rebuild": "`rebuild: false` refuses it",
    "remove_fragments": "leaving out `remove_fragments_below_mm` keeps them",
}
"""The repairs that choose a shape, and what the user can ask for instead."""
_MOSTLY_VOID = 0.5


def repaired_mesh(
    source_geometry: Scene,
    memo: Memo,
    *,
    profile: Profile,
    repairs: RepairSettings,
    needs_solids: bool = False,
    solid_bodies: tuple[str, ...] = (),
    names_materials: bool = False,
) -> Result[dict[str, RepairedMesh]]:
    """Each body's surface in canonical form, its geometry checksum, and the verified solid that it stands for.

    The visual surface is left as it is. A repair that chooses a shape becomes a claim for review. A robot's link whose
    inertial the source states is only verified, since nothing is integrated over it.
    """
    bodies: dict[str, RepairedMesh] = {}
    findings: list[Finding] = []
    stated = set() if needs_solids else _stated_links(source_geometry, names_materials)
    stated -= set(map(identifier, solid_bodies))
    for body in announced(source_geometry.bodies, lambda body: body.name):
        if not body.parts:
            continue
        source = canonical(body_surface(body))
        if not has_physics(profile) or body.name in stated:
            bodies[body.name] = memo(as_it_is if has_physics(profile) else unrepaired, source)
            continue
        up = (body.item_from_body[2, :3].round(6) + 0.0).tolist()
        repaired = memo(repair, source, repairs, tuple(up))
        proposals = [done for done in repaired.repairs if done.kind in _ALTERNATIVES and repaired.solid]
        if proposals and repairs.open_shells == "auto":
            _require_whole_source(source_geometry, body.name, repaired)
        names = unique_identifiers(done.kind for done in proposals)
        claims = tuple(_claim(body.name, name, repaired, done) for name, done in zip(names, proposals, strict=True))
        bodies[body.name] = replace(repaired, claims=claims)
        findings += [_proposed(body.name, done) for done in proposals]
        if repaired.solid is None:
            findings.append(_no_solid(body.name, repaired))
        elif repairs.fill_voids is None:
            findings += _void_warnings(body.name, memo(void_share, repaired.solid.mesh))

    findings += _not_repaired([name for name, body in bodies.items() if body.spared])
    kinds = dict.fromkeys(done.kind for body in bodies.values() for done in body.repairs)
    evidence = {
        name: {"geometry_checksum": body.geometry_checksum, "repairs": body.repairs, "refused": body.refused}
        for name, body in bodies.items()
    }
    return Result(bodies, tuple(findings), {"repairs": ", ".join(kinds)}, {"bodies": evidence})


def _stated_links(scene: Scene, names_materials: bool) -> set[str]:
    """A robot's links whose whole inertial is kept. A file that may have lost faces has none, as repair tells that."""
    if not is_robot(scene, scene.mechanism) or any(finding.code == INCOMPLETE for finding in scene.findings):
        return set()
    return {
        body.name
        for body in scene.bodies
        if body.inertial
        and not (body.default_density and names_materials)
        and not admissibility(body.inertial, body.name)
    }


def _not_repaired(links: list[str]) -> list[Finding]:
    if not links:
        return []
    message = (
        f"The surfaces of these links bound no solid, and are not repaired, since the source states their inertials: "
        f"{', '.join(links)}. Their colliders are measured against the surfaces as they are."
    )
    remedy = "To have a solid for each all the same, set `repairs: {every_body: true}`."
    return [Finding("solid_not_needed", "info", message, remedy)]


def _require_whole_source(scene: Scene, body: str, repaired: RepairedMesh) -> None:
    """Faces that a damaged file has lost are not a hole to fill."""
    signs = [finding for finding in scene.findings if finding.code == INCOMPLETE]
    if signs and repaired.before and repaired.before.count("boundary_loops"):
        raise InputError(
            INCOMPLETE,
            f"{signs[0].message} The surface of body '{body}' is open, so faces were probably lost.",
            f"{signs[0].remedy} If it is whole, set `repairs: {{open_shells: fill}}` or `thicken` in item.yaml.",
        )


def _void_warnings(body: str, share: float) -> list[Finding]:
    if share < _MOSTLY_VOID:
        return []
    message = (
        f"{share:.0%} of body '{body}' is a hidden void behind an inner skin, as in many generated meshes. "
        "Its mass and inertia are those of the skin alone."
    )
    remedy = "If the real object is solid, set `repairs: {fill_voids: true}`. If it is hollow, set that to `false`."
    return [Finding("mostly_void", "warning", message, remedy, actual=f"{share:.0%}", place=body)]


def _claim(body: str, name: str, repaired: RepairedMesh, done: Repair) -> Claim:
    measures = {
        "area_before_m2": done.area_before_m2,
        "area_after_m2": done.area_after_m2,
        "volume_after_m3": done.volume_after_m3,
        "displacement_m": done.displacement_m,
    }
    # Six digits, so that a signature outlasts another platform's rounding of the same sums.
    values = {name: float(f"{value:.6g}") for name, value in measures.items() if value is not None}
    return Claim(
        kind="repair",
        subject=f"{body}/{name}",
        summary=f"{body}: {done.summary} {_extent(done)}",
        method=done.kind,
        values={**values, "checksum_after": done.checksum_after},
        geometry_checksum=repaired.geometry_checksum,
    )


def _extent(done: Repair) -> str:
    change = 100 * (done.area_after_m2 / done.area_before_m2 - 1)
    return f"The area changes by {change:+.3g}%, and the surface by up to {1000 * done.displacement_m:.3g} mm."


def _proposed(body: str, done: Repair) -> Finding:
    return Finding(
        "repair_proposed",
        "warning",
        f"Body '{body}' needed a repair that chooses a shape. {done.summary} {_extent(done)}",
        f"Look at evidence/pictures/mesh_repair.png and approve it. Under `repairs` in item.yaml, "
        f"{_ALTERNATIVES[done.kind]}.",
        actual=done.kind,
        place=place(body, done.points_m),
    ).at(body, next(iter(done.points_m), None))


def _no_solid(body: str, repaired: RepairedMesh) -> Finding:
    otherwise = "mend the source, or set `profile: appearance_mesh`."
    if repaired.refused:
        message = f"Body '{body}' has no solid, because it needs the repair `{repaired.refused}`, which is refused."
        remedy = f"Set `repairs: {{{repaired.refused}: true}}`, {otherwise}"
        return Finding("repair_refused", "error", message, remedy, place=body)
    flat = repaired.before is not None and repaired.before.count("degenerate_faces") == repaired.before.faces
    message = (
        f"Body '{body}' has no solid, because {'none of its faces has any area' if flat else 'no repair gave one'}."
    )
    return Finding("no_solid", "error", message, f"Check the source's scale, {otherwise}", place=body)
