import json
import re

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.approval.approvals import PUBLISHED_APPROVALS, approvals_bytes, read_approvals, sign
from afb_dag.approval.keys import public_line, read_public_keys
from afb_dag.approval.seal import CHECKSUMS, checksum_files
from afb_dag.checks.verification.verify import verify_package
from tests.approval.commands import run
from tests.libraries import edit, write


def reseal(package):
    (package / CHECKSUMS).unlink()
    files = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*") if path.is_file()}
    write(package, checksum_files(files))
    return package


def forge(package, patterns, old, new):
    """Replace a regular expression in every matching file, and rewrite the checksum list to suit."""
    changed = 0
    for path in (path for pattern in patterns.split() for path in package.glob(pattern)):
        text, count = re.subn(old, new, path.read_text())
        path.write_text(text)
        changed += count
    assert changed
    return reseal(package)


def faults(package, trusted=None):
    return " ".join(f"{finding.code}: {finding.message}" for finding in verify_package(package, trusted).findings)


@pytest.mark.parametrize(("name", "status"), [("block", "released"), ("chest", "released"), ("guess", "draft")])
def test_an_honest_copy_verifies(copied, library, name, status):
    result = run("verify", copied(name), "--trust", library / "library.yaml")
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
    edit(package / CHECKSUMS, '"format_version": 1', '"format_version": 2')
    assert "format version 2" in faults(package)
    (package / CHECKSUMS).unlink()
    assert "not_a_package" in faults(package)


@pytest.mark.parametrize(
    ("name", "files", "old", "new", "words"),
    [
        ("block", "layers/phy.usda", r"mass = 0\.118", "mass = 0.119", "the mass of block"),
        ("block", "layers/phy.usda", r"mass = 0\.168", "mass = 0.2", "the mass of block"),
        ("block", "layers/phy.usda", r"centerOfMass = \(0\.05,", "centerOfMass = (0.051,", "centre of mass"),
        ("block", "layers/phy.usda", r"staticFriction = 0\.6", "staticFriction = 0.9", "contact values"),
        ("block", "layers/phy.usda", 'configuration = "default"', 'configuration = "loaded"', "claim_mismatch"),
        ("block", "layers/phy.usda", r"(float physics:mass) = .*", r"\g<0>\n\1.timeSamples = {0: 5}", "with time"),
        (
            "block",
            "layers/phy.usda",
            "rigidBodyEnabled = 1",
            r"\g<0>\nbool physics:kinematicEnabled = 1",
            "switched on",
        ),
        ("block", "block.usda", "kilogramsPerUnit = 1", "kilogramsPerUnit = 2", "not in metres and kilograms"),
        ("block", "layers/geo.usda", r"\(0\.1, 0\.06, 0\.04\)", "(0.1, 0.06, 0.039)", "The surface of block"),
        ("block", "layers/geo.usda", "def Mesh", "def Mesh {", "package_unreadable"),
        ("block", "mjcf/block.xml", r'mass="0\.118"', 'mass="0.119"', "mjcf/block.xml differs"),
        ("block", "mjcf/block.loaded.xml", r'friction="0\.5"', 'friction="0.9"', "the friction"),
        ("block", "mjcf/block.xml", "<option", '<compiler boundmass="3"/><option', "the mass of block"),
        ("block", "mjcf/block.xml", "<body ", '<body gravcomp="1" ', "gravity compensation"),
        ("block", "mjcf/block.xml", "</mujoco>", "", "package_unreadable"),
        ("block", "evidence/files/*", "example", "real", "copy of scale.txt"),
        ("block", "evidence/mass_record.json", r"0\.118", "0.2", "mass_record.json differs"),
        ("block", "layers/* mjcf/*.xml evidence/[!a]*.json", r"0\.118\b", "0.2", "the mass of block"),
        ("block", "layers/* mjcf/*.xml evidence/*.json", r"0\.118\b", "0.2", "signature_invalid"),
        ("chest", "layers/art.usda", "upperLimit = 90", "upperLimit = 120", "the limits of the joint hinge"),
        ("chest", "mjcf/chest.xml", r'damping="0\.001"', 'damping="0.1"', "the damping of the joint hinge"),
        (
            "chest",
            "layers/art.usda",
            r"(float physics:upperLimit) = 90",
            r"\g<0>\nfloat physics:breakForce = 1",
            "breakForce",
        ),
        ("chest", "urdf/chest.urdf", 'lower="0"', 'lower="-1"', "the limit lower of the revolute joint hinge"),
        ("block", "urdf/block.urdf", r"0\.118", "0.2", "the mass value of the link block"),
        ("block", "evidence/physics-articulation.json", r"0\.118", "0.2", "mass:body in mass_kg"),
        ("block", "layers/sem.usda", r"\Z", 'def BasisCurves "grasp_identifier_top" {}', "not one that is claimed"),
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
    assert re.search("approval_missing|claims cover none", faults(reseal(package)))


def test_calling_it_a_draft_does_not_excuse_unsigned_accepted_values(copied):
    package = copied("block")
    (package / PUBLISHED_APPROVALS).unlink()
    assert "outside the proposals" in faults(forge(package, "*.usda evidence/*.json", '"released"', '"draft"'))


def test_a_joint_cannot_be_cut_out_together_with_its_approval(copied):
    package = copied("chest")
    kept = [each for each in read_approvals(package / PUBLISHED_APPROVALS) if each.statement.kind != "joint"]
    write(package, {PUBLISHED_APPROVALS: approvals_bytes(kept)})
    for path in package.glob("evidence/*.json"):
        if "joint:hinge" in path.read_text() and not path.match(PUBLISHED_APPROVALS):
            path.write_text(json.dumps({}))
    assert "joint:hinge has no valid approval" in faults(reseal(package))


def test_only_a_list_of_trusted_keys_exposes_a_forgers_own_key(copied, library):
    package, key = copied("block"), Ed25519PrivateKey.generate()
    claims = [each.statement.claim for each in read_approvals(package / PUBLISHED_APPROVALS)]
    write(
        package, {PUBLISHED_APPROVALS: approvals_bytes([sign(c, key, public_line(key), "example", "") for c in claims])}
    )
    assert not faults(reseal(package))
    assert "key_untrusted" in faults(package, read_public_keys(library / "library.yaml"))
