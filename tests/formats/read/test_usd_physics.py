import numpy as np
import pytest
from numpy.testing import assert_allclose
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics
from scipy.spatial.transform import Rotation

from afb_dag.formats.usd.read.reader import read_stage
from afb_dag.physics.articulation.kinematics import body_poses, joint_frames
from afb_dag.physics.mass.inertia import combine
from tests.formats.read.model_files import bodies, bounds, codes, joints, said


@pytest.fixture
def stage():
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    UsdGeom.SetStageUpAxis(stage, "Z")
    return stage


def add_body(stage, name, position=(0, 0, 0), turn_deg=0, scale=(1, 1, 1), rigid=True):
    cube = UsdGeom.Cube.Define(stage, f"/{name}")
    cube.AddTranslateOp().Set(position)
    cube.AddRotateZOp().Set(turn_deg)
    cube.AddScaleOp().Set(scale)
    UsdPhysics.CollisionAPI.Apply(cube.GetPrim())
    if rigid:
        UsdPhysics.RigidBodyAPI.Apply(cube.GetPrim())
    return cube.GetPrim()


def add_joint(stage, kind, name, first, second, **values):
    prim = stage.DefinePrim(f"/{name}", f"Physics{kind}Joint")
    for side, body in enumerate((first, second)):
        prim.GetRelationship(f"physics:body{side}").SetTargets([f"/{body}"] if body else [])
    for key, value in values.items():
        prim.GetAttribute(f"physics:{key}").Set(value)
    return prim


def put(prim, **values):
    for key, value in values.items():
        prim.CreateAttribute(key.replace("__", ":"), Sdf.ValueTypeNames.Float).Set(value)


def scene_of(stage):
    return read_stage(stage).scene


def test_angles_are_degrees_and_angular_gains_are_per_degree(stage):
    add_body(stage, "a"), add_body(stage, "b"), add_body(stage, "c")
    hinge = add_joint(stage, "Revolute", "hinge", "a", "b", axis="Y", lowerLimit=-90, upperLimit=45)
    slide = add_joint(stage, "Prismatic", "slide", "b", "c", lowerLimit=2, upperLimit=1)
    for prim, instance in ((hinge, "angular"), (slide, "linear")):
        drive = UsdPhysics.DriveAPI.Apply(prim, instance)
        drive.CreateStiffnessAttr(2), drive.CreateDampingAttr(1), drive.CreateTargetPositionAttr(30)
        put(prim, newton__damping=1, newton__friction=3)
    turning, sliding = joints(scene_of(stage)).values()
    assert_allclose([*turning.limits, *turning.axis], [-np.pi / 2, np.pi / 4, 0, 1, 0])
    # One degree from its target, the drive gives the stored stiffness.
    assert turning.drive.stiffness * np.radians(1) == pytest.approx(2)
    assert (turning.drive.target, turning.damping, turning.friction) == pytest.approx((np.pi / 6, 180 / np.pi, 3))
    assert (sliding.limits, sliding.drive.stiffness, sliding.drive.target, sliding.damping) == ((2, 1), 2, 30, 1)


@pytest.mark.parametrize("seed", range(3))
def test_joint_frames_on_scaled_bodies_agree_with_the_usd_physics_parser(stage, seed):
    rng = np.random.default_rng(seed)
    frames = {}
    for side, name in enumerate("ab"):
        add_body(stage, name, tuple(rng.normal(size=3)), rng.uniform(0, 360), tuple(rng.uniform(0.5, 2, 3)))
        frames[f"localPos{side}"] = tuple(rng.normal(size=3))
        frames[f"localRot{side}"] = Gf.Quatf(*Rotation.random(rng=rng).as_quat(scalar_first=True))
    add_joint(stage, "Fixed", "weld", "a", "b", **frames)
    parsed = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"])[UsdPhysics.ObjectType.FixedJoint][1][0]
    weld = joints(scene_of(stage))["weld"]
    for side, ours in enumerate((weld.parent_from_joint, weld.child_from_joint)):
        assert_allclose(ours[:3, 3], getattr(parsed, f"localPose{side}Position"), atol=1e-5)
        assert_allclose(ours[:3, :3].T, Gf.Matrix3f(getattr(parsed, f"localPose{side}Orientation")), atol=1e-5)


