import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from ruamel.yaml import YAML

from afb_dag.approval.enrolment import with_first_reviewer
from afb_dag.approval.keys import create_key, load_key, public_line, read_public_keys
from afb_dag.model.errors import UsageError
from afb_dag.model.settings.review import Reviewer

KEY = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
PUBLIC = public_line(KEY)


def private_text(key, encryption=None):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, encryption or serialization.NoEncryption()
    )


def test_a_new_key_is_private_and_loads_without_a_question(tmp_path):
    path = tmp_path / "afb" / "key"
    public = public_line(create_key(path))
    assert path.stat().st_mode & 0o077 == 0
    assert public_line(load_key(path, pytest.fail)) == public
    assert read_public_keys(tmp_path / "afb" / "key.pub") == {public}


def test_a_passphrase_is_asked_for_and_checked(tmp_path):
    locked = serialization.PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(b"example")
    (tmp_path / "key").write_bytes(private_text(KEY, locked))
    assert public_line(load_key(tmp_path / "key", lambda: "example")) == PUBLIC
    with pytest.raises(UsageError, match=r"passphrase .* is wrong"):
        load_key(tmp_path / "key", lambda: "other")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (private_text(ec.generate_private_key(ec.SECP256R1())), "type EC"),
        (PUBLIC.encode(), "is a public key"),
        (b"\xff\x00", "not an OpenSSH Ed25519 private key"),
        (None, "cannot be read"),
    ],
    ids=["ecdsa", "public", "junk", "absent"],
)
def test_other_files_are_named_for_what_they_are(tmp_path, text, words):
    if text:
        (tmp_path / "key").write_bytes(text)
    with pytest.raises(UsageError, match=words):
        load_key(tmp_path / "key", pytest.fail)


def test_a_key_that_is_commented_out_is_not_trusted(tmp_path):
    (tmp_path / "keys").write_text(f"# {PUBLIC}\n")
    with pytest.raises(UsageError, match="no Ed25519 public key"):
        read_public_keys(tmp_path / "keys")


def test_a_reviewer_may_be_the_line_of_a_pub_file():
    assert Reviewer.model_validate(f"{PUBLIC} example@lab") == Reviewer(key=PUBLIC)
    with pytest.raises(ValueError, match="Ed25519"):
        Reviewer(key=PUBLIC[:-8])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "# units\r\ndefaults:   {unit: mm}  # ours\r\n",
        "reviewers: []  # nobody yet\ndefaults:\n    unit: mm\n",
        "reviewers:\n  # - key: ...\ndefaults: {}\n",
    ],
)
def test_enrolment_keeps_every_comment_and_the_layout(text):
    edited = with_first_reviewer(text, 'a: "name" #1', PUBLIC)
    assert YAML(typ="safe").load(edited)["reviewers"] == [{"name": 'a: "name" #1', "key": PUBLIC}]
    assert all(line in edited for line in text.replace(" []", "").splitlines())
    assert ("\r" in edited) == ("\r" in text)


def test_a_layout_that_cannot_be_extended_gets_the_lines_to_add():
    with pytest.raises(UsageError, match="key: ssh-ed25519"):
        with_first_reviewer("{defaults: {unit: mm}}", "example", PUBLIC)
