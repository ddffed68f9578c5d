"""The records that a package must have been written from.

Physical values come from the claims, and the runtime and the reference pose from the manifest. The shapes come from
the USD, since no signature covers them: `geometry.py` measures them against what is signed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom, UsdShade

from afb_dag.approval.seal import RESTORE
from afb_dag.approval.structure import ASSEMBLY
from afb_dag.checks.verification.stage import mismatch_error
from afb_dag.formats.exported import ExportedItem, body_names
from afb_dag.formats.usd.read.reader import read_stage
from afb_dag.formats.usd.write.colliders import material_paths
from afb_dag.formats.usd.write.paths import PrimPaths
from afb_dag.model.claim_values import AssemblyValues, ContactValues, GraspValues, MassValues, member_of, values_of
from afb_dag.model.claims import Claim, ClaimKind
from afb_dag.model.errors import InputError
from afb_dag.model.exports import shape_name
from afb_dag.model.fittings import Fittings
from afb_dag.model.grasps import Grasp
from afb_dag.model.joints import Joint, Latch, Loop, Mechanism, Tendon
from afb_dag.model.mass import BodyMass, MassRecord
from afb_dag.model.materials import Contact
from afb_dag.model.names import identifier
from afb_dag.model.scene import Body, Scene
from afb_dag.model.settings.runtime import Runtime, RuntimeChange, SimulationSettings, Tuning
from afb_dag.model.shapes import Convex
from afb_dag.physics.materials.assignment import contact_votes

Claims = Mapping[str, Claim]
GRASP_SLACK = 1e-5
"""A grasp's claim states its width to a hundredth of a millimetre, and its frame more finely."""
CLOSE_VOTE = 0.4
"""The votes for a shape's contact values are samples, so a part with this share of the winner's may have won."""


@dataclass(frozen=True, eq=False)
class ClaimedItem:
    """`tolerances_m` are those that the manifest records for each body's collider."""

    item: ExportedItem
    simulation: SimulationSettings
    grasps: tuple[Grasp, ...]
    tolerances_m: Mapping[str, float]

    @cached_property
    def reach_m(self) -> float:
        """A bound on the coordinates in any body's frame, which sets the precision of positions.

        The bodies' poses are left out: they are not signed, so a distant one would loosen every comparison.
        """
        arrays = [part.mesh.vertices for body in self.item.scene.bodies for part in body.parts]
        for joint in self.item.mechanism.joints:
            arrays += [joint.parent_from_joint[:3, 3], joint.child_from_joint[:3, 3]]
        return float(max((np.abs(array).max() for array in arrays), default=0.0))


def claimed_item(name: str, stage: Usd.Stage, claims: Claims, manifest: Any, package_format: int) -> ClaimedItem:
    poses = {body: np.array(entry["item_from_body"], float).reshape(4, 4) for body, entry in manifest["bodies"].items()}
    if not _of_kind(claims, "mass"):
        scene = Scene(tuple(Body(body, (), pose) for body, pose in poses.items()))
        item = ExportedItem(name, scene, Mechanism(), {}, MassRecord(), package_format)
        return ClaimedItem(item, SimulationSettings(), (), {})
    assembly = _assembly(claims)
    names = body_names(name, assembly.bodies, package_format > 1)
    found = {body.name: body for body in read_stage(stage).scene.bodies}
    if found.keys() != set(names.values()):
        covered = ", ".join(names.values())
        raise mismatch_error(f"The USD has the bodies {', '.join(found)}, but the claims cover {covered}.")
    scene = Scene(tuple(replace(found[shown], name=body, item_from_body=poses[shown]) for body, shown in names.items()))
    paths = PrimPaths(f"/{identifier(name)}", names)
    solid = [body for body in scene.bodies if body.parts]
    for body in solid:
        # The reader lets a body's colliders stand in for the visuals that it lacks.
        visuals = stage.GetPrimAtPath(paths.visuals(body.name))
        if not visuals or not visuals.GetChildren():
            raise mismatch_error(f"The USD has no visual surface for {names[body.name]}.")
    shapes = {body.name: _shapes(stage, paths, body, claims) for body in solid}
    masses = _masses(scene, claims, manifest["configurations"])
    return ClaimedItem(
        ExportedItem(name, scene, _mechanism(assembly, claims), shapes, masses, package_format),
        _simulation(manifest, claims),
        tuple(grasp for claim in _of_kind(claims, "grasp") if (grasp := _grasp(stage, paths, scene, claim))),
        {body: float(manifest["bodies"][names[body]]["collider"]["tolerance_m"]) for body in shapes},
    )


def _of_kind(claims: Claims, kind: ClaimKind) -> list[Claim]:
    return [claim for claim in claims.values() if claim.kind == kind]


def _required(claims: Claims, claim_id: str) -> Claim:
    if claim_id not in claims:
        raise InputError("approval_missing", f"The package has no claim {claim_id} for its physics values.", RESTORE)
    return claims[claim_id]


