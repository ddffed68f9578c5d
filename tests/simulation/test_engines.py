"""The scenarios and joint trials in PhysX and Bullet: closed forms, and planted faults that each must catch."""

from dataclasses import replace

import numpy as np
import pytest

from afb_dag.formats.exported import ExportedItem
from afb_dag.geometry.convex import transform_convex
from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.model.errors import InputError
from afb_dag.model.fittings import Fitting, Fittings
from afb_dag.model.joints import Drive, Latch, Mimic, Tendon
from afb_dag.model.materials import MaterialRecord
from afb_dag.model.settings.joints import JointThresholds
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import (
    ContainmentSetup,
    DropSetup,
    InsertionSetup,
    PendulumSetup,
    ScenarioLimits,
    TaskSettings,
)
from afb_dag.model.shapes import Hull
from afb_dag.physics.articulation.linkage import Linkage
from afb_dag.simulation import extras
from afb_dag.simulation.engines.in_bullet import Bullet
from afb_dag.simulation.engines.in_physx import Physx
from afb_dag.simulation.joints.trials import joint_trials
from afb_dag.simulation.rig import floor_rig
from afb_dag.simulation.rigid.fits import containment, insertion
from afb_dag.simulation.rigid.floor import drop, placement, rest
from afb_dag.simulation.rigid.friction import incline, slide
from afb_dag.simulation.rigid.inertia import pendulum, wrench
from afb_dag.simulation.staging import Added, Staging
from afb_dag.stages.bullet_trials import bullet_trials
from afb_dag.stages.physx_trials import physx_trials
from tests.simulation.items import box, codes, cupboard, joint, jug, records, saved_model, specimen, tray, with_inertial
from tests.simulation.test_rigid import BRICK, FINGER_PATH, SIDES, failed, hull_of

TIMESTEP_S = 0.002


@pytest.fixture(params=[Physx, Bullet], ids=["physx", "bullet"])
def engine(request):
    return lambda item: request.param(ExportedItem.of("item", item), TIMESTEP_S)


def within(engine, item, saved=None):
    return replace(specimen(item), other_engine=engine(saved or item))


def with_contact(item, **changes):
    return replace(item, materials=MaterialRecord({"body": replace(item.materials.bodies["body"], **changes)}))


def geared():
    """Two sliders on a fixed case, of which one follows the other at half its pace."""
    bodies = {name: [box((0.05,) * 3, (0, 0.1 * n, 0))] for n, name in enumerate(("case", "lead", "follow"))}
    slide = {"axis": (1, 0, 0), "limits": (-0.1, 0.1), "damping": 1.0}
    joints = [
        joint("mount", "fixed", None, "case"),
        joint("lead", "prismatic", "case", "lead", **slide),
        joint("follow", "prismatic", "case", "follow", **slide, mimic=Mimic("lead", -0.5)),
    ]
    return records(bodies, joints=joints)


def joint_failures(engine, item, saved=None):
    linkage = Linkage(item.scene, item.mechanism)
    inertials = {name: body.inertial for name, body in item.masses.bodies.items()}
    world = engine(saved or item).world(Staging())
    trials = list(joint_trials(world, linkage, inertials, linkage.ranges, JointThresholds()))
    assert len(trials) > 4
    return {trial.measure.quantity for trial in trials if not trial.measure.passed}


@pytest.mark.parametrize("shapes", [[box(SIDES)], hull_of([box(SIDES)])], ids=["box", "hull"])
def test_a_brick_behaves_as_its_records_say(engine, shapes):
    brick = within(engine, with_contact(records([box(SIDES)], colliders=shapes), static_friction=0.6))
    rig = floor_rig(brick)
    trials = [placement(rig), drop(rig, DropSetup()), slide(brick), wrench(rig)]
    trials += [incline(floor_rig(brick, breakaway=True)), pendulum(brick, PendulumSetup(pivot_m=(0.05, 0, 0)))]
    assert [failed(trial) for trial in trials] == [[]] * 6
    assert abs(trials[0].measured("penetration_mm")) < 0.1
    assert trials[1].measured("restitution") == pytest.approx(0.3, abs=0.02)
    assert trials[2].measured("friction") == pytest.approx(0.5, abs=0.005)


