"""The scenarios stage: tasks, contexts, observations and tuning."""

import csv
import io

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from afb_dag.model.errors import CheckError, InputError
from afb_dag.model.joints import Drive
from afb_dag.model.plain import to_json
from afb_dag.model.settings.runtime import Tuning
from afb_dag.model.settings.tasks import Observation, Task
from afb_dag.simulation.observations import read_trajectory
from tests.simulation.items import Stages, ball, box, codes, cupboard, records, with_inertial

BRICK = records([box((0.1, 0.06, 0.04))])
FAT = records([box((0.1, 0.06, 0.04))], colliders=[box((0.1, 0.06, 0.05))])
FROM_ABOVE = {"position_m": (0, 0, 0), "approach": (0, 0, -1), "closing": (0, 1, 0)}
SWING = {"pivot_m": (0.05, 0, 0), "axis": (0, 1, 0)}
PERIOD_S = 2 * np.pi * np.sqrt(((0.1**2 + 0.04**2) / 12 + 0.05**2) / (9.81 * 0.05))


def test_every_item_gets_the_default_set_with_a_trajectory_a_filmstrip_and_a_context():
    result = Stages(BRICK).scenarios()
    assert not result.findings
    assert [entry.name for entry in result.evidence.scenarios] == ["placement", "drop", "slide", "wrench", "probe"]
    for entry in result.evidence.scenarios:
        rows = list(csv.DictReader(result.files[entry.trajectory].decode().splitlines()))
        assert float(rows[0]["time_s"]) == 0 < float(rows[-1]["time_s"])
        assert np.ptp(np.asarray(Image.open(io.BytesIO(result.files[entry.filmstrip])))) > 100
        assert (entry.initial_pose[2] >= 0.02 or entry.name == "probe") and entry.initial_pose[3:] == (1, 0, 0, 0)
        assert result.evidence.contexts[entry.context].engine.startswith("MuJoCo")
    assert sum(pose.probability for pose in result.evidence.stable_poses["body"]) == pytest.approx(1, abs=1e-3)
    assert result.figures["task_fitness"] == "not_declared"


def test_two_builds_give_the_same_bytes():
    first, second = (Stages(BRICK, tasks={"swing": {"scenarios": "pendulum"}}).scenarios() for _ in range(2))
    assert first.files == second.files and to_json(first.evidence) == to_json(second.evidence)
    assert all(entry.repeatable for entry in first.evidence.scenarios if entry.name != "probe")


def test_a_poor_placement_is_a_warning_until_a_task_rests_on_it():
    assert codes(Stages(FAT).scenarios()) == [("scenario_failed", "warning")]
    declared = Stages(FAT, tasks={"stand": {}}).scenarios()
    assert codes(declared) == [("task_failed", "error")]
    assert declared.figures["task_fitness"] == "failed" and declared.figures["fit_for"] == ""


def test_a_wrong_export_is_an_error():
    assert codes(Stages(BRICK).scenarios(with_inertial(BRICK, mass_kg=0.3))) == [("scenario_failed", "error")]


