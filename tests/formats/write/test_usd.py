"""The USD layers, read as a consumer reads them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade, UsdValidation

from afb_dag.geometry.convex import convex_mesh
from afb_dag.model.scene import Body, Part
from afb_dag.model.settings.about import About
from afb_dag.model.shapes import Primitive
from tests.formats.write.items import EVERYTHING, block, box, box_body, claim, item_of, jar, machine


def parsed(stage, kind):
    found = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, [stage.GetDefaultPrim().GetPath()])
    return dict(zip(map(str, found[kind][0]), found[kind][1], strict=True)) if kind in found else {}


def prims_with(stage, schema):
    return [prim.GetName() for prim in stage.Traverse() if prim.HasAPI(schema) or prim.IsA(schema)]


def test_every_layer_states_the_units(build):
    for path in build(jar()).folder.rglob("*.usda"):
        stage = Usd.Stage.Open(str(path))
        assert (UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage)) == (1, "Z"), path.name


def test_angles_are_in_degrees_and_angular_gains_per_degree(build):
    stage = build(machine()).stage()
    hinge = parsed(stage, UsdPhysics.ObjectType.RevoluteJoint)["/machine/Joints/hinge"]
    assert (hinge.limit.lower, hinge.limit.upper) == pytest.approx((-11.459156, 85.943669))
    # An error of one radian must give the record's 2 N m.
    assert hinge.drive.stiffness * math.degrees(1) == pytest.approx(2.0)
    assert hinge.drive.damping * math.degrees(1) == pytest.approx(0.3)
    assert (hinge.drive.targetPosition, hinge.drive.forceLimit) == pytest.approx((math.degrees(0.5), 9.0))
    slide = parsed(stage, UsdPhysics.ObjectType.PrismaticJoint)["/machine/Joints/slide"]
    assert (slide.drive.stiffness, slide.limit.upper, slide.drive.acceleration) == pytest.approx((100, 0.1, True))


@pytest.mark.parametrize(("fixed", "root"), [(False, "/machine/Bodies/base"), (True, "/machine/Joints/mount")])
def test_the_parser_finds_the_base_as_the_articulation_root(build, fixed, root):
    (articulation,) = parsed(build(machine(fixed=fixed)).stage(), UsdPhysics.ObjectType.Articulation).values()
    assert list(map(str, articulation.rootPrims)) == [root]


def test_the_parser_finds_a_material_on_every_shape(build):
    stage = build(jar()).stage()
    for kind in ("MeshShape", "CubeShape", "SphereShape", "CylinderShape", "CapsuleShape"):
        shape, *_ = parsed(stage, getattr(UsdPhysics.ObjectType, kind)).values()
        assert list(map(str, shape.materials)) == ["/jar/PhysicsMaterials/jar"]
        assert str(shape.rigidBody) == "/jar/Bodies/jar"


def test_every_extent_is_the_computed_one(build):
    stage = build(jar()).stage()
    shapes = [UsdGeom.Boundable(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Boundable)]
    assert len(shapes) == 8
    for shape in shapes:
        computed = UsdGeom.Boundable.ComputeExtentFromPlugins(shape, Usd.TimeCode.Default())
        assert shape.GetExtentAttr().Get() == computed, shape.GetPath()


def test_muting_the_proposals_leaves_no_unapproved_value(build):
    stage = build(replace(machine(), grasps=(replace(jar().grasps[0], body="lid"),))).stage(muted=True)
    for schema in (UsdPhysics.RigidBodyAPI, UsdPhysics.MassAPI, UsdPhysics.MaterialAPI, UsdPhysics.ArticulationRootAPI):
        assert prims_with(stage, schema) == []
    assert prims_with(stage, UsdPhysics.Joint) == prims_with(stage, UsdGeom.BasisCurves) == []
    assert len(prims_with(stage, UsdPhysics.CollisionAPI)) == 5


@pytest.mark.parametrize("approved", [(), ("mass",), ("mass", "joint:hinge"), ("contact", "mass:wheel", "joint:spin")])
def test_what_remains_without_the_proposals_is_valid(build, approved):
    built = build(replace(machine(), approved=approved))
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    assert built.status == "draft"
    assert [error.GetMessage() for error in context.Validate(built.stage(muted=True))] == []


def test_each_approval_moves_just_its_own_values(build):
    stage = build(replace(machine(), approved=("mass:lid", "mass:base", "contact:knob", "joint:hinge"))).stage(True)
    assert prims_with(stage, UsdPhysics.RigidBodyAPI) == ["base", "lid"]
    assert prims_with(stage, UsdPhysics.MaterialAPI) == ["knob"]
    assert prims_with(stage, UsdPhysics.Joint) == ["hinge"]


@pytest.mark.parametrize("item", [jar(), machine()], ids=["jar", "machine"])
def test_a_released_package_has_no_proposals(build, item):
    built = build(replace(item, approved=EVERYTHING))
    assert built.status == "released"
    assert not (built.folder / "layers/proposals.usda").exists()
    assert "proposals" not in built.usd.read_text()


def test_configurations_are_variants_and_each_has_its_own_approval(build):
    built = build(replace(jar(), approved=("mass:body", "mass:body@weighted")))

    def masses(stage):
        variants, body = stage.GetDefaultPrim().GetVariantSet("configuration"), "/jar/Bodies/jar"
        assert variants.GetVariantSelection() == "default"
        stage.SetEditTarget(stage.GetSessionLayer())
        for name in variants.GetVariantNames():
            variants.SetVariantSelection(name)
            mass = stage.GetPrimAtPath(body).GetAttribute("physics:mass").Get()
            yield name, mass and round(mass, 6), stage.GetPrimAtPath(body).HasAttribute("afb:excludedClaim")

    assert set(masses(built.stage())) == {("default", 0.5, False), ("weighted", 0.8, False), ("half_full", 0.7, True)}
    assert [name for name, mass, _ in masses(built.stage(muted=True)) if mass is None] == ["half_full"]


def test_a_shape_takes_the_contact_values_of_its_nearest_part(build):
    parts = Part("head", convex_mesh(box(at=(0.1, 0, 0)))), Part("grip", convex_mesh(box()))
    item = item_of("tool", [Body("body", parts)])
    rubber = replace(
        item.materials.bodies["body"], static_friction=1.1, dynamic_friction=0.9, claim=claim("contact", "part/grip")
    )
    built = build(replace(item, materials=replace(item.materials, parts={"grip": rubber})))
    stage, model = built.stage(), built.model()
    colliders = stage.GetPrimAtPath("/tool/Bodies/tool/Colliders").GetChildren()
    bound = [UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("physics")[0].GetPrim() for prim in colliders]
    assert [prim.GetAttribute("physics:staticFriction").Get() for prim in bound] == pytest.approx([0.4, 1.1])
    assert [model.geom(f"tool.hull_{index}").friction[0] for index in (0, 1)] == [0.3, 0.9]


def test_only_grasps_that_passed_become_curves_and_sites(build):
    built, grasp = build(jar()), jar().grasps[0]
    stage = built.stage()
    assert prims_with(stage, UsdGeom.BasisCurves) == ["grasp_identifier_side"]
    curve = UsdGeom.BasisCurves.Get(stage, "/jar/Bodies/jar/grasp_identifier_side")
    world = curve.ComputeLocalToWorldTransform(Usd.TimeCode.Default())
    ends = np.array([world.Transform(point) for point in curve.GetPointsAttr().Get()])
    assert ends[1] - ends[0] == pytest.approx(grasp.width_m * grasp.body_from_grasp[:3, 1], abs=1e-7)
    assert built.model().nsite == 1
    assert built.model().site("jar.side").pos == pytest.approx(ends.mean(axis=0), abs=1e-7)


def test_uvs_and_colours_come_back_corner_for_corner_from_the_binary_layer(build):
    mesh, rng = convex_mesh(Primitive("sphere", (0.05,), np.eye(4))), np.random.default_rng(0)
    uvs, colours = (rng.integers(0, 9, (len(mesh.faces), 3, n)).astype(np.float32) / 8 for n in (2, 4))
    built = build(item_of("ball", [Body("body", (Part("skin", mesh, uvs=uvs, colours=colours),))]))
    stage = built.stage()
    primvars = UsdGeom.PrimvarsAPI(stage.GetPrimAtPath("/ball/Bodies/ball/Visuals/skin"))
    for name, values in {"st": uvs, "displayColor": colours[..., :3], "displayOpacity": colours[..., 3]}.items():
        assert np.array_equal(np.ravel(primvars.GetPrimvar(name).ComputeFlattened()), values.ravel())
    assert (built.folder / "layers/geo.usda").stat().st_size < 2000 < (built.folder / "layers/geo.usdc").stat().st_size


def test_the_owners_facts_stay_text_and_a_mass_waits_for_approval(build):
    text = 'Zoë "the maker" \\ @x@ <b>\n)}'
    about = About(author=text, category=text, wikidata="Q81727", forward=(0, -2, 0), date="2026-03-01")
    built = build(block(), about=about)
    stage = built.stage()
    facts = stage.GetRootLayer().customLayerData["SimReady_Metadata"]
    assert (facts["author"], facts["usd_date_generated"]) == (text, "2026-03-01")
    assert list(stage.GetDefaultPrim().GetAttribute("semantics:labels:class").Get()) == [text]
    assert stage.GetDefaultPrim().GetAttribute("simready:assetFrame:forwardDirection").Get() == (0, -1, 0)
    assert 'semantics:labels:material = ["abs"]' in (built.folder / "layers/sem.usda").read_text()
    assert (built.folder / ".thumbs/256x256/block.usda.png").exists()
    assert "mass" not in facts
    approved = build(replace(block("weighed"), approved=("mass",))).stage()
    assert approved.GetRootLayer().customLayerData["SimReady_Metadata"]["mass"] == 0.5


def test_bodies_may_be_named_like_our_scopes(build):
    built = build(item_of("kit", [box_body(name) for name in ("Looks", "Joints", "world", "kit")]))
    assert (built.status, built.findings) == ("draft", ())
