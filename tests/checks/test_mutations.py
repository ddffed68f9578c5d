"""Every kind of element and attribute of a released package, edited in every way, with the checksums rewritten."""

import json
import shutil

import numpy as np
import pytest

from afb_dag.checks.verification import whole_files
from afb_dag.engine.codec import encode
from afb_dag.model.digests import sha256
from afb_dag.model.exports import MANIFEST
from afb_dag.physics.collision import measure
from tests.checks.forging import RELEASED, faults, forge, reseal, usd_edits, xml_edits

EDITS = {".xml": xml_edits, ".urdf": xml_edits, ".usda": usd_edits, ".usdc": usd_edits}


def remembered(function):
    known = {}

    def call(*arguments):
        key = sha256(encode(arguments))
        if key not in known:
            known[key] = function(*arguments)
        return known[key]

    return call


@pytest.fixture(scope="module", autouse=True)
def equal_inputs_judged_once():
    """Most edits change neither the geometry nor the files that the claims call for, which are most of the work."""
    with pytest.MonkeyPatch.context() as patch:
        for module, name in ((measure, "largest_errors"), (whole_files, "_content")):
            patch.setattr(module, name, remembered(getattr(module, name)))
        yield


def copy_of(name, folder):
    """Of the evidence, it has only the approvals and the manifest: the rest would slow each verification."""
    package = shutil.copytree(next(RELEASED.glob(f"*/packages/{name}")), folder / name)
    for path in list(package.glob("evidence/**/*.*")):
        if path.stem not in ("approvals", "physics-articulation", "checksums"):
            path.unlink()
    return reseal(package)


def test_no_kind_of_edit_to_a_model_passes(tmp_path):
    rng = np.random.default_rng(12)
    packages = [copy_of(name, tmp_path) for name in ("gauge_block", "case", "linkage")]
    assert not any(map(faults, packages))
    by_kind = {}
    for package in packages:
        for path in sorted(package.rglob("*")):
            for kind, apply in EDITS[path.suffix](path, rng) if path.suffix in EDITS else ():
                by_kind.setdefault(kind, {}).setdefault(package, []).append((path, apply))
    passed = []
    for kind, by_package in by_kind.items():
        package, edits = next(iter(by_package.items()))
        path, apply = edits[rng.integers(len(edits))]
        original = path.read_bytes()
        apply()
        if not faults(reseal(package)):
            passed.append((path.name, kind))
        path.write_bytes(original)
    assert len(by_kind) > 400
    assert not passed


@pytest.mark.parametrize(
    ("name", "files", "old", "new"),
    [
        ("case", "mjcf/*.xml", 'conaffinity="0" density="0"', 'conaffinity="0" density="1e7"'),
        ("case", "mjcf/*.xml", "<option ", '<option gravity="0 0 -1" '),
        ("case", "mjcf/*.xml", "<flag ", '<flag limit="disable" '),
        ("case", "mjcf/*.xml", "</mujoco>", '<actuator><motor joint="hinge"/></actuator></mujoco>'),
        ("case", "mjcf/*.xml", "</mujoco>", '<include file="meshes/more.txt"/></mujoco>'),
        ("case", "mjcf/*.xml", 'material="case.no.surface"', r'\g<0> contype="1"'),
        ("case", "mjcf/*.xml", r"\A", "<!DOCTYPE mujoco>"),
        ("case", "mjcf/meshes/*lid*", r"(?m)^v 0", "v 1"),
        ("case", "case.usda", "dictionary afb = ", r"dictionary physicsSettings = {int steps = 1}\n\g<0>"),
        ("case", "case.usda", r"@./layers/art.usda@,", ""),
        ("case", "case.usda", r"@./layers/art.usda@", r"\g<0> (offset = 2)"),
        ("case", "case.usda", r"\Z", 'def PhysicsScene "scene" {}'),
        ("case", "layers/geo.usda", "@./geo.usdc@", ""),
        ("case", "layers/geo.usda", r"points = \[\(-0.03,", "points = [(nan,"),
        ("case", "evidence/physics-articulation.json", '"tolerance_m": 0.0016', '"tolerance_m": NaN'),
        ("case", "evidence/physics-articulation.json", '"bodies"', '"parts"'),
        ("case", "evidence/physics-articulation.json", r"(?m)^     1\.0(,?)$", r"     1.1\1"),
        ("case", "layers/mtl.usda", "rel material:binding =", "rel material:binding:physics ="),
        ("case", "evidence/physics-articulation.json", '"impratio": 10.0', '"impratio": 1.0'),
        ("linkage", "urdf/meshes/*.obj", r"(?m)^v 0\.0[1-9]", "v 0.2"),
        ("linkage", "urdf/meshes/*.obj", r"f .*\n\Z", ""),
        ("linkage", "urdf/meshes/*.obj", r"\Z", "o more\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf -1 -2 -3\n"),
    ],
)
def test_an_addition_or_a_change_elsewhere_is_a_fault(tmp_path, name, files, old, new):
    assert faults(forge(copy_of(name, tmp_path), files, old, new))


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        ("mjcf/*.xml urdf/*.urdf", "0.9063 0.9063", "0.1 0.2"),
        ("mjcf/*.xml", "<worldbody>", "<!-- A remark. --><worldbody>"),
        ("mjcf/*.xml", 'quat="1 0 0 0"', 'quat="-1.0 0 0 0"'),
        ("layers/sem.usda", '"box"', '"crate"'),
    ],
)
def test_an_edit_without_physical_effect_passes(tmp_path, files, old, new):
    assert not faults(forge(copy_of("case", tmp_path), files, old, new))


@pytest.mark.parametrize(
    ("factor", "tolerance_m", "words"),
    [(10, 0.0016, "stands off"), (10, 5.0, "stands off"), (1.2, 0.0016, "stands off"), (0.1, 5.0, "falls short")],
)
def test_a_collider_that_is_resized_in_every_file_is_measured_against_the_surface(tmp_path, factor, tolerance_m, words):
    package = copy_of("case", tmp_path)
    x, y, z = factor * np.array([0.03, 0.04, 0.002])
    forge(package, "layers/phy.usda", r"\(0.03, 0.04, 0.002\)", f"({x}, {y}, {z})")
    forge(package, "mjcf/*.xml", 'size="0.03 0.04 0.002"', f'size="{x} {y} {z}"')
    forge(package, "urdf/*.urdf", 'size="0.06 0.08 0.004"', f'size="{2 * x} {2 * y} {2 * z}"')
    forge(package, "evidence/physics*.json", '"tolerance_m": 0.0016', f'"tolerance_m": {tolerance_m}')
    assert faults(package).startswith(f"claim_mismatch: The collider of lid {words}")


def test_moving_an_item_far_away_loosens_nothing(tmp_path):
    package = copy_of("gauge_block", tmp_path)
    manifest = json.loads((package / MANIFEST).read_text())
    manifest["bodies"]["gauge_block"]["item_from_body"][0][3] = 1e5
    (package / MANIFEST).write_text(json.dumps(manifest))
    forge(package, "layers/geo.usda", r"translate = \(0, 0, 0\)", "translate = (1e5, 0, 0)")
    assert not faults(forge(package, "mjcf/*.xml", 'name="gauge_block" pos="0', 'name="gauge_block" pos="1e5'))
    assert "inertial" in faults(forge(package, "mjcf/*.xml", r'<inertial pos="\S+', '<inertial pos="0.2'))
