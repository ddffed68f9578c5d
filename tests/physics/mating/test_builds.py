import json
from dataclasses import replace

import numpy as np
import pytest

import afb_dag
from afb_dag.engine.outputs import Outputs
from afb_dag.engine.plan import Plan
from afb_dag.geometry.frames import frame
from afb_dag.model.colliders import Collider
from afb_dag.model.shapes import Primitive
from afb_dag.physics.collision.measure import joined
from afb_dag.physics.collision.proof.reference import Scaling
from afb_dag.physics.mating.passages import kept_clearance
from afb_dag.report.site import Site
from afb_dag.simulation.mating.trials import mate_runs
from tests.checks.forging import faults
from tests.libraries import afb_json, items_of, write
from tests.physics.mating.pairs import block, cup, obj, peg, rod, swept

MILLIMETRES = Scaling(np.zeros(3), 1e-3)
ITEMS = {
    "peg": (peg(), "mates: [{with: block}]"),
    "block": (block(), ""),
    "fat": (peg(3.3), "mates: [{with: block}]"),
    "stopped": (peg(), "mates: [{with: filled}]"),
    "filled": (block(), "collider: {method: hull, tolerance_mm: 20}"),
    "cup": (cup(), "mates: {with: cup, position_m: lowest}"),
}


def add(library, name, solid, manifest=""):
    return write(library / name, {"part.obj": obj(solid), "item.yaml": f"unit: mm\nup_axis: Z\n{manifest}\n"})


def errors(item):
    return {finding.code: finding for finding in item.findings if finding.severity == "error"}


def reasons(library, name):
    return json.dumps(afb_json("status", library)[name])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("mates")
    for name, item in ITEMS.items():
        add(root, name, *item)
    write(add(root, "broken", peg(), "mates: [{with: block}]"), {"part.obj": "junk"})
    return root


@pytest.fixture(scope="module")
def built(library):
    return {item.name: item for item in afb_dag.build(library, jobs=1).items}


@pytest.fixture(scope="module")
def record(library, built):
    return Outputs(library / "build").record


@pytest.mark.parametrize("name", ["peg", "cup"])
def test_one_line_makes_a_pair_seat_and_come_out(library, built, name):
    assert not errors(built[name])
    evidence = json.loads((library / f"build/drafts/{name}/evidence/mate_trials.json").read_bytes())["evidence"]
    (mate,) = evidence["mates"]
    assert mate["kept_share"] >= 0.8
    assert [run["came_out"] for run in mate["runs"]] == [True] * 5
    assert max(abs(run["short_mm"]) for run in mate["runs"]) < mate["seat_tolerance_mm"]
    assert [run["offset_mm"] > 0 for run in mate["runs"]] == [False] + [True] * 4


def test_by_booleans_the_colliders_keep_their_share_and_still_guide(record):
    plug, socket = (joined(record(name, "collider")["body"].shapes, MILLIMETRES) for name in ("peg", "block"))

    def overlaps(sideways_mm, travel_mm):
        shifts = [(sideways_mm * np.cos(a), sideways_mm * np.sin(a), travel_mm) for a in np.arange(0, 6.3, 0.4)]
        return [(plug.translate(shift) ^ socket).volume() > 1e-9 for shift in shifts]

    assert not any(any(overlaps(0.079, travel_mm)) for travel_mm in (0.21, 2, 5, 8.5))
    assert all(overlaps(0.3, 2))


def test_the_proof_sees_a_round_primitive_that_is_too_wide():
    path = swept(rod(3, 3, 25), block(3.1))
    wall = {"body": Collider((Primitive("box", (1e-3, 1e-2, 6e-3), frame(position=(4.1e-3, 0, 6e-3))),), "auto", 1)}
    plug = {"body": Collider((Primitive("cylinder", (3.04e-3, 0.011), frame(position=(0, 0, 0.014))),), "auto", 1)}
    assert kept_clearance(path, plug, wall)[0] == pytest.approx(6e-5, rel=0.02)


def test_interference_is_an_error_with_its_depth_and_place(built):
    finding = errors(built["fat"])["mate_interference"]
    assert finding.actual == "0.2 mm"
    assert np.hypot(*finding.spot.point_m[:2]) == pytest.approx(0.0032, abs=1.1e-4)


def test_a_collider_that_fills_the_hole_fails_the_proof_and_the_trial(built):
    found = errors(built["stopped"])
    assert set(found) == {"mate_clearance_lost", "mate_failed"}
    assert "short of its seat" in found["mate_failed"].message


def test_a_plug_that_sinks_through_its_seat_fails(record):
    deeper = swept(peg().translate((0, 0, 1)), block(floor=4))
    deeper.socket_from_plug[2, 3] = 1e-3
    runs = mate_runs(deeper, record("peg", "mjcf_model"), record("block", "mjcf_model"))
    assert all("past its seat" in run.fault for run in runs)


def test_plugs_that_fail_leave_their_socket_alone(built):
    assert [built[name].status for name in ("broken", "fat", "block")] == ["blocked", "failed", "draft"]


def test_the_packages_verify_and_the_report_shows_the_mate(library, built):
    for name in ("peg", "block"):
        assert not faults(library / "build/drafts" / name)
    Site(Plan(library)).write()
    page = (library / "build/report/items/peg/index.html").read_text()
    assert "<h3>With block</h3>" in page
    assert page.count("Off by 0.050 mm") == 4


def test_an_edit_to_either_item_makes_the_other_stale(tmp_path):
    add(tmp_path, "peg", *ITEMS["peg"])
    add(tmp_path, "block", block())
    afb_dag.build(tmp_path, jobs=1)
    add(tmp_path, "block", block(3.2))
    assert "block/part.obj changed" in reasons(tmp_path, "peg")
    (item,) = afb_dag.build(tmp_path, only=["peg"], jobs=1).items
    assert item.figures["mate_clearance_mm"] == pytest.approx(0.2, rel=0.01)
    add(tmp_path, "peg", peg(3.1), ITEMS["peg"][1])
    assert "peg/part.obj changed" in reasons(tmp_path, "block")


@pytest.mark.parametrize(
    ("mate", "words"),
    [
        ("{with: blok}", "block"),
        ("{with: block, out: [0, 0, 0]}", "zeros"),
        ("{with: block, pitch_mm: 0.002}", "millimetres"),
        ("{position_m: lowest}", "with"),
    ],
)
def test_a_wrong_mate_blocks_only_its_item(tmp_path, mate, words):
    add(tmp_path, "peg", peg(), f"mates: [{mate}]")
    add(tmp_path, "block", block())
    items = items_of(tmp_path)
    assert words in items["peg"].problem.message + items["peg"].problem.remedy
    assert items["block"].problem is None


def test_colliders_without_a_thread_fail_as_a_screw(record):
    path = replace(record("peg", "mate_paths")[0], pitch_m=0.002)
    runs = mate_runs(path, record("peg", "mjcf_model"), record("block", "mjcf_model"))
    assert all("in a turn" in run.fault for run in runs)
