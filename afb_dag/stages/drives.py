"""The stage that proposes servos. It comes after the masses, so that an edit to those sweeps nothing again."""

from collections.abc import Mapping
from dataclasses import replace

from afb_dag.formats.settled_fittings import with_settled_fittings
from afb_dag.model.exports import exported_inertial
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.names import identifier
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import Drives, JointSettings
from afb_dag.physics.articulation.claims import FITTINGS, fitting_claims, with_servo
from afb_dag.physics.articulation.kinematics import moving_joints


def drives(
    source_geometry: Scene,
    mechanism: Mechanism,
    mass_record: MassRecord,
    *,
    drives: Drives,
    joints: Mapping[str, JointSettings],
) -> Result[Mechanism]:
    """The mechanism as it is exported: with `drives: auto`, each joint that has no drive gains a position servo."""
    if drives != "auto" or not moving_joints(mechanism):
        return Result(mechanism)
    # Imported here because they load scipy and MuJoCo, which no other item needs at this stage.
    from afb_dag.physics.articulation.linkage import Linkage
    from afb_dag.physics.articulation.servos import joint_loads, propose_servos, undriven_joints
    from afb_dag.simulation.engine import GRAVITY

    linkage = Linkage(source_geometry, mechanism)
    refused = {identifier(name) for name, keys in joints.items() if keys.drive == "none"}
    wanted = [name for name in undriven_joints(linkage) if name not in refused]
    inertials = {body.name: exported_inertial(mass_record.bodies, body.name) for body in source_geometry.bodies}
    servos = propose_servos(linkage, joint_loads(linkage, inertials, GRAVITY), wanted) if wanted else {}
    driven = replace(mechanism, joints=tuple(servos.get(joint.name, joint) for joint in mechanism.joints))
    driven = with_settled_fittings(source_geometry, mechanism, driven)[0]
    claims = [with_servo(claim, servos) for claim in mechanism.claims if claim.subject != FITTINGS]
    driven = replace(driven, claims=(*claims, *fitting_claims(driven)))
    return Result(driven, figures={"servos": len(servos)})