def test_wrong_contact_values_and_masses_are_caught(engine):
    dead = within(engine, BRICK, with_contact(BRICK, restitution=0.0))
    assert failed(drop(floor_rig(dead), DropSetup())) == ["restitution"]
    assert "friction" in failed(slide(within(engine, BRICK, with_contact(BRICK, dynamic_friction=0.3))))
    assert "mass_kg" in failed(wrench(floor_rig(within(engine, BRICK, with_inertial(BRICK, mass_kg=0.21)))))


def test_physx_judges_static_friction():
    sticky = with_contact(BRICK, static_friction=0.7)
    lost = replace(specimen(sticky), other_engine=Physx(ExportedItem.of("item", BRICK), TIMESTEP_S))
    assert failed(slide(lost)) == ["static_friction"]


def test_free_space_is_judged(engine):
    balls = ContainmentSetup(count=3, diameter_mm=20)
    assert containment(within(engine, records(tray())), balls).measured("lowest_ball_mm") == pytest.approx(15, abs=0.1)
    assert failed(containment(within(engine, records(tray(), colliders=tray()[1:])), balls)) == ["balls_inside"]
    for diameter, faults in ((16, []), (24, ["short_of_end_mm"])):
        setup = InsertionSetup(path_m=FINGER_PATH, diameter_mm=diameter)
        assert failed(insertion(within(engine, records(jug())), setup)) == faults
    sunk = records({"low": [box(SIDES)], "high": [box(SIDES, (0, 0, 0.03))]})
    assert rest(within(engine, sunk)).measured("overlap_mm") == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("kind", ["prismatic", "revolute"])
@pytest.mark.parametrize("drive", [None, Drive(20.0, 4.0)], ids=["passive", "driven"])
def test_joints_pass_their_trials_and_lost_friction_fails(engine, kind, drive):
    values = {"damping": 0.2, "armature": 0.3, "drive": drive, "latches": [Latch("catch", "opening")]}
    item = cupboard(kind, friction=2.5, **values)
    assert joint_failures(engine, item) == set()
    assert joint_failures(engine, item, cupboard(kind, friction=1.5, **values)) == {"passive"}


def test_a_follower_follows_and_loads_its_leader(engine):
    assert joint_failures(engine, geared()) == set()
    world = engine(geared()).world(Staging())
    world.push("lead", 0.2)
    world.advance(200)
    assert world.position("follow") == pytest.approx(-world.position("lead") / 2, rel=0.02)


def test_a_tendon_over_a_leader_and_its_follower_drives_them(engine):
    item = geared()
    tendon = Tendon("pull", (("lead", 0.5), ("follow", -2.0)), Drive(20.0, 1.0, target=0.03))
    item = replace(item, mechanism=replace(item.mechanism, tendons=(tendon,)))
    assert (engine(item).lacks(), joint_failures(engine, item)) == ([], set())
    world = engine(item).world(Staging())
    world.advance(1000)
    assert world.position("lead") == pytest.approx(0.03 / 1.5, rel=0.02)


def test_light_followers_are_not_held_back(engine):
    names = ("case", "lead", "left", "right")
    bodies = {name: [box((0.03, 0.01, 0.01), (0.015, 0.1 * n, 0))] for n, name in enumerate(names)}
    joints = [joint("mount", "fixed", None, "case")]
    for n, name in enumerate(names[1:], 1):
        mimic = Mimic("lead") if n > 1 else None
        joints.append(joint(name, "revolute", "case", name, at=(0, 0.1 * n, 0), limits=(-0.5, 0.5), mimic=mimic))
    assert joint_failures(engine, records(bodies, joints=joints, mass_kg=0.01)) == set()


def test_a_drive_does_not_outlive_its_trial(engine):
    world = engine(cupboard(damping=0.2, drive=Drive(1.0, 0.1, target=0.1))).world(Staging())
    world.advance(1)
    world.isolate({})
    world.advance(100)
    assert world.position("opening") == pytest.approx(0, abs=1e-6)


