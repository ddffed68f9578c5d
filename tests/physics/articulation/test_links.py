"""What a robot's links are spared, and what they share."""

from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from afb_dag.geometry.frames import frame, rotation_about, transform_points
from afb_dag.geometry.meshes import transform_mesh
from afb_dag.model.arrays import Mesh
from afb_dag.model.colliders import Collider
from afb_dag.model.joints import Mimic
from afb_dag.model.mass import Inertial
from afb_dag.model.results import uncached
from afb_dag.model.settings.collider import ColliderLimits, ColliderSettings
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.mesh import MeshLimits, RepairSettings
from afb_dag.model.shapes import Hull
from afb_dag.physics.articulation.body_pieces import BodyCollider, BodyPieces
from afb_dag.physics.articulation.body_queries import body_queries, near_any, point_tree
from afb_dag.physics.articulation.convex_contact import ColliderPiece
from afb_dag.physics.articulation.material import Material, empty_share, hull_of
from afb_dag.physics.articulation.proof import prove_sweep
from afb_dag.physics.articulation.twins import twins_of
from afb_dag.physics.collision.build import build_collider
from afb_dag.physics.collision.measure import measure_collider
from afb_dag.physics.collision.verdicts import judge_collider
from afb_dag.physics.planning.pairs import PairAnalysis, ProofEffort
from afb_dag.stages.collider import collider
from afb_dag.stages.collider_validation import collider_validation
from afb_dag.stages.mesh_validation import mesh_validation
from afb_dag.stages.repaired_mesh import repaired_mesh
from tests.physics.articulation.furniture import block, codes, jointed, mesh_of, scene_of

PROFILE = "simulation_closed_surface"
STATED = Inertial(0.5, np.zeros(3), 1e-4 * np.diag([2.0, 3.0, 4.0]))
ELL = block((0, 0, 0), (100, 20, 30)) + block((0, 0, 0), (20, 70, 30))


def hinge(parent, child, at_mm, axis, limits=(-20, 20)):
    keys = {"parent": parent, "child": child, "anchor_m": tuple(np.divide(at_mm, 1000)), "axis": axis}
    return {"type": "revolute", "limits_deg": limits, **keys}


def chain(*solids):
    """Four links, 300 mm apart, on three hinges."""
    meshes = [solid if isinstance(solid, Mesh) else mesh_of(solid) for solid in solids]
    scene = scene_of(
        **{name: transform_mesh(frame(position=(0, 0, 0.3 * k)), meshes[k]) for k, name in enumerate("abcd")}
    )
    joints = {f"j{k}": hinge(*"abcd"[k : k + 2], (0, 0, 300 * k + 150), "x") for k in range(3)}
    return replace(scene, mechanism=jointed(scene, **joints))


def repaired(scene, **keys):
    return repaired_mesh(scene, uncached, profile=PROFILE, repairs=RepairSettings(), **keys)


@pytest.fixture(scope="module")
def dirty():
    """Every link has a hole. The first two state sound inertials, the third an impossible one, and the last none."""
    whole = mesh_of(block((0, 0, 0), (40, 50, 60)).refine(4))
    scene = chain(*[Mesh(whole.vertices, whole.faces[1:])] * 4)
    inertials = [STATED, STATED, replace(STATED, inertia_kg_m2=np.diag([1.0, 1.0, 9.0])), None]
    return replace(scene, bodies=tuple(replace(b, inertial=i) for b, i in zip(scene.bodies, inertials, strict=True)))


def test_only_links_whose_mass_needs_a_solid_are_repaired(dirty):
    result = repaired(dirty)
    assert [name for name, mesh in result.record.items() if mesh.solid] == ["c", "d"]
    assert [name for name, mesh in result.record.items() if mesh.claims] == ["c", "d"]
    assert ": a, b." in next(one.message for one in result.findings if one.code == "solid_not_needed")
    assert [name for name, mesh in repaired(dirty, solid_bodies=("b",)).record.items() if mesh.spared] == ["a"]
    assert all(mesh.solid for mesh in repaired(dirty, needs_solids=True).record.values())
    assumed = replace(dirty, bodies=tuple(replace(body, default_density=True) for body in dirty.bodies))
    assert repaired(assumed).record["a"].spared
    assert repaired(assumed, names_materials=True).record["a"].solid
    no_robot = replace(dirty, mechanism=replace(dirty.mechanism, joints=dirty.mechanism.joints[:2]))
    assert all(mesh.solid for mesh in repaired(no_robot).record.values())


