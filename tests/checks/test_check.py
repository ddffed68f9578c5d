import json
from pathlib import Path

import mujoco
import numpy as np
import pytest
from pxr import Gf, Usd, UsdPhysics
from typer.testing import CliRunner

import afb_dag
from afb_dag.checks.inspection.judge import check
from afb_dag.checks.inspection.load_usd import load_usd
from afb_dag.cli.main import make_app
from afb_dag.model.errors import UsageError
from tests.checks.models import WRITERS, Box, write_mjcf, write_urdf, write_usd
from tests.formats.read.model_files import WEDGE_OBJ, mjcf, urdf, usda, write

FAULTS = {
    "impossible inertia": (Box(moments=(0.0003, 0.0003, 0.0027)), {"inertia_triangle"}),
    "inertia in g mm2": (Box(moments=(1.35e6, 1.35e6, 2.66e6)), {"inertia_too_large"}),
    "centre 5 m away": (Box(centre=(5.0, 0.0, 0.0)), {"centre_outside_hull"}),
    "300 tonnes": (Box(mass=3e5), {"density_too_high"}),
    "reversed limits": (Box(limits=(0.0, -1.5)), {"joint_limits_reversed"}),
    "flipped axis": (Box(limits=(0.0, 1.5)), {"joint_collision"}),
    "anchors 10 cm apart": (Box(anchor_shift=(0.0, 0.0, 0.1)), {"joint_anchors_apart", "joint_detached"}),
    "collider 1 m away": (Box(collider_shift=(1.0, 0.0, 0.0)), {"collider_misplaced"}),
}


def found(report, severity):
    return {finding.code for finding in report.findings if finding.severity == severity}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_sound_model_passes_every_check(tmp_path, writer):
    report = check(writer(tmp_path, Box()))
    assert [result.status for result in report.checks] == ["passed"] * 5
    assert not report.findings
    assert [body.mass_kg for body in report.bodies] == pytest.approx([2, 0.4])
    assert report.size_m == pytest.approx((0.2, 0.2, 0.12))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught_and_placed(tmp_path, writer, fault):
    box, expected = FAULTS[fault]
    report = check(writer(tmp_path, box))
    errors = [finding for finding in report.findings if finding.severity == "error" and finding.code in expected]
    assert not report.passed and errors
    assert errors[0].place in ("lid", "hinge")
    assert not any("item.yaml" in finding.remedy or "`" in finding.remedy for finding in report.findings)


def test_a_visual_mesh_left_in_millimetres_fails(tmp_path):
    write(tmp_path / "wedge.obj", WEDGE_OBJ)
    shapes = """<visual><geometry><mesh filename="wedge.obj" scale="1000 1000 1000"/></geometry></visual>
    <collision><geometry><mesh filename="wedge.obj"/></geometry></collision>"""
    assert found(check(urdf(tmp_path, f'<link name="a">{shapes}</link>')), "error") == {"collider_misplaced"}


