"""The collider checks on someone else's file. It states no tolerance, so only a misplaced collider fails."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from afb_dag.checks.inspection.loaded import LoadedModel, collider_points, solid_colliders, visual_points
from afb_dag.checks.inspection.report import Check, counted, judged
from afb_dag.checks.inspection.sampled_error import Farthest, sampled_errors
from afb_dag.checks.inspection.turned import turned_collider
from afb_dag.formats.multibody.names import listing
from afb_dag.geometry.meshes import body_surface, extent, face_areas
from afb_dag.model.findings import Finding
from afb_dag.model.scene import Body
from afb_dag.model.shapes import Convex, Primitive
from afb_dag.model.wording import millimetres, vector_text
from afb_dag.physics.articulation.kinematics import welded_groups
from afb_dag.physics.collision.features.fidelity import measure_features
from afb_dag.physics.collision.features.findings import feature_findings

COARSE_SHARE = 0.1
"""An error above this share of the body's longest side is a warning."""
SHIFT_SHARE = 0.5
SHIFT_M = 0.25
"""Colliders are misplaced when they are shifted by this share of the longest side, or by this length."""
STRAY_M = 0.05
"""Or when one stands out by more than the longest side, and by more than this."""
SPECK_SHARE = 0.005
"""Or when they are smaller than this share of it, as when only one of two meshes is scaled from millimetres."""
_KEEP_FEATURES = "If a robot touches the body there, add shapes, or let `afb build` make its collider."
_NO_ERROR = Farthest(0.0, np.zeros(3))


def check_colliders(loaded: LoadedModel) -> tuple[Check, dict[str, tuple[Farthest, Farthest]]]:
    """The check, and the excess and the missing of each body that was measured."""
    scene = loaded.scene
    groups = welded_groups(loaded.scene, loaded.scene.mechanism)
    solid = [body for body in scene.bodies if body.colliders]
    bare = [body.name for body in scene.bodies if body.parts and not any(b.colliders for b in groups[body.name])]
    message = f"There is no collider on {listing(bare)}, so other things pass through."
    findings = [Finding("collider_missing", "warning", message, "Add collision geometry.")] if bare else []
    findings += loaded.colliders
    if not solid:
        return Check("colliders", "not_run", "no body has a collider", tuple(findings)), {}
    measured = {}
    flat = []
    lost: list[Finding] = []
    for body in solid:
        if _shows_its_colliders(body):
            measured[body.name] = (_NO_ERROR, _NO_ERROR)
        elif (misplaced := _misplaced(body, [body])) and _misplaced(body, groups[body.name]):
            findings.append(misplaced)
        elif body.name not in loaded.not_convex:
            shapes = solid_colliders(body)
            flat += [body.name] if len(shapes) < len(body.colliders) else []
            if not shapes:
                continue
            if turned := turned_collider(body.name, body_surface(body), shapes):
                findings.append(turned)
                continue
            size = float(extent(visual_points([body], body)).max())
            measured[body.name] = sampled_errors(body_surface(body), shapes)
            findings += _coarse(body.name, measured[body.name], size)
            lost += _lost_features(body, shapes, loaded.up)
    findings += _first_of_each(lost)
    if flat:
        message = (
            f"There are flat collision meshes on {listing(flat)}. MuJoCo refuses them, and PhysX cannot cook them."
        )
        findings.append(Finding("collider_flat", "warning", message, "Give them a thickness, or use boxes."))
    summary = f"{counted(sum(len(body.colliders) for body in solid), 'shape')} against the visual surface"
    if measured:
        worst = max(error.distance_m for errors in measured.values() for error in errors)
        summary += f"; the largest error found is {millimetres(worst)}"
    if loaded.not_convex:
        summary += f"; only the placing of {listing(sorted(loaded.not_convex))}, whose shapes the engine makes"
    return judged("colliders", summary, findings), measured


def _lost_features(body: Body, shapes: Sequence[Convex], up: Sequence[float]) -> Iterator[Finding]:
    """The same supports, gaps, walls and round sides that a build measures."""
    surface = body_surface(body)
    if face_areas(surface).sum() > 0:
        fidelity = measure_features(surface, None, shapes, (body.item_from_body[:3, :3].T @ up).tolist())
        yield from feature_findings(body.name, fidelity, "warning", _KEEP_FEATURES)


def _first_of_each(findings: Sequence[Finding]) -> Iterator[Finding]:
    """A robot's coarse colliders lose something on every link, so each kind is told once, with the other bodies."""
    for code in dict.fromkeys(finding.code for finding in findings):
        first, *others = (finding for finding in findings if finding.code == code)
        bodies = [str(other.spot.body) for other in others if other.spot]
        yield replace(first, message=f"{first.message} The same holds for {listing(bodies)}.") if bodies else first


def _shows_its_colliders(body: Body) -> bool:
    """Whether the visual surface is the very same primitives, so that there is nothing to measure."""

    def described(shape: Convex | None) -> object:
        return (shape.kind, shape.size_m, shape.body_from_shape.tobytes()) if isinstance(shape, Primitive) else None

    drawn = {described(part.primitive) for part in body.parts}
    return None not in drawn and drawn == set(map(described, body.colliders))


def _misplaced(body: Body, drawn: list[Body]) -> Finding | None:
    """Compares bounding boxes. A shift sticks out on one side and leaves the other bare; a coarse shape does not."""
    visual = visual_points(drawn, body)
    solid = collider_points([body], body)
    beyond = np.array([visual.min(axis=0) - solid.min(axis=0), solid.max(axis=0) - visual.max(axis=0)])
    shift = np.minimum(beyond, -beyond[::-1]).clip(0).max(axis=0)
    size = float(extent(visual).max())
    stray = float(beyond.max())
    limit = min(SHIFT_SHARE * size, SHIFT_M)
    if np.linalg.norm(shift) > limit:
        offset = (beyond[1] - beyond[0]) / 2
        distance = float(np.linalg.norm(offset))
        problem = f"lie {millimetres(distance)} from its visual surface, at {vector_text(offset)} m in its frame"
    elif stray > (limit := max(size, STRAY_M)):
        distance = stray
        problem = f"reach {millimetres(stray)} beyond its visual surface, which is {millimetres(size)} long"
    elif (distance := size - (own := float(extent(solid).max()))) > (limit := (1 - SPECK_SHARE) * size):
        problem = f"are {millimetres(own)} long, and its visual surface is {millimetres(size)} long"
    else:
        return None
    remedy = "Give the collision and visual geometry the same frame and scale."
    message = f"The colliders of {body.name} {problem}."
    return Finding(
        "collider_misplaced", "error", message, remedy, f"≤ {millimetres(limit)}", millimetres(distance), body.name
    )


def _coarse(name: str, errors: tuple[Farthest, Farthest], size: float) -> Iterator[Finding]:
    limit = COARSE_SHARE * size
    for code, error, verdict, remedy in (
        ("collider_too_fat", errors[0], "take up free space", "Split a concave mesh into convex pieces."),
        ("collider_too_thin", errors[1], "leave its surface bare", "Add a collider there if it is ever touched."),
    ):
        if error.distance_m > limit:
            found = millimetres(error.distance_m)
            message = (
                f"The colliders of {name} {verdict}, by {found} ({error.distance_m / size:.0%} of its length) "
                f"at {vector_text(error.at_m)} m in its frame."
            )
            yield Finding(code, "warning", message, remedy, f"≤ {millimetres(limit)}", found, name)
