"""Containment and insertion: the free space that a task needs is free on the collider too."""

import numpy as np

from afb_dag.geometry.frames import frame, rotation_with_z, transform_points
from afb_dag.geometry.meshes import area_vectors
from afb_dag.geometry.spatial.stable_poses import DOWN
from afb_dag.model.arrays import Floats
from afb_dag.model.mass import Inertial
from afb_dag.model.measure import Measure
from afb_dag.model.scene import Scene
from afb_dag.model.settings.tasks import ContainmentSetup, InsertionSetup
from afb_dag.model.shapes import Primitive
from afb_dag.model.wording import point_text
from afb_dag.simulation.arm import Arm
from afb_dag.simulation.engine import GRAVITY
from afb_dag.simulation.rig import Rig
from afb_dag.simulation.specimen import Assembly, Specimen
from afb_dag.simulation.staging import Added, Staging, prop
from afb_dag.simulation.swept_volumes import Blocks, compare, cylinder, is_free
from afb_dag.simulation.trials import SAMPLE_S, Trial

SHAKE_G = 0.5
_SHAKE_HZ = 3.0
_SHAKE_S = 1.0
"""About what a vessel meets when it is carried briskly."""
_FILLED = "The collider fills the place where the balls are let go."
_JITTER = 0.05
"""Of a radius. Balls let go at exactly one point would balance on each other."""
_BALL_KG_M3 = 1000.0
_BALL_INTERVAL_S = 0.1
_CALM_S = 0.4
"""The least time for a ball to clear the next one's place, and for a spilt one to fall away."""
_STOPPING_FALLS = 6
"""A ball rolls from the rim of a bowl to its bottom in about two fall times, and is stopped there a few times."""
_FROM_ABOVE = (0.2, -0.4, 1.0)
"""The camera looks into the vessel."""
_PEG_FORCE_N = 10.0
_PEG_M_S = 0.1
_ARM_KG = 0.5
"""A finger's push and pace, and an arm that this force brings up to that pace at once."""
_SEGMENT_S = (0.3, 5.0)
"""The bounds on a segment's time: no jerk on a short one, and no long run for a long one."""
_ARRIVAL_S = 0.1
_ARRIVAL_MM = 0.5
"""The time that the arm gets to catch up, and the lag that it may keep."""


def ball_volume(scene: Scene, assembly: Assembly, setup: ContainmentSetup) -> tuple[Floats, Blocks]:
    """The frame and the volume in which each ball is let go."""
    points = assembly.surface.vertices
    radius = setup.diameter_mm / 2e3
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    at = middle if setup.at_m is None else transform_points(scene.item_from_authored, setup.at_m)
    return frame(position=at), cylinder(radius, -radius, radius)


def peg_segments(scene: Scene, setup: InsertionSetup) -> list[tuple[Floats, Blocks]]:
    """For each segment of the path: a frame at its end that points along it, and the volume that the peg sweeps."""
    points = transform_points(scene.item_from_authored, setup.path_m)
    return [
        (frame(rotation_with_z(segment), end), cylinder(setup.diameter_mm / 2e3, -float(np.linalg.norm(segment)), 0.0))
        for segment, end in zip(np.diff(points, axis=0), points[1:], strict=True)
    ]