def test_a_pose_part_way_through_the_motion_becomes_zero_and_a_gap_stays(stage):
    add_body(stage, "a"), add_body(stage, "b", (0.1, 0, 0), turn_deg=200), add_body(stage, "c", (0.5, 0.2, 0))
    add_joint(stage, "Revolute", "hinge", "a", "b", axis="Z", lowerLimit=0, upperLimit=270)
    add_joint(stage, "Prismatic", "slide", "a", "c", lowerLimit=0, upperLimit=1)
    scene = scene_of(stage)
    hinge, slide = joints(scene).values()
    assert_allclose([np.degrees(hinge.limits), slide.limits], [[-200, 70], [-0.5, 0.5]])
    for joint, gap in ((hinge, [0.1, 0, 0]), (slide, [0, 0.2, 0])):
        on_parent, on_child = joint_frames(scene, joint)
        assert_allclose((on_child - on_parent)[:3], np.column_stack([np.zeros((3, 3)), gap]), atol=1e-12)


def test_a_slide_beyond_its_limits_keeps_its_anchors_apart(stage):
    add_body(stage, "a"), add_body(stage, "b", (-0.1, 0, 0))
    add_joint(stage, "Prismatic", "slide", "a", "b", lowerLimit=0, upperLimit=1)
    scene = scene_of(stage)
    on_parent, on_child = joint_frames(scene, joints(scene)["slide"])
    assert joints(scene)["slide"].limits == (0, 1) and (on_child - on_parent)[0, 3] == pytest.approx(-0.1)


def test_a_joint_written_from_child_to_world_keeps_the_meaning_of_its_coordinate(stage):
    add_body(stage, "a")
    add_joint(stage, "Prismatic", "slide", "a", None, lowerLimit=0, upperLimit=1)
    scene = scene_of(stage)
    assert (joints(scene)["slide"].parent, joints(scene)["slide"].limits) == (None, (0, 1))
    assert body_poses(scene, scene.mechanism, {"slide": 1.0})["a"][0, 3] == -1


def test_a_fixed_base_without_a_frame_on_the_world_is_held_where_it_stands(stage):
    add_body(stage, "a", (1, 2, 3))
    add_joint(stage, "Fixed", "root", None, "a")
    assert_allclose(joints(scene_of(stage))["root"].parent_from_joint[:3, 3], [1, 2, 3])


@pytest.mark.parametrize(
    ("free", "names"), [([], ["j"]), (["rotY"], ["j"]), (["transX", "rotZ"], ["j_transX", "j_rotZ"])]
)
def test_a_generic_joint_has_a_joint_for_each_free_axis(stage, free, names):
    add_body(stage, "a"), add_body(stage, "b")
    prim = add_joint(stage, "", "j", "a", "b")
    for axis in {"transX", "transY", "transZ", "rotX", "rotY", "rotZ"} - set(free):
        limit = UsdPhysics.LimitAPI.Apply(prim, axis)
        limit.CreateLowAttr(1), limit.CreateHighAttr(-1)
    found = joints(scene_of(stage))
    assert list(found) == names
    assert [joint.kind for joint in found.values()] == (
        [{"r": "revolute", "t": "prismatic"}[x[0]] for x in free] or ["fixed"]
    )


def test_the_excluded_joint_of_a_ring_becomes_the_loop(stage):
    for name in "abc":
        add_body(stage, name)
    add_joint(
        stage, "Spherical", "ring", "a", "c", excludeFromArticulation=True, localPos0=(1, 0, 0), localPos1=(1, 0, 0)
    )
    add_joint(stage, "Revolute", "bc", "b", "c"), add_joint(stage, "Revolute", "ab", "a", "b")
    scene = scene_of(stage)
    (loop,) = scene.mechanism.loops
    assert list(joints(scene)) == ["ab", "bc"] and not scene.findings
    assert (loop.name, loop.bodies, loop.anchor_m.tolist()) == ("ring", ("a", "c"), [1, 0, 0])


def test_a_physx_mimic_joint(stage):
    for name in "abc":
        add_body(stage, name)
    add_joint(stage, "Revolute", "lead", "a", "b")
    follower = add_joint(stage, "Prismatic", "follow", "a", "c")
    follower.CreateRelationship("physxMimicJoint:rotX:referenceJoint").SetTargets(["/lead"])
    put(follower, physxMimicJoint__rotX__gearing=-0.5)
    scene = scene_of(stage)
    assert body_poses(scene, scene.mechanism, {"lead": np.radians(2)})["c"][0, 3] == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "second", "values", "code"),
    [
        ("Distance", "b", {}, "not_represented"),
        ("Fixed", "b", {"breakForce": 10}, "not_represented"),
        ("Fixed", "b", {"jointEnabled": False}, "not_represented"),
        ("Spherical", "b", {}, "joint_split"),
        ("Fixed", "gone", {}, "joint_body_missing"),
        ("Fixed", "a", {}, "joint_same_body"),
        ("Fixed", "b", {"localRot0": Gf.Quatf(2, 0, 0, 0)}, "rotation_not_unit"),
    ],
)
def test_what_the_records_cannot_hold_is_reported(stage, kind, second, values, code):
    add_body(stage, "a"), add_body(stage, "b")
    add_joint(stage, kind, "j", "a", second, **values)
    assert codes(scene_of(stage)) == {code}


