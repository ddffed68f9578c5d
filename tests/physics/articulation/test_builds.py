"""The example items, through whole builds."""

import json
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest

import afb_dag
from tests.libraries import edit

EXAMPLES = Path(__file__).resolve().parents[3] / "data_catalog"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jointed")
    for name in ("drawer", "lidded_box"):
        shutil.copytree(EXAMPLES / name, folder / name)
    shutil.copytree(EXAMPLES / "lidded_box", folder / "flipped")
    edit(folder / "flipped" / "item.yaml", "axis: -x", "axis: x")
    return folder


@pytest.fixture(scope="module")
def items(library):
    return {item.name: item for item in afb_dag.build(library, jobs=1).items}


@pytest.mark.parametrize("name", ["drawer", "lidded_box"])
def test_an_example_is_a_draft_with_its_joints_proven(items, name):
    assert items[name].status == "draft"
    evidence = json.loads((Path(items[name].usd).parent / "evidence" / "joint_validation.json").read_text())["evidence"]
    assert max(evidence["usd_kinematics_error_m"], evidence["mjcf_kinematics_error_m"]) < 1e-6
    assert {"start", "travel", "limit", "passive"} <= {trial["kind"] for trial in evidence["trials"]}
    assert not evidence["sweep"]["collider_contacts"]


def test_a_flipped_axis_fails_with_a_package_to_inspect(items):
    assert items["flipped"].status == "failed"
    assert Path(items["flipped"].usd).exists()
    assert any("axis is probably flipped" in finding.message for finding in items["flipped"].findings)


def test_a_cube_stays_in_the_drawer_as_it_is_pulled_out(items):
    spec = mujoco.MjSpec.from_file(str(items["drawer"].mjcf))
    cube = spec.worldbody.add_body(name="cube", pos=(0, -0.05, 0.04))
    cube.add_freejoint()
    cube.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.015] * 3)
    model = spec.compile()
    data = mujoco.MjData(model)
    data.joint("slide").qfrc_applied = 3.5
    mujoco.mj_step(model, data, nstep=1500)
    assert data.joint("slide").qpos[0] == pytest.approx(0.22, abs=1e-3)
    assert data.body("cube").xpos == pytest.approx(np.array([0, -0.27, 0.033]), abs=0.01)