def test_an_engine_warning_fails_the_run_and_leaves_no_log(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    result = Stages(cupboard(drive=Drive(1e13, 0, target=0.1))).scenarios()
    assert codes(result) == [("engine_warning", "error")]
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_fitness_is_bound_to_the_runtime_of_each_task():
    thin_table = {"height_mm": 500, "table_thickness_mm": 2}
    tasks = {"firm": {"drop": thin_table}, "soft": {"drop": thin_table, "runtime": "soft"}}
    runtimes = {"soft": {"speculative_contacts": False, "contact_time_constant_s": 0.02}}
    result = Stages(records([ball(0.005)]), runtimes=runtimes, tasks=tasks).scenarios()
    assert {name: task.outcome for name, task in result.evidence.tasks.items()} == {"firm": "passed", "soft": "failed"}
    assert result.evidence.contexts["soft"].runtime.contact_time_constant_s == 0.02
    assert result.figures["fit_for"] == "firm"


def loose_cubes(count):
    return {f"b{n}": [box(np.full(3, 0.02 * n), (0.2 * n, 0, 0.01 * n))] for n in range(1, count + 1)}


def test_the_smallest_of_many_loose_bodies_is_tested_too():
    fat = {"b1": [box((0.02, 0.02, 0.024), (0.2, 0, 0.01))]}
    (finding,) = Stages(records(loose_cubes(5), colliders=fat)).scenarios().findings
    assert (finding.code, finding.place) == ("scenario_failed", "b1")


def test_loose_bodies_beyond_the_limit_are_no_pass_until_a_task_names_them(monkeypatch):
    monkeypatch.setattr("afb_dag.simulation.suite.MOST_TESTED_ASSEMBLIES", 1)
    result = Stages(records(loose_cubes(2))).scenarios()
    assert result.evidence.not_tested_alone == ("b1",) and codes(result) == [("scenario_not_run", "warning")]
    assert not Stages(records(loose_cubes(2)), tasks={"small": {"body": "b1"}}).scenarios().findings


def test_a_large_item_gets_the_time_to_topple():
    """Its collider stands on a foot that is just beside the centre of mass, so the fall starts slowly."""
    tower = [box((10, 10, 40), (0, 0, 20))]
    colliders = [box((10, 10, 30), (0, 0, 25)), box((4.8, 10, 10), (2.6, 0, 5))]
    (placed, *_) = Stages(records(tower, colliders=colliders, mass_kg=1e5)).scenarios().evidence.scenarios
    assert (placed.name, placed.outcome) == ("placement", "failed")


def test_a_part_too_small_for_the_engine_is_named_with_its_size():
    speck = records([box(np.full(3, 1e-4))], mass_kg=1e-9)
    for run in (Stages(speck).scenarios, lambda: Stages(speck, grasps=[FROM_ABOVE]).grasps):
        with pytest.raises(CheckError, match=r"about 0\.173 mm across.*Check the `unit`") as caught:
            run()
        assert caught.value.finding.code == "too_small_to_simulate"


def test_a_fixed_item_only_rests_and_cannot_be_pushed():
    assert [entry.name for entry in Stages(cupboard()).scenarios().evidence.scenarios] == ["rest", "probe"]
    (finding,) = Stages(cupboard(), tasks={"move": {"scenarios": "push"}}).scenarios().findings
    assert "fixed to the world" in finding.message


@pytest.mark.parametrize(
    "keys",
    [
        {"tasks": {"t": {"body": "frnt"}}},
        {"tasks": {"t": {"joint": "hinge"}}},
        {"tasks": {"t": {"scenarios": "open", "grasp": "handle"}}},
        {"tuning": [{"reason": "rattles", "joints": "hinge", "added_damping_n_s_m": 1}]},
    ],
)
def test_an_unknown_name_blocks_the_item(keys):
    with pytest.raises(InputError, match="does not exist"):
        Stages(cupboard(), **keys).scenarios()


def test_tuning_is_recorded_with_its_result():
    item = records([ball(0.005)])
    tuning = [
        {"reason": "passes through the tray", "runtime": {"speculative_contacts": True}},
        {"reason": "habit", "runtime": {"iterations": 200}},
    ]
    keys = {"runtimes": {"default": {"speculative_contacts": False, "contact_time_constant_s": 0.02}}, "tuning": tuning}
    result = Stages(item, tasks={"t": {"drop": {"height_mm": 500, "table_thickness_mm": 2}}}, **keys).scenarios()
    assert [one.result for one in result.evidence.tuning] == ["supported", "not_needed"]
    assert result.evidence.tuning[0].changes == {"runtime": {"speculative_contacts": True}}
    assert codes(result) == [("tuning_not_needed", "info")]


def test_tuning_that_breaks_a_task_is_harmful():
    tuning = [{"reason": "slams", "added_damping_n_s_m": 5000}]
    grasps = [{"position_m": (0.051, 0.08, 0.2), "approach": (-1, 0, 0), "closing": (0, 1, 0)}]
    result = Stages(cupboard(), tuning=tuning, grasps=grasps, tasks={"t": {"scenarios": "open"}}).scenarios()
    assert "joint:opening" in result.evidence.tuning[0].affects
    assert codes(result) == [("task_failed", "error"), ("tuning_harmful", "warning")]


def test_tuning_that_mends_nothing_is_insufficient():
    result = Stages(FAT, tuning=[{"reason": "hovers", "runtime": {"timestep_s": 0.001}}]).scenarios()
    assert result.evidence.tuning[0].result == "insufficient"


@pytest.mark.parametrize("change", [{"mass_kg": 1}, {"runtime": {"floor_friction": 2}}, {}])
def test_tuning_cannot_reach_a_measured_value(change):
    with pytest.raises(ValidationError):
        Tuning(reason="slips", **change)


def observe(folder=".", **observation):
    result = Stages(BRICK, folder=folder, observations=[observation]).scenarios()
    return result, result.evidence.observations[0]


def test_a_period_agrees_within_its_uncertainty():
    result, one = observe(period_s=PERIOD_S + 0.004, uncertainty_s=0.005, pendulum=SWING)
    assert one.agrees and one.run.repeatable and not result.findings
    assert one.discrepancy.measured == pytest.approx(0.75, abs=0.05)
    assert result.figures["physical_correspondence"] == "passed"


def test_a_disagreement_is_a_warning_with_a_proposal_and_stays_repeatable():
    shell = 2 * np.pi * np.sqrt((0.0015 + 0.05**2) / (9.81 * 0.05))
    result, one = observe(period_s=shell, uncertainty_s=0.002, pendulum=SWING | {"amplitude_deg": 1})
    assert codes(result) == [("observation_disagrees", "warning")] and one.run.repeatable
    assert float(one.proposal.split()[3]) == pytest.approx(0.2 * 0.0015, rel=0.01)
    assert result.figures["physical_correspondence"] == "failed"


def test_a_slide_angle_and_a_rebound_propose_their_coefficients():
    assert observe(slide_angle_deg=27, uncertainty_deg=1)[1].agrees
    assert "0.364" in observe(slide_angle_deg=20, uncertainty_deg=1)[1].proposal
    assert "0.50" in observe(rebound_mm=25, uncertainty_mm=2, discrepancy="relative")[1].proposal


@pytest.mark.parametrize(("stretch", "agrees"), [(1.0, True), (1.05, False)])
def test_a_trajectory_is_compared_at_its_own_times(tmp_path, stretch, agrees):
    rows = "".join(f"{t:.3f},{5 * np.cos(2 * np.pi * t / PERIOD_S / stretch):.3f}\r\n" for t in np.arange(0, 2, 1 / 30))
    (tmp_path / "swing.csv").write_text(f"time_s,angle_deg\r\n{rows}\r\n", encoding="utf-8-sig")
    _, one = observe(tmp_path, pendulum_csv="swing.csv", uncertainty_deg=0.2, pendulum=SWING)
    assert one.agrees == agrees and list(one.evidence) == ["swing.csv"]


@pytest.mark.parametrize(
    "text",
    [
        "time_s,height_mm\n0,100.5\n0.125,23.375\n",
        "time_s;height_mm\r\n0;100,5\r\n0,125;23,375\r\n",
        "Drop 3 of the brick\n\nHeight (mm)\tTime (s)\tNote\n100.5\t0\n\t\t\n23.375\t0.125\tblurred\n",
        'TIME_S,HEIGHT_MM,\n# from the video\n"0","100,5",\n,,\n"0,125","23,375",\n',
    ],
)
def test_a_trajectory_reads_the_same_however_a_spreadsheet_saved_it(tmp_path, text):
    (tmp_path / "drop.csv").write_text(text)
    assert np.array(read_trajectory(tmp_path / "drop.csv", "drop.csv", "height_mm")).tolist() == [
        [0, 0.125],
        [100.5, 23.375],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,z\n0,1\n", "no column 'time_s'"),
        ("time_s,height_m\n0,1\n", "no column 'height_mm'"),
        ("time_s,height_mm,Height (mm)\n0,1,2\n", "more than one column 'height_mm'"),
        ("time_s,height_mm\n0,1\n1,low\n", "`low` for height_mm on line 3"),
        ("time_s,height_mm\n0,1\nNaN,2\n", "`NaN` for time_s on line 3"),
        ("time_s,height_mm\n0,1\n1\n", "`` for height_mm on line 3"),
        ("time_s,height_mm\n0,100\n1,5,23,4\n", "more values than column titles on line 3"),
        ("time_s;height_mm\n0;100\n1;1.250\n", "decimal or a number of thousands"),
        ("time_s,height_mm\n", "two or more rows"),
    ],
)
def test_a_bad_trajectory_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "drop.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        observe(tmp_path, drop_csv="drop.csv", uncertainty_mm=1)


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (Observation, {"slide_angle_deg": 20}),
        (Observation, {"slide_angle_deg": 20, "uncertainty_mm": 1}),
        (Observation, {"period_s": 1, "uncertainty_s": 0.1}),
        (Task, {"scenarios": "insertion"}),
    ],
)
def test_incomplete_settings_are_refused(model, values):
    with pytest.raises(ValidationError, match="needs"):
        model(**values)