def test_flat_and_hairline_colliders_do_not_stop_the_checks(tmp_path):
    write(tmp_path / "sheet.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    shapes = '<mesh filename="sheet.obj"/>', '<box size="1 1 1e-12"/>'
    links = "".join(
        f'<link name="l{n}"><collision><geometry>{s}</geometry></collision></link>' for n, s in enumerate(shapes)
    )
    hinge = '<joint name="j" type="continuous"><parent link="l0"/><child link="l1"/><axis xyz="0 0 1"/></joint>'
    report = check(urdf(tmp_path, links + hinge))
    assert report.checks[-1].status == "passed" and "collider_flat" in found(report, "warning")


def test_a_stage_in_the_wrong_unit_is_reported_and_not_swept(tmp_path):
    path = write_usd(tmp_path, Box())
    path.write_text(path.read_text().replace("metersPerUnit = 1.0", "metersPerUnit = 1000"))
    report = check(path)
    assert "implausible_size" in found(report, "warning") and report.checks[-1].status == "not_run"


def test_a_small_breach_is_only_a_warning(tmp_path):
    report = check(write_urdf(tmp_path, Box(centre=(0.0, -0.1, 0.03), limits=(-6.0, 0.0))))
    assert report.passed and {"centre_outside_hull", "joint_collision"} <= found(report, "warning")


def test_balanceinertia_does_not_hide_an_impossible_tensor(tmp_path):
    path = write_mjcf(tmp_path, FAULTS["impossible inertia"][0])
    assert found(check(path), "error") == {"engine_refuses", "inertia_triangle"}
    path.write_text(path.read_text().replace("<compiler", '<compiler balanceinertia="true"'))
    assert found(check(path), "error") == {"inertia_triangle"}


@pytest.mark.parametrize(
    ("visual", "collider", "errors", "warnings"),
    [
        ("", "", {"visual_mass_counted"}, set()),
        ("", 'mass="0.1"', {"visual_mass_counted"}, set()),
        ("", 'mass="2"', set(), {"visual_mass_counted"}),
        ('mass="0"', "", set(), {"mass_left_to_engine"}),
        ('mass="0"', 'mass="1"', set(), set()),
        ("", 'pos="0.05 0.09 0.14"', set(), {"mass_left_to_engine"}),
        ('density="600"', 'density="0"', set(), set()),
    ],
)
def test_a_mass_left_to_mujoco_is_the_one_that_it_compiles(tmp_path, visual, collider, errors, warnings):
    write(tmp_path / "wedge.obj", WEDGE_OBJ)
    geoms = f"""<geom type="mesh" mesh="wedge" group="2" contype="0" conaffinity="0" {visual}/>
    <geom type="mesh" mesh="wedge" group="3" {collider}/>"""
    path = mjcf(tmp_path, f'<body name="cup">{geoms}</body>', '<asset><mesh file="wedge.obj"/></asset>')
    report = check(path)
    mass = {(finding.severity, finding.code) for finding in report.checks[1].findings}
    assert mass == {("error", code) for code in errors} | {("warning", code) for code in warnings}
    assert report.bodies[0].mass_kg == mujoco.MjModel.from_xml_path(str(path)).body("cup").mass[0]


@pytest.mark.parametrize(
    ("on_body", "on_collider"),
    [
        ("", ""),
        ("mass = 7", ""),
        ("density = 300", ""),
        ("density = 300", "density = 50"),
        ("", "mass = 2"),
        ("mass = 7", "mass = 2"),
    ],
)
def test_usd_masses_follow_the_precedence_of_usd_physics(tmp_path, on_body, on_collider):
    def cube(name, x, stated):
        return f"""def Cube "{name}" (apiSchemas = ["PhysicsCollisionAPI", "PhysicsMassAPI"]) {{
        double size = 0.1
        {stated and f"float physics:{stated}"}
        double3 xformOp:translate = ({x}, 0, 0)
        token[] xformOpOrder = ["xformOp:translate"]
        }}"""

    def describe(prim):
        shape = UsdPhysics.RigidBodyAPI.MassInformation()
        shape.volume, shape.inertia = 0.001, Gf.Matrix3f(0.1**5 / 6)
        shape.centerOfMass, shape.localRot = Gf.Vec3f(0), Gf.Quatf(1)
        shape.localPos = Gf.Vec3f(prim.GetAttribute("xformOp:translate").Get())
        return shape

    inside = "\n".join([on_body and f"float physics:{on_body}", cube("p", 0, on_collider), cube("q", 0.3, "")])
    path = usda(tmp_path, f'def Xform "a" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {{\n{inside}\n}}')
    stage = Usd.Stage.Open(str(path))
    mass, moments, centre, _ = UsdPhysics.RigidBodyAPI(stage.GetPrimAtPath("/a")).ComputeMassProperties(describe)
    subject = load_usd(path)
    ours = subject.scene.bodies[0].inertial
    assert [ours.mass_kg, *ours.centre_m] == pytest.approx([mass, *centre], rel=1e-5)
    assert np.linalg.eigvalsh(ours.inertia_kg_m2) == pytest.approx(sorted(moments), rel=1e-4)
    assert bool(subject.mass) == (not on_body)


def test_a_usd_centre_is_judged_even_where_the_inertia_is_left_to_the_engine(tmp_path):
    path = write_usd(tmp_path, Box(centre=(5.0, 0.0, 0.0), moments=(0, 0, 0)))
    assert found(check(path), "error") == {"centre_outside_hull"}


def test_a_hull_that_fills_an_opening_and_what_a_urdf_leaves_out(tmp_path):
    def shape(tag, size, x):
        return f'<{tag}><origin xyz="{x} 0 0"/><geometry><box size="{size} 1 1"/></geometry></{tag}>'

    slot = shape("visual", 0.1, -0.45) + shape("visual", 0.1, 0.45) + shape("collision", 1, 0)
    report = check(urdf(tmp_path, f'<link name="a">{slot}</link>'))
    assert found(report, "warning") == {"collider_too_fat", "collider_gap_lost", "mass_left_to_engine"}
    assert report.bodies[0].collider_excess_mm == pytest.approx(400, rel=0.05)
    report = check(
        urdf(tmp_path, f'<link name="a">{shape("visual", 1, 0)}<inertial><mass value="9"/></inertial></link>')
    )
    assert (found(report, "error"), found(report, "warning")) == ({"inertia_missing"}, {"collider_missing"})


def test_a_check_that_could_not_run_is_not_a_pass(tmp_path):
    report = check(write(tmp_path / "a.urdf", "<robot><link"))
    assert [result.status for result in report.checks] == ["failed"] + ["not_run"] * 4
    result = CliRunner().invoke(make_app(), ["check", str(usda(tmp_path, 'def Cube "a" {}'))])
    assert result.exit_code == 0 and "No physics to check" in result.output and "Passed" not in result.output


@pytest.mark.parametrize("name", ["gone.urdf", "wedge.obj", "."])
def test_a_wrong_argument_is_a_usage_error(tmp_path, name):
    write(tmp_path / "wedge.obj", WEDGE_OBJ)
    with pytest.raises(UsageError):
        check(tmp_path / name)


def test_the_command_prints_the_fault_and_sets_the_exit_code(tmp_path):
    path = str(write_usd(tmp_path, FAULTS["reversed limits"][0]))
    text, machine = (CliRunner().invoke(make_app(), ["check", path, *flags]) for flags in ([], ["--json"]))
    assert (text.exit_code, machine.exit_code) == (1, 1)
    assert all(words in text.output for words in ("FAILED   joints", "reversed limits", "Fix:", "Failed: 1 error"))
    report = json.loads(machine.stdout)
    assert (report["passed"], [finding["code"] for finding in report["findings"]]) == (False, ["joint_limits_reversed"])
    assert CliRunner().invoke(make_app(), ["check", str(write_usd(tmp_path, Box()))]).exit_code == 0


@pytest.mark.parametrize(
    "path",
    [
        "door/door.urdf",
        "microwave/furniture_sim/microwave.xml",
        "sektion_cabinet/sektion_cabinet_model/urdf/sektion_cabinet.urdf",
    ],
)
def test_sound_third_party_models_pass(corpus, path):
    assert check(corpus / "articulated" / path).passed


def test_our_own_package_passes_in_every_format(tmp_path):
    catalog = Path(__file__).parents[2] / "data_catalog"
    (item,) = afb_dag.build(catalog, out=tmp_path, only=["lidded_box"], jobs=1).items
    for path in (item.usd, item.mjcf, Path(item.usd).parent / "urdf/lidded_box.urdf"):
        report = check(path)
        assert [result.status for result in report.checks] == ["passed"] * 5
        assert not found(report, "warning")
