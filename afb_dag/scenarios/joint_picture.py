"""A filmstrip of the mechanism opening, with its axes, and a frame for the first collision."""

from collections.abc import Mapping

import numpy as np

from afb_dag.articulation.kinematics import body_poses
from afb_dag.articulation.linkage import Leg, Linkage
from afb_dag.articulation.proof import SweepProof
from afb_dag.articulation.wording import coordinate_text
from afb_dag.geometry.frames import transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.geometry.render import BLUE, Marks, Painted, fit_camera, palette, png, render, side_by_side
from afb_dag.model.arrays import Floats, Mesh


def sweep_picture(linkage: Linkage, surfaces: Mapping[str, Mesh], proof: SweepProof) -> bytes:
    """Every joint goes to the farther end of its clear range; one that turns freely goes a quarter turn."""
    ends = {
        name: max(span[::-1], key=lambda end: abs(end - linkage.rest[name]))
        for name, span in proof.clear_ranges.items()
    }
    ends |= {name: np.clip(end, -np.pi / 2, np.pi / 2) for name, end in ends.items() if not linkage.joints[name].limits}
    frames = [
        (
            label,
            linkage.solve(
                {name: linkage.rest[name] + share * (end - linkage.rest[name]) for name, end in ends.items()}
            ),
            [],
        )
        for label, share in (("at rest", 0.0), ("halfway", 0.5), ("open", 1.0))
    ]
    for hit in (*proof.collisions, *proof.obstructions)[:1]:
        q = {
            name: values[-1]
            for name, values in linkage.coordinates(Leg(hit.leg.joint, hit.first, hit.leg.others), 1).items()
        }
        frames.append(
            (
                f"contact at {coordinate_text(linkage.joints[hit.leg.joint], hit.first)}",
                q,
                [Marks(hit.point_m, radius_px=5)],
            )
        )
    poses = [body_poses(linkage.scene, linkage.mechanism, q) for _, q, _ in frames]
    meshes = [[transform_mesh(pose[name], mesh) for name, mesh in surfaces.items()] for pose in poses]
    points = np.vstack([mesh.vertices for frame in meshes for mesh in frame])
    # The camera stands where the user does: doors and drawers open towards it, and lids up and away.
    outward = sum(
        (after.vertices - before.vertices).mean(axis=0) for before, after in zip(meshes[0], meshes[1], strict=True)
    )
    outward *= -1 if outward[2] > np.abs(outward[:2]).max() else 1
    camera = fit_camera(points, np.array([*np.copysign([1.0, 1.2], outward[:2] + np.array([1e-6, -1e-6])), 0.9]))
    images = [
        render(
            [*map(Painted, placed, palette(len(placed)))], camera, [*_axes(linkage, pose, camera.width / 16), *marks]
        )
        for placed, pose, (_, _, marks) in zip(meshes, poses, frames, strict=True)
    ]
    return png(side_by_side(images, [label for label, _, _ in frames]))


def _axes(linkage: Linkage, poses: Mapping[str, Floats], length: float) -> list[Marks]:
    ends = [
        transform_points(poses[joint.child] @ joint.child_from_joint, [np.zeros(3), length * joint.axis])
        for joint in linkage.joints.values()
    ]
    return [Marks(start, BLUE, 2.0, end) for start, end in ends]
