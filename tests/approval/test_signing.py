"""Several commands that write to one library at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.approval.approvals import read_approvals
from afb_dag.approval.enrolment import enrol_first, trusted_reviewers
from afb_dag.approval.keys import create_key, load_key, public_line
from afb_dag.approval.signing import ItemApprovals
from afb_dag.model.claims import Claim

WRITERS = 8


def at_once(work):
    """The lock is on an open folder, so threads exclude each other just as processes do."""
    start = Barrier(WRITERS)

    def started(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(started, range(WRITERS)))


def claim(name):
    return Claim("contact", name, "An example.", "stated", {}, "")


def test_no_signature_or_revocation_is_lost(tmp_path):
    approvals = ItemApprovals(tmp_path / "approvals/nut.json", "nut", "nut.obj")
    key = Ed25519PrivateKey.generate()

    def sign_two_and_revoke_one(number):
        approvals.add([claim(f"kept_{number}")], key, "")
        approvals.add([claim(f"revoked_{number}")], key, "")
        approvals.revoke([f"contact:revoked_{number}"], "")

    at_once(sign_two_and_revoke_one)
    found = {each.statement.subject: each.authentic for each in read_approvals(approvals.path)}
    assert found == {f"{fate}_{number}": fate == "kept" for fate in ("kept", "revoked") for number in range(WRITERS)}
    assert [path.name for path in tmp_path.rglob("*")] == ["approvals", "nut.json"]


def test_only_one_key_is_the_first(tmp_path):
    keys = [public_line(Ed25519PrivateKey.generate()) for _ in range(WRITERS)]
    enrolled = at_once(lambda number: enrol_first(tmp_path, "", keys[number]))
    assert [key for key, path in zip(keys, enrolled, strict=True) if path] == list(trusted_reviewers(tmp_path))


def test_first_approvals_share_one_new_key(tmp_path):
    made = at_once(lambda _: public_line(create_key(tmp_path / "id")))
    assert set(made) == {public_line(load_key(tmp_path / "id", str)), (tmp_path / "id.pub").read_text().strip()}
    assert len(set(made)) == 1