def test_a_sharp_hull_rests_on_its_face_and_a_ball_comes_to_rest_in_a_trough(engine):
    wedge = Hull(np.array([(x, y, z) for y in (-0.03, 0.03) for x, z in ((-0.05, 0), (0.05, 0), (0.05, 0.02))]))
    assert abs(placement(floor_rig(within(engine, records([wedge])))).measured("penetration_mm")) < 0.1
    slopes = [
        box((0.1, 0.3, 0.004), (side * 0.045, 0, 0.007), rotation_about((0, 1, 0), -side * 0.2)) for side in (-1, 1)
    ]
    trough = within(
        engine, records([*tray(0.3, 0.1), *(transform_convex(frame(position=(0, 0, 0.02)), s) for s in slopes)])
    )
    height = containment(trough, ContainmentSetup(count=1, diameter_mm=20)).measured("lowest_ball_mm")
    assert height == pytest.approx(27 - 45 * np.tan(0.2) + 12 / np.cos(0.2), abs=0.5)


def test_the_friction_of_what_an_item_stands_on_is_what_is_predicted(engine):
    bodies = {"foot": [box(SIDES)], "knob": [box((0.02,) * 3, (0, 0, 0.03))]}
    item = records(bodies, joints=[joint("weld", "fixed", "foot", "knob")])
    contacts = item.materials.bodies
    rough = replace(contacts["knob"], static_friction=1.0, dynamic_friction=1.0)
    trial = slide(within(engine, replace(item, materials=MaterialRecord(contacts | {"knob": rough}))))
    assert (trial.measures[0].predicted, trial.measured("friction")) == pytest.approx((0.5, 0.5), abs=0.01)


@pytest.mark.parametrize(("stiffness", "failures"), [(20.0, set()), (30.0, {"drive"})])
def test_in_mujoco_the_drive_trial_runs_the_sources_own_servo(stiffness, failures):
    item = cupboard(damping=0.2, drive=Drive(20.0, 4.0))
    law = {"gear": "2", "gainprm": "1", "biastype": "affine", "biasprm": f"0 {-stiffness / 4} -1"}
    servo = Fitting("actuator", "general", {"name": "servo", "joint": "opening", **law})
    item = replace(item, mechanism=replace(item.mechanism, fittings=Fittings((servo,))))
    assert joint_failures(lambda saved: specimen(saved).engine, item) == failures


@pytest.mark.parametrize("kind", [None, Physx, Bullet])
def test_a_second_jointed_item_shares_the_world(kind):
    engine = kind(ExportedItem.of("item", BRICK), TIMESTEP_S) if kind else specimen(BRICK).engine
    hand = Added("hand", ExportedItem.of("hand", cupboard()), frame(position=(1, 0, 0)))
    world = engine.world(Staging(base="held", added=[hand]))
    world.push(hand.named("opening"), 1.0)
    world.advance(100)
    assert world.poses()[world.bodies.index(hand.named("front")), 0, 3] == pytest.approx(1.02, abs=1e-3)


def run_stage(stage, key, item, listed=True):
    settings = {"task_settings": TaskSettings(), "simulation": SimulationSettings(), key: listed}
    limits = {"scenario_limits": ScenarioLimits(), "joint_limits": JointThresholds()}
    return stage(item, saved_model(item), None, name="item", **settings, **limits)


@pytest.mark.parametrize(("stage", "name"), [(physx_trials, "physx"), (bullet_trials, "bullet")])
def test_a_stage_reports_its_engine_and_a_failure_is_a_warning(stage, name, monkeypatch):
    sound = run_stage(stage, f"in_{name}", BRICK)
    assert (sound.figures, sound.findings) == ({f"engine_{name}": "passed"}, ())
    assert name in sound.evidence.engine.lower() and sound.evidence.settings["timestep_s"] == TIMESTEP_S
    assert sound.files == run_stage(stage, f"in_{name}", BRICK).files
    fat = run_stage(stage, f"in_{name}", records([box(SIDES)], colliders=[box((0.1, 0.06, 0.05))]))
    assert (fat.figures, codes(fat)) == ({f"engine_{name}": "failed"}, [("scenario_failed", "warning")])
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    assert run_stage(stage, f"in_{name}", BRICK, listed=False).figures == {}
    with pytest.raises(InputError, match=rf"pip install 'afb-dag\[{name}\]'"):
        run_stage(stage, f"in_{name}", BRICK)
