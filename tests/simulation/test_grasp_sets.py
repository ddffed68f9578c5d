"""Grasp sets: what they cover, what fails in them, and their way into a package and out of it."""

import json
from dataclasses import fields
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import afb_dag
from afb_dag.approval.seal import checksum_files
from afb_dag.engine.plan import Plan
from afb_dag.formats.grasp_table import read_table
from afb_dag.geometry.frames import frame
from afb_dag.model.grasps import grasp_set_path
from afb_dag.model.results import uncached
from afb_dag.model.settings.grasps import GraspSetSettings, Gripper
from afb_dag.model.settings.runtime import SimulationSettings
from afb_dag.model.settings.tasks import ScenarioLimits
from afb_dag.report.site import Site
from afb_dag.simulation.grasping.calibration import find_hand
from afb_dag.simulation.grasping.fitting import Candidate, grasp_rotation
from afb_dag.simulation.grasping.sets import sampling
from afb_dag.simulation.grasping.sets.holding import HoldingRig
from afb_dag.stages.grasp_set import grasp_set
from tests.libraries import add_box, edit, write
from tests.simulation.items import ball, box, codes, cupboard, records, specimen
from tests.simulation.test_grasps import pincer

SIDES = np.array([0.1, 0.05, 0.04])
BRICK = [box(SIDES)]
ACROSS = Candidate(frame(grasp_rotation((0, 0, -1), (0, 1, 0))), 0.05, 0.066)


@pytest.fixture(autouse=True)
def few_seeds(monkeypatch):
    monkeypatch.setattr(sampling, "_SEEDS", 4000)


def staged(item, /, count, seed=0, linked=None, **gripper):
    settings = {"simulation": SimulationSettings(), "scenario_limits": ScenarioLimits()}
    wanted = {"grasp_set": GraspSetSettings(count=count, seed=seed), "set_grippers": {"default": Gripper(**gripper)}}
    return grasp_set(item, linked or {}, uncached, profile="simulation_closed_surface", **wanted, **settings)


def arrays(result):
    return read_table(result.files["grasps/default.parquet"])[0]


def holding(item, load_g=2.0):
    return HoldingRig(specimen(item), find_hand("default", {}, {}, uncached), load_g)


@pytest.fixture(scope="module")
def brick():
    return arrays(staged(records(BRICK, mass_kg=1.0), 150))


def test_a_set_has_the_count_that_was_asked_for_and_its_failures(brick):
    assert brick.passed.sum() == 150 < len(brick.passed)
    assert ((brick.failure == "") == brick.passed).all() and {"slipped", "fragile"} <= set(brick.failure)
    assert brick.slip_m[brick.passed].max() <= 0.002 and brick.turn_deg[brick.passed].max() <= 4
    assert brick.confidence[brick.failure == "slipped"].max() < 2 / 3 < brick.confidence[brick.passed].min() < 1


def test_a_set_comes_from_every_side_and_closes_across_all_that_the_fingers_span(brick):
    frames = brick.item_from_grasp[brick.passed]
    assert (frames[:, :3, 2].max(axis=0) > 0.8).all() and (frames[:, :3, 2].min(axis=0) < -0.8).all()
    assert set(np.abs(frames[:, :3, 1]).argmax(axis=1)) == {1, 2}


def test_no_two_grasps_are_within_4_mm_and_15_degrees():
    """On a small ball, most grasps that are drawn repeat another."""
    frames = arrays(staged(records([ball(0.008)], mass_kg=0.01), 120)).item_from_grasp
    swap = np.diag([-1, -1, 1])
    close = [(a, b) for a, b in combinations(frames, 2) if np.linalg.norm(a[:3, 3] - b[:3, 3]) < 0.004]
    cosines = [(np.trace(a[:3, :3].T @ b[:3, :3] @ turn) - 1) / 2 for a, b in close for turn in (np.eye(3), swap)]
    assert np.cos(np.radians(20)) < max(cosines) < np.cos(np.radians(15))


def test_contacts_lie_on_opposite_faces_of_the_item(brick):
    closings = brick.item_from_grasp[brick.passed, :3, 1]
    faces = np.eye(3)[np.abs(closings).argmax(axis=1)] * np.sign(closings)
    for pad, sign in enumerate((-1, 1)):
        assert brick.contact_normals[brick.passed, pad] == pytest.approx(sign * faces, abs=0.02)
        heights = np.einsum("ni,ni->n", brick.contacts_m[brick.passed, pad], sign * faces)
        assert heights == pytest.approx(np.abs(faces) @ SIDES / 2, abs=3e-4)


def test_a_stable_pose_admits_grasps_from_above_and_none_from_below(brick):
    assert len(brick.world_from_item) == 6 and brick.pose_probability.sum() == pytest.approx(1)
    rises = brick.item_from_grasp[:, :3, 2] @ brick.world_from_item[:, 2, :3].T
    assert brick.admitted[rises < -0.97].mean() > 0.8 and not brick.admitted[rises > 0.5].any()
    tips = brick.item_from_grasp @ [0, 0, 0.01, 1]
    assert (tips @ brick.world_from_item[:, 2].T)[brick.admitted].min() > 0.002


@pytest.mark.parametrize(("share", "failure"), [(0.9, ""), (1.25, "slipped")])
@pytest.mark.parametrize("load_g", [2.0, 5.0])
def test_a_hold_carries_what_coulomb_friction_can(share, failure, load_g):
    most_kg = 2 * 0.3 * 70 / (load_g * 9.81)
    (hold,) = holding(records(BRICK, mass_kg=share * most_kg, friction=0.3), load_g).holds([ACROSS])
    assert hold.failure == failure