def _assembly(claims: Claims) -> AssemblyValues:
    """An item of one free body has no such claim."""
    if ASSEMBLY in claims:
        return values_of(claims[ASSEMBLY], AssemblyValues)
    bodies = dict.fromkeys(claim.subject.partition("@")[0] for claim in _of_kind(claims, "mass"))
    if len(bodies) > 1 or _of_kind(claims, "joint"):
        _required(claims, ASSEMBLY)
    return AssemblyValues(tuple(bodies))


def _masses(scene: Scene, claims: Claims, configurations: Iterable[str]) -> MassRecord:
    """A configuration without contents has no claim, so only the manifest names it."""
    for name in [body.name for body in scene.bodies if body.parts]:
        _required(claims, f"mass:{name}")
    masses: dict[str, dict[str, BodyMass]] = {name: {} for name in ("", *configurations)}
    for claim in _of_kind(claims, "mass"):
        body, _, configuration = claim.subject.partition("@")
        values = values_of(claim, MassValues)
        masses.setdefault(configuration, {})[body] = BodyMass(values.inertial, claim, rigid=values.dynamics is None)
    return MassRecord(masses.pop(""), masses)


def _mechanism(assembly: AssemblyValues, claims: Claims) -> Mechanism:
    stated = tuple(_required(claims, claim_id) for claim_id in assembly.joints)
    members = [member_of(claim) for claim in stated]
    return Mechanism(
        tuple(member for member in members if isinstance(member, Joint)),
        tuple(member for member in members if isinstance(member, Loop)),
        tuple(member for member in members if isinstance(member, Tendon)),
        tuple(member for member in members if isinstance(member, Latch)),
        assembly.filtered_pairs,
        stated,
        fittings=next((member for member in members if isinstance(member, Fittings)), None),
    )


def _simulation(manifest: Any, claims: Claims) -> SimulationSettings:
    """The recorded runtime is tuned already, so the claims add only what they add to the joints."""
    runtime = Runtime.model_validate(manifest["simulation"]["runtime"]["settings"])
    hypotheses = [Tuning.model_validate(claim.values) for claim in _of_kind(claims, "tuning")]
    tuning = tuple(hypothesis.model_copy(update={"runtime": RuntimeChange()}) for hypothesis in hypotheses)
    return SimulationSettings("recorded", {"recorded": runtime}, tuning)


def _shapes(stage: Usd.Stage, paths: PrimPaths, body: Body, claims: Claims) -> tuple[tuple[Convex, Contact], ...]:
    """A shape has the contact values of the part that it is nearest to. In a close vote, the USD says which won."""
    own = _required(claims, f"contact:{body.name}")
    by_part = {
        identifier(claim.subject.removeprefix("part/")): claim
        for claim in _of_kind(claims, "contact")
        if claim.subject.startswith("part/")
    }
    contacts = [_contact(by_part.get(part.name, own)) for part in body.parts]
    materials = material_paths(paths, contacts)
    shapes = []
    for index, votes in enumerate(contact_votes(body, body.colliders, contacts)):
        shape = body.colliders[index]
        bound = _bound_material(stage.GetPrimAtPath(paths.collider(body.name, shape_name(index, shape))))
        close = [contacts[part] for part in np.flatnonzero(votes >= CLOSE_VOTE * votes.max())]
        chosen = [contact for contact in close if materials[contact.claim.id] == bound]
        shapes.append((shape, chosen[0] if chosen else contacts[int(votes.argmax())]))
    return tuple(shapes)


def _bound_material(prim: Usd.Prim) -> str:
    return str(UsdShade.MaterialBindingAPI(prim).GetDirectBinding("physics").GetMaterialPath()) if prim else ""


def _contact(claim: Claim) -> Contact:
    values = values_of(claim, ContactValues)
    return Contact(values.static_friction, values.dynamic_friction, values.restitution, claim)


def _grasp(stage: Usd.Stage, paths: PrimPaths, scene: Scene, claim: Claim) -> Grasp | None:
    """The claim is rounded, so the frame and the width are the USD's, once they are found to agree with it.

    A grasp that did not pass its trial has a claim, and no curve.
    """
    values = values_of(claim, GraspValues)
    path = paths.grasp(values.body, claim.subject)
    prim = stage.GetPrimAtPath(path)
    if not prim:
        return None
    # Gf's matrices act on rows.
    body_from_grasp = np.array(UsdGeom.Xformable(prim).GetLocalTransformation()).T
    item_from_body = next(body.item_from_body for body in scene.bodies if body.name == values.body)
    width_m = float(prim.GetAttribute("afb:grasp:width").Get())
    found = [*(item_from_body @ body_from_grasp)[:3, 1:].T.ravel(), width_m]
    claimed = [*values.closing, *values.approach, *values.position_m, values.width_mm / 1000]
    if not np.allclose(found, claimed, atol=GRASP_SLACK):
        raise mismatch_error(f"The grasp {path} is not where {claim.id} puts it, or not as wide.")
    return Grasp(claim.subject, values.body, body_from_grasp, width_m, values.gripper, 0.0, True, claim)
