"""The stage that proposes servos. It comes after the masses, so that an edit to those sweeps nothing again."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from afb_dag.formats.settled_fittings import joint_springs, with_settled_fittings
from afb_dag.model.exports import exported_inertial
from afb_dag.model.findings import Finding
from afb_dag.model.joints import Mechanism
from afb_dag.model.mass import MassRecord
from afb_dag.model.names import identifier
from afb_dag.model.results import Result
from afb_dag.model.scene import Scene
from afb_dag.model.settings.joints import Drives, JointSettings
from afb_dag.model.settings.runtime import Runtime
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
    """The mechanism as it is exported: with `drives: auto`, each joint that has no drive gains a position servo.

    A spring is no drive, and stays.
    """
    if drives != "auto" or not moving_joints(mechanism):
        return Result(mechanism)
    # Imported here because they load scipy and MuJoCo, which no other item needs at this stage.
    from afb_dag.formats.mjcf.write.runtime import with_source_options
    from afb_dag.physics.articulation.hardest_poses import HoldingLoads
    from afb_dag.physics.articulation.linkage import Linkage
    from afb_dag.physics.articulation.servos import joint_loads, propose_servos, undriven_joints
    from afb_dag.simulation.engine import GRAVITY

    springs = joint_springs(mechanism)
    linkage = Linkage(source_geometry, _with_motor_efforts(source_geometry, mechanism, springs))
    refused = {identifier(name) for name, keys in joints.items() if keys.drive == "none"}
    wanted = [name for name in undriven_joints(linkage, springs) if name not in refused]
    if not wanted:
        return Result(mechanism, figures={"servos": 0})
    inertials = {body.name: exported_inertial(mass_record.bodies, body.name) for body in source_geometry.bodies}
    loads = joint_loads(linkage, inertials, GRAVITY)
    hardest = HoldingLoads(linkage, inertials, springs, GRAVITY).hardest(loads.poses)[1]
    runtime = with_source_options(Runtime(), mechanism.fittings.of("option") if mechanism.fittings else ())
    servos = propose_servos(linkage, loads, hardest, wanted, runtime)
    driven = replace(mechanism, joints=tuple(servos.get(joint.name, joint) for joint in mechanism.joints))
    driven = with_settled_fittings(source_geometry, mechanism, driven, springs)[0]
    claims = [with_servo(claim, servos) for claim in mechanism.claims if claim.subject != FITTINGS]
    driven = replace(driven, claims=(*claims, *fitting_claims(driven)))
    return Result(driven, _springs_kept([name for name in servos if name in springs]), {"servos": len(servos)})


def _with_motor_efforts(scene: Scene, mechanism: Mechanism, sprung: Collection[str]) -> Mechanism:
    """A joint's record has no effort limit while its drive stands for a spring, but a servo has that of the motor."""
    if not (sprung and scene.source_model):
        return mechanism
    from afb_dag.formats.mjcf.read.source_model import joint_efforts

    efforts = joint_efforts(scene.source_model)
    joints = [
        replace(joint, max_effort=efforts.get(joint.name)) if joint.name in sprung and not joint.max_effort else joint
        for joint in mechanism.joints
    ]
    return replace(mechanism, joints=tuple(joints))


def _springs_kept(joints: list[str]) -> tuple[Finding, ...]:
    if not joints:
        return ()
    message = f"The springs of {', '.join(joints)} act beside their servos only in the MJCF."
    return (
        Finding(
            "kept_in_mjcf_only", "warning", message, "The other formats hold one drive for a joint, which is the servo."
        ),
    )
