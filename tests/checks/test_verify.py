import json
import re

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.approval.approvals import PUBLISHED_APPROVALS, approvals_bytes, read_approvals, sign
from afb_dag.approval.keys import public_line, read_public_keys
from afb_dag.approval.seal import CHECKSUMS
from afb_dag.model.exports import MANIFEST
from afb_dag.model.package_format import PACKAGE_FORMAT
from tests.approval.commands import run
from tests.checks.forging import faults, forge, reseal
from tests.libraries import edit, write


@pytest.mark.parametrize(("name", "status"), [("block", "released"), ("chest", "released"), ("guess", "draft")])
def test_an_honest_copy_verifies(copied, approved, name, status):
    result = run("verify", copied(name), "--trust", approved[0] / "library.yaml")
    assert (result.exit_code, f"Its status is {status}" in result.output) == (0, True), result.output


def test_changed_added_and_missing_files_are_each_named(copied):
    package = copied("block")
    edit(package / "layers/phy.usda", "0.118", "0.119")
    (package / "layers/sem.usda").rename(package / "layers/.extra")
    result = run("verify", package)
    assert result.exit_code == 1
    for line in ("file_changed: layers/phy.usda", "file_added: layers/.extra", "file_missing: layers/sem.usda"):
        assert line in result.output


def test_the_checksum_list_is_needed_and_versioned(copied):
    package = copied("block")
    edit(package / CHECKSUMS, f'"format_version": {PACKAGE_FORMAT}', '"format_version": 99')
    assert "format version 99" in faults(package)
    (package / CHECKSUMS).unlink()
    assert "not_a_package" in faults(package)


@pytest.mark.parametrize(
    ("name", "files", "old", "new", "words"),
    [
        ("block", "layers/phy.usda", r"mass = 0\.118", "mass = 0.119", "physics:mass"),
        ("block", "layers/phy.usda", r"mass = 0\.168", "mass = 0.2", "loaded}Bodies/block.physics:mass"),
        ("block", "layers/phy.usda", r"centerOfMass = \(0\.05,", "centerOfMass = (0.051,", "centerOfMass"),
        ("block", "layers/phy.usda", r"staticFriction = 0\.6", "staticFriction = 0.9", "staticFriction"),
        ("block", "layers/phy.usda", 'configuration = "default"', 'configuration = "loaded"', "claim_mismatch"),
        ("block", "layers/phy.usda", r"(float physics:mass) = .*", r"\g<0>\n\1.timeSamples = {0: 5}", "timeSamples"),
        (
            "block",
            "layers/phy.usda",
            "rigidBodyEnabled = 1",
            r"\g<0>\nbool physics:kinematicEnabled = 1",
            "kinematicEnabled",
        ),
        ("block", "block.usda", "kilogramsPerUnit = 1", "kilogramsPerUnit = 2", "kilogramsPerUnit"),
        ("block", "layers/geo.usda", r"\(0\.1, 0\.06, 0\.04\)", "(0.1, 0.06, 0.039)", "The surface of block"),
        ("block", "layers/geo.usda", "def Mesh", "def Mesh {", "package_unreadable"),
        ("block", "mjcf/block.xml", r'mass="0\.118"', 'mass="0.119"', "mjcf/block.xml differs"),
        ("block", "mjcf/block.loaded.xml", r'friction="0\.5"', 'friction="0.9"', "`friction`"),
        ("block", "mjcf/block.xml", "<option", '<compiler boundmass="3"/><option', "boundmass"),
        ("block", "mjcf/block.xml", "<body ", '<body gravcomp="1" ', "gravcomp"),
        ("block", "mjcf/block.xml", "</mujoco>", "", "package_unreadable"),
        ("block", "evidence/mass_record.json", r"0\.118", "0.2", "mass_record.json differs"),
        ("block", "layers/* mjcf/*.xml evidence/[!a]*.json", r"0\.118\b", "0.2", "`mass`"),
        ("block", "layers/* mjcf/*.xml evidence/*.json", r"0\.118\b", "0.2", "signature_invalid"),
        ("chest", "layers/art.usda", "upperLimit = 90", "upperLimit = 120", "hinge.physics:upperLimit"),
        ("chest", "mjcf/chest.xml", r'damping="0\.001"', 'damping="0.1"', "`damping`"),
        (
            "chest",
            "layers/art.usda",
            r"(float physics:upperLimit) = 90",
            r"\g<0>\nfloat physics:breakForce = 1",
            "breakForce",
        ),
        ("chest", "urdf/chest.urdf", 'lower="0"', 'lower="-1"', "`lower` of robot/joint[hinge]"),
        ("block", "urdf/block.urdf", r"0\.118", "0.2", "link[block]/inertial/mass"),
        ("block", "evidence/physics-articulation.json", r"0\.118", "0.2", "mass:body in mass_kg"),
        ("block", "layers/sem.usda", r"\Z", 'def BasisCurves "grasp_identifier_top" {}', "grasp_identifier_top"),
        ("guess", "guess.usda", '"draft"', '"released"', "mass:body has no valid approval"),
    ],
)
def test_a_forgery_is_caught_although_the_checksums_match(copied, name, files, old, new, words):
    assert words in faults(forge(copied(name), files, old, new))