def test_a_spared_link_still_shows_its_defects_and_meets_the_limits(dirty):
    def validated(**limits):
        mesh_limits = MeshLimits.model_validate({PROFILE: limits})
        return mesh_validation(dirty, repaired(dirty).record, uncached, profile=PROFILE, mesh_limits=mesh_limits)

    result = validated()
    evidence = result.evidence["bodies"]["a"]
    assert (evidence.needs_solid, evidence.solid, evidence.source.measures.count("boundary_loops")) == (False, None, 1)
    assert not codes(result.findings, "error")
    assert "a" in {
        one.place.split()[0] for one in validated(min_triangle_quality=0.99).findings if one.severity == "error"
    }


def colliders_of(scene, **stated):
    searched = []

    def memo(function, *arguments):
        searched.extend([function] * (function is build_collider))
        return function(*arguments)

    meshes = repaired(scene).record
    keys = {"collider_settings": ColliderSettings(**stated), "body_colliders": {}, "declared_grasps": ()}
    made = collider(scene, meshes, scene.mechanism, {}, memo, profile=PROFILE, **keys).record
    assert not codes(collider_validation(meshes, made, uncached, collider_limits=ColliderLimits()).findings, "error")
    return made, len(searched)


def test_a_mirrored_or_turned_link_takes_over_its_twins_collider():
    ell = mesh_of(ELL)
    mirrored = transform_mesh(np.diag([1.0, -1.0, 1.0, 1.0]), ell)
    turned = transform_mesh(frame(rotation_about([0, 0, 1], np.pi / 2)), ell)
    made, searches = colliders_of(chain(ell, mirrored, turned, ell), tolerance_mm=2, keep_features=False)
    assert searches == 1
    assert {len(one.shapes) for one in made.values()} == {2}


def test_a_link_that_differs_by_a_little_is_no_twin():
    ell = mesh_of(ELL)
    placed = frame(rotation_about([0.6, 0, 0.8], 1.0), (1, 2, 3)) @ np.diag([-1.0, 1.0, 1.0, 1.0])
    moved = transform_mesh(placed, ell)
    ((_, found),) = twins_of(moved, {"ell": ell})
    assert found == pytest.approx(placed)
    dented = moved.vertices.copy()
    dented[0] += 1e-5
    assert not list(twins_of(Mesh(dented, moved.faces), {"ell": ell}))
    assert not list(twins_of(Mesh(moved.vertices, moved.faces[[1, *range(1, len(ell.faces))]]), {"ell": ell}))


def test_an_end_link_that_would_take_many_hulls_gets_the_inner_tolerance():
    comb = block((0, 0, 0), (400, 200, 10))
    for x, y in np.ndindex(8, 4):
        comb += block((55 * x, 60 * y, 0), (55 * x + 10, 60 * y + 10, 35))
    made = colliders_of(chain(ELL, ELL, ELL, comb))[0]
    assert made["c"].tolerance_m == pytest.approx(0.02 * 0.1)
    assert made["d"].tolerance_m == pytest.approx(0.05 * 0.4)


def wrist(gap_mm, second_axis_mm=0):
    """A ball in a cuff, on two axes behind a third."""
    cuff = block((-40, -40, -200), (40, 40, 0)) - Manifold.sphere(30 + gap_mm, 48)
    scene = scene_of(
        base=block((-40, -40, -300), (40, 40, -260)),
        cuff=cuff,
        cross=block((60, 60, 60), (70, 70, 70)),
        hand=Manifold.sphere(30, 48),
    )
    joints = {
        "roll": hinge("base", "cuff", (0, 0, -230), "z"),
        "yaw": hinge("cuff", "cross", (second_axis_mm, 0, 0), "x"),
        "pitch": hinge("cross", "hand", (0, 0, 0), "y"),
    }
    return codes(prove_sweep(scene, jointed(scene, **joints), JointThresholds()).findings)


def test_only_a_snug_link_on_a_compact_joint_is_in_a_socket():
    assert "socket_filtered" in wrist(1)
    assert "socket_filtered" not in wrist(4)
    assert "socket_filtered" not in wrist(1, second_axis_mm=150)


