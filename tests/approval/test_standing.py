import json
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.approval.approvals import approvals_bytes, read_approvals, revoked, sign
from afb_dag.approval.keys import public_line
from afb_dag.approval.standing import standing
from afb_dag.model.claims import Claim
from afb_dag.model.errors import InputError

KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
TRUSTED = {public_line(KEY)}
VALUES = {"mass_kg": 0.118, "centre_m": [0.0, 0.0, 0.04], "inputs": {"kg": {"range": [0.117, 0.119]}}}
CLAIM = Claim("mass", "body", "0.118 kg, é", "measured", VALUES, "a" * 64, {"scale.txt": "b" * 64})


def signed(claim=CLAIM):
    return sign(claim, KEY, public_line(KEY), "example", "2026-01-01")


def with_values(**values):
    return replace(CLAIM, values=VALUES | values)


def reread(tmp_path, data):
    (tmp_path / "approvals.json").write_bytes(data)
    return read_approvals(tmp_path / "approvals.json")


def test_an_approval_outlasts_reformatting_of_its_file(tmp_path):
    text = json.dumps(json.loads(approvals_bytes([signed()])), indent=4).replace("\n", "\r\n")
    assert standing(CLAIM, reread(tmp_path, text.encode("utf-8-sig")), TRUSTED).state == "accepted"


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (replace(CLAIM, geometry_checksum="c" * 64), "the geometry changed"),
        (with_values(mass_kg=0.1180001), "a value changed (mass_kg: 0.118 → 0.1180001)"),
        (with_values(centre_m=[1e-6, 0.0, 0.04]), "a value changed (centre_m)"),
        (with_values(inputs={"kg": {"range": [0.1, 0.119]}}), "inputs.kg.range"),
        (with_values(rescale=2), "rescale"),
        (replace(CLAIM, method="manufacturer_specification"), "method"),
        (replace(CLAIM, evidence={"scale.txt": "c" * 64}), "the evidence changed (scale.txt)"),
        (replace(CLAIM, refusal="A prior."), "not one that can be approved"),
    ],
)
def test_each_change_voids_and_is_named(claim, words):
    found = standing(claim, [signed()], TRUSTED)
    assert found.state == "void"
    assert words in found.reason


def test_another_platforms_rounding_voids_nothing():
    assert standing(with_values(centre_m=[1e-17, 0.0, 0.04 + 1e-16]), [signed()], TRUSTED).state == "accepted"


def test_an_older_approval_holds_again_once_the_edit_is_undone():
    assert standing(CLAIM, [signed(), signed(with_values(mass_kg=0.2))], TRUSTED).state == "accepted"


def test_an_untrusted_key_counts_for_nothing():
    assert standing(CLAIM, [signed()], set()).state == "untrusted"


def test_editing_a_statement_to_match_is_forgery(tmp_path):
    edited = reread(tmp_path, approvals_bytes([signed()]).replace(b": 0.118", b": 0.2"))
    assert standing(with_values(mass_kg=0.2), edited, TRUSTED).state == "forged"


def test_deleting_a_revocation_note_restores_nothing():
    gone = revoked(signed(), "2026-02-01", "the scale was off")
    assert "the scale was off" in standing(CLAIM, [gone], TRUSTED).reason
    assert standing(CLAIM, [gone.model_copy(update={"revoked": None})], TRUSTED).state == "forged"
    assert standing(CLAIM, [gone, signed()], TRUSTED).state == "accepted"


def test_a_claim_with_a_refusal_cannot_be_signed():
    with pytest.raises(InputError, match="A prior"):
        signed(replace(CLAIM, refusal="A prior."))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"<<<<<<< HEAD", "merge conflict"),
        (b"[]", "not an approvals file"),
        (b'{"format_version": 1, "approvals": [{}]}', "not an approval"),
        (b'{"format_version": 2}', "format version 2"),
    ],
)
def test_a_damaged_or_newer_file_is_explained(tmp_path, data, words):
    with pytest.raises(InputError, match=words):
        reread(tmp_path, data)