def test_fingers_that_close_on_nothing_or_turn_the_item_do_not_pass():
    beside = Candidate(frame(position=(0, 0, 0.05)) @ ACROSS.item_from_grasp, 0.05, 0.066)
    askew = Candidate(frame(grasp_rotation((0, 0, -1), (0.5, 1, 0))), 0.066, 0.085)
    rig = holding(records(BRICK))
    holds = rig.holds([beside, ACROSS, askew])
    assert [hold.failure for hold in holds] == ["slipped", "", "pushed_away"]
    assert np.isnan(rig.contacts(holds[0])).all()


def test_an_episode_that_diverges_is_no_pass():
    far = Candidate(frame(position=(1e11, 0, 0)), 0.05, 0.066)
    assert [hold.failure for hold in holding(records(BRICK)).holds([far, ACROSS])] == ["engine_failed", ""]


def test_a_set_follows_from_its_seed_whatever_the_cores(monkeypatch):
    first = staged(records(BRICK), 5).files
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    assert staged(records(BRICK), 5).files == first != staged(records(BRICK), 5, seed=1).files


@pytest.mark.parametrize(
    ("item", "words"),
    [(records([ball(0.1)]), "fits around nothing"), (cupboard(), "fixed to the world")],
    ids=["too_wide", "fixed"],
)
def test_an_item_without_grasps_says_why(item, words):
    result = staged(item, 10)
    assert codes(result) == [("grasp_set_short", "warning")] and words in result.findings[0].message
    assert not result.files or arrays(result).item_from_grasp.shape == (0, 4, 4)


def test_a_set_that_falls_short_says_how_many_passed():
    """A cup seals on the middle of each of the two broad faces, and nowhere else."""
    result = staged(records([box((0.036, 0.036, 0.01))], mass_kg=0.02), 1000, kind="suction")
    found = arrays(result)
    assert 2 <= found.passed.sum() <= 18 and set(found.item_from_grasp[:, 2, 2].round()) == {-1, 1}
    assert f"has {found.passed.sum()} grasps that passed, and not the 1000" in result.findings[0].message


def test_an_item_can_be_the_gripper_of_a_set():
    gripper = {"item": "pincer", "approach": (1, 0, 0), "closing": (0, 0, 1)}
    found = arrays(staged(records([box((0.1, 0.075, 0.04))]), 8, linked={"pincer": pincer()}, **gripper))
    assert found.passed.sum() == 8 and found.width_m.max() < 0.07


def test_a_gripper_s_name_cannot_lead_out_of_the_folder():
    assert grasp_set_path("../zwölf-2") == "grasps/..%2Fzwölf-2.parquet"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    library = write(tmp_path_factory.mktemp("sets"), {"library.yaml": "grippers: {slim: {finger_width_mm: 12}}\n"})
    add_box(library, "brick", "mass: {kg: 0.2}\ngrasp_set: {count: 12, gripper: slim}\n")
    return library, Path(afb_dag.build(library, jobs=1).items[0].usd).parent


def test_a_package_holds_the_set_as_a_table_and_no_claim_for_it(built):
    library, package = built
    table = pq.read_table(package / "grasps/slim.parquet").to_pydict()
    found = afb_dag.load_grasps(package)
    assert np.reshape(table["item_from_grasp"], (-1, 4, 4)).tolist() == found.item_from_grasp.tolist()
    assert sum(table["passed"]) == 12 and all(isinstance(getattr(found, f.name), np.ndarray) for f in fields(found))
    assert "grasp" not in (package / "evidence/review.json").read_text()
    assert afb_dag.verify_package(package).passed
    Site(Plan(library)).write()
    assert "12 of the 12 grasps" in (library / "build/report/items/brick/index.html").read_text()
    with pytest.raises(afb_dag.UsageError, match="for the gripper `default`"):
        afb_dag.load_grasps(package, "default")


@pytest.mark.parametrize("fault", ["edited", "added", "geometry"])
def test_a_set_that_is_not_the_recorded_one_does_not_verify(built, tmp_path, fault):
    package = built[1]
    files = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*") if path.is_file()}
    record = json.loads(files["evidence/grasp_set.json"])
    record["evidence"]["conditions"]["context"]["geometry_checksums"]["body"] = "another"
    files |= {
        "edited": {"grasps/slim.parquet": files["grasps/slim.parquet"].replace(b"slim", b"wide")},
        "added": {"grasps/wide.parquet": files["grasps/slim.parquet"]},
        "geometry": {"evidence/grasp_set.json": json.dumps(record).encode()},
    }[fault]
    sealed = {name: data for name, data in files.items() if name not in checksum_files({})}
    (finding,) = afb_dag.verify_package(write(tmp_path / "brick", sealed | checksum_files(sealed))).findings
    assert finding.code == "claim_mismatch" and finding.message.startswith("grasps/")


def test_a_set_is_computed_again_only_when_what_it_rests_on_changes(built):
    manifest = built[0] / "brick/item.yaml"
    edit(manifest, "grasp_set", "gripper: slim\nnotes: An example.\ngrasp_set")
    assert "grasp_set" not in afb_dag.build(built[0], jobs=1).items[0].computed
    edit(built[0] / "library.yaml", "12", "14")
    assert "grasp_set" in afb_dag.build(built[0], jobs=1).items[0].computed
