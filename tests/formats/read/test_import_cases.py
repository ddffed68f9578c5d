"""Models that an import could strip or misread, each with its right result."""

import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest

import afb_dag

CASES = Path(__file__).parents[2] / "cases/import"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    library = shutil.copytree(CASES, tmp_path_factory.mktemp("import") / "library")
    return library, {item.name: item for item in afb_dag.build(library, jobs=1).items}


def loaded(built, name, qpos=None, qvel=0.0):
    model = mujoco.MjModel.from_xml_path(str(next(built[0].rglob(f"mjcf/{name}.xml"))))
    data = mujoco.MjData(model)
    data.qpos[:] = model.qpos0 if qpos is None else qpos
    data.qvel[:] = qvel
    mujoco.mj_forward(model, data)
    return model, data


def losses(built, name):
    return " ".join(one.message for one in built[1][name].findings if one.code == "not_represented")


def test_each_is_a_draft_whose_scenarios_pass(built):
    for item in built[1].values():
        assert item.status == "draft", item.findings
        assert item.figures["scenarios_failed"] == 0


@pytest.mark.parametrize(
    ("name", "angle", "rate", "torque_nm"),
    [
        ("mjcf-actuator-armature", 0, 1, -2),
        ("mjcf-spring-clamped", 0.5, 0, -5),
        ("mjcf-one-way-force", 0.4, 0, -0.1),
        ("mjcf-pid", 0.5, 0, -2.5),
    ],
)
def test_torque(built, name, angle, rate, torque_nm):
    data = loaded(built, name, angle, rate)[1]
    assert data.qfrc_actuator + data.qfrc_passive == pytest.approx(torque_nm)


def test_an_actuators_armature_and_control_range_stay(built):
    assert 1 / loaded(built, "mjcf-actuator-armature")[0].dof_invweight0 == pytest.approx(0.05045)
    assert loaded(built, "mjcf-one-way-force")[0].actuator_ctrlrange.tolist() == [[-0.2, 0.2]]


def test_the_arm_is_whole(built):
    model = loaded(built, "mjcf-arm")[0]
    assert (model.nu, model.nsite, model.nsensor, model.ncam, model.opt.timestep) == (2, 1, 3, 1, 0.001)
    assert model.key("home").ctrl.tolist() == [0.3, 0]
    assert model.body_gravcomp[model.body("l2").id] == 1
    assert [1.5, 0.05, 0.001] in model.geom_friction.tolist()


def test_rare_attributes_are_kept_or_named(built):
    model = loaded(built, "mjcf-silent-drops")[0]
    assert (model.jnt_margin, model.jnt_stiffness, model.geom_adhesion.max()) == (0.1, 2, 5)
    assert model.geom_surfacevel.max() == 0.2
    assert all(word in losses(built, "usd-mjc-physics") for word in ("mjc:stiffness", "servo", "couple"))


@pytest.mark.parametrize(
    ("name", "mass_kg", "centre_x_m"),
    [
        ("mjcf-geom-masses", 1.08, 0.15 / 1.08),
        ("usd-collider-masses", 1.08, 0.15 / 1.08),
        ("mjcf-density", 1.872, 0),
        ("urdf-inertia-link", 5, 0),
    ],
)
def test_mass(built, name, mass_kg, centre_x_m):
    model, data = loaded(built, name)
    assert model.body_subtreemass[0] == pytest.approx(mass_kg, rel=1e-5)
    assert data.subtree_com[0, 0] == pytest.approx(centre_x_m, abs=1e-6)


def test_the_start_pose_meets_the_mimic(built):
    model, data = loaded(built, "urdf-mimic-offset")
    assert data.joint("jb").qpos == pytest.approx(0.8)
    assert np.arctan2(*data.body("b").xmat[[3, 0]]) == pytest.approx(0.8)
    assert model.joint("jb").range == pytest.approx([-1.5, 1.5])
    assert data.efc_pos == pytest.approx(0)


def test_a_filter_on_one_collider_is_not_widened(built):
    model = loaded(built, "usd-filter-widened")[0]
    assert (model.body("arm").id << 16) + model.body("arm2").id not in model.exclude_signature
    assert (model.body("arm_stop").id << 16) + model.body("arm2").id in model.exclude_signature
    assert model.body("arm").subtreemass == pytest.approx(0.1)
    assert not losses(built, "usd-filter-widened")


def test_cone_limits_follow_the_schema(built):
    model = loaded(built, "usd-cone-axes")[0]
    assert np.degrees([model.joint("j_z").range[1], model.joint("j_y").range[1]]) == pytest.approx([60, 5])


def test_a_quaternion_turns_the_link(built):
    figures = built[1]["urdf-quat"].figures
    assert [figures[f"size_{axis}_m"] for axis in "xyz"] == pytest.approx([0.1, 0.1, 0.32])