def test_scale_moves_the_centre_and_leaves_the_stated_inertia(stage):
    UsdPhysics.SetStageKilogramsPerUnit(stage, 0.001)
    api = UsdPhysics.MassAPI.Apply(add_body(stage, "a", (5, 0, 0), scale=(2, 3, 4)))
    api.CreateMassAttr(2000), api.CreateCenterOfMassAttr((1, 1, 1)), api.CreateDiagonalInertiaAttr((1000, 2000, 9000))
    api.CreatePrincipalAxesAttr(Gf.Quatf(Gf.Rotation((0, 0, 1), 30).GetQuat()))
    body = scene_of(stage).bodies[0]
    turn = Rotation.from_euler("z", 30, degrees=True).as_matrix()
    assert_allclose([body.inertial.mass_kg, *body.inertial.centre_m], [2, 2, 3, 4])
    assert_allclose(body.inertial.inertia_kg_m2, turn @ np.diag([1, 2, 9]) @ turn.T, atol=1e-6)
    assert_allclose([*body.colliders[0].size_m, np.linalg.det(body.item_from_body)], [2, 3, 4, 1])


def test_a_mass_alone_is_kept_and_so_is_a_density(stage):
    UsdPhysics.MassAPI.Apply(add_body(stage, "a")).CreateMassAttr(3)
    UsdPhysics.MassAPI.Apply(add_body(stage, "b")).CreateDensityAttr(500)
    found = bodies(scene_of(stage))
    assert found["a"].inertial.mass_kg == 3 and not found["a"].inertial.inertia_kg_m2.any()
    assert found["b"].inertial.mass_kg == pytest.approx(4000)


def test_static_geometry_is_a_fixed_body_and_the_ground_is_left_out(stage):
    (
        add_body(stage, "post", rigid=False),
        add_body(stage, "gate"),
        add_body(stage, "GroundPlane", scale=(50, 50, 1), rigid=False),
    )
    add_joint(stage, "Revolute", "hinge", "post", "gate")
    scene = scene_of(stage)
    assert [(joint.parent, joint.child) for joint in scene.mechanism.joints] == [(None, "post"), ("post", "gate")]
    assert bounds(scene).max() == 1 and "/GroundPlane" in said(scene)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_filter_on_one_collider_holds_for_that_one_alone(stage, hidden):
    arm, _ = add_body(stage, "arm"), add_body(stage, "other", (0, 0, 5))
    stop = add_body(stage, "arm/stop", (1.1, 0, 0), scale=(0.1, 0.1, 0.1), rigid=False)
    UsdPhysics.FilteredPairsAPI.Apply(stop).CreateFilteredPairsRel().SetTargets(["/other"])
    stated = UsdPhysics.MassAPI.Apply(arm)
    stated.CreateMassAttr(8)
    stated.CreateCenterOfMassAttr((0, 0, 0))
    stated.CreateDiagonalInertiaAttr((5, 6, 7))
    if hidden:
        UsdGeom.Imageable(stop).MakeInvisible()
    scene = scene_of(stage)
    assert ("not_represented" in codes(scene)) == hidden
    assert scene.mechanism.filtered_pairs == (() if hidden else (("arm_stop", "other"),))
    assert [(joint.parent, joint.kind) for joint in scene.mechanism.joints] == [("arm", "fixed")] * (not hidden)
    whole = combine([body.inertial for body in scene.bodies if body.inertial])
    assert_allclose([whole.mass_kg, *whole.centre_m], [8, 0, 0, 0], atol=1e-12)
    assert_allclose(whole.inertia_kg_m2, np.diag([5, 6, 7]), atol=1e-12)


def test_contact_filters(stage):
    prims = [add_body(stage, name) for name in "abcd"]
    UsdPhysics.FilteredPairsAPI.Apply(prims[1]).CreateFilteredPairsRel().SetTargets(["/a"])
    group = UsdPhysics.CollisionGroup.Define(stage, "/group")
    group.GetCollidersCollectionAPI().CreateIncludesRel().SetTargets(["/c", "/d"])
    group.CreateFilteredGroupsRel().SetTargets(["/group"])
    assert scene_of(stage).mechanism.filtered_pairs == (("a", "b"), ("c", "d"))
