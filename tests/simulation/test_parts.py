"""Parts of a saved model and the softness of its constraints, with MuJoCo itself as the second method."""

import mujoco
import numpy as np
import pytest

from afb_dag.model.exports import MjcfModel
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.parts import with_joints_locked
from afb_dag.simulation.softness import Softness

NAMES = ("a", "b", "c")
WRIST = """<mujoco model="m"><compiler angle="radian"/><worldbody><body name="hand" pos=".1 .2 .3" quat=".8 0 .6 0">
<joint name="a" pos=".1 0 0" axis="0 0 1"/><joint name="b" pos="0 .1 0" axis=".6 .8 0" ref=".3"/>
<joint name="c" type="slide" pos="0 0 0" axis="0 1 0"/><geom size=".1"/></body></worldbody>
<tendon><fixed name="t"><joint joint="a" coef="1"/><joint joint="b" coef="1"/></fixed></tendon>
<actuator><motor tendon="t"/><motor joint="c"/></actuator><sensor><jointpos joint="b"/></sensor>
<keyframe><key qpos="0 0 0"/></keyframe></mujoco>"""


@pytest.mark.parametrize("free", ["", "a", "b", "c", "ab", "ac", "bc"])
def test_any_of_a_bodys_joints_can_be_locked(free):
    saved = MjcfModel(WRIST, {"hand": "hand"}, dict(zip(NAMES, NAMES, strict=True)), joint_zeros={"b": 0.3})
    positions = dict(zip(NAMES, np.random.default_rng(0).uniform(-1, 1, 3), strict=True))
    whole = MujocoWorld(saved)
    part = MujocoWorld(with_joints_locked(saved, list(free), positions))
    for world in (whole, part):
        world.isolate(positions)
    np.testing.assert_allclose(part.poses(), whole.poses(), atol=1e-10)
    assert part.model.nu == ("c" in free) + ("a" in free or "b" in free)


@pytest.mark.parametrize("solref", [(0.02, 1), (0.08, 1), (0.02, 0.5), (-1000, -60)])
def test_softness_predicts_how_far_a_stop_gives_and_how_fast_friction_creeps(solref):
    values = " ".join(map(str, solref))
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><worldbody><body><joint type="slide" range="0 1" solreflimit="{values}" solimplimit=".9 .9"/>
        <geom size=".1" mass="3"/></body><body pos="1 0 0"><geom size=".1" mass="3"/>
        <joint type="slide" frictionloss="99" solreffriction="{values}"/></body></worldbody></mujoco>"""
    )
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, nstep=1000)
    stop = Softness.of(model.jnt_solref[0], model.jnt_solimp[0], model.opt.timestep)
    friction = Softness.of(model.dof_solref[1], model.dof_solimp[1], model.opt.timestep)
    assert (-data.qpos[0], -data.qvel[1]) == pytest.approx((stop.give(), friction.creep(9.81)), rel=0.01)
