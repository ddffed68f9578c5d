import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from afb_dag.geometry.frames import frame, rotation_about
from afb_dag.geometry.render.drawing import ORANGE, RED
from afb_dag.model.arrays import Mesh
from afb_dag.model.plain import to_json
from afb_dag.model.results import uncached
from afb_dag.model.scene import Body, Part, Scene
from afb_dag.model.settings.mesh import MeshLimits, RepairSettings
from afb_dag.stages.mesh_validation import mesh_validation
from afb_dag.stages.repaired_mesh import repaired_mesh
from tests.geometry.solids import box, inverted, join, lathe, reexported, sheet, soup, without_side

CLOSED, APPEARANCE = "simulation_closed_surface", "appearance_mesh"
OPEN_BOX = without_side(box(), [0, 0, -1])


def scene_of(**meshes):
    return Scene(tuple(Body(name, () if mesh is None else (Part(name, mesh),)) for name, mesh in meshes.items()))


def run(scene, profile=CLOSED, limits=None, **repairs):
    repaired = repaired_mesh(scene, uncached, profile=profile, repairs=RepairSettings(**repairs))
    mesh_limits = MeshLimits.model_validate({profile: limits or {}})
    return repaired, mesh_validation(scene, repaired.record, uncached, profile=profile, mesh_limits=mesh_limits)


def codes(result, severity):
    return [finding.code for finding in result.findings if finding.severity == severity]


def test_a_valid_body_has_no_findings_and_a_bare_frame_no_entry():
    repaired, validated = run(scene_of(body=box(), tool=None))
    assert (list(repaired.record), repaired.findings, validated.findings) == (["body"], (), ())
    assert list(validated.files) == ["evidence/pictures/mesh.png"]
    checks = json.loads(to_json(validated.evidence))["bodies"]["body"]["solid"]["checks"]
    six = {"manifoldness", "watertightness", "orientation", "connectedness", "self_intersection", "degeneracy"}
    assert six < {check["condition"] for check in checks}


def test_an_automatic_repair_is_a_remark_and_no_claim():
    repaired, validated = run(scene_of(body=inverted(box())))
    assert (repaired.findings, repaired.record["body"].claims) == ((), ())
    (finding,) = validated.findings
    assert (finding.code, finding.severity, finding.expected, finding.actual) == ("inverted_shells", "info", "0", "1")
    assert finding.place.startswith("body at [") and finding.remedy


def test_proposals_are_claims_with_a_warning_each():
    repaired, validated = run(scene_of(base=join(OPEN_BOX, Mesh(sheet().vertices + 3, sheet().faces)), lid=OPEN_BOX))
    claims = [claim for body in repaired.record.values() for claim in body.claims]
    assert [claim.id for claim in claims] == [
        "repair:base/fill_holes",
        "repair:base/thicken_sheets",
        "repair:lid/fill_holes",
    ]
    assert claims[2].geometry_checksum == repaired.record["lid"].geometry_checksum
    assert (codes(repaired, "warning"), codes(validated, "error")) == (["repair_proposed"] * 3, [])


def test_another_thickness_is_another_claim():
    one, other = (run(scene_of(body=sheet()), sheet_thickness_mm=mm)[0].record["body"].claims[0] for mm in (1, 2))
    assert one.values != other.values


def test_a_refused_repair_fails_the_item():
    repaired, validated = run(scene_of(body=OPEN_BOX), fill_holes=False)
    assert (repaired.record["body"].solid, codes(repaired, "error")) == (None, ["repair_refused"])
    assert (codes(validated, "error"), validated.evidence["conforms"]) == (["boundary_loops"], False)


def test_a_body_without_area_fails_the_item():
    repaired, validated = run(scene_of(body=Mesh(np.eye(3), np.array([[0, 1, 1]]))))
    assert (codes(repaired, "error"), codes(validated, "error")) == (["no_solid"], ["degenerate_faces"])


def test_a_cup_is_judged_in_the_items_frame():
    upside_down = lathe([(0.4, 0), (0.4, 1), (0, 1)])
    body = replace(scene_of(body=upside_down).bodies[0], item_from_body=frame(rotation_about([1, 0, 0], np.pi)))
    assert run(Scene((body,)))[0].figures["repairs"] == "thicken_sheets"


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        ({"max_components": 1}, "components"),
        ({"min_triangle_quality": 0.9}, "triangle_quality"),
        ({"max_displacement_mm": 400}, "repair_displacement"),
        ({"max_view_added_percent": 5}, "repair_view_added"),
    ],
)
def test_each_threshold_of_the_closed_profile_can_fail(limits, code):
    assert codes(run(scene_of(body=join(OPEN_BOX, box(1.1, 1.2))), limits=limits)[1], "error") == [code]


def test_the_visual_check_notices_a_lost_part():
    _, validated = run(scene_of(body=join(box(), box([2, 0, 0], [2.5, 0.5, 0.5]))), remove_fragments_below_mm=600)
    assert codes(validated, "error") == ["repair_view_lost"]
    views = validated.evidence["bodies"]["body"].views
    # The small cube is a fifth of the outline in any view that shows both whole.
    assert max(view.lost_percent for view in views) == pytest.approx(20, abs=1.5)
    assert all(point[0] > 1.999 for view in views for point in view.lost_points_m)


def test_an_appearance_mesh_is_measured_and_left_alone():
    repaired, validated = run(scene_of(body=OPEN_BOX), APPEARANCE)
    assert (repaired.record["body"].solid, repaired.record["body"].repairs, repaired.findings) == (None, (), ())
    assert (codes(validated, "info"), codes(validated, "error")) == (["boundary_loops"], [])
    assert codes(run(scene_of(body=OPEN_BOX), APPEARANCE, {"max_boundary_loops": 0})[1], "error") == ["boundary_loops"]


def test_solids_that_the_file_keeps_apart_are_not_called_non_manifold():
    touching = join(box(), box([1, 1, 0], [2, 2, 1]))
    assert "non_manifold_edges" not in codes(run(scene_of(body=touching))[1], "info")
    assert "non_manifold_edges" in codes(run(scene_of(body=soup(touching)))[1], "info")


def test_defects_and_repairs_are_marked_in_the_evidence_and_the_picture():
    _, validated = run(scene_of(body=OPEN_BOX))
    markers = validated.evidence["markers"]
    assert {(marker.kind, marker.point_m[2]) for marker in markers} == {("boundary_loops", 0), ("fill_holes", 0)}
    before, after = np.split(
        np.asarray(Image.open(io.BytesIO(validated.files["evidence/pictures/mesh_repair.png"]))), 2
    )
    shown = [
        [(np.abs(row / 255 - colour).max(axis=2) < 0.01).any() for colour in (RED, ORANGE)] for row in (before, after)
    ]
    assert shown == [[True, False], [False, True]]


def test_a_reexport_gives_the_same_evidence_and_pictures():
    mesh = join(OPEN_BOX, box(0.5, 1.5))
    for first, second in zip(run(scene_of(body=mesh)), run(scene_of(body=reexported(mesh, 0))), strict=True):
        assert (to_json(first.evidence), first.files) == (to_json(second.evidence), second.files)
