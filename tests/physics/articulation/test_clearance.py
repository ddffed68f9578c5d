from dataclasses import replace

import mujoco
import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.formats.mjcf.load import load_spec
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.model.colliders import ColliderRequest
from afb_dag.model.results import uncached
from afb_dag.model.shapes import Primitive
from afb_dag.model.solids import Solid
from afb_dag.physics.articulation.convex_contact import ColliderPiece, find_conflict
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.physics.collision.measure import measure_collider
from tests.physics.articulation.built import clear_colliders, model_of, surfaces_of, swept
from tests.physics.articulation.furniture import (
    HINGE,
    SLIDE,
    block,
    box_solids,
    chest,
    drawer_solids,
    jointed,
    scene_of,
)

TOLERANCE_M = 0.008


def requests_of(scene, **keys):
    return {name: ColliderRequest(mesh, Solid(mesh), TOLERANCE_M, **keys) for name, mesh in surfaces_of(scene).items()}


def least_distance(scene, mechanism, colliders):
    """By MuJoCo's own distance between geoms, at many positions of the one joint."""
    model = load_spec(model_of(scene, mechanism, colliders)).compile()
    data, (name, span), least = mujoco.MjData(model), *Linkage(scene, mechanism).ranges.items(), np.inf
    first, second = (np.flatnonzero(model.geom_bodyid == model.body(body.name).id) for body in scene.bodies)
    for q in np.linspace(*span, 41):
        data.joint(name).qpos = q
        mujoco.mj_kinematics(model, data)
        least = min(least, *(mujoco.mj_geomDistance(model, data, a, b, 0.01, None) for a in first for b in second))
    return least


def grooved_chest():
    """A runner in a groove that is shallower than the tolerance, so that a plain decomposition fills it."""
    solids = drawer_solids(play=0.5)
    carcass = solids["carcass"] - block((-300, 99, 40), (10, 104, 50))
    scene = scene_of(carcass=carcass, drawer=solids["drawer"] + block((-290, 99, 41), (0, 103, 49)))
    return scene, jointed(scene, slide=SLIDE | {"collide_with_parent": True})


def hinged_box():
    """The lid's round knuckle turns in a notch of the wall."""
    solids, knuckle = box_solids(), Manifold.cylinder(60, 4, quality=24, center=True).rotate((0, 90, 0))
    box = solids["box"] - knuckle.scale((1.05, 1.15, 1.15)).translate((0, 70, 80))
    scene = scene_of(box=box, lid=solids["lid"] + knuckle.translate((0, 70, 80)))
    return scene, jointed(scene, hinge=HINGE | {"collide_with_parent": True})


@pytest.mark.parametrize(
    "made",
    [chest(collide_with_parent=True), chest(play=-0.4), grooved_chest(), hinged_box()],
    ids=["no play", "sloppy", "groove", "knuckle"],
)
def test_colliders_keep_apart_over_the_whole_range_and_within_their_tolerance(made):
    scene, mechanism = made[0], swept(*made)
    requests = requests_of(scene)
    assert (
        least_distance(scene, mechanism, clear_colliders(scene, replace(mechanism, passages=()), requests, uncached))
        < 1e-6
    )
    colliders = clear_colliders(scene, mechanism, requests, uncached)
    assert least_distance(scene, mechanism, colliders) > 5e-5
    for name, collider in colliders.items():
        measured = measure_collider(requests[name].source, collider)
        assert max(measured.excess.bound_m, measured.missing.bound_m) <= TOLERANCE_M
        assert len(collider.shapes) < 30


def test_a_single_hull_that_the_user_asked_for_is_left_alone():
    scene, mechanism = chest(play=1)
    colliders = clear_colliders(scene, swept(scene, mechanism), requests_of(scene, method="hull"), uncached)
    assert [len(collider.shapes) for collider in colliders.values()] == [1, 1]
    assert np.ptp(colliders["carcass"].shapes[0].vertices, axis=0) == pytest.approx([0.31, 0.22, 0.12])


def test_edges_that_pass_each_other_are_no_conflict():
    """No face of either box parts them: only the direction across both edges does."""
    still = ColliderPiece(Primitive("box", (0.1, 0.01, 0.01), frame(rotation_about((1, 0, 0), np.pi / 4))))
    moving = ColliderPiece(Primitive("box", (0.01, 0.1, 0.01), frame(rotation_about((0, 1, 0), np.pi / 4))))
    for gap in (0.001, -0.001):
        path = np.array([frame(position=(x, 0, 0.02 * np.sqrt(2) + gap)) for x in (-0.05, 0.05)])
        conflict = find_conflict(still, moving, path, 1e-4)
        assert (conflict and conflict.depth_m) == (None if gap > 0 else pytest.approx(0.001, abs=1e-5))