@pytest.mark.parametrize("records_too", [False, True])
def test_stripping_the_approvals_of_a_released_package_is_caught(copied, records_too):
    package = copied("block")
    for path in package.glob("evidence/*.json" if records_too else PUBLISHED_APPROVALS):
        if not path.match(CHECKSUMS):
            path.unlink()
    assert re.search("approval_missing|package_unreadable", faults(reseal(package)))


def test_calling_it_a_draft_does_not_excuse_unsigned_accepted_values(copied):
    package = copied("block")
    (package / PUBLISHED_APPROVALS).unlink()
    assert "layers/phy.usda differs" in faults(forge(package, "*.usda evidence/*.json", '"released"', '"draft"'))


def test_a_joint_cannot_be_cut_out_together_with_its_approval(copied):
    package = copied("chest")
    kept = [each for each in read_approvals(package / PUBLISHED_APPROVALS) if each.statement.kind != "joint"]
    write(package, {PUBLISHED_APPROVALS: approvals_bytes(kept)})
    for path in package.glob("evidence/*.json"):
        if "joint:hinge" in path.read_text() and not path.match(PUBLISHED_APPROVALS):
            path.write_text(json.dumps({}))
    assert "joint:hinge has no valid approval" in faults(reseal(package))


def test_only_a_list_of_trusted_keys_exposes_a_forgers_own_key(copied, approved):
    package, key = copied("block"), Ed25519PrivateKey.generate()
    claims = [each.statement.claim for each in read_approvals(package / PUBLISHED_APPROVALS)]
    write(
        package, {PUBLISHED_APPROVALS: approvals_bytes([sign(c, key, public_line(key), "example", "") for c in claims])}
    )
    assert not faults(reseal(package))
    assert "key_untrusted" in faults(package, read_public_keys(approved[0] / "library.yaml"))


def test_a_shape_cannot_take_the_contact_values_of_another_part(copied):
    package = forge(copied("chest"), "layers/phy.usda", "PhysicsMaterials/base>", "PhysicsMaterials/part_foot>")
    assert re.search(r"material:binding:physics\. Claimed: [^.]*PhysicsMaterials/base", faults(package))


def test_a_body_cannot_be_moved_off_its_joint(copied):
    package = copied("chest")
    manifest = json.loads((package / MANIFEST).read_text())
    manifest["bodies"]["lid"]["item_from_body"][2][3] = 0.01
    write(package, {MANIFEST: json.dumps(manifest)})
    forge(package, "layers/geo.usda", r'(?s)(def Xform "lid".*?translate = )\(0, 0, 0\)', r"\1(0, 0, 0.01)")
    forge(package, "mjcf/*.xml", 'name="lid" pos="0 0 0"', 'name="lid" pos="0 0 0.01"')
    assert faults(package) == "claim_mismatch: The body lid is not where joint:hinge puts it."
