import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

import afb_dag
from afb_dag.geometry.frames import transform_points
from afb_dag.physics.articulation.kinematics import body_poses
from tests.report.conftest import address


def view(page):
    return np.array(Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("RGB"), dtype=int)


def poses(page):
    found = page.evaluate("Object.fromEntries([...afb_viewer.bodies].map(([n, b]) => [n, b.group.matrix.elements]))")
    return {name: np.reshape(elements, (4, 4)).T for name, elements in found.items()}


def target(page):
    return page.evaluate("afb_viewer.controls.target.toArray()")


def our_poses(library, name, coordinates):
    outputs = afb_dag.Outputs(library / "build")
    return body_poses(outputs.record(name, "source_geometry"), outputs.record(name, "mechanism"), coordinates)


def test_every_layer_and_slider_changes_the_view(library, page):
    page.goto(address(library, "drawer"))
    before = view(page)
    page.locator("#sliders input").fill("60")
    assert page.inner_text("#sliders output") == "220.0 mm"
    for layer in ("Surface", "Hulls", "Collider error", "Mass and inertia"):
        page.get_by_role("button", name=layer, exact=True).click()
        after = view(page)
        assert np.abs(after - before).mean() > 0.5
        before = after
    assert page.errors == []


@pytest.mark.parametrize(("step", "angle"), [(0, -0.2), (60, 3.0)])
def test_a_mimic_joint_follows_its_slider_as_our_kinematics_say(library, page, step, angle):
    page.goto(address(library, "finger"))
    page.locator("#sliders input").fill(str(step))
    expected = our_poses(library, "finger", {"knuckle": angle, "tip": -angle / 2})
    assert all(pose == pytest.approx(expected[name], abs=1e-6) for name, pose in poses(page).items())


def test_a_joint_s_collision_is_shown_at_its_pose(library, page):
    findings = afb_dag.Outputs(library / "build").state("finger").findings
    finding = next(finding for finding in findings if finding.spot and finding.spot.coordinates)
    page.goto(address(library, "finger"))
    page.locator("#findings tr", has_text=finding.message).first.click()
    expected = our_poses(library, "finger", dict(finding.spot.coordinates))
    assert all(pose == pytest.approx(expected[name], abs=1e-6) for name, pose in poses(page).items())
    point = transform_points(expected.get(finding.spot.body, np.eye(4)), finding.spot.point_m)
    assert target(page) == pytest.approx(point, abs=1e-6)


def test_the_heat_map_is_reddest_at_the_evidence_s_worst_point(library, page):
    result = afb_dag.Outputs(library / "build").result("drawer", "collider_validation")
    extremes = [(one["measured"]["excess"], body) for body, one in result.evidence.items()]
    worst, body = max(extremes, key=lambda pair: pair[0]["bound_m"])
    page.goto(address(library, "drawer"))
    page.locator("#places li", has_text="takes free space").first.click()
    assert target(page) == pytest.approx(transform_points(poses(page)[body], worst["at_m"]), abs=1e-6)
    top_mm = float(re.findall(r"([\d.]+) mm", page.inner_text("#scale"))[-1])
    assert top_mm == pytest.approx(result.figures["collider_error_mm"], rel=0.01)
    painted = next(one for one in page.evaluate("afb_scene.bodies") if one["name"] == body)["colliderError"]
    errors_mm = np.frombuffer(base64.b64decode(painted["shares"]), "u1") / 255 * top_mm
    points = np.frombuffer(base64.b64decode(painted["points"]), "<f4").reshape(-1, 3)
    at_worst = errors_mm[np.linalg.norm(points - worst["at_m"], axis=1).argmin()]
    assert at_worst == pytest.approx(1000 * worst["found_m"], rel=0.05)
    assert at_worst > 0.9 * errors_mm.max()


def test_a_repair_s_finding_goes_to_its_patch_and_asks_nothing_once_signed(library, page):
    page.goto(address(library, "holed"))
    row = page.locator("#findings tr", has_text="repair_proposed")
    assert "approve" not in row.inner_text()
    row.click()
    red, green, _ = np.moveaxis(view(page), 2, 0)
    assert np.mean(green > red + 60) > 0.02
    assert target(page)[0] == pytest.approx(0, abs=1e-6)  # The box lacks its face at x = 0.


def test_a_grasp_is_named_with_why_it_failed(library, page):
    (entry,) = afb_dag.Outputs(library / "build").result("heavy", "grasps").evidence["grasps"]
    page.goto(address(library, "heavy"))
    page.locator("#places li", has_text="'wide'").click()
    assert page.inner_text("#legend") == f"Grasp 'wide' did not pass. {entry['detail']}"
    assert target(page) == pytest.approx(entry["position_m"], abs=1e-6)
