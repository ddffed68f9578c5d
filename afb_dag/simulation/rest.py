"""Rest: the whole saved model, with its joints, drives and loose bodies, can be loaded and left alone."""

import mujoco
import numpy as np

from afb_dag.model.measure import Measure
from afb_dag.simulation.rig import FLOOR, Rig, add_floor
from afb_dag.simulation.subject import Subject
from afb_dag.simulation.trials import Trial

_REST_S = 0.3


def rest(subject: Subject) -> Trial:
    """Loose bodies get a floor under the lowest of them. Bodies that start inside each other are thrown apart."""
    spec = subject.spec()
    add_floor(spec, subject)
    rig = Rig(subject, spec)
    if (rig.model.jnt_type == mujoco.mjtJoint.mjJNT_FREE).any():
        spec.geom(FLOOR).pos[2] = rig.floor_gap_m()
    else:
        spec.delete(spec.geom(FLOOR))
    rig = Rig(subject, spec)

    mujoco.mj_collision(rig.model, rig.data)
    depths = -rig.data.contact.dist
    place = ""
    if len(depths):
        place = " and ".join(
            rig.model.body(body).name for body in rig.model.geom_bodyid[rig.data.contact.geom[depths.argmax()]]
        )
    rig.run(_REST_S, 0.02)
    motion = rig.motion()
    centres = np.einsum("sbij,bj->sbi", motion.poses[..., :3, :3], rig.model.body_ipos) + motion.poses[..., :3, 3]
    moved = np.linalg.norm(centres - centres[0], axis=2).max(axis=1)
    tolerance = 2 * max(collider.tolerance_m for collider in subject.physics.colliders.values())
    measures = (
        Measure("overlap_mm", 1e3 * depths.max(initial=0.0), 0.0, 1e3 * tolerance),
        Measure("travel_mm", 1e3 * moved[-1], None),
    )
    return Trial(measures, motion, {"travel_mm": 1e3 * moved}, place=place)