def containment(specimen: Specimen, setup: ContainmentSetup) -> Trial:
    """The item is held as authored. Balls are let go in it one by one, and then gravity swings around the vertical."""
    pose, room = ball_volume(specimen.physics.scene, specimen.assembly, setup)
    if not is_free(specimen.assembly.surface, pose, room, 0.0):
        return Trial(fault=f"A ball of {setup.diameter_mm:g} mm does not fit at {point_text(pose[:3, 3])}.")
    radius = setup.diameter_mm / 2e3
    balls = _waiting_balls(specimen, radius, setup.count)
    rig = Rig.staged(specimen, Staging(specimen.assembly.bodies, locked=True, base="held", added=balls))
    bodies = [rig.world.bodies.index(ball.root) for ball in balls]
    jitter = np.random.default_rng(0).uniform(-_JITTER, _JITTER, (setup.count, 3)) * radius
    rig.world.place(bodies[0], pose)
    # A ball that starts in the collider may stay wedged between two hulls, which is no containment.
    fault = _FILLED if rig.world.deepest_contact()[0] > radius / 2 else ""
    rig.reset()
    for index, body in enumerate(bodies):
        for waiting, ball in zip(bodies[index:], balls[index:], strict=True):
            rig.world.place(waiting, ball.world_from_item)
        rig.world.place(body, frame(position=pose[:3, 3] + jitter[index]))
        rig.run(max(_BALL_INTERVAL_S, 2 * np.sqrt(4 * radius / GRAVITY)), SAMPLE_S)
    start = rig.time_s

    def swing() -> None:
        phase = 2 * np.pi * _SHAKE_HZ * (rig.time_s - start)
        rig.world.set_gravity(GRAVITY * (DOWN + SHAKE_G * np.array([np.sin(phase), np.sin(phase / 2), 0.0])))

    rig.run(_SHAKE_S, SAMPLE_S, swing)
    rig.world.set_gravity(GRAVITY * DOWN)
    rig.run(max(_CALM_S, 3 * specimen.fall_time_s), SAMPLE_S)
    _bring_to_rest(rig, bodies)
    motion = rig.motion()
    centres = motion.poses[:, bodies][..., :3, 3]
    hull = specimen.resting.hull
    outward = area_vectors(hull)
    offsets = centres - specimen.resting.centre_m
    reach = np.einsum("fi,fi->f", outward, hull.vertices[hull.faces[:, 0]]) + 2 * radius * np.linalg.norm(
        outward, axis=1
    )
    inside = np.array([(sample @ outward.T <= reach).all(axis=1).sum() for sample in offsets], dtype=float)
    return Trial(
        (
            Measure("balls_inside", inside[-1], setup.count, 0.0),
            Measure("lowest_ball_mm", 1e3 * centres[-1, :, 2].min(), None),
        ),
        motion,
        {"balls_inside": inside},
        fault=fault,
        camera_direction=_FROM_ABOVE,
    )


def _bring_to_rest(rig: Rig, balls: list[int]) -> None:
    """Nothing slows a ball that rolls in a bowl, so each is stopped whenever it starts to climb."""

    def stop_climbers() -> None:
        for ball in balls:
            if rig.world.velocity(ball)[2] > 0:
                rig.world.place(ball, rig.world.pose(ball))

    rig.run(_STOPPING_FALLS * rig.specimen.fall_time_s, SAMPLE_S, stop_climbers)


def _waiting_balls(specimen: Specimen, radius_m: float, count: int) -> list[Added]:
    """Solid balls, as dense as water, in a row under the item."""
    mass_kg = _BALL_KG_M3 * 4 / 3 * np.pi * radius_m**3
    inertial = Inertial(mass_kg, np.zeros(3), 2 / 5 * mass_kg * radius_m**2 * np.eye(3))
    under = specimen.assembly.surface.vertices.min(axis=0) + 4 * radius_m * DOWN
    places = [frame(position=under + np.array([3 * radius_m * ball, 0, 0])) for ball in range(count)]
    return [prop(f"ball_{n}", Primitive("sphere", (radius_m,), frame()), inertial, at) for n, at in enumerate(places)]


def insertion(specimen: Specimen, setup: InsertionSetup) -> Trial:
    """Sweep the peg with its clearance against both surfaces, and push the bare peg along the path in simulation."""
    segments = peg_segments(specimen.physics.scene, setup)
    radius = setup.diameter_mm / 2e3
    half = min(2 * radius, *(-blocks.low[0, 2] / 2 for _, blocks in segments))
    shape = Primitive("cylinder", (radius, half), frame(position=(0, 0, -half)))
    peg = prop("peg", shape, Inertial(_ARM_KG, np.zeros(3), _ARM_KG * np.eye(3)))
    rig = Rig.staged(specimen, Staging(specimen.assembly.bodies, locked=True, base="held", added=[peg]))
    rig.world.set_gravity(np.zeros(3))
    arm = Arm(rig, peg.root, _ARM_KG, _PEG_FORCE_N)
    passages = [
        compare(specimen.assembly.surface, rig.collider, *segment, setup.clearance_mm / 1e3) for segment in segments
    ]
    passage = next((one for one in passages if one.verdict != "free"), passages[0])
    for pose, blocks in segments:
        # The peg starts each segment wholly inside that segment's volume.
        length = -blocks.low[0, 2] - 2 * half
        arm.place(pose @ frame(position=(0, 0, -length)))
        arm.move(length * pose[:3, 2], float(np.clip(length / _PEG_M_S, *_SEGMENT_S)))
        arm.wait(_ARRIVAL_S)
        if np.linalg.norm(rig.world.pose(arm.body)[:3, 3] - pose[:3, 3]) > radius:
            break
    motion = rig.motion()
    left = 1e3 * np.linalg.norm(motion.poses[:, arm.body, :3, 3] - segments[-1][0][:3, 3], axis=1)
    measure = Measure("short_of_end_mm", left[-1], 0.0, setup.clearance_mm + _ARRIVAL_MM)
    return Trial((measure,), motion, {"short_of_end_mm": left}, fault=passage.text("peg"), place=passage.place)
