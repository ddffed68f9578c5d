import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from afb_dag.model.settings.joints import JointThresholds
from afb_dag.physics.articulation.dynamics import reduce_to, step_response
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.simulation.engines.in_mujoco import MujocoWorld
from afb_dag.simulation.joints.trials import joint_trials
from tests.physics.articulation.built import masses_of, model_of
from tests.physics.articulation.furniture import chest, codes, lidded_box, slider_crank

LIMITS = JointThresholds()
SERVO = {"stiffness_nm_rad": 2.0, "damping_nm_s_rad": 0.02, "target_deg": 20, "max_torque_nm": 1}
LID = {"friction_nm": 0.02, "damping_nm_s_rad": 0.003, "drive": SERVO, "latches": {"clasp": {"joint": "hinge"}}}


def trials_of(scene, mechanism, model=None):
    linkage = Linkage(scene, mechanism)
    inertials = {name: body.inertial for name, body in masses_of(scene).bodies.items()}
    return list(
        joint_trials(MujocoWorld(model or model_of(scene, mechanism)), linkage, inertials, linkage.ranges, LIMITS)
    )


@pytest.mark.parametrize(("damping", "stiffness"), [(0, 0), (3, 0), (0, 50), (1, 50), (20, 50), (500, 50), (1, -8)])
def test_the_step_response_solves_its_equation(damping, stiffness):
    times = np.linspace(0, 1.5, 7)
    solved = solve_ivp(
        lambda _, x: [x[1], (3 - damping * x[1] - stiffness * x[0]) / 2],
        (0, 1.5),
        [0, 0],
        t_eval=times,
        rtol=1e-9,
        atol=1e-12,
    )
    assert step_response(2.0, damping, stiffness, 3.0, times) == pytest.approx(solved.y[0], rel=2e-4, abs=1e-9)


def test_a_lids_inertia_and_weight_are_those_of_a_plate_on_its_edge():
    scene, mechanism = lidded_box()
    inertials = {name: body.inertial for name, body in masses_of(scene).bodies.items()}
    lid, mass = reduce_to(Linkage(scene, mechanism), "hinge", 0.5, inertials), 600 * 0.2 * 0.14 * 0.008
    assert lid.inertia == pytest.approx(mass * (0.14**2 + 0.008**2) / 3)
    assert lid.weight == pytest.approx(-mass * (0.07 * np.cos(0.5) - 0.004 * np.sin(0.5)))


@pytest.mark.parametrize(
    ("made", "kinds"),
    [
        (lidded_box(**LID), {"start", "travel", "limit", "passive", "latch", "drive"}),
        (lidded_box("fixed", friction_nm=0.5, drive={"mode": "acceleration", "stiffness_per_s2": 400}), {"drive"}),
        (lidded_box(drive={"mode": "acceleration", "stiffness_per_s2": 400, "damping_per_s": 40}), {"drive"}),
        (chest(friction_n=3, drive={"damping_n_s_m": 50, "target_velocity_m_s": 0.1}), {"drive", "passive"}),
        (lidded_box(limits_deg=(0, 174)), {"passive"}),
        (slider_crank(), {"travel", "passive"}),
    ],
    ids=["latched lid", "stiff lid", "floating acceleration drive", "velocity drive", "nearly balanced", "closed loop"],
)
def test_a_faithful_model_passes_every_trial(made, kinds):
    trials = trials_of(*made)
    assert [trial.text for trial in trials if not trial.measure.passed] == []
    assert kinds <= {trial.measure.quantity for trial in trials}


@pytest.mark.parametrize(("friction", "falls"), [(0.02, True), (0.06, False)])
def test_a_lid_stays_or_falls_as_its_friction_predicts(friction, falls):
    (trial,) = [trial for trial in trials_of(*lidded_box(friction_nm=friction)) if "own weight" in trial.text]
    assert trial.measure.passed
    assert (trial.measure.measured < -0.01) == falls


@pytest.mark.parametrize(
    ("pattern", "replacement", "code"),
    [
        (r'frictionloss="[^"]*"', 'frictionloss="0"', "joint_friction_mismatch"),
        (r'frictionloss="[^"]*"', 'frictionloss="0.026"', "joint_friction_mismatch"),
        (r'limited="true"', 'limited="false"', "joint_limit_yields"),
        (r"(latch[^>]*solref=)[^/]*", r'\1"5 1" ', "joint_latch_yields"),
        (r'(biasprm="\S+ )\S+', r"\g<1>-2.3", "joint_drive_mismatch"),
    ],
)
def test_a_fault_planted_in_the_mjcf_fails_its_trial(pattern, replacement, code):
    scene, mechanism = lidded_box(**LID)
    model = model_of(scene, mechanism)
    trials = trials_of(scene, mechanism, replace(model, xml=re.sub(pattern, replacement, model.xml)))
    assert {trial.finding().code for trial in trials if not trial.measure.passed} == {code}


def test_a_drawer_inside_one_hull_starts_in_penetration_and_jams():
    failed = [
        trial.finding()
        for trial in trials_of(*chest(base="fixed", collide_with_parent=True))
        if not trial.measure.passed
    ]
    assert codes(failed) == ["joint_start_penetration", "joint_jammed"]
    assert "carcass" in failed[1].message


def test_a_joint_that_damping_locks_has_its_stops_tried_under_a_real_load():
    scene, mechanism = lidded_box(damping_nm_s_rad=1e6)
    sound = model_of(scene, mechanism)
    unlimited = replace(sound, xml=sound.xml.replace('limited="true"', 'limited="false"'))
    for model, passes in ((sound, True), (unlimited, False)):
        stops = [trial.measure for trial in trials_of(scene, mechanism, model) if trial.measure.quantity == "limit"]
        assert [stop.passed for stop in stops] == [passes] * 2