@pytest.mark.parametrize(("multiplier", "pinned"), [(1.0, True), (-1.0, False)])
def test_a_four_bar_that_mimic_joints_close_is_pinned(multiplier, pinned):
    """The coupler's far end meets the second rocker only while that turns with the first."""
    scene = scene_of(
        base=block((-20, -20, -300), (20, 20, -260)),
        arm=block((-20, -20, -200), (20, 20, -160)),
        palm=block((-20, -20, -40), (80, 20, -20)),
        rocker=block((-4, 0, 0), (4, 5, 60)),
        coupler=block((0, 5.5, 56), (64, 10, 64)),
        second=block((56, 0, 0), (64, 5, 60)),
    )
    joints = {
        "shoulder": hinge("base", "arm", (0, 0, -230), "z"),
        "wrist": hinge("arm", "palm", (0, 0, -100), "z"),
        "grip": hinge("palm", "rocker", (0, 0, 0), "y", (-40, 40)),
        "knuckle": hinge("rocker", "coupler", (0, 0, 60), "y", (-40, 40)),
        "follower": hinge("palm", "second", (60, 0, 0), "y", (-40, 40)),
    }
    mechanism = jointed(scene, **joints)
    mimics = {"knuckle": Mimic("grip", -1.0), "follower": Mimic("grip", multiplier)}
    mechanism = replace(mechanism, joints=tuple(replace(one, mimic=mimics.get(one.name)) for one in mechanism.joints))
    assert ("socket_filtered" in codes(prove_sweep(scene, mechanism, JointThresholds()).findings)) == pinned


@pytest.mark.parametrize(("kind", "severity"), [("continuous", "warning"), ("revolute", "error")])
def test_a_pole_that_swings_into_its_cart_only_lacks_limits(kind, severity):
    scene = scene_of(cart=block((-200, -150, -100), (200, 150, 100)), pole=block((-40, -40, -40), (40, 40, 1000)))
    keys = hinge("cart", "pole", (0, 0, 0), "y", (-180, 180) if kind == "revolute" else None) | {"type": kind}
    assert "joint_collision" in codes(
        prove_sweep(scene, jointed(scene, swing=keys), JointThresholds()).findings, severity
    )


def test_the_material_in_a_piece_is_that_of_a_boolean_even_with_a_hole_in_the_surface():
    whole = mesh_of(ELL.refine(6))
    body = body_queries(Mesh(whole.vertices, whole.faces[1:]))
    random = np.random.default_rng(0)
    for _ in range(5):
        corners = random.uniform((-0.02, -0.02, -0.01), (0.09, 0.07, 0.04), (12, 3))
        common = ELL.scale([1e-3] * 3) ^ hull_of(corners)
        assert Material.within(body, corners).hull.volume() == pytest.approx(common.hull().volume(), rel=5e-3)
        free = 1 - common.volume() / hull_of(corners).volume()
        assert empty_share(body, hull_of(corners)) == pytest.approx(free, abs=0.1)


def test_surface_that_a_change_leaves_bare_is_patched_and_a_bulge_is_cut_off():
    source = mesh_of(block((0, 0, 0), (100, 8, 8)))
    pieces = BodyPieces(BodyCollider((Hull(source.vertices),), source, None, 0.004, 64), 1e-4)
    shorter_and_fatter = transform_points(np.diag([0.94, 3.0, 1.0, 1.0]), source.vertices)
    pieces.replace(pieces.pieces[0], [ColliderPiece(Hull(shorter_and_fatter))])

    def faults():
        measured = measure_collider(source, Collider(pieces.new_shapes(), "auto", 0.004))
        return codes(judge_collider("", measured, None, ColliderLimits()))

    assert faults() == ["collider_missing"]
    assert pieces.patched()
    assert not faults()


def test_a_point_is_near_a_seed_where_every_distance_says_so():
    random = np.random.default_rng(0)
    seeds, points = random.random((2, 300, 3))
    reaches = random.uniform(0, 0.15, 300)
    expected = np.linalg.norm(points[:, None] - seeds, axis=2).min(axis=1) <= reaches
    assert near_any(point_tree(seeds), points, reaches).tolist() == expected.tolist()


def test_finer_pieces_prove_a_narrower_gap():
    scene = scene_of(plate=block((-99, -99, -10), (99, 99, 0)), disc=block((-50, -50, 2), (50, 50, 12)))
    mechanism = jointed(scene, turn=hinge("plate", "disc", (0, 0, 0), "z", (0, 0.1)))
    shapes = {body.name: [Hull(body.parts[0].mesh.vertices)] for body in scene.bodies}
    effort = ProofEffort(margin_m=0.0, apart_cells=2_000_000, poses=0)

    def proven(pieces):
        analysis = PairAnalysis(scene, mechanism, shapes, replace(effort, pieces=pieces))
        return analysis._never_meet(*analysis._links.values(), analysis._chain("plate", "disc"))

    assert (proven(effort.pieces), proven(4 * effort.pieces)) == (False, True)
